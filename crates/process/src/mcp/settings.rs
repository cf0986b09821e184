use std::collections::BTreeMap;
use std::path::PathBuf;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use errand_net::{Error, ErrorCode, Http, Result};
use errand_vault::{ExposeSecret, KeyRef, Recipient, SecretUrl, names_secret};
use percent_encoding::percent_decode_str;
use reqwest::header::{HeaderName, HeaderValue};
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;
use ts_rs::TS;
use url::Url;

use super::McpOAuth;
use crate::Launch;

/// An MCP server: a `command` to start, or a `url` to call.
#[skip_serializing_none]
#[derive(Clone, Debug, Default, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
#[ts(optional_fields)]
pub struct McpServer {
    pub command: Option<String>,
    pub args: Option<Vec<String>>,
    pub cwd: Option<PathBuf>,
    /// Added to a short list of the host's variables, such as `PATH` and `HOME`. It gets no others.
    pub env: Option<BTreeMap<String, KeyRef>>,
    pub url: Option<SecretUrl>,
    /// For `Authorization`, a value with no scheme is sent as a bearer token.
    pub headers: Option<BTreeMap<String, KeyRef>>,
    pub oauth: Option<McpOAuth>,
    /// The server's own names for its tools that only read. The rest are writes, whatever the server says of them.
    pub reads: Option<Vec<String>>,
    /// Its own names for the writes that need nobody's approval.
    pub unattended: Option<Vec<String>>,
    /// Answers a form that the server wants the user to fill in with the form's defaults. Otherwise it is declined.
    pub accept_defaults: Option<bool>,
}

pub(super) enum Address {
    Stdio(Launch),
    Http(Url, Vec<(HeaderName, HeaderValue)>),
}

impl McpServer {
    /// Secrets are resolved here, for one connection.
    pub(super) async fn address(&self, name: &str, http: &Http) -> Result<Address> {
        let invalid = |fault: &str| Error::new(ErrorCode::InvalidOptions, format!("The MCP server {name:?} {fault}."));
        match self {
            Self { command: Some(command), url: None, headers: None, oauth: None, .. } => Ok(Address::Stdio(Launch {
                command: command.clone(),
                args: self.args.clone().unwrap_or_default(),
                cwd: self.cwd.clone(),
                env: resolved(&self.env, Recipient::Program(name), http).await?,
                ..Launch::default()
            })),
            Self { url: Some(url), command: None, args: None, cwd: None, env: None, .. } => {
                let (mut url, has_secret) = url.parse().ok_or_else(|| invalid("needs an http or https url"))?;
                if has_secret || self.oauth.is_some() {
                    http.check_can_carry_key(&url)?;
                }
                let login = take_login(&mut url).map(|login| ("authorization".into(), login));
                let headers = resolved(&self.headers, Recipient::Service(&url), http).await?;
                let headers = login.into_iter().chain(headers).map(header).collect::<Option<_>>();
                Ok(Address::Http(url, headers.ok_or_else(|| invalid("has a header that cannot be sent"))?))
            }
            _ => Err(invalid("needs either command, with args, cwd and env, or url, with headers and oauth")),
        }
    }

    /// With no user or password in it.
    pub(super) fn bare_url(&self) -> Option<Url> {
        let (mut url, _) = self.url.as_ref()?.parse()?;
        take_login(&mut url);
        Some(url)
    }
}

async fn resolved(
    values: &Option<BTreeMap<String, KeyRef>>,
    to: Recipient<'_>,
    http: &Http,
) -> Result<BTreeMap<String, String>> {
    let mut resolved = BTreeMap::new();
    for (name, value) in values.iter().flatten() {
        let value = match value {
            KeyRef::Memory(text) if !may_be_secret(name, text.expose_secret()) => text.clone(),
            _ => value.resolve(to, http).await?,
        };
        resolved.insert(name.clone(), value.expose_secret().into());
    }
    Ok(resolved)
}

/// A string that is resolved is redacted everywhere, and that would ruin a folder's path or a time zone's name.
fn may_be_secret(name: &str, value: &str) -> bool {
    let is_path = value.starts_with(['/', '~', '.']) || value.get(1..3) == Some(":\\");
    names_secret(name) || (!is_path && value.contains(|c: char| c.is_ascii_digit()))
}

fn header((name, value): (String, String)) -> Option<(HeaderName, HeaderValue)> {
    let is_bare_key = name.eq_ignore_ascii_case("authorization") && !value.trim().contains(' ');
    let mut value = HeaderValue::try_from(if is_bare_key { format!("Bearer {}", value.trim()) } else { value }).ok()?;
    value.set_sensitive(true);
    Some((name.parse().ok()?, value))
}

/// Moves a user and a password out of the address, which rmcp quotes in errors, into a header's value.
fn take_login(url: &mut Url) -> Option<String> {
    let login = format!("{}:{}", url.username(), url.password().unwrap_or_default());
    url.set_username("").and(url.set_password(None)).ok()?;
    (login != ":").then(|| format!("Basic {}", STANDARD.encode(percent_decode_str(&login).collect::<Vec<_>>())))
}
