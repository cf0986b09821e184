//! Turns messages into tokens, by the chat template in the model's file.

use aho_corasick::AhoCorasick;
use anyhow::{Context, Result, ensure};
use llama_cpp_2::model::LlamaModel;
use llama_cpp_2::token::LlamaToken;
use llama_cpp_2::token_type::LlamaTokenAttr;
use minijinja::syntax::SyntaxConfig;
use minijinja::value::Serde;
use minijinja::{Environment, Error, ErrorKind, context};
use regex::Regex;
use serde::{Deserialize, Serialize};

/// A template comes with a download, so it does not get to run for ever.
const FUEL: u64 = 10_000_000;
const ZERO_WIDTH_SPACE: char = '\u{200b}';

#[derive(Serialize, Deserialize)]
pub struct Message {
    role: String,
    pub content: String,
}

pub struct Template {
    model: &'static LlamaModel,
    environment: Environment<'static>,
    /// The texts that the tokenizer takes for marks, such as the end of a turn.
    marks: AhoCorasick,
}

impl Template {
    pub fn of(model: &'static LlamaModel) -> Result<Self> {
        let source = model.chat_template(None).context("This is not a chat model: its file has no chat template.")?;
        // Transformers has a tag of its own, which only marks what to train on.
        let source = Regex::new(r"\{%(-?)\s*(end)?generation\s*(-?)%\}")?.replace_all(source.to_str()?, "{#$1 $3#}");

        let (vocab, mut environment) = (model.vocab(), Environment::new());
        let text_of =
            |token: LlamaToken| if token.0 < 0 { Vec::new() } else { vocab.token_to_piece(token, true, None) };
        environment.set_syntax(SyntaxConfig::builder().trim_blocks(true).lstrip_blocks(true).build()?);
        environment.set_fuel(Some(FUEL));
        environment.set_unknown_method_callback(minijinja_contrib::pycompat::unknown_method_callback);
        environment.add_global("bos_token", String::from_utf8(text_of(vocab.bos()))?);
        environment.add_global("eos_token", String::from_utf8(text_of(vocab.eos()))?);
        environment.add_function("raise_exception", |message: String| -> Result<(), Error> { Err(fault(message)) });
        environment.add_function("strftime_now", |format: String| {
            jiff::fmt::strtime::format(format, &jiff::ZonedDateTime::now()).map_err(|error| fault(error.to_string()))
        });
        environment.add_template_owned("chat", source.into_owned()).context("Its chat template cannot be read.")?;

        let is_mark =
            |token: &LlamaToken| vocab.attr(*token).intersects(LlamaTokenAttr::Control | LlamaTokenAttr::UserDefined);
        // Some vocabularies list runs of spaces there too.
        let marks = vocab.tokens().filter(is_mark).map(text_of).filter(|text| text.trim_ascii().len() > 2);
        Ok(Self { model, environment, marks: AhoCorasick::new(marks)? })
    }

    pub fn tokens(&self, mut messages: Vec<Message>) -> Result<Vec<LlamaToken>> {
        messages.iter_mut().for_each(|message| message.content = self.as_plain_text(&message.content));
        let values = context! { messages => Serde(&messages), add_generation_prompt => true, enable_thinking => false };
        let (text, vocab) = (self.environment.get_template("chat")?.render(values)?, self.model.vocab());
        let mut tokens = vocab.tokenize(text.as_bytes(), false, true);
        if vocab.should_add_bos() && tokens.first() != Some(&vocab.bos()) {
            tokens.insert(0, vocab.bos());
        }
        ensure!(!tokens.is_empty(), "The prompt is empty.");
        Ok(tokens)
    }

    /// Breaks each mark, so that a seller's text cannot end a turn or speak as the system.
    fn as_plain_text(&self, text: &str) -> String {
        let mut plain = String::with_capacity(text.len());
        self.marks.replace_all_with(text, &mut plain, |_, mark, plain| {
            let mut chars = mark.chars();
            plain.extend(chars.next().into_iter().chain([ZERO_WIDTH_SPACE]).chain(chars));
            true
        });
        plain
    }
}

fn fault(message: String) -> Error {
    Error::new(ErrorKind::InvalidOperation, message)
}
