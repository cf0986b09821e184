//! A reply as far as it has come.

use std::borrow::Cow;

use errand_net::{Error, ErrorCode, Result};
use serde::Deserialize;
use serde_json::Value;

use crate::{Api, Reply, Usage, Usd};

/// The caller owns it, so that a call which fails or is dropped can still be paid for.
#[derive(Debug, Default)]
pub struct Draft {
    pub reply: Reply,
    /// What the provider has reported so far.
    pub usage: Option<Usage>,
    /// Whether `usage` covers the whole reply.
    pub is_counted: bool,
    /// What the provider says that it charged.
    pub cost: Option<Usd>,
    /// Whether the provider may have begun work, and so may charge for it.
    pub is_billable: bool,
    /// Reasoning and arguments that have been streamed, and are not in `reply` yet.
    pub pending_bytes: usize,
    pub(crate) ending: Option<Ending>,
    /// Whether the stream has nothing more to say.
    pub(crate) is_done: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Ending {
    Complete,
    TokenLimit,
    WindowFull,
    Filtered,
    Failed,
}

impl Ending {
    /// The calls that were collected decide what happens next, since some servers end them with `stop`.
    pub fn named(reason: &str) -> Self {
        match reason.to_ascii_lowercase().as_str() {
            "length" | "max_tokens" | "max_output_tokens" | "model_length" => Self::TokenLimit,
            "model_context_window_exceeded" => Self::WindowFull,
            "content_filter" | "safety" | "recitation" | "refusal" => Self::Filtered,
            "error" | "abort" | "insufficient_system_resource" | "pause_turn" | "schema_enforcement_failed" => {
                Self::Failed
            }
            _ => Self::Complete,
        }
    }
}

impl Draft {
    pub fn hit_token_limit(&self) -> bool {
        self.ending == Some(Ending::TokenLimit)
    }

    /// Fails unless the reply is whole.
    pub(crate) fn check(&self) -> Result<()> {
        let fail = |code, message: &str| Err(Error::new(code, message));
        match self.ending {
            None if !self.is_done => fail(ErrorCode::Transport, "The model's reply ended before it was complete."),
            Some(Ending::TokenLimit) => fail(ErrorCode::ReplyCut, "The model's reply was cut off by its token limit."),
            Some(Ending::WindowFull) => fail(ErrorCode::ContextOverflow, "The model's reply filled its window."),
            Some(Ending::Filtered) => fail(ErrorCode::ReplyCut, "The provider's content filter cut the reply off."),
            Some(Ending::Failed) => fail(ErrorCode::Server, "The model failed mid-reply."),
            _ if self.reply.calls.is_empty() && self.reply.text.trim().is_empty() => {
                fail(ErrorCode::EmptyReply, "The model's reply was empty.")
            }
            _ => Ok(()),
        }
    }

    /// Takes the `usage` of Chat Completions or of Responses, whose names differ only in these two words.
    pub(crate) fn count(&mut self, usage: &Value, input: &str, output: &str) {
        let number = |value: &Value| value.as_u64().filter(|tokens| *tokens > 0);
        let (inputs, outputs) = (&usage[format!("{input}_details")], &usage[format!("{output}_details")]);
        // OpenRouter's figure is only its fee when the user brings a key of their own.
        let upstream = usage["cost_details"]["upstream_inference_cost"].as_f64().filter(|_| usage["is_byok"] == true);
        let cost = usage["cost"].as_f64().and_then(|cost| Usd::from_dollars(cost + upstream.unwrap_or(0.0)));
        self.cost = cost.or(self.cost);
        // No request is empty, so a server that says 0 has not counted.
        let Some(input_tokens) = number(&usage[input]) else { return };
        // Some servers count reasoning only in the total.
        let beyond_input = number(&usage["total_tokens"]).unwrap_or(0).saturating_sub(input_tokens);
        self.usage = Some(Usage {
            input_tokens,
            cached_tokens: number(&inputs["cached_tokens"]).or(number(&usage["prompt_cache_hit_tokens"])).unwrap_or(0),
            cache_write_tokens: number(&inputs["cache_write_tokens"])
                .or(number(&inputs["cache_creation_input_tokens"])),
            output_tokens: number(&usage[output]).unwrap_or(0).max(beyond_input),
            reasoning_tokens: number(&outputs["reasoning_tokens"]),
        });
        self.is_counted = true;
    }
}

pub(crate) fn parse<'a, T: Deserialize<'a>>(data: &'a str, api: Api) -> Result<T> {
    serde_json::from_str(data).map_err(|error| {
        Error::new(ErrorCode::BadReply, format!("The model sent something that is not in the {api} format."))
            .caused_by(&error)
    })
}

/// Serde borrows a `Cow` only when it is a field's whole type, so `Option<Cow>` would always copy.
#[derive(Deserialize)]
pub(crate) struct Text<'a>(#[serde(borrow)] pub Cow<'a, str>);

pub(crate) fn nonempty(text: Option<Text<'_>>) -> Option<Cow<'_, str>> {
    text.map(|text| text.0).filter(|text| !text.is_empty())
}

/// Adds a streamed fragment to a text field of an object.
pub(crate) fn append(object: &mut Value, field: &str, fragment: &str) {
    match object.as_object_mut().map(|fields| fields.entry(field).or_insert(Value::Null)) {
        Some(Value::String(text)) => text.push_str(fragment),
        Some(other) => *other = fragment.into(),
        None => {}
    }
}
