//! The symbols and words that stand beside an amount.

use std::fmt;
use std::sync::LazyLock;

use fnv::FnvHashMap;
use serde::{Deserialize, Serialize};

use super::Currency;
use crate::text::fold;

/// Each currency's signs, parted by commas. The symbol that we print comes first, if it has one.
const SIGNS: &str = "
    USD US$, us $, u$s, u$d, us dollars, 美元, 美金, 美刀
    HKD HK$, hk $, 港币, 港元, 港纸
    CAD CA$, c$, cdn$, can$, 加元, 加币
    AUD AU$, a$, au $, 澳元, 澳币
    TWD NT$, ntd, 台币, 新台币
    CNY CN¥, rmb, yuan, 人民币
    JPY JP¥, yen, 円, 日元, 日圆, 日币
    EUR €, euro, euros, 欧元, евро
    GBP £, quid, pounds, 英镑
    INR ₹
    NZD nz$, 纽元
    SGD s$, sg$, 新币
    MXN mx$, mex$
    BRL r$
    MOP mop$, 澳门元, 葡币
    KRW ₩, 원, 韩元
    RUB ₽, руб, руб., р., р, рублей, рубля, рубль
    UAH ₴, грн, грн.
    BYN б.р., б.р
    KZT ₸, тг, тг., тенге
    PLN zł
    CZK Kč
    HUF Ft
    RON lei
    BGN лв, лв.
    RSD din., дин, дин.
    TRY ₺, TL
    ILS ₪
    THB ฿, บาท, baht
    VND ₫, VNĐ
    IDR Rp, Rp.
    MYR RM
    PHP ₱
    PEN s/, s/.
    NGN ₦
    KES ksh
    BDT ৳
    GEL ₾
    AED د.إ, dhs
    SAR ر.س
    EGP ج.م, e£
    KWD kd, د.ك
    CHF sfr., fr.";
/// Codes that are no everyday word. The others count only where a price is expected: "top 10", "AMD 5600".
const PLAIN_CODES: &str = "USD HKD CAD AUD TWD CNY JPY EUR GBP INR NZD SGD MXN BRL KRW RUB UAH KZT PLN CZK HUF RON BGN RSD \
    ILS THB VND IDR MYR PHP NGN AED SAR EGP CHF SEK NOK DKK ISK ZAR CLP ARS PKR LKR QAR KWD BHD OMR JOD BYN";
const OPEN_SIGNS: [(&str, Unit); 5] = [
    ("元,圆,块,块钱,蚊,تومان", Unit::Local),
    ("$,dollar,dollars,buck,bucks", Unit::AnyDollar),
    ("¥", Unit::YuanOrYen),
    ("kr,kr.", Unit::AnyCrown),
    ("rs,rs.", Unit::AnyRupee),
];
const LONGEST_SIGN_CHARS: usize = 10;

fn listed() -> impl Iterator<Item = (Currency, impl Iterator<Item = &'static str>)> {
    let lines = SIGNS.lines().filter_map(|line| line.trim().split_once(' '));
    lines.filter_map(|(code, signs)| Some((code.parse().ok()?, signs.split(", "))))
}

static UNITS: LazyLock<FnvHashMap<String, Unit>> = LazyLock::new(|| {
    let named = listed().flat_map(|(currency, signs)| signs.map(move |sign| (sign, Unit::Exactly(currency))));
    let codes = PLAIN_CODES.split_whitespace().filter_map(|code| Some((code, Unit::Exactly(code.parse().ok()?))));
    let open = OPEN_SIGNS.into_iter().flat_map(|(signs, unit)| signs.split(',').map(move |sign| (sign, unit)));
    named.chain(codes).chain(open).map(|(sign, unit)| (fold(sign), unit)).collect()
});

pub(super) fn symbol_of(currency: Currency) -> Option<&'static str> {
    let (_, mut signs) = listed().take(10).find(|(listed, _)| *listed == currency)?;
    signs.next()
}

/// Whether two neighbours are in one word. Chinese has no such edges.
fn is_one_word(left: Option<char>, right: Option<char>) -> bool {
    [left, right].into_iter().all(|c| c.is_some_and(|c| c.is_alphabetic() && c < '\u{e00}'))
}

/// The longest sign that folded `text` starts with, and its length.
pub(super) fn sign_starting(text: &str) -> Option<(Unit, usize)> {
    let ends = text.char_indices().take(LONGEST_SIGN_CHARS).map(|(at, c)| (at + c.len_utf8(), c));
    let whole = ends.filter(|(end, last)| !is_one_word(Some(*last), text[*end..].chars().next()));
    whole.filter_map(|(end, _)| Some((*UNITS.get(&text[..end])?, end))).last()
}

pub(super) fn sign_ending(text: &str) -> Option<(Unit, usize)> {
    let starts = text.char_indices().rev().take(LONGEST_SIGN_CHARS);
    let whole = starts.filter(|(at, first)| !is_one_word(text[..*at].chars().next_back(), Some(*first)));
    whole.filter_map(|(at, _)| Some((*UNITS.get(&text[at..])?, text.len() - at))).last()
}

/// What was written beside an amount. It may leave the currency open.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Unit {
    Exactly(Currency),
    /// `$`
    AnyDollar,
    /// `¥`
    YuanOrYen,
    /// `kr`
    AnyCrown,
    /// `Rs`
    AnyRupee,
    /// Nothing, or a word such as 元 that people use for whatever their money is.
    #[default]
    Local,
}

impl Unit {
    /// A whole text that is a sign or any ISO 4217 code.
    pub fn parse(text: &str) -> Option<Self> {
        let text = fold(text.trim());
        if text.is_empty() {
            return Some(Self::Local);
        }
        UNITS.get(&text).copied().or_else(|| text.trim_end_matches('$').parse().ok().map(Self::Exactly))
    }

    pub fn currency(self) -> Option<Currency> {
        if let Self::Exactly(currency) = self { Some(currency) } else { None }
    }

    /// Whether an amount in this unit could be one in `currency`.
    pub fn fits(self, currency: Option<Currency>) -> bool {
        match (self, currency) {
            (Self::Exactly(ours), _) => currency == Some(ours),
            (Self::Local, _) | (_, None) => true,
            (Self::AnyDollar, Some(currency)) => currency.is_written_with_dollar(),
            (Self::YuanOrYen, Some(currency)) => matches!(currency.code(), "CNY" | "JPY"),
            (Self::AnyCrown, Some(currency)) => matches!(currency.code(), "SEK" | "NOK" | "DKK" | "ISK"),
            (Self::AnyRupee, Some(currency)) => matches!(currency.code(), "INR" | "PKR" | "LKR" | "NPR" | "MUR"),
        }
    }

    /// Its own currency, or the first of `clues` that it could mean.
    pub fn among(self, clues: impl IntoIterator<Item = Currency>) -> Option<Currency> {
        self.currency().or_else(|| clues.into_iter().find(|clue| self.fits(Some(*clue))))
    }

    /// Of two signs on one amount, as in "$5 CAD", the one that says more. `None` if they disagree.
    pub(super) fn and(self, other: Self) -> Option<Self> {
        match (self, other) {
            (Self::Exactly(currency), open) | (open, Self::Exactly(currency)) => {
                open.fits(Some(currency)).then_some(Self::Exactly(currency))
            }
            (Self::Local, unit) | (unit, Self::Local) => Some(unit),
            _ => (self == other).then_some(self),
        }
    }
}

impl fmt::Display for Unit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Exactly(currency) => currency.code(),
            Self::AnyDollar => "$",
            Self::YuanOrYen => "¥",
            Self::AnyCrown => "kr",
            Self::AnyRupee => "Rs",
            Self::Local => "",
        })
    }
}
