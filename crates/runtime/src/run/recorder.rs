use std::sync::Arc;

use errand_guard::{Find, Secrets};
use errand_net::{Error, ErrorCode, Result, backoff};
use tokio::sync::mpsc;

use super::branch::{Branch, Relayed, Trunk};
use super::voice::Voice;
use crate::admission::{Place, Ticket, lease_of};
use crate::context::{CallIds, Context, UNRECORDED_SEQS, repairs};
use crate::journal::{Change, Durability, Heading, Record, Row, title_of};
use crate::runtime::Shared;
use crate::{EventKind, Guard, Task, TaskResult};

/// A task's pen. Each record goes to the journal, the model's context and the host, and the host hears of it only
/// once it is stored.
pub(crate) struct Recorder {
    pub context: Context,
    pub call_ids: CallIds,
    pub voice: Voice,
    /// The task's question, with secrets removed. Nothing else of it is stored or shown.
    pub query: String,
    /// Which of its thread's turns the task is, from 1.
    pub turn: usize,
    /// The thread as it was found, until the task begins.
    found: Vec<Record>,
    position: usize,
    staged: Vec<Row>,
    /// Whether the task's question is in the journal.
    is_on_record: bool,
    /// For a sub-task, in the journal's place.
    branch: Option<Branch>,
}

impl Recorder {
    pub fn new(shared: Arc<Shared>, task: Arc<Task>) -> Self {
        let mut query = task.order.query.clone();
        Secrets.clean(&mut query);
        let voice = Voice::new(shared, task);
        Self {
            context: Context::default(),
            call_ids: CallIds::default(),
            voice,
            query,
            turn: 0,
            found: Vec::new(),
            position: 0,
            staged: Vec::new(),
            is_on_record: false,
            branch: None,
        }
    }

    pub fn for_subtask(trunk: &Trunk, parent_call_id: &str, number: usize, query: String) -> Self {
        let mut recorder = Self::new(trunk.shared.clone(), trunk.task.clone());
        recorder.voice.is_muted = true;
        let (call_ids, branch) = (trunk.call_ids.clone(), Some(Branch::new(trunk, parent_call_id, number)));
        Self { query, turn: trunk.turn, call_ids, branch, ..recorder }
    }

    pub fn is_for_subtask(&self) -> bool {
        self.branch.is_some()
    }

    /// Whatever the receiver gives goes to [`Self::store_relayed`].
    pub fn trunk(&self) -> (Trunk, mpsc::UnboundedReceiver<Relayed>) {
        let (Voice { shared, task, .. }, (relay, relayed)) = (&self.voice, mpsc::unbounded_channel());
        let call_ids = self.call_ids.clone();
        (Trunk { shared: shared.clone(), task: task.clone(), turn: self.turn, call_ids, relay }, relayed)
    }

    pub async fn store_relayed(&mut self, Relayed { records, stored }: Relayed) -> Result<()> {
        records.into_iter().for_each(|record| self.stage(record));
        self.commit().await.map(|()| _ = stored.send(()))
    }

    pub fn begin_subtask(&mut self) {
        self.context.load(&[]);
        self.stage(Record::asked(self.query.clone()));
    }

    /// Reads the thread, and closes whatever a crash left open.
    pub async fn open(&mut self) -> Result<()> {
        let store = &self.voice.shared.store;
        let entries = store.read(&self.voice.task.order.thread, 0).await?;
        self.position = entries.len();
        self.voice.seq = entries.last().map_or(0, |entry| entry.seq);
        self.found = entries.into_iter().map(|entry| entry.record).collect();
        store.check_free(&self.found).await?;

        let repairs = repairs(self.found.iter());
        if !repairs.is_empty() {
            self.voice.seq += UNRECORDED_SEQS;
            tracing::warn!(thread = self.voice.task.thread_id(), "closed a task that was interrupted");
        }
        self.found.extend_from_slice(&repairs);
        repairs.into_iter().for_each(|record| self.stage(record));
        // Those events belong to the task that crashed.
        self.voice.held.clear();
        Ok(())
    }

    /// Records that the question waits, so that other processes, and a window that is opened again, know of it.
    pub async fn queue(&mut self, place: Place) -> Result<()> {
        let (owner, ticket) = self.signature();
        self.put_on_record(Record::Queued { query: self.query.clone(), owner, place, ticket }).await
    }

    /// Records the question, and returns the thread before it.
    pub async fn begin(&mut self) -> Result<Vec<Record>> {
        let records = std::mem::take(&mut self.found);
        self.context.load(&records);
        self.call_ids.learn(&records);
        self.turn = 1 + records.iter().filter(|record| matches!(record, Record::Asked { .. })).count();
        let ((owner, ticket), form) =
            (self.signature(), self.voice.task.order.form.as_ref().map(|it| it.instruction.clone()));
        self.put_on_record(Record::Asked { query: self.query.clone(), owner: Some(owner), ticket, form }).await?;
        if self.query != self.voice.task.order.query {
            self.note_guard(Guard::Secrets, None);
        }
        Ok(records)
    }

    /// Only in a fleet does a ticket outlast its process.
    fn signature(&self) -> (String, Option<Ticket>) {
        let Voice { shared, task, .. } = &self.voice;
        (shared.store.owner().into(), shared.is_replica.then_some(task.ticket))
    }

    async fn put_on_record(&mut self, question: Record) -> Result<()> {
        self.stage(question);
        self.commit().await?;
        self.is_on_record = true;
        Ok(())
    }

    /// The whole thread, as the journal has it, or the whole sub-task.
    pub async fn records(&mut self) -> Result<Vec<Record>> {
        self.commit().await?;
        match &self.branch {
            Some(branch) => Ok(branch.records.clone()),
            None => self.voice.shared.store.records(&self.voice.task.order.thread).await,
        }
    }

    pub fn stage(&mut self, record: Record) {
        self.context.push(&record);
        if let Some(branch) = &mut self.branch {
            return branch.records.push(record);
        }
        let kind = record.event().map(|kind| self.voice.shared.shown(kind));
        let (seq, at) = self.voice.hold(kind, record.parent_call_id());
        let heading = match &record {
            Record::Asked { query, .. } => Some(Heading { title: title_of(query), turns: self.turn }),
            Record::Queued { query, .. } => Some(Heading { title: title_of(query), turns: 0 }),
            _ => None,
        };
        let body = record.to_json();
        self.staged.push(Row { position: self.position + self.staged.len(), seq, at, body, heading });
    }

    pub fn note_guard(&mut self, layer: Guard, call_id: Option<&str>) {
        self.voice.shared.counters.lock().hit(layer);
        if layer.is_for_security() {
            self.stage(Record::Guarded { layer, call_id: call_id.map(Into::into) });
        }
    }

    pub async fn commit(&mut self) -> Result<()> {
        self.commit_with(Durability::Committed).await
    }

    pub async fn commit_with(&mut self, durability: Durability) -> Result<()> {
        if let Some(branch) = &mut self.branch {
            return branch.commit().await;
        }
        self.store(durability).await?;
        self.voice.release();
        Ok(())
    }

    /// Stores the ending and emits `done`, after telling `before_done` whether there is an answer. An answer that could not be stored is a failure.
    pub async fn end(mut self, outcome: Result<TaskResult>, before_done: impl AsyncFnOnce(bool)) -> Result<TaskResult> {
        if !self.is_on_record {
            self.voice.hold(Some(EventKind::Started { query: self.query.clone() }), None);
        }
        self.stage(outcome.clone().map_or_else(Record::Failed, Record::Answered));
        // With no question on record there is nothing to end, and the thread may not even have been read.
        let stored = if self.is_on_record { self.store(Durability::Committed).await } else { Ok(()) };
        let outcome = match (outcome, stored) {
            (outcome, Ok(())) => outcome,
            (outcome, Err(unstored)) => {
                let error = outcome.err().unwrap_or(unstored);
                self.record_failure_later(error.clone());
                Err(error)
            }
        };
        before_done(outcome.is_ok()).await;
        self.voice.release();
        outcome
    }

    /// Until a task's end is stored, other processes take its thread for a live one.
    fn record_failure_later(&mut self, error: Error) {
        self.stage(Record::Failed(error));
        let (shared, task, rows) =
            (self.voice.shared.clone(), self.voice.task.clone(), std::mem::take(&mut self.staged));
        tokio::spawn(async move {
            for attempt in 1.. {
                tokio::time::sleep(backoff(attempt)).await;
                match shared.store.write(rows_of(&task, rows.clone()), Durability::Committed).await {
                    Err(error) if error.code == ErrorCode::Storage => {}
                    _ => break,
                }
            }
        });
    }

    async fn store(&mut self, durability: Durability) -> Result<()> {
        if self.staged.is_empty() {
            return Ok(());
        }
        let rows = std::mem::take(&mut self.staged);
        let count = rows.len();
        let stored = self.voice.shared.store.write(rows_of(&self.voice.task, rows), durability).await;
        match stored {
            Ok(()) => self.position += count,
            Err(_) => self.voice.held.clear(),
        }
        stored
    }
}

fn rows_of(task: &Task, rows: Vec<Row>) -> Change {
    Change::Rows(task.order.thread.clone(), lease_of(task.ticket), rows)
}
