use std::sync::Arc;
use std::time::Duration;

use errand_net::{Error, ErrorCode, Result};
use rusqlite::Connection;
use tokio::sync::Mutex;

use super::closed;

/// How long another process may hold the file before we give up.
pub(super) const LOCK_WAIT: Duration = Duration::from_secs(10);

/// The connection, until the journal is closed.
#[derive(Clone)]
pub(super) struct Database(Arc<Mutex<Option<Connection>>>);

impl Database {
    pub fn new(connection: Connection) -> Self {
        Self(Arc::new(Mutex::new(Some(connection))))
    }

    pub async fn take(&self) -> Option<Connection> {
        self.0.lock().await.take()
    }

    /// For work of microseconds.
    pub async fn in_place<T>(&self, work: impl FnOnce(&mut Connection) -> T) -> Option<T> {
        self.0.lock().await.as_mut().map(work)
    }

    pub async fn quick<T>(&self, read: impl FnOnce(&mut Connection) -> rusqlite::Result<T>) -> Result<T> {
        self.in_place(read).await.ok_or_else(closed)?.map_err(|error| storage_error("use the journal", &error))
    }

    pub async fn blocking<T: Send + 'static>(
        &self,
        work: impl FnOnce(&mut Connection) -> rusqlite::Result<T> + Send + 'static,
    ) -> Result<T> {
        let mut connection = self.0.clone().lock_owned().await;
        let done = tokio::task::spawn_blocking(move || connection.as_mut().map(work)).await;
        done.ok().flatten().ok_or_else(closed)?.map_err(|error| storage_error("use the journal", &error))
    }
}

pub(super) fn is_busy(error: &rusqlite::Error) -> bool {
    error.sqlite_error_code() == Some(rusqlite::ErrorCode::DatabaseBusy)
}

pub(super) fn storage_error(action: &str, error: &rusqlite::Error) -> Error {
    Error::new(ErrorCode::Storage, format!("Could not {action}.")).caused_by(error)
}
