use std::time::Duration;

use errand_api::{Error, Event, EventKind, Exit, Result};
use napi::Status;
use napi::threadsafe_function::{ThreadsafeFunction, ThreadsafeFunctionCallMode};
use parking_lot::Mutex;
use serde::Serialize;
use serde_json::Value;
use tokio::sync::Notify;
use tokio::time::timeout;

/// How long news that nothing waits on may wait for company.
const LINGER: Duration = Duration::from_millis(4);

/// Weak, so that an idle Errand lets Node exit. Its queue is unbounded, since a bounded one drops or deadlocks.
pub type Deliver = ThreadsafeFunction<String, (), String, Status, false, true>;

/// Mirrored by `Message` in `js/channel.ts`.
#[derive(Serialize)]
#[serde(tag = "kind", rename_all = "snake_case", rename_all_fields = "camelCase")]
pub enum Message<'a> {
    Reply {
        id: i64,
        value: Value,
    },
    Failure {
        id: i64,
        error: Error,
    },
    /// For the task that request `id` submitted.
    Event {
        id: i64,
        event: &'a Event,
    },
    /// For the listeners to every task.
    Broadcast {
        event: &'a Event,
    },
    /// Of the child that request `id` started.
    Exit {
        id: i64,
        exit: &'a Exit,
    },
    Invoke {
        call: i64,
        name: &'a str,
        args: &'a Value,
        call_id: &'a str,
        thread_id: &'a str,
        user: Option<&'a str>,
    },
    Abort {
        call: i64,
    },
    Hook {
        call: i64,
        name: &'static str,
        argument: Value,
    },
}

impl Message<'_> {
    fn can_wait(&self) -> bool {
        let (Self::Event { event, .. } | Self::Broadcast { event }) = self else { return false };
        matches!(event.kind, EventKind::ToolResult { .. } | EventKind::Step { .. })
    }
}

/// Gathers messages until the executor has a pause, so that a burst wakes JavaScript once.
pub struct Outbox {
    /// An unclosed JSON array, or empty.
    batch: Mutex<Vec<u8>>,
    posted: Notify,
    needed: Notify,
    deliver: Deliver,
}

impl Outbox {
    pub fn new(deliver: Deliver) -> Self {
        Self { batch: Mutex::default(), posted: Notify::new(), needed: Notify::new(), deliver }
    }

    pub fn post(&self, message: &Message) {
        let mut batch = self.batch.lock();
        let separator = if batch.is_empty() { b'[' } else { b',' };
        batch.push(separator);
        serde_json::to_writer(&mut *batch, message).expect("a message is plain JSON, written to memory");
        self.posted.notify_one();
        if !message.can_wait() {
            self.needed.notify_one();
        }
    }

    pub fn reply(&self, id: i64, outcome: Result<Value>) {
        self.post(&outcome.map_or_else(|error| Message::Failure { id, error }, |value| Message::Reply { id, value }));
    }

    pub async fn pump(&self) {
        loop {
            self.posted.notified().await;
            let _ = timeout(LINGER, self.needed.notified()).await;
            self.flush();
        }
    }

    pub fn flush(&self) {
        let mut batch = std::mem::take(&mut *self.batch.lock());
        if !batch.is_empty() {
            batch.push(b']');
            let json = String::from_utf8(batch).expect("JSON is UTF-8");
            self.deliver.call(json, ThreadsafeFunctionCallMode::NonBlocking);
        }
    }
}
