//! A task's life around its loop: waiting for its thread and its slot, and letting go of all that it held.

use std::convert::Infallible;
use std::pin::{Pin, pin};
use std::sync::Arc;

use errand_model::Model;
use errand_net::{ErrorCode, Result};
use tokio::sync::mpsc::UnboundedReceiver;

use super::ask::stopped;
use super::{Deadline, Recorder, Run, Setting, catch_panic};
use crate::admission::{Place, Seat, Ticket};
use crate::budget::Purse;
use crate::limits::millis;
use crate::runtime::Shared;
use crate::{Scope, Task, TaskResult};

/// The task's slot, or its place in the queue, and its thread.
struct Held<'a>(&'a Arc<Shared>, Ticket);

impl Drop for Held<'_> {
    fn drop(&mut self) {
        self.0.roster.lock().release(self.0, self.1, false);
    }
}

/// Takes a task from its admission to its `done` event.
pub(crate) async fn run(shared: Arc<Shared>, task: Arc<Task>, Seat { thread, replaced, places }: Seat) {
    let _held = Held(&shared, task.ticket);
    if let Some(thread) = thread {
        let _ = thread.await;
    }
    if let Some(replaced) = replaced {
        let _ = replaced.result().await;
    }
    let model = shared.model.lock().clone();
    if let Some(model) = &model {
        task.cancelled.run_until_cancelled(model.learn_key()).await;
    }
    let mut recorder = Recorder::new(shared.clone(), task.clone());
    let scope = Scope::default();
    let work = async {
        recorder.open().await?;
        if let Some(places) = places {
            wait_for_slot(places, &task, &mut recorder).await?;
        }
        answer(&shared, &task, model, &scope, &mut recorder).await
    };
    let outcome = catch_panic(ErrorCode::Internal, work).await.map_err(|error| task.cause_of(error));
    scope.end().await;
    match &outcome {
        Err(error) if matches!(error.code, ErrorCode::Storage | ErrorCode::Internal) => {
            tracing::warn!(thread = task.thread_id(), code = %error.code, %error, "a task failed");
        }
        // The journal has the message. It may quote the thread, which a log would outlast.
        Err(error) if error.code != ErrorCode::Cancelled => {
            tracing::warn!(thread = task.thread_id(), code = %error.code, "a task failed");
        }
        _ => tracing::info!(thread = task.thread_id(), cancelled = outcome.is_err(), "a task ended"),
    }
    // All is free before `done` is heard, so that asking again at once starts a new task.
    let free = async |has_answered| {
        shared.roster.lock().release(&shared, task.ticket, has_answered);
        let _ = shared.catch_up().await;
    };
    task.settle(recorder.end(outcome, free).await);
}

async fn wait_for_slot(mut places: UnboundedReceiver<Place>, task: &Task, recorder: &mut Recorder) -> Result<()> {
    if let Some(first) = places.recv().await {
        recorder.queue(first).await?;
    }
    while let Some(place) = task.cancelled.run_until_cancelled(places.recv()).await.flatten() {
        recorder.voice.tell_place(place);
    }
    if task.cancelled.is_cancelled() { Err(stopped()) } else { Ok(()) }
}

async fn answer(
    shared: &Shared,
    task: &Task,
    model: Option<Arc<Model>>,
    scope: &Scope,
    recorder: &mut Recorder,
) -> Result<TaskResult> {
    let purse =
        Purse::new(&shared.ledger, task.order.thread.user.clone(), shared.budget.lock().with(task.order.budget));
    let (stop, deadline) = (task.cancelled.child_token(), Deadline::after(millis(shared.limits.task_ms)));
    let outfit = &*shared.outfit();
    let setting = Setting { shared, outfit, task, scope, purse: &purse, stop: &stop, deadline: &deadline };
    within(setting, pin!(Run::new(setting, model, recorder).answer())).await
}

/// Stops `work` at its deadline, and waits for it to wind up.
pub(super) async fn within<T>(
    Setting { deadline, stop, .. }: Setting<'_>,
    work: Pin<&mut impl Future<Output = T>>,
) -> T {
    let clock = async {
        deadline.passed().await;
        stop.cancel();
        std::future::pending::<Infallible>().await
    };
    tokio::select! {
        biased;
        outcome = work => outcome,
        never = clock => match never {},
    }
}
