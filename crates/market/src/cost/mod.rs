//! What an offer costs at the shopper's door, and how sure each part of that is.

mod lines;
mod taxes;

use std::sync::Arc;

use jiff::civil::Date;
use rust_decimal::Decimal;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;
pub use taxes::Taxes;
use ts_rs::TS;

use crate::{Currency, Money, Offer, Place, Rates, UnitPrice};

/// All that turns an offer into a total.
#[derive(Clone, Debug, Default)]
pub struct Pricing {
    pub ship_to: Option<Place>,
    /// The one that totals are given and compared in. Absent: each offer's own.
    pub currency: Option<Currency>,
    pub rates: Arc<Rates>,
    pub taxes: Arc<Taxes>,
    /// Some import rules have an end.
    pub today: Date,
}

#[skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(optional_fields)]
pub struct Cost {
    /// What it costs in all. Absent if the price is unknown.
    pub total: Option<Money>,
    pub total_is: TotalIs,
    /// They add up to the total. What is not due, or is in the price, has no line.
    pub lines: Vec<Line>,
    /// The day of the reference rate, if the price was converted.
    #[ts(type = "string", optional)]
    pub rate_date: Option<Date>,
}

/// `at_least`: a part of the cost, such as delivery, is unknown.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum TotalIs {
    Quoted,
    Estimated,
    AtLeast,
}

#[skip_serializing_none]
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, TS)]
#[ts(rename = "CostLine", optional_fields)]
pub struct Line {
    pub kind: LineKind,
    pub is: Certainty,
    /// On an unknown line, the least that it can be.
    pub amount: Option<Money>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, TS, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum LineKind {
    Item,
    Shipping,
    Duty,
    Fee,
    Tax,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum Certainty {
    Quoted,
    Estimated,
    Unknown,
}

/// Lower is cheaper. What cannot be bought comes last, and a total that cannot be converted after those that can.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Rank {
    cannot_be_bought: bool,
    has_no_price: bool,
    other_currency: Option<&'static str>,
    total: Decimal,
    total_is: TotalIs,
}

impl Pricing {
    pub fn cost(&self, offer: &Offer) -> Cost {
        let Some(price) = offer.price else {
            let lines = vec![Line { kind: LineKind::Item, is: Certainty::Unknown, amount: None }];
            return Cost { total: None, total_is: TotalIs::AtLeast, lines, rate_date: None };
        };
        let currency = self.currency_for(price.currency);
        let mut lines = lines::of(offer, price, self);
        for line in lines.iter_mut().filter(|_| currency != price.currency) {
            line.amount = line.amount.and_then(|amount| self.rates.convert(amount, currency));
            line.is = line.is.max(Certainty::Estimated);
        }
        Cost {
            total: Some(Money::new(lines.iter().filter_map(|line| line.amount).map(|it| it.amount).sum(), currency)),
            total_is: match lines.iter().map(|line| line.is).max() {
                Some(Certainty::Quoted) => TotalIs::Quoted,
                Some(Certainty::Estimated) => TotalIs::Estimated,
                _ => TotalIs::AtLeast,
            },
            rate_date: self.rates.date(price.currency, currency),
            lines,
        }
    }

    /// The total for a kilo or the like, not rounded.
    pub fn unit_total(&self, offer: &Offer) -> Option<UnitPrice> {
        let (each, total) = (offer.unit_price?, self.cost(offer).total?);
        let amount = each.price.amount.checked_mul(total.amount)?.checked_div(offer.price?.amount)?;
        Some(UnitPrice { price: Money { amount, ..total }, ..each })
    }

    /// The currency of the total, for a price in `own`.
    pub(crate) fn currency_for(&self, own: Option<Currency>) -> Option<Currency> {
        self.currency.filter(|_| self.rates.rate(own, self.currency).is_some()).or(own)
    }

    pub fn rank(&self, offer: &Offer) -> Rank {
        self.rank_by(&self.cost(offer), offer.is_buyable())
    }

    pub(crate) fn rank_by(&self, cost: &Cost, is_buyable: bool) -> Rank {
        Rank { total_is: cost.total_is, ..self.rank_of(cost.total, is_buyable) }
    }

    pub(crate) fn rank_of(&self, total: Option<Money>, is_buyable: bool) -> Rank {
        let other = total.filter(|total| total.currency != self.currency);
        Rank {
            cannot_be_bought: !is_buyable,
            has_no_price: total.is_none(),
            other_currency: other.map(|total| total.currency.map_or("?", Currency::code)),
            total: total.map_or(Decimal::ZERO, |total| total.amount),
            total_is: TotalIs::Quoted,
        }
    }

    pub fn sort_cheapest_first<T>(&self, items: &mut [T], offer: impl Fn(&T) -> &Offer) {
        items.sort_by_cached_key(|item| self.rank(offer(item)));
    }
}

impl Cost {
    pub fn unknown_lines(&self) -> impl Iterator<Item = LineKind> {
        self.lines.iter().filter(|line| line.is == Certainty::Unknown).map(|line| line.kind)
    }
}

#[cfg(test)]
mod tests;
