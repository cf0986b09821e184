//! The rules of admission, as one pure state machine. A runtime that is alone applies each [`Op`] at once. In a fleet
//! every replica applies them all, in the order and at the time that the fleet's log gives them, and so all agree.
//!
//! [`Op`] and [`Desk`] are stored in that log. A change to them, or to a rule, needs a new format for the fleet.

use std::collections::{BTreeMap, HashMap};
use std::num::NonZeroU32;

use errand_net::{BreakerStatus, Result};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::pools::Pools;
use super::recent::Recent;
use super::{Admission, Lease, Place, Pool, Queue, Ticket, fleet_unavailable, lease_of};
use crate::{Task, ThreadKey};

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Op {
    Admit(Application),
    /// Work that needs a slot of the heavy pool, and is no task.
    Chore(Ticket),
    Cancel(Ticket),
    Leave {
        ticket: Ticket,
        has_answered: bool,
    },
    /// The thread has been deleted.
    Forget(ThreadKey),
    Configure(Queue, Option<NonZeroU32>),
    /// A replica has gone. Its `heir` closes the threads that it left open.
    Evict {
        lease: Lease,
        heir: Option<Lease>,
    },
    Breaker(BreakerStatus),
    Tell(Ticket, Message),
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Application {
    pub ticket: Ticket,
    pub thread: ThreadKey,
    /// A hash of what is asked.
    pub question: String,
    pub fingerprint: Option<String>,
    /// How many the thread already has.
    pub turns: u32,
    /// After this its caller is no longer waiting, so it must not replace a task.
    pub until_ms: Option<u64>,
}

/// For whichever replica has the ticket.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Message {
    Answer {
        id: String,
        answer: Value,
        reply_to: Ticket,
    },
    /// One more reader follows the task from elsewhere, or one fewer.
    Attend(bool),
    /// What came of an answer. Sent to oneself, it shows that all before it has been applied.
    Reply(Result<()>),
}

pub(crate) enum Verdict {
    /// It has no `place` if it has a slot, and `follows` a task that has still to let go of the thread.
    New {
        pool: Pool,
        place: Option<Place>,
        follows: Option<Ticket>,
    },
    Known(Ticket, ThreadKey, Admission),
}

/// What the holder of a ticket must be told.
pub(crate) enum Effect {
    Decided(Result<Verdict>),
    /// With no place, it has a slot.
    Moved(Option<Place>),
    Cancelled,
    /// The tasks before it have let go of the thread.
    HasThread,
    /// It has the thread, and its task is dead: `heir` is to record that, and then leave.
    Orphaned {
        thread: ThreadKey,
        heir: Lease,
    },
    Told(Message),
}

pub(crate) type Effects = Vec<(Ticket, Effect)>;

#[derive(Serialize, Deserialize)]
pub(crate) struct Desk {
    pub pools: Pools,
    seats: BTreeMap<Ticket, Seat>,
    /// By a thread's name, its tasks in order. The first has the thread, and all but the last are cancelled.
    lines: HashMap<String, Vec<Ticket>>,
    recent: Recent,
    /// Those that have seen a fault, with the time of the latest.
    breakers: HashMap<String, (BreakerStatus, u64)>,
}

/// A task that runs or waits.
#[derive(Serialize, Deserialize)]
struct Seat {
    thread: ThreadKey,
    question: String,
    fingerprint: Option<String>,
    may_answer: bool,
    heir: Option<Lease>,
}

impl Desk {
    pub fn new(queue: Queue) -> Self {
        let (seats, lines, recent, breakers) = Default::default();
        Self { pools: Pools::new(queue), seats, lines, recent, breakers }
    }

    pub fn apply(&mut self, op: Op, now_ms: u64) -> Effects {
        let mut effects = Vec::new();
        self.recent.expire(now_ms);
        match op {
            Op::Admit(application) => self.admit(application, now_ms, &mut effects),
            Op::Chore(ticket) => {
                let verdict = |place| Verdict::New { pool: Pool::Heavy, place, follows: None };
                effects.push((ticket, Effect::Decided(self.pools.join(Pool::Heavy, ticket).map(verdict))));
            }
            Op::Cancel(ticket) => self.cancel(ticket, &mut effects),
            Op::Leave { ticket, has_answered } => self.leave(ticket, has_answered, &mut effects),
            Op::Forget(thread) => self.recent.forget(&thread),
            Op::Configure(queue, model_slots) => effects.extend(moves(self.pools.configure(queue, model_slots))),
            Op::Evict { lease, heir } => self.evict(lease, heir, &mut effects),
            Op::Breaker(status) if status.failures == 0 => _ = self.breakers.remove(&status.name),
            Op::Breaker(status) => _ = self.breakers.insert(status.name.clone(), (status, now_ms)),
            Op::Tell(ticket, Message::Answer { reply_to, .. })
                if !self.seats.get(&ticket).is_some_and(|it| it.may_answer) =>
            {
                effects.push((reply_to, Effect::Told(Message::Reply(Err(Task::not_asking())))));
            }
            Op::Tell(ticket, message) => effects.push((ticket, Effect::Told(message))),
        }
        effects
    }

    pub fn has(&self, ticket: Ticket) -> bool {
        self.seats.contains_key(&ticket)
    }

    pub fn latest_of(&self, thread: &ThreadKey) -> Option<Ticket> {
        self.lines.get(&thread.name())?.last().copied()
    }

    pub fn breaker(&self, name: &str, now_ms: u64) -> BreakerStatus {
        let aged = |(status, at): &(BreakerStatus, u64)| BreakerStatus {
            open_for_ms: status.open_for_ms.map(|ms| (at + ms).saturating_sub(now_ms)),
            ..status.clone()
        };
        self.breakers.get(name).map_or(BreakerStatus { name: name.into(), failures: 0, open_for_ms: None }, aged)
    }

    fn admit(&mut self, application: Application, now_ms: u64, effects: &mut Effects) {
        let Application { ticket, thread, question, fingerprint, turns, until_ms } = application;
        let mut decide = |verdict| effects.push((ticket, Effect::Decided(verdict)));
        if until_ms.is_some_and(|until| now_ms > until) {
            return decide(Err(fleet_unavailable()));
        }
        if let Some((original, thread)) = fingerprint.as_ref().and_then(|it| self.recent.original(it)) {
            return decide(Ok(Verdict::Known(original, thread, Admission::Duplicate)));
        }
        let follows = self.latest_of(&thread);
        if let Some(same) = follows.filter(|it| self.seats[it].may_answer && self.seats[it].question == question) {
            return decide(Ok(Verdict::Known(same, thread, Admission::AlreadyRunning)));
        }
        // A replacement joins like any newcomer, so that a refusal leaves the old task as it was.
        let pool = self.pools.pool_for(turns);
        match self.pools.join(pool, ticket) {
            Ok(place) => decide(Ok(Verdict::New { pool, place, follows })),
            Err(refusal) => return decide(Err(refusal)),
        }
        fingerprint.iter().for_each(|it| self.recent.note(it.clone(), ticket, thread.clone(), now_ms));
        self.lines.entry(thread.name()).or_default().push(ticket);
        self.seats.insert(ticket, Seat { thread, question, fingerprint, may_answer: true, heir: None });
        follows.into_iter().for_each(|replaced| self.cancel(replaced, effects));
    }

    /// A waiter's place is free at once, though its task may take a moment to record its end.
    fn cancel(&mut self, ticket: Ticket, effects: &mut Effects) {
        let Some(seat) = self.seats.get_mut(&ticket).filter(|seat| seat.may_answer) else { return };
        seat.may_answer = false;
        seat.fingerprint.iter().for_each(|fingerprint| self.recent.withdraw(fingerprint, ticket));
        effects.push((ticket, Effect::Cancelled));
        if !self.pools.is_active(ticket) {
            effects.extend(moves(self.pools.leave(ticket)));
        }
    }

    fn leave(&mut self, ticket: Ticket, has_answered: bool, effects: &mut Effects) {
        effects.extend(moves(self.pools.leave(ticket)));
        let Some(Seat { thread, fingerprint, .. }) = self.seats.remove(&ticket) else { return };
        fingerprint.iter().filter(|_| !has_answered).for_each(|it| self.recent.withdraw(it, ticket));
        let Some((name, mut line)) = self.lines.remove_entry(&thread.name()) else { return };
        let had_thread = line[0] == ticket;
        line.retain(|it| *it != ticket);
        if let Some(&next) = line.first() {
            self.lines.insert(name, line);
            effects.extend(had_thread.then(|| self.hand_thread_to(next)));
        }
    }

    /// Its slots come back at once. A thread stays taken until the heir has closed it.
    fn evict(&mut self, lease: Lease, heir: Option<Lease>, effects: &mut Effects) {
        let held = self.seats.iter().filter(|(ticket, seat)| seat.heir.unwrap_or(lease_of(**ticket)) == lease);
        // The latest first, so that no slot is given to one that is about to go.
        for ticket in held.map(|(ticket, _)| *ticket).rev().collect::<Vec<_>>() {
            self.cancel(ticket, effects);
            let Some(seat) = self.seats.get_mut(&ticket).filter(|_| heir.is_some()) else {
                self.leave(ticket, false, effects);
                continue;
            };
            seat.heir = heir;
            let has_thread = self.lines[&seat.thread.name()][0] == ticket;
            effects.extend(moves(self.pools.leave(ticket)).chain(has_thread.then(|| self.hand_thread_to(ticket))));
        }
    }

    fn hand_thread_to(&self, ticket: Ticket) -> (Ticket, Effect) {
        let Seat { thread, heir, .. } = &self.seats[&ticket];
        (ticket, heir.map_or(Effect::HasThread, |heir| Effect::Orphaned { thread: thread.clone(), heir }))
    }
}

fn moves(moved: Vec<(Ticket, Option<Place>)>) -> impl Iterator<Item = (Ticket, Effect)> {
    moved.into_iter().map(|(ticket, place)| (ticket, Effect::Moved(place)))
}

#[cfg(test)]
mod tests {
    use super::super::ticket_of;
    use super::*;

    fn admit(ticket: Ticket, thread: &str, question: &str) -> Op {
        let (thread, fingerprint) = (ThreadKey::new(thread, None), Some(question.to_owned()));
        Op::Admit(Application { ticket, thread, question: question.into(), fingerprint, turns: 0, until_ms: None })
    }

    #[test]
    fn a_duplicate_is_known_for_five_seconds_and_does_not_extend_them() {
        let mut desk = Desk::new(Queue::default());
        let is_duplicate = [0, 4999, 5000, 9999].map(|ms| {
            matches!(desk.apply(admit(ms, &ms.to_string(), "q"), ms)[0].1, Effect::Decided(Ok(Verdict::Known(..))))
        });
        assert_eq!(is_duplicate, [false, true, false, true]);
    }

    #[test]
    fn a_dead_replicas_slot_comes_back_at_once_and_its_thread_once_an_heir_has_closed_it() {
        let mut desk = Desk::new(Queue { normal: NonZeroU32::MIN, ..Queue::default() });
        let [dead, next] = [1, 9].map(|lease| ticket_of(lease, 1));
        desk.apply(admit(dead, "t", "first"), 0);
        desk.apply(admit(next, "t", "second"), 0);
        let effects = desk.apply(Op::Evict { lease: 1, heir: Some(2) }, 0);
        assert!(
            matches!(effects[..], [(a, Effect::Moved(None)), (b, Effect::Orphaned { heir: 2, .. })] if (a, b) == (next, dead))
        );

        let mut desk: Desk = serde_json::from_str(&serde_json::to_string(&desk).unwrap()).unwrap();
        assert!(matches!(
            desk.apply(Op::Evict { lease: 2, heir: Some(3) }, 0)[..],
            [(_, Effect::Orphaned { heir: 3, .. })]
        ));
        assert!(
            matches!(desk.apply(Op::Leave { ticket: dead, has_answered: false }, 0)[..], [(it, Effect::HasThread)] if it == next)
        );
    }
}
