//! `settings.json`: what the app and the terminal keep. A program that uses the addon states its own settings.
//!
//! It is edited as plain JSON, since the typed settings can only be written out with their secrets redacted.

use std::collections::BTreeMap;
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

use errand_guard::{Find, REDACTED, Secrets};
use errand_local::InferSettings;
use errand_market::{MarketSettings, SourceSettings};
use errand_model::ModelSettings;
use errand_net::{Error, ErrorCode, Result};
use errand_process::McpServer;
use errand_runtime::{Budget, Limits, Queue};
use errand_vault::KeyRef;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};
use serde_with::skip_serializing_none;
use tempfile::NamedTempFile;

use crate::{Settings, create_data_dir, from_json};

#[skip_serializing_none]
#[derive(Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default, deny_unknown_fields)]
struct Saved {
    model: Option<ModelSettings>,
    infer: Option<InferSettings>,
    market: Option<MarketSettings>,
    budget: Budget,
    queue: Queue,
    limits: Limits,
    mcp: Option<BTreeMap<String, McpServer>>,
    allow_http: Option<Vec<String>>,
    allow_private: Option<Vec<String>>,
}

#[derive(Clone)]
pub struct ConfigFile {
    data_dir: PathBuf,
    /// As it is on disk.
    raw: Value,
}

impl ConfigFile {
    pub fn empty(data_dir: &Path) -> Self {
        Self { data_dir: data_dir.into(), raw: json!({}) }
    }

    pub fn read(data_dir: &Path) -> Result<Self> {
        let mut file = Self::empty(data_dir);
        match errand_net::read_text_file(&file.path()) {
            Ok(text) => file.raw = parse(&text).map_err(|error| file.at_fault(error))?,
            Err(error) if error.kind() == ErrorKind::NotFound => {}
            Err(error) => return Err(Error::storage("read", &file.path())(error)),
        }
        Ok(file)
    }

    /// After a wait, in which another change may have been saved.
    pub(crate) fn reread(&mut self) -> Result<()> {
        Self::read(&self.data_dir).map(|latest| *self = latest)
    }

    /// The same, but the field at `path` stays as it is here.
    pub(crate) fn reread_around(&mut self, path: &str) -> Result<()> {
        let kept = self.at(path).clone();
        self.reread().and_then(|()| self.set(path, Some(kept)))
    }

    /// The shopping assistant, as its user last set it up.
    pub fn settings(&self) -> Result<Settings> {
        let Saved { model, infer, market, budget, queue, limits, mcp, allow_http, allow_private } =
            typed(&self.raw).map_err(|error| self.at_fault(error))?;
        let ca_file = std::env::var_os("ERRAND_CA_FILE").filter(|path| !path.is_empty()).map(Into::into);
        let data_dir = self.data_dir.clone();
        Ok(Settings {
            data_dir,
            model,
            infer,
            market,
            budget,
            queue,
            limits,
            mcp,
            allow_http,
            allow_private,
            ca_file,
            shopping: true,
            ..Settings::default()
        })
    }

    /// With its defaults filled in, and its secrets redacted.
    pub fn dump(&self) -> Result<Value> {
        let mut dump = json!(typed(&self.raw).map_err(|error| self.at_fault(error))?);
        Secrets.clean_json(&mut dump);
        Ok(dump)
    }

    /// Sets the field at a dotted `path`, or all of them if that is empty. `None` removes it. Whatever is still as
    /// [`Self::dump`] redacted it keeps its value.
    pub fn set(&mut self, path: &str, value: Option<Value>) -> Result<()> {
        let mut next = self.raw.clone();
        let mut field = &mut next;
        for name in path.split('.').filter(|_| !path.is_empty()) {
            if field.is_null() {
                *field = Map::new().into();
            }
            let fields = field
                .as_object_mut()
                .ok_or_else(|| invalid(format!("{path} is inside a field that has no fields.")))?;
            field = fields.entry(name).or_insert(Value::Null);
        }
        *field = value.unwrap_or_default();
        remove_empty(&mut next, path);
        // A file that is at fault has no dump, and can still be mended.
        restore(&mut next, &self.dump().unwrap_or_default(), &self.raw, "")?;
        let saved = typed(&next)?;
        saved.model.as_ref().map(ModelSettings::endpoint).transpose()?;
        saved.market.iter().try_for_each(MarketSettings::check)?;
        self.check_source_keys_stay(&saved, &next)?;
        self.check_mcp_secrets_stay(&saved, &next)?;
        self.raw = next;
        Ok(())
    }

    /// Sets those of `fields` that are not null in the object at `path`, as one change.
    pub(crate) fn update(&mut self, path: &str, fields: Value) -> Result<()> {
        let mut object = self.at(path).as_object().cloned().unwrap_or_default();
        object.extend(fields.as_object().cloned().into_iter().flatten().filter(|(_, value)| !value.is_null()));
        self.set(path, Some(object.into()))
    }

    /// Not by a path, since a name that was written by hand may have a dot in it.
    pub(crate) fn remove_mcp_server(&mut self, name: &str) -> Result<()> {
        let mut servers = self.at("mcp").as_object().cloned().unwrap_or_default();
        servers.shift_remove(name);
        self.set("mcp", (!servers.is_empty()).then(|| servers.into()))
    }

    pub fn has(&self, path: &str) -> bool {
        !self.at(path).is_null()
    }

    fn at(&self, path: &str) -> &Value {
        path.split('.').fold(&self.raw, |value, name| &value[name])
    }

    /// A key from the environment has no record of its service, so it must not be left in place as the address changes.
    /// Says whether it was taken out.
    pub fn drop_key_if_moved(&mut self, before: &Self) -> Result<bool> {
        let origin = |file: &Self| Some(typed(&file.raw).ok()?.model?.endpoint().ok()?.origin());
        let key = &self.raw["model"]["apiKey"];
        let is_carried = !key.is_null() && key["keyring"].is_null() && *key == before.raw["model"]["apiKey"];
        let has_moved = origin(before).is_some_and(|old| Some(old) != origin(self));
        if is_carried && has_moved { self.set("model.apiKey", None).map(|()| true) } else { Ok(false) }
    }

    /// Only the user may read it, since an MCP server's headers may be in it.
    pub fn save(&self) -> Result<()> {
        create_data_dir(&self.data_dir)?;
        let write = || {
            let mut draft = NamedTempFile::new_in(&self.data_dir)?;
            writeln!(draft, "{:#}", self.raw)?;
            draft.as_file().sync_all()?;
            draft.persist(self.path()).map(drop).map_err(|failure| failure.error)
        };
        write().map_err(Error::storage("save", &self.path()))
    }

    /// A key in the keyring knows its own service. One from the environment does not.
    fn check_source_keys_stay(&self, saved: &Saved, next: &Value) -> Result<()> {
        let before = typed(&self.raw).unwrap_or_default().market.and_then(|market| market.sources).unwrap_or_default();
        for (name, source) in saved.market.iter().flat_map(|market| market.sources.iter().flatten()) {
            let [old, new] = [&self.raw, next].map(|all| &all["market"]["sources"][name]["apiKey"]);
            let origin = |source: &SourceSettings| source.address(name).ok().map(|url| url.origin());
            if !new.is_null()
                && new["keyring"].is_null()
                && new == old
                && before.get(name).is_some_and(|old| origin(old) != origin(source))
            {
                return Err(invalid(format!("market.sources.{name}.apiKey is for the old address. Unset it first.")));
            }
        }
        Ok(())
    }

    fn check_mcp_secrets_stay(&self, saved: &Saved, next: &Value) -> Result<()> {
        let before = typed(&self.raw).unwrap_or_default().mcp.unwrap_or_default();
        let origin = |server: &McpServer| Some(server.url.as_ref()?.parse()?.0.origin());
        for (name, server) in saved.mcp.iter().flatten() {
            let (old, new) = (&self.raw["mcp"][name], &next["mcp"][name]);
            let mut headers = new["headers"].as_object().into_iter().flatten();
            let secret = &new["oauth"]["clientSecret"];
            let is_carried = headers.any(|(header, value)| old["headers"][header] == *value)
                || (!secret.is_null() && *secret == old["oauth"]["clientSecret"]);
            if is_carried && before.get(name).is_some_and(|old| origin(old) != origin(server)) {
                let message =
                    format!("The secrets of mcp.{name} are for its old address. Unset them first, or give new ones.");
                return Err(invalid(message));
            }
        }
        Ok(())
    }

    fn path(&self) -> PathBuf {
        self.data_dir.join("settings.json")
    }

    fn at_fault(&self, error: Error) -> Error {
        invalid(format!("{}: {error}", self.path().display()))
    }
}

/// Editors on Windows put a byte order mark first.
pub fn parse(text: &str) -> Result<Value> {
    serde_json::from_str(text.trim_start_matches('\u{feff}')).map_err(|error| invalid(format!("Not JSON: {error}")))
}

fn typed(raw: &Value) -> Result<Saved> {
    let saved: Saved = from_json(&raw.to_string(), ErrorCode::InvalidOptions)?;
    let sources = saved.market.iter().flat_map(|market| market.sources.iter().flatten());
    let keys = sources.map(|(name, source)| (format!("market.sources.{name}"), &source.api_key));
    let mut keys = keys.chain(saved.model.iter().map(|model| ("model".into(), &model.api_key)));
    if let Some((path, _)) =
        keys.find(|(_, key)| matches!(key.as_ref().map(KeyRef::innermost), Some(KeyRef::Memory(_))))
    {
        let advice = r#"Run `errand key set NAME`, and give {"keyring":"NAME"}, or {"env":"NAME"}."#;
        return Err(invalid(format!("{path}.apiKey must not hold a key. {advice}")));
    }
    Ok(saved)
}

/// Takes out the field at `path` if it is null, and any object that held nothing else.
fn remove_empty(value: &mut Value, path: &str) {
    let (name, rest) = path.split_once('.').unwrap_or((path, ""));
    let Some(fields) = value.as_object_mut() else { return };
    if let Some(inner) = fields.get_mut(name).filter(|_| !rest.is_empty()) {
        remove_empty(inner, rest);
    }
    fields.retain(|field, inner| field != name || !(inner.is_null() || (!rest.is_empty() && *inner == json!({}))));
}

fn restore(next: &mut Value, dumped: &Value, raw: &Value, path: &str) -> Result<()> {
    match next {
        Value::String(text) if text.contains(REDACTED) && dumped != text.as_str() => {
            Err(invalid(format!("{} has {REDACTED} in it, and no such value is saved. Give it whole.", &path[1..])))
        }
        Value::String(text) if text.contains(REDACTED) => {
            next.clone_from(raw);
            Ok(())
        }
        Value::Object(fields) => fields
            .iter_mut()
            .try_for_each(|(name, it)| restore(it, &dumped[name], &raw[name], &format!("{path}.{name}"))),
        Value::Array(items) => {
            (0..).zip(items).try_for_each(|(at, it)| restore(it, &dumped[at], &raw[at], &format!("{path}.{at}")))
        }
        _ => Ok(()),
    }
}

fn invalid(message: String) -> Error {
    Error::new(ErrorCode::InvalidOptions, message)
}
