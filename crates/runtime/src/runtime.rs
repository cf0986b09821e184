use std::path::PathBuf;
use std::sync::Arc;
use std::time::Instant;

use errand_guard::{Find, InstructionFilter, Secrets};
use errand_model::Model;
use errand_net::{BreakerStatus, Error, ErrorCode, Result};
use parking_lot::Mutex;
use serde::Serialize;
use tokio::runtime::Handle;
use tokio::sync::Notify;
use tokio_util::task::{AbortOnDropHandle, TaskTracker};
use ts_rs::TS;

use crate::admission::{Admitted, Roster, Ticket};
use crate::audience::Audience;
use crate::budget::{Ledger, today};
use crate::event::Observer;
use crate::journal::{DaySpent, Entry, Journal, Record, thread_busy, title_of};
use crate::outfit::Outfit;
use crate::status::heed_cancellations;
use crate::tools::Spills;
use crate::{
    Admission, Attendance, Budget, Counters, Event, EventKind, Gate, Limits, Queue, Request, Task, ThreadKey,
    ThreadSummary, Tool, Toolkit, Whose, run,
};

#[derive(Default)]
pub struct Config {
    pub data_dir: PathBuf,
    pub model: Option<Model>,
    /// Follows the toolkit's prompt.
    pub system: Option<String>,
    pub toolkit: Option<Box<dyn Toolkit>>,
    pub tools: Vec<Tool>,
    pub limits: Limits,
    pub queue: Queue,
    pub budget: Budget,
    pub gate: Option<Gate>,
    pub skips_filter: bool,
    /// Whether internal addresses and paths are taken out of what is shown.
    pub redacts_internals: bool,
}

pub struct Runtime {
    pub(crate) shared: Arc<Shared>,
    executor: Handle,
    running: TaskTracker,
    chores: [AbortOnDropHandle<()>; 2],
}

/// What every task of a runtime works with.
pub(crate) struct Shared {
    pub journal: Arc<Journal>,
    pub ledger: Ledger,
    pub budget: Mutex<Budget>,
    pub spills: Arc<Spills>,
    pub model: Mutex<Option<Arc<Model>>>,
    pub outfit: Mutex<Arc<Outfit>>,
    pub limits: Limits,
    pub roster: Mutex<Roster>,
    pub gate: Option<Gate>,
    pub filters_instructions: bool,
    pub redacts_internals: bool,
    /// Screens, which follow every task.
    pub audience: Audience,
    pub has_tasks: Notify,
    pub counters: Mutex<Counters>,
    pub observers: Mutex<Vec<Observer>>,
}

impl Shared {
    pub fn outfit(&self) -> Arc<Outfit> {
        self.outfit.lock().clone()
    }
}

/// A thread as the events that made it.
#[derive(Debug, Serialize, TS)]
pub struct ThreadView {
    pub events: Vec<Event>,
    /// False with no `done` at the end means that its last task was interrupted, or runs in another process.
    pub running: bool,
}

impl Runtime {
    /// Tasks run on the Tokio runtime that this is called on.
    pub async fn open(config: Config) -> Result<Self> {
        let Config { data_dir, model, system, toolkit, tools, limits, queue, budget, gate, .. } = config;
        check_can_answer(model.as_ref(), toolkit.as_deref())?;
        // Each builds a table on first use. Here that goes on while the journal waits for the disk.
        tokio::task::spawn_blocking(|| (Secrets.finds_any(""), today(), InstructionFilter.finds_any("")));
        let outfit = Outfit::new(toolkit.map(Into::into), system, tools, &limits)?;
        let spills = Arc::new(Spills::new(data_dir.join("spill"), limits.spill_bytes.get().into()));
        let mut roster = Roster::new(queue);
        roster.set_model_slots(model.as_ref().and_then(Model::slots));
        let journal = Arc::new(Journal::open(data_dir).await?);
        let shared = Arc::new(Shared {
            outfit: Mutex::new(outfit.into()),
            ledger: Ledger::new(journal.clone()),
            journal,
            budget: Mutex::new(budget),
            spills: spills.clone(),
            model: Mutex::new(model.map(Arc::new)),
            limits,
            roster: Mutex::new(roster),
            gate,
            filters_instructions: !config.skips_filter,
            redacts_internals: config.redacts_internals,
            audience: Audience::default(),
            has_tasks: Notify::new(),
            counters: Mutex::default(),
            observers: Mutex::default(),
        });
        let chores = [tokio::spawn(spills.sweep_hourly()), tokio::spawn(heed_cancellations(shared.clone()))];
        Ok(Self {
            shared,
            executor: Handle::current(),
            running: TaskTracker::new(),
            chores: chores.map(AbortOnDropHandle::new),
        })
    }

    /// Decides at once, and in one piece. The waiting and the work go on in the background.
    pub async fn submit(&self, request: Request) -> Result<(Arc<Task>, Admission)> {
        request.check()?;
        let turns = match &request.thread_id {
            Some(id) => self.shared.journal.turns(&ThreadKey::new(id, request.user.as_deref())).await?,
            None => 0,
        };
        // Held until the task is tracked, so that `close` cannot miss it.
        let mut roster = self.shared.roster.lock();
        let admitted = roster.admit(request, turns, Instant::now());
        let mut counters = self.shared.counters.lock();
        match admitted.inspect_err(|error| counters.refusals += u64::from(error.code == ErrorCode::QueueFull))? {
            Admitted::Known(task, admission) => {
                counters.duplicates += u64::from(admission == Admission::Duplicate);
                counters.already_running += u64::from(admission == Admission::AlreadyRunning);
                Ok((task, admission))
            }
            Admitted::New(task, seat) => {
                let admission = if seat.places.is_some() { Admission::Queued } else { Admission::Started };
                self.running.spawn_on(run::run(self.shared.clone(), task.clone(), seat), &self.executor);
                self.shared.has_tasks.notify_one();
                Ok((task, admission))
            }
        }
    }

    /// Runs background work, such as a price check, in a slot of the heavy pool. Fails with `QUEUE_FULL` as a task would.
    pub async fn in_heavy_pool<T>(&self, work: impl Future<Output = Result<T>>) -> Result<T> {
        struct Slot<'a>(&'a Shared, Ticket);
        impl Drop for Slot<'_> {
            fn drop(&mut self) {
                self.0.roster.lock().leave(self.1);
            }
        }
        let (ticket, turn) = self.shared.roster.lock().admit_chore()?;
        let _slot = Slot(&self.shared, ticket);
        let _ = turn.await;
        work.await
    }

    pub fn running_task(&self, thread: &ThreadKey) -> Option<Arc<Task>> {
        self.shared.roster.lock().get(thread)
    }

    /// Calls `observer` with every task's events from now on, until it returns false. It must not block.
    pub fn observe(&self, observer: impl FnMut(&Event) -> bool + Send + 'static) {
        self.shared.observers.lock().push(Box::new(observer));
    }

    /// For a screen, where a person can answer for any task.
    pub fn attend(&self) -> Attendance {
        self.shared.audience.join()
    }

    pub fn model(&self) -> Option<Arc<Model>> {
        self.shared.model.lock().clone()
    }

    /// Running tasks keep the model that they began with.
    pub fn set_model(&self, model: Option<Model>) -> Result<()> {
        check_can_answer(model.as_ref(), self.shared.outfit().toolkit.as_deref())?;
        self.shared.roster.lock().set_model_slots(model.as_ref().and_then(Model::slots));
        *self.shared.model.lock() = model.map(Arc::new);
        Ok(())
    }

    /// Replaces the tools that are not the toolkit's. Running tasks keep those that they began with.
    pub fn set_tools(&self, tools: Vec<Tool>) -> Result<()> {
        let old = self.shared.outfit();
        let outfit = Outfit::new(old.toolkit.clone(), old.instructions.clone(), tools, &self.shared.limits)?;
        *self.shared.outfit.lock() = outfit.into();
        Ok(())
    }

    /// The models', and then the tools'.
    pub fn breakers(&self) -> Vec<BreakerStatus> {
        let models = std::iter::successors(self.model(), |model| model.lite.clone());
        models.map(|model| model.breaker.status()).chain(self.shared.outfit().toolbox.breakers()).collect()
    }

    pub fn budget(&self) -> Budget {
        *self.shared.budget.lock()
    }

    /// Running tasks keep the budget that they began with.
    pub fn set_budget(&self, budget: Budget) {
        *self.shared.budget.lock() = budget;
    }

    pub async fn spending(&self, user: Option<&str>, days: usize) -> Result<Vec<DaySpent>> {
        self.shared.journal.spending(user, days).await
    }

    /// Those that have `words`, which may be none.
    pub async fn threads(&self, whose: Whose<'_>, words: &str, limit: usize) -> Result<Vec<ThreadSummary>> {
        self.shared.journal.threads(whose, words, limit).await
    }

    pub async fn rename_thread(&self, thread: &ThreadKey, mut title: String) -> Result<()> {
        Secrets.clean(&mut title);
        if title.trim().is_empty() {
            return Err(Error::new(ErrorCode::InvalidInput, "A thread's name cannot be empty."));
        }
        let is_known = self.shared.journal.rename(thread, title_of(&title)).await?;
        is_known.then_some(()).ok_or_else(|| Error::new(ErrorCode::InvalidInput, "There is no such thread."))
    }

    pub async fn thread(&self, thread: &ThreadKey) -> Result<ThreadView> {
        let task = self.running_task(thread);
        let stored = self.shared.journal.read(thread).await?;
        // A running task also has the text that is not stored yet, so its own events take over from the journal's.
        let live = task.as_ref().map(|task| task.read(<[Event]>::to_vec)).unwrap_or_default();
        let live_from = live.first().map_or(u64::MAX, |event| event.seq);
        let earlier = stored
            .iter()
            .take_while(|entry| entry.seq < live_from)
            .flat_map(|entry| replay(&self.shared, thread, entry));
        Ok(ThreadView { events: earlier.chain(live).collect(), running: task.is_some() })
    }

    /// Removes a thread that is not running, with its spill files.
    pub async fn delete_thread(&self, thread: &ThreadKey) -> Result<()> {
        let Shared { journal, spills, .. } = &*self.shared;
        let records = journal.records(thread).await?;
        if self.running_task(thread).is_some() {
            return Err(thread_busy());
        }
        journal.owner.check_free(&records)?;
        journal.delete(thread, records.len()).await?;
        self.shared.roster.lock().forget(thread);
        let files = records.iter().filter_map(|record| match record.inner() {
            Record::Returned { spill, .. } => spill.clone(),
            _ => None,
        });
        spills.remove(files.collect()).await
    }

    /// Leaves no trace of deleted threads. Every task waits meanwhile, for a time that grows with the journal.
    pub async fn scrub_journal(&self) -> Result<()> {
        self.shared.journal.scrub().await
    }

    pub async fn check_journal(&self) -> Result<()> {
        self.shared.journal.check().await
    }

    /// Cancels every task, waits until each has recorded its end, and lets go of the journal.
    pub async fn close(&self) {
        self.shared.roster.lock().close();
        self.chores.iter().for_each(AbortOnDropHandle::abort);
        self.running.close();
        self.running.wait().await;
        self.shared.observers.lock().clear();
        self.shared.journal.close().await;
    }
}

/// A reply's text comes back as one delta, under the number of the last one that was streamed.
fn replay(
    shared: &Shared,
    thread: &ThreadKey,
    Entry { seq, at, record }: &Entry,
) -> impl Iterator<Item = Event> + use<> {
    let text = match record {
        Record::Replied { reply, shown, .. } if !reply.text.is_empty() => Some(Event::new(
            thread,
            seq - 1,
            *at,
            EventKind::Text { delta: shown.as_ref().unwrap_or(&reply.text).clone() },
        )),
        _ => None,
    };
    let event = |kind| Event { parent_call_id: record.parent_call_id(), ..Event::new(thread, *seq, *at, kind) };
    text.into_iter().chain(record.event().map(|kind| event(shared.shown(kind))))
}

fn check_can_answer(model: Option<&Model>, toolkit: Option<&dyn Toolkit>) -> Result<()> {
    match (model, toolkit) {
        (None, None) => Err(Error::new(ErrorCode::InvalidOptions, "Give a model, or turn shopping on.")),
        _ => Ok(()),
    }
}
