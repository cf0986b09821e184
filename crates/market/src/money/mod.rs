mod currency;
mod parse;

use std::fmt;

pub use currency::{Currency, Unit};
pub use parse::parse_amount;
pub(crate) use parse::parse_price;
use rust_decimal::Decimal;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

/// An exact amount of money.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, TS)]
pub struct Money {
    /// A decimal, such as `"10.50"`.
    #[ts(type = "string")]
    pub amount: Decimal,
    /// ISO 4217. Absent if the source did not say.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[ts(type = "string", optional)]
    pub currency: Option<Currency>,
}

impl Money {
    /// Writes the amount with the currency's own number of decimals, so one price has one spelling. It never rounds.
    pub fn new(amount: Decimal, currency: Option<Currency>) -> Self {
        let mut amount = amount.normalize();
        amount.rescale(amount.scale().max(currency.map_or(2, Currency::decimals)));
        Self { amount, currency }
    }
}

impl fmt::Display for Money {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.currency.map(|currency| (currency, currency.symbol())) {
            Some((_, Some(symbol))) => write!(f, "{symbol}{}", self.amount),
            Some((currency, None)) => write!(f, "{} {currency}", self.amount),
            None => write!(f, "{}", self.amount),
        }
    }
}
