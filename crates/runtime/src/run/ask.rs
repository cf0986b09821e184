//! One call to the model, with its retries.

use errand_model::{Completion, Model, Prompt, Reply};
use errand_net::{Error, ErrorCode, Result, retry_wait};
use tokio::time::{Instant, sleep};

use super::{Recorder, Run, elapsed_ms};
use crate::journal::{Record, Step};
use crate::limits::millis;

impl Run<'_> {
    /// Sends the thread and streams the reply. Given an `aside`, it sends that, and the user sees none of the reply.
    pub(super) async fn ask(&mut self, model: &Model, aside: Option<&Prompt>) -> Result<(Reply, Step)> {
        let permit = model.breaker.admit(Instant::now().into_std())?;
        let idle = millis(self.shared.limits.model_idle_ms);
        let mut attempt = 0;
        let outcome = loop {
            let (Recorder { context, voice, .. }, started) = (&mut *self.recorder, Instant::now());
            let prompt = aside.or(context.prompt()).expect("a task with a model has a prompt");
            let completion = model.complete(prompt, idle, |text| aside.map_or_else(|| voice.say(text), drop));
            let error = match self.stop.run_until_cancelled(completion).await.ok_or_else(stopped)? {
                Ok(Completion { reply, usage }) => break Ok((reply, Step { usage, ms: elapsed_ms(started) })),
                Err(error) => error,
            };
            attempt += 1;
            let Some(wait) = retry_wait(&error, attempt) else { break Err(error) };
            tracing::warn!(thread = self.task.thread_id(), attempt, code = %error.code, %error, "retrying the model");
            self.recorder.stage(Record::Retried { attempt, error, wait_ms: wait.as_millis() as u64 });
            self.recorder.commit().await?;
            self.stop.run_until_cancelled(sleep(wait)).await.ok_or_else(stopped)?;
        };
        permit.settle(&outcome, Instant::now().into_std());
        outcome
    }
}

/// The loop turns this into a fallback if it was the time limit that stopped the task.
pub(super) fn stopped() -> Error {
    Error::new(ErrorCode::Cancelled, "The task was cancelled.")
}
