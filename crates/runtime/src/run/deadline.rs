use std::time::Duration;

use tokio::sync::watch;
use tokio::time::{Instant, timeout_at};

/// A task's time limit. It stands still while a person is being asked.
pub(crate) struct Deadline(watch::Sender<Option<Instant>>);

/// The clock runs again when this is dropped.
pub(crate) struct Pause<'a> {
    deadline: &'a Deadline,
    left: Duration,
}

impl Deadline {
    pub fn after(time: Duration) -> Self {
        Self(watch::Sender::new(Some(Instant::now() + time)))
    }

    pub async fn passed(&self) {
        let mut changes = self.0.subscribe();
        loop {
            let at = *changes.borrow_and_update();
            match at {
                Some(at) if timeout_at(at, changes.changed()).await.is_err() => return,
                Some(_) => {}
                None => _ = changes.changed().await,
            }
        }
    }

    pub fn pause(&self) -> Pause<'_> {
        let at = self.0.send_replace(None).expect("a task asks one thing at a time");
        Pause { deadline: self, left: at.saturating_duration_since(Instant::now()) }
    }
}

impl Drop for Pause<'_> {
    fn drop(&mut self) {
        self.deadline.0.send_replace(Some(Instant::now() + self.left));
    }
}
