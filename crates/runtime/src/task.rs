use std::sync::OnceLock;

use errand_net::{Error, ErrorCode, Result};
use parking_lot::Mutex;
use serde_json::Value;
use tokio::sync::{SetOnce, oneshot};
use tokio_util::sync::CancellationToken;

use crate::audience::Audience;
use crate::event::{Observer, notify};
use crate::{Attendance, Event, EventKind, Pool, Request, TaskBudget, TaskResult, ThreadKey};

const MAX_ANSWER_CHARS: usize = 1000;

/// One question being answered in the background. Dropping the handle does not stop it.
pub struct Task {
    pub(crate) thread: ThreadKey,
    pub(crate) query: String,
    pub(crate) budget: TaskBudget,
    pub(crate) is_from_owner: bool,
    pub(crate) ticket: u64,
    pub(crate) pool: Pool,
    pub(crate) cancelled: CancellationToken,
    /// Known just before `done` is heard.
    has_answered: OnceLock<bool>,
    pub(crate) audience: Audience,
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
    observers: Vec<Observer>,
}

impl Task {
    pub(crate) fn new(
        thread: ThreadKey,
        Request { query, budget, is_from_owner, .. }: Request,
        ticket: u64,
        pool: Pool,
    ) -> Self {
        Self {
            thread,
            query,
            budget: budget.unwrap_or_default(),
            is_from_owner,
            ticket,
            pool,
            has_answered: OnceLock::new(),
            audience: Audience::default(),
            question: Mutex::default(),
            cancelled: CancellationToken::new(),
            feed: Mutex::default(),
            result: SetOnce::new(),
        }
    }

    pub fn thread_id(&self) -> &str {
        &self.thread.id
    }

    pub fn cancel(&self) {
        self.cancelled.cancel();
    }

    pub async fn result(&self) -> Result<TaskResult> {
        self.result.wait().await.clone()
    }

    /// Calls `observer` with every event from the task's first, until it returns false. It must not block.
    pub fn observe(&self, mut observer: impl FnMut(&Event) -> bool + Send + 'static) {
        let mut feed = self.feed.lock();
        if feed.past.iter().all(&mut observer) && !is_done(feed.past.last()) {
            feed.observers.push(Box::new(observer));
        }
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
        awaited: fn(oneshot::Sender<T>) -> Awaited,
    ) -> (String, oneshot::Receiver<T>) {
        let (id, (sender, answer)) = (uuid::Uuid::new_v4().to_string(), oneshot::channel());
        *self.question.lock() = Some((id.clone(), awaited(sender)));
        (id, answer)
    }

    /// The last event for a follower that gives up, while the task goes on for the others.
    pub fn farewell(&self) -> Event {
        let error = Error::new(ErrorCode::Cancelled, "This request was aborted. The task that it duplicated goes on.");
        let seq = self.read(|events| events.last().map_or(0, |event| event.seq)) + 1;
        let done = EventKind::Done { result: None, error: Some(error) };
        Event::new(&self.thread, seq, jiff::Timestamp::now().as_millisecond(), done)
    }

    pub(crate) fn read<T>(&self, read: impl FnOnce(&[Event]) -> T) -> T {
        read(&self.feed.lock().past)
    }

    /// Whether it has answered, or still might.
    pub(crate) fn may_answer(&self) -> bool {
        self.has_answered.get().copied().unwrap_or_else(|| !self.cancelled.is_cancelled())
    }

    pub(crate) fn note_end(&self, has_answered: bool) {
        let _ = self.has_answered.set(has_answered);
    }

    pub(crate) fn emit(&self, event: Event) {
        let mut feed = self.feed.lock();
        feed.observers.retain_mut(|observer| notify(observer, &event) && !is_done(Some(&event)));
        feed.past.push(event);
    }

    pub(crate) fn settle(&self, result: Result<TaskResult>) {
        // A task is settled in one place, once.
        let _ = self.result.set(result);
    }
}

fn is_done(event: Option<&Event>) -> bool {
    matches!(event, Some(Event { kind: EventKind::Done { .. }, .. }))
}
