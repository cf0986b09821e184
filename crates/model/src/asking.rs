//! What may differ from one call to the next. It goes after the messages, so the start of a request never changes.

use std::time::Duration;

use serde_json::{Map, Value};
use xxhash_rust::xxh3::xxh3_64;

use crate::dialect::Dialect;
use crate::{Api, Choices};

/// Few models refuse a limit this low.
const DEFAULT_OUTPUT_TOKENS: u64 = 8192;
/// Any of these in a profile's `body` would undo the limit that a call was paid for.
const LIMIT_FIELDS: [&str; 3] = ["max_tokens", "max_completion_tokens", "max_output_tokens"];

#[derive(Clone, Copy, Default)]
pub struct Asking<'a> {
    /// The longest reply, reasoning included: as a rule, what has been paid for.
    pub output_tokens: Option<u64>,
    /// Whether to use the model's lowest reasoning setting.
    pub is_thrifty: bool,
    pub thread: &'a str,
    /// How long the reply may stand still.
    pub idle: Duration,
    /// For a small model that has tools.
    pub choices: Option<&'a Choices>,
}

impl Dialect {
    pub fn most_output_tokens(&self) -> u64 {
        let in_body = self.profile.body.iter().flatten().filter(|(name, _)| LIMIT_FIELDS.contains(&name.as_str()));
        let in_body = in_body.filter_map(|(_, limit)| limit.as_u64()).min();
        in_body.or(self.profile.max_output_tokens.map(|tokens| tokens.get().into())).unwrap_or(DEFAULT_OUTPUT_TOKENS)
    }

    pub fn limit(&self, asking: Asking) -> Option<u64> {
        let is_wanted = self.api == Api::Messages || self.profile.max_output_tokens.is_some();
        let paid =
            asking.output_tokens.map(|paid| paid.saturating_sub(self.profile.limit_slack.unwrap_or(0).into()).max(1));
        paid.or_else(|| is_wanted.then(|| self.most_output_tokens()))
    }

    pub fn fields(&self, asking: Asking, low_reasoning: Option<&Map<String, Value>>) -> Map<String, Value> {
        let profile = &self.profile;
        let mut fields: Map<_, _> = profile.body.iter().chain(low_reasoning).flat_map(Map::clone).collect();
        fields.retain(|_, value| !value.is_null());
        fields.extend(asking.choices.map(|choices| ("response_format".into(), choices.response_format())));
        if let Some(field) = &profile.thread_field {
            // A host's thread id may name a person, so the provider gets only its hash.
            fields.insert(field.clone(), format!("{:016x}", xxh3_64(asking.thread.as_bytes())).into());
        }
        let Some(mut limit) = self.limit(asking) else { return fields };
        fields.retain(|name, _| !LIMIT_FIELDS.contains(&name.as_str()));
        if let Some(field) = &profile.thinking_limit_field {
            limit = (limit / 2).max(1);
            fields.insert(field.clone(), limit.into());
        }
        let field = match self.api {
            Api::Chat => profile.limit_field.as_deref().unwrap_or("max_tokens"),
            Api::Responses => "max_output_tokens",
            Api::Messages => "max_tokens",
        };
        fields.insert(field.into(), limit.into());
        fields
    }
}
