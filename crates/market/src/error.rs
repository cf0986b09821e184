use std::path::Path;

use errand_net::{Error, ErrorCode, Result};

pub type Fault = Box<dyn std::error::Error + Send + Sync>;

/// The user can mend this, and the message says how.
pub(crate) fn invalid(message: impl Into<String>) -> Error {
    Error::new(ErrorCode::InvalidInput, message)
}

pub(crate) fn storage<E: Into<Fault>>(path: &Path) -> impl Fn(E) -> Error {
    move |cause| Error::new(ErrorCode::Storage, format!("Could not use {}.", path.display())).caused_by(&*cause.into())
}

/// For work on the disk or the processor, since one thread may be running every task.
pub async fn off_thread<T: Send + 'static>(work: impl FnOnce() -> Result<T> + Send + 'static) -> Result<T> {
    let done = tokio::task::spawn_blocking(work).await;
    done.map_err(|error| Error::new(ErrorCode::Internal, "A background job failed.").caused_by(&error))?
}
