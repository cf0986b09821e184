//! A conversation in no provider's format. The journal stores these types: add fields, never rename them.

use errand_guard::{Find, KnownSecrets, Secrets};
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use serde_json::{Map, Value};
use ts_rs::TS;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Message<'a> {
    User(&'a str),
    Assistant(&'a Reply),
    Tool { call_id: &'a str, text: &'a str, is_error: bool },
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Reply {
    #[serde(skip_serializing_if = "String::is_empty")]
    pub text: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reasoning: Option<Reasoning>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub calls: Vec<Call>,
}

/// A model's reasoning, which some providers demand back unchanged.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Reasoning {
    /// Only this model gets it back, and only from this `source`: a format and a host.
    pub model: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub source: String,
    /// The Chat Completions field that `text` came in.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub field: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub text: String,
    /// The reply's parts, in the order that they came.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub parts: Vec<Part>,
    /// A hash of all that the model had been sent, where its signatures hold for that history alone.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub prefix: Option<u64>,
}

/// The place of something in a reply. `tags` are wire fields that return with it, such as an item's id.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Part {
    /// Reasoning, signed or encrypted, as it came.
    Opaque(Value),
    /// The next `bytes` of the reply's text.
    Text { bytes: usize, tags: Map<String, Value> },
    /// The reply's next call.
    Call { tags: Map<String, Value> },
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Call {
    pub id: String,
    pub name: String,
    /// As the model wrote them, which may not be JSON.
    pub arguments: String,
    /// Provider state that must return with the call, such as Gemini's thought signature.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub extra: Option<Value>,
}

impl Reply {
    /// Says whether it held any. Signed reasoning cannot be edited, so one that holds a secret is left out whole.
    pub fn remove_secrets(&mut self) -> bool {
        let holds_one = |part: &Part| matches!(part, Part::Opaque(value) if KnownSecrets.finds_any(&value.to_string()));
        let was_dropped = self.reasoning.take_if(|reasoning| reasoning.parts.iter().any(holds_one)).is_some();
        let calls = self.calls.iter_mut().flat_map(|call| [&mut call.id, &mut call.name, &mut call.arguments]);
        let texts = calls.chain(self.reasoning.as_mut().map(|reasoning| &mut reasoning.text)).chain([&mut self.text]);
        texts.fold(was_dropped, |any, text| Secrets.clean(text) | any)
    }
}

impl Call {
    /// The arguments to replay. Servers that parse the history would refuse every later request over one broken call.
    pub(crate) fn sound_arguments(&self) -> &RawValue {
        let object = serde_json::from_str::<&RawValue>(&self.arguments).ok().filter(|it| it.get().starts_with('{'));
        object.unwrap_or_else(|| serde_json::from_str("{}").expect("this is JSON"))
    }
}

/// The tokens of one model call, as the provider reported them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(optional_fields)]
pub struct Usage {
    /// Tokens read from the cache, and written to it, included.
    pub input_tokens: u64,
    pub cached_tokens: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cache_write_tokens: Option<u64>,
    /// Reasoning included.
    pub output_tokens: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reasoning_tokens: Option<u64>,
}

/// What a model is told of a tool.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ToolSpec {
    pub name: String,
    pub description: String,
    pub parameters: Value,
}
