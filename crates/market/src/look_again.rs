//! Finds out what has become of an offer that was seen earlier.

use std::sync::Arc;

use errand_net::Result;
use jiff::{SignedDuration, Timestamp};

use crate::page_offer::PAGE;
use crate::sources::Guarded;
use crate::text::{site_of, web_address};
use crate::{Filter, Language, Market, Offer, Search, SourceKind};

const FRESH_MS: u32 = 3_600_000;
const PRODUCTS_READ: usize = 20;

impl Offer {
    /// Who is asked about it, in words that no seller wrote: its source, or a page's site.
    pub fn origin(&self) -> String {
        let page = self.url.as_deref().and_then(web_address).filter(|_| self.source == PAGE);
        page.map_or_else(|| self.source.clone(), |url| site_of(&url).into())
    }
}

impl Market {
    /// A catalogue costs nothing to ask, so only an online offer is ever taken on trust.
    pub fn still_holds(&self, offer: &Offer, seen: Timestamp) -> bool {
        let fresh_for = SignedDuration::from_millis(self.settings().fresh_ms.unwrap_or(FRESH_MS).into());
        (offer.source == PAGE || self.online_source_of(offer).is_some())
            && (SignedDuration::ZERO..fresh_for).contains(&Timestamp::now().duration_since(seen))
    }

    /// The same seller's listing as it is now. `None` if it has gone, or has one of the words to `exclude` in any language.
    pub async fn look_again(
        self: &Arc<Self>,
        offer: &Offer,
        exclude: &[String],
        language: Language,
        is_named: bool,
    ) -> Result<Option<Offer>> {
        let is_a_page = offer.source == PAGE || self.online_source_of(offer).is_some_and(Guarded::searches_the_web);
        let now = match offer.url.as_deref().and_then(web_address).filter(|_| is_a_page) {
            Some(url) => Some(self.offer_at(&url, is_named).await?).filter(|now| now.is_titled_like(offer)),
            None => {
                let filter =
                    Filter { exclude: exclude.into(), sellers: vec![offer.seller.clone()], ..Filter::default() };
                let query = offer.title.clone();
                let search = Search { query, filter, language, limit: PRODUCTS_READ, ..Search::default() };
                let found = self.search_among(search, Vec::new(), |source| source.link.name == offer.source).await?;
                if let Some(failure) = found.failures.into_iter().next() {
                    return Err(failure.error);
                }
                let offers = found.products.into_iter().flat_map(|product| product.offers);
                offers
                    .filter(|now| now.is_same_listing(offer))
                    .min_by_key(|now| (now.seller != offer.seller, now.product != offer.product))
            }
        };
        Ok(now.map(|now| Offer { product: offer.product.clone(), source: offer.source.clone(), ..now }))
    }

    fn online_source_of(&self, offer: &Offer) -> Option<&Guarded> {
        self.sources.iter().find(|source| source.link.name == offer.source && source.kind != SourceKind::PriceWatch)
    }
}
