//! Tasks in any process that shares the data folder, seen and cancelled through the journal.

use std::sync::Arc;
use std::time::Duration;

use errand_net::{Error, ErrorCode, Result};
use tokio::time::{sleep, timeout};

use super::{Progress, TaskStatus};
use crate::runtime::Shared;
use crate::{Event, EventKind, Runtime, ThreadKey};

const LOOK_EVERY: Duration = Duration::from_millis(250);
/// Long enough for a task to stop its processes.
const END_WAIT: Duration = Duration::from_secs(15);

impl Runtime {
    pub async fn tasks_anywhere(&self) -> Result<Vec<TaskStatus>> {
        let mut tasks = Vec::new();
        for thread in self.shared.journal.live_threads().await? {
            let events = self.unended_task(&thread).await?;
            tasks.extend((!events.is_empty()).then(|| Progress::default().after(&events).status(&thread)));
        }
        Ok(tasks)
    }

    /// Waits until the task has ended. Says whether there was one.
    pub async fn cancel_anywhere(&self, thread: &ThreadKey) -> Result<bool> {
        let journal = &self.shared.journal;
        let live_task = async || -> Result<Option<u64>> {
            let is_live = journal.live_threads().await?.contains(thread);
            Ok(self.unended_task(thread).await?.first().map(|event| event.seq).filter(|_| is_live))
        };
        let Some(seq) = live_task().await? else { return Ok(false) };
        journal.ask_to_cancel(thread, seq).await?;
        let ended = async {
            while live_task().await? == Some(seq) {
                sleep(LOOK_EVERY / 2).await;
            }
            journal.withdraw_cancellation(thread, seq).await
        };
        let silent =
            || Error::new(ErrorCode::Timeout, "The task has not ended yet. It will when its process responds.");
        timeout(END_WAIT, ended).await.map_err(|_| silent())?.map(|()| true)
    }

    async fn unended_task(&self, thread: &ThreadKey) -> Result<Vec<Event>> {
        let mut events = self.thread(thread).await?.events;
        let last_done = events.iter().rposition(|event| matches!(event.kind, EventKind::Done { .. }));
        Ok(events.split_off(last_done.map_or(0, |at| at + 1)))
    }
}

/// It looks only while there is a task, so an idle process never wakes.
pub(crate) async fn heed_cancellations(shared: Arc<Shared>) {
    loop {
        if shared.roster.lock().is_idle() {
            shared.has_tasks.notified().await;
        }
        sleep(LOOK_EVERY).await;
        // A journal that cannot be read fails the tasks themselves.
        for (thread, seq) in shared.journal.cancellations().await.unwrap_or_default() {
            let task = shared.roster.lock().get(&thread);
            task.filter(|task| task.first_seq() == Some(seq)).inspect(|task| task.cancel());
        }
    }
}
