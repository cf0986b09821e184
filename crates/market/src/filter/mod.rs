//! The limits that a shopper sets, and an account of what they ruled out.

mod sieve;
mod words;

use rust_decimal::Decimal;
use serde::{Deserialize, Serialize};
pub(crate) use sieve::Sieve;
pub use words::mentions;

use crate::pack::Pack;
use crate::{Cost, Currency, Language, Money, Offer, Per, Pricing, Unit, UnitPrice};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Filter {
    pub budget: Budget,
    pub unit_cap: Option<UnitCap>,
    /// Brands, sellers or words that an offer must not have.
    pub exclude: Vec<String>,
    /// The only brands wanted. Empty means any.
    pub brands: Vec<String>,
    /// The only sellers wanted. Empty means any.
    pub sellers: Vec<String>,
    pub condition: Option<Condition>,
    /// Leaves out what is sold out or not yet out. Many shops do not say, and their offers stay.
    pub in_stock: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Budget {
    pub min: Option<Decimal>,
    pub max: Option<Decimal>,
    pub unit: Unit,
}

/// The most for a kilo or a litre.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct UnitCap {
    pub max: Decimal,
    pub per: Per,
    pub unit: Unit,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Condition {
    New,
    /// Refurbished too.
    Used,
}

/// The limit that an offer breaks.
#[derive(Clone, Debug, PartialEq)]
pub enum Breach {
    Excluded(String),
    OtherBrand,
    OtherSeller,
    OtherCondition,
    NotInStock,
    /// It is not known to be sold by the measure that is capped.
    UnknownSize,
    Unpriced,
    /// It cannot be converted to the budget's. `None` is an unknown currency.
    OtherCurrency(Option<Currency>),
    Price(Miss),
}

/// A price outside the budget.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Miss {
    pub total: Money,
    /// Negative if it is under the least.
    pub over_by: Money,
    /// Present if these are for a kilo or a litre.
    pub per: Option<Per>,
}

/// Why offers that matched were not shown.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct LeftOut {
    /// How many broke each limit, the price apart.
    pub counts: Vec<(Breach, usize)>,
    /// Of those that broke no other limit, the one that came nearest to the budget.
    pub nearest: Option<Miss>,
}

impl Filter {
    /// An offer has its names in one language, so a search under this filter is the surer test.
    pub fn check(&self, offer: &Offer, pricing: &Pricing) -> Result<(), Breach> {
        Sieve::new(self, pricing, Language::default()).check(offer)
    }
}

impl Budget {
    pub fn is_set(&self) -> bool {
        self.min.is_some() || self.max.is_some()
    }

    /// Settles an open unit, such as `$`: on the shopper's `own` currency, else the offers', else the best known. Where no
    /// offer states its currency, it stays open.
    pub(crate) fn resolve(&mut self, own: Option<Currency>, offers: &[Option<Currency>]) {
        let stated: Vec<_> = offers.iter().flatten().copied().collect();
        // One foreign seller among several does not say what "$" means to a shopper who has a currency.
        let commonest = stated.first().filter(|_| stated.len() == 1 || own.is_none());
        let best_known = [Currency::USD, Currency::CNY].into_iter().filter(|_| !stated.is_empty());
        let clues = own
            .filter(|_| offers != [None])
            .into_iter()
            .chain(commonest.copied())
            .chain(best_known)
            .chain(stated.clone());
        self.unit = self.unit.among(clues).map_or(self.unit, Unit::Exactly);
    }

    /// The most applies to the total. The least is a way to ask for quality, so it applies to the item alone.
    pub fn check(&self, cost: &Cost) -> Result<(), Breach> {
        if !self.is_set() {
            return Ok(());
        }
        let total = cost.total.ok_or(Breach::Unpriced)?;
        if !self.unit.fits(total.currency) {
            return Err(Breach::OtherCurrency(total.currency));
        }
        let item = cost.lines[0].amount.unwrap_or(total);
        let over = self.max.map(|max| total.amount - max).filter(|by| *by > Decimal::ZERO);
        let under = self.min.map(|min| item.amount - min).filter(|by| *by < Decimal::ZERO);
        over.or(under).map_or(Ok(()), |by| Err(Breach::price(total, by, None)))
    }
}

impl UnitCap {
    /// `measure` is as a shopper writes it: "100g", "1 litre".
    pub fn new(max: Decimal, unit: Unit, measure: &str) -> Option<Self> {
        let content = *Pack::read(measure, None).measures.first()?;
        Some(Self { max: max.checked_div(content.amount)?.round_dp(4).normalize(), per: content.per, unit })
    }

    fn check(&self, offer: &Offer, pricing: &Pricing) -> Result<(), Breach> {
        let each = pricing.unit_total(offer).filter(|it| it.per == self.per);
        let UnitPrice { price, .. } = each.ok_or(Breach::UnknownSize)?;
        let converted = || pricing.rates.convert(price, self.unit.among([Currency::USD, Currency::CNY]));
        let price = if self.unit.fits(price.currency) { Some(price) } else { converted() }
            .map(|it| Money::rounded(it.amount, it.currency))
            .ok_or(Breach::OtherCurrency(price.currency))?;
        let over_by = Money::rounded(price.amount - self.max, price.currency).amount;
        if over_by > Decimal::ZERO { Err(Breach::price(price, over_by, Some(self.per))) } else { Ok(()) }
    }
}

impl Breach {
    fn price(total: Money, over_by: Decimal, per: Option<Per>) -> Self {
        Self::Price(Miss { total, over_by: Money::new(over_by, total.currency), per })
    }
}

impl LeftOut {
    pub fn add(&mut self, breach: Breach, offers: usize) {
        match (self.counts.iter_mut().find(|(known, _)| *known == breach), breach) {
            (_, Breach::Price(miss)) => {
                let distance = |it: &Miss| (it.per.is_none(), it.over_by.amount.abs());
                self.nearest = self.nearest.into_iter().chain([miss]).min_by_key(distance);
            }
            (Some((_, count)), _) => *count += offers,
            (None, breach) => self.counts.extend((offers > 0).then_some((breach, offers))),
        }
    }

    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }
}
