//! Decides whether a request starts a task, waits, is one that is already there, or is refused.

mod pools;
mod recent;
mod request;

use std::collections::{BTreeMap, HashMap};
use std::num::NonZeroU32;
use std::sync::Arc;
use std::time::Instant;

use errand_net::{Error, ErrorCode, Result};
use pools::Pools;
pub(crate) use pools::{Place, Ticket};
pub use pools::{Pool, PoolStatus, Queue};
use recent::{Fingerprint, Recent};
pub use request::Request;
use serde::Serialize;
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel};
use tokio::sync::oneshot;
use ts_rs::TS;

use crate::{Task, ThreadKey};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum Admission {
    Started,
    Queued,
    AlreadyRunning,
    Duplicate,
}

pub(crate) enum Admitted {
    New(Arc<Task>, Seat),
    Known(Arc<Task>, Admission),
}

/// What a new task must wait for.
pub(crate) struct Seat {
    /// The thread's last task, now cancelled, which must end before the new one reads the thread.
    pub replaced: Option<Arc<Task>>,
    /// Each place that the task has in the queue. It closes when the task has its slot, or has been cancelled.
    pub places: Option<UnboundedReceiver<Place>>,
}

/// Every task that runs or waits. A thread has one at a time.
pub(crate) struct Roster {
    pools: Pools,
    /// The latest task of each busy thread.
    tasks: HashMap<ThreadKey, Arc<Task>>,
    waiters: BTreeMap<Ticket, (Arc<Task>, UnboundedSender<Place>)>,
    /// Work that waits for a slot, and is no task. Its sender is dropped when it has one.
    chores: BTreeMap<Ticket, oneshot::Sender<()>>,
    recent: Recent,
    last_ticket: Ticket,
    is_closed: bool,
}

impl Roster {
    pub fn new(queue: Queue) -> Self {
        let (tasks, waiters, chores, recent) = Default::default();
        Self { pools: Pools::new(queue), tasks, waiters, chores, recent, last_ticket: 0, is_closed: false }
    }

    /// `turns` is how many the request's thread already has.
    pub fn admit(&mut self, mut request: Request, turns: u32, now: Instant) -> Result<Admitted> {
        if self.is_closed {
            return Err(Error::new(ErrorCode::Closed, "Errand has been closed."));
        }
        self.recent.expire(now);
        let fingerprint = Fingerprint::of(&request);
        if let Some(original) = fingerprint.as_ref().and_then(|it| self.recent.original(it)) {
            return Ok(Admitted::Known(original, Admission::Duplicate));
        }
        let id = request.thread_id.take().unwrap_or_else(|| uuid::Uuid::now_v7().to_string());
        let thread = ThreadKey::new(&id, request.user.as_deref());
        if let Some(task) = self.tasks.get(&thread).filter(|task| task.query == request.query && task.may_answer()) {
            return Ok(Admitted::Known(task.clone(), Admission::AlreadyRunning));
        }

        self.drop_cancelled_waiters();
        self.last_ticket += 1;
        let (ticket, pool) = (self.last_ticket, self.pools.pool_for(turns));
        // A replacement joins like any newcomer, so that a refusal leaves the old task as it was.
        let place = self.pools.join(pool, ticket)?;
        let task = Arc::new(Task::new(thread.clone(), request, ticket, pool));
        let places = place.map(|place| {
            let (sender, places) = unbounded_channel();
            let _ = sender.send(place);
            self.waiters.insert(ticket, (task.clone(), sender));
            places
        });
        if let Some(fingerprint) = fingerprint {
            self.recent.note(fingerprint, task.clone(), now);
        }
        let replaced = self.tasks.insert(thread, task.clone()).inspect(|replaced| replaced.cancel());
        Ok(Admitted::New(task, Seat { replaced, places }))
    }

    /// Joins the heavy pool. The receiver closes once the ticket has a slot.
    pub fn admit_chore(&mut self) -> Result<(Ticket, oneshot::Receiver<()>)> {
        self.drop_cancelled_waiters();
        self.last_ticket += 1;
        let (sender, turn) = oneshot::channel();
        self.chores.extend(self.pools.join(Pool::Heavy, self.last_ticket)?.map(|_| (self.last_ticket, sender)));
        Ok((self.last_ticket, turn))
    }

    pub fn get(&self, thread: &ThreadKey) -> Option<Arc<Task>> {
        self.tasks.get(thread).cloned()
    }

    pub fn is_idle(&self) -> bool {
        self.tasks.is_empty()
    }

    /// Frees whatever the task holds. A second call does nothing.
    pub fn release(&mut self, task: &Arc<Task>) {
        self.leave(task.ticket);
        if self.tasks.get(&task.thread).is_some_and(|latest| Arc::ptr_eq(latest, task)) {
            self.tasks.remove(&task.thread);
        }
    }

    pub fn forget(&mut self, thread: &ThreadKey) {
        self.recent.forget(thread);
    }

    pub fn pool_status(&self, pool: Pool) -> PoolStatus {
        self.pools.status(pool)
    }

    /// In the order of arrival, each with its position if it waits.
    pub fn tasks(&self) -> Vec<(Arc<Task>, Option<usize>)> {
        let waiters = [Pool::Normal, Pool::Heavy].into_iter().flat_map(|pool| self.pools.waiters(pool));
        let positions: HashMap<_, _> = waiters.map(|(ticket, place)| (ticket, place.position)).collect();
        let mut tasks: Vec<_> =
            self.tasks.values().map(|it| (it.clone(), positions.get(&it.ticket).copied())).collect();
        tasks.sort_unstable_by_key(|(task, _)| task.ticket);
        tasks
    }

    pub fn close(&mut self) {
        self.is_closed = true;
        self.recent = Recent::default();
        self.tasks.values().for_each(|task| task.cancel());
    }

    /// A cancelled waiter's place is free at once, though its task may take a moment to record its end.
    pub fn drop_cancelled_waiters(&mut self) {
        let cancelled = self.waiters.iter().rev().filter(|(_, (task, _))| task.cancelled.is_cancelled());
        for ticket in cancelled.map(|(ticket, _)| *ticket).collect::<Vec<_>>() {
            self.leave(ticket);
        }
    }

    pub fn leave(&mut self, ticket: Ticket) {
        self.waiters.remove(&ticket);
        self.chores.remove(&ticket);
        let moves = self.pools.leave(ticket);
        self.tell(moves);
    }

    pub fn set_model_slots(&mut self, slots: Option<NonZeroU32>) {
        let moves = self.pools.set_model_slots(slots);
        self.tell(moves);
    }

    fn tell(&mut self, moves: Vec<(Ticket, Option<Place>)>) {
        for (moved, place) in moves {
            if place.is_none() {
                self.chores.remove(&moved);
            }
            match place.zip(self.waiters.get(&moved)) {
                Some((place, (_, places))) => _ = places.send(place),
                None => _ = self.waiters.remove(&moved),
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    #[test]
    fn a_duplicate_is_known_for_five_seconds_and_does_not_extend_them() {
        let (mut roster, start) = (Roster::new(Queue::default()), Instant::now());
        let is_duplicate = [0, 4999, 5000, 9999].map(|ms| {
            let request = Request { query: "q".into(), is_from_owner: true, ..Request::default() };
            matches!(roster.admit(request, 0, start + Duration::from_millis(ms)), Ok(Admitted::Known(..)))
        });
        assert_eq!(is_duplicate, [false, true, false, true]);
    }
}
