use std::cmp::Reverse;

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::{Currency, Money};

/// One seller's terms for one product.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(optional_fields)]
pub struct Offer {
    /// The source's own id for the product.
    pub source_id: String,
    /// The same for every seller of the same product.
    pub product: String,
    pub title: String,
    pub seller: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub url: Option<String>,
    /// Absent if unknown; never 0.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub price: Option<Money>,
    /// The price is the low end of a range.
    pub price_is_from: bool,
    /// The price is paid at a till, so there is no delivery to add.
    pub price_is_in_store: bool,
    pub stock: Stock,
    /// As the shop wrote it. Absent if new or not stated.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub condition: Option<String>,
    /// As the shop wrote it. It is not taken off the price.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub promotion: Option<String>,
    /// From the made-up sample shop.
    pub sample: bool,
    /// The name of the catalogue that it came from.
    pub source: String,
    /// The day that the catalogue was imported, as YYYY-MM-DD.
    pub date: String,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum Stock {
    InStock,
    OutOfStock,
    Preorder,
    #[default]
    Unknown,
}

impl Offer {
    /// Whether a shopper could pay a known price for it.
    pub fn is_buyable(&self) -> bool {
        self.price.is_some() && self.stock != Stock::OutOfStock
    }
}

/// Puts what can be bought first, cheapest first. Amounts in different currencies are never compared: each currency
/// keeps together, the most common first.
pub fn sort_cheapest_first<T>(items: &mut [T], offer: impl Fn(&T) -> &Offer) {
    let currencies = by_frequency(items.iter().filter_map(|item| Some(offer(item).price?.currency)));
    items.sort_by_key(|item| {
        let offer = offer(item);
        let price = offer.price.map(|price| (currencies.iter().position(|it| *it == price.currency), price.amount));
        (!offer.is_buyable(), price.is_none(), price)
    });
}

/// The distinct currencies, the most common first.
pub(crate) fn by_frequency(currencies: impl Iterator<Item = Option<Currency>>) -> Vec<Option<Currency>> {
    let mut counts: Vec<(Option<Currency>, usize)> = Vec::new();
    for currency in currencies {
        match counts.iter_mut().find(|(seen, _)| *seen == currency) {
            Some((_, count)) => *count += 1,
            None => counts.push((currency, 1)),
        }
    }
    counts.sort_by_key(|(_, count)| Reverse(*count));
    counts.into_iter().map(|(currency, _)| currency).collect()
}
