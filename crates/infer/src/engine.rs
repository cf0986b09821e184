//! Reads a prompt and writes a reply. What one request has read is kept for the next.

use std::num::NonZeroU32;

use anyhow::{Context, Result, ensure};
use llama_cpp_2::context::LlamaContext;
use llama_cpp_2::context::params::LlamaContextParams;
use llama_cpp_2::llama_backend::LlamaBackend;
use llama_cpp_2::llama_batch::LlamaBatch;
use llama_cpp_2::model::LlamaModel;
use llama_cpp_2::sampling::LlamaSampler;
use llama_cpp_2::token::LlamaToken;
use llguidance::Matcher;
use serde_json::Value;
use tokio::sync::mpsc::UnboundedSender;

use crate::grammar::Grammars;
use crate::template::{Message, Template};

/// A client that has left is noticed between two batches.
const BATCH_TOKENS: usize = 256;
/// Far more than any text averages. A prompt that is longer than this allows is refused unread.
const MOST_BYTES_A_TOKEN: usize = 32;
const TOP_K: i32 = 40;

pub struct Job {
    pub messages: Vec<Message>,
    pub schema: Option<Value>,
    pub temperature: f32,
    pub max_tokens: Option<usize>,
    pub updates: UnboundedSender<Update>,
}

pub enum Update {
    Began,
    Text(String),
    Ended { reason: &'static str, read: usize, cached: usize, written: usize },
    Failed(String),
}

pub struct Engine {
    model: &'static LlamaModel,
    context: LlamaContext<'static>,
    template: Template,
    grammars: Grammars,
    /// The tokens that are in the context's cache.
    held: Vec<LlamaToken>,
}

impl Engine {
    pub fn new(backend: &LlamaBackend, model: &'static LlamaModel, window: NonZeroU32, threads: usize) -> Result<Self> {
        let template = Template::of(model)?;
        let params = LlamaContextParams::default()
            .with_n_ctx(Some(window.min(NonZeroU32::new(model.n_ctx_train()).unwrap_or(window))))
            .with_n_batch(BATCH_TOKENS as u32)
            .with_n_threads(threads as i32)
            .with_n_threads_batch(threads as i32);
        let context =
            model.new_context(backend, params).context("There is not enough memory for the model's window.")?;
        Ok(Self { model, context, template, grammars: Grammars::of(model)?, held: Vec::new() })
    }

    pub fn answer(&mut self, job: Job) {
        let updates = job.updates.clone();
        let _ = updates.send(self.write(job).unwrap_or_else(|error| Update::Failed(format!("{error:#}"))));
    }

    fn write(&mut self, Job { messages, schema, temperature, max_tokens, updates }: Job) -> Result<Update> {
        let (vocab, window) = (self.model.vocab(), self.context.n_ctx() as usize);
        let too_long = || format!("The prompt is too long for the context window of {window} tokens.");
        ensure!(messages.iter().map(|it| it.content.len()).sum::<usize>() < window * MOST_BYTES_A_TOKEN, too_long());
        let prompt = self.template.tokens(messages)?;
        ensure!(prompt.len() < window, too_long());
        let mut matcher = schema.map(|schema| self.grammars.matcher(schema)).transpose()?;
        updates.send(Update::Began)?;

        let cached = self.keep_prefix(&prompt);
        let mut unread = prompt[cached..].to_vec();
        let mut sampler = sampler(temperature);
        let (mut decoder, mut written) = (encoding_rs::UTF_8.new_decoder_without_bom_handling(), 0);
        let reason = loop {
            if matcher.as_ref().is_some_and(Matcher::is_stopped) {
                break "stop";
            } else if max_tokens.is_some_and(|most| written >= most) {
                break "length";
            } else if prompt.len() + written >= window {
                break "model_context_window_exceeded";
            }
            // What the schema leaves no choice about is read in one batch, which is several times quicker than writing it.
            let mut next: Vec<_> = matcher.iter_mut().flat_map(Matcher::compute_ff_tokens).map(token_of).collect();
            if next.is_empty() {
                self.read(&std::mem::take(&mut unread), &updates)?;
                next.push(self.choose(&mut sampler, matcher.as_mut())?);
            }
            if vocab.is_eog(next[0]) {
                break "stop";
            }
            for token in next {
                matcher.iter_mut().try_for_each(|matcher| matcher.consume_token(token.0.cast_unsigned()))?;
                let bytes = vocab.token_to_piece(token, false, None);
                let mut text = String::with_capacity(decoder.max_utf8_buffer_length(bytes.len()).unwrap_or_default());
                let _ = decoder.decode_to_string(&bytes, &mut text, false);
                updates.send(Update::Text(text))?;
                unread.push(token);
                written += 1;
            }
        };
        Ok(Update::Ended { reason, read: prompt.len(), cached, written })
    }

    /// Drops what `prompt` does not begin with, and says how many tokens are left.
    fn keep_prefix(&mut self, prompt: &[LlamaToken]) -> usize {
        // The last token is always read again, since only that gives the odds of the next.
        let shared = self.held.iter().zip(prompt).take_while(|(a, b)| a == b).count().min(prompt.len() - 1);
        self.held.truncate(shared);
        // A recurrent model's state cannot be wound back.
        if self.context.kv_cache_seq_rm(0, Some(shared as u32), None).is_err() {
            self.context.clear_kv_cache();
            self.held.clear();
        }
        self.held.len()
    }

    fn read(&mut self, tokens: &[LlamaToken], updates: &UnboundedSender<Update>) -> Result<()> {
        for batch in tokens.chunks(BATCH_TOKENS) {
            ensure!(!updates.is_closed(), "The client has left.");
            self.context.decode(&mut LlamaBatch::get_one(batch)?)?;
            self.held.extend(batch);
        }
        Ok(())
    }

    fn choose(&self, sampler: &mut LlamaSampler, matcher: Option<&mut Matcher>) -> Result<LlamaToken> {
        let mut candidates = self.context.token_data_array();
        if let Some(allowed) = matcher.map(Matcher::compute_mask).transpose()? {
            candidates.data.retain(|candidate| allowed.is_allowed(candidate.id().0.cast_unsigned()));
        }
        candidates.with_sampler(sampler).selected_token().context("No token fits the schema.")
    }
}

fn sampler(temperature: f32) -> LlamaSampler {
    if temperature <= 0.0 {
        return LlamaSampler::greedy();
    }
    // This seed asks llama.cpp for a random one.
    let draw = LlamaSampler::dist(u32::MAX);
    LlamaSampler::chain_simple([LlamaSampler::top_k(TOP_K), LlamaSampler::temp(temperature), draw])
}

fn token_of(id: u32) -> LlamaToken {
    LlamaToken(id.cast_signed())
}
