//! MCP servers as tools. A server is trusted with nothing, and is started again if it dies.

mod connection;
mod oauth;
mod settings;

use std::collections::{BTreeMap, HashSet};
use std::sync::{Arc, OnceLock};

use connection::Connection;
use errand_guard::{Find, InstructionFilter, Secrets, Sieve};
use errand_net::{Breaker, Error, ErrorCode, Http, Permit, Result, backoff};
use errand_runtime::{Dispatch, Effect, Execute, Invocation, Scope, Tool, ToolDefinition};
use errand_vault::OpenBrowser;
use futures_util::future::{OptionFuture, join_all, try_join_all};
use oauth::Authority;
pub use oauth::McpOAuth;
use serde_json::Value;
pub use settings::McpServer;
use tokio::sync::Mutex;
use tokio::time::{Instant, sleep_until};

const MAX_NAME_BYTES: usize = 64;

pub struct McpServers {
    servers: parking_lot::Mutex<BTreeMap<String, Arc<Server>>>,
    http: Http,
    browser: Option<OpenBrowser>,
    scope: Scope,
}

struct Server {
    name: String,
    settings: McpServer,
    http: Http,
    scope: Scope,
    authority: Option<Authority>,
    breaker: Breaker,
    life: Mutex<Life>,
    /// The tools of its first start, which are part of the cached prompt.
    listed: OnceLock<Result<Vec<rmcp::model::Tool>>>,
}

struct Life {
    connection: Option<Arc<Connection>>,
    last_start: Instant,
    /// Since the last call that it answered.
    starts: u32,
}

/// Each server's tools, or why it has none.
pub type Offered = BTreeMap<String, Result<Vec<Tool>>>;

impl McpServers {
    /// None is started yet.
    pub fn new(settings: &BTreeMap<String, McpServer>, http: &Http, browser: Option<OpenBrowser>) -> Self {
        let all = Self { servers: Default::default(), http: http.clone(), browser, scope: Scope::default() };
        all.servers.lock().extend(settings.iter().map(|(name, it)| (name.clone(), all.server(name, it))));
        all
    }

    fn server(&self, name: &str, settings: &McpServer) -> Arc<Server> {
        let oauth = settings.oauth.clone().zip(settings.bare_url());
        Arc::new(Server {
            authority: oauth.map(|(oauth, url)| Authority::new(name, url, oauth, &self.http, self.browser.clone())),
            name: name.into(),
            settings: settings.clone(),
            http: self.http.clone(),
            scope: self.scope.part(),
            breaker: Breaker::new(format!("The MCP server {name:?}")),
            life: Mutex::new(Life { connection: None, last_start: Instant::now(), starts: 0 }),
            listed: OnceLock::new(),
        })
    }

    fn all(&self) -> Vec<Arc<Server>> {
        self.servers.lock().values().cloned().collect()
    }

    /// Adds, replaces or removes one, and stops the one that it had.
    pub async fn set(&self, name: &str, settings: Option<&McpServer>) {
        let old = match settings {
            Some(settings) => self.servers.lock().insert(name.into(), self.server(name, settings)),
            None => self.servers.lock().remove(name),
        };
        OptionFuture::from(old.as_ref().map(|server| server.close())).await;
    }

    pub fn settings(&self) -> BTreeMap<String, McpServer> {
        self.all().iter().map(|server| (server.name.clone(), server.settings.clone())).collect()
    }

    pub fn breakers(&self) -> Vec<Breaker> {
        self.all().iter().map(|server| server.breaker.clone()).collect()
    }

    /// Starts them all, and fails as soon as one does.
    pub async fn tools(&self) -> Result<Vec<Tool>> {
        try_join_all(self.all().iter().map(|server| server.start())).await?;
        Ok(self.offered().into_values().collect::<Result<Vec<_>>>()?.concat())
    }

    /// What comes of it is in [`Self::offered`].
    pub async fn start(&self, name: &str) {
        let server = self.servers.lock().get(name).cloned();
        OptionFuture::from(server.as_ref().map(|server| server.start())).await;
    }

    /// Without those that are still starting.
    pub fn offered(&self) -> Offered {
        let mut taken = HashSet::new();
        let offer = |server: &Arc<Server>| {
            let listed = server.listed.get()?.as_ref().map_err(Clone::clone);
            Some((server.name.clone(), listed.and_then(|listed| server.tools(listed, &mut taken))))
        };
        self.all().iter().filter_map(offer).collect()
    }

    /// Returns once every server's whole tree is gone. Closing twice is harmless.
    pub async fn close(&self) {
        join_all(self.all().iter().map(|server| server.close())).await;
        self.scope.end().await;
    }
}

impl Server {
    async fn start(&self) -> Result<()> {
        let listed = self.connection().await.map(|connection| connection.tools.clone());
        self.listed.get_or_init(|| listed).as_ref().map(drop).map_err(Clone::clone)
    }

    fn tools(self: &Arc<Self>, listed: &[rmcp::model::Tool], taken: &mut HashSet<String>) -> Result<Vec<Tool>> {
        let [reads, unattended] =
            [&self.settings.reads, &self.settings.unattended].map(|names| names.as_deref().unwrap_or_default());
        if let Some(unknown) = reads.iter().chain(unattended).find(|name| listed.iter().all(|tool| tool.name != **name))
        {
            let message = format!("The MCP server {:?} has no tool {unknown:?}.", self.name);
            return Err(Error::new(ErrorCode::InvalidOptions, message));
        }
        let mut tools = Vec::new();
        for tool in listed {
            let is_in = |names: &[String]| names.iter().any(|name| *name == tool.name);
            let mut description = tool.description.as_deref().unwrap_or_default().to_owned();
            let mut parameters = Value::Object((*tool.input_schema).clone());
            let outside = Sieve(vec![&InstructionFilter, &Secrets]);
            if outside.clean(&mut description) | outside.clean_json(&mut parameters) {
                tracing::warn!(server = self.name, tool = &*tool.name, "filtered an MCP tool's description");
            }
            let effect = if is_in(reads) { Effect::Read } else { Effect::Write };
            let name = unique_name(&self.name, &tool.name, taken);
            let mut definition = ToolDefinition::new(&name, &description, parameters, effect);
            definition.unattended = Some(is_in(unattended));
            // The user cannot mend a stranger's schema, and the server's other tools may be sound.
            if let Err(error) = definition.check() {
                tracing::warn!(server = self.name, %error, "left out an MCP tool");
                continue;
            }
            let (server, name) = (self.clone(), tool.name.to_string());
            let execute: Execute = Arc::new(move |call| Box::pin(server.clone().call(name.clone(), call)));
            tools.push(Tool { definition, execute });
        }
        Ok(tools)
    }

    /// One that is still starting is not waited for.
    async fn close(&self) {
        let connection = self.life.try_lock().ok().and_then(|mut life| life.connection.take());
        OptionFuture::from(connection.and_then(Arc::into_inner).map(Connection::close)).await;
        self.scope.ended.cancel();
    }

    async fn call(self: Arc<Self>, tool: String, call: Invocation) -> Result<errand_runtime::Output> {
        let permit = self.breaker.admit(Instant::now().into_std())?;
        // A restart may take a while, and until it is over nothing has been sent.
        call.dispatch.defer();
        let connection = self.connection().await;
        if !call.dispatch.begin() {
            return std::future::pending().await;
        }
        let mut sent = Sent { permit: Some(permit), connection: connection.as_deref().ok(), dispatch: &call.dispatch };
        let outcome = match &connection {
            Ok(connection) => connection.call(&self, tool, call.args).await,
            Err(error) => Err(error.clone()),
        };
        sent.settle(&outcome);
        if !outcome.as_ref().is_err_and(|error| error.retryable) {
            self.life.lock().await.starts = 0;
        }
        outcome.map(Into::into)
    }

    /// A server that keeps dying is started ever more slowly.
    async fn connection(&self) -> Result<Arc<Connection>> {
        let mut life = self.life.lock().await;
        if life.connection.take_if(|connection| connection.is_dead()).is_some() {
            tracing::warn!(server = self.name, "an MCP server died, and is being started again");
        }
        if let Some(connection) = &life.connection {
            return Ok(connection.clone());
        }
        if life.starts > 0 {
            sleep_until(life.last_start + backoff(life.starts)).await;
        }
        (life.last_start, life.starts) = (Instant::now(), life.starts + 1);
        let stopped = || Error::new(ErrorCode::McpUnavailable, format!("The MCP server {:?} was stopped.", self.name));
        let connection = self.scope.ended.run_until_cancelled(Connection::open(self)).await.ok_or_else(stopped)??;
        Ok(life.connection.insert(Arc::new(connection)).clone())
    }
}

/// The runtime enforces a deadline by dropping the call. Unless its task was stopping, that was the server's silence.
struct Sent<'a> {
    permit: Option<Permit<'a>>,
    connection: Option<&'a Connection>,
    dispatch: &'a Dispatch,
}

impl Sent<'_> {
    fn settle(&mut self, outcome: &Result<String>) {
        self.permit.take().into_iter().for_each(|permit| permit.settle(outcome, Instant::now().into_std()));
    }
}

impl Drop for Sent<'_> {
    fn drop(&mut self) {
        if self.permit.is_some() && !self.dispatch.is_stopping() {
            self.connection.inspect(|connection| connection.note_timeout());
            self.settle(&Err(Error::new(ErrorCode::Timeout, "")));
        }
    }
}

/// `server__tool`, in the characters and length that providers allow.
fn unique_name(server: &str, tool: &str, taken: &mut HashSet<String>) -> String {
    let mut base = format!("{server}__{tool}").replace(|c: char| !(c.is_ascii_alphanumeric() || c == '-'), "_");
    base.truncate(MAX_NAME_BYTES);
    let numbered = (2..).map(|number| format!("{base:.58}_{number}"));
    std::iter::once(base.clone())
        .chain(numbered)
        .find(|name| taken.insert(name.clone()))
        .expect("numbers do not run out")
}
