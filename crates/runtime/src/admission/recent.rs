//! Knows a question that was just asked with no thread, so that a double click or a retry is not paid for twice.

use std::collections::{HashMap, VecDeque};
use std::sync::Arc;
use std::time::{Duration, Instant};

use crate::{Request, Task, ThreadKey};

const WINDOW: Duration = Duration::from_secs(5);

/// The user and the question.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Fingerprint(Option<String>, Arc<str>);

impl Fingerprint {
    /// A caller that names a thread means that thread, and one with no name may be anyone.
    pub fn of(request: &Request) -> Option<Self> {
        let is_known = request.user.is_some() || request.is_from_owner;
        (is_known && request.thread_id.is_none()).then(|| Self(request.user.clone(), request.query.as_str().into()))
    }
}

#[derive(Default)]
pub(super) struct Recent {
    tasks: HashMap<Fingerprint, (Instant, Arc<Task>)>,
    oldest_first: VecDeque<(Instant, Fingerprint)>,
}

impl Recent {
    pub fn expire(&mut self, now: Instant) {
        while let Some((at, fingerprint)) = self.oldest_first.pop_front_if(|(at, _)| now >= *at + WINDOW) {
            if self.tasks.get(&fingerprint).is_some_and(|latest| latest.0 == at) {
                self.tasks.remove(&fingerprint);
            }
        }
    }

    /// A task that has no answer to give is no original: asking again must try again.
    pub fn original(&self, fingerprint: &Fingerprint) -> Option<Arc<Task>> {
        self.tasks.get(fingerprint).map(|(_, task)| task.clone()).filter(|task| task.may_answer())
    }

    pub fn note(&mut self, fingerprint: Fingerprint, task: Arc<Task>, now: Instant) {
        self.oldest_first.push_back((now, fingerprint.clone()));
        self.tasks.insert(fingerprint, (now, task));
    }

    pub fn forget(&mut self, thread: &ThreadKey) {
        self.tasks.retain(|_, (_, task)| task.thread != *thread);
    }
}
