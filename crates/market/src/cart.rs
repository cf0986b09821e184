//! Asks a shop's cart what shipping would cost.

use std::time::Duration;

use errand_net::{Error, ErrorCode, Result};
use url::Url;

use crate::sources::{Link, quote_cart};
use crate::{Market, Offer};

const CART_WAIT: Duration = Duration::from_secs(10);

impl Market {
    /// Whether the offer's shop has a cart to ask, the user has agreed to that, and it has not been done.
    pub fn may_ask_cart(&self, offer: &Offer) -> bool {
        self.settings.ask_carts == Some(true)
            && self.settings.ship_to.is_some()
            && offer.is_buyable()
            && offer.delivery.as_ref().is_some_and(|it| it.cart.is_some() && it.rates.is_empty())
    }

    /// The offer with its shop's own figure for shipping, if the shop gives one.
    pub async fn with_cart_quote(&self, offer: &Offer) -> Result<Offer> {
        let (mut quoted, may_ask) = (offer.clone(), self.may_ask_cart(offer));
        let Some((delivery, to)) = quoted.delivery.as_mut().filter(|_| may_ask).zip(self.settings.ship_to.as_ref())
        else {
            return Ok(quoted);
        };
        let Some((cart, shop)) = delivery.cart.as_ref().and_then(|cart| Some((cart, cart.shop.parse::<Url>().ok()?)))
        else {
            return Ok(quoted);
        };
        let is_named = self.sources.iter().any(|source| source.link.url.origin() == shop.origin());
        let link = Link { is_named, ..Link::new(&offer.source, shop, self.http.clone()) };
        let profile =
            self.settings.sources.as_ref().and_then(|all| all.get(&offer.source)?.profile_url.as_ref()?.parse());
        let asking =
            quote_cart(&link, &cart.item, to, self.settings.postal_code.as_deref(), profile.map(|(url, _)| url.into()));
        let late = |_| Error::new(ErrorCode::Timeout, "The shop's cart did not answer within 10 s.");
        if let Some((price, rate)) = tokio::time::timeout(CART_WAIT, asking).await.map_err(late)?? {
            delivery.rates.push(rate);
            // The cart's is the price that would be paid.
            if price.is_some() && price != offer.price {
                delivery.is_localized |= price.map(|it| it.currency) != offer.price.map(|it| it.currency);
                (quoted.price, quoted.unit_price) = (price, None);
            }
        }
        Ok(quoted)
    }
}
