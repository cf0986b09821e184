//! Tools whose code is JavaScript.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering};

use errand_api::{Dispatch, Error, ErrorCode, Invocation, Result, Scope, Tool, ToolDefinition};
use parking_lot::Mutex;
use tokio::sync::oneshot;

use crate::outbox::{Message, Outbox};

pub struct Calls {
    outbox: Arc<Outbox>,
    next: AtomicI64,
    waiting: Mutex<HashMap<i64, Waiting>>,
}

struct Waiting {
    result: oneshot::Sender<Result<String>>,
    dispatch: Arc<Dispatch>,
    /// What the call starts lives on to the task's end, unless the call is given up.
    scope: Scope,
}

impl Calls {
    pub fn new(outbox: Arc<Outbox>) -> Self {
        Self { outbox, next: AtomicI64::new(0), waiting: Mutex::default() }
    }

    pub fn tool(self: &Arc<Self>, definition: ToolDefinition) -> Tool {
        let (calls, name) = (self.clone(), Arc::<str>::from(definition.name.as_str()));
        Tool {
            definition,
            execute: Arc::new(move |invocation| {
                let (calls, name) = (calls.clone(), name.clone());
                Box::pin(async move { calls.invoke(&name, invocation).await.map(Into::into) })
            }),
        }
    }

    pub fn begin(&self, call: i64) -> bool {
        self.waiting.lock().get(&call).is_some_and(|waiting| waiting.dispatch.begin())
    }

    /// A result that comes after its call was given up is dropped.
    pub fn settle(&self, call: i64, result: Result<String>) {
        if let Some(waiting) = self.waiting.lock().remove(&call) {
            let _ = waiting.result.send(result);
        }
    }

    pub fn scope(&self, call: i64) -> Result<Scope> {
        let scope = self.waiting.lock().get(&call).map(|waiting| waiting.scope.clone());
        scope
            .ok_or_else(|| Error::new(ErrorCode::ProcessFailed, "A tool can start a process only while its call runs."))
    }

    async fn invoke(
        &self,
        name: &str,
        Invocation { args, call_id, thread, scope, dispatch }: Invocation,
    ) -> Result<String> {
        let call = self.next.fetch_add(1, Ordering::Relaxed);
        let (sender, result) = oneshot::channel();
        dispatch.defer();
        self.waiting.lock().insert(call, Waiting { result: sender, dispatch, scope: scope.part() });
        let _pending = Pending { calls: self, call };
        let (thread_id, user) = (&*thread.id, thread.user.as_deref());
        self.outbox.post(&Message::Invoke { call, name, args: &args, call_id: &call_id, thread_id, user });
        result.await.expect("the sender stays in the map until it has sent, or until this future is dropped")
    }
}

/// Aborts the tool's signal, and stops its processes, if the runtime stops waiting for it.
struct Pending<'a> {
    calls: &'a Calls,
    call: i64,
}

impl Drop for Pending<'_> {
    fn drop(&mut self) {
        if let Some(waiting) = self.calls.waiting.lock().remove(&self.call) {
            waiting.scope.ended.cancel();
            self.calls.outbox.post(&Message::Abort { call: self.call });
        }
    }
}
