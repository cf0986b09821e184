//! The host's own functions that are not tools: `beforeTool` and `onSignIn`.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering};

use errand_api::{Error, ErrorCode, Gate, OpenBrowser, Result};
use parking_lot::Mutex;
use serde_json::{Value, json};
use tokio::sync::oneshot;

use crate::outbox::{Message, Outbox};

pub struct Hooks {
    outbox: Arc<Outbox>,
    next: AtomicI64,
    /// Each is told whether its function returned anything but `false`, or what it threw.
    waiting: Mutex<HashMap<i64, oneshot::Sender<Result<bool, String>>>>,
}

impl Hooks {
    pub fn new(outbox: Arc<Outbox>) -> Self {
        Self { outbox, next: AtomicI64::new(0), waiting: Mutex::default() }
    }

    pub fn gate(self: Arc<Self>) -> Gate {
        Arc::new(move |call| Box::pin(self.clone().run("beforeTool", json!(call))))
    }

    pub fn browser(self: Arc<Self>) -> OpenBrowser {
        Arc::new(move |page| {
            let opened = self.clone().run("onSignIn", page.as_str().into());
            Box::pin(async { opened.await.map(drop) })
        })
    }

    pub fn settle(&self, call: i64, outcome: Result<bool, String>) {
        self.waiting.lock().remove(&call).map(|waiting| waiting.send(outcome));
    }

    async fn run(self: Arc<Self>, name: &'static str, argument: Value) -> Result<bool> {
        let (call, (sender, outcome)) = (self.next.fetch_add(1, Ordering::Relaxed), oneshot::channel());
        {
            let mut waiting = self.waiting.lock();
            // Those that were given up, and never returned.
            waiting.retain(|_, sender| !sender.is_closed());
            waiting.insert(call, sender);
        }
        self.outbox.post(&Message::Hook { call, name, argument });
        let outcome = outcome.await.expect("the sender stays in the map until it has sent");
        outcome.map_err(|thrown| Error::new(ErrorCode::Cancelled, format!("{name} threw: {thrown}")))
    }
}
