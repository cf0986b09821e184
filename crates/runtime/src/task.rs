use errand_net::Result;
use parking_lot::Mutex;
use tokio::sync::SetOnce;
use tokio_util::sync::CancellationToken;

use crate::event::{Observer, notify};
use crate::{Event, EventKind, TaskResult, ThreadKey};

/// One question being answered in the background. Dropping the handle does not stop it.
pub struct Task {
    pub(crate) thread: ThreadKey,
    pub(crate) query: String,
    pub(crate) cancelled: CancellationToken,
    feed: Mutex<Feed>,
    result: SetOnce<Result<TaskResult>>,
}

#[derive(Default)]
struct Feed {
    past: Vec<Event>,
    observers: Vec<Observer>,
}

impl Task {
    pub(crate) fn new(thread: ThreadKey, query: String) -> Self {
        Self { thread, query, cancelled: CancellationToken::new(), feed: Mutex::default(), result: SetOnce::new() }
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

    pub(crate) fn events(&self) -> Vec<Event> {
        self.feed.lock().past.clone()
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
