//! A conversation in no provider's format. The journal stores these types: add fields, never rename them.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use ts_rs::TS;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Message<'a> {
    User(&'a str),
    Assistant(&'a Reply),
    Tool { call_id: &'a str, text: &'a str },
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
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Reasoning {
    /// Only this model gets it back.
    pub model: String,
    /// The wire field that it came in.
    pub field: String,
    pub text: String,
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

/// The tokens of one model call, as the provider reported them.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Usage {
    /// Cached tokens included.
    pub input_tokens: u64,
    pub cached_tokens: u64,
    /// Reasoning included.
    pub output_tokens: u64,
}

#[derive(Debug, PartialEq)]
pub struct Completion {
    pub reply: Reply,
    pub usage: Option<Usage>,
}

/// What a model is told of a tool.
#[derive(Clone, Debug, Serialize)]
pub struct ToolSpec {
    pub name: String,
    pub description: String,
    pub parameters: Value,
}
