//! Processes that JavaScript tools have started.

use std::collections::HashMap;
use std::sync::Arc;

use errand_api::{Child, Launch, Result, Scope};
use parking_lot::Mutex;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::outbox::{Message, Outbox};

/// Mirrored by `ChildRequest` in `js/channel.ts`.
#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Request {
    Write(String),
    EndInput,
    Read(u64),
    Stop,
}

/// By the id of the request that started each. One stays until its task ends, so that its output can still be read.
#[derive(Clone, Default)]
pub struct Children(Arc<Mutex<HashMap<i64, Arc<Child>>>>);

impl Children {
    /// Answers request `id` with the pid, and later tells of the exit.
    pub fn spawn(&self, id: i64, launch: Launch, scope: Scope, outbox: Arc<Outbox>) {
        let children = self.0.clone();
        scope.cleanups.clone().spawn(async move {
            let child = match Child::spawn(&launch, &scope).await {
                Ok(child) => Arc::new(child),
                Err(error) => return outbox.reply(id, Err(error)),
            };
            children.lock().insert(id, child.clone());
            outbox.reply(id, Ok(child.pid().into()));
            outbox.post(&Message::Exit { id, exit: child.wait().await });
            child.end_input();
            scope.ended.cancelled().await;
            children.lock().remove(&id);
        });
    }

    /// What can be done at once is done before this returns, so that writes keep their order. A child that is gone
    /// takes any request, and has nothing more to read.
    pub fn handle(&self, id: i64, request: Request) -> impl Future<Output = Result<Value>> + use<> {
        let mut reading = None;
        if let Some(child) = self.0.lock().get(&id) {
            match request {
                Request::Write(text) => child.write(text),
                Request::EndInput => child.end_input(),
                Request::Stop => child.stop(),
                Request::Read(from) => reading = Some((child.clone(), from)),
            }
        }
        async move {
            let Some((child, from)) = reading else { return Ok(Value::Null) };
            Ok(json!(child.read(from).await))
        }
    }
}
