use std::sync::Arc;

use errand_guard::Redactor;
use errand_net::{Error, ErrorCode, Result, backoff};
use serde_json::Value;

use crate::context::{Context, repairs};
use crate::event::notify;
use crate::journal::{Durability, Record, Row};
use crate::runtime::Shared;
use crate::{Event, EventKind, Task, TaskResult};

const TITLE_CHARS: usize = 80;

/// A task's pen. Each record goes to the journal, the model's context and the host, and the host hears of it only
/// once it is stored.
pub(crate) struct Recorder {
    pub context: Context,
    pub voice: Voice,
    /// The task's question, with secrets removed. Nothing else of it is stored or shown.
    pub query: String,
    position: usize,
    staged: Vec<Row>,
    /// Whether the task's question is in the journal.
    is_on_record: bool,
}

/// Numbers the task's events and sends them out, in order.
pub(crate) struct Voice {
    shared: Arc<Shared>,
    task: Arc<Task>,
    seq: u64,
    /// Waiting for a commit.
    held: Vec<Event>,
    pub has_spoken: bool,
}

impl Recorder {
    pub fn new(shared: Arc<Shared>, task: Arc<Task>, context: Context, redactor: &Redactor) -> Self {
        let mut query = task.query.clone();
        redactor.redact(&mut query);
        let voice = Voice { shared, task, seq: 0, held: Vec::new(), has_spoken: false };
        Self { context, voice, query, position: 0, staged: Vec::new(), is_on_record: false }
    }

    /// Reads the thread, closes whatever a crash left open, and records the question. Returns the toolkit's memos.
    pub async fn begin(&mut self) -> Result<Vec<Value>> {
        let journal = &self.voice.shared.journal;
        let entries = journal.read(&self.voice.task.thread).await?;
        self.position = entries.len();
        self.voice.seq = entries.last().map_or(0, |entry| entry.seq);
        let records: Vec<_> = entries.into_iter().map(|entry| entry.record).collect();
        journal.owner.check_free(&records)?;
        let owner = Some(journal.owner.id.clone());

        self.context.load(&records);
        let repairs = repairs(records.iter());
        if !repairs.is_empty() {
            tracing::warn!(thread = self.voice.task.thread_id(), "closed a task that was interrupted");
        }
        repairs.into_iter().for_each(|record| self.stage(record));
        // Those events belong to the task that crashed.
        self.voice.held.clear();
        self.stage(Record::Asked { query: self.query.clone(), owner });
        self.commit().await?;
        self.is_on_record = true;
        let memos = records.into_iter().filter_map(|record| match record {
            Record::Returned { memo, .. } => memo,
            _ => None,
        });
        Ok(memos.collect())
    }

    /// The whole thread, as the journal has it.
    pub async fn records(&mut self) -> Result<Vec<Record>> {
        self.commit().await?;
        self.voice.shared.journal.records(&self.voice.task.thread).await
    }

    pub fn stage(&mut self, record: Record) {
        self.context.push(&record);
        let (seq, at) = self.voice.hold(record.event());
        let title = match &record {
            Record::Asked { query, .. } => Some(query.trim().chars().take(TITLE_CHARS).collect()),
            _ => None,
        };
        let body = serde_json::to_string(&record).expect("a record is plain JSON");
        self.staged.push(Row { position: self.position + self.staged.len(), seq, at, body, title });
    }

    pub async fn commit(&mut self) -> Result<()> {
        self.commit_with(Durability::Committed).await
    }

    pub async fn commit_with(&mut self, durability: Durability) -> Result<()> {
        self.store(durability).await?;
        self.voice.release();
        Ok(())
    }

    /// Stores the ending and emits `done`, after `before_done`. An answer that could not be stored is a failure.
    pub async fn end(mut self, outcome: Result<TaskResult>, before_done: impl FnOnce()) -> Result<TaskResult> {
        if !self.is_on_record {
            self.voice.hold(Some(EventKind::Started { query: self.query.clone() }));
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
        before_done();
        self.voice.release();
        outcome
    }

    /// Until a task's end is stored, other processes take its thread for a live one.
    fn record_failure_later(&mut self, error: Error) {
        self.stage(Record::Failed(error));
        let (shared, thread, rows) =
            (self.voice.shared.clone(), self.voice.task.thread.clone(), std::mem::take(&mut self.staged));
        tokio::spawn(async move {
            for attempt in 1.. {
                tokio::time::sleep(backoff(attempt)).await;
                match shared.journal.append(&thread, rows.clone(), Durability::Committed).await {
                    Err(error) if error.code == ErrorCode::Storage => {}
                    _ => break,
                }
            }
        });
    }

    async fn store(&mut self, durability: Durability) -> Result<()> {
        let rows = std::mem::take(&mut self.staged);
        let count = rows.len();
        let stored = self.voice.shared.journal.append(&self.voice.task.thread, rows, durability).await;
        match stored {
            Ok(()) => self.position += count,
            Err(_) => self.voice.held.clear(),
        }
        stored
    }
}

impl Voice {
    /// Text is streamed, not stored, so it waits only for the events before it.
    pub fn say(&mut self, text: &str) {
        self.has_spoken = true;
        let is_first_in_line = self.held.is_empty();
        self.hold(Some(EventKind::Text { delta: text.into() }));
        if is_first_in_line {
            self.release();
        }
    }

    /// Takes the next number and the time, whether or not there is an event to carry them.
    fn hold(&mut self, kind: Option<EventKind>) -> (u64, i64) {
        self.seq += 1;
        let at = jiff::Timestamp::now().as_millisecond();
        self.held.extend(kind.map(|kind| Event::new(&self.task.thread, self.seq, at, kind)));
        (self.seq, at)
    }

    fn release(&mut self) {
        for event in self.held.drain(..) {
            self.shared.observers.lock().retain_mut(|observer| notify(observer, &event));
            self.task.emit(event);
        }
    }
}
