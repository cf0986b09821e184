//! Following a task that has ended, or that runs in another process, through the records that it writes.

use std::sync::Arc;
use std::time::Duration;

use errand_net::{Error, ErrorCode, Result};
use serde_json::Value;

use crate::admission::{Message, Op, Ticket};
use crate::context::interrupted;
use crate::journal::{Entry, closed};
use crate::replay::{Replay, Text};
use crate::runtime::Shared;
use crate::task::Order;
use crate::{Event, EventKind, Pool, Runtime, Task, TaskResult, ThreadKey};

const LOOK_EVERY: Duration = Duration::from_millis(50);

#[derive(Clone, Copy)]
pub(crate) enum Sought {
    /// A fleet's task, which may not be on record yet.
    Ticket(Ticket),
    /// The one whose first record is there. Its first `seq` is given if it has not ended.
    Position { position: usize, unended_seq: Option<u64> },
}

impl Runtime {
    /// The task that had the event `seq`, or else the thread's latest.
    pub async fn follow(&self, thread: &ThreadKey, seq: Option<u64>) -> Result<Arc<Task>> {
        let shared = &self.shared;
        shared.catch_up().await?;
        let (latest, own) = {
            let roster = shared.roster.lock();
            (roster.latest_of(thread), roster.get(thread))
        };
        let seq = seq.filter(|seq| *seq > 0);
        if let Some(own) = own.clone().filter(|own| seq.is_none_or(|seq| own.first_seq().is_some_and(|it| it <= seq))) {
            return Ok(own);
        }
        let entries = shared.ask_fleet(shared.store.read(thread, 0)).await?;
        let ends = |entry: &Entry| entry.record.is_ending();
        let last_record =
            match (seq.and_then(|seq| entries.iter().position(|it| it.seq >= seq && ends(it))), own, latest) {
                (Some(ending), ..) => ending,
                (None, Some(own), _) => return Ok(own),
                (None, None, Some(ticket)) if shared.is_replica => {
                    return Ok(stand_in_for(shared, thread.clone(), Sought::Ticket(ticket)));
                }
                _ => entries
                    .len()
                    .checked_sub(1)
                    .ok_or_else(|| Error::new(ErrorCode::InvalidInput, "There is no such thread."))?,
            };
        let position = entries[..last_record].iter().rposition(ends).map_or(0, |at| at + 1);
        let unended_seq = (!ends(&entries[last_record])).then_some(entries[position].seq);
        Ok(stand_in_for(shared, thread.clone(), Sought::Position { position, unended_seq }))
    }

    /// As [`Task::respond`], for a task that may run on another replica.
    pub async fn respond(&self, task: &Task, id: String, answer: Value) -> Result<()> {
        if task.ticket == 0 || !self.shared.is_replica || self.shared.roster.lock().task(task.ticket).is_some() {
            return task.respond(&id, &answer);
        }
        self.shared.send(|reply_to| Op::Tell(task.ticket, Message::Answer { id, answer, reply_to })).await
    }
}

/// It gives the real task's events, and passes on a cancellation or an answer.
pub(crate) fn stand_in_for(shared: &Arc<Shared>, thread: ThreadKey, sought: Sought) -> Arc<Task> {
    let ticket = if let Sought::Ticket(ticket) = sought { ticket } else { 0 };
    let task = Arc::new(Task::new(Order::blank(thread), ticket, Pool::Normal, Arc::downgrade(shared)));
    let (runtime, stand_in) = (shared.clone(), task.clone());
    shared.spawn(async move {
        let mut relay = Relay { shared: &runtime, task: &stand_in, sought, is_attended: false };
        let outcome = runtime.closing.run_until_cancelled(relay.run()).await.unwrap_or_else(|| Err(closed()));
        relay.attend(false);
        let outcome = relay.pass_on_cancellation().await.and(outcome);
        stand_in.settle(outcome.inspect_err(|error| stand_in.emit(stand_in.ending(error.clone()))).flatten());
    });
    task
}

struct Relay<'a> {
    shared: &'a Arc<Shared>,
    task: &'a Arc<Task>,
    sought: Sought,
    is_attended: bool,
}

impl Relay<'_> {
    /// The inner result is the task's own.
    async fn run(&mut self) -> Result<Result<TaskResult>> {
        let (shared, task) = (self.shared, self.task);
        let (mut position, ticket) = match self.sought {
            Sought::Ticket(ticket) => (0, Some(ticket)),
            Sought::Position { position, .. } => (position, None),
        };
        let mut replay = Replay::new(shared, &task.order.thread, Text::AsStreamed);
        let (mut has_begun, mut owner) = (ticket.is_none(), None::<String>);
        // Until nobody else holds it.
        while Arc::strong_count(task) > 1 {
            // Before the read, which then cannot miss the ending.
            let is_over = match (ticket, &owner) {
                (Some(ticket), _) => shared.roster.lock().has_left(ticket),
                (None, Some(owner)) => !shared.store.is_alive(owner).await?,
                (None, None) => task.first_seq().is_some(),
            };
            for entry in shared.store.read(&task.order.thread, position).await? {
                position += 1;
                has_begun |= entry.record.ticket() == ticket;
                if !has_begun {
                    continue;
                }
                owner = entry.record.owner().map(Into::into).or(owner);
                if let Some(outcome) = replay.events_of(&entry).into_iter().find_map(|event| self.pass_on(event)) {
                    return Ok(outcome);
                }
            }
            if is_over {
                break;
            }
            self.attend(!task.audience.is_empty());
            self.pass_on_cancellation().await?;
            tokio::time::sleep(LOOK_EVERY).await;
        }
        Err(interrupted())
    }

    /// Returns the outcome, if this is `done`.
    fn pass_on(&self, event: Event) -> Option<Result<TaskResult>> {
        let outcome = match &event.kind {
            EventKind::Done { result, error } => result.as_deref().cloned().map(Ok).or(error.clone().map(Err)),
            _ => None,
        };
        self.task.emit(event);
        outcome
    }

    /// To a process that shares the data folder. A fleet hears of it at once, by the ticket.
    async fn pass_on_cancellation(&mut self) -> Result<()> {
        let Sought::Position { unended_seq, .. } = &mut self.sought else { return Ok(()) };
        match unended_seq.take_if(|_| self.task.cancelled.is_cancelled()) {
            Some(seq) => self.shared.journal.ask_to_cancel(&self.task.order.thread, seq).await,
            None => Ok(()),
        }
    }

    fn attend(&mut self, is_attended: bool) {
        if let Sought::Ticket(ticket) = self.sought
            && std::mem::replace(&mut self.is_attended, is_attended) != is_attended
        {
            self.shared.post(Op::Tell(ticket, Message::Attend(is_attended)));
        }
    }
}
