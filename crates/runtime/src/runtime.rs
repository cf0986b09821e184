use std::path::PathBuf;
use std::sync::Arc;
use std::time::Instant;

use errand_guard::{Find, InstructionFilter, Secrets};
use errand_model::Model;
use errand_net::{Breaker, Error, ErrorCode, Result};
use parking_lot::Mutex;
use tokio::runtime::Handle;
use tokio::sync::Notify;
use tokio_util::sync::CancellationToken;
use tokio_util::task::{AbortOnDropHandle, TaskTracker};

use crate::admission::{Op, Replica, Roster, Ticket, hear_fleet};
use crate::audience::Audience;
use crate::budget::{Ledger, today};
use crate::event::Observer;
use crate::journal::{DaySpent, Journal, Record, Store, closed, thread_busy, title_of};
use crate::outfit::Outfit;
use crate::status::heed_cancellations;
use crate::tools::Spills;
use crate::{
    Admission, Attendance, Budget, Counters, Event, Fleet, Gate, Limits, Queue, Request, Task, ThreadKey,
    ThreadSummary, Tool, Toolkit, Whose,
};

const MAX_SOUGHT_CHARS: usize = 1000;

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
    pub fleet: Option<Fleet>,
}

pub struct Runtime {
    pub(crate) shared: Arc<Shared>,
    chores: [AbortOnDropHandle<()>; 2],
}

/// What every task of a runtime works with.
pub(crate) struct Shared {
    /// The journal, or the fleet's.
    pub store: Arc<dyn Store>,
    /// For what only the app and the terminal ask, which are in no fleet.
    pub journal: Arc<Journal>,
    pub is_replica: bool,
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
    pub closing: CancellationToken,
    executor: Handle,
    running: TaskTracker,
}

impl Shared {
    pub fn outfit(&self) -> Arc<Outfit> {
        self.outfit.lock().clone()
    }

    pub fn post(self: &Arc<Self>, op: Op) {
        self.roster.lock().post(self, op);
    }

    /// `close` waits for it.
    pub fn spawn(&self, work: impl Future<Output = ()> + Send + 'static) {
        self.running.spawn_on(work, &self.executor);
    }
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
        let journal = Arc::new(Journal::open(data_dir).await?);
        let (store, replica, heard) = match config.fleet {
            Some(Fleet { store, say, heard }) => (store, Some(Replica::new(say)), Some(heard)),
            None => (journal.clone() as Arc<dyn Store>, None, None),
        };
        let model_slots = model.as_ref().and_then(Model::slots);
        let shared = Arc::new(Shared {
            outfit: Mutex::new(outfit.into()),
            ledger: Ledger::new(store.clone()),
            store,
            is_replica: replica.is_some(),
            journal,
            budget: Mutex::new(budget),
            spills: spills.clone(),
            model: Mutex::new(model.map(Arc::new)),
            limits,
            roster: Mutex::new(Roster::new(queue, replica)),
            gate,
            filters_instructions: !config.skips_filter,
            redacts_internals: config.redacts_internals,
            audience: Audience::default(),
            has_tasks: Notify::new(),
            counters: Mutex::default(),
            observers: Mutex::default(),
            closing: CancellationToken::new(),
            executor: Handle::current(),
            running: TaskTracker::new(),
        });
        shared.roster.lock().configure(&shared, model_slots);
        let listening = match heard {
            Some(heard) => tokio::spawn(hear_fleet(shared.clone(), heard).await?),
            None => tokio::spawn(heed_cancellations(shared.clone())),
        };
        Ok(Self { shared, chores: [tokio::spawn(spills.sweep_hourly()), listening].map(AbortOnDropHandle::new) })
    }

    /// Decides at once, and in one piece. The waiting and the work go on in the background.
    pub async fn submit(&self, request: Request) -> Result<(Arc<Task>, Admission)> {
        let (shared, may_have_turns, order) = (&self.shared, request.thread_id.is_some(), request.checked()?);
        if order.form.is_some() && shared.outfit().toolkit.is_some() {
            return Err(Error::new(
                ErrorCode::InvalidInput,
                "With shopping the answer is its picks, so it takes no output.",
            ));
        }
        let admit = async {
            let asked = Instant::now();
            let turns = if may_have_turns { shared.store.turns(&order.thread).await? } else { 0 };
            let verdict = shared.roster.lock().admit(shared, order, turns, asked)?;
            verdict.await.map_err(|_| closed())?
        };
        shared.ask_fleet(admit).await
    }

    /// Runs background work, such as a price check, in a slot of the heavy pool. Fails with `QUEUE_FULL` as a task would.
    pub async fn in_heavy_pool<T>(&self, work: impl Future<Output = Result<T>>) -> Result<T> {
        struct Slot<'a>(&'a Arc<Shared>, Ticket);
        impl Drop for Slot<'_> {
            fn drop(&mut self) {
                self.0.post(Op::Leave { ticket: self.1, has_answered: false });
            }
        }
        let (ticket, turn) = self.shared.roster.lock().wait_for(&self.shared, Op::Chore)?;
        let _slot = Slot(&self.shared, ticket);
        turn.await.map_err(|_| closed())??;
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
        self.shared.roster.lock().configure(&self.shared, model.as_ref().and_then(Model::slots));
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
    pub fn breakers(&self) -> Vec<Breaker> {
        let models = std::iter::successors(self.model(), |model| model.lite.clone());
        models.map(|model| model.breaker.clone()).chain(self.shared.outfit().toolbox.breakers()).collect()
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
        if words.chars().nth(MAX_SOUGHT_CHARS).is_some() {
            return Err(Error::new(ErrorCode::InvalidInput, "A search of threads may be 1,000 characters at most."));
        }
        self.shared.ask_fleet(self.shared.store.threads(whose, words, limit)).await
    }

    pub async fn rename_thread(&self, thread: &ThreadKey, mut title: String) -> Result<()> {
        Secrets.clean(&mut title);
        if title.trim().is_empty() {
            return Err(Error::new(ErrorCode::InvalidInput, "A thread's name cannot be empty."));
        }
        let is_known = self.shared.journal.rename(thread, title_of(&title)).await?;
        is_known.then_some(()).ok_or_else(|| Error::new(ErrorCode::InvalidInput, "There is no such thread."))
    }

    /// Removes a thread that is not running, with its spill files.
    pub async fn delete_thread(&self, thread: &ThreadKey) -> Result<()> {
        let Shared { store, spills, .. } = &*self.shared;
        self.shared.catch_up().await?;
        let records = store.records(thread).await?;
        if self.shared.roster.lock().latest_of(thread).is_some() {
            return Err(thread_busy());
        }
        store.check_free(&records).await?;
        store.delete(thread, records.len()).await?;
        self.shared.post(Op::Forget(thread.clone()));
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
        let shared = &self.shared;
        shared.roster.lock().close();
        shared.closing.cancel();
        shared.running.close();
        shared.running.wait().await;
        self.chores.iter().for_each(AbortOnDropHandle::abort);
        shared.observers.lock().clear();
        shared.store.close().await;
        shared.journal.close().await;
    }
}

fn check_can_answer(model: Option<&Model>, toolkit: Option<&dyn Toolkit>) -> Result<()> {
    match (model, toolkit) {
        (None, None) => Err(Error::new(ErrorCode::InvalidOptions, "Give a model, or turn shopping on.")),
        _ => Ok(()),
    }
}
