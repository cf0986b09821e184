//! MCP servers as tools. A server is trusted with nothing, and is started again if it dies.

mod connection;
mod oauth;
mod settings;

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;

use connection::Connection;
use errand_guard::{Find, InstructionFilter, Secrets, Sieve};
use errand_net::{Breaker, Error, ErrorCode, Http, Permit, Result, backoff};
use errand_runtime::{Dispatch, Effect, Invocation, Scope, Tool, ToolDefinition};
use errand_vault::OpenBrowser;
use futures_util::future::{join_all, try_join_all};
use oauth::Authority;
pub use oauth::McpOAuth;
use serde_json::Value;
pub use settings::McpServer;
use tokio::sync::Mutex;
use tokio::time::{Instant, sleep_until};

const MAX_NAME_BYTES: usize = 64;

pub struct McpServers {
    servers: Vec<Arc<Server>>,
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
}

struct Life {
    connection: Option<Arc<Connection>>,
    last_start: Instant,
    /// Since the last call that it answered.
    starts: u32,
}

impl McpServers {
    /// Starts them all, and fails if any does not. Their tools are fixed from here on, as part of the cached prompt.
    pub async fn open(
        settings: &BTreeMap<String, McpServer>,
        http: &Http,
        browser: Option<OpenBrowser>,
    ) -> Result<(Self, Vec<Tool>)> {
        let scope = Scope::default();
        let server = |(name, settings): (&String, &McpServer)| {
            let life = Mutex::new(Life { connection: None, last_start: Instant::now(), starts: 0 });
            let breaker = Breaker::new(format!("The MCP server {name:?}"));
            let oauth = settings.oauth.clone().zip(settings.bare_url());
            Arc::new(Server {
                authority: oauth.map(|(oauth, url)| Authority::new(name, url, oauth, http, browser.clone())),
                name: name.clone(),
                settings: settings.clone(),
                http: http.clone(),
                scope: scope.clone(),
                breaker,
                life,
            })
        };
        let servers = Self { servers: settings.iter().map(server).collect(), scope };
        match servers.tools().await {
            Ok(tools) => Ok((servers, tools)),
            Err(error) => {
                servers.close().await;
                Err(error)
            }
        }
    }

    async fn tools(&self) -> Result<Vec<Tool>> {
        let connections = try_join_all(self.servers.iter().map(|server| server.connection())).await?;
        let (mut tools, mut taken) = (Vec::new(), HashSet::new());
        for (server, connection) in self.servers.iter().zip(connections) {
            let [reads, unattended] =
                [&server.settings.reads, &server.settings.unattended].map(|names| names.as_deref().unwrap_or_default());
            if let Some(unknown) =
                reads.iter().chain(unattended).find(|name| connection.tools.iter().all(|tool| tool.name != **name))
            {
                let message = format!("The MCP server {:?} has no tool {unknown:?}.", server.name);
                return Err(Error::new(ErrorCode::InvalidOptions, message));
            }
            for tool in &connection.tools {
                let is_in = |names: &[String]| names.iter().any(|name| *name == tool.name);
                let mut description = tool.description.as_deref().unwrap_or_default().to_owned();
                let mut parameters = Value::Object((*tool.input_schema).clone());
                let outside = Sieve(vec![&InstructionFilter, &Secrets]);
                if outside.clean(&mut description) | outside.clean_json(&mut parameters) {
                    tracing::warn!(server = server.name, tool = &*tool.name, "filtered an MCP tool's description");
                }
                let effect = if is_in(reads) { Effect::Read } else { Effect::Write };
                let mut definition = ToolDefinition::new(
                    &unique_name(&server.name, &tool.name, &mut taken),
                    &description,
                    parameters,
                    effect,
                );
                definition.unattended = Some(is_in(unattended));
                // The user cannot mend a stranger's schema, and the server's other tools may be sound.
                if let Err(error) = definition.check() {
                    tracing::warn!(server = server.name, %error, "left out an MCP tool");
                    continue;
                }
                let (server, name) = (server.clone(), tool.name.to_string());
                tools.push(Tool {
                    definition,
                    execute: Arc::new(move |call| Box::pin(server.clone().call(name.clone(), call))),
                });
            }
        }
        Ok(tools)
    }

    /// Returns once every server's whole tree is gone. Closing twice is harmless.
    pub async fn close(&self) {
        let close = async |server: &Arc<Server>| {
            if let Some(connection) = server.life.lock().await.connection.take().and_then(Arc::into_inner) {
                connection.close().await;
            }
        };
        join_all(self.servers.iter().map(close)).await;
        self.scope.end().await;
    }
}

impl Server {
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
        let connection = Connection::open(self).await?;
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
