//! Commits every task's records, in groups.
//!
//! A commit only copies pages to the operating system, which is cheaper than a hop to another thread, so it runs in
//! place. Whatever can wait on the disk or on another process moves to a blocking thread.

use std::time::Duration;

use errand_net::{Error, ErrorCode, Result};
use rusqlite::{Connection, TransactionBehavior, params};
use tokio::sync::{mpsc, oneshot};

use super::{Database, LOCK_WAIT, ThreadKey, is_busy, storage_error};

const MAX_GROUP: usize = 256;
/// Roughly how much the write-ahead log grows between checkpoints.
const CHECKPOINT_BYTES: usize = 16 << 20;
/// A commit writes whole pages: about this much beyond its records.
const COMMIT_OVERHEAD_BYTES: usize = 12 << 10;

pub(crate) struct Row {
    pub position: usize,
    pub seq: u64,
    pub at: i64,
    pub body: String,
    /// Set on a question, which moves the thread to the top of the list and names a new one.
    pub title: Option<String>,
}

pub(super) struct Append {
    pub thread: ThreadKey,
    pub rows: Vec<Row>,
    pub committed: oneshot::Sender<Result<()>>,
}

pub(super) async fn run(database: Database, mut appends: mpsc::UnboundedReceiver<Append>) {
    let mut group = Vec::new();
    let mut logged = 0;
    while appends.recv_many(&mut group, MAX_GROUP).await > 0 {
        logged += COMMIT_OVERHEAD_BYTES + group.iter().flat_map(|it| &it.rows).map(|row| row.body.len()).sum::<usize>();
        let attempt = database.in_place(|connection| commit(connection, &group, Duration::ZERO)).await;
        match attempt {
            Some(Err(error)) if is_busy(&error) => {
                let mut group = std::mem::take(&mut group);
                let patiently = move |connection: &mut Connection| {
                    let outcomes = commit(connection, &group, LOCK_WAIT);
                    acknowledge(&mut group, outcomes);
                    Ok(())
                };
                // If this cannot run, dropping the group tells its tasks.
                let _ = database.blocking(patiently).await;
            }
            Some(outcomes) => acknowledge(&mut group, outcomes),
            None => group.clear(),
        }
        if logged > CHECKPOINT_BYTES {
            logged = 0;
            // A failed checkpoint loses nothing: the log keeps its pages for the next one.
            let _ = database.blocking(|connection| connection.execute_batch("PRAGMA wal_checkpoint(PASSIVE)")).await;
        }
    }
}

/// Says, for each append, whether it was written.
fn commit(connection: &mut Connection, group: &[Append], wait: Duration) -> rusqlite::Result<Vec<bool>> {
    connection.busy_timeout(wait)?;
    let written = connection.transaction_with_behavior(TransactionBehavior::Immediate).and_then(|transaction| {
        let written = group.iter().map(|append| insert(&transaction, append)).collect::<rusqlite::Result<_>>()?;
        transaction.commit()?;
        Ok(written)
    });
    connection.busy_timeout(LOCK_WAIT)?;
    written
}

fn insert(connection: &Connection, Append { thread, rows, .. }: &Append) -> rusqlite::Result<bool> {
    let mut insert = connection.prepare_cached("INSERT OR IGNORE INTO records VALUES (?, ?, ?, ?, ?, ?)")?;
    for row in rows {
        // Positions have no gaps, so only the first row can collide, and nothing is half written.
        if insert.execute(params![thread.owner(), thread.id, row.position, row.seq, row.at, row.body])? == 0 {
            return Ok(false);
        }
        if let Some(title) = &row.title {
            connection
                .prepare_cached(
                    "INSERT INTO threads VALUES (?1, ?2, ?3, ?4) ON CONFLICT DO UPDATE SET updated_at = ?4",
                )?
                .execute(params![thread.owner(), thread.id, title, row.at])?;
        }
    }
    Ok(true)
}

fn acknowledge(group: &mut Vec<Append>, written: rusqlite::Result<Vec<bool>>) {
    for (index, append) in group.drain(..).enumerate() {
        let _ = append.committed.send(match &written {
            Ok(written) if written[index] => Ok(()),
            Ok(_) => Err(Error::new(ErrorCode::ThreadBusy, "Another process has taken this thread over.")),
            Err(error) => Err(storage_error("write to the journal", error)),
        });
    }
}
