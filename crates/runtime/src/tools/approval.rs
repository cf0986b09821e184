//! The gates that ask someone: the host's own code, and then a person.

use std::sync::Arc;

use errand_model::Call;
use errand_net::{Error, ErrorCode, Result};
use futures_util::future::BoxFuture;
use serde::Serialize;
use serde_json::Value;
use tokio::time::sleep;
use ts_rs::TS;

use super::Effect;
use super::pipeline::{Pipeline, never_ran};
use super::toolbox::Callable;
use crate::journal::Record;
use crate::limits::millis;
use crate::run::{Recorder, catch_panic};

/// The host's own gate. `false`, an error or a missed deadline refuses the call.
pub type Gate = Arc<dyn Fn(ToolCall) -> BoxFuture<'static, Result<bool>> + Send + Sync>;

/// A call that is about to run.
#[derive(Debug, Serialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(optional_fields)]
pub struct ToolCall {
    pub name: String,
    /// They fit the tool's schema.
    #[ts(type = "Record<string, unknown>")]
    pub args: Value,
    pub effect: Effect,
    pub call_id: String,
    pub thread_id: Arc<str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub user: Option<Arc<str>>,
}

impl Pipeline<'_> {
    pub(super) async fn ask_host(&self, tool: &Callable, call: &Call, args: &Value) -> Result<()> {
        let Some(gate) = &self.shared.gate else { return Ok(()) };
        let (thread_id, user) = (self.task.thread.id.clone(), self.task.thread.user.clone());
        let (name, call_id) = (call.name.clone(), call.id.clone());
        let asked = ToolCall { name, args: args.clone(), effect: tool.effect, call_id, thread_id, user };
        let refused = || Error::new(ErrorCode::ToolRefused, "The host refused this call. It did not run.");
        tokio::select! {
            biased;
            () = self.stop.cancelled() => Err(never_ran()),
            verdict = catch_panic(ErrorCode::ToolRefused, async { gate(asked).await }) => match verdict {
                Ok(is_allowed) => is_allowed.then_some(()).ok_or_else(refused),
                Err(error) => Err(refused().caused_by(&error)),
            },
            () = sleep(millis(self.shared.limits.tool_ms)) => Err(refused()),
        }
    }

    /// The outer error is the journal's.
    pub(super) async fn ask_person(&self, call: &Call, args: &Value, recorder: &mut Recorder) -> Result<Result<()>> {
        let unattended = || {
            let message = "This thread has read outside text, so a write needs a person's approval, and nobody is \
                reading events. It did not run. A host can exempt the tool with the option `unattended`.";
            Error::new(ErrorCode::ApprovalRequired, message)
        };
        let denied = |why| Error::new(ErrorCode::ApprovalDenied, format!("{why} It did not run."));
        // A screen follows every task, and may be reloaded while it is asked.
        let has_screen = !self.shared.audience.is_empty();
        if self.stop.is_cancelled() {
            return Ok(Err(never_ran()));
        }
        if !has_screen && self.task.audience.is_empty() {
            return Ok(Err(unattended()));
        }
        let (id, answer) = self.task.pose_question();
        recorder.stage(Record::ApprovalAsked {
            id,
            call_id: call.id.clone(),
            name: call.name.clone(),
            args: args.clone(),
        });
        recorder.commit().await?;
        let _pause = self.deadline.pause();
        Ok(tokio::select! {
            biased;
            () = self.stop.cancelled() => Err(never_ran()),
            answer = answer => (answer == Ok(true)).then_some(()).ok_or_else(|| denied("The user said no to this call.")),
            () = self.task.audience.emptied(), if !has_screen => Err(unattended()),
            () = sleep(millis(self.shared.limits.approval_ms)) => Err(denied("The user did not answer in time.")),
        })
    }
}
