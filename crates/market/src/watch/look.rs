//! Finds today's offer of a watched product, and of no other.

use std::sync::Arc;

use errand_net::{Error, ErrorCode, Result};
use url::Url;

use crate::error::invalid;
use crate::text::{script_of, web_address};
use crate::{Found, Language, Market, Offer, Product, Search, Stock};

impl Market {
    /// `last` is absent when the watch is being added.
    pub(super) async fn look_at(self: &Arc<Self>, subject: &str, last: Option<&Offer>) -> Result<Offer> {
        let offer = match web_address(subject) {
            Some(url) => self.look_at_page(&url, last).await?,
            None => self.look_for(subject, last).await?,
        };
        // Such as a page that asks whether we are a robot.
        let is_blank = offer.price.is_none() && offer.stock != Stock::OutOfStock;
        if is_blank { Err(Error::new(ErrorCode::BadReply, "The shop shows no price.")) } else { Ok(offer) }
    }

    async fn look_at_page(&self, url: &Url, last: Option<&Offer>) -> Result<Offer> {
        if url.password().is_some() {
            return Err(invalid("A watched link is stored, so it must not hold a password."));
        }
        let offer = self.offer_at(url, true).await?;
        match last {
            Some(last) if offer.price.is_some() && offer.product != last.product && !offer.is_titled_like(last) => {
                Err(Error::new(ErrorCode::BadReply, "The link now leads to another product."))
            }
            _ => Ok(offer),
        }
    }

    async fn look_for(self: &Arc<Self>, words: &str, last: Option<&Offer>) -> Result<Offer> {
        let (language, mut failures) = (script_of(words).unwrap_or(Language::English), self.refresh_feeds().await);
        // Its title finds it among many, and the shopper's words find it once its title has changed.
        for query in last.map(|offer| offer.title.as_str()).into_iter().chain([words]) {
            let search = Search { query: query.into(), language, limit: 20, ..Search::default() };
            let found = self.search_among(search, failures, |source| source.kind.may_be_kept()).await?;
            if found.is_sample {
                return Err(invalid("The sample shop is made up. Turn a source on, import a list, or watch a link."));
            }
            // Without the source that had it, another seller's price would look like a change.
            if let Some(failure) = found.failures.iter().find(|it| last.is_some_and(|last| last.source == it.source)) {
                return Err(failure.error.clone());
            }
            if let Some(offer) = lowest_priced(&found, last) {
                return Ok(offer);
            }
            failures = found.failures;
        }
        Err(match (failures.into_iter().next(), last) {
            (Some(failure), _) => failure.error,
            (None, Some(_)) => Error::new(ErrorCode::BadReply, "It is no longer listed."),
            (None, None) => invalid(format!(
                "Nothing was found for {words:?}. Shopify, UCP shops and eBay allow no price history, so for those watch a link."
            )),
        })
    }
}

/// By the item's own price, which is what a target is for.
fn lowest_priced(found: &Found, last: Option<&Offer>) -> Option<Offer> {
    let is_it = |product: &&Product| match last {
        Some(last) => product
            .offers
            .iter()
            .any(|it| it.product == last.product || (it.is_same_listing(last) && it.is_titled_like(last))),
        None => !found.only_suggested,
    };
    let rank = |offer: &&Offer| found.pricing.rank_of(found.pricing.cost(offer).lines[0].amount, offer.is_buyable());
    found.products.iter().find(is_it)?.offers.iter().min_by_key(rank).cloned()
}
