//! A screen's MCP servers, which are added and removed while Errand runs.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use errand_net::{Error, ErrorCode, Result};
use errand_vault::{KeyRef, Keyring, SecretString};
use futures_util::future::OptionFuture;
use serde::{Deserialize, Serialize};
use serde_json::json;
use serde_with::skip_serializing_none;
use tokio::sync::{Mutex, OwnedMutexGuard};
use ts_rs::TS;

use crate::Errand;

/// How long a question waits for servers that are starting, before it goes on without their tools.
const START_WAIT: Duration = Duration::from_secs(10);

/// What came of starting each. It is locked while they start.
pub(crate) type Connected = Arc<Mutex<Vec<McpStatus>>>;

#[skip_serializing_none]
#[derive(Clone, Debug, Serialize, TS)]
#[ts(optional_fields)]
pub struct McpStatus {
    pub name: String,
    pub tools: Vec<String>,
    pub problem: Option<Error>,
}

#[derive(Debug, Deserialize, TS)]
#[serde(deny_unknown_fields)]
#[ts(optional_fields)]
pub struct NewMcpServer {
    /// A program, or an http or https address.
    pub place: String,
    pub args: Vec<String>,
    /// It goes to the keyring. An address gets it as a bearer token, and a program in `variable`.
    #[ts(type = "string", optional)]
    pub key: Option<SecretString>,
    pub variable: Option<String>,
}

impl Errand {
    pub(crate) async fn connect_mcp(&self, mut connected: OwnedMutexGuard<Vec<McpStatus>>) -> Vec<McpStatus> {
        let offered = self.mcp.offered().await;
        let refusal = self.runtime.set_tools(offered.values().flatten().flatten().cloned().collect()).err();
        let statuses = offered.into_iter().map(|(name, tools)| McpStatus {
            name,
            tools: tools.iter().flatten().map(|tool| tool.definition.name.clone()).collect(),
            problem: tools.err().or(refusal.clone()),
        });
        *connected = statuses.collect();
        connected.clone()
    }

    pub(crate) async fn wait_for_mcp(&self) {
        let _ = tokio::time::timeout(START_WAIT, self.connected.lock()).await;
    }

    /// Any that failed is tried again.
    pub(crate) async fn mcp_servers(&self) -> Vec<McpStatus> {
        let connected = self.connected.clone().lock_owned().await;
        if connected.iter().all(|it| it.problem.is_none()) {
            connected.clone()
        } else {
            self.connect_mcp(connected).await
        }
    }

    /// One that does not start is not kept.
    pub(crate) async fn add_mcp_server(&self, name: &str, server: NewMcpServer) -> Result<()> {
        let (path, mut file) = (path_of(name)?, self.config()?);
        if file.has(&path) {
            return Err(invalid(format!("There is an MCP server called {name:?} already.")));
        }
        let (NewMcpServer { place, args, key, variable }, keyring) = (server, format!("mcp-{name}"));
        let is_address = place.starts_with("http://") || place.starts_with("https://");
        let holder = if is_address { Some("authorization".into()) } else { variable };
        let unnamed = || invalid("Name the variable in which the program reads its key.".into());
        let holder = key.as_ref().map(|_| holder.ok_or_else(unnamed)).transpose()?;
        let secrets = holder.map(|it| BTreeMap::from([(it, KeyRef::Keyring { keyring: keyring.clone() })]));
        let fields = match is_address {
            true => json!({ "url": place, "headers": secrets }),
            false => json!({ "command": place, "args": args, "env": secrets }),
        };
        file.update(&path, fields)?;
        let settings = file.settings()?.mcp.unwrap_or_default().remove(name);
        if let Some(key) = key.clone() {
            Keyring::system().set(&keyring, key, None).await?;
        }
        self.mcp.set(name, settings.as_ref()).await;
        let statuses = self.connect_mcp(self.connected.clone().lock_owned().await).await;
        let problem = statuses.into_iter().find(|it| it.name == name).and_then(|it| it.problem);
        let saved = problem.map_or_else(|| file.reread_around(&path).and_then(|()| file.save()), Err);
        if saved.is_err() {
            self.stop_mcp_server(name).await;
            OptionFuture::from(key.map(|_| Keyring::system().unset(&keyring))).await;
        }
        saved
    }

    pub(crate) async fn remove_mcp_server(&self, name: &str) -> Result<()> {
        let mut file = self.config()?;
        file.remove_mcp_server(name).and_then(|()| file.save())?;
        self.stop_mcp_server(name).await;
        Ok(())
    }

    async fn stop_mcp_server(&self, name: &str) {
        self.mcp.set(name, None).await;
        self.connect_mcp(self.connected.clone().lock_owned().await).await;
    }
}

fn path_of(name: &str) -> Result<String> {
    let is_sound =
        (1..=32).contains(&name.len()) && name.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c));
    is_sound
        .then(|| format!("mcp.{name}"))
        .ok_or_else(|| invalid("A server's name is 1 to 32 letters, digits, - or _.".into()))
}

fn invalid(message: String) -> Error {
    Error::new(ErrorCode::InvalidInput, message)
}
