//! Prices from genai-prices.

use std::time::SystemTime;

use genai_prices::{PriceRequest, Usage, UsageKey, calculate};
use url::Url;

use super::Usd;

/// By these, the table knows a model with no provider named. Decoding it takes tens of milliseconds and megabytes, which
/// a model on this computer should not have to pay.
const FAMILIES: [&str; 26] = [
    "@cf/",
    "accounts/fireworks/",
    "cerebras",
    "claude",
    "command-",
    "composer-",
    "databricks-",
    "deepseek",
    "eleven_",
    "gemini",
    "glm-",
    "gpt-",
    "grok",
    "jev-",
    "kimi",
    "m2-her",
    "minimax",
    "moonshot",
    "muse-",
    "o1",
    "o3",
    "o4",
    "stral",
    "system.ai.",
    "voyage-",
    "xtral",
];

pub(super) fn may_know(model: &str) -> bool {
    let model = model.to_lowercase();
    FAMILIES.iter().any(|family| model.contains(family))
}

/// A file, a tag or a count of parameters, as in `deepseek-r1:8b`, is how people name weights that they run themselves.
pub(super) fn names_weights(model: &str) -> bool {
    let model = model.to_lowercase();
    let is_size =
        |word: &str| word.strip_suffix('b').is_some_and(|count| count.ends_with(|c: char| c.is_ascii_digit()));
    model.contains(':') || model.contains("gguf") || model.split(['-', '_', '.', '/']).any(is_size)
}

/// A model that the table has.
pub(super) struct Listed {
    name: String,
    provider: String,
}

impl Listed {
    pub async fn find(name: &str, provider: Option<&'static str>, endpoint: &Url) -> Option<Self> {
        let (name, address) = (name.to_owned(), endpoint.to_string());
        let find = move || {
            let usage = Usage::new();
            let by_name = || PriceRequest::new(&name, &usage);
            let at_provider =
                provider.map_or_else(|| by_name().with_provider_api_url(&address), |id| by_name().with_provider_id(id));
            let found = calculate(&at_provider).or_else(|_| calculate(&by_name())).ok()?;
            Some(Self { name, provider: found.provider_id })
        };
        tokio::task::spawn_blocking(find).await.ok()?
    }

    /// `input` includes the tokens `read` from the cache and `written` to it.
    pub fn cost(&self, input: u64, read: u64, written: u64, output: u64, at: SystemTime) -> Option<Usd> {
        let usage = Usage::from([
            (UsageKey::INPUT_TOKENS, input as f64),
            (UsageKey::CACHE_READ_TOKENS, read as f64),
            (UsageKey::CACHE_WRITE_TOKENS, written as f64),
            (UsageKey::OUTPUT_TOKENS, output as f64),
        ]);
        let request = PriceRequest::new(&self.name, &usage).with_provider_id(&self.provider).with_timestamp(at);
        Usd::from_dollars(calculate(&request).ok()?.total_price)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_model_that_the_table_knows_by_name_is_looked_up() {
        let usage = Usage::from([(UsageKey::OUTPUT_TOKENS, 1.0)]);
        let models = genai_prices::Calculator::bundled().providers().flat_map(|it| it.models()).map(|it| it.id());
        let priced = models.filter(|id| calculate(&PriceRequest::new(id, &usage)).is_ok_and(|it| it.total_price > 0.0));
        let (found, missed): (Vec<_>, Vec<_>) = priced.partition(|id| may_know(id));
        assert!(found.len() > 100 && missed.is_empty(), "{missed:?}");
    }
}
