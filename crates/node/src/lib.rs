//! The native half of the Node addon. `js/` is the other half.
//!
//! JavaScript calls in with synchronous methods that only post a message, and hears everything back through one weak
//! callback, in batches. No promise or JavaScript value is held in Rust, so nothing here can block the event loop,
//! keep the process alive or outlive a worker.

mod calls;
mod children;
pub mod guards;
mod hooks;
mod outbox;
mod queries;
mod session;

use std::collections::HashMap;
use std::sync::Arc;

use errand_api::{Error, ErrorCode, Logs};
use napi::Env;
use napi_derive::napi;
use outbox::{Deliver, Outbox};
use session::{Intent, Link};
use tokio::sync::mpsc;

#[napi(catch_unwind)]
pub fn use_variables(variables: HashMap<String, String>) {
    errand_api::use_variables(variables);
}

#[napi]
pub struct Core {
    requests: mpsc::UnboundedSender<(i64, String)>,
    link: Arc<Link>,
}

#[napi]
impl Core {
    /// Opens Errand on a thread of its own, and answers as request 0. The thread ends with `close`, or with this object.
    #[napi(constructor, catch_unwind)]
    pub fn new(env: &Env, settings: String, tools: String, hooks: Vec<String>, deliver: Deliver) -> napi::Result<Self> {
        let link = Arc::new(Link::new(Arc::new(Outbox::new(deliver))));
        let (requests, inbox) = mpsc::unbounded_channel();
        // Deno never drops the objects of a worker that is terminated.
        env.add_env_cleanup_hook(requests.downgrade(), |requests| {
            _ = requests.upgrade().map(|it| it.send((0, r#""close""#.into())))
        })?;
        let session = session::run(settings, tools, hooks, inbox, link.clone());
        let logs = link.logs.clone();
        // One thread is the quickest for work that is mostly waiting. Searches and the disk have their own.
        let executor = tokio::runtime::Builder::new_current_thread()
            .enable_all()
            .on_thread_start(move || std::mem::forget(logs.get().map(Logs::use_on_this_thread)))
            .build()?;
        std::thread::Builder::new().name("errand".into()).spawn(move || executor.block_on(session))?;
        Ok(Self { requests, link })
    }

    /// False once Errand has closed.
    #[napi(catch_unwind)]
    pub fn send(&self, id: i64, request: String) -> bool {
        self.requests.send((id, request)).is_ok()
    }

    /// Takes effect before it returns. False if the task has ended, or its request has not been read yet.
    #[napi(catch_unwind)]
    pub fn cancel(&self, id: i64, intent: Intent) -> bool {
        self.link.cancel(id, intent)
    }

    /// Whether a tool's body may start. Ask right before it does.
    #[napi(catch_unwind)]
    pub fn begin(&self, call: i64) -> bool {
        self.link.calls.begin(call)
    }

    /// A hook's verdict, or what it threw.
    #[napi(catch_unwind)]
    pub fn settle_hook(&self, call: i64, verdict: bool, thrown: Option<String>) {
        self.link.hooks.settle(call, thrown.map_or(Ok(verdict), Err));
    }

    #[napi(catch_unwind)]
    pub fn resolve(&self, call: i64, text: String) {
        self.link.calls.settle(call, Ok(text));
    }

    #[napi(catch_unwind)]
    pub fn refuse_arguments(&self, call: i64, message: String) {
        self.link.calls.settle(call, Err(Error::new(ErrorCode::InvalidArguments, message)));
    }

    #[napi(catch_unwind)]
    pub fn reject(&self, call: i64, message: String, retryable: bool) {
        self.link.calls.settle(call, Err(Error { retryable, ..Error::new(ErrorCode::ToolFailed, message) }));
    }
}
