//! A screen's MCP servers, which are added and removed while Errand runs.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use errand_net::{Error, ErrorCode, Result};
use errand_vault::{KeyRef, Keyring, SecretString};
use futures_util::future::{OptionFuture, join_all};
use serde::{Deserialize, Serialize};
use serde_json::json;
use serde_with::skip_serializing_none;
use ts_rs::TS;

use crate::Errand;

/// For so long after the app opens, a question waits for servers that are starting.
const START_WAIT: Duration = Duration::from_secs(3);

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
    /// In the background.
    pub(crate) fn start_mcp_servers(self: &Arc<Self>) {
        let (errand, starting) = (self.clone(), self.mcp_starting.token());
        tokio::spawn(async move {
            let names: Vec<_> = errand.mcp.settings().into_keys().collect();
            let mut started = std::pin::pin!(join_all(names.iter().map(|name| errand.start_mcp_server(name))));
            let is_late = tokio::time::timeout(START_WAIT, &mut started).await.is_err();
            drop(starting);
            OptionFuture::from(is_late.then_some(started)).await;
        });
        self.mcp_starting.close();
    }

    /// Those that have started, or failed to.
    pub(crate) fn mcp_servers(&self) -> Vec<McpStatus> {
        let statuses = self.mcp.offered().into_iter().map(|(name, tools)| McpStatus {
            name,
            tools: tools.iter().flatten().map(|tool| tool.definition.name.clone()).collect(),
            problem: tools.err(),
        });
        statuses.collect()
    }

    pub(crate) async fn restart_mcp_server(&self, name: &str) -> Result<()> {
        self.mcp.set(name, self.mcp.settings().get(name)).await;
        self.start_mcp_server(name).await
    }

    /// Offers the model its tools, and no longer those of one that has gone.
    async fn start_mcp_server(&self, name: &str) -> Result<()> {
        self.mcp.start(name).await;
        let mut offered = self.mcp.offered();
        self.runtime
            .set_tools(self.hosts_tools.iter().chain(offered.values().flatten().flatten()).cloned().collect())?;
        offered.remove(name).transpose().map(drop)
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
        let saved =
            self.start_mcp_server(name).await.and_then(|()| file.reread_around(&path)).and_then(|()| file.save());
        if saved.is_err() {
            self.stop_mcp_server(name).await?;
            OptionFuture::from(key.map(|_| Keyring::system().unset(&keyring))).await;
        }
        saved
    }

    pub(crate) async fn remove_mcp_server(&self, name: &str) -> Result<()> {
        let mut file = self.config()?;
        file.remove_mcp_server(name).and_then(|()| file.save())?;
        self.stop_mcp_server(name).await
    }

    async fn stop_mcp_server(&self, name: &str) -> Result<()> {
        self.mcp.set(name, None).await;
        self.start_mcp_server(name).await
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
