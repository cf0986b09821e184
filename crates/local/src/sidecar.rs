//! Keeps `errand-infer` running while it is needed.

use std::num::NonZeroU32;
use std::sync::Arc;
use std::time::Duration;

use errand_model::{Lease, Server};
use errand_net::{Error, ErrorCode, Result};
use errand_process::{Child, Exit, Launch};
use errand_runtime::Scope;
use futures_util::future::BoxFuture;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;
use tokio::sync::{Mutex, watch};
use tokio::time::timeout;
use ts_rs::TS;

use crate::Library;

const PROGRAM: &str = "errand-infer";
/// From our own program: in a checkout or on Windows, in a .deb, and in a macOS app.
const FOLDERS: [&str; 3] = ["", "../lib/Errand", "../Resources"];
const IDLE_MS: u32 = 600_000;
/// A broken connection is noticed a moment before the exit that broke it.
const EXIT_WAIT: Duration = Duration::from_secs(2);
/// Windows' exit code for an illegal instruction.
const ILLEGAL_INSTRUCTION: u32 = 0xC000_001D;

/// How a local model is run.
#[skip_serializing_none]
#[derive(Clone, Debug, Default, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
#[ts(optional_fields)]
pub struct InferSettings {
    /// The path of `errand-infer`. Default: beside the program, where an installer put it, or else on PATH.
    pub command: Option<String>,
    /// It is stopped once it has not been used for this long. Default 600,000.
    pub idle_ms: Option<NonZeroU32>,
    /// Default: the processor's cores.
    pub threads: Option<NonZeroU32>,
}

pub struct Sidecar {
    library: Library,
    model: String,
    window: usize,
    settings: InferSettings,
    scope: Scope,
    latest: Mutex<Option<Arc<Run>>>,
}

/// One life of the program.
struct Run {
    child: Child,
    token: String,
    report: watch::Sender<Report>,
    /// How many leases there are. `None` once it has been let go.
    users: watch::Sender<Option<usize>>,
}

/// A line of the program's output.
#[derive(Clone, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Report {
    Loading(f64),
    Port(u16),
    Failed(String),
}

struct Hold(Arc<Run>);

impl Sidecar {
    /// Nothing starts until a lease is asked for. The program goes when this is dropped, or when `scope` ends.
    pub fn new(library: Library, model: String, window: usize, settings: InferSettings, scope: &Scope) -> Self {
        Self { library, model, window, settings, scope: scope.part(), latest: Mutex::default() }
    }

    async fn hold(&self) -> Result<Hold> {
        let mut latest = self.latest.lock().await;
        if let Some(run) = &*latest {
            match Hold::of(run) {
                Some(hold) => return Ok(hold),
                // Memory may not have room for the model twice.
                None => _ = run.child.wait().await,
            }
        }
        let run = Arc::new(self.start().await?);
        let idle = Duration::from_millis(self.settings.idle_ms.map_or(IDLE_MS, NonZeroU32::get).into());
        self.scope.cleanups.spawn(latest.insert(run.clone()).clone().attend(idle));
        Ok(Hold(run))
    }

    async fn start(&self) -> Result<Run> {
        let token = uuid::Uuid::new_v4().simple().to_string();
        errand_guard::remember(&token);
        let mut args = vec![self.library.path_of(&self.model)?.display().to_string()];
        args.push(format!("--context={}", self.window));
        args.extend(self.settings.threads.map(|threads| format!("--threads={threads}")));
        let command = self.settings.command.clone().unwrap_or_else(default_command);
        let launch =
            Launch { command, args, env: [("ERRAND_INFER_TOKEN".into(), token.clone())].into(), ..Launch::default() };
        let child = Child::spawn(&launch, &self.scope).await.map_err(|error| {
            let message = format!("A local model needs {PROGRAM}. Put it on PATH, or give its path in infer.command.");
            Error::new(ErrorCode::ProcessFailed, message).caused_by(&error)
        })?;
        Ok(Run { child, token, report: watch::Sender::new(Report::Loading(0.0)), users: watch::Sender::new(Some(1)) })
    }
}

impl Drop for Sidecar {
    fn drop(&mut self) {
        self.scope.ended.cancel();
    }
}

impl Server for Sidecar {
    fn lease<'a>(&'a self, on_loading: &'a mut (dyn FnMut(f64) + Send)) -> BoxFuture<'a, Result<Lease>> {
        Box::pin(async move {
            let hold = self.hold().await?;
            let (run, mut has_waited) = (hold.0.clone(), false);
            let mut reports = run.report.subscribe();
            let port = loop {
                let report = reports.borrow_and_update().clone();
                match report {
                    Report::Port(port) => break port,
                    Report::Loading(done) if done < 1.0 => on_loading(done),
                    Report::Loading(_) | Report::Failed(_) => {}
                }
                has_waited = true;
                tokio::select! {
                    biased;
                    _ = reports.changed() => {}
                    () = run.let_go() => return Err(run.failure(run.child.wait().await)),
                }
            };
            if has_waited {
                on_loading(1.0);
            }
            let endpoint = format!("http://127.0.0.1:{port}/v1/chat/completions").parse().expect("this is a URL");
            Ok(Lease { endpoint, token: run.token.clone().into(), hold: Box::new(hold) })
        })
    }

    fn cause_of_death(&self) -> BoxFuture<'_, Option<Error>> {
        Box::pin(async move {
            let run = self.latest.lock().await.clone()?;
            Some(run.failure(timeout(EXIT_WAIT, run.child.wait()).await.ok()?))
        })
    }
}

impl Run {
    /// Passes on its reports, and stops it once it has been idle.
    async fn attend(self: Arc<Self>, idle: Duration) {
        tokio::select! {
            () = self.read_reports() => {}
            () = self.retire_when_idle(idle) => tracing::info!("the local model is idle, and is stopped"),
        }
        self.users.send_replace(None);
        self.child.stop();
    }

    /// Until the program has ended.
    async fn read_reports(&self) {
        let (mut unread, mut from) = (String::new(), 0);
        while let Some(chunk) = self.child.read(from).await {
            (unread, from) = (unread + &chunk.text, chunk.next);
            let lines: String = unread.drain(..unread.rfind('\n').map_or(0, |end| end + 1)).collect();
            lines.lines().flat_map(serde_json::from_str).for_each(|report| _ = self.report.send_replace(report));
        }
    }

    async fn retire_when_idle(&self, idle: Duration) {
        let mut users = self.users.subscribe();
        loop {
            let _ = users.wait_for(|count| *count == Some(0)).await;
            let stayed_idle = timeout(idle, users.changed()).await.is_err();
            if stayed_idle && self.users.send_if_modified(|count| count.take_if(|count| *count == 0).is_some()) {
                return;
            }
        }
    }

    async fn let_go(&self) {
        let _ = self.users.subscribe().wait_for(Option::is_none).await;
    }

    /// Only a crash is worth another try, and so only that is a fault of transport.
    fn failure(&self, Exit { code, signal, stderr, .. }: &Exit) -> Error {
        let how = signal.clone().or(code.map(|code| format!("exit code {code}"))).unwrap_or("no exit code".into());
        let is_illegal = how == "SIGILL" || code.is_some_and(|code| code as u32 == ILLEGAL_INSTRUCTION);
        let (code, message) = match &*self.report.borrow() {
            _ if is_illegal => (
                ErrorCode::ProcessFailed,
                "A local model cannot run on this processor, which lacks an instruction that it needs.".into(),
            ),
            Report::Failed(message) => (ErrorCode::ProcessFailed, message.clone()),
            Report::Loading(_) if signal.is_none() => {
                (ErrorCode::ProcessFailed, format!("{PROGRAM} could not start ({how})."))
            }
            _ => (ErrorCode::Transport, format!("The local model stopped ({how}). Memory may have run out.")),
        };
        let error = Error::new(code, message);
        tracing::warn!(%error, "the local model ended");
        match stderr.lines().find(|line| line.contains("error")) {
            Some(line) => error.caused_by(&std::io::Error::other(line.trim())),
            None => error,
        }
    }
}

impl Hold {
    fn of(run: &Arc<Run>) -> Option<Self> {
        let add = |count: &mut Option<usize>| count.as_mut().map(|count| *count += 1).is_some();
        (!run.child.has_ended() && run.users.send_if_modified(add)).then(|| Self(run.clone()))
    }
}

impl Drop for Hold {
    fn drop(&mut self) {
        self.0.users.send_modify(|count| *count = count.map(|count| count - 1));
    }
}

fn default_command() -> String {
    let name = format!("{PROGRAM}{}", std::env::consts::EXE_SUFFIX);
    let own = std::env::current_exe().unwrap_or_default();
    let found =
        FOLDERS.iter().map(|folder| own.with_file_name("").join(folder).join(&name)).find(|path| path.is_file());
    found.map_or(PROGRAM.into(), |path| path.display().to_string())
}
