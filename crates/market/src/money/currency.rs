use std::fmt;
use std::str::FromStr;

use serde_with::{DeserializeFromStr, SerializeDisplay};
use ts_rs::TS;

/// An ISO 4217 currency.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, SerializeDisplay, DeserializeFromStr, TS)]
#[ts(type = "string")]
pub struct Currency(iso_currency::Currency);

impl Currency {
    pub const HKD: Self = Self(iso_currency::Currency::HKD);
    pub const USD: Self = Self(iso_currency::Currency::USD);
    pub const EUR: Self = Self(iso_currency::Currency::EUR);
    pub const CNY: Self = Self(iso_currency::Currency::CNY);

    pub fn code(self) -> &'static str {
        self.0.code()
    }

    pub(crate) fn number(self) -> u16 {
        self.0.numeric()
    }

    pub(crate) fn from_number(number: u16) -> Option<Self> {
        iso_currency::Currency::from_numeric(number).map(Self)
    }

    pub(crate) fn decimals(self) -> u32 {
        self.0.exponent().map_or(2, u32::from)
    }

    pub(super) fn is_written_with_dollar(self) -> bool {
        self.0.symbol().symbol.contains('$')
    }
}

impl FromStr for Currency {
    type Err = String;

    fn from_str(code: &str) -> Result<Self, String> {
        iso_currency::Currency::from_code(&code.trim().to_ascii_uppercase())
            // XXX is "no currency", and XAU is gold.
            .filter(|currency| !currency.is_special())
            .map(Self)
            .ok_or_else(|| format!("{code:?} is not a currency code such as USD or HKD"))
    }
}

impl fmt::Display for Currency {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.code())
    }
}
