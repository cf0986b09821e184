use std::sync::Arc;

use errand_model::{CostSource, Usage, Usd};
use errand_net::{Error, ErrorCode};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use ts_rs::TS;

use crate::admission::Place;
use crate::{Guard, Pool, ThreadKey, Tier};

/// Something that happened in a task.
#[derive(Clone, Debug, Serialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(optional_fields)]
pub struct Event {
    /// Rises through the whole thread, from 1.
    pub seq: u64,
    /// Milliseconds since the Unix epoch.
    pub at: i64,
    pub thread_id: Arc<str>,
    /// The `user` that the task was submitted for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub user: Option<Arc<str>>,
    /// In a sub-task: the call that started it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub parent_call_id: Option<String>,
    #[serde(flatten)]
    pub kind: EventKind,
}

impl Event {
    pub(crate) fn new(thread: &ThreadKey, seq: u64, at: i64, kind: EventKind) -> Self {
        Self { seq, at, thread_id: thread.id.clone(), user: thread.user.clone(), parent_call_id: None, kind }
    }
}

#[derive(Clone, Debug, Serialize, TS)]
#[serde(tag = "type", rename_all = "snake_case", rename_all_fields = "camelCase")]
pub enum EventKind {
    /// Comes on joining a queue, and on every move.
    QueueStatus {
        pool: Pool,
        /// From 1.
        position: usize,
        /// A rough guess.
        eta_seconds: f64,
        /// On joining only.
        #[serde(skip_serializing_if = "Option::is_none")]
        #[ts(optional)]
        query: Option<String>,
    },
    /// The task has its slot.
    Started { query: String },
    /// A local model is being loaded. The last of these has `progress` 1.
    ModelLoading {
        /// From 0 to 1.
        progress: f64,
    },
    /// More of what the model, or the toolkit, is saying.
    Text { delta: String },
    /// A model call that gave a reply, or cost money.
    Step {
        #[serde(skip_serializing_if = "Option::is_none")]
        #[ts(optional)]
        usage: Option<Usage>,
        ms: u64,
        cost_usd: Usd,
        #[serde(skip_serializing_if = "Option::is_none")]
        #[ts(optional)]
        cost_source: Option<CostSource>,
        /// Whether `usage` is an estimate, since the provider did not count the whole call.
        estimated: bool,
    },
    /// The money is running down, so the task gets thriftier.
    TierChanged { tier: Tier, remaining_usd: Usd },
    /// The model call will be made again, and the step's text so far is void.
    Retry {
        /// From 1.
        attempt: u32,
        code: ErrorCode,
        wait_ms: u64,
    },
    /// The runtime has told the model something, such as to stop repeating a call.
    Reminder { text: String },
    /// The history that the model is sent has been shortened.
    Compacted {
        /// Estimates of the history that the model is sent.
        tokens_before: usize,
        tokens_after: usize,
    },
    /// A guard has stopped or changed a call, a question or a reply.
    Guard {
        layer: Guard,
        #[serde(skip_serializing_if = "Option::is_none")]
        #[ts(optional)]
        call_id: Option<String>,
    },
    /// A write waits for a person. Answer `id` with true or false. The call's own event comes once it is decided.
    Approval {
        id: String,
        call_id: String,
        name: String,
        #[ts(type = "unknown")]
        args: Value,
    },
    /// The model asks the user. Answer `id` with one of the options, or any text. With no answer, the first is assumed.
    Question { id: String, call_id: String, text: String, options: Vec<String> },
    /// A call is about to run, or to be refused.
    ToolCall {
        call_id: String,
        name: String,
        /// The parsed arguments, or the model's text if it was not JSON.
        #[ts(type = "unknown")]
        args: Value,
    },
    /// Each call gets exactly one.
    ToolResult {
        call_id: String,
        is_error: bool,
        #[serde(skip_serializing_if = "Option::is_none")]
        #[ts(optional)]
        code: Option<ErrorCode>,
        ms: u64,
        /// The start of what the model reads.
        preview: String,
    },
    /// It comes exactly once, last, after a failure too.
    Done {
        /// Present unless the task failed or was cancelled.
        #[serde(skip_serializing_if = "Option::is_none")]
        #[ts(optional)]
        result: Option<Box<TaskResult>>,
        #[serde(skip_serializing_if = "Option::is_none")]
        #[ts(optional)]
        error: Option<Error>,
    },
}

impl EventKind {
    pub(crate) fn queue_status(Place { pool, position, eta_seconds }: Place, query: Option<String>) -> Self {
        Self::QueueStatus { pool, position, eta_seconds, query }
    }
}

/// A task's answer.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(rename = "Result", optional_fields)]
pub struct TaskResult {
    pub outcome: Outcome,
    /// Why it fell back.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<FallbackReason>,
    pub text: String,
    /// Best first. Empty without the shopping toolkit.
    #[ts(type = "Array<Pick>")]
    pub picks: Vec<Value>,
    /// With a request's `output`: the answer as a value that fits it. A fallback has none.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[ts(type = "unknown", optional)]
    pub output: Option<Value>,
    /// The tier that it ended in.
    #[serde(default)]
    pub tier: Tier,
    #[serde(default)]
    pub cost_usd: Usd,
    /// Whether any of the cost rests on estimated tokens, or on the cautious price of an unknown model.
    #[serde(default)]
    pub cost_is_estimate: bool,
    pub thread_id: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    Answered,
    Fallback,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum FallbackReason {
    Budget,
    StepLimit,
    TimeLimit,
}

/// Hears events, in order, until it returns false. It runs on the task's own thread, so it must not block or call
/// back into the runtime.
pub(crate) type Observer = Box<dyn FnMut(&Event) -> bool + Send>;

/// Says whether the observer wants more. One that panics is dropped, and the task goes on.
pub(crate) fn notify(observer: &mut Observer, event: &Event) -> bool {
    let heard = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| observer(event)));
    heard.inspect_err(|_| tracing::error!("an event listener panicked, and was removed")).unwrap_or(false)
}
