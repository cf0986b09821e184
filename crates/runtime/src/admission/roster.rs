//! This process's tasks, and what the desk's decisions mean for them.

use std::collections::{BTreeMap, HashMap, VecDeque};
use std::num::NonZeroU32;
use std::sync::Arc;
use std::time::{Duration, Instant};

use errand_net::{Error, ErrorCode, Result};
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel};
use tokio::sync::oneshot;

use super::desk::{Application, Desk, Effect, Verdict};
use super::recent::WINDOW_MS;
use super::{Admission, Message, Op, Place, Pool, PoolStatus, Queue, Replica, Ticket, ticket_of};
use crate::follow::{Sought, stand_in_for};
use crate::journal::closed;
use crate::runtime::Shared;
use crate::task::Order;
use crate::{Attendance, Task, ThreadKey, run};

type Admitted = Result<(Arc<Task>, Admission)>;

/// What a new task must wait for.
pub(crate) struct Seat {
    /// It closes once the thread's earlier tasks, now cancelled, have let go of it.
    pub thread: Option<oneshot::Receiver<()>>,
    /// The last of those, if it is ours. Its `done` comes first.
    pub replaced: Option<Arc<Task>>,
    /// Each place that the task has in the queue. It closes when the task has its slot, or has been cancelled.
    pub places: Option<UnboundedReceiver<Place>>,
}

struct Own {
    task: Arc<Task>,
    thread: Option<oneshot::Sender<()>>,
    places: Option<UnboundedSender<Place>>,
    /// For readers on other replicas.
    guests: Vec<Attendance>,
}

pub(crate) struct Roster {
    pub(super) desk: Desk,
    pub(super) replica: Option<Replica>,
    pub(super) queue: Queue,
    pub(super) model_slots: Option<NonZeroU32>,
    applicants: HashMap<Ticket, (Order, oneshot::Sender<Admitted>)>,
    tasks: BTreeMap<Ticket, Own>,
    /// Those that may have a duplicate, for as long as they may, in the order of their tickets.
    originals: VecDeque<(Instant, Arc<Task>)>,
    /// For a chore's slot, or for a reply.
    waits: HashMap<Ticket, oneshot::Sender<Result<()>>>,
    tickets: u64,
    opened: Instant,
    is_closed: bool,
}

impl Roster {
    pub fn new(queue: Queue, replica: Option<Replica>) -> Self {
        let (applicants, tasks, originals, waits) = Default::default();
        let (desk, opened) = (Desk::new(queue), Instant::now());
        Self {
            desk,
            replica,
            queue,
            model_slots: None,
            applicants,
            tasks,
            originals,
            waits,
            tickets: 0,
            opened,
            is_closed: false,
        }
    }

    /// `turns` is how many the thread already has. Dropping the receiver withdraws a request that is not yet decided.
    pub fn admit(
        &mut self,
        shared: &Arc<Shared>,
        order: Order,
        turns: u32,
        asked: Instant,
    ) -> Result<oneshot::Receiver<Admitted>> {
        let (ticket, (sender, verdict)) = (self.next_ticket()?, oneshot::channel());
        let (thread, question) = (order.thread.clone(), order.hash());
        let fingerprint = order.may_be_duplicate.then(|| format!("{question}{}", thread.user_column()));
        let until_ms = self.replica.as_ref().map(|replica| replica.deadline_of(asked));
        self.applicants.insert(ticket, (order, sender));
        self.post(shared, Op::Admit(Application { ticket, thread, question, fingerprint, turns, until_ms }));
        Ok(verdict)
    }

    /// Posts an op for a new ticket. The receiver hears when that has a slot, or a reply.
    pub fn wait_for(
        &mut self,
        shared: &Arc<Shared>,
        op: impl FnOnce(Ticket) -> Op,
    ) -> Result<(Ticket, oneshot::Receiver<Result<()>>)> {
        let (ticket, (sender, receiver)) = (self.next_ticket()?, oneshot::channel());
        self.waits.insert(ticket, sender);
        self.post(shared, op(ticket));
        Ok((ticket, receiver))
    }

    pub fn post(&mut self, shared: &Arc<Shared>, op: Op) {
        match &self.replica {
            Some(replica) => replica.post(&op),
            None => self.apply(shared, op, self.opened.elapsed().as_millis() as u64),
        }
    }

    pub fn configure(&mut self, shared: &Arc<Shared>, model_slots: Option<NonZeroU32>) {
        self.model_slots = model_slots;
        self.post(shared, Op::Configure(self.queue, model_slots));
    }

    pub fn cancel(&mut self, shared: &Arc<Shared>, ticket: Ticket) {
        if self.desk.has(ticket) {
            self.post(shared, Op::Cancel(ticket));
        }
    }

    /// Frees whatever the task holds. A second call does nothing.
    pub fn release(&mut self, shared: &Arc<Shared>, ticket: Ticket, has_answered: bool) {
        if self.tasks.remove(&ticket).is_some() {
            self.post(shared, Op::Leave { ticket, has_answered });
        }
    }

    /// The thread's latest task, in whichever replica.
    pub fn latest_of(&self, thread: &ThreadKey) -> Option<Ticket> {
        self.desk.latest_of(thread)
    }

    pub fn task(&self, ticket: Ticket) -> Option<Arc<Task>> {
        self.tasks.get(&ticket).map(|own| own.task.clone())
    }

    pub fn get(&self, thread: &ThreadKey) -> Option<Arc<Task>> {
        self.task(self.latest_of(thread)?)
    }

    /// A replica that is not up to date cannot tell.
    pub fn has_left(&self, ticket: Ticket) -> bool {
        self.replica.as_ref().is_none_or(|replica| replica.lease().is_ok()) && !self.desk.has(ticket)
    }

    pub fn is_idle(&self) -> bool {
        self.tasks.is_empty()
    }

    pub fn pool_status(&self, pool: Pool) -> PoolStatus {
        self.desk.pools.status(pool)
    }

    /// Each thread's latest in the order of arrival, with its position if it waits.
    pub fn tasks(&self) -> Vec<(Arc<Task>, Option<usize>)> {
        let waiters = [Pool::Normal, Pool::Heavy].into_iter().flat_map(|pool| self.desk.pools.waiters(pool));
        let positions: HashMap<_, _> = waiters.map(|(ticket, place)| (ticket, place.position)).collect();
        let latest = self.tasks.iter().filter(|(ticket, own)| self.latest_of(&own.task.order.thread) == Some(**ticket));
        latest.map(|(ticket, own)| (own.task.clone(), positions.get(ticket).copied())).collect()
    }

    pub fn close(&mut self) {
        self.is_closed = true;
        self.refuse_all(&closed());
        self.tasks.values().for_each(|own| own.task.cancelled.cancel());
    }

    /// The lease is lost, and with it every slot.
    pub(super) fn abandon(&mut self, reason: &Error) {
        self.refuse_all(reason);
        std::mem::take(&mut self.tasks).into_values().for_each(|own| own.task.interrupt());
    }

    pub fn check_open(&self) -> Result<super::Lease> {
        if self.is_closed {
            return Err(closed());
        }
        self.replica.as_ref().map_or(Ok(0), Replica::lease)
    }

    fn next_ticket(&mut self) -> Result<Ticket> {
        self.tickets += 1;
        Ok(ticket_of(self.check_open()?, self.tickets))
    }

    fn refuse_all(&mut self, reason: &Error) {
        self.originals.clear();
        self.applicants.drain().for_each(|(_, (_, sender))| _ = sender.send(Err(reason.clone())));
        self.waits.drain().for_each(|(_, sender)| _ = sender.send(Err(reason.clone())));
    }

    pub(super) fn apply(&mut self, shared: &Arc<Shared>, op: Op, now_ms: u64) {
        for (ticket, effect) in self.desk.apply(op, now_ms) {
            match (effect, self.tasks.get_mut(&ticket)) {
                (Effect::Cancelled, Some(own)) => {
                    own.task.cancelled.cancel();
                    own.places = None;
                }
                (Effect::Moved(Some(place)), Some(own)) => _ = own.places.as_ref().map(|places| places.send(place)),
                (Effect::Moved(None), Some(own)) => own.places = None,
                (Effect::HasThread, Some(own)) => own.thread = None,
                (Effect::Told(Message::Answer { id, answer, reply_to }), Some(own)) => {
                    let outcome = own.task.respond(&id, &answer);
                    self.post(shared, Op::Tell(reply_to, Message::Reply(outcome)));
                }
                (Effect::Told(Message::Attend(true)), Some(own)) => own.guests.push(own.task.attend()),
                (Effect::Told(Message::Attend(false)), Some(own)) => _ = own.guests.pop(),
                (Effect::Orphaned { thread, heir }, _) => {
                    self.replica.iter().for_each(|replica| replica.inherit(shared, heir, ticket, &thread));
                }
                (Effect::Decided(verdict), _) if self.applicants.contains_key(&ticket) => {
                    self.decide(shared, ticket, verdict)
                }
                (Effect::Decided(Err(refusal)), _) => self.end_wait(ticket, Err(refusal)),
                (Effect::Decided(Ok(Verdict::New { place: None, .. })) | Effect::Moved(None), _) => {
                    self.end_wait(ticket, Ok(()))
                }
                (Effect::Told(Message::Reply(outcome)), _) => self.end_wait(ticket, outcome),
                _ => {}
            }
        }
    }

    fn end_wait(&mut self, ticket: Ticket, outcome: Result<()>) {
        self.waits.remove(&ticket).map(|sender| sender.send(outcome));
    }

    fn decide(&mut self, shared: &Arc<Shared>, ticket: Ticket, verdict: Result<Verdict>) {
        let Some((order, sender)) = self.applicants.remove(&ticket) else { return };
        // Its caller has been told that the fleet is out of reach, and may have asked again elsewhere.
        if sender.is_closed() {
            return self.post(shared, Op::Leave { ticket, has_answered: false });
        }
        // Longer than the desk's own memory of them, whose clock may be another's.
        let kept_for = Duration::from_millis(WINDOW_MS + 1000);
        while self.originals.pop_front_if(|(at, _)| at.elapsed() > kept_for).is_some() {}
        let admitted = verdict.map(|verdict| match verdict {
            Verdict::New { pool, place, follows } => {
                let task = Arc::new(Task::new(order, ticket, pool, Arc::downgrade(shared)));
                self.start(shared, task.clone(), place, follows);
                (task, if place.is_some() { Admission::Queued } else { Admission::Started })
            }
            Verdict::Known(known, thread, admission) => {
                let ended = self.originals.binary_search_by_key(&known, |(_, task)| task.ticket).ok();
                let own = self.task(known).or(ended.map(|at| self.originals[at].1.clone()));
                (own.unwrap_or_else(|| stand_in_for(shared, thread, Sought::Ticket(known))), admission)
            }
        });
        let mut counters = shared.counters.lock();
        match &admitted {
            Ok((_, Admission::Duplicate)) => counters.duplicates += 1,
            Ok((_, Admission::AlreadyRunning)) => counters.already_running += 1,
            Err(error) if error.code == ErrorCode::QueueFull => counters.refusals += 1,
            _ => {}
        }
        let _ = sender.send(admitted);
    }

    fn start(&mut self, shared: &Arc<Shared>, task: Arc<Task>, place: Option<Place>, follows: Option<Ticket>) {
        let (tell_place, places) = place.map(|_| unbounded_channel()).unzip();
        tell_place.iter().zip(place).for_each(|(sender, place)| _ = sender.send(place));
        let (give_thread, thread) = follows.map(|_| oneshot::channel()).unzip();
        let seat = Seat { thread, replaced: follows.and_then(|ticket| self.task(ticket)), places };
        let guests = task.order.is_attended.then(|| task.attend()).into_iter().collect();
        self.originals.extend(task.order.may_be_duplicate.then(|| (Instant::now(), task.clone())));
        self.tasks.insert(task.ticket, Own { task: task.clone(), thread: give_thread, places: tell_place, guests });
        shared.spawn(run::run(shared.clone(), task, seat));
        shared.has_tasks.notify_one();
    }
}
