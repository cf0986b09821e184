//! One call to the model, with its retries. Each attempt is paid for.

use std::pin::pin;
use std::time::Duration;

use errand_guard::Sifter;
use errand_model::{Asking, Draft, Model, Progress, Prompt, Reply};
use errand_net::{Error, ErrorCode, retry_wait};
use tokio::time::{Instant, sleep};

use super::{Halt, Recorder, Run, elapsed_ms};
use crate::journal::{Record, Step};
use crate::limits::millis;
use crate::{Guard, Tier};

/// Enough for a last call. Told to finish, a weak model may write on until its window is full.
const REMINDED_TOKENS: u64 = 512;

enum Attempt {
    Answered(Box<Reply>, Step),
    Failed(Error),
    /// Cut off by a limit that the budget had set.
    Rationed(Error),
}

impl Run<'_> {
    /// Sends the thread and streams the reply. Given an `aside`, it sends that, and the user sees none of the reply.
    pub(super) async fn ask(&mut self, model: &Model, mut aside: Option<&mut Prompt>) -> Result<(Reply, Step), Halt> {
        let permit = model.breaker.admit(Instant::now().into_std())?;
        let (mut attempt, mut was_cut) = (0, false);
        let outcome = loop {
            attempt += 1;
            let (error, wait) = match self.attempt(model, aside.as_deref_mut(), was_cut).await? {
                Attempt::Answered(reply, step) => break Ok((*reply, step)),
                Attempt::Failed(error) => match retry_wait(&error, attempt) {
                    Some(wait) => (error, wait),
                    None => break Err(error),
                },
                Attempt::Rationed(_) if was_cut => {
                    return Err(Halt::Unpaid(self.setting.purse.standing().nearer_cap()));
                }
                // Money may have been free since: other calls had held it, or this one's input cost less than its bound.
                Attempt::Rationed(error) => {
                    was_cut = true;
                    self.follow_tier(model).await?;
                    (error, Duration::ZERO)
                }
            };
            tracing::warn!(thread = self.setting.task.thread_id(), attempt, code = %error.code, "retrying the model");
            self.recorder.stage(Record::Retried { attempt, error, wait_ms: wait.as_millis() as u64 });
            self.recorder.commit().await?;
            self.setting.stop.run_until_cancelled(sleep(wait)).await.ok_or_else(stopped)?;
        };
        permit.settle(&outcome, Instant::now().into_std());
        Ok(outcome?)
    }

    async fn attempt(&mut self, model: &Model, aside: Option<&mut Prompt>, insists: bool) -> Result<Attempt, Halt> {
        let payment = self.prepare_to_pay(model, aside.as_deref(), insists).await?;
        let (choices, paid) = (self.choices_for(model), payment.hold.as_ref().map(|hold| hold.output_tokens));
        let asking = Asking {
            choices: choices.as_ref(),
            output_tokens: paid
                .into_iter()
                .chain((self.is_reminded && aside.is_none()).then_some(REMINDED_TOKENS))
                .min(),
            is_thrifty: self.tier >= Tier::Lite,
            thread: self.setting.task.thread_id(),
            idle: millis(self.setting.shared.limits.model_idle_ms),
        };
        let (Recorder { context, voice, .. }, is_heard) = (&mut *self.recorder, aside.is_none());
        let prompt = aside.or(context.prompt()).expect("a task with a model has a prompt");
        let sent = is_heard.then(|| prompt.mark());
        let (mut draft, started) = (Draft::default(), Instant::now());
        let (rule, mut sifter) = (self.setting.shared.output_rule(self.turn.as_deref()), Sifter::default());
        let relay = |progress: Progress| match progress {
            Progress::Loading(done) => voice.tell_loading(done),
            Progress::Text(text) => _ = is_heard.then(|| voice.say(&sifter.push(&rule, text))),
        };
        // Pinned here, or every task would carry room for it twice.
        let outcome =
            self.setting.stop.run_until_cancelled(pin!(model.complete(prompt, asking, &mut draft, relay))).await;
        // What a broken reply leaves held back may be the first half of a key, so it is never shown.
        if let Some(Ok(())) = outcome {
            voice.say(&sifter.finish(&rule));
        }

        let is_rationed = payment.is_rationed && draft.hit_token_limit();
        let step = Step { ms: elapsed_ms(started), sent, ..self.settle(model, payment, &draft).await };
        if let Some(Ok(())) = outcome {
            if draft.reply.remove_secrets() {
                self.recorder.note_guard(Guard::Secrets, None);
            }
            return Ok(Attempt::Answered(draft.reply.into(), step));
        }
        if !step.cost_usd.is_zero() {
            self.recorder.stage(Record::Charged(step));
        }
        match outcome {
            Some(Err(error)) if is_rationed => Ok(Attempt::Rationed(error)),
            Some(Err(error)) => Ok(Attempt::Failed(error)),
            _ => Err(stopped().into()),
        }
    }
}

/// The loop turns this into a fallback if it was the time limit that stopped the task.
pub(super) fn stopped() -> Error {
    Error::new(ErrorCode::Cancelled, "The task was cancelled.")
}
