use std::borrow::Cow;

use errand_net::{Error, ErrorCode, Result};
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::Value;

use crate::failure::classify;
use crate::{Call, Completion, Reasoning, Reply, Usage};

/// Joins a stream's chunks into one reply.
pub(crate) struct ReplyBuilder<'a> {
    model: &'a str,
    reply: Reply,
    /// The wire index of each call in `reply.calls`.
    indexes: Vec<Option<u32>>,
    usage: Option<Usage>,
    finish_reason: Option<String>,
    is_done: bool,
}

impl<'a> ReplyBuilder<'a> {
    pub fn new(model: &'a str) -> Self {
        Self { model, reply: Reply::default(), indexes: Vec::new(), usage: None, finish_reason: None, is_done: false }
    }

    pub fn text(&self) -> &str {
        &self.reply.text
    }

    pub fn is_done(&self) -> bool {
        self.is_done
    }

    /// Takes one event's data, and says whether it moved the reply on: a keep-alive does not.
    pub fn push(&mut self, data: &str) -> Result<bool> {
        match data.trim() {
            "" => return Ok(false),
            "[DONE]" => {
                self.is_done = true;
                return Ok(true);
            }
            _ => {}
        }
        let chunk: Chunk = serde_json::from_str(data).map_err(|error| {
            Error::new(ErrorCode::BadReply, "The model sent something that is not a Chat Completions chunk.")
                .caused_by(&error)
        })?;
        if chunk.error.is_some() {
            return Err(classify(None, data));
        }
        if let Some(usage) = chunk.usage {
            self.usage = Some(usage.into());
        }
        let Some(choice) = chunk.choices.into_iter().flatten().next() else { return Ok(false) };
        if let Some(reason) = nonempty(choice.finish_reason) {
            self.finish_reason = Some(reason.into_owned());
        }
        Ok(choice.delta.is_some_and(|delta| self.add(delta)))
    }

    fn add(&mut self, delta: Delta) -> bool {
        let mut moved = false;
        if let Some(text) = nonempty(delta.content).or(nonempty(delta.refusal)) {
            self.reply.text.push_str(&text);
            moved = true;
        }
        let reasoning = nonempty(delta.reasoning_content).map(|text| ("reasoning_content", text));
        if let Some((field, text)) = reasoning.or(nonempty(delta.reasoning).map(|text| ("reasoning", text))) {
            let new = || Reasoning { model: self.model.into(), field: field.into(), text: String::new() };
            self.reply.reasoning.get_or_insert_with(new).text.push_str(&text);
            moved = true;
        }
        for part in delta.tool_calls.into_iter().flatten() {
            moved |= self.add_to_call(part);
        }
        moved
    }

    fn add_to_call(&mut self, part: CallDelta) -> bool {
        let function = part.function.unwrap_or_default();
        let (id, name) = (nonempty(part.id), nonempty(function.name));
        let has_arguments = function.arguments.as_ref().is_some_and(|arguments| arguments != "");
        if id.is_none() && name.is_none() && !has_arguments && part.extra_content.is_none() {
            return false;
        }
        let calls = &mut self.reply.calls;
        // Some servers give every call index 0, and some give no index or id: then a second name starts a new call.
        let continued = (0..calls.len()).rev().find(|&at| part.index.is_none() || self.indexes[at] == part.index);
        let continued = continued.filter(|&at| {
            let call = &calls[at];
            let is_another = || match &id {
                Some(id) => call.id != *id,
                None => part.index.is_none() || serde_json::from_str::<IgnoredAny>(&call.arguments).is_ok(),
            };
            name.is_none() || call.name.is_empty() || !is_another()
        });
        let at = continued.unwrap_or_else(|| {
            self.indexes.push(part.index);
            calls.push(Call::default());
            calls.len() - 1
        });
        let call = &mut calls[at];
        if let Some(id) = id.filter(|_| call.id.is_empty()) {
            call.id = id.into_owned();
        }
        if let Some(name) = name {
            call.name = name.into_owned();
        }
        match function.arguments {
            Some(Value::String(fragment)) => call.arguments.push_str(&fragment),
            Some(whole) => call.arguments = whole.to_string(),
            None => {}
        }
        if part.extra_content.is_some() {
            call.extra = part.extra_content;
        }
        true
    }

    /// The calls that were collected decide what happens next, since some servers end them with `stop`.
    pub fn finish(self) -> Result<Completion> {
        let fail = |code, message: &str| Err(Error::new(code, message));
        match self.finish_reason.map(|reason| reason.to_ascii_lowercase()).as_deref() {
            None if !self.is_done => fail(ErrorCode::Transport, "The model's reply ended before it was complete."),
            Some("length" | "max_tokens" | "model_length") => {
                fail(ErrorCode::ReplyCut, "The model's reply was cut off by its token limit.")
            }
            Some("content_filter" | "safety" | "recitation") => {
                fail(ErrorCode::ReplyCut, "The provider's content filter cut the reply off.")
            }
            Some("error" | "abort" | "insufficient_system_resource") => {
                fail(ErrorCode::Server, "The model failed mid-reply.")
            }
            _ if self.reply.calls.is_empty() && self.reply.text.trim().is_empty() => {
                fail(ErrorCode::EmptyReply, "The model's reply was empty.")
            }
            _ => Ok(Completion { reply: self.reply, usage: self.usage }),
        }
    }
}

/// Serde borrows a `Cow` only when it is a field's whole type, so `Option<Cow>` would always copy.
#[derive(Deserialize)]
struct Text<'a>(#[serde(borrow)] Cow<'a, str>);

fn nonempty(text: Option<Text<'_>>) -> Option<Cow<'_, str>> {
    text.map(|text| text.0).filter(|text| !text.is_empty())
}

#[derive(Deserialize)]
struct Chunk<'a> {
    #[serde(borrow)]
    choices: Option<Vec<Choice<'a>>>,
    usage: Option<WireUsage>,
    error: Option<IgnoredAny>,
}

#[derive(Deserialize)]
#[serde(bound(deserialize = "'de: 'a"))]
struct Choice<'a> {
    delta: Option<Delta<'a>>,
    finish_reason: Option<Text<'a>>,
}

#[derive(Deserialize)]
#[serde(bound(deserialize = "'de: 'a"))]
struct Delta<'a> {
    content: Option<Text<'a>>,
    refusal: Option<Text<'a>>,
    reasoning_content: Option<Text<'a>>,
    reasoning: Option<Text<'a>>,
    tool_calls: Option<Vec<CallDelta<'a>>>,
}

#[derive(Deserialize)]
#[serde(bound(deserialize = "'de: 'a"))]
struct CallDelta<'a> {
    index: Option<u32>,
    id: Option<Text<'a>>,
    function: Option<FunctionDelta<'a>>,
    extra_content: Option<Value>,
}

#[derive(Default, Deserialize)]
struct FunctionDelta<'a> {
    #[serde(borrow)]
    name: Option<Text<'a>>,
    /// A fragment of JSON text, or from some servers the whole object.
    arguments: Option<Value>,
}

#[derive(Deserialize)]
struct WireUsage {
    prompt_tokens: Option<u64>,
    completion_tokens: Option<u64>,
    total_tokens: Option<u64>,
    prompt_tokens_details: Option<PromptDetails>,
    prompt_cache_hit_tokens: Option<u64>,
}

#[derive(Deserialize)]
struct PromptDetails {
    cached_tokens: Option<u64>,
}

impl From<WireUsage> for Usage {
    fn from(usage: WireUsage) -> Self {
        let input_tokens = usage.prompt_tokens.unwrap_or(0);
        let cached = usage.prompt_tokens_details.and_then(|details| details.cached_tokens);
        // Some servers count reasoning only in the total.
        let beyond_input = usage.total_tokens.unwrap_or(0).saturating_sub(input_tokens);
        Self {
            input_tokens,
            cached_tokens: cached.or(usage.prompt_cache_hit_tokens).unwrap_or(0),
            output_tokens: usage.completion_tokens.unwrap_or(0).max(beyond_input),
        }
    }
}
