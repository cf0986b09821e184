//! One call to the model, with its retries. Each attempt is paid for.

use errand_model::{Asking, Draft, Model, Prompt, Reply};
use errand_net::{Error, ErrorCode, retry_wait};
use tokio::time::{Instant, sleep};

use super::{Halt, Recorder, Run, elapsed_ms};
use crate::Tier;
use crate::journal::{Record, Step};
use crate::limits::millis;

impl Run<'_> {
    /// Sends the thread and streams the reply. Given an `aside`, it sends that, and the user sees none of the reply.
    pub(super) async fn ask(&mut self, model: &Model, mut aside: Option<&mut Prompt>) -> Result<(Reply, Step), Halt> {
        let permit = model.breaker.admit(Instant::now().into_std())?;
        let mut attempt = 0;
        let outcome = loop {
            let error = match self.attempt(model, aside.as_deref_mut()).await? {
                Ok(answered) => break Ok(answered),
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
        Ok(outcome?)
    }

    /// The inner error is the model's own.
    async fn attempt(
        &mut self,
        model: &Model,
        aside: Option<&mut Prompt>,
    ) -> Result<Result<(Reply, Step), Error>, Halt> {
        self.follow_tier(model).await?;
        if aside.is_none() {
            self.hint_to_wrap_up();
        }
        self.recorder.commit().await?;
        let payment = self.reserve(model, aside.as_deref()).await?;
        let asking = Asking {
            output_tokens: payment.hold.as_ref().map(|hold| hold.output_tokens),
            is_thrifty: self.tier >= Tier::Lite,
            thread: self.task.thread_id(),
            idle: millis(self.shared.limits.model_idle_ms),
        };
        let (Recorder { context, voice, .. }, is_heard) = (&mut *self.recorder, aside.is_none());
        let prompt = aside.or(context.prompt()).expect("a task with a model has a prompt");
        let sent = payment.hold.as_ref().map(|_| prompt.mark());
        let (mut draft, started) = (Draft::default(), Instant::now());
        let completion = model.complete(prompt, asking, &mut draft, |text| _ = is_heard.then(|| voice.say(text)));
        let outcome = self.stop.run_until_cancelled(completion).await;

        let is_out_of_money = payment.is_rationed && draft.hit_token_limit();
        let step = Step { ms: elapsed_ms(started), sent, ..self.settle(model, payment, &draft).await };
        if let Some(Ok(())) = outcome {
            return Ok(Ok((draft.reply, step)));
        }
        if !step.cost_usd.is_zero() {
            self.recorder.stage(Record::Charged(step));
        }
        match outcome {
            Some(Err(_)) if is_out_of_money => Err(Halt::Unpaid(self.purse.standing().nearer_cap())),
            Some(Err(error)) => Ok(Err(error)),
            _ => Err(stopped().into()),
        }
    }
}

/// The loop turns this into a fallback if it was the time limit that stopped the task.
pub(super) fn stopped() -> Error {
    Error::new(ErrorCode::Cancelled, "The task was cancelled.")
}
