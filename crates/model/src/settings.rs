use std::num::NonZeroU32;

use errand_net::{Error, ErrorCode, Result};
use errand_vault::KeyRef;
use serde::{Deserialize, Serialize};
use ts_rs::TS;
use url::Url;

/// A model behind an OpenAI-compatible Chat Completions API.
#[derive(Clone, Debug, Default, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
#[ts(optional_fields)]
pub struct ModelSettings {
    /// The API's root, such as `http://127.0.0.1:8080/v1`.
    pub base_url: String,
    pub name: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub api_key: Option<KeyRef>,
    /// The model's context window. Compaction starts at 80% of it. Default 128,000.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub context_tokens: Option<NonZeroU32>,
}

impl ModelSettings {
    pub fn window(&self) -> usize {
        self.context_tokens.map_or(128_000, |tokens| tokens.get() as usize)
    }

    /// Where requests go. Fails on settings that could never work.
    pub fn endpoint(&self) -> Result<Url> {
        let invalid = |message: &str| Error::new(ErrorCode::InvalidOptions, message);
        let mut url = Url::parse(self.base_url.trim())
            .ok()
            .filter(|url| matches!(url.scheme(), "http" | "https"))
            .ok_or_else(|| invalid("The model's address must be a URL that starts with http:// or https://."))?;
        // The address is saved and shown, so it must hold no secret.
        if !url.username().is_empty() || url.password().is_some() {
            return Err(invalid("The model's address must not hold a user name or password. Give an API key."));
        }
        if self.name.trim().is_empty() {
            return Err(invalid("The model's name is empty."));
        }
        let root = url.path().trim_end_matches('/').trim_end_matches("/chat/completions");
        url.set_path(&format!("{root}/chat/completions"));
        Ok(url)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn endpoint(base_url: &str) -> Result<String> {
        ModelSettings { base_url: base_url.into(), name: "m".into(), ..ModelSettings::default() }
            .endpoint()
            .map(String::from)
    }

    #[test]
    fn an_address_may_be_pasted_in_any_usual_form() {
        for base in ["http://h.test/v1", " http://h.test/v1/ ", "http://h.test/v1/chat/completions"] {
            assert_eq!(endpoint(base).unwrap(), "http://h.test/v1/chat/completions");
        }
        assert_eq!(endpoint("https://h.test/v1?version=2").unwrap(), "https://h.test/v1/chat/completions?version=2");
    }

    #[test]
    fn a_bad_address_is_refused_without_being_quoted() {
        for base in ["localhost:8080", "", "file:///v1", "https://me:hunter2@h.test"] {
            let error = endpoint(base).unwrap_err();
            assert_eq!(error.code, ErrorCode::InvalidOptions);
            assert!(!error.message.contains("hunter2"));
        }
    }
}
