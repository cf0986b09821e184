//! One open Errand, from its settings to its close.

use std::collections::HashMap;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use errand_api::{
    Admission, Attendance, Errand, ErrorCode, EventKind, Host, Launch, Logs, Result, Settings, Submitted, Task,
    ToolDefinition, from_json,
};
use parking_lot::Mutex;
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::sync::mpsc::UnboundedReceiver;
use tokio_util::task::{AbortOnDropHandle, TaskTracker};

use crate::calls::Calls;
use crate::children::{self, Children};
use crate::hooks::Hooks;
use crate::outbox::{Message, Outbox};
use crate::queries::{self, Query};

const CLOSE_WAIT: Duration = Duration::from_secs(1);

/// Mirrored by `CoreRequest` in `js/channel.ts`.
#[derive(Deserialize)]
#[serde(rename_all = "snake_case", rename_all_fields = "camelCase")]
enum Request {
    Submit(errand_api::Request),
    Follow {
        thread_id: String,
        user: Option<String>,
        after: Option<u64>,
    },
    /// The task that this request submitted. By thread, it could hit the task that has replaced it.
    Cancel(i64, Intent),
    /// Whether anyone is reading that task's events.
    Attend(i64, bool),
    Respond {
        task: i64,
        id: String,
        answer: Value,
    },
    Listen(bool),
    Spawn {
        call: i64,
        launch: Launch,
    },
    Child(i64, children::Request),
    Query(Query),
    Inspect,
    Close,
}

/// A signal speaks for its own request alone, so it leaves running a task that it only follows.
#[napi_derive::napi(string_enum = "snake_case")]
#[derive(Deserialize, PartialEq)]
#[serde(rename_all = "snake_case")]
pub enum Intent {
    Cancel,
    Abort,
}

/// What the JavaScript thread reaches directly, where waiting in line would be too late.
pub struct Link {
    pub outbox: Arc<Outbox>,
    pub calls: Arc<Calls>,
    /// By the id of the request that submitted each.
    tasks: Mutex<HashMap<i64, Followed>>,
    pub hooks: Arc<Hooks>,
    /// For each thread that the executor starts.
    pub logs: Arc<OnceLock<Logs>>,
}

struct Followed {
    task: Arc<Task>,
    is_guest: bool,
    /// A new task has it, since JavaScript may not have had its turn to start reading.
    attendance: Option<Attendance>,
}

impl Link {
    pub fn new(outbox: Arc<Outbox>) -> Self {
        Self {
            calls: Arc::new(Calls::new(outbox.clone())),
            hooks: Arc::new(Hooks::new(outbox.clone())),
            outbox,
            tasks: Mutex::default(),
            logs: Arc::default(),
        }
    }

    fn find(&self, id: i64) -> Option<(Arc<Task>, bool)> {
        self.tasks.lock().get(&id).map(|it| (it.task.clone(), it.is_guest))
    }

    /// Sends the task's events as those of request `id`, and returns the reply to that.
    fn relay(self: Arc<Self>, id: i64, task: Arc<Task>, admission: Admission, is_guest: bool) -> Value {
        self.tasks.lock().insert(id, Followed { task: task.clone(), is_guest, attendance: Some(task.attend()) });
        let missed = task.observe(move |event| {
            let mut tasks = self.tasks.lock();
            let is_wanted = if let EventKind::Done { .. } = event.kind {
                tasks.remove(&id).is_some()
            } else {
                tasks.contains_key(&id)
            };
            if is_wanted {
                self.outbox.post(&Message::Event { id, event });
            }
            is_wanted
        });
        json!({ "threadId": task.thread_id(), "admission": admission, "missed": missed })
    }

    /// Says whether the task was found.
    pub fn cancel(&self, id: i64, intent: Intent) -> bool {
        let Some((task, is_guest)) = self.find(id) else { return false };
        if is_guest && intent == Intent::Abort {
            self.tasks.lock().remove(&id);
            self.outbox.post(&Message::Event { id, event: &task.farewell() });
        } else {
            task.cancel();
        }
        true
    }
}

struct Session {
    errand: Arc<Errand>,
    link: Arc<Link>,
    children: Children,
    is_replica: bool,
    unanswered: TaskTracker,
    has_listeners: Arc<AtomicBool>,
    /// Its address, and what serves it.
    inspector: Mutex<Option<(String, AbortOnDropHandle<()>)>>,
}

pub async fn run(
    settings: String,
    tools: String,
    hooks: Vec<String>,
    requests: UnboundedReceiver<(i64, String)>,
    link: Arc<Link>,
) {
    let outbox = link.outbox.clone();
    tokio::spawn(async move { outbox.pump().await });
    if let Err(error) = serve(&settings, &tools, &hooks, requests, &link).await {
        link.outbox.reply(0, Err(error));
    }
    link.outbox.flush();
}

/// Fails only in opening.
async fn serve(
    settings: &str,
    tools: &str,
    hooks: &[String],
    mut requests: UnboundedReceiver<(i64, String)>,
    link: &Arc<Link>,
) -> Result<()> {
    let settings: Settings = from_json(settings, ErrorCode::InvalidOptions)?;
    let tools: Vec<ToolDefinition> = from_json(tools, ErrorCode::InvalidOptions).map_err(|mut error| {
        error.message.insert_str(0, "tools");
        error
    })?;
    let logs = Logs::open(&settings.data_dir)?;
    let _logs = link.logs.get_or_init(|| logs).use_on_this_thread();
    let has = |hook: &str| hooks.iter().any(|given| given == hook);
    let host = Host {
        tools: tools.into_iter().map(|definition| link.calls.tool(definition)).collect(),
        gate: has("beforeTool").then(|| link.hooks.clone().gate()),
        browser: has("onSignIn").then(|| link.hooks.clone().browser()),
        ship_to: None,
    };
    let is_replica = settings.fleet.is_some();
    let errand = Arc::new(Errand::open(settings, host).await?);
    let (children, unanswered, has_listeners, inspector) = Default::default();
    let session = Session { errand, link: link.clone(), children, is_replica, unanswered, has_listeners, inspector };
    let (outbox, has_listeners) = (link.outbox.clone(), session.has_listeners.clone());
    session.errand.observe(move |event| {
        if has_listeners.load(Ordering::Relaxed) {
            outbox.post(&Message::Broadcast { event });
        }
        true
    });
    link.outbox.reply(0, Ok(Value::Null));

    while let Some((id, request)) = requests.recv().await {
        let request = from_json(&request, ErrorCode::InvalidInput);
        // What was sent before this is still answered.
        if let Ok(Request::Close) = request {
            requests.close();
        }
        if let Some(outcome) = async { session.handle(id, request?).await }.await.transpose() {
            link.outbox.reply(id, outcome);
        }
    }
    session.errand.close().await;
    session.unanswered.close();
    session.unanswered.wait().await;
    Ok(())
}

impl Session {
    /// `None` if the answer comes later.
    async fn handle(&self, id: i64, request: Request) -> Result<Option<Value>> {
        let (errand, link) = (self.errand.clone(), self.link.clone());
        match request {
            // In its turn, so that a cancellation which was sent after it cannot overtake it.
            Request::Submit(request) if !self.is_replica => return submit(errand, link, id, request).await.map(Some),
            Request::Submit(request) => return self.answer_later(id, submit(errand, link, id, request)),
            Request::Follow { thread_id, user, after } => {
                return self.answer_later(id, async move {
                    let task = errand.follow(&thread_id, user.as_deref(), after).await?;
                    Ok(link.relay(id, task, Admission::AlreadyRunning, true))
                });
            }
            Request::Query(query) => {
                return self.answer_later(id, async move { queries::answer(&errand, query).await });
            }
            Request::Inspect => return Ok(Some(self.inspect().await?.into())),
            Request::Spawn { call, launch } => {
                self.children.spawn(id, launch, link.calls.scope(call)?, link.outbox.clone());
                return Ok(None);
            }
            // A read may wait until the child is stopped, so `close` must not wait for it.
            Request::Child(child, request) => {
                let answer = self.children.handle(child, request);
                tokio::spawn(async move { link.outbox.reply(id, answer.await) });
                return Ok(None);
            }
            Request::Cancel(task, intent) => _ = link.cancel(task, intent),
            Request::Attend(task, is_on) => {
                link.tasks.lock().entry(task).and_modify(|it| it.attendance = is_on.then(|| it.task.attend()));
            }
            Request::Respond { task, id: question, answer } => {
                let task = link.find(task).ok_or_else(Task::not_asking)?.0;
                return self.answer_later(id, async move { Ok(json!(errand.respond(&task, question, answer).await?)) });
            }
            Request::Listen(is_on) => self.has_listeners.store(is_on, Ordering::Relaxed),
            Request::Close => {
                self.inspector.lock().take();
                // What was asked before gets a moment to be answered, and then fails.
                self.unanswered.close();
                let _ = tokio::time::timeout(CLOSE_WAIT, self.unanswered.wait()).await;
                errand.close().await;
            }
        }
        Ok(Some(Value::Null))
    }

    fn answer_later(
        &self,
        id: i64,
        work: impl Future<Output = Result<Value>> + Send + 'static,
    ) -> Result<Option<Value>> {
        let outbox = self.link.outbox.clone();
        self.unanswered.spawn(async move { outbox.reply(id, work.await) });
        Ok(None)
    }

    async fn inspect(&self) -> Result<String> {
        if let Some((url, _)) = &*self.inspector.lock() {
            return Ok(url.clone());
        }
        let (url, serving) =
            errand_web::listen(self.errand.clone(), errand_web::INSPECTOR, 0, Default::default()).await?;
        *self.inspector.lock() = Some((url.clone(), AbortOnDropHandle::new(tokio::spawn(serving))));
        Ok(url)
    }
}

async fn submit(errand: Arc<Errand>, link: Arc<Link>, id: i64, request: errand_api::Request) -> Result<Value> {
    let (task, Submitted { admission, .. }) = errand.submit(request).await?;
    Ok(link.relay(id, task, admission, admission == Admission::Duplicate))
}
