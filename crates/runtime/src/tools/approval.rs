//! The gates that ask someone: the host's own code, and then a person. A toolkit's question waits here too.

use std::num::NonZeroU32;
use std::sync::Arc;

use errand_guard::{Find, Secrets};
use errand_model::Call;
use errand_net::{Error, ErrorCode, Result};
use futures_util::future::BoxFuture;
use serde::Serialize;
use serde_json::Value;
use tokio::sync::oneshot;
use tokio::time::sleep;
use ts_rs::TS;

use super::Effect;
use super::pipeline::{Pipeline, never_ran};
use super::toolbox::Callable;
use crate::journal::Record;
use crate::limits::millis;
use crate::run::{Recorder, catch_panic};
use crate::task::Awaited;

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

/// Why a person gave no answer.
enum Silence {
    Stopped,
    Unattended,
    Late,
}

impl Pipeline<'_> {
    pub(super) async fn ask_host(&self, tool: &Callable, call: &Call, args: &Value) -> Result<()> {
        let Some(gate) = &self.setting.shared.gate else { return Ok(()) };
        let (thread_id, user) =
            (self.setting.task.order.thread.id.clone(), self.setting.task.order.thread.user.clone());
        let (name, call_id) = (call.name.clone(), call.id.clone());
        let asked = ToolCall { name, args: args.clone(), effect: tool.effect, call_id, thread_id, user };
        let refused = || Error::new(ErrorCode::ToolRefused, "The host refused this call. It did not run.");
        tokio::select! {
            biased;
            () = self.setting.stop.cancelled() => Err(never_ran()),
            verdict = catch_panic(ErrorCode::ToolRefused, async { gate(asked).await }) => match verdict {
                Ok(is_allowed) => is_allowed.then_some(()).ok_or_else(refused),
                Err(error) => Err(refused().caused_by(&error)),
            },
            () = sleep(millis(self.setting.shared.limits.tool_ms)) => Err(refused()),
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
        let (name, args) = (call.name.clone(), args.clone());
        let asked = |id| Record::ApprovalAsked { id, call_id: call.id.clone(), name, args };
        Ok(
            match self
                .wait_for_person(Awaited::Approval, asked, self.setting.shared.limits.approval_ms, recorder)
                .await?
            {
                Ok(true) => Ok(()),
                Ok(false) => Err(denied("The user said no to this call.")),
                Err(Silence::Stopped) => Err(never_ran()),
                Err(Silence::Unattended) => Err(unattended()),
                Err(Silence::Late) => Err(denied("The user did not answer in time.")),
            },
        )
    }

    /// `None` if nobody answers. It fails only if the journal does.
    pub(super) async fn ask_user(
        &self,
        call: &Call,
        question: &str,
        options: &[String],
        recorder: &mut Recorder,
    ) -> Result<Option<String>> {
        let cleaned = |mut text: String, rule: &dyn Find| {
            rule.clean(&mut text);
            text
        };
        let shown = |text: &str| cleaned(text.into(), &self.setting.shared.output_rule(None));
        let (text, options) = (shown(question), options.iter().map(|option| shown(option)).collect());
        let asked = |id| Record::QuestionAsked { id, call_id: call.id.clone(), text, options };
        let answer =
            self.wait_for_person(Awaited::Words, asked, self.setting.shared.limits.question_ms, recorder).await?;
        Ok(answer.ok().map(|answer| cleaned(answer, &Secrets)))
    }

    async fn wait_for_person<T>(
        &self,
        awaited: fn(oneshot::Sender<T>) -> Awaited,
        asked: impl FnOnce(String) -> Record,
        wait_ms: NonZeroU32,
        recorder: &mut Recorder,
    ) -> Result<Result<T, Silence>> {
        // A screen follows every task, and may be reloaded while it is asked.
        let has_screen = !self.setting.shared.audience.is_empty();
        if self.setting.stop.is_cancelled() {
            return Ok(Err(Silence::Stopped));
        }
        if !has_screen && self.setting.task.audience.is_empty() {
            return Ok(Err(Silence::Unattended));
        }
        let id = uuid::Uuid::new_v4().to_string();
        let answer = self.setting.task.pose_question(id.clone(), awaited);
        recorder.stage(asked(id));
        recorder.commit().await?;
        let _pause = self.setting.deadline.pause();
        Ok(tokio::select! {
            biased;
            () = self.setting.stop.cancelled() => Err(Silence::Stopped),
            answer = answer => answer.map_err(|_| Silence::Late),
            () = self.setting.task.audience.emptied(), if !has_screen => Err(Silence::Unattended),
            () = sleep(millis(wait_ms)) => Err(Silence::Late),
        })
    }
}
