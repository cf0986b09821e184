use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::text::fold;

/// Symbols that name one currency. The first for each is the one that we print.
const SYMBOLS: [(&str, &str); 12] = [
    ("US$", "USD"),
    ("HK$", "HKD"),
    ("CA$", "CAD"),
    ("C$", "CAD"),
    ("AU$", "AUD"),
    ("A$", "AUD"),
    ("NT$", "TWD"),
    ("CN¥", "CNY"),
    ("JP¥", "JPY"),
    ("€", "EUR"),
    ("£", "GBP"),
    ("₹", "INR"),
];

/// Folded, so each stands for both Chinese scripts.
const NAMES: [(&str, &str); 16] = [
    ("euro", "EUR"),
    ("euros", "EUR"),
    ("欧元", "EUR"),
    ("quid", "GBP"),
    ("pounds", "GBP"),
    ("英镑", "GBP"),
    ("rmb", "CNY"),
    ("yuan", "CNY"),
    ("人民币", "CNY"),
    ("yen", "JPY"),
    ("日元", "JPY"),
    ("美元", "USD"),
    ("美金", "USD"),
    ("港币", "HKD"),
    ("港元", "HKD"),
    ("港纸", "HKD"),
];

/// An ISO 4217 currency.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(try_from = "String", into = "&str")]
pub struct Currency(iso_currency::Currency);

impl Currency {
    pub const HKD: Self = Self(iso_currency::Currency::HKD);

    pub fn code(self) -> &'static str {
        self.0.code()
    }

    pub(super) fn decimals(self) -> u32 {
        self.0.exponent().map_or(2, u32::from)
    }

    pub(super) fn symbol(self) -> Option<&'static str> {
        SYMBOLS.iter().find(|(_, code)| *code == self.code()).map(|(symbol, _)| *symbol)
    }
}

impl FromStr for Currency {
    type Err = String;

    fn from_str(code: &str) -> Result<Self, String> {
        iso_currency::Currency::from_code(&code.trim().to_ascii_uppercase())
            .map(Self)
            .ok_or_else(|| format!("{code:?} is not a currency code such as USD or HKD"))
    }
}

impl TryFrom<String> for Currency {
    type Error = String;

    fn try_from(code: String) -> Result<Self, String> {
        code.parse()
    }
}

impl From<Currency> for &str {
    fn from(currency: Currency) -> Self {
        currency.code()
    }
}

impl fmt::Display for Currency {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.code())
    }
}

/// What was written beside an amount. It may leave the currency open.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Unit {
    Exactly(Currency),
    /// `$`
    AnyDollar,
    /// `¥`
    YuanOrYen,
    /// Nothing, or a word such as 元 that people use for whatever their money is.
    #[default]
    Local,
}

impl Unit {
    pub fn parse(text: &str) -> Option<Self> {
        let text = fold(text.trim());
        Some(match text.as_str() {
            "" | "元" | "块" | "块钱" | "蚊" | "文" => Self::Local,
            "$" | "dollar" | "dollars" | "buck" | "bucks" => Self::AnyDollar,
            "¥" => Self::YuanOrYen,
            _ => {
                let known = SYMBOLS.iter().chain(&NAMES).find(|(name, _)| name.eq_ignore_ascii_case(&text));
                Self::Exactly(known.map_or(text.trim_end_matches('$'), |(_, code)| code).parse().ok()?)
            }
        })
    }

    /// Whether an amount in this unit could be one in `currency`.
    pub fn fits(self, currency: Option<Currency>) -> bool {
        match (self, currency) {
            (Self::Exactly(ours), _) => currency == Some(ours),
            (Self::Local, _) | (_, None) => true,
            (Self::AnyDollar, Some(currency)) => currency.0.symbol().symbol.contains('$'),
            (Self::YuanOrYen, Some(currency)) => matches!(currency.code(), "CNY" | "JPY"),
        }
    }
}

impl fmt::Display for Unit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Exactly(currency) => currency.code(),
            Self::AnyDollar => "$",
            Self::YuanOrYen => "¥",
            Self::Local => "",
        })
    }
}
