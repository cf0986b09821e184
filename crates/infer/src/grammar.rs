//! Holds a reply to a JSON schema.

use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use llama_cpp_2::model::LlamaModel;
use llama_cpp_2::sampling::LlamaSampler;
use llguidance::api::TopLevelGrammar;
use llguidance::toktrie::{TokEnv, TokTrie, TokenId, TokenizerEnv};
use llguidance::{JsonCompileOptions, Matcher, ParserFactory};
use serde_json::Value;

pub struct Grammars(ParserFactory);

impl Grammars {
    pub fn of(model: &'static LlamaModel) -> Result<Self> {
        let approximate = LlamaSampler::llguidance_tok_env(model);
        let exact = Tokenizer { model, approximate: approximate.clone() };
        // SentencePiece puts a space before any text, so it cannot be asked how to spell a part of a reply.
        let is_exact = exact.tok_trie().decode_raw(&exact.tokenize("a")) == b"a";
        let mut factory = ParserFactory::new_simple(&if is_exact { Arc::new(exact) } else { approximate })?;
        factory.quiet();
        Ok(Self(factory))
    }

    /// A keyword that no grammar can enforce is passed over, since the runtime checks every call anyway.
    pub fn matcher(&self, mut schema: Value) -> Result<Matcher> {
        ensure!(schema.is_object(), "The schema must be an object.");
        JsonCompileOptions { whitespace_flexible: false, lenient: true, coerce_one_of: true, ..Default::default() }
            .apply_to(&mut schema);
        let parser = self.0.create_parser(TopLevelGrammar::from_json_schema(schema));
        Ok(Matcher::new(Ok(parser.context("No reply can be held to this schema")?)))
    }
}

/// With the model's own spelling, the grammar can name the tokens that must come next.
struct Tokenizer {
    model: &'static LlamaModel,
    approximate: TokEnv,
}

impl TokenizerEnv for Tokenizer {
    fn tok_trie(&self) -> &TokTrie {
        self.approximate.tok_trie()
    }

    fn tokenize_bytes(&self, bytes: &[u8]) -> Vec<TokenId> {
        self.tok_trie().tokenize_with_greedy_fallback(bytes, |text| {
            self.model.vocab().tokenize(text.as_bytes(), false, false).iter().map(|it| it.0.cast_unsigned()).collect()
        })
    }
}
