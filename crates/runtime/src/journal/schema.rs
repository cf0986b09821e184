use std::path::Path;
use std::time::{Duration, Instant};

use errand_net::{Error, ErrorCode, Result};
use rusqlite::{Connection, TransactionBehavior};

use super::database::{LOCK_WAIT, is_busy, storage_error};

/// Migration N takes the file from `user_version` N - 1 to N. Append to the list; never edit a released one.
const MIGRATIONS: &[&str] =
    &[include_str!("migrations/0001_threads.sql"), include_str!("migrations/0002_budgets_and_queues.sql")];

pub(super) fn open(path: &Path) -> Result<Connection> {
    open_with(path, MIGRATIONS)
}

fn open_with(path: &Path, migrations: &[&str]) -> Result<Connection> {
    let started = Instant::now();
    let (connection, found) = loop {
        match connect(path, migrations) {
            // Switching a new file to WAL does not wait for another process that is doing the same.
            Err(error) if is_busy(&error) && started.elapsed() < LOCK_WAIT => {
                std::thread::sleep(Duration::from_millis(5));
            }
            opened => break opened.map_err(|error| storage_error(&format!("open {}", path.display()), &error))?,
        }
    };
    if found > migrations.len() {
        let message = format!("{} was written by a newer version of Errand. Upgrade to open it.", path.display());
        return Err(Error::new(ErrorCode::Storage, message));
    }
    Ok(connection)
}

/// Also returns the version that the file had.
fn connect(path: &Path, migrations: &[&str]) -> rusqlite::Result<(Connection, usize)> {
    let version = |connection: &Connection| connection.pragma_query_value(None, "user_version", |row| row.get(0));
    let mut connection = Connection::open(path)?;
    connection.busy_timeout(LOCK_WAIT)?;
    let mut found: usize = version(&connection)?;
    if found > migrations.len() {
        return Ok((connection, found));
    }
    // A commit survives a crash of the process without waiting for the disk. The writer makes the checkpoints.
    connection
        .execute_batch("PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; PRAGMA wal_autocheckpoint = 0")?;
    // In KiB. Writes touch few pages, and the system's cache has the rest.
    connection.pragma_update(None, "cache_size", -512)?;
    // On macOS, only this reaches the disk itself.
    connection.pragma_update(None, "fullfsync", true)?;
    if found < migrations.len() {
        let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
        // Another process may have migrated it while we waited for the lock.
        found = version(&transaction)?;
        for (done, migration) in migrations.iter().enumerate().skip(found) {
            transaction.execute_batch(migration)?;
            transaction.pragma_update(None, "user_version", done + 1)?;
        }
        transaction.commit()?;
    }
    Ok((connection, found))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::journal::Store;
    use crate::journal::{Journal, ThreadKey};

    const FIRST: &str = "CREATE TABLE t (a); INSERT INTO t VALUES (7)";

    #[test]
    fn each_migration_runs_once_and_a_failed_one_changes_nothing() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("j.db");
        open_with(&path, &[FIRST]).unwrap();
        assert!(open_with(&path, &[FIRST, "DELETE FROM t; NOT SQL"]).is_err());
        let connection = open_with(&path, &[FIRST, "UPDATE t SET a = a + 1"]).unwrap();
        assert_eq!(connection.query_row("SELECT sum(a) FROM t", [], |row| row.get::<_, i64>(0)).unwrap(), 8);
    }

    #[tokio::test]
    async fn a_file_of_the_first_version_opens_whole_with_its_turns_counted() {
        let folder = tempfile::tempdir().unwrap();
        let thread = r#"INSERT INTO threads VALUES ('', 't', 'q', 0);
            INSERT INTO records VALUES ('', 't', 0, 1, 0, '{"asked":{"query":"q"}}'),
                ('', 't', 1, 2, 0, '{"answered":{"outcome":"answered","text":"a","picks":[],"threadId":"t"}}'),
                ('', 't', 2, 3, 0, '{"asked":{"query":"r"}}')"#;
        open_with(&folder.path().join("journal.db"), &MIGRATIONS[..1]).unwrap().execute_batch(thread).unwrap();
        let (journal, key) = (Journal::open(folder.path().into()).await.unwrap(), ThreadKey::new("t", None));
        assert_eq!((journal.turns(&key).await.unwrap(), journal.read(&key, 0).await.unwrap().len()), (2, 3));
    }

    #[test]
    fn a_newer_file_is_refused() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("j.db");
        open_with(&path, &[FIRST, "SELECT 1"]).unwrap();
        assert!(open_with(&path, &[FIRST]).unwrap_err().message.contains("newer version"));
    }
}
