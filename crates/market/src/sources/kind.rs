use serde::{Deserialize, Serialize};
use ts_rs::TS;

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, TS, strum::Display, strum::EnumString, strum::EnumIter,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum SourceKind {
    Shopify,
    PriceWatch,
    Ebay,
    SerpApi,
    Tavily,
    Searxng,
    Ucp,
    WooCommerce,
}

impl SourceKind {
    pub(crate) fn default_url(self) -> Option<&'static str> {
        match self {
            Self::Shopify => Some("https://catalog.shopify.com/api/ucp/mcp"),
            Self::PriceWatch => Some("https://online-price-watch.consumer.org.hk/opw/opendata/pricewatch.json"),
            Self::Ebay => Some("https://api.ebay.com"),
            Self::SerpApi => Some("https://serpapi.com"),
            Self::Tavily => Some("https://api.tavily.com"),
            Self::Searxng | Self::Ucp | Self::WooCommerce => None,
        }
    }

    /// What it is, and what it is sent.
    pub(crate) fn texts(self) -> [&'static str; 2] {
        match self {
            Self::Shopify => ["Shopify's merchants; no key", "your search words, budget, language and country"],
            Self::PriceWatch => [
                "Hong Kong shelf prices, from the Consumer Council's Online Price Watch; no key",
                "nothing: the whole list is downloaded",
            ],
            Self::Ebay => [
                "eBay; needs a client id and secret",
                "your search words, budget, country and postal code, and your key",
            ],
            Self::SerpApi => [
                "Google Shopping through SerpApi; needs a key",
                "your search words, language and country, and your key",
            ],
            Self::Tavily => [
                "Web search; a key is optional",
                "your search words, and any key; then up to 5 of the pages found are fetched",
            ],
            Self::Searxng => [
                "Web search on a SearXNG server; needs its address",
                "your search words and language; then up to 5 of the pages found are fetched",
            ],
            Self::Ucp => ["One shop, over UCP", "your search words and language"],
            Self::WooCommerce => ["One WooCommerce shop", "your search words"],
        }
    }

    /// Shopify forbids caching, UCP asks that prices not be reused, and eBay's licence restricts it.
    pub(crate) fn may_be_kept(self) -> bool {
        !matches!(self, Self::Shopify | Self::Ucp | Self::Ebay)
    }

    pub fn needs_key(self) -> bool {
        matches!(self, Self::Ebay | Self::SerpApi)
    }

    pub(crate) fn is_one_shop(self) -> bool {
        matches!(self, Self::Ucp | Self::WooCommerce)
    }
}
