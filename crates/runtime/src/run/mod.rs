//! The agent loop: ask the model, run its calls, and repeat until there is an answer.

mod ask;
mod branch;
mod compact;
mod deadline;
mod fork;
mod form;
mod guide;
mod life;
mod pay;
mod recorder;
mod voice;

use std::collections::BTreeMap;
use std::panic::AssertUnwindSafe;
use std::sync::Arc;

pub(crate) use branch::Trunk;
pub(crate) use deadline::Deadline;
use errand_guard::{FieldSecrets, Find};
use errand_model::{Call, Model, Reply};
use errand_net::{Error, ErrorCode, Result};
pub(crate) use fork::Brood;
pub(crate) use form::Form;
use futures_util::FutureExt;
pub(crate) use life::run;
pub(crate) use recorder::Recorder;
use serde_json::Value;
use tokio::time::Instant;
use tokio_util::sync::CancellationToken;

use crate::budget::{Cap, Purse};
use crate::journal::{Record, Step, memos_in};
use crate::outfit::Outfit;
use crate::runtime::Shared;
use crate::tools::{Pipeline, Repeats};
use crate::{
    Answer, Ending, FallbackReason, Guard, Mode, Outcome, Plan, Scope, Task, TaskResult, Tier, Turn, TurnContext,
};

/// Rules that finish for a model cost nothing, so they get steps of their own.
const RULE_STEPS: u32 = 12;
const HANDOVER: &str = "Rules will finish this request in your place.";

/// What a run works within. A sub-task has its parent's, with a stop and a deadline of its own.
#[derive(Clone, Copy)]
pub(crate) struct Setting<'a> {
    pub shared: &'a Shared,
    pub outfit: &'a Outfit,
    pub task: &'a Task,
    pub scope: &'a Scope,
    pub purse: &'a Purse<'a>,
    pub deadline: &'a Deadline,
    /// Fires when the task is cancelled or runs out of time.
    pub stop: &'a CancellationToken,
}

struct Run<'a> {
    setting: Setting<'a>,
    model: Option<Arc<Model>>,
    /// The model's window, in tokens. It shrinks if the provider says that it is smaller.
    window: usize,
    recorder: &'a mut Recorder,
    turn: Option<Arc<dyn Turn>>,
    tier: Tier,
    has_hinted: bool,
    /// It has just been told to finish, and rules will if it does not.
    is_reminded: bool,
    /// Whether a model that has no price has ever reported a cost, once that has been looked up.
    charges: Option<bool>,
    /// How often each tool has been called.
    called: BTreeMap<String, u32>,
    /// The answer, once it fits the form that was asked for.
    output: Option<Value>,
}

/// Why there is no reply.
enum Halt {
    Failed(Error),
    Unpaid(Cap),
}

impl From<Error> for Halt {
    fn from(error: Error) -> Self {
        Self::Failed(error)
    }
}

impl<'a> Run<'a> {
    fn new(setting: Setting<'a>, model: Option<Arc<Model>>, recorder: &'a mut Recorder) -> Self {
        recorder.context = setting.outfit.context_for(model.as_ref());
        Self {
            window: model.as_deref().map_or(0, Model::window),
            tier: Tier::Main,
            has_hinted: false,
            is_reminded: false,
            charges: None,
            called: BTreeMap::new(),
            turn: None,
            output: None,
            setting,
            model,
            recorder,
        }
    }

    async fn answer_subtask(mut self) -> Result<TaskResult> {
        self.recorder.begin_subtask();
        let outcome = self.take_steps().await;
        self.finish(outcome)
    }

    async fn answer(mut self) -> Result<TaskResult> {
        let records = self.recorder.begin().await?;
        self.begin_turn(records, if self.model.is_some() { Mode::Model } else { Mode::Rules }).await?;
        match self.take_steps().await {
            Err(Halt::Unpaid(cap)) => self.finish_unpaid(cap).await,
            outcome => self.finish(outcome),
        }
    }

    async fn begin_turn(&mut self, records: Vec<Record>, mode: Mode) -> Result<()> {
        if let Some(toolkit) = &self.setting.outfit.toolkit {
            let context = TurnContext {
                query: self.recorder.query.clone(),
                user: self.setting.task.order.thread.user.clone(),
                memos: memos_in(records),
                mode,
                is_from_owner: self.setting.task.order.is_from_owner,
            };
            self.turn =
                self.setting.stop.run_until_cancelled(toolkit.begin(context)).await.transpose()?.or(self.turn.take());
        }
        Ok(())
    }

    /// `None` if the steps ran out.
    async fn take_steps(&mut self) -> Result<Option<Answer>, Halt> {
        let mut repeats = Repeats::default();
        let steps = if self.recorder.is_for_subtask() { fork::STEPS } else { self.setting.shared.limits.steps.get() };
        let (mut step, mut last_step, mut misfits) = (0, steps, 0);
        while step < last_step {
            step += 1;
            if self.is_left_to_rules() {
                (self.model, last_step) = (None, step + RULE_STEPS);
            }
            let (reply, shown) = match (self.next_reply(step == 1).await, std::mem::take(&mut self.is_reminded)) {
                // The work is done, so a model that cannot be reached for its last word loses the user nothing.
                (Err(Halt::Failed(error)), true)
                    if !matches!(error.code, ErrorCode::Cancelled | ErrorCode::Storage) =>
                {
                    tracing::warn!(thread = self.setting.task.thread_id(), code = %error.code, "rules finish for the model");
                    (self.model, last_step) = (None, step + RULE_STEPS);
                    continue;
                }
                (outcome, _) => outcome?,
            };
            if reply.calls.is_empty() {
                let turn = self.turn.as_ref().filter(|_| self.model.is_some());
                let text = match turn.map_or(Ending::AsSaid, |turn| turn.conclude(&reply.text, !self.called.is_empty()))
                {
                    Ending::AsSaid => {
                        match self.setting.task.order.form.as_ref().map(|form| form.read(&shown)).transpose() {
                            Ok(output) => {
                                self.output = output;
                                return Ok(Some(shown.into()));
                            }
                            Err(misfit) if misfits == form::SECOND_CHANCES => return Err(misfit.into()),
                            Err(misfit) => {
                                misfits += 1;
                                format!("{misfit} Answer again, with the JSON alone.")
                            }
                        }
                    }
                    Ending::Instead(answer) => return Ok(Some(self.announce(answer))),
                    Ending::Remind(text) if step < last_step => {
                        self.is_reminded = true;
                        text
                    }
                    Ending::Remind(_) | Ending::ByRules => {
                        (self.model, last_step) = (None, step + RULE_STEPS);
                        HANDOVER.into()
                    }
                };
                self.recorder.stage(Record::Reminded { text });
                continue;
            }
            reply.calls.iter().for_each(|call| *self.called.entry(call.name.clone()).or_insert(0) += 1);

            let Self { setting, tier, .. } = *self;
            let pipeline = Pipeline {
                setting,
                tier,
                turn: self.turn.as_ref(),
                model: self.model.as_ref(),
                is_in_subtask: self.recorder.is_for_subtask(),
            };
            let failure = pipeline.run(reply.calls, self.recorder, &mut repeats).await?;
            // A model reads a tool's error and works around it. Rules cannot, and must not take it for "nothing found".
            if let Some(error) = failure.filter(|_| self.model.is_none() && !setting.stop.is_cancelled()) {
                return Err(error.into());
            }
            if let Some(answer) = self.turn.as_ref().and_then(|turn| turn.finished()) {
                return Ok(Some(self.announce(answer)));
            }
        }
        Ok(None)
    }

    /// Asks the model, or with none the toolkit's rules, and stages the reply. Also returns its text as shown.
    async fn next_reply(&mut self, is_first: bool) -> Result<(Reply, String), Halt> {
        if self.setting.stop.is_cancelled() {
            return Err(ask::stopped().into());
        }
        let (mut reply, step) = match (&self.model, &self.turn) {
            (Some(_), _) => self.ask_model(is_first).await.map(|(reply, step)| (reply, Some(step)))?,
            (None, Some(turn)) => match turn.plan() {
                Plan::Call { name, args } => {
                    let call = Call { name: name.into(), arguments: args.to_string(), ..Call::default() };
                    (Reply { calls: vec![call], ..Reply::default() }, None)
                }
                Plan::Say(text) => {
                    self.recorder.voice.say(&text);
                    (Reply { text, ..Reply::default() }, None)
                }
            },
            (None, None) => unreachable!("a runtime has a model or a toolkit"),
        };
        self.recorder.call_ids.make_unique(&mut reply.calls);
        let mut text = reply.text.clone();
        let is_changed = step.is_some() && self.setting.shared.output_rule(self.turn.as_deref()).clean(&mut text);
        let (shown, deltas) = (is_changed.then(|| text.clone()), self.recorder.voice.pieces_of(&text));
        self.recorder.stage(Record::Replied { reply: reply.clone(), step, shown, deltas });
        if is_changed {
            self.recorder.note_guard(Guard::Output, None);
        }
        Ok((reply, text))
    }

    async fn ask_model(&mut self, is_first: bool) -> Result<(Reply, Step), Halt> {
        let in_use = |run: &Self| run.model.clone().expect("only a task with a model asks it");
        let model = in_use(self);
        self.follow_tier(&model).await?;
        if is_first {
            self.compact_costly_history(&model).await?;
        }
        let mut has_shrunk = false;
        loop {
            self.change_to_lite_model().await?;
            let model = in_use(self);
            let outcome = self.ask_within_window(&model).await;
            // With most of its budget unspent, a request that is too dear to reserve is made cheaper, not given up.
            if !matches!(outcome, Err(Halt::Unpaid(Cap::Task))) || self.setting.purse.standing().tier() > Tier::Main {
                return outcome;
            } else if model.lite.is_some() {
                self.lower_tier(Tier::Lite);
            } else if std::mem::replace(&mut has_shrunk, true) || !self.compact_to_afford(&model).await? {
                return outcome;
            }
        }
    }

    fn finish(&mut self, outcome: Result<Option<Answer>, Halt>) -> Result<TaskResult> {
        let (reason, limit) = match outcome {
            Ok(Some(answer)) => return Ok(self.result(answer, None)),
            Err(Halt::Failed(error)) if error.code != ErrorCode::Cancelled => return Err(error),
            _ if self.setting.task.cancelled.is_cancelled() => return Err(ask::stopped()),
            Err(Halt::Unpaid(Cap::Task)) => (FallbackReason::Budget, "its budget"),
            Err(Halt::Unpaid(Cap::Day)) => (FallbackReason::Budget, "the day's budget"),
            _ if self.setting.stop.is_cancelled() => (FallbackReason::TimeLimit, "its time limit"),
            _ => (FallbackReason::StepLimit, "its step limit"),
        };
        let answer = self.turn.as_ref().map_or_else(|| plain_fallback(limit, &self.called), |it| it.fallback(reason));
        let answer = self.announce(answer);
        Ok(self.result(answer, Some(reason)))
    }

    /// With the day's money gone before the task began, a toolkit's rules still answer, since they cost nothing.
    async fn finish_unpaid(&mut self, cap: Cap) -> Result<TaskResult> {
        self.lower_tier(Tier::Fallback);
        if self.turn.is_none() || !self.found_day_spent(cap) {
            return self.finish(Err(Halt::Unpaid(cap)));
        }
        self.model = None;
        let records = self.recorder.records().await?;
        self.begin_turn(records, Mode::RulesForToday).await?;
        match self.take_steps().await {
            Ok(Some(answer)) => Ok(self.result(answer, Some(FallbackReason::Budget))),
            outcome => self.finish(outcome),
        }
    }

    /// An answer that code wrote is streamed too, so that a host has one way to show text.
    fn announce(&mut self, mut answer: Answer) -> Answer {
        self.setting.shared.output_rule(None).clean(&mut answer.text);
        answer.picks.iter_mut().for_each(|pick| _ = FieldSecrets.clean_json(pick));
        let gap = if self.recorder.voice.has_spoken { "\n\n" } else { "" };
        self.recorder.voice.say(&format!("{gap}{}", answer.text));
        answer
    }

    fn result(&self, Answer { text, picks }: Answer, reason: Option<FallbackReason>) -> TaskResult {
        TaskResult {
            outcome: if reason.is_some() { Outcome::Fallback } else { Outcome::Answered },
            reason,
            text,
            picks,
            output: self.output.clone(),
            tier: self.tier,
            cost_usd: self.setting.purse.spent(),
            cost_is_estimate: self.setting.purse.is_estimate(),
            thread_id: self.setting.task.thread_id().into(),
        }
    }
}

/// With no toolkit to salvage an answer, says what ran and why it stopped.
fn plain_fallback(limit: &str, called: &BTreeMap<String, u32>) -> Answer {
    let called: Vec<_> = called.iter().map(|(name, times)| format!("{name} ×{times}")).collect();
    let called = if called.is_empty() { "none".into() } else { called.join(", ") };
    format!("The task reached {limit} before it had an answer. Tools called: {called}.").into()
}

/// Not `async`, which would hold `work` twice: as its argument, and as what it awaits.
pub(crate) fn catch_panic<T>(
    code: ErrorCode,
    work: impl Future<Output = Result<T>>,
) -> impl Future<Output = Result<T>> {
    AssertUnwindSafe(work).catch_unwind().map(move |outcome| {
        outcome.unwrap_or_else(|panic| {
            let text = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
            Err(Error::new(code, format!("A panic was caught: {}", text.unwrap_or("no message"))))
        })
    })
}

pub(crate) fn elapsed_ms(since: Instant) -> u64 {
    since.elapsed().as_millis() as u64
}
