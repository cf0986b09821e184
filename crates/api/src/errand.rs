use std::path::{Path, PathBuf};
use std::sync::Arc;

use errand_guard::{Find, Secrets};
use errand_market::{Market, Place};
use errand_model::ModelSettings;
use errand_net::{Http, Result};
use errand_process::McpServers;
use errand_runtime::{
    Config, Event, Gate, Request, Runtime, Scope, Status, Task, TaskStatus, ThreadKey, ThreadSummary, ThreadView, Tool,
    Toolkit, Whose,
};
use errand_shop::{Preferences, Shop};
use errand_vault::OpenBrowser;
use futures_util::future::{BoxFuture, OptionFuture};
use serde_json::{Value, json};
use tokio_util::task::TaskTracker;

use crate::imports::Upload;
use crate::models::Downloading;
use crate::sign_in::SigningIn;
use crate::{ConfigFile, EventFeed, Role, Settings, Submitted, create_data_dir};

/// What a host brings.
#[derive(Default)]
pub struct Host {
    pub tools: Vec<Tool>,
    pub gate: Option<Gate>,
    /// Without one, an MCP server that needs a sign-in is an error.
    pub browser: Option<OpenBrowser>,
    /// A place that was given for this run, which outranks a preference.
    pub ship_to: Option<Place>,
}

pub struct Errand {
    pub(crate) runtime: Runtime,
    shop: Shop,
    pub(crate) http: Http,
    pub(crate) hosts_tools: Vec<Tool>,
    pub(crate) mcp: McpServers,
    pub(crate) mcp_starting: TaskTracker,
    /// It owns a local model's process.
    pub(crate) scope: Scope,
    pub(crate) downloading: Downloading,
    pub(crate) signing_in: SigningIn,
    pub(crate) upload: Upload,
    /// As opened. The runtime has the current model and budget, the shop the market, and `mcp` the servers.
    pub(crate) settings: Settings,
}

impl Errand {
    /// Tasks run on the Tokio runtime that this is called on.
    pub fn open(settings: Settings, host: Host) -> BoxFuture<'static, Result<Self>> {
        // Boxed, or each crate that awaits it would compile a copy.
        Box::pin(Self::assemble(settings, host))
    }

    async fn assemble(settings: Settings, Host { tools, gate, browser, ship_to }: Host) -> Result<Self> {
        let http = settings.http()?;
        let scope = Scope::default();
        let model = settings.model.clone().map(|model| settings.open_model(model, &http, &scope)).transpose()?;
        create_data_dir(&settings.data_dir)?;
        let shop = Shop::new(settings.open_market()?, ship_to);
        let mcp = McpServers::new(&settings.mcp.clone().unwrap_or_default(), &http, browser);
        let mut config = Config {
            data_dir: settings.data_dir.clone(),
            system: settings.system.clone(),
            toolkit: settings.shopping.then(|| Box::new(shop.clone()) as Box<dyn Toolkit>),
            limits: settings.limits,
            queue: settings.queue,
            budget: settings.budget,
            skips_filter: settings.filter == Some(false),
            redacts_internals: settings.redact.and_then(|redact| redact.internal).unwrap_or(settings.shopping),
            fleet: None,
            gate,
            model,
            tools: tools.clone(),
        };
        let opening = async {
            config.tools.extend(mcp.tools().await?);
            config.fleet = OptionFuture::from(settings.fleet.as_ref().map(errand_fleet::join)).await.transpose()?;
            Runtime::open(config).await
        };
        match opening.await {
            Ok(runtime) => {
                let (mcp_starting, downloading, signing_in, upload) = Default::default();
                let errand = Self {
                    runtime,
                    shop,
                    http,
                    hosts_tools: tools,
                    mcp,
                    mcp_starting,
                    scope,
                    downloading,
                    signing_in,
                    upload,
                    settings,
                };
                errand.runtime.share_breakers(errand.breakers());
                Ok(errand)
            }
            Err(error) => {
                mcp.close().await;
                Err(error)
            }
        }
    }

    /// For looking into a data folder, whatever the state of its settings.
    pub async fn open_folder(data_dir: PathBuf) -> Result<Self> {
        Self::open(Settings { data_dir, shopping: true, ..Settings::default() }, Host::default()).await
    }

    /// The shopping assistant, as its user last set it up. Its MCP servers start in the background, and one that fails
    /// is left out, since it is on a screen that the user mends it.
    pub async fn open_for_screen(data_dir: &Path) -> Result<Arc<Self>> {
        let mut settings = ConfigFile::read(data_dir)?.settings()?;
        let servers = settings.mcp.take().unwrap_or_default();
        let errand = Arc::new(Self::open(settings, Host::default()).await?);
        for (name, server) in &servers {
            errand.mcp.set(name, Some(server)).await;
        }
        errand.start_mcp_servers();
        Ok(errand)
    }

    pub async fn submit(&self, request: Request) -> Result<(Arc<Task>, Submitted)> {
        let (task, admission) = self.runtime.submit(request).await?;
        let submitted = Submitted { thread_id: task.thread_id().into(), admission };
        Ok((task, submitted))
    }

    /// Calls `observer` with every task's events from now on, until it returns false. It must not block.
    pub fn observe(&self, observer: impl FnMut(&Event) -> bool + Send + 'static) {
        self.runtime.observe(observer);
    }

    pub async fn status(&self) -> Result<Status> {
        self.runtime.status().await
    }

    /// The tasks of every process that uses the data folder.
    pub async fn tasks_anywhere(&self) -> Result<Vec<TaskStatus>> {
        self.runtime.tasks_anywhere().await
    }

    /// Cancels a thread's task in whichever process has it, and waits for its end. Says whether there was one.
    pub async fn cancel_anywhere(&self, thread_id: &str, user: Option<&str>) -> Result<bool> {
        self.runtime.cancel_anywhere(&ThreadKey::new(thread_id, user)).await
    }

    pub fn preferences(&self, user: Option<&str>) -> Result<Preferences> {
        Ok(Preferences::of(checked(user)?, &self.settings.data_dir))
    }

    /// The user's latest that have all of `words`, newest first.
    pub async fn threads(&self, user: Option<&str>, words: &str, limit: usize) -> Result<Vec<ThreadSummary>> {
        self.runtime.threads(Whose::User(checked(user)?), words, limit).await
    }

    pub async fn thread(&self, thread_id: &str, user: Option<&str>) -> Result<ThreadView> {
        self.runtime.thread(&ThreadKey::new(thread_id, checked(user)?)).await
    }

    /// Up to `limit` of a thread's events whose `seq` is over `after`.
    pub async fn events(&self, thread_id: &str, user: Option<&str>, after: u64, limit: usize) -> Result<Vec<Event>> {
        self.runtime.events(&ThreadKey::new(thread_id, checked(user)?), after, limit).await
    }

    /// Answers a task's question or approval, wherever it runs.
    pub async fn respond(&self, task: &Task, id: String, answer: Value) -> Result<()> {
        self.runtime.respond(task, id, answer).await
    }

    /// The task that had the event `seq`, or else the thread's latest, wherever it runs and though it has ended.
    pub async fn follow(&self, thread_id: &str, user: Option<&str>, seq: Option<u64>) -> Result<Arc<Task>> {
        self.runtime.follow(&ThreadKey::new(thread_id, checked(user)?), seq).await
    }

    pub fn feed(&self, role: Role) -> EventFeed {
        EventFeed::new(&self.runtime, role)
    }

    /// The [`Settings`] in force, with secrets redacted.
    pub fn settings(&self) -> Value {
        let market = Some(self.market().settings().clone()).filter(|market| json!(market) != json!({}));
        let (model, budget) = (self.model_settings(), self.runtime.budget());
        let mcp = Some(self.mcp.settings()).filter(|servers| !servers.is_empty());
        let mut dump = json!(Settings { model, market, budget, mcp, ..self.settings.clone() });
        Secrets.clean_json(&mut dump);
        dump
    }

    pub(crate) fn market(&self) -> Arc<Market> {
        self.shop.market()
    }

    /// Saves a change to the file's market or budget, which then holds from the next task.
    pub(crate) fn apply(&self, file: &ConfigFile) -> Result<()> {
        let settings = file.settings()?;
        let market = settings.open_market()?;
        file.save()?;
        // A new one has forgotten what its sources last said.
        if json!(market.settings()) != json!(self.market().settings()) {
            self.shop.set_market(market);
        }
        self.runtime.set_budget(settings.budget);
        Ok(())
    }

    pub(crate) fn config(&self) -> Result<ConfigFile> {
        ConfigFile::read(&self.settings.data_dir)
    }

    pub fn model_settings(&self) -> Option<ModelSettings> {
        self.runtime.model().map(|model| model.settings().clone())
    }

    /// Removes a thread and its spill files. Fails with `THREAD_BUSY` while it has a task.
    pub async fn delete_thread(&self, thread_id: &str, user: Option<&str>) -> Result<()> {
        self.runtime.delete_thread(&ThreadKey::new(thread_id, checked(user)?)).await
    }

    /// Cancels every task, and returns once each has recorded its end and every process is gone.
    pub async fn close(&self) {
        self.runtime.close().await;
        self.mcp.close().await;
        self.scope.end().await;
        self.upload.lock().take();
    }
}

fn checked(user: Option<&str>) -> Result<Option<&str>> {
    user.map(errand_runtime::checked_id).transpose()
}
