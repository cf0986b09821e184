use errand_net::Result;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::Value;

use crate::dialect::Dialect;
use crate::draft::{Ending, Text, append, nonempty, parse};
use crate::failure::classify;
use crate::stream::Read;
use crate::{Api, Call, Draft, Part, Reasoning};

#[derive(Default)]
pub(crate) struct Reader {
    /// The wire index of each of the reply's calls.
    indexes: Vec<Option<u32>>,
    /// The field that reasoning came in, and its text.
    thought: Option<(&'static str, String)>,
    /// OpenRouter's form of the upstream model's own reasoning state.
    details: Vec<Value>,
}

impl Read for Reader {
    fn push(&mut self, draft: &mut Draft, data: &str) -> Result<bool> {
        let chunk: Chunk = parse(data, Api::Chat)?;
        let choice = chunk.choices.into_iter().flatten().next();
        let (delta, finish_reason) = choice.map_or((None, None), |choice| (choice.delta, choice.finish_reason));
        draft.ending = nonempty(finish_reason).map(|reason| Ending::named(&reason)).or(draft.ending);
        let moved = delta.is_some_and(|delta| self.add(draft, delta));
        // A count from before the last of the output does not cover it.
        draft.is_counted &= !moved;
        if let Some(usage) = &chunk.usage {
            draft.count(usage, "prompt_tokens", "completion_tokens");
        }
        if chunk.error.is_some() { Err(classify(None, data)) } else { Ok(moved) }
    }

    fn finish(&mut self, draft: &mut Draft, dialect: &Dialect) -> Result<()> {
        let is_signed = draft.reply.calls.iter().any(|call| call.extra.is_some());
        if is_signed || self.thought.is_some() || !self.details.is_empty() {
            let (field, text) = self.thought.take().unwrap_or_default();
            let parts = self.details.drain(..).map(Part::Opaque).collect();
            draft.reply.reasoning = Some(Reasoning { field: field.into(), text, parts, ..dialect.new_reasoning() });
        }
        Ok(())
    }
}

impl Reader {
    fn add(&mut self, draft: &mut Draft, delta: Delta) -> bool {
        let mut moved = false;
        if let Some(text) = nonempty(delta.content).or(nonempty(delta.refusal)) {
            draft.reply.text.push_str(&text);
            moved = true;
        }
        let reasoning = nonempty(delta.reasoning_content).map(|text| ("reasoning_content", text));
        if let Some((field, text)) = reasoning.or(nonempty(delta.reasoning).map(|text| ("reasoning", text))) {
            self.thought.get_or_insert((field, String::new())).1.push_str(&text);
            draft.pending_bytes += text.len();
            moved = true;
        }
        for detail in delta.reasoning_details.into_iter().flatten().filter(Value::is_object) {
            self.add_detail(detail);
            moved = true;
        }
        for part in delta.tool_calls.into_iter().flatten() {
            moved |= self.add_to_call(&mut draft.reply.calls, part);
        }
        moved
    }

    /// A signature is for a whole block, so the block's fragments are joined.
    fn add_detail(&mut self, detail: Value) {
        let is_open = |last: &&mut Value| {
            detail["type"] == "reasoning.text"
                && ["type", "index"].iter().all(|key| last[key] == detail[key])
                && last["signature"].as_str().is_none_or(str::is_empty)
        };
        let Some(last) = self.details.last_mut().filter(is_open) else { return self.details.push(detail) };
        for (key, value) in detail.as_object().into_iter().flatten().filter(|(_, value)| !value.is_null()) {
            match value.as_str().filter(|_| key == "text") {
                Some(fragment) => append(last, key, fragment),
                None => last[key] = value.clone(),
            }
        }
    }

    fn add_to_call(&mut self, calls: &mut Vec<Call>, part: CallDelta) -> bool {
        let function = part.function.unwrap_or_default();
        let (id, name) = (nonempty(part.id), nonempty(function.name));
        let has_arguments = function.arguments.as_ref().is_some_and(|arguments| arguments != "");
        if id.is_none() && name.is_none() && !has_arguments && part.extra_content.is_none() {
            return false;
        }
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
}

#[derive(Deserialize)]
struct Chunk<'a> {
    #[serde(borrow)]
    choices: Option<Vec<Choice<'a>>>,
    usage: Option<Value>,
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
    reasoning_details: Option<Vec<Value>>,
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
