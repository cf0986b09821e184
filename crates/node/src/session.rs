//! One open Errand, from its settings to its close.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use errand_api::{Errand, ErrorCode, EventKind, Result, Task, ToolDefinition, from_json};
use parking_lot::Mutex;
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::sync::mpsc::UnboundedReceiver;

use crate::calls::Calls;
use crate::outbox::{Message, Outbox};

/// Mirrored by `CoreRequest` in `js/channel.ts`.
#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Request {
    Submit(errand_api::Request),
    /// The task that this request submitted. By thread, it could hit the task that has replaced it.
    Cancel(i64),
    Listen(bool),
    Settings,
    Close,
}

struct Session {
    errand: Errand,
    outbox: Arc<Outbox>,
    tasks: Arc<Mutex<HashMap<i64, Arc<Task>>>>,
    has_listeners: Arc<AtomicBool>,
}

pub async fn run(
    settings: String,
    tools: String,
    mut requests: UnboundedReceiver<(i64, String)>,
    outbox: Arc<Outbox>,
    calls: Arc<Calls>,
) {
    let pump = outbox.clone();
    tokio::spawn(async move { pump.pump().await });
    match Session::open(&settings, &tools, &outbox, &calls).await {
        Ok(session) => {
            reply(&outbox, 0, Ok(Value::Null));
            while let Some((id, request)) = requests.recv().await {
                let request = from_json(&request, ErrorCode::InvalidInput);
                // What was sent before this is still answered.
                if let Ok(Request::Close) = request {
                    requests.close();
                }
                let outcome = async { session.handle(id, request?).await };
                reply(&outbox, id, outcome.await);
            }
            session.errand.close().await;
        }
        Err(error) => reply(&outbox, 0, Err(error)),
    }
    outbox.flush();
}

fn reply(outbox: &Outbox, id: i64, outcome: Result<Value>) {
    outbox.post(&outcome.map_or_else(|error| Message::Failure { id, error }, |value| Message::Reply { id, value }));
}

impl Session {
    async fn open(settings: &str, tools: &str, outbox: &Arc<Outbox>, calls: &Arc<Calls>) -> Result<Self> {
        let tools: Vec<ToolDefinition> = from_json(tools, ErrorCode::InvalidOptions).map_err(|mut error| {
            error.message.insert_str(0, "tools");
            error
        })?;
        let tools = tools.into_iter().map(|definition| calls.tool(definition)).collect();
        let errand = Errand::open(from_json(settings, ErrorCode::InvalidOptions)?, tools).await?;
        let session = Self { errand, outbox: outbox.clone(), tasks: Arc::default(), has_listeners: Arc::default() };
        let (outbox, has_listeners) = (outbox.clone(), session.has_listeners.clone());
        session.errand.observe(move |event| {
            if has_listeners.load(Ordering::Relaxed) {
                outbox.post(&Message::Broadcast { event });
            }
            true
        });
        Ok(session)
    }

    async fn handle(&self, id: i64, request: Request) -> Result<Value> {
        match request {
            Request::Submit(request) => return self.submit(id, request),
            Request::Settings => return Ok(json!(self.errand.settings())),
            Request::Cancel(task) => self.tasks.lock().get(&task).into_iter().for_each(|task| task.cancel()),
            Request::Listen(is_on) => self.has_listeners.store(is_on, Ordering::Relaxed),
            Request::Close => self.errand.close().await,
        }
        Ok(Value::Null)
    }

    fn submit(&self, id: i64, request: errand_api::Request) -> Result<Value> {
        let (task, submitted) = self.errand.submit(request)?;
        let (outbox, tasks) = (self.outbox.clone(), self.tasks.clone());
        tasks.lock().insert(id, task.clone());
        task.observe(move |event| {
            outbox.post(&Message::Event { id, event });
            if let EventKind::Done { .. } = event.kind {
                tasks.lock().remove(&id);
            }
            true
        });
        Ok(json!(submitted))
    }
}
