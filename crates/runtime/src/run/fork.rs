//! Sub-tasks: the same loop, run on a part of the request, inside one call of the task that they belong to.

use std::pin::pin;
use std::sync::Arc;

use errand_model::Model;
use errand_net::{Error, ErrorCode, Result};
use futures_util::future::{BoxFuture, join_all};
use tokio::sync::Semaphore;

use super::life::within;
use super::{Deadline, Recorder, Run, Setting, Trunk, catch_panic};
use crate::journal::Record;
use crate::limits::millis;
use crate::{FallbackReason, Output, Subtask, TaskResult, Tier};

pub(super) const STEPS: u32 = 6;
const AT_ONCE: usize = 5;
const REPORT_CHARS: usize = 2000;

/// What the sub-tasks of one batch of calls take from their parent.
pub(crate) struct Brood<'a> {
    setting: Setting<'a>,
    model: Arc<Model>,
    tier: Tier,
    trunk: Trunk,
    places: Semaphore,
}

impl<'a> Brood<'a> {
    pub fn new(setting: Setting<'a>, model: Arc<Model>, tier: Tier, trunk: Trunk) -> Self {
        Self { setting, model, tier, trunk, places: Semaphore::new(AT_ONCE) }
    }

    /// It waits for them even once the task has stopped, so that each of their calls is recorded and paid for.
    pub fn fork<'b>(&'b self, call_id: &'b str, subtasks: Vec<Subtask>) -> BoxFuture<'b, Result<Output>> {
        Box::pin(async move {
            let outcomes = join_all((1..).zip(subtasks).map(|(number, it)| self.run(call_id, number, it))).await;
            if self.setting.stop.is_cancelled() {
                return Err(Error::new(ErrorCode::ToolAborted, "The task stopped, and its sub-tasks with it."));
            }
            let reports = (1..).zip(outcomes).map(|(number, outcome)| report(number, outcome));
            Ok(reports.collect::<Vec<_>>().join("\n").into())
        })
    }

    async fn run(&self, call_id: &str, number: usize, Subtask { query, turn }: Subtask) -> Result<TaskResult> {
        let _place = self.places.acquire().await;
        let stop = self.setting.stop.child_token();
        let deadline = Deadline::after(millis(self.setting.shared.limits.subtask_ms));
        let mut recorder = Recorder::for_subtask(&self.trunk, call_id, number, query);
        let setting = Setting { stop: &stop, deadline: &deadline, ..self.setting };
        let run =
            Run { turn: Some(turn), tier: self.tier, ..Run::new(setting, Some(self.model.clone()), &mut recorder) };
        let outcome = catch_panic(ErrorCode::Internal, within(setting, pin!(run.answer_subtask()))).await;
        recorder.commit().await.and(outcome)
    }
}

fn report(number: usize, outcome: Result<TaskResult>) -> String {
    let (ending, text) = match outcome {
        Ok(TaskResult { reason: None, text, .. }) => ("is done", text),
        Ok(TaskResult { reason: Some(FallbackReason::Budget), text, .. }) => ("ran out of budget", text),
        Ok(TaskResult { reason: Some(FallbackReason::StepLimit), text, .. }) => ("ran out of steps", text),
        Ok(TaskResult { reason: Some(FallbackReason::TimeLimit), text, .. }) => ("ran out of time", text),
        Err(error) => ("failed", Record::error_text(&error)),
    };
    let cut = if text.chars().nth(REPORT_CHARS).is_some() { "…" } else { "" };
    format!("Sub-task {number} {ending}: {text:.REPORT_CHARS$}{cut}")
}
