//! Knows a question that was just asked with no thread, so that a double click or a retry is not paid for twice.

use std::collections::{HashMap, VecDeque};

use serde::{Deserialize, Serialize};

use super::Ticket;
use crate::ThreadKey;

pub(super) const WINDOW_MS: u64 = 5000;

/// A fingerprint stands for a user and a question.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Recent {
    originals: HashMap<String, (Ticket, ThreadKey)>,
    oldest_first: VecDeque<(u64, String, Ticket)>,
}

impl Recent {
    pub fn expire(&mut self, now_ms: u64) {
        while let Some((_, fingerprint, ticket)) = self.oldest_first.pop_front_if(|(at, ..)| now_ms >= *at + WINDOW_MS)
        {
            self.withdraw(&fingerprint, ticket);
        }
    }

    pub fn original(&self, fingerprint: &str) -> Option<(Ticket, ThreadKey)> {
        self.originals.get(fingerprint).cloned()
    }

    pub fn note(&mut self, fingerprint: String, ticket: Ticket, thread: ThreadKey, now_ms: u64) {
        self.oldest_first.push_back((now_ms, fingerprint.clone(), ticket));
        self.originals.insert(fingerprint, (ticket, thread));
    }

    /// A task that has no answer to give is no original: asking again must try again.
    pub fn withdraw(&mut self, fingerprint: &str, ticket: Ticket) {
        if self.originals.get(fingerprint).is_some_and(|original| original.0 == ticket) {
            self.originals.remove(fingerprint);
        }
    }

    pub fn forget(&mut self, thread: &ThreadKey) {
        self.originals.retain(|_, original| original.1 != *thread);
    }
}
