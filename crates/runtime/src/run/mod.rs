//! The agent loop: ask the model, run its calls, and repeat until there is an answer.

mod ask;
mod compact;
mod recorder;

use std::collections::BTreeMap;
use std::panic::AssertUnwindSafe;
use std::sync::Arc;

use errand_guard::Redactor;
use errand_model::{Call, Model, Reply};
use errand_net::{Error, ErrorCode, Result};
use futures_util::FutureExt;
pub(crate) use recorder::Recorder;
use tokio::time::{Instant, sleep};
use tokio_util::sync::CancellationToken;

use crate::context::Context;
use crate::journal::Record;
use crate::limits::millis;
use crate::runtime::Shared;
use crate::tools::{Pipeline, Repeats};
use crate::{Answer, FallbackReason, Outcome, Plan, Scope, Task, TaskResult, Turn, TurnContext};

/// Takes a task from its question to its `done` event.
pub(crate) async fn run(shared: Arc<Shared>, task: Arc<Task>, replaced: Option<Arc<Task>>) {
    if let Some(replaced) = replaced {
        let _ = replaced.result().await;
    }
    let model = shared.model.lock().clone();
    let context = Context::new(model.as_deref(), &shared.system, shared.toolbox.specs());
    let redactor = model.as_deref().map(Model::redactor).unwrap_or_default();
    let mut recorder = Recorder::new(shared.clone(), task.clone(), context, &redactor);
    let (stop, scope) = (task.cancelled.child_token(), Scope::default());
    let window = model.as_ref().map_or(0, |model| model.settings().window());
    let run = Run {
        shared: &shared,
        task: &task,
        model,
        window,
        stop: &stop,
        scope: &scope,
        redactor: &redactor,
        recorder: &mut recorder,
        turn: None,
    };
    let outcome = tokio::select! {
        biased;
        outcome = catch_panic(ErrorCode::Internal, run.answer()) => outcome,
        never = stop_at_time_limit(&shared, &stop) => match never {},
    };
    scope.end().await;
    match &outcome {
        Err(error) if error.code != ErrorCode::Cancelled => {
            tracing::warn!(thread = task.thread_id(), code = %error.code, %error, "a task failed");
        }
        _ => tracing::info!(thread = task.thread_id(), cancelled = outcome.is_err(), "a task ended"),
    }
    // The thread is free before `done` is heard, so that asking again at once starts a new task.
    task.settle(recorder.end(outcome, || shared.roster.lock().release(&task)).await);
}

async fn stop_at_time_limit(shared: &Shared, stop: &CancellationToken) -> std::convert::Infallible {
    sleep(millis(shared.limits.task_ms)).await;
    stop.cancel();
    std::future::pending().await
}

struct Run<'a> {
    shared: &'a Shared,
    task: &'a Task,
    model: Option<Arc<Model>>,
    /// The model's window, in tokens. It shrinks if the provider says that it is smaller.
    window: usize,
    scope: &'a Scope,
    redactor: &'a Redactor,
    /// Fires when the task is cancelled or runs out of time.
    stop: &'a CancellationToken,
    recorder: &'a mut Recorder,
    turn: Option<Arc<dyn Turn>>,
}

impl Run<'_> {
    async fn answer(mut self) -> Result<TaskResult> {
        let memos = self.recorder.begin().await?;
        if let Some(toolkit) = &self.shared.toolkit {
            let context = TurnContext { query: self.recorder.query.clone(), memos, has_model: self.model.is_some() };
            self.turn = Some(toolkit.begin(context).await?);
        }
        let (mut called, mut repeats) = (BTreeMap::new(), Repeats::default());
        for _ in 0..self.shared.limits.steps.get() {
            let reply = match self.next_reply().await {
                Err(error) if error.code == ErrorCode::Cancelled => break,
                reply => reply?,
            };
            if reply.calls.is_empty() {
                return Ok(match self.turn.as_ref().and_then(|turn| turn.conclude(&reply.text)) {
                    Some(answer) => self.announce(answer, None),
                    None => self.result(reply.text.into(), None),
                });
            }
            reply.calls.iter().for_each(|call| *called.entry(call.name.clone()).or_insert(0) += 1);

            let Self { shared, stop, scope, redactor, .. } = self;
            let pipeline =
                Pipeline { shared, turn: self.turn.as_ref(), thread: &self.task.thread, stop, scope, redactor };
            let failure = pipeline.run(reply.calls, self.recorder, &mut repeats).await?;
            // A model reads a tool's error and works around it. Rules cannot, and must not take it for "nothing found".
            if let Some(error) = failure.filter(|_| self.model.is_none() && !stop.is_cancelled()) {
                return Err(error);
            }
            if let Some(answer) = self.turn.as_ref().and_then(|turn| turn.finished()) {
                return Ok(self.announce(answer, None));
            }
        }
        if self.task.cancelled.is_cancelled() {
            return Err(ask::stopped());
        }
        let reason = if self.stop.is_cancelled() { FallbackReason::TimeLimit } else { FallbackReason::StepLimit };
        let answer = self.turn.as_ref().map_or_else(|| plain_fallback(reason, &called), |turn| turn.fallback(reason));
        Ok(self.announce(answer, Some(reason)))
    }

    /// Asks the model, or with none the toolkit's rules, and stages the reply.
    async fn next_reply(&mut self) -> Result<Reply> {
        if self.stop.is_cancelled() {
            return Err(ask::stopped());
        }
        let (mut reply, step) = match (self.model.clone(), &self.turn) {
            (Some(model), _) => self.ask_within_window(&model).await.map(|(reply, step)| (reply, Some(step)))?,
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
        self.recorder.context.make_ids_unique(&mut reply.calls);
        self.recorder.stage(Record::Replied { reply: reply.clone(), step });
        Ok(reply)
    }

    /// An answer that code wrote is streamed too, so that a host has one way to show text.
    fn announce(&mut self, answer: Answer, reason: Option<FallbackReason>) -> TaskResult {
        let gap = if self.recorder.voice.has_spoken { "\n\n" } else { "" };
        self.recorder.voice.say(&format!("{gap}{}", answer.text));
        self.result(answer, reason)
    }

    fn result(&self, Answer { text, picks }: Answer, reason: Option<FallbackReason>) -> TaskResult {
        let outcome = if reason.is_some() { Outcome::Fallback } else { Outcome::Answered };
        TaskResult { outcome, reason, text, picks, thread_id: self.task.thread_id().into() }
    }
}

/// With no toolkit to salvage an answer, says what ran and why it stopped.
fn plain_fallback(reason: FallbackReason, called: &BTreeMap<String, u32>) -> Answer {
    let limit = match reason {
        FallbackReason::StepLimit => "step",
        FallbackReason::TimeLimit => "time",
    };
    let called: Vec<_> = called.iter().map(|(name, times)| format!("{name} ×{times}")).collect();
    let called = if called.is_empty() { "none".into() } else { called.join(", ") };
    format!("The task reached its {limit} limit before it had an answer. Tools called: {called}.").into()
}

pub(crate) async fn catch_panic<T>(code: ErrorCode, work: impl Future<Output = Result<T>>) -> Result<T> {
    AssertUnwindSafe(work).catch_unwind().await.unwrap_or_else(|panic| {
        let text = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
        Err(Error::new(code, format!("A panic was caught: {}", text.unwrap_or("no message"))))
    })
}

pub(crate) fn elapsed_ms(since: Instant) -> u64 {
    since.elapsed().as_millis() as u64
}
