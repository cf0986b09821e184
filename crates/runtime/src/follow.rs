//! Following a task that has ended, or that runs in another process, through the records that it writes.

use std::sync::{Arc, Weak};
use std::time::Duration;

use errand_net::{Error, ErrorCode, Result};
use futures_util::future::{BoxFuture, OptionFuture};
use serde_json::Value;
use tokio::sync::oneshot;

use crate::admission::{Message, Op, Ticket};
use crate::context::interrupted;
use crate::journal::{Entry, closed};
use crate::replay::{Replay, Text};
use crate::runtime::Shared;
use crate::task::{Awaited, Order};
use crate::{Event, EventKind, Pool, Runtime, Task, TaskResult, ThreadKey};

const LOOK_EVERY: Duration = Duration::from_millis(50);

#[derive(Clone, Copy)]
pub(crate) enum Sought {
    /// A fleet's task, which may not be on record yet.
    Ticket(Ticket),
    /// The one whose first record is there.
    Position(usize),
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
        let first_record = entries[..last_record].iter().rposition(ends).map_or(0, |at| at + 1);
        Ok(stand_in_for(shared, thread.clone(), Sought::Position(first_record)))
    }
}

/// It gives the real task's events, and passes on a cancellation or an answer.
pub(crate) fn stand_in_for(shared: &Arc<Shared>, thread: ThreadKey, sought: Sought) -> Arc<Task> {
    let task = Arc::new(Task::new(Order::blank(thread), 0, Pool::Normal, Weak::new()));
    let (runtime, stand_in) = (shared.clone(), task.clone());
    shared.spawn(async move {
        let mut relay = Relay { shared: &runtime, task: &stand_in, sought, answer: None, is_attended: false };
        let outcome = runtime.closing.run_until_cancelled(relay.run()).await.unwrap_or_else(|| Err(closed()));
        relay.attend(false);
        stand_in.settle(outcome.inspect_err(|error| stand_in.emit(stand_in.ending(error.clone()))).flatten());
    });
    task
}

struct Relay<'a> {
    shared: &'a Arc<Shared>,
    task: &'a Arc<Task>,
    sought: Sought,
    /// To what the task is asking.
    answer: Option<BoxFuture<'static, Option<Message>>>,
    is_attended: bool,
}

impl Relay<'_> {
    /// The inner result is the task's own.
    async fn run(&mut self) -> Result<Result<TaskResult>> {
        let (shared, task) = (self.shared, self.task);
        let (mut position, ticket) = match self.sought {
            Sought::Ticket(ticket) => (0, Some(ticket)),
            Sought::Position(position) => (position, None),
        };
        let mut replay = Replay::new(shared, &task.order.thread, Text::AsStreamed);
        let (mut has_begun, mut owner, mut has_cancelled) = (ticket.is_none(), None::<String>, false);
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
            tokio::select! {
                () = tokio::time::sleep(LOOK_EVERY) => {}
                () = task.cancelled.cancelled(), if !has_cancelled => {
                    has_cancelled = true;
                    self.cancel().await?;
                }
                Some(answer) = OptionFuture::from(self.answer.as_mut()) => {
                    self.answer = None;
                    answer.into_iter().for_each(|answer| self.tell(answer));
                }
            }
        }
        Err(interrupted())
    }

    /// Returns the outcome, if this is `done`.
    fn pass_on(&mut self, event: Event) -> Option<Result<TaskResult>> {
        self.answer = match (&event.kind, self.sought) {
            (EventKind::Approval { id, .. }, Sought::Ticket(_)) => Some(self.ask(id, Awaited::Approval)),
            (EventKind::Question { id, .. }, Sought::Ticket(_)) => Some(self.ask(id, Awaited::Words)),
            _ => None,
        };
        let outcome = match &event.kind {
            EventKind::Done { result, error } => result.clone().map(Ok).or(error.clone().map(Err)),
            _ => None,
        };
        self.task.emit(event);
        outcome
    }

    fn ask<T: Into<Value> + Send + 'static>(
        &self,
        id: &str,
        awaited: fn(oneshot::Sender<T>) -> Awaited,
    ) -> BoxFuture<'static, Option<Message>> {
        let (id, answer) = (id.to_owned(), self.task.pose_question(id.into(), awaited));
        Box::pin(async { Some(Message::Answer { answer: answer.await.ok()?.into(), id }) })
    }

    async fn cancel(&mut self) -> Result<()> {
        match (self.sought, self.task.first_seq()) {
            (Sought::Ticket(ticket), _) => self.shared.post(Op::Cancel(ticket)),
            (_, Some(seq)) => self.shared.journal.ask_to_cancel(&self.task.order.thread, seq).await?,
            _ => {}
        }
        Ok(())
    }

    fn attend(&mut self, is_attended: bool) {
        if std::mem::replace(&mut self.is_attended, is_attended) != is_attended {
            self.tell(Message::Attend(is_attended));
        }
    }

    fn tell(&self, message: Message) {
        if let Sought::Ticket(ticket) = self.sought {
            self.shared.post(Op::Tell(ticket, message));
        }
    }
}
