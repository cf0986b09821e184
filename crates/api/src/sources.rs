//! Turning sources on and off, in the settings file.

use errand_market::text::{site_of, web_address};
use errand_market::{SourceInfo, SourceKind, detect_shop};
use errand_net::{Error, ErrorCode, Result};
use errand_vault::{KeyRef, Keyring};
use serde::Deserialize;
use serde_json::{Value, json};
use ts_rs::TS;

use crate::{ConfigFile, Errand};

/// What is left out stays as it is.
#[derive(Clone, Debug, Default, Deserialize, TS)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
#[ts(optional_fields)]
pub struct SourceChange {
    pub enabled: bool,
    pub url: Option<String>,
    /// A key that is given as a string goes to the keyring.
    pub api_key: Option<KeyRef>,
    pub client_id: Option<String>,
}

impl ConfigFile {
    pub fn sources(&self) -> Result<Vec<SourceInfo>> {
        self.settings()?.market.unwrap_or_default().list_sources()
    }

    pub fn source(&self, name: &str) -> Result<SourceInfo> {
        let found = self.sources()?.into_iter().find(|source| source.name == name);
        found.ok_or_else(|| invalid(format!("There is no source called {name:?}. `errand source list` shows them.")))
    }

    /// A source that needs a key, and is given none, reads it from the keyring under its own name. Returns the new key's place.
    pub fn change_source(&mut self, name: &str, change: SourceChange) -> Result<Option<KeyRef>> {
        let SourceChange { enabled, url, api_key, client_id } = change;
        let lacks_key = self.source(name)?.kind.needs_key() && !self.has(&format!("{}.apiKey", path_of(name)));
        let key = api_key.or_else(|| (enabled && lacks_key).then(|| KeyRef::Keyring { keyring: name.into() }));
        self.set_source(name, json!({ "enabled": enabled, "url": url, "clientId": client_id, "apiKey": key }))?;
        Ok(key)
    }

    /// Finds out what the shop speaks, and turns it on. Returns its name. The file is read again after the wait.
    pub async fn add_shop(&mut self, address: &str, name: Option<String>) -> Result<String> {
        let url = web_address(&if address.contains("://") { address.into() } else { format!("https://{address}") });
        let url = url.ok_or_else(|| invalid("A shop's address must be an http or https one.".into()))?;
        let port = url.port().map(|port| format!("-{port}")).unwrap_or_default();
        // A setting's path is parted by dots.
        let name = name.unwrap_or_else(|| format!("{}{port}", site_of(&url))).replace('.', "-");
        let (kind, base) = detect_shop(&url, &self.settings()?.http()?).await?;
        self.reread()?;
        let is_another = |known: SourceInfo| {
            !matches!(known.kind, SourceKind::Ucp | SourceKind::WooCommerce) || known.url != Some(base.to_string())
        };
        if name.trim().is_empty() || self.source(&name).is_ok_and(is_another) {
            return Err(invalid(format!("The name {name:?} is not free. Give another with --name.")));
        }
        self.set_source(&name, json!({ "kind": kind, "enabled": true, "url": base })).map(|()| name)
    }

    pub fn remove_source(&mut self, name: &str) -> Result<()> {
        self.source(name).and_then(|_| self.set(&path_of(name), None))
    }

    fn set_source(&mut self, name: &str, fields: Value) -> Result<()> {
        // A key that is given with the address is meant for it.
        if !fields["apiKey"].is_null() && self.has(&path_of(name)) {
            self.update(&path_of(name), json!({ "enabled": false }))?;
            self.set(&format!("{}.apiKey", path_of(name)), None)?;
        }
        self.update(&path_of(name), fields)
    }
}

impl Errand {
    pub(crate) async fn change_source(&self, name: &str, mut change: SourceChange) -> Result<()> {
        let pasted = change.api_key.take_if(|key| matches!(key, KeyRef::Memory(_)));
        change.api_key = change.api_key.or(pasted.as_ref().map(|_| KeyRef::Keyring { keyring: name.into() }));
        if let Some(KeyRef::Memory(key)) = pasted {
            // A change that would be refused must not replace the key.
            self.config()?.change_source(name, change.clone())?;
            Keyring::system().set(name, key, None).await?;
        }
        let mut file = self.config()?;
        file.change_source(name, change)?;
        self.apply(&file)
    }

    pub(crate) async fn add_shop(&self, address: &str) -> Result<String> {
        let mut file = self.config()?;
        let name = file.add_shop(address.trim(), None).await?;
        self.apply(&file).map(|()| name)
    }
}

fn path_of(name: &str) -> String {
    format!("market.sources.{name}")
}

fn invalid(message: String) -> Error {
    Error::new(ErrorCode::InvalidInput, message)
}
