//! Tells a live thread from one that a crash left behind.
//!
//! Each runtime holds a lock on a file of its own, and names it in the questions that it records. The system lets go
//! of the lock when the process dies, however it dies, so there is no lease to renew and no pid to be reused.

use std::fs::{self, File};
use std::path::PathBuf;
use std::time::Duration;

use errand_net::{Error, ErrorCode, Result};
use parking_lot::Mutex;

/// A younger file may be one that its runtime has made and is about to lock.
const STALE_AFTER: Duration = Duration::from_secs(60);

pub(crate) struct Owner {
    pub id: String,
    folder: PathBuf,
    lock: Mutex<Option<File>>,
}

impl Owner {
    pub(super) fn register(folder: PathBuf) -> Result<Self> {
        let id = uuid::Uuid::new_v4().simple().to_string();
        let lock = fs::create_dir_all(&folder).and_then(|()| File::create(folder.join(&id)));
        let lock = lock.and_then(|file| file.lock().map(|()| file)).map_err(|error| {
            Error::new(ErrorCode::Storage, format!("Could not take a lock in {}.", folder.display())).caused_by(&error)
        })?;
        let owner = Self { id, folder, lock: Mutex::new(Some(lock)) };
        for entry in fs::read_dir(&owner.folder).into_iter().flatten().flatten() {
            let age = entry.metadata().and_then(|file| file.modified()).ok().and_then(|made| made.elapsed().ok());
            if age > Some(STALE_AFTER) && !owner.is_alive(&entry.file_name().to_string_lossy()) {
                let _ = fs::remove_file(entry.path());
            }
        }
        Ok(owner)
    }

    pub(super) fn living(&self) -> Vec<String> {
        let files = fs::read_dir(&self.folder).into_iter().flatten().flatten();
        files.map(|file| file.file_name().to_string_lossy().into_owned()).filter(|id| self.is_alive(id)).collect()
    }

    pub(super) fn resign(&self) {
        if self.lock.lock().take().is_some() {
            let _ = fs::remove_file(self.folder.join(&self.id));
        }
    }

    /// In doubt it is alive, since repairing a live thread would do harm.
    pub(super) fn is_alive(&self, id: &str) -> bool {
        match File::open(self.folder.join(id)) {
            Ok(file) => file.try_lock_shared().is_err(),
            Err(error) => error.kind() != std::io::ErrorKind::NotFound,
        }
    }
}

impl Drop for Owner {
    fn drop(&mut self) {
        self.resign();
    }
}
