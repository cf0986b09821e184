use std::num::NonZeroU32;

use errand_net::{Error, ErrorCode, Result};
use errand_vault::{KeyRef, SecretUrl};
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;
use ts_rs::TS;
use url::Url;

use crate::preset::Preset;
use crate::{Api, LOCAL_PROVIDER, Price, Profile};

/// Fields that carry the conversation, and so cannot be set through a profile.
const OUR_FIELDS: [&str; 9] =
    ["model", "stream", "stream_options", "store", "tools", "messages", "input", "system", "instructions"];

/// A model, named by its `provider`, its `baseUrl` or both.
#[skip_serializing_none]
#[derive(Clone, Debug, Default, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
#[ts(optional_fields)]
pub struct ModelSettings {
    /// A preset: `openai`, `anthropic`, `gemini`, `deepseek`, `qwen`, `openrouter`, `ollama`, `lmstudio`, `llamacpp` or
    /// `vllm`. With `local`, Errand runs the model itself.
    pub provider: Option<String>,
    /// The API's root, such as `http://127.0.0.1:8080/v1`. Default: the provider's.
    pub base_url: Option<SecretUrl>,
    /// For `local`: a GGUF file, or an installed model.
    pub name: String,
    /// Default: the provider's usual environment variable, at the provider's own address only.
    pub api_key: Option<KeyRef>,
    /// Default: the provider's, or `chat`.
    pub api: Option<Api>,
    /// Default: from the built-in price table.
    pub price: Option<Price>,
    /// The model's context window. Compaction starts at 80% of it. Default 128,000.
    pub context_tokens: Option<NonZeroU32>,
    /// A cheaper model at the same address, used from the lite tier on. It inherits `profile` and `contextTokens`.
    pub lite: Option<LiteModel>,
    /// Overrides the preset.
    pub profile: Option<Profile>,
}

#[skip_serializing_none]
#[derive(Clone, Debug, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
#[ts(optional_fields)]
pub struct LiteModel {
    pub name: String,
    pub price: Option<Price>,
    pub context_tokens: Option<NonZeroU32>,
    pub profile: Option<Profile>,
}

/// Settings with their defaults filled in.
pub(crate) struct Resolved {
    pub endpoint: Url,
    pub api: Api,
    pub preset: Option<&'static Preset>,
    pub key: Option<KeyRef>,
    /// Whether the address itself holds a credential.
    pub has_secret: bool,
    pub profile: Profile,
}

impl ModelSettings {
    /// Where requests go. Fails on settings that could never work.
    pub fn endpoint(&self) -> Result<Url> {
        Ok(self.resolve()?.endpoint)
    }

    /// The one that is given, or else the provider's usual variable.
    pub fn key(&self) -> Option<KeyRef> {
        self.resolve().ok()?.key
    }

    pub fn local(name: String) -> Self {
        Self { provider: Some(LOCAL_PROVIDER.into()), name, ..Self::default() }
    }

    pub fn is_local(&self) -> bool {
        self.provider.as_deref().is_some_and(|name| Preset::named(name).is_ok_and(Preset::is_local))
    }

    pub(crate) fn of_lite_model(&self) -> Option<Self> {
        let LiteModel { name, price, context_tokens, profile } = self.lite.clone()?;
        let profile = Some(profile.unwrap_or_default().over(self.profile.clone().unwrap_or_default()));
        Some(Self {
            name,
            price,
            context_tokens: context_tokens.or(self.context_tokens),
            profile,
            lite: None,
            ..self.clone()
        })
    }

    pub(crate) fn resolve(&self) -> Result<Resolved> {
        let named = self.provider.as_deref().map(Preset::named).transpose()?;
        let (mut endpoint, has_secret) = match (&self.base_url, named) {
            (Some(address), _) => address
                .parse()
                .ok_or_else(|| invalid("The model's address must be a URL that starts with http:// or https://."))?,
            (None, Some(preset)) => (preset.base_url.clone(), false),
            (None, None) => return Err(invalid("Give the model's provider, or its baseUrl.")),
        };
        if self.name.trim().is_empty() {
            return Err(invalid("The model's name is empty."));
        }
        let preset = named.or_else(|| Preset::at(&endpoint));
        let path = endpoint.path().trim_end_matches('/');
        let pasted = Api::ALL.into_iter().find_map(|api| Some((api, path.strip_suffix(api.path())?)));
        let api = self.api.or(pasted.map(|it| it.0)).or(preset.and_then(|preset| preset.api)).unwrap_or_default();
        let root = pasted.map_or(path, |it| it.1);
        // Anthropic's own clients take an address with no version in it.
        let version = if api == Api::Messages && pasted.is_none() && !root.ends_with("/v1") { "/v1" } else { "" };
        endpoint.set_path(&format!("{root}{version}{}", api.path()));

        let at_home = named.filter(|preset| preset.base_url.origin() == endpoint.origin());
        let key = self.api_key.clone().or_else(|| Some(KeyRef::Env { env: at_home?.key_env.clone()? }));
        let profile = Profile::layered(api, preset, &self.name, self.profile.clone());
        let is_small = profile.small == Some(true);
        if is_small && api != Api::Chat {
            return Err(invalid("A small model is asked in the chat format only."));
        }
        if self.is_local() && (self.base_url.is_some() || key.is_some() || self.lite.is_some() || !is_small) {
            return Err(invalid("A local model takes no baseUrl, apiKey or lite model, and its profile is small."));
        }
        let added = profile.body.iter().chain(profile.low_reasoning.iter().flatten()).flat_map(|it| it.keys());
        let named = [&profile.limit_field, &profile.thinking_limit_field, &profile.thread_field].into_iter().flatten();
        if let Some(field) = added.chain(named).find(|field| OUR_FIELDS.contains(&field.as_str())) {
            return Err(invalid(&format!("A model's profile cannot set the request's {field:?}.")));
        }
        Ok(Resolved { endpoint, api, preset, key, has_secret, profile })
    }
}

fn invalid(message: &str) -> Error {
    Error::new(ErrorCode::InvalidOptions, message)
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn resolve(mut settings: Value) -> Result<Resolved> {
        settings["name"] = "m".into();
        serde_json::from_value::<ModelSettings>(settings).unwrap().resolve()
    }

    #[test]
    fn an_address_may_be_pasted_in_any_usual_form() {
        let endpoint = |settings| resolve(settings).unwrap().endpoint.to_string();
        for base in ["http://h.test/v1", " http://h.test/v1/ ", "http://h.test/v1/chat/completions"] {
            assert_eq!(endpoint(json!({ "baseUrl": base })), "http://h.test/v1/chat/completions");
        }
        for base in ["http://h.test", "http://h.test/v1", "http://h.test/v1/messages"] {
            assert_eq!(endpoint(json!({ "provider": "anthropic", "baseUrl": base })), "http://h.test/v1/messages");
        }
        let cases = [
            (json!({ "baseUrl": "https://h.test/v1?version=2" }), "https://h.test/v1/chat/completions?version=2"),
            (json!({ "baseUrl": "https://h.test/v1/responses" }), "https://h.test/v1/responses"),
            (json!({ "baseUrl": "https://api.openai.com/v1" }), "https://api.openai.com/v1/responses"),
            (json!({ "provider": "OpenAI", "api": "chat" }), "https://api.openai.com/v1/chat/completions"),
            (json!({ "provider": "llama.cpp" }), "http://127.0.0.1:8080/v1/chat/completions"),
        ];
        cases.into_iter().for_each(|(settings, expected)| assert_eq!(endpoint(settings), expected));
    }

    #[test]
    fn a_providers_usual_key_goes_only_to_its_own_address() {
        assert!(resolve(json!({ "provider": "openai" })).unwrap().key.is_some());
        assert!(resolve(json!({ "provider": "openai", "baseUrl": "https://h.test/v1" })).unwrap().key.is_none());
    }

    #[test]
    fn a_bad_address_is_refused_without_being_quoted() {
        for base in ["localhost:8080", "", "file:///v1", "ftp://me:hunter2@h.test"] {
            let error = resolve(json!({ "baseUrl": base })).err().unwrap();
            assert_eq!(error.code, ErrorCode::InvalidOptions);
            assert!(!error.message.contains("hunter2"));
        }
    }
}
