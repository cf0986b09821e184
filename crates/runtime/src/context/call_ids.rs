use std::collections::HashSet;
use std::sync::Arc;

use errand_model::Call;
use parking_lot::Mutex;

use crate::journal::Record;

/// The ids of a thread's calls, its sub-tasks' too.
#[derive(Clone, Default)]
pub(crate) struct CallIds(Arc<Mutex<HashSet<String>>>);

impl CallIds {
    pub fn learn(&self, records: &[Record]) {
        let mut ids = self.0.lock();
        for record in records {
            if let Record::Replied { reply, .. } = record.inner() {
                ids.extend(reply.calls.iter().map(|call| call.id.clone()));
            }
        }
    }

    /// Some servers leave ids out or repeat them, and others refuse a history in which two calls share one.
    pub fn make_unique(&self, calls: &mut [Call]) {
        let mut ids = self.0.lock();
        for call in calls {
            let mut number = ids.len();
            while call.id.is_empty() || !ids.insert(call.id.clone()) {
                number += 1;
                call.id = format!("call_{number}");
            }
        }
    }
}
