//! Commits every task's records, and the ledger's totals, in groups.
//!
//! A commit only copies pages to the operating system, which is cheaper than a hop to another thread, so it runs in
//! place. Whatever can wait on the disk or on another process moves to a blocking thread.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use errand_net::Result;
use rusqlite::{Connection, OpenFlags, params};
use tokio::sync::{mpsc, oneshot};

use super::database::{Database, LOCK_WAIT, is_busy, storage_error};
use super::spend::Ours;
use super::{AccountKey, Change, Durability, Heading, Row, ThreadKey, thread_busy};

const MAX_GROUP: usize = 256;
/// Roughly how much the write-ahead log grows between checkpoints. Writing over a short log is cheaper than extending one.
const CHECKPOINT_BYTES: usize = 2 << 20;
/// A commit writes whole pages: about this much beyond its records.
const COMMIT_OVERHEAD_BYTES: usize = 12 << 10;

impl Change {
    fn bytes(&self) -> usize {
        match self {
            Self::Rows(_, _, rows) => rows.iter().map(|row| row.body.len()).sum(),
            _ => 0,
        }
    }
}

pub(super) struct Append {
    pub change: Change,
    pub durability: Durability,
    pub committed: oneshot::Sender<Result<()>>,
}

impl Append {
    fn is_total_of(&self, account: &AccountKey) -> bool {
        matches!(&self.change, Change::Spend(own, _) if own == account)
    }
}

pub(super) async fn run(
    database: Database,
    path: PathBuf,
    ours: Arc<Ours>,
    mut appends: mpsc::UnboundedReceiver<Append>,
) {
    let mut group = Vec::new();
    let (mut logged, mut copying) = (0, None);
    while appends.recv_many(&mut group, MAX_GROUP).await > 0 {
        logged += COMMIT_OVERHEAD_BYTES + group.iter().map(|append| append.change.bytes()).sum::<usize>();
        let must_sync = group.iter().any(|append| append.durability == Durability::OnDisk);
        let quickly = |connection: &mut Connection| commit(connection, &ours, &group, Duration::ZERO);
        let attempt = if must_sync { None } else { database.in_place(quickly).await };
        if let Some(written) = attempt.filter(|written| !written.as_ref().is_err_and(is_busy)) {
            acknowledge(&mut group, written);
        } else {
            let (mut group, ours) = (std::mem::take(&mut group), ours.clone());
            let patiently = move |connection: &mut Connection| {
                let synchronous =
                    connection.pragma_update(None, "synchronous", if must_sync { "FULL" } else { "NORMAL" });
                let written = synchronous.and_then(|()| commit(connection, &ours, &group, LOCK_WAIT));
                acknowledge(&mut group, written);
                connection.pragma_update(None, "synchronous", "NORMAL")
            };
            // If this cannot run, dropping the group tells its tasks.
            let _ = database.blocking(patiently).await;
        }
        // Most of the log is copied while commits go on. Only a checkpoint that they wait for lets it start again.
        if logged > CHECKPOINT_BYTES && copying.is_none() {
            let path = path.clone();
            let open = move || Connection::open_with_flags(path, OpenFlags::SQLITE_OPEN_READ_WRITE);
            copying = Some(tokio::task::spawn_blocking(move || checkpoint(&mut open()?)));
        }
        if copying.take_if(|copying| copying.is_finished() || logged > 4 * CHECKPOINT_BYTES).is_some() {
            logged = 0;
            let _ = database.blocking(checkpoint).await;
        }
    }
}

/// One that fails loses nothing: the log keeps its pages for the next.
pub(super) fn checkpoint(connection: &mut Connection) -> rusqlite::Result<()> {
    connection.execute_batch("PRAGMA fullfsync = ON; PRAGMA wal_checkpoint(PASSIVE)")
}

/// Says, for each append, whether it was written.
fn commit(connection: &Connection, ours: &Ours, group: &[Append], wait: Duration) -> rusqlite::Result<Vec<bool>> {
    // rusqlite's transactions parse these statements anew each time.
    let run = |statement: &str| connection.prepare_cached(statement)?.execute([]);
    connection.busy_timeout(wait)?;
    let written = run("BEGIN IMMEDIATE").and_then(|_| {
        ours.forget_if_others_wrote(connection)?;
        let written = group.iter().enumerate().map(|(at, append)| match &append.change {
            Change::Rows(thread, _, rows) => insert(connection, &ours.owner, thread, rows),
            Change::ChargingModel(model) => {
                connection.execute("INSERT OR IGNORE INTO charging_models VALUES (?)", [model]).map(|_| true)
            }
            Change::Spend(account, _) if group[at + 1..].iter().any(|later| later.is_total_of(account)) => Ok(true),
            Change::Spend(account, balance) => ours.write_spend(connection, account, *balance).map(|()| true),
        });
        let written = written.collect::<rusqlite::Result<_>>()?;
        run("COMMIT").map(|_| written)
    });
    connection.busy_timeout(LOCK_WAIT)?;
    if !connection.is_autocommit() {
        run("ROLLBACK")?;
    }
    written
}

fn insert(connection: &Connection, owner: &str, thread: &ThreadKey, rows: &[Row]) -> rusqlite::Result<bool> {
    // A thread may have been deleted since its task's ending failed to be stored.
    if let Some(last) = rows.first().and_then(|first| first.position.checked_sub(1))
        && !connection
            .prepare_cached("SELECT 1 FROM records WHERE user = ? AND thread = ? AND position = ?")?
            .exists(params![thread.user_column(), thread.id, last])?
    {
        return Ok(false);
    }
    let mut insert = connection.prepare_cached("INSERT OR IGNORE INTO records VALUES (?, ?, ?, ?, ?, ?)")?;
    for row in rows {
        // Positions have no gaps, so only the first row can collide, and nothing is half written.
        if insert.execute(params![thread.user_column(), thread.id, row.position, row.seq, row.at, row.body])? == 0 {
            return Ok(false);
        }
        if let Some(Heading { title, turns }) = &row.heading {
            connection
                .prepare_cached(
                    "INSERT INTO threads VALUES (?1, ?2, ?3, ?4, ?5, ?6)
                     ON CONFLICT DO UPDATE SET updated_at = ?4, turns = max(turns, ?5), owner = ?6",
                )?
                .execute(params![thread.user_column(), thread.id, title, row.at, turns, owner])?;
        }
    }
    Ok(true)
}

fn acknowledge(group: &mut Vec<Append>, written: rusqlite::Result<Vec<bool>>) {
    for (index, append) in group.drain(..).enumerate() {
        let _ = append.committed.send(match &written {
            Ok(written) if written[index] => Ok(()),
            Ok(_) => Err(thread_busy()),
            Err(error) => Err(storage_error("write to the journal", error)),
        });
    }
}
