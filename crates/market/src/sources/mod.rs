//! The online sources of offers. docs/sources.md says what each one is sent.

mod ebay;
mod guarded;
mod kind;
mod link;
mod price_watch;
mod serpapi;
mod ucp;
mod web;
mod woocommerce;

use std::sync::Arc;

use errand_net::{Error, Http, Result};
use futures_util::future::BoxFuture;
pub(crate) use guarded::Guarded;
pub use kind::SourceKind;
pub(crate) use link::Link;
use rust_decimal::Decimal;
pub(crate) use ucp::quote_cart;
use url::Url;
pub use web::WebPage;
pub(crate) use web::{WebSearch, read_page};

use crate::error::invalid;
use crate::listing::Listing;
use crate::{Catalog, Currency, Language, Money, Place};

pub(crate) trait Source: Send + Sync {
    /// Filters are only hints here, and are checked again. A feed puts its listings in the catalogue, and gives none.
    fn search<'a>(&'a self, link: &'a Link, ask: &'a Ask) -> BoxFuture<'a, Result<Vec<Listing>>>;

    fn as_web_search(&self) -> Option<&WebSearch> {
        None
    }
}

/// All that a source may be told.
#[derive(Clone)]
pub(crate) struct Ask {
    pub query: String,
    pub max_price: Option<Money>,
    pub ship_to: Option<Place>,
    pub postal_code: Option<String>,
    pub language: Language,
    pub catalog: Arc<Catalog>,
}

#[derive(Clone, Debug)]
pub struct SourceFailure {
    pub source: String,
    /// Its message may quote the source.
    pub error: Error,
}

impl Ask {
    fn language_tag(&self) -> &'static str {
        match self.language {
            Language::English => "en",
            Language::Simplified => "zh-CN",
            Language::Traditional => "zh-TW",
        }
    }
}

/// An amount that is given as a whole number of cents, or the like.
fn from_minor_units(amount: &serde_json::Value, decimals: u32, currency: Option<Currency>) -> Option<Money> {
    let whole = amount.as_i64().or_else(|| amount.as_str()?.parse().ok())?;
    Money::checked(Decimal::try_new(whole, decimals).ok()?, currency)
}

/// Finds out what a shop speaks, and the address to ask it at. `url` may be any of its pages.
pub async fn detect_shop(url: &Url, http: &Http) -> Result<(SourceKind, Url)> {
    let mut home = url.clone();
    home.set_query(None);
    home.set_fragment(None);
    let root = home.join("/").unwrap_or(home.clone());
    let link = |url: &Url| Link::new(url.host_str().unwrap_or_default(), url.clone(), http.clone());
    let ucp = ucp::discover(&link(&root)).await;
    if ucp.is_ok() {
        return Ok((SourceKind::Ucp, root));
    }
    // WordPress may be in a folder.
    let folder = home
        .path_segments()
        .and_then(|mut parts| home.join(&format!("/{}/", parts.next().filter(|it| !it.is_empty())?)).ok());
    for base in [root].into_iter().chain(folder) {
        match woocommerce::products(&link(&base), &[("per_page", "1")]).await {
            Ok(_) => return Ok((SourceKind::WooCommerce, base)),
            Err(error) if error.retryable => return Err(error),
            Err(_) => {}
        }
    }
    let message = format!(
        "{} answers as neither a UCP shop nor a WooCommerce one. Its product links can still be read.",
        url.origin().ascii_serialization()
    );
    Err(Error { cause: ucp.err().map(|error| error.message), ..invalid(message) })
}
