//! Decides whether a request starts a task. A thread runs one task at a time.

use std::collections::HashMap;
use std::sync::Arc;

use errand_net::{Error, ErrorCode, Result};
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::{Task, ThreadKey};

const MAX_QUERY_BYTES: usize = 4 << 20;
const MAX_ID_BYTES: usize = 256;

/// A question for the agent.
#[derive(Clone, Debug, Default, Deserialize, TS)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
#[ts(optional_fields)]
pub struct Request {
    pub query: String,
    /// The thread to continue or start. Absent: a new thread.
    pub thread_id: Option<String>,
    /// Whose thread it is. Two users' threads never meet, even under one `threadId`.
    pub user: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum Admission {
    Started,
    AlreadyRunning,
}

pub(crate) enum Admitted {
    /// `replaced` is the thread's last task, now cancelled, which must end before the new one reads the thread.
    New {
        task: Arc<Task>,
        replaced: Option<Arc<Task>>,
    },
    Running(Arc<Task>),
}

/// The latest task of each busy thread.
#[derive(Default)]
pub(crate) struct Roster {
    tasks: HashMap<ThreadKey, Arc<Task>>,
    is_closed: bool,
}

impl Roster {
    pub fn admit(&mut self, request: Request) -> Result<Admitted> {
        if self.is_closed {
            return Err(Error::new(ErrorCode::Closed, "Errand has been closed."));
        }
        check(&request)?;
        let id = request.thread_id.unwrap_or_else(|| uuid::Uuid::now_v7().to_string());
        let thread = ThreadKey::new(&id, request.user.as_deref());
        if let Some(task) = self.tasks.get(&thread) {
            if task.query == request.query && !task.cancelled.is_cancelled() {
                return Ok(Admitted::Running(task.clone()));
            }
            task.cancel();
        }
        let task = Arc::new(Task::new(thread.clone(), request.query));
        Ok(Admitted::New { replaced: self.tasks.insert(thread, task.clone()), task })
    }

    pub fn get(&self, thread: &ThreadKey) -> Option<Arc<Task>> {
        self.tasks.get(thread).cloned()
    }

    pub fn release(&mut self, task: &Arc<Task>) {
        if self.tasks.get(&task.thread).is_some_and(|latest| Arc::ptr_eq(latest, task)) {
            self.tasks.remove(&task.thread);
        }
    }

    pub fn close(&mut self) {
        self.is_closed = true;
        self.tasks.values().for_each(|task| task.cancel());
    }
}

fn check(request: &Request) -> Result<()> {
    let invalid = |message: &str| Err(Error::new(ErrorCode::InvalidInput, message));
    if request.query.trim().is_empty() {
        return invalid("The question is empty.");
    }
    if request.query.len() > MAX_QUERY_BYTES {
        return invalid("The question is over 4 MB.");
    }
    let mut ids = [&request.thread_id, &request.user].into_iter().flatten();
    if ids.any(|id| !(1..=MAX_ID_BYTES).contains(&id.len())) {
        return invalid("A thread id or a user must be 1 to 256 bytes long.");
    }
    Ok(())
}
