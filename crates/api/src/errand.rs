use std::path::{Path, PathBuf};
use std::sync::Arc;

use errand_guard::{Find, Secrets};
use errand_market::{CatalogInfo, Checked, Market, Place, off_thread};
use errand_model::{Model, ModelSettings};
use errand_net::{Error, ErrorCode, Http, Result};
use errand_process::McpServers;
use errand_runtime::{
    Config, Event, Gate, Request, Runtime, Scope, Status, Task, TaskStatus, ThreadKey, Tool, Toolkit,
};
use errand_shop::{Preferences, Shop};
use errand_vault::{KeyRef, Keyring, OpenBrowser, Recipient};
use futures_util::{StreamExt, TryStreamExt, stream};
use serde_json::{Value, json};

use crate::models::Downloading;
use crate::{ConfigFile, EventFeed, Settings, Submitted, create_data_dir};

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
    mcp: McpServers,
    /// It owns a local model's process.
    pub(crate) scope: Scope,
    pub(crate) downloading: Downloading,
    /// As opened. The runtime has the current model and budget, and the shop the current market.
    pub(crate) settings: Settings,
}

impl Errand {
    /// Tasks run on the Tokio runtime that this is called on.
    pub async fn open(settings: Settings, Host { mut tools, gate, browser, ship_to }: Host) -> Result<Self> {
        let http = settings.http()?;
        let scope = Scope::default();
        let model = settings.model.clone().map(|model| settings.open_model(model, &http, &scope)).transpose()?;
        create_data_dir(&settings.data_dir)?;
        let shop = Shop::new(settings.open_market()?, ship_to);
        let (mcp, mcp_tools) = McpServers::open(&settings.mcp.clone().unwrap_or_default(), &http, browser).await?;
        tools.extend(mcp_tools);
        let config = Config {
            data_dir: settings.data_dir.clone(),
            system: settings.system.clone(),
            toolkit: settings.shopping.then(|| Box::new(shop.clone()) as Box<dyn Toolkit>),
            limits: settings.limits,
            queue: settings.queue,
            budget: settings.budget,
            skips_filter: settings.filter == Some(false),
            redacts_internals: settings.redact.and_then(|redact| redact.internal).unwrap_or(settings.shopping),
            gate,
            model,
            tools,
        };
        match Runtime::open(config).await {
            Ok(runtime) => Ok(Self { runtime, shop, http, mcp, scope, downloading: Default::default(), settings }),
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

    /// The shopping assistant, as its user last set it up.
    pub async fn open_saved(data_dir: &Path) -> Result<Self> {
        Self::open(ConfigFile::read(data_dir)?.settings()?, Host::default()).await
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
        // It would be taken for the computer's own user.
        if user == Some("") {
            return Err(Error::new(ErrorCode::InvalidInput, "user must not be empty."));
        }
        Ok(Preferences::of(user, &self.settings.data_dir))
    }

    pub fn feed(&self) -> EventFeed {
        EventFeed::new(&self.runtime)
    }

    /// The [`Settings`] in force, with secrets redacted.
    pub fn settings(&self) -> Value {
        let market = Some(self.market().settings().clone()).filter(|market| json!(market) != json!({}));
        let (model, budget) = (self.model_settings(), self.runtime.budget());
        let mut dump = json!(Settings { model, market, budget, ..self.settings.clone() });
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
        self.runtime.delete_thread(&ThreadKey::new(thread_id, user)).await
    }

    /// Cancels every task, and returns once each has recorded its end and every process is gone.
    pub async fn close(&self) {
        self.runtime.close().await;
        self.mcp.close().await;
        self.scope.end().await;
    }

    /// Checks every watch, each in a slot of the heavy pool. No model is called.
    pub async fn check_watches(&self) -> Result<Vec<Checked>> {
        let check = |watch| async move { self.runtime.in_heavy_pool(self.market().check_watch(&watch)).await };
        let checks =
            stream::iter(self.market().watches().await?).map(check).buffered(self.settings.queue.heavy.get() as usize);
        Ok(checks.try_collect::<Vec<_>>().await?.into_iter().flatten().collect())
    }

    pub(crate) async fn catalogs(&self) -> Result<Vec<CatalogInfo>> {
        let catalog = self.market().catalog().clone();
        off_thread(move || catalog.list()).await
    }

    /// Takes effect from the next task, and is saved for the next start. A key given as a string is never in the file:
    /// it goes to the keyring if `saves_key`, and otherwise stays in memory.
    pub(crate) async fn set_model(
        &self,
        settings: Option<ModelSettings>,
        keeps_key: bool,
        saves_key: bool,
    ) -> Result<()> {
        let mut file = self.config()?;
        let mut model = None;
        match settings {
            None => file.set("model", None)?,
            Some(mut settings) => {
                if settings.is_local() {
                    settings.name = self.library().name_to_keep(&settings.name)?;
                }
                let mut key = if keeps_key { self.key_for(&settings)? } else { settings.api_key.take() };
                let mut stored = json!(ModelSettings { api_key: None, ..settings.clone() });
                settings.base_url.iter().for_each(|url| stored["baseUrl"] = url.expose().into());
                // Through the file, so that what a screen was shown redacted gets its value back.
                file.set("model", Some(stored))?;
                settings = file.settings()?.model.unwrap_or(settings);
                let endpoint = settings.endpoint()?;
                if let Some(KeyRef::Memory(value)) = key.as_ref().filter(|_| saves_key) {
                    self.http.check_can_carry_key(&endpoint)?;
                    let keyring = endpoint.origin().ascii_serialization().replace(['[', ']'], "");
                    Keyring::system().set(&keyring, value.clone(), Some(Recipient::Service(&endpoint))).await?;
                    key = Some(KeyRef::Keyring { keyring });
                }
                file.set(
                    "model.apiKey",
                    key.as_ref().filter(|key| !matches!(key, KeyRef::Memory(_))).map(|key| json!(key)),
                )?;
                let settings = ModelSettings { api_key: key, ..settings };
                model = Some(self.settings.open_model(settings, &self.http, &self.scope)?);
            }
        }
        file.reread_around("model")?;
        file.save()?;
        // A new one would have to be loaded again.
        let is_running = |it: &Model| it.settings().is_local() && json!(it.settings()) == json!(self.model_settings());
        if model.as_ref().is_some_and(is_running) { Ok(()) } else { self.runtime.set_model(model) }
    }

    /// The key in use, which stays with the service that it was given for.
    fn key_for(&self, next: &ModelSettings) -> Result<Option<KeyRef>> {
        match self.model_settings() {
            Some(current) if current.endpoint()?.origin() == next.endpoint()?.origin() => Ok(current.api_key),
            _ => Err(Error::new(ErrorCode::InvalidOptions, "The address has changed. Enter the key for the new one.")),
        }
    }
}
