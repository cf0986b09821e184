use std::collections::HashMap;
use std::sync::Arc;

use errand_guard::{MAX_SECRET_BYTES, REDACTED, remember};
use errand_net::{Error, ErrorCode, Http, Result};
use parking_lot::Mutex;
use secrecy::{ExposeSecret, SecretString};
use serde::{Deserialize, Serialize, Serializer};
use ts_rs::TS;
use url::Url;

use crate::Keyring;
use crate::client_credentials::ClientCredentials;

/// Where a key comes from: an environment variable, the system's keyring, OAuth client credentials, or a string that
/// stays in memory.
#[derive(Clone, Debug, Serialize, Deserialize, TS)]
#[serde(untagged, deny_unknown_fields)]
#[serde(expecting = "a key is a string, { env }, { keyring } or { oauth: { tokenUrl, clientId, clientSecret } }")]
pub enum KeyRef {
    Env {
        env: String,
    },
    Keyring {
        keyring: String,
    },
    OAuth {
        oauth: Arc<ClientCredentials>,
    },
    Memory(
        #[serde(serialize_with = "redacted")]
        #[ts(type = "string")]
        SecretString,
    ),
}

fn redacted<S: Serializer>(_: &SecretString, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(REDACTED)
}

/// Who is to be given a key. No value is resolved without one.
#[derive(Clone, Copy)]
pub enum Recipient<'a> {
    Service(&'a Url),
    /// A child process, by its name in the settings.
    Program(&'a str),
}

impl std::fmt::Display for Recipient<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Service(url) => f.write_str(&url.origin().ascii_serialization()),
            Self::Program(name) => write!(f, "the program {name}"),
        }
    }
}

impl KeyRef {
    /// Call this for each request, so that no copy of the value is kept.
    pub async fn resolve(&self, to: Recipient<'_>, http: &Http) -> Result<SecretString> {
        if let Recipient::Service(url) = to {
            http.check_can_carry_key(url)?;
        }
        let key = match self {
            Self::Memory(key) => key.clone(),
            Self::Env { env } => variable(env).ok_or_else(|| {
                Error::new(ErrorCode::Auth, format!("The key's environment variable, {env}, is not set."))
            })?,
            Self::Keyring { keyring } => Box::pin(Keyring::system().resolve(keyring, to)).await?,
            Self::OAuth { oauth } => Box::pin(oauth.token(http)).await?,
        };
        if key.expose_secret().len() > MAX_SECRET_BYTES {
            return Err(Error::new(ErrorCode::Auth, "A key may be 65,536 bytes long at most."));
        }
        remember(key.expose_secret());
        Ok(key)
    }

    /// Where the secret itself is: for OAuth, the client's.
    pub fn innermost(&self) -> &Self {
        if let Self::OAuth { oauth } = self { oauth.client_secret.innermost() } else { self }
    }

    pub async fn exists(&self) -> Result<bool> {
        match self {
            Self::Memory(_) => Ok(true),
            Self::Env { env } => Ok(variable(env).is_some()),
            Self::Keyring { keyring } => Keyring::system().has(keyring).await,
            Self::OAuth { oauth } => Box::pin(oauth.client_secret.exists()).await,
        }
    }

    /// Lets the redactor know the value ahead of any request, if that takes no waiting.
    pub fn remember(&self) {
        match self {
            Self::Memory(key) => remember(key.expose_secret()),
            Self::Env { env } => variable(env).iter().for_each(|key| remember(key.expose_secret())),
            Self::OAuth { oauth } => oauth.client_secret.remember(),
            Self::Keyring { .. } => {}
        }
    }

    /// The service has refused the value. Says whether resolving again may give a new one.
    pub async fn discard(&self, refused: &SecretString) -> bool {
        let Self::OAuth { oauth } = self else { return false };
        oauth.discard(refused).await;
        true
    }
}

static HOSTS_VARIABLES: Mutex<Option<HashMap<String, SecretString>>> = Mutex::new(None);

/// For a host whose environment is not the system's, as Bun's is not. From now on keys are read from these.
pub fn use_variables(variables: HashMap<String, String>) {
    *HOSTS_VARIABLES.lock() = Some(variables.into_iter().map(|(name, value)| (name, value.into())).collect());
}

fn variable(name: &str) -> Option<SecretString> {
    let value = HOSTS_VARIABLES
        .lock()
        .as_ref()
        .map_or_else(|| std::env::var(name).ok().map(Into::into), |all| all.get(name).cloned());
    value.filter(|key| !key.expose_secret().is_empty())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn a_key_is_never_shown_and_goes_over_plain_http_only_where_that_is_allowed() {
        let key: KeyRef = serde_json::from_str("\"made-up-key\"").unwrap();
        assert_eq!(serde_json::to_value(&key).unwrap(), REDACTED);
        assert!(!format!("{key:?}").contains("made-up-key"));
        let http = Http::default().allowing(vec!["allowed.test".into()], Vec::new());
        for (url, is_sent) in [
            ("https://a.test", true),
            ("http://[::1]", true),
            ("http://allowed.test:1", true),
            ("http://a.test", false),
        ] {
            assert_eq!(key.resolve(Recipient::Service(&url.parse().unwrap()), &http).await.is_ok(), is_sent, "{url}");
        }
    }

    #[tokio::test]
    async fn a_missing_variable_is_named() {
        let key = KeyRef::Env { env: "ERRAND_TEST_UNSET".into() };
        let error = key.resolve(Recipient::Program("p"), &Http::default()).await.unwrap_err();
        assert!(error.code == ErrorCode::Auth && error.message.contains("ERRAND_TEST_UNSET"));
        assert!(!key.exists().await.unwrap());
    }
}
