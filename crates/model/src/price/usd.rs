use std::ops::{Add, AddAssign, Sub, SubAssign};

use serde::{Deserialize, Serialize};
use ts_rs::TS;

const PICOS_A_DOLLAR: f64 = 1e12;

/// US dollars.
// Held as whole picodollars, in which a token's price is exact. Its arithmetic stops at both ends of its range.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, TS)]
#[serde(try_from = "f64", into = "f64")]
#[ts(type = "number")]
pub struct Usd(u64);

impl Usd {
    pub const ZERO: Self = Self(0);
    /// A million dollars.
    pub const MAX: Self = Self(1_000_000_000_000_000_000);

    pub fn from_picos(picos: u64) -> Self {
        Self(picos).min(Self::MAX)
    }

    /// `None` for a negative amount.
    pub fn from_dollars(dollars: f64) -> Option<Self> {
        (dollars >= 0.0).then(|| Self::from_picos((dollars * PICOS_A_DOLLAR).round() as u64))
    }

    pub fn picos(self) -> u64 {
        self.0
    }

    pub fn dollars(self) -> f64 {
        self.0 as f64 / PICOS_A_DOLLAR
    }

    pub fn is_zero(&self) -> bool {
        self.0 == 0
    }

    pub fn times(self, count: u64) -> Self {
        Self::from_picos(self.0.saturating_mul(count))
    }

    /// How many of `price` this pays for.
    pub fn buys(self, price: Self) -> u64 {
        self.0.checked_div(price.0).unwrap_or(u64::MAX)
    }
}

impl TryFrom<f64> for Usd {
    type Error = &'static str;

    fn try_from(dollars: f64) -> Result<Self, Self::Error> {
        let amount = Self::from_dollars(dollars).filter(|_| dollars <= Self::MAX.dollars());
        amount.ok_or("an amount must be from 0 to 1,000,000 dollars")
    }
}

impl From<Usd> for f64 {
    fn from(amount: Usd) -> Self {
        amount.dollars()
    }
}

impl std::fmt::Display for Usd {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "${:.4}", self.dollars())
    }
}

impl Add for Usd {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self::from_picos(self.0 + other.0)
    }
}

impl Sub for Usd {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self(self.0.saturating_sub(other.0))
    }
}

impl AddAssign for Usd {
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

impl SubAssign for Usd {
    fn sub_assign(&mut self, other: Self) {
        *self = *self - other;
    }
}
