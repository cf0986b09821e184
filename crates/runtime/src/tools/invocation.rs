use std::sync::Arc;

use parking_lot::Mutex;
use serde_json::Value;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

use crate::ThreadKey;

/// One call of a host's tool.
pub struct Invocation {
    pub args: Value,
    pub call_id: String,
    pub thread: ThreadKey,
    pub scope: Scope,
    pub dispatch: Arc<Dispatch>,
}

/// Ties what a tool starts, such as a process, to the life of its task.
#[derive(Clone, Default)]
pub struct Scope {
    /// Fires when it is time to let go.
    pub ended: CancellationToken,
    /// The scope's owner waits for these, so a task is not done until they are.
    pub cleanups: TaskTracker,
}

impl Scope {
    /// A part of this scope that can also be ended by itself.
    pub fn part(&self) -> Self {
        Self { ended: self.ended.child_token(), cleanups: self.cleanups.clone() }
    }

    pub async fn end(&self) {
        self.ended.cancel();
        self.cleanups.close();
        self.cleanups.wait().await;
    }
}

/// Settles whether a call's body began, for a tool whose code runs on another thread. Without it, a cancellation
/// that overtook the call on its way there would be reported as one that may have had an effect.
pub struct Dispatch {
    stop: CancellationToken,
    state: Mutex<State>,
}

#[derive(PartialEq)]
enum State {
    Begun,
    Deferred,
    Withdrawn,
}

impl Dispatch {
    pub(super) fn new(stop: CancellationToken) -> Self {
        Self { stop, state: Mutex::new(State::Begun) }
    }

    /// Says that the body will start only once [`Self::begin`] allows it.
    pub fn defer(&self) {
        *self.state.lock() = State::Deferred;
    }

    /// Whether the body may start.
    pub fn begin(&self) -> bool {
        let mut state = self.state.lock();
        if *state == State::Deferred && !self.stop.is_cancelled() {
            *state = State::Begun;
        }
        *state == State::Begun
    }

    /// Whether the task was cancelled or is out of time.
    pub fn is_stopping(&self) -> bool {
        self.stop.is_cancelled()
    }

    /// Says whether that was in time, so that the body will never run.
    pub(super) fn withdraw(&self) -> bool {
        let mut state = self.state.lock();
        if *state == State::Deferred {
            *state = State::Withdrawn;
        }
        *state == State::Withdrawn
    }
}
