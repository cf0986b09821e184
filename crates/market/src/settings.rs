use std::collections::BTreeMap;
use std::num::NonZeroU32;

use errand_vault::{KeyRef, SecretUrl};
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;
use ts_rs::TS;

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
