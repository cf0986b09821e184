//! What a call costs: at the user's price, else the table's, else a cautious one.

mod table;
mod usd;

use std::time::SystemTime;

use errand_net::is_loopback;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;
use table::Listed;
use ts_rs::TS;
use url::Url;
pub use usd::Usd;

use crate::Usage;
use crate::preset::Preset;

const MILLION: u64 = 1_000_000;
/// Dollars for a million tokens in and out: as much as the dearest general models in the table.
const CAUTIOUS: (f64, f64) = (10.0, 50.0);

/// US dollars for a million tokens.
#[skip_serializing_none]
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
#[ts(optional_fields)]
pub struct Price {
    pub input: Usd,
    /// Reasoning tokens too.
    pub output: Usd,
    /// Default: `input`.
    pub cache_read: Option<Usd>,
    /// Default: 1.25 times `input`.
    pub cache_write: Option<Usd>,
}

/// Where a cost came from. `default` is the cautious price of a remote model that is not known, and `free` an unknown
/// model on this computer.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum CostSource {
    Provider,
    Settings,
    Table,
    Default,
    Free,
}

pub struct Tariff(Basis);

enum Basis {
    Flat(Price, CostSource),
    /// Its prices may depend on the request's length, and on the time of day.
    Table(Listed),
}

/// The most that a request's input can cost, and the price of each token of its reply.
#[derive(Clone, Copy, Debug, Default)]
pub struct Quote {
    pub input: Usd,
    pub output_token: Usd,
}

impl Tariff {
    pub(crate) async fn find(
        price: Option<Price>,
        name: &str,
        endpoint: &Url,
        preset: Option<&'static Preset>,
    ) -> Self {
        if let Some(price) = price {
            return Self(Basis::Flat(price, CostSource::Settings));
        }
        let is_local = is_loopback(endpoint);
        // A loopback address may be a proxy for a hosted model, unless it is known to be the user's own server.
        let may_be_hosted = !is_local
            || preset.map_or_else(|| table::may_know(name) && !table::names_weights(name), |it| it.key_env.is_some());
        let provider = preset.and_then(|preset| preset.prices.as_deref());
        if may_be_hosted && let Some(listed) = Listed::find(name, provider, endpoint).await {
            return Self(Basis::Table(listed));
        }
        if is_local {
            return Self(Basis::Flat(Price::default(), CostSource::Free));
        }
        tracing::warn!(model = name, "its price is not known, so a cautious one is used; set model.price");
        Self::cautious()
    }

    pub fn cautious() -> Self {
        let [input, output] = [CAUTIOUS.0, CAUTIOUS.1].map(|dollars| Usd::from_dollars(dollars).unwrap_or_default());
        Self(Basis::Flat(Price { input, output, ..Price::default() }, CostSource::Default))
    }

    pub fn is_free(&self) -> bool {
        matches!(self.0, Basis::Flat(price, _) if price.input.is_zero() && price.output.is_zero())
    }

    pub fn source(&self) -> CostSource {
        match self.0 {
            Basis::Flat(_, source) => source,
            Basis::Table(_) => CostSource::Table,
        }
    }

    /// Of a request that was made `at` that time.
    pub fn cost(&self, usage: &Usage, at: SystemTime) -> Usd {
        let read = usage.cached_tokens.min(usage.input_tokens);
        let written = usage.cache_write_tokens.unwrap_or(0).min(usage.input_tokens - read);
        match &self.0 {
            Basis::Table(listed) => listed
                .cost(usage.input_tokens, read, written, usage.output_tokens, at)
                .unwrap_or_else(|| Self::cautious().cost(usage, at)),
            Basis::Flat(price, _) => {
                let of = |price: Usd, tokens| Usd::from_picos(price.picos().div_ceil(MILLION)).times(tokens);
                let write_price = price.cache_write.unwrap_or(price.input + Usd::from_picos(price.input.picos() / 4));
                of(price.input, usage.input_tokens - read - written)
                    + of(price.cache_read.unwrap_or(price.input), read)
                    + of(write_price, written)
                    + of(price.output, usage.output_tokens)
            }
        }
    }

    pub fn quote(&self, input_tokens: u64, at: SystemTime) -> Quote {
        let plain = Usage { input_tokens, ..Usage::default() };
        let [plain, read, written, with_output] = [
            plain,
            Usage { cached_tokens: input_tokens, ..plain },
            Usage { cache_write_tokens: Some(input_tokens), ..plain },
            Usage { output_tokens: MILLION, ..plain },
        ]
        .map(|usage| self.cost(&usage, at));
        let output_token = Usd::from_picos(((with_output - plain).picos() + MILLION / 2) / MILLION);
        Quote { input: plain.max(read).max(written), output_token }
    }
}

#[cfg(test)]
mod tests {
    use std::time::{Duration, UNIX_EPOCH};

    use super::*;

    async fn tariff(name: &str, address: &str, provider: Option<&str>) -> Tariff {
        Tariff::find(None, name, &address.parse().unwrap(), provider.map(|it| Preset::named(it).unwrap())).await
    }

    #[tokio::test]
    async fn an_unknown_model_is_free_only_on_this_computer() {
        let (local, remote) = ("http://127.0.0.1:1/v1", "https://models.test/v1");
        let cases = [
            ("made-up", local, None, CostSource::Free),
            ("made-up", remote, None, CostSource::Default),
            ("made-up", remote, Some("openai"), CostSource::Default),
            ("gpt-5", remote, None, CostSource::Table),
            ("gpt-5", local, None, CostSource::Table),
            ("gpt-oss-20b", local, None, CostSource::Free),
            ("deepseek-r1:latest", local, None, CostSource::Free),
            ("deepseek-v4-flash", local, Some("ollama"), CostSource::Free),
        ];
        for (name, address, provider, source) in cases {
            assert_eq!(tariff(name, address, provider).await.source(), source, "{name} at {address}");
        }
    }

    #[tokio::test]
    async fn each_suggested_model_has_a_price() {
        for provider in crate::providers() {
            let Some(name) = provider.suggested else { continue };
            assert_eq!(
                tariff(&name, &provider.base_url, Some(&provider.id)).await.source(),
                CostSource::Table,
                "{name}"
            );
        }
    }

    #[tokio::test]
    async fn a_quote_follows_the_length_and_the_hour() {
        let at = |hour: u64| UNIX_EPOCH + Duration::from_secs(1_798_848_000 + hour * 3600);
        let long = tariff("gemini-2.5-pro", "https://models.test", Some("gemini")).await;
        assert!(long.quote(300_000, at(0)).output_token > long.quote(1000, at(0)).output_token);
        let timed = tariff("deepseek-v4-flash", "https://models.test", Some("deepseek")).await;
        assert_eq!(timed.quote(1000, at(2)).output_token, timed.quote(1000, at(12)).output_token.times(2));
    }
}
