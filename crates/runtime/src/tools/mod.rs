//! Tools, and the pipeline that every call passes through.

mod approval;
mod invocation;
mod lenient;
mod pipeline;
mod repeats;
mod spill;
mod toolbox;

use std::num::NonZeroU32;
use std::sync::Arc;

pub use approval::{Gate, ToolCall};
use errand_net::Result;
use futures_util::future::BoxFuture;
pub use invocation::{Dispatch, Invocation, Scope};
pub(crate) use pipeline::Pipeline;
pub(crate) use repeats::Repeats;
use serde::{Deserialize, Serialize};
use serde_json::Value;
pub(crate) use spill::{Spills, how_to_page};
pub(crate) use toolbox::{Toolbox, faults_in, parse_json};
use ts_rs::TS;

/// Reads of one step run side by side. A write runs alone, after the calls before it.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum Effect {
    Read,
    Write,
}

/// All of a tool but its code.
#[derive(Clone, Debug, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
#[ts(optional_fields)]
pub struct ToolDefinition {
    /// 1 to 64 letters, digits, `_` or `-`.
    pub name: String,
    pub description: String,
    /// A JSON Schema. Arguments that do not fit it never reach the tool.
    #[ts(type = "Record<string, unknown>")]
    pub parameters: Value,
    pub effect: Effect,
    /// Whether to refuse it once the task's budget is nearly spent. Default false.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub costly: Option<bool>,
    /// Whether its output is the host's own, so that it is not filtered and does not count as outside text.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub trusted: Option<bool>,
    /// Lets a write run with nobody's approval, even once its thread has read outside text.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unattended: Option<bool>,
    /// Overrides `limits.toolMs`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub timeout_ms: Option<NonZeroU32>,
}

impl ToolDefinition {
    /// With every option at its default.
    pub fn new(name: &str, description: &str, parameters: Value, effect: Effect) -> Self {
        let (name, description) = (name.into(), description.into());
        Self { name, description, parameters, effect, costly: None, trusted: None, unattended: None, timeout_ms: None }
    }
}

/// A tool's code. Its future is dropped when the call times out or is cancelled.
pub type Execute = Arc<dyn Fn(Invocation) -> BoxFuture<'static, Result<Output>> + Send + Sync>;

/// A host's own tool.
#[derive(Clone)]
pub struct Tool {
    pub definition: ToolDefinition,
    pub execute: Execute,
}

pub struct Output {
    /// What the model reads.
    pub text: String,
    /// Toolkit state, stored with the result and handed back in later turns. The model never sees it.
    pub memo: Option<Value>,
}

impl From<String> for Output {
    fn from(text: String) -> Self {
        Self { text, memo: None }
    }
}
