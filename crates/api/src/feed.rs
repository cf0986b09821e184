use errand_runtime::{Attendance, Event, Runtime};
use tokio::sync::mpsc;

use crate::Role;

/// How far a reader may fall behind.
const BACKLOG: usize = 65_536;
const MAX_BATCH: usize = 1024;

/// Every task's events, in batches, for a screen. Dropping it unsubscribes.
pub struct EventFeed {
    receiver: mpsc::Receiver<Event>,
    /// An inspector can answer nothing, so no task waits for one.
    _attendance: Option<Attendance>,
}

impl EventFeed {
    pub(crate) fn new(runtime: &Runtime, role: Role) -> Self {
        let (sender, receiver) = mpsc::channel(BACKLOG);
        runtime.observe(move |event| sender.try_send(event.clone()).is_ok());
        Self { receiver, _attendance: (role == Role::Owner).then(|| runtime.attend()) }
    }

    /// Ends when Errand closes or the reader falls too far behind. It never skips an event, so a reader that sees the
    /// end knows to subscribe again and read its thread afresh.
    pub async fn next_batch(&mut self) -> Option<Vec<Event>> {
        let mut batch = Vec::new();
        (self.receiver.recv_many(&mut batch, MAX_BATCH).await > 0).then_some(batch)
    }
}
