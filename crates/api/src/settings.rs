use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use errand_fleet::FleetSettings;
use errand_local::{InferSettings, Library, Sidecar};
use errand_market::{Market, MarketSettings};
use errand_model::{Model, ModelSettings};
use errand_net::{Error, ErrorCode, Http, Result};
use errand_process::McpServer;
use errand_runtime::{Budget, Limits, Queue, Scope};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;
use ts_rs::TS;

/// The settings in force. When they are shown, each secret is replaced with `[redacted]`.
#[skip_serializing_none]
#[derive(Clone, Debug, Default, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
#[ts(optional_fields)]
pub struct Settings {
    /// Holds the journal and the catalogues. It is created if it is missing.
    pub data_dir: PathBuf,
    /// Absent, with `shopping`: search-only mode.
    pub model: Option<ModelSettings>,
    /// With the `local` provider.
    pub infer: Option<InferSettings>,
    /// Instructions for the model.
    pub system: Option<String>,
    /// Adds the shopping toolkit. Off by default.
    #[serde(default)]
    pub shopping: bool,
    /// With `shopping`: the sources that are on, and where the shopper is.
    pub market: Option<MarketSettings>,
    #[serde(default)]
    pub limits: Limits,
    #[serde(default)]
    pub budget: Budget,
    #[serde(default)]
    pub queue: Queue,
    /// A Redis through which several processes share their slots, threads, breakers and spending.
    pub fleet: Option<FleetSettings>,
    /// MCP servers, by name. Their tools are called `name__tool`.
    pub mcp: Option<BTreeMap<String, McpServer>>,
    pub redact: Option<Redact>,
    /// `false` lets planted instructions in tool results through, to test what holds without the filter.
    pub filter: Option<bool>,
    /// Hosts beyond this computer that may be sent a key over plain HTTP.
    pub allow_http: Option<Vec<String>>,
    /// Private hosts that an address from a stranger, such as an MCP server's sign-in service, may lead to.
    pub allow_private: Option<Vec<String>>,
    /// PEM certificates to trust beside the system's own, such as a company's.
    pub ca_file: Option<PathBuf>,
}

/// Keys are always redacted.
#[skip_serializing_none]
#[derive(Clone, Copy, Debug, Serialize, Deserialize, TS)]
#[serde(deny_unknown_fields)]
#[ts(optional_fields)]
pub struct Redact {
    /// Whether to take internal addresses and absolute paths out of what is shown. Default: only with `shopping`.
    pub internal: Option<bool>,
}

impl Settings {
    pub fn http(&self) -> Result<Http> {
        let [plain, private] = [&self.allow_http, &self.allow_private].map(|hosts| hosts.clone().unwrap_or_default());
        Ok(Http::new(self.ca_file.as_deref())?.allowing(plain, private))
    }

    /// `scope` owns a local model's process.
    pub(crate) fn open_model(&self, settings: ModelSettings, http: &Http, scope: &Scope) -> Result<Model> {
        let model = Model::new(settings, http)?;
        if !model.settings().is_local() {
            return Ok(model);
        }
        let (name, infer) = (model.settings().name.clone(), self.infer.clone().unwrap_or_default());
        let sidecar = Sidecar::new(Library::of(&self.data_dir), name, model.window(), infer, scope);
        Ok(model.served_by(sidecar))
    }

    pub fn open_market(&self) -> Result<Arc<Market>> {
        Market::open(&self.data_dir, self.market.clone().unwrap_or_default(), self.http()?)
    }
}

/// For anything that a host sends. The longest question fits, even if each of its bytes is escaped.
pub const MAX_JSON_BYTES: usize = 32 << 20;

pub fn too_much_json(code: ErrorCode) -> Error {
    Error::new(code, "Options, a request or a command may be 32 MB of JSON at most.")
}

/// Reads a host's JSON. An error names the field at fault.
pub fn from_json<T: DeserializeOwned>(json: &str, code: ErrorCode) -> Result<T> {
    if json.len() > MAX_JSON_BYTES {
        return Err(too_much_json(code));
    }
    serde_path_to_error::deserialize(&mut serde_json::Deserializer::from_str(json)).map_err(|error| {
        let place = format!(" at line 1 column {}", error.inner().column());
        let mut message = error.to_string().replace(&place, "").replace("expected struct ", "expected an object: ");
        // A key in the wrong place would be quoted.
        if let Some((start, rest)) = message.split_once("string \"")
            && let Some((_, end)) = rest.rsplit_once("\", expected").filter(|(quoted, _)| quoted.len() >= 12)
        {
            message = format!("{start}a string, expected{end}");
        }
        Error::new(code, message.replace("expected f64", "expected a number").replace("u32", "whole number"))
    })
}
