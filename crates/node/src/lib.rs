//! The native half of the Node addon. `js/` is the other half.
//!
//! JavaScript calls in with synchronous methods that only post a message, and hears everything back through one weak
//! callback, in batches. No promise or JavaScript value is held in Rust, so nothing here can block the event loop,
//! keep the process alive or outlive a worker.

mod calls;
mod outbox;
mod session;

use std::sync::Arc;

use calls::Calls;
use napi_derive::napi;
use outbox::{Deliver, Outbox};
use tokio::sync::mpsc;

#[napi]
pub struct Core {
    requests: mpsc::UnboundedSender<(i64, String)>,
    calls: Arc<Calls>,
}

#[napi]
impl Core {
    /// Opens Errand on a thread of its own, and answers as request 0. The thread ends with `close`, or with this object.
    #[napi(constructor, catch_unwind)]
    pub fn new(settings: String, tools: String, deliver: Deliver) -> napi::Result<Self> {
        let outbox = Arc::new(Outbox::new(deliver));
        let calls = Arc::new(Calls::new(outbox.clone()));
        let (requests, inbox) = mpsc::unbounded_channel();
        let session = session::run(settings, tools, inbox, outbox, calls.clone());
        // One thread is the quickest for work that is mostly waiting. Searches and the disk have their own.
        let executor = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        std::thread::Builder::new().name("errand".into()).spawn(move || executor.block_on(session))?;
        Ok(Self { requests, calls })
    }

    /// False once Errand has closed.
    #[napi(catch_unwind)]
    pub fn send(&self, id: i64, request: String) -> bool {
        self.requests.send((id, request)).is_ok()
    }

    /// Gives a JavaScript tool's result, or its error's message.
    #[napi(catch_unwind)]
    pub fn settle(&self, call: i64, succeeded: bool, text: String) {
        self.calls.settle(call, succeeded, text);
    }
}
