//! Watches a product's price and stock, and says once when the price falls to a target or the product is back.

mod look;
mod store;

use std::sync::Arc;

use errand_net::{Error, Result};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;
use store::WatchStore;
use ts_rs::TS;

use crate::error::invalid;
use crate::text::fold;
use crate::{Market, Money, Offer, Rates, Stock, amounts, off_thread};

const MAX_SUBJECT_BYTES: usize = 4096;

#[skip_serializing_none]
#[derive(Clone, Debug, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(optional_fields)]
pub struct Watch {
    pub id: u32,
    /// A link, or the words that found the product.
    pub subject: String,
    /// For the item alone, before shipping and tax.
    pub target: Option<Money>,
    /// The best offer at the last check that worked.
    pub offer: Offer,
    #[ts(type = "string")]
    pub checked_at: Timestamp,
    /// Why the last check failed, if it did.
    pub failure: Option<Error>,
    /// The target has been announced, and the price has not been above it since.
    pub is_at_target: bool,
    /// It was sold out when its stock was last known.
    pub awaits_restock: bool,
    /// Each change of price or stock, oldest first.
    pub history: Vec<PricePoint>,
}

#[skip_serializing_none]
#[derive(Clone, Debug, Serialize, Deserialize, TS)]
#[ts(optional_fields)]
pub struct PricePoint {
    #[ts(type = "string")]
    pub at: Timestamp,
    pub price: Option<Money>,
    pub stock: Stock,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum Alert {
    Target,
    Restock,
}

#[derive(Clone, Debug, Serialize, TS)]
pub struct Checked {
    pub watch: Watch,
    /// Whether the price or the stock has changed. A failed check is no change.
    pub changed: bool,
    pub alerts: Vec<Alert>,
}

impl Watch {
    /// Takes in what a check saw.
    fn note(mut self, seen: Result<Offer>, rates: &Rates, now: Timestamp) -> Checked {
        let offer = match seen {
            Ok(offer) => offer,
            Err(error) => {
                return Checked { watch: Self { failure: Some(error), ..self }, changed: false, alerts: Vec::new() };
            }
        };
        let last = self.history.last();
        // A page that says nothing of stock today has not changed it, unless a price is back with it.
        let stock = last
            .filter(|it| offer.stock == Stock::Unknown && it.stock != Stock::OutOfStock)
            .map_or(offer.stock, |it| it.stock);
        let changed = last.is_none_or(|last| (last.price, last.stock) != (offer.price, stock));
        self.history.extend(changed.then_some(PricePoint { at: now, price: offer.price, stock }));

        let mut alerts = Vec::new();
        let price = offer.price.filter(|_| offer.is_buyable()).zip(self.target);
        if let Some(is_reached) =
            price.and_then(|(price, target)| Some(rates.convert(price, target.currency)?.amount <= target.amount))
        {
            alerts.extend((is_reached && !self.is_at_target).then_some(Alert::Target));
            self.is_at_target = is_reached;
        }
        if matches!(offer.stock, Stock::InStock | Stock::OutOfStock) {
            alerts.extend((offer.stock == Stock::InStock && self.awaits_restock).then_some(Alert::Restock));
            self.awaits_restock = offer.stock == Stock::OutOfStock;
        }
        Checked { watch: Self { offer, checked_at: now, failure: None, ..self }, changed, alerts }
    }
}

impl Market {
    /// `subject` is a link or a product's words, and `target` a price as people write it. A price that is at the target
    /// already is announced by the first check.
    pub async fn add_watch(self: &Arc<Self>, subject: &str, target: Option<&str>) -> Result<Watch> {
        let target = target.map(|text| match &amounts(&fold(text))[..] {
            [only] if !only.value.is_zero() && !text.contains(['-', '%']) => Ok(only.clone()),
            _ => Err(invalid(format!("{text:?} is not a price such as 25 or \"19.99 EUR\"."))),
        });
        let (target, subject) = (target.transpose()?, subject.trim());
        if subject.len() > MAX_SUBJECT_BYTES {
            return Err(invalid("A watch's link or words may be 4,096 bytes long at most."));
        }
        let offer = self.look_at(subject, None).await?;
        let own = offer.price.and_then(|price| price.currency);
        let target = target.map(|it| {
            Money::new(
                it.value,
                it.unit.unwrap_or_default().among(
                    own.into_iter().chain(self.own_currency().filter(|_| offer.price.is_none() || own.is_some())),
                ),
            )
        });
        let rates = self.pricing_for(&[&offer], target.and_then(|it| it.currency)).await?.rates;
        if offer.price.zip(target).is_some_and(|(price, target)| rates.convert(price, target.currency).is_none()) {
            return Err(invalid(
                "The price cannot be converted to the target's currency. Give the target as a bare number.",
            ));
        }
        let (now, awaits_restock) = (Timestamp::now(), offer.stock == Stock::OutOfStock);
        let history = vec![PricePoint { at: now, price: offer.price, stock: offer.stock }];
        let watch = Watch {
            id: 0,
            subject: subject.into(),
            target,
            offer,
            checked_at: now,
            failure: None,
            is_at_target: false,
            awaits_restock,
            history,
        };
        self.in_store(|store| store.add(watch)).await
    }

    pub async fn watches(&self) -> Result<Vec<Watch>> {
        self.in_store(|store| store.all()).await
    }

    /// With its history.
    pub async fn remove_watch(&self, id: u32) -> Result<()> {
        self.in_store(move |store| store.remove(id)).await
    }

    /// An error is ours, such as a full disk. A shop's is in the watch. `None` if it was removed meanwhile.
    pub async fn check_watch(self: &Arc<Self>, watch: &Watch) -> Result<Option<Checked>> {
        let (id, seen) = (watch.id, self.look_at(&watch.subject, Some(&watch.offer)).await);
        let rates =
            self.pricing_for(&seen.iter().collect::<Vec<_>>(), watch.target.and_then(|it| it.currency)).await?.rates;
        // From the stored watch, so that two checks at once alert once.
        self.in_store(move |store| {
            store.update(id, |mut watch| {
                // A product that was sold out had no price to tell the target's currency by.
                if let Some(target) = watch.target.as_mut().filter(|it| it.currency.is_none()) {
                    *target = Money::new(target.amount, seen.as_ref().ok().and_then(|it| it.price?.currency));
                }
                watch.note(seen, &rates, Timestamp::now())
            })
        })
        .await
    }

    async fn in_store<T: Send + 'static>(
        &self,
        work: impl FnOnce(&WatchStore) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let store = WatchStore::new(&self.data_dir);
        off_thread(move || work(&store)).await
    }
}
