//! One open Errand, from its settings to its close.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use errand_api::{
    Admission, Attendance, Errand, ErrorCode, EventKind, Host, Launch, Logs, Result, Role, Settings, StatedPreference,
    Task, ToolDefinition, from_json,
};
use parking_lot::Mutex;
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::sync::mpsc::UnboundedReceiver;
use tokio_util::task::AbortOnDropHandle;

use crate::calls::Calls;
use crate::children::{self, Children};
use crate::hooks::Hooks;
use crate::outbox::{Message, Outbox};

/// Mirrored by `CoreRequest` in `js/channel.ts`.
#[derive(Deserialize)]
#[serde(rename_all = "snake_case", rename_all_fields = "camelCase")]
enum Request {
    Submit(errand_api::Request),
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
    DeleteThread {
        thread_id: String,
        user: Option<String>,
    },
    Preferences {
        user: Option<String>,
    },
    SetPreference {
        preference: StatedPreference,
        user: Option<String>,
    },
    ForgetPreference {
        id: u32,
        user: Option<String>,
    },
    Inspect,
    Settings,
    Status,
    Close,
}

/// A signal speaks for its own request alone, so it leaves the original of a duplicate running.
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
}

struct Followed {
    task: Arc<Task>,
    admission: Admission,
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
        }
    }

    fn find(&self, id: i64) -> Option<(Arc<Task>, Admission)> {
        self.tasks.lock().get(&id).map(|it| (it.task.clone(), it.admission))
    }

    /// Says whether the task was found.
    pub fn cancel(&self, id: i64, intent: Intent) -> bool {
        let Some((task, admission)) = self.find(id) else { return false };
        if admission == Admission::Duplicate && intent == Intent::Abort {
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
    let _logs = Logs::open(&settings.data_dir)?.use_on_this_thread();
    let has = |hook: &str| hooks.iter().any(|given| given == hook);
    let host = Host {
        tools: tools.into_iter().map(|definition| link.calls.tool(definition)).collect(),
        gate: has("beforeTool").then(|| link.hooks.clone().gate()),
        browser: has("onSignIn").then(|| link.hooks.clone().browser()),
        ship_to: None,
    };
    let errand = Arc::new(Errand::open(settings, host).await?);
    let (children, has_listeners, inspector) = Default::default();
    let session = Session { errand, link: link.clone(), children, has_listeners, inspector };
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
    Ok(())
}

impl Session {
    /// `None` if the answer comes later.
    async fn handle(&self, id: i64, request: Request) -> Result<Option<Value>> {
        let outbox = &self.link.outbox;
        match request {
            Request::Submit(request) => return self.submit(id, request).await.map(Some),
            Request::Inspect => return Ok(Some(self.inspect().await?.into())),
            Request::Settings => return Ok(Some(self.errand.settings())),
            Request::Status => return Ok(Some(json!(self.errand.status().await?))),
            Request::Preferences { user } => {
                return Ok(Some(json!(self.errand.preferences(user.as_deref())?.list().await?)));
            }
            Request::SetPreference { preference, user } => {
                return Ok(Some(json!(self.errand.preferences(user.as_deref())?.set(preference).await?)));
            }
            Request::ForgetPreference { id, user } => self.errand.preferences(user.as_deref())?.forget(id).await?,
            Request::Spawn { call, launch } => {
                self.children.spawn(id, launch, self.link.calls.scope(call)?, outbox.clone());
                return Ok(None);
            }
            Request::Child(child, request) => {
                let (answer, outbox) = (self.children.handle(child, request), outbox.clone());
                tokio::spawn(async move { outbox.reply(id, answer.await) });
                return Ok(None);
            }
            Request::Cancel(task, intent) => _ = self.link.cancel(task, intent),
            Request::Attend(task, is_on) => {
                self.link.tasks.lock().entry(task).and_modify(|it| it.attendance = is_on.then(|| it.task.attend()));
            }
            Request::Respond { task, id, answer } => {
                self.link.find(task).ok_or_else(Task::not_asking)?.0.respond(&id, &answer)?
            }
            Request::Listen(is_on) => self.has_listeners.store(is_on, Ordering::Relaxed),
            Request::DeleteThread { thread_id, user } => self.errand.delete_thread(&thread_id, user.as_deref()).await?,
            Request::Close => {
                self.inspector.lock().take();
                self.errand.close().await
            }
        }
        Ok(Some(Value::Null))
    }

    async fn inspect(&self) -> Result<String> {
        if let Some((url, _)) = &*self.inspector.lock() {
            return Ok(url.clone());
        }
        let (url, serving) = errand_web::listen(self.errand.clone(), Role::Inspector, 0, Default::default()).await?;
        *self.inspector.lock() = Some((url.clone(), AbortOnDropHandle::new(tokio::spawn(serving))));
        Ok(url)
    }

    async fn submit(&self, id: i64, request: errand_api::Request) -> Result<Value> {
        let (task, submitted) = self.errand.submit(request).await?;
        let link = self.link.clone();
        link.tasks.lock().insert(
            id,
            Followed { task: task.clone(), admission: submitted.admission, attendance: Some(task.attend()) },
        );
        task.observe(move |event| {
            link.outbox.post(&Message::Event { id, event });
            if let EventKind::Done { .. } = event.kind {
                link.tasks.lock().remove(&id);
            }
            true
        });
        Ok(json!(submitted))
    }
}
