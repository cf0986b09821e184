//! How a sub-task's records reach the journal: through its parent, which alone writes to the thread.

use std::sync::Arc;

use errand_net::Result;
use tokio::sync::{mpsc, oneshot};

use super::ask::stopped;
use crate::Task;
use crate::context::CallIds;
use crate::journal::Record;
use crate::runtime::Shared;

/// What a sub-task's recorder has from its parent's.
#[derive(Clone)]
pub(crate) struct Trunk {
    pub(super) shared: Arc<Shared>,
    pub(super) task: Arc<Task>,
    pub(super) turn: usize,
    pub(super) call_ids: CallIds,
    pub(super) relay: mpsc::UnboundedSender<Relayed>,
}

/// The sub-task waits until these are stored.
pub(crate) struct Relayed {
    pub(super) records: Vec<Record>,
    pub(super) stored: oneshot::Sender<()>,
}

/// A sub-task's own history.
pub(super) struct Branch {
    pub records: Vec<Record>,
    relayed: usize,
    parent_call_id: String,
    number: usize,
    relay: mpsc::UnboundedSender<Relayed>,
}

impl Branch {
    pub fn new(trunk: &Trunk, parent_call_id: &str, number: usize) -> Self {
        Self {
            records: Vec::new(),
            relayed: 0,
            parent_call_id: parent_call_id.into(),
            number,
            relay: trunk.relay.clone(),
        }
    }

    pub async fn commit(&mut self) -> Result<()> {
        let fresh = &self.records[std::mem::replace(&mut self.relayed, self.records.len())..];
        if fresh.is_empty() {
            return Ok(());
        }
        let wrap = |record: &Record| Record::InSubtask {
            parent_call_id: self.parent_call_id.clone(),
            number: Some(self.number),
            record: record.clone().into(),
        };
        let (stored, is_stored) = oneshot::channel();
        // If the parent has gone, so has `stored`.
        let _ = self.relay.send(Relayed { records: fresh.iter().map(wrap).collect(), stored });
        is_stored.await.map_err(|_| stopped())
    }
}
