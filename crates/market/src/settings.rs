use std::collections::BTreeMap;
use std::num::NonZeroU32;

use errand_net::{Error, ErrorCode, Result};
use errand_vault::{KeyRef, SecretUrl};
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;
use strum::IntoEnumIterator;
use ts_rs::TS;
use url::Url;

use crate::{Currency, Place, SourceKind};

/// Where to look for offers, and where they are to be sent.
#[skip_serializing_none]
#[derive(Clone, Debug, Default, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
#[ts(optional_fields)]
pub struct MarketSettings {
    /// A country, or a state or province: `GB`, `US-NY`. Without it, tax and most shipping are unknown.
    pub ship_to: Option<Place>,
    /// Sent only to eBay, and to the carts that `askCarts` allows.
    pub postal_code: Option<String>,
    /// For totals, and for a budget that names none. Default: that of `shipTo`, or else the offers' own.
    pub currency: Option<Currency>,
    /// Consent to start a cart at the finalists' shops, with `shipTo` and `postalCode`, to learn their shipping.
    pub ask_carts: Option<bool>,
    /// By name. None is on until it is listed here.
    pub sources: Option<BTreeMap<String, SourceSettings>>,
    /// Frankfurter's v2 `rates`. It is asked only while a source is on.
    pub rates_url: Option<SecretUrl>,
    /// An online offer that is older than this is looked up again before it is picked. Default: 3,600,000.
    pub fresh_ms: Option<u32>,
    /// How often the desktop app checks each watch. Default: 21,600,000, which is six hours.
    pub watch_every_ms: Option<NonZeroU32>,
}

impl MarketSettings {
    /// A postal code belongs to the place that it was given for.
    pub fn send_to(&mut self, place: Option<Place>) {
        if place.is_some() && place != self.ship_to {
            (self.ship_to, self.postal_code) = (place, None);
        }
    }
}

#[skip_serializing_none]
#[derive(Clone, Debug, Default, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
#[ts(optional_fields)]
pub struct SourceSettings {
    /// Default: the source's name.
    pub kind: Option<SourceKind>,
    /// Default: true.
    pub enabled: Option<bool>,
    /// Needed for a shop, and for SearXNG.
    pub url: Option<SecretUrl>,
    /// For eBay, the client secret.
    pub api_key: Option<KeyRef>,
    /// eBay's.
    pub client_id: Option<String>,
    /// eBay's, such as `EBAY_GB`. Default: by `shipTo`.
    pub marketplace: Option<String>,
    /// The agent profile that a UCP service is pointed to. Default: Shopify's public one.
    pub profile_url: Option<SecretUrl>,
    /// For a whole search. Default: 8,000, and 15,000 for Price Watch, SerpApi and web search.
    pub timeout_ms: Option<NonZeroU32>,
    /// The least time between the starts of two searches. Default: 200.
    pub interval_ms: Option<u32>,
    /// For one reply. Default: 16 MB.
    pub max_bytes: Option<NonZeroU32>,
}

#[skip_serializing_none]
#[derive(Clone, Debug, Serialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(optional_fields)]
pub struct SourceInfo {
    pub name: String,
    pub kind: SourceKind,
    pub enabled: bool,
    /// With any secret in it redacted.
    pub url: Option<String>,
    pub about: &'static str,
    /// What leaves this computer.
    pub sends: &'static str,
}

impl SourceSettings {
    pub fn kind_for(&self, name: &str) -> Result<SourceKind> {
        let unknown = || {
            at_fault(format!(
                "There is no source called {name:?}. `errand source list` shows them, and `errand source add` adds a shop."
            ))
        };
        self.kind.or_else(|| name.parse().ok()).ok_or_else(unknown)
    }

    pub fn address(&self, name: &str) -> Result<Url> {
        let default = self.kind_for(name)?.default_url().and_then(|url| url.parse().ok());
        let url = self.url.as_ref().map_or(default, |url| url.parse().map(|(url, _)| url));
        url.ok_or_else(|| at_fault(format!("The source {name} needs an http or https address as its url.")))
    }

    pub(crate) fn is_on(&self) -> bool {
        self.enabled != Some(false)
    }
}

impl MarketSettings {
    /// Every service, whether it is on or not, and then the shops that were added.
    pub fn list_sources(&self) -> Result<Vec<SourceInfo>> {
        let own = self.sources.clone().unwrap_or_default();
        let services: Vec<_> =
            SourceKind::iter().filter(|kind| !kind.is_one_shop()).map(|kind| kind.to_string()).collect();
        let describe = |name: &String| {
            let settings =
                own.get(name).cloned().unwrap_or(SourceSettings { enabled: Some(false), ..SourceSettings::default() });
            let kind = settings.kind_for(name)?;
            let (url, [about, sends]) = (
                settings.url.as_ref().map(|url| format!("{url:?}")).or(kind.default_url().map(Into::into)),
                kind.texts(),
            );
            Ok(SourceInfo { name: name.clone(), enabled: settings.is_on(), kind, url, about, sends })
        };
        services.iter().chain(own.keys().filter(|name| !services.contains(name))).map(describe).collect()
    }

    pub fn check(&self) -> Result<()> {
        for (name, source) in self.sources.iter().flatten().filter(|(_, source)| source.is_on()) {
            source.address(name)?;
            if source.kind_for(name)? == SourceKind::Ebay && source.client_id.is_none() {
                return Err(at_fault(format!("The source {name} needs a clientId.")));
            }
        }
        if self.rates_url.as_ref().is_some_and(|url| url.parse().is_none()) {
            return Err(at_fault("ratesUrl must be an http or https address.".into()));
        }
        Ok(())
    }
}

fn at_fault(message: String) -> Error {
    Error::new(ErrorCode::InvalidOptions, message)
}
