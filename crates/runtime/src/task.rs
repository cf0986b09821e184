use std::sync::Weak;
use std::sync::atomic::{AtomicBool, Ordering};

use errand_net::{Error, ErrorCode, Result};
use parking_lot::Mutex;
use serde_json::Value;
use tokio::sync::{SetOnce, oneshot};
use tokio_util::sync::CancellationToken;
use xxhash_rust::xxh3::Xxh3Default;

use crate::admission::Ticket;
use crate::audience::Audience;
use crate::event::{Observer, notify};
use crate::run::Form;
use crate::runtime::Shared;
use crate::status::Progress;
use crate::{Attendance, Event, EventKind, Pool, TaskBudget, TaskResult, TaskStatus, ThreadKey};

const MAX_ANSWER_CHARS: usize = 1000;
/// Past this many events, the next step lets go of those before it, which the journal has.
const KEPT_EVENTS: usize = 1024;

/// A request that has been checked.
pub(crate) struct Order {
    pub thread: ThreadKey,
    pub query: String,
    pub budget: TaskBudget,
    pub form: Option<Form>,
    pub is_from_owner: bool,
    pub is_attended: bool,
    pub may_be_duplicate: bool,
}

impl Order {
    /// For a task that is only followed.
    pub fn blank(thread: ThreadKey) -> Self {
        let (query, budget, form) = Default::default();
        Self { thread, query, budget, form, is_from_owner: false, is_attended: false, may_be_duplicate: false }
    }

    /// Of what is asked, in 32 digits.
    pub fn hash(&self) -> String {
        let mut hasher = Xxh3Default::new();
        hasher.update(self.query.as_bytes());
        self.form.iter().for_each(|form| hasher.update(form.instruction.as_bytes()));
        format!("{:032x}", hasher.digest128())
    }
}

/// One question being answered in the background. Dropping the handle does not stop it.
pub struct Task {
    pub(crate) order: Order,
    pub(crate) ticket: Ticket,
    pub(crate) pool: Pool,
    pub(crate) cancelled: CancellationToken,
    pub(crate) audience: Audience,
    runtime: Weak<Shared>,
    is_interrupted: AtomicBool,
    /// The id of what it is asking a person, and where the answer goes.
    question: Mutex<Option<(String, Awaited)>>,
    feed: Mutex<Feed>,
    result: SetOnce<Result<TaskResult>>,
}

pub(crate) enum Awaited {
    Approval(oneshot::Sender<bool>),
    Words(oneshot::Sender<String>),
}

#[derive(Default)]
struct Feed {
    past: Vec<Event>,
    /// The first and the last `seq` of the events before `past`, and what they came to.
    forgotten: Option<(u64, u64, Progress)>,
    observers: Vec<Observer>,
}

impl Task {
    pub(crate) fn new(order: Order, ticket: Ticket, pool: Pool, runtime: Weak<Shared>) -> Self {
        let (cancelled, audience, is_interrupted, question, feed) = Default::default();
        Self {
            order,
            ticket,
            pool,
            cancelled,
            audience,
            runtime,
            is_interrupted,
            question,
            feed,
            result: SetOnce::new(),
        }
    }

    pub fn thread_id(&self) -> &str {
        &self.order.thread.id
    }

    pub fn cancel(&self) {
        self.cancelled.cancel();
        self.runtime.upgrade().inspect(|shared| shared.roster.lock().cancel(shared, self.ticket));
    }

    /// Stops a task whose replica has lost its lease.
    pub(crate) fn interrupt(&self) {
        self.is_interrupted.store(true, Ordering::Relaxed);
        self.cancelled.cancel();
    }

    pub(crate) fn cause_of(&self, failure: Error) -> Error {
        let message = "This replica lost touch with its fleet, so the task was stopped.";
        if self.is_interrupted.load(Ordering::Relaxed) { Error::new(ErrorCode::Interrupted, message) } else { failure }
    }

    pub async fn result(&self) -> Result<TaskResult> {
        self.result.wait().await.clone()
    }

    /// Calls `observer` with every event, until it returns false. It must not block. Returns the first and the last
    /// `seq` of the task's earlier events, which are left out, and which only [`crate::Runtime::events`] has.
    pub fn observe(&self, mut observer: impl FnMut(&Event) -> bool + Send + 'static) -> Option<(u64, u64)> {
        let mut feed = self.feed.lock();
        if feed.past.iter().all(&mut observer) && !is_done(feed.past.last()) {
            feed.observers.push(Box::new(observer));
        }
        feed.forgotten.as_ref().map(|(first, last, _)| (*first, *last))
    }

    /// While nobody attends it, a task refuses at once what it would otherwise ask about.
    pub fn attend(&self) -> Attendance {
        self.audience.join()
    }

    /// Answers the `approval` or `question` event with this `id`. An answer of the wrong kind leaves it open.
    pub fn respond(&self, id: &str, answer: &Value) -> Result<()> {
        let fits = |text: &str| (1..=MAX_ANSWER_CHARS).contains(&text.trim().chars().count());
        let mut question = self.question.lock();
        let (id, awaited) = question.take_if(|question| question.0 == id).ok_or_else(Self::not_asking)?;
        let is_heard = match (awaited, answer) {
            (Awaited::Approval(sender), Value::Bool(answer)) => sender.send(*answer).is_ok(),
            (Awaited::Words(sender), Value::String(answer)) if fits(answer) => {
                sender.send(answer.trim().into()).is_ok()
            }
            (awaited, _) => {
                let message = match awaited {
                    Awaited::Approval(_) => "An approval is answered with true or false.",
                    Awaited::Words(_) => "A question is answered with text, of 1 to 1,000 characters.",
                };
                *question = Some((id, awaited));
                return Err(Error::new(ErrorCode::InvalidInput, message));
            }
        };
        is_heard.then_some(()).ok_or_else(Self::not_asking)
    }

    pub fn not_asking() -> Error {
        Error::new(ErrorCode::InvalidInput, "The task is not waiting for an answer with that id.")
    }

    pub(crate) fn pose_question<T>(
        &self,
        id: String,
        awaited: fn(oneshot::Sender<T>) -> Awaited,
    ) -> oneshot::Receiver<T> {
        let (sender, answer) = oneshot::channel();
        *self.question.lock() = Some((id, awaited(sender)));
        answer
    }

    /// The last event for a follower that gives up, while the task goes on for the others.
    pub fn farewell(&self) -> Event {
        self.ending(Error::new(ErrorCode::Cancelled, "This request was aborted. The task that it followed goes on."))
    }

    /// A `done` that is on no record. It has no number of its own, so whoever resumes from it misses nothing.
    pub(crate) fn ending(&self, error: Error) -> Event {
        let seq = self.feed.lock().past.last().map_or(0, |event| event.seq);
        let done = EventKind::Done { result: None, error: Some(error) };
        Event::new(&self.order.thread, seq, jiff::Timestamp::now().as_millisecond(), done)
    }

    pub(crate) fn latest_events(&self) -> Vec<Event> {
        self.feed.lock().past.clone()
    }

    pub(crate) fn first_seq(&self) -> Option<u64> {
        let feed = self.feed.lock();
        feed.forgotten.as_ref().map(|(first, ..)| *first).or(feed.past.first().map(|event| event.seq))
    }

    pub(crate) fn status(&self) -> TaskStatus {
        let feed = self.feed.lock();
        let earlier = feed.forgotten.as_ref().map(|(.., progress)| progress.clone()).unwrap_or_default();
        earlier.after(&feed.past).status(&self.order.thread)
    }

    pub(crate) fn emit(&self, event: Event) {
        let Feed { past, forgotten, observers } = &mut *self.feed.lock();
        observers.retain_mut(|observer| notify(observer, &event) && !is_done(Some(&event)));
        // Once its submitter has them, they are seldom asked for again, except by a duplicate.
        let kept = if observers.is_empty() || self.order.may_be_duplicate { KEPT_EVENTS } else { 0 };
        // By then all the text that was streamed is on record.
        let is_due = past.len() > kept && matches!(event.kind, EventKind::Step { .. } | EventKind::ToolCall { .. });
        if is_due && event.parent_call_id.is_none() {
            let (first, _, progress) = forgotten.take().unwrap_or((past[0].seq, 0, Progress::default()));
            *forgotten = Some((first, event.seq - 1, progress.after(past)));
            past.clear();
        }
        past.push(event);
    }

    pub(crate) fn settle(&self, result: Result<TaskResult>) {
        // A task is settled in one place, once.
        let _ = self.result.set(result);
    }
}

fn is_done(event: Option<&Event>) -> bool {
    matches!(event, Some(Event { kind: EventKind::Done { .. }, .. }))
}
