use std::collections::BTreeMap;
use std::path::PathBuf;

use errand_guard::REDACTED;
use errand_net::{Error, ErrorCode, Result};
use errand_vault::KeyRef;
use reqwest::header::{HeaderName, HeaderValue};
use secrecy::ExposeSecret;
use serde::{Deserialize, Serialize, Serializer};
use ts_rs::TS;
use url::Url;

use crate::Launch;

/// An MCP server: a `command` to start, or a `url` to call.
#[derive(Clone, Debug, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
#[ts(optional_fields)]
pub struct McpServer {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub command: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub args: Option<Vec<String>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cwd: Option<PathBuf>,
    /// Added to a short list of the host's variables, such as `PATH` and `HOME`. It gets no others.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub env: Option<BTreeMap<String, KeyRef>>,
    #[serde(skip_serializing_if = "Option::is_none", serialize_with = "without_query")]
    #[ts(type = "string", optional)]
    pub url: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub headers: Option<BTreeMap<String, KeyRef>>,
    /// The server's own names for its tools that only read. The rest are writes, whatever the server says of them.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reads: Option<Vec<String>>,
    /// Answers a form that the server wants the user to fill in with the form's defaults. Otherwise it is declined.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub accept_defaults: Option<bool>,
}

/// Some servers take their key in the query.
fn without_query<S: Serializer>(url: &Option<String>, serializer: S) -> Result<S::Ok, S::Error> {
    let url = url.as_deref().unwrap_or_default();
    serializer.serialize_str(&url.split_once('?').map_or_else(|| url.into(), |(path, _)| format!("{path}?{REDACTED}")))
}

pub(super) enum Address {
    Stdio(Launch),
    Http(Url, Vec<(HeaderName, HeaderValue)>),
}

impl McpServer {
    /// Secrets are resolved here, for one connection.
    pub(super) fn address(&self, name: &str) -> Result<Address> {
        let invalid = |fault: &str| Error::new(ErrorCode::InvalidOptions, format!("The MCP server {name:?} {fault}."));
        let resolved = |values: &Option<BTreeMap<String, KeyRef>>| -> Result<BTreeMap<String, String>> {
            values
                .iter()
                .flatten()
                .map(|(name, value)| Ok((name.clone(), value.resolve()?.expose_secret().into())))
                .collect()
        };
        match self {
            Self { command: Some(command), url: None, headers: None, .. } => Ok(Address::Stdio(Launch {
                command: command.clone(),
                args: self.args.clone().unwrap_or_default(),
                cwd: self.cwd.clone(),
                env: resolved(&self.env)?,
                ..Launch::default()
            })),
            Self { url: Some(url), command: None, args: None, cwd: None, env: None, .. } => {
                let is_usable = |url: &Url| matches!(url.scheme(), "http" | "https") && url.password().is_none();
                let url = Url::parse(url).ok().filter(is_usable);
                let url = url.ok_or_else(|| invalid("needs an http or https url, with any password in its headers"))?;
                let header = |(name, value): (String, String)| {
                    let mut value = HeaderValue::try_from(value).ok()?;
                    value.set_sensitive(true);
                    Some((name.parse().ok()?, value))
                };
                let headers = resolved(&self.headers)?.into_iter().map(header).collect::<Option<_>>();
                Ok(Address::Http(url, headers.ok_or_else(|| invalid("has a header that cannot be sent"))?))
            }
            _ => Err(invalid("needs either command, with args, cwd and env, or url, with headers")),
        }
    }
}
