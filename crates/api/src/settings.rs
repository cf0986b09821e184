use std::collections::BTreeMap;
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

use errand_model::ModelSettings;
use errand_net::{Error, ErrorCode, Result};
use errand_process::McpServer;
use errand_runtime::{Budget, Limits, Queue};
use errand_vault::KeyRef;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use tempfile::NamedTempFile;
use ts_rs::TS;

use crate::data_dir::storage_error;

const FILE: &str = "settings.json";

/// The settings in force. When they are shown, a key's value is replaced with `[redacted]`.
#[derive(Clone, Debug, Default, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
#[ts(optional_fields)]
pub struct Settings {
    /// Holds the journal and the catalogues. It is created if it is missing.
    pub data_dir: PathBuf,
    /// Absent, with `shopping`: search-only mode.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub model: Option<ModelSettings>,
    /// Instructions for the model.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub system: Option<String>,
    /// Adds the shopping toolkit. Off by default.
    #[serde(default)]
    pub shopping: bool,
    #[serde(default)]
    pub limits: Limits,
    #[serde(default)]
    pub budget: Budget,
    #[serde(default)]
    pub queue: Queue,
    /// MCP servers, by name. Their tools are called `name__tool`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub mcp: Option<BTreeMap<String, McpServer>>,
    /// PEM certificates to trust beside the system's own, such as a company's.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ca_file: Option<PathBuf>,
}

/// What the app and the terminal keep in the data folder. A program that uses the addon states its own settings.
#[derive(Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Saved {
    #[serde(skip_serializing_if = "Option::is_none")]
    model: Option<ModelSettings>,
    #[serde(skip_serializing_if = "Option::is_none")]
    budget: Option<Budget>,
    #[serde(skip_serializing_if = "Option::is_none")]
    queue: Option<Queue>,
}

impl Saved {
    fn read(path: &Path) -> Result<Self> {
        match std::fs::read_to_string(path) {
            Ok(text) => from_json(text.trim_start_matches('\u{feff}'), ErrorCode::InvalidOptions)
                .map_err(|error| Error::new(error.code, format!("{}: {error}", path.display()))),
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(Self::default()),
            Err(error) => Err(storage_error("read", path)(error)),
        }
    }
}

impl Settings {
    /// The shopping assistant, as its user last set it up.
    pub fn saved_in(data_dir: PathBuf) -> Result<Self> {
        let path = data_dir.join(FILE);
        let saved = Saved::read(&path)?;
        if saved.model.as_ref().is_some_and(|model| matches!(model.api_key, Some(KeyRef::Memory(_)))) {
            let message =
                format!("{} must not hold a key. Name its variable: {{ \"env\": \"NAME\" }}.", path.display());
            return Err(Error::new(ErrorCode::InvalidOptions, message));
        }
        let ca_file = std::env::var_os("ERRAND_CA_FILE").filter(|path| !path.is_empty()).map(Into::into);
        let (budget, queue) = (saved.budget.unwrap_or_default(), saved.queue.unwrap_or_default());
        Ok(Self { data_dir, model: saved.model, budget, queue, shopping: true, ca_file, ..Self::default() })
    }
}

/// A key given as a string stays in memory, so it is left out.
pub(crate) fn save_model(data_dir: &Path, mut model: Option<ModelSettings>) -> Result<()> {
    if let Some(model) = &mut model {
        model.api_key.take_if(|key| matches!(key, KeyRef::Memory(_)));
    }
    let path = data_dir.join(FILE);
    let saved = Saved { model, ..Saved::read(&path)? };
    let write = || {
        let mut draft = NamedTempFile::new_in(data_dir)?;
        writeln!(draft, "{}", serde_json::to_string_pretty(&saved)?)?;
        draft.as_file().sync_all()?;
        draft.persist(&path).map(drop).map_err(|failure| failure.error)
    };
    write().map_err(storage_error("save", &path))
}

/// Reads a host's JSON. An error names the field at fault.
pub fn from_json<T: DeserializeOwned>(json: &str, code: ErrorCode) -> Result<T> {
    serde_path_to_error::deserialize(&mut serde_json::Deserializer::from_str(json)).map_err(|error| {
        let place = format!(" at line 1 column {}", error.inner().column());
        let message = error.to_string().replace(&place, "").replace("expected struct ", "expected an object: ");
        Error::new(code, message.replace("expected f64", "expected a number").replace("u32", "whole number"))
    })
}
