use errand_net::{Error, ErrorCode, Result};

/// For work on the disk or the processor, since one thread may be running every task.
pub async fn off_thread<T: Send + 'static>(work: impl FnOnce() -> Result<T> + Send + 'static) -> Result<T> {
    let done = tokio::task::spawn_blocking(work).await;
    done.map_err(|error| Error::new(ErrorCode::Internal, "A background job failed.").caused_by(&error))?
}
