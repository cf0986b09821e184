//! Moves a child's input and output.

use futures_util::future::{BoxFuture, FutureExt};
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWriteExt};
use tokio::process::ChildStdin;
use tokio::sync::{mpsc, oneshot, watch};
use tokio_util::task::AbortOnDropHandle;

use crate::output::Tail;

const READ_BYTES: usize = 32 << 10;

/// Ends when its stream does. Dropping it lets go of a pipe.
type Reader = BoxFuture<'static, ()>;

pub(crate) fn collect(mut pipe: impl AsyncRead + Unpin + Send + 'static, tail: &watch::Sender<Tail>) -> Reader {
    let tail = tail.clone();
    let reading = tokio::spawn(async move {
        let mut buffer = vec![0; READ_BYTES];
        while let Ok(read @ 1..) = pipe.read(&mut buffer).await {
            tail.send_modify(|tail| tail.push(&buffer[..read]));
        }
    });
    AbortOnDropHandle::new(reading).map(drop).boxed()
}

pub(crate) async fn feed(mut stdin: ChildStdin, mut lines: mpsc::UnboundedReceiver<String>) {
    while let Some(text) = lines.recv().await
        && stdin.write_all(text.as_bytes()).await.is_ok()
    {}
}

/// For waits of any length, which must not use up the blocking threads that the journal needs.
pub(crate) fn on_thread<T: Send + 'static>(
    work: impl FnOnce() -> T + Send + 'static,
) -> impl Future<Output = Option<T>> + Unpin {
    let (sender, outcome) = oneshot::channel();
    if let Err(error) = std::thread::Builder::new().spawn(move || drop(sender.send(work()))) {
        tracing::error!(%error, "could not start a thread");
    }
    outcome.map(Result::ok)
}
