//! What differs between providers and their models, as data. Models change monthly, so a user can override it all.

use std::collections::HashMap;
use std::num::NonZeroU32;
use std::sync::LazyLock;

use errand_net::{Error, ErrorCode, Result};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use serde_with::skip_serializing_none;
use ts_rs::TS;
use url::Url;

use crate::Api;

/// The provider whose models Errand runs itself.
pub const LOCAL_PROVIDER: &str = "local";
/// Larger models call tools well enough when they are left free.
const SMALL_BILLIONS: f64 = 4.0;

static PRESETS: LazyLock<Presets> =
    LazyLock::new(|| serde_json::from_str(include_str!("presets.json")).expect("the presets are fixed, and tested"));

#[derive(Deserialize)]
struct Presets {
    small: Profile,
    formats: HashMap<Api, Profile>,
    providers: Vec<Preset>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(crate) struct Preset {
    id: String,
    title: String,
    pub base_url: Url,
    #[serde(default)]
    other_hosts: Vec<String>,
    /// Absent for a server that people run themselves.
    pub key_env: Option<String>,
    /// A cheap model that calls tools well, for someone who knows no names.
    suggested: Option<String>,
    /// The provider's id in the price table.
    pub prices: Option<String>,
    /// The format that its request fields are written for. Absent: they suit any.
    pub api: Option<Api>,
    #[serde(default)]
    profile: Profile,
    /// The first entry with a word that is in the model's name applies too.
    #[serde(default)]
    models: Vec<(Vec<String>, Profile)>,
}

/// How a model is asked. A field that is given replaces the preset's.
#[skip_serializing_none]
#[derive(Clone, Debug, Default, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
#[ts(optional_fields)]
pub struct Profile {
    /// Fields to add to every request, such as `temperature`. They are merged with the preset's; `null` removes one.
    #[ts(type = "Record<string, unknown>", optional)]
    pub body: Option<Map<String, Value>>,
    /// Fields that turn reasoning down, lowest first. The first set that the provider accepts is used.
    #[ts(type = "Array<Record<string, unknown>>", optional)]
    pub low_reasoning: Option<Vec<Map<String, Value>>>,
    /// The longest reply to ask for. Default 8,192, and none for a free model whose format allows that.
    pub max_output_tokens: Option<NonZeroU32>,
    /// The window, where `model.contextTokens` is not given.
    pub context_tokens: Option<NonZeroU32>,
    /// Gives the model a short prompt and few tools, and holds each reply to a schema. Default: for `local`, and at
    /// your own server for a model whose name gives a size of up to 4B.
    pub small: Option<bool>,
    /// How many requests the server answers at once, if that is fewer than the pools would send.
    pub slots: Option<NonZeroU32>,
    /// The Chat Completions field that limits output tokens.
    pub limit_field: Option<String>,
    /// A field that limits thinking, where `limitField` does not. Each then gets half of the limit.
    pub thinking_limit_field: Option<String>,
    /// How many tokens the model may run past its limit.
    pub limit_slack: Option<u32>,
    /// Input tokens that the provider adds to a request, such as its own instructions for tools.
    pub hidden_tokens: Option<u32>,
    /// A field that takes a key for the thread, so that its requests meet the same cache.
    pub thread_field: Option<String>,
    /// A Chat Completions field that every assistant message must have, even with no reasoning in it.
    pub reasoning_field: Option<String>,
    /// The `extra_content` for a Chat Completions call that this model did not sign.
    #[ts(type = "unknown", optional)]
    pub unsigned_call: Option<Value>,
}

impl Profile {
    pub(crate) fn over(self, base: Self) -> Self {
        Self {
            body: [base.body, self.body]
                .into_iter()
                .flatten()
                .reduce(|base, own| base.into_iter().chain(own).collect()),
            low_reasoning: self.low_reasoning.or(base.low_reasoning),
            max_output_tokens: self.max_output_tokens.or(base.max_output_tokens),
            context_tokens: self.context_tokens.or(base.context_tokens),
            small: self.small.or(base.small),
            slots: self.slots.or(base.slots),
            limit_field: self.limit_field.or(base.limit_field),
            thinking_limit_field: self.thinking_limit_field.or(base.thinking_limit_field),
            limit_slack: self.limit_slack.or(base.limit_slack),
            hidden_tokens: self.hidden_tokens.or(base.hidden_tokens),
            thread_field: self.thread_field.or(base.thread_field),
            reasoning_field: self.reasoning_field.or(base.reasoning_field),
            unsigned_call: self.unsigned_call.or(base.unsigned_call),
        }
    }

    /// The format's defaults, then the provider's, then its model's, then the user's.
    pub(crate) fn layered(api: Api, preset: Option<&Preset>, model: &str, overrides: Option<Self>) -> Self {
        let of_preset = preset.map(|preset| {
            let model = model.to_lowercase();
            let entry = preset.models.iter().find(|(words, _)| words.iter().any(|word| model.contains(word)));
            let profile = entry.map(|entry| entry.1.clone()).unwrap_or_default().over(preset.profile.clone());
            match preset.api.is_none_or(|own| own == api) {
                true => profile,
                false => Self { body: None, low_reasoning: None, ..profile },
            }
        });
        let format = PRESETS.formats[&api].clone();
        let profile = overrides.unwrap_or_default().over(of_preset.unwrap_or_default().over(format));
        let is_own_server = api == Api::Chat && preset.is_some_and(|preset| preset.key_env.is_none());
        let seems_small = is_own_server && billions_in(model).is_some_and(|size| size <= SMALL_BILLIONS);
        if profile.small.unwrap_or(seems_small) { profile.over(PRESETS.small.clone()) } else { profile }
    }
}

/// The size in a name such as `qwen3:1.7b` or `SmolLM2-135M`. The first counts, since a later `1m` is a window.
fn billions_in(model: &str) -> Option<f64> {
    model.to_lowercase().split(['-', '_', ':', '/', ' ']).find_map(|word| {
        let word = word.trim_end_matches(".gguf");
        let count = |unit| word.strip_suffix(unit)?.parse::<f64>().ok();
        count('b').or(count('m').filter(|millions| *millions >= 100.0).map(|millions| millions / 1000.0))
    })
}

impl Preset {
    /// Case and punctuation make no difference, so `llama.cpp` and `LM Studio` are found.
    pub fn named(name: &str) -> Result<&'static Self> {
        let id = name.to_lowercase().replace(|c: char| !c.is_alphanumeric(), "");
        PRESETS.providers.iter().find(|preset| preset.id == id).ok_or_else(|| {
            let ids: Vec<_> = PRESETS.providers.iter().map(|preset| preset.id.as_str()).collect();
            let message = format!("The provider must be one of {}. For any other, give baseUrl.", ids.join(", "));
            Error::new(ErrorCode::InvalidOptions, message)
        })
    }

    pub fn is_local(&self) -> bool {
        self.id == LOCAL_PROVIDER
    }

    /// The hosted provider at this address.
    pub fn at(url: &Url) -> Option<&'static Self> {
        let host = url.host_str()?;
        let mut hosted = PRESETS.providers.iter().filter(|preset| preset.key_env.is_some());
        hosted.find(|preset| preset.base_url.host_str() == Some(host) || preset.other_hosts.iter().any(|it| it == host))
    }
}

/// A provider that has a preset.
#[skip_serializing_none]
#[derive(Debug, Serialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(optional_fields)]
pub struct ProviderInfo {
    pub id: String,
    pub title: String,
    pub base_url: String,
    /// Where its key is read from when none is given.
    pub key_env: Option<String>,
    /// A model to start with.
    pub suggested: Option<String>,
}

/// Those that are reached at an address.
pub fn providers() -> Vec<ProviderInfo> {
    let info = |preset: &Preset| ProviderInfo {
        id: preset.id.clone(),
        title: preset.title.clone(),
        base_url: preset.base_url.as_str().trim_end_matches('/').into(),
        key_env: preset.key_env.clone(),
        suggested: preset.suggested.clone(),
    };
    PRESETS.providers.iter().filter(|preset| !preset.is_local()).map(info).collect()
}
