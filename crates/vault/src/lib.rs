//! References to credentials. A key's value lives in a type that cannot be printed or serialised.

use errand_guard::REDACTED;
use errand_net::{Error, ErrorCode, Result};
use secrecy::SecretString;
use serde::{Deserialize, Serialize, Serializer};
use ts_rs::TS;

/// Where a key comes from: an environment variable, or a string that stays in memory.
#[derive(Clone, Debug, Serialize, Deserialize, TS)]
#[serde(untagged, deny_unknown_fields, expecting = "a key is a string, or { env: \"NAME\" }")]
pub enum KeyRef {
    Env {
        env: String,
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

impl KeyRef {
    /// Call this for each request, so that no copy of the value is kept.
    pub fn resolve(&self) -> Result<SecretString> {
        match self {
            Self::Memory(key) => Ok(key.clone()),
            Self::Env { env } => {
                std::env::var(env).ok().filter(|key| !key.is_empty()).map(Into::into).ok_or_else(|| {
                    Error::new(ErrorCode::Auth, format!("The key's environment variable, {env}, is not set."))
                })
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use secrecy::ExposeSecret;

    use super::*;

    #[test]
    fn a_key_in_memory_resolves_but_is_never_shown() {
        let key: KeyRef = serde_json::from_str("\"made-up-key\"").unwrap();
        assert_eq!(key.resolve().unwrap().expose_secret(), "made-up-key");
        assert_eq!(serde_json::to_value(&key).unwrap(), REDACTED);
        assert!(!format!("{key:?}").contains("made-up-key"));
    }

    #[test]
    fn a_missing_variable_is_named() {
        let error = KeyRef::Env { env: "ERRAND_TEST_UNSET".into() }.resolve().unwrap_err();
        assert_eq!(error.code, ErrorCode::Auth);
        assert!(error.message.contains("ERRAND_TEST_UNSET"));
    }
}
