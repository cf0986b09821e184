//! Which keys the settings call for, and whether each is there. No value is ever given out.

use errand_net::{Error, ErrorCode, Result};
use errand_process::McpServer;
use errand_vault::{KeyRef, Keyring, Recipient, SecretString};
use futures_util::future::join_all;
use serde::Serialize;
use serde_with::skip_serializing_none;
use ts_rs::TS;
use url::Url;

use crate::Errand;

#[skip_serializing_none]
#[derive(Debug, Serialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(optional_fields)]
pub struct KeyStatus {
    /// A model's, a source's or an MCP server's name. Absent for a key in the keyring that nothing uses.
    pub used_by: Option<String>,
    pub place: KeyRef,
    pub is_set: bool,
    /// Why that could not be told.
    pub problem: Option<Error>,
}

impl Errand {
    pub(crate) async fn keys(&self) -> Vec<KeyStatus> {
        let mut keys = Vec::new();
        for (user, place) in self.keys_in_use() {
            let (is_set, problem) = place.exists().await.map_or_else(|error| (false, Some(error)), |it| (it, None));
            keys.push(KeyStatus { used_by: Some(user), place, is_set, problem });
        }
        // A computer with no keyring has no spare keys either.
        for (name, _) in Keyring::system().list().await.unwrap_or_default() {
            if !keys.iter().any(|key| is_kept_as(&key.place, &name)) {
                let place = KeyRef::Keyring { keyring: name };
                keys.push(KeyStatus { used_by: None, place, is_set: true, problem: None });
            }
        }
        keys
    }

    /// Replaces a key that the settings name in the keyring.
    pub(crate) async fn set_key(&self, name: &str, key: SecretString) -> Result<()> {
        if !self.keys_in_use().iter().any(|(_, place)| is_kept_as(place, name)) {
            return Err(Error::new(ErrorCode::InvalidInput, format!("No setting uses the key {name:?}.")));
        }
        Keyring::system().replace(name, key).await?;
        self.restart_holders_of(name).await;
        Ok(())
    }

    /// Stores any key, bound to `service` if one is given.
    pub async fn store_key(&self, name: &str, key: SecretString, service: Option<&Url>) -> Result<()> {
        Keyring::system().set(name, key, service.map(Recipient::Service)).await?;
        self.restart_holders_of(name).await;
        Ok(())
    }

    /// Says whether it was there.
    pub async fn unset_key(&self, name: &str) -> Result<bool> {
        let was_there = Keyring::system().unset(name).await?;
        self.restart_holders_of(name).await;
        Ok(was_there)
    }

    /// An MCP server is given its keys when it starts, and anything else at each request.
    async fn restart_holders_of(&self, key: &str) {
        let holders = self.mcp.settings().into_iter().filter(|(_, it)| references_of(it).any(|it| is_kept_as(it, key)));
        join_all(holders.map(|(name, _)| async move { self.restart_mcp_server(&name).await })).await;
    }

    fn keys_in_use(&self) -> Vec<(String, KeyRef)> {
        let mut keys = Vec::from_iter(self.model_settings().and_then(|model| Some((model.name.clone(), model.key()?))));
        let sources = self.market().settings().sources.clone().unwrap_or_default();
        keys.extend(sources.into_iter().filter_map(|(name, source)| Some((name, source.api_key?))));
        for (name, server) in self.mcp.settings() {
            keys.extend(references_of(&server).map(|place| (name.clone(), place.clone())));
        }
        keys.into_iter().map(|(user, place)| (user, place.innermost().clone())).collect()
    }
}

/// A server's plain values are mostly not keys.
fn references_of(server: &McpServer) -> impl Iterator<Item = &KeyRef> {
    let values = server.env.iter().chain(&server.headers).flatten().map(|(_, value)| value);
    let client_secret = server.oauth.iter().flat_map(|oauth| &oauth.client_secret);
    values.chain(client_secret).map(KeyRef::innermost).filter(|it| !matches!(it, KeyRef::Memory(_)))
}

fn is_kept_as(place: &KeyRef, name: &str) -> bool {
    matches!(place, KeyRef::Keyring { keyring } if keyring == name)
}
