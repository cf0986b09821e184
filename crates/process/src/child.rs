use std::io;
use std::sync::Arc;
use std::time::Duration;

use errand_net::Result;
use errand_runtime::Scope;
use futures_util::future::{FutureExt, OptionFuture, join_all};
use parking_lot::Mutex;
use serde::Serialize;
use tokio::process::{ChildStderr, ChildStdin, ChildStdout};
use tokio::sync::{SetOnce, mpsc, oneshot, watch};
use tokio::time::{sleep, timeout};
use tokio_util::sync::CancellationToken;
use ts_rs::TS;

use crate::census::{Counted, command_of};
use crate::launch::Resolved;
use crate::output::Tail;
use crate::relay::{collect, feed, on_thread};
use crate::tree::{Ends, start};
use crate::{Chunk, Launch, TerminalSize};

/// A process that slipped out of the tree may hold the pipes open for ever.
const DRAIN_WAIT: Duration = Duration::from_millis(500);

/// How a child ended. A timeout, a signal and an exit code are told apart, and may come together.
#[derive(Clone, Debug, Serialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(optional_fields)]
pub struct Exit {
    /// Absent if a signal ended it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub code: Option<i64>,
    /// Such as `"SIGTERM"`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub signal: Option<String>,
    pub timed_out: bool,
    /// Its last megabyte.
    pub stdout: String,
    /// Its last megabyte.
    pub stderr: String,
    /// How much earlier output was not kept.
    pub dropped_bytes: u64,
}

/// A running program. Its whole tree is stopped when it exits, when this is dropped, or when its scope ends.
pub struct Child {
    pid: u32,
    input: Mutex<Option<mpsc::UnboundedSender<String>>>,
    state: Arc<State>,
}

struct State {
    stop: CancellationToken,
    stdout: watch::Sender<Tail>,
    stderr: watch::Sender<Tail>,
    exit: SetOnce<Exit>,
}

impl Child {
    pub async fn spawn(launch: &Launch, scope: &Scope) -> Result<Self> {
        let limit = launch.timeout_ms.map(|ms| Duration::from_millis(ms.get().into()));
        let started = Self::start(launch.resolve(scope).await?, launch.terminal, limit, scope).await;
        started.map_err(|error| launch.failure(&error.to_string()))
    }

    pub(crate) async fn start(
        program: Resolved,
        terminal: Option<TerminalSize>,
        limit: Option<Duration>,
        scope: &Scope,
    ) -> io::Result<Self> {
        let (child, (_, stdin)) = Self::supervised(program, terminal, limit, true, scope).await?;
        let (input, lines) = mpsc::unbounded_channel();
        // Input that a dead child never read is dropped, or a terminal would wait for good.
        tokio::spawn(child.state.stop.clone().run_until_cancelled_owned(feed(stdin, lines)));
        *child.input.lock() = Some(input);
        Ok(child)
    }

    /// For a child that speaks a protocol: the caller gets its input and output, and only `stderr` is kept.
    pub(crate) async fn connect(launch: &Launch, scope: &Scope) -> Result<(Self, (ChildStdout, ChildStdin))> {
        let connected = Self::supervised(launch.resolve(scope).await?, None, None, false, scope).await;
        let (child, (stdout, stdin)) = connected.map_err(|error| launch.failure(&error.to_string()))?;
        Ok((child, (stdout.expect("it was not kept"), stdin)))
    }

    /// The start and the supervision are one of the scope's cleanups, so a caller that gives up leaves nothing behind.
    async fn supervised(
        program: Resolved,
        terminal: Option<TerminalSize>,
        limit: Option<Duration>,
        keeps_stdout: bool,
        scope: &Scope,
    ) -> io::Result<(Self, (Option<ChildStdout>, ChildStdin))> {
        if scope.ended.is_cancelled() {
            return Err(io::Error::other("its task has ended"));
        }
        let (stdout, stderr) = Default::default();
        let state = Arc::new(State { stop: scope.ended.child_token(), stdout, stderr, exit: SetOnce::new() });
        let (report, reported) = oneshot::channel();
        scope.cleanups.spawn(async move {
            let command = command_of(&program);
            let started = tokio::task::spawn_blocking(move || start(program, terminal)).await;
            let (mut tree, leader, ends) = match started.unwrap_or_else(|panic| Err(panic.into())) {
                Ok(started) => started,
                Err(error) => return drop(report.send(Err(error))),
            };
            let counted = Counted::new(leader.pid, command);
            let child = Self { pid: leader.pid, input: Mutex::default(), state: state.clone() };
            // Tokio's own wait needs SIGCHLD on some systems, and Node claims that signal too.
            let exited = on_thread(leader.wait).shared();
            let mut readers = Vec::new();
            let wire = |Ends { stdin, stdout, stderr }| {
                let mut stdout = Some(ChildStdout::from_std(stdout)?);
                readers.extend(stdout.take_if(|_| keeps_stdout).map(|pipe| collect(pipe, &state.stdout)));
                readers.extend(stderr.map(ChildStderr::from_std).transpose()?.map(|pipe| collect(pipe, &state.stderr)));
                Ok((child, (stdout, ChildStdin::from_std(stdin)?)))
            };
            drop(report.send(wire(ends)));

            let timed_out = tokio::select! {
                biased;
                _ = exited.clone() => false,
                () = state.stop.cancelled() => false,
                Some(()) = OptionFuture::from(limit.map(sleep)) => true,
            };
            state.stop.cancel();
            on_thread(move || {
                tree.stop();
                drop((tree, counted));
            })
            .await;
            let (code, signal) = timeout(DRAIN_WAIT, exited).await.ok().flatten().unwrap_or_default();
            let _ = timeout(DRAIN_WAIT, join_all(readers)).await;
            let (stdout, stderr) = (state.stdout.borrow(), state.stderr.borrow());
            let dropped_bytes = stdout.dropped + stderr.dropped;
            let _ = state.exit.set(Exit {
                code,
                signal,
                timed_out,
                stdout: stdout.text(),
                stderr: stderr.text(),
                dropped_bytes,
            });
        });
        reported.await.map_err(io::Error::other)?
    }

    pub fn pid(&self) -> u32 {
        self.pid
    }

    /// Does nothing once the input has ended.
    pub fn write(&self, text: String) {
        let _ = self.input.lock().as_ref().map(|input| input.send(text));
    }

    pub fn end_input(&self) {
        self.input.lock().take();
    }

    /// Waits for standard output from byte `from` on. `None` means that the child has ended, and there is no more.
    pub async fn read(&self, from: u64) -> Option<Chunk> {
        let mut stdout = self.state.stdout.subscribe();
        loop {
            let (has_ended, chunk) = (self.has_ended(), stdout.borrow_and_update().read(from));
            if has_ended || !chunk.text.is_empty() {
                return Some(chunk).filter(|chunk| !chunk.text.is_empty());
            }
            tokio::select! {
                _ = stdout.changed() => {}
                _ = self.wait() => {}
            }
        }
    }

    /// Stopping twice is harmless.
    pub fn stop(&self) {
        self.state.stop.cancel();
    }

    /// Returns once the whole tree is gone.
    pub async fn wait(&self) -> &Exit {
        self.state.exit.wait().await
    }

    pub fn has_ended(&self) -> bool {
        self.state.exit.initialized()
    }
}

impl Drop for Child {
    fn drop(&mut self) {
        self.stop();
    }
}
