//! Reads one price from a text that should be one.

use rust_decimal::Decimal;

use super::{Amount, Currency, DecimalMark, Money, Unit, amounts_in_label};
use crate::text::fold;

/// What feeds write for "no price".
const BLANKS: [&str; 10] = ["", "-", "--", "–", "—", "n/a", "na", "#n/a", "null", "none"];
const FREE: [&str; 11] = [
    "free",
    "free shipping",
    "free delivery",
    "kostenloser versand",
    "livraison gratuite",
    "包邮",
    "免运费",
    "免费",
    "免运",
    "免费送货",
    "送料无料",
];

/// What is known of how a source writes its prices.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Convention {
    /// For a price that leaves its currency open.
    pub currency: Option<Currency>,
    pub decimal_mark: Option<DecimalMark>,
}

impl From<Option<Currency>> for Convention {
    fn from(currency: Option<Currency>) -> Self {
        Self { currency, decimal_mark: None }
    }
}

/// A cell that holds a price and nothing else. A blank or zero price is unknown, and a doubtful one is refused.
pub(crate) fn parse_price(cell: &str, convention: Convention) -> Result<Option<Money>, String> {
    Ok(parse_folded(&fold(cell.trim()), cell, convention)?.and_then(Money::nonzero))
}

/// The same for a charge, such as delivery, which may be nothing.
pub(crate) fn parse_charge(cell: &str, convention: Convention) -> Result<Option<Money>, String> {
    let text = fold(cell.trim());
    parse_folded(if FREE.contains(&text.as_str()) { "0" } else { &text }, cell, convention)
}

fn parse_folded(text: &str, cell: &str, convention: Convention) -> Result<Option<Money>, String> {
    if BLANKS.contains(&text) {
        return Ok(None);
    }
    if let Some(value) = in_scientific_form(text) {
        return Ok(Money::checked(value, convention.currency));
    }
    let unreadable = || format!("{cell:?} is not a price such as \"15.00 USD\"");
    let [amount] = &amounts_in_label(text)[..] else { return Err(unreadable()) };
    let beside = [&text[..amount.span.start], &text[amount.span.end..]].map(Unit::parse);
    let unit = beside.into_iter().try_fold(amount.unit.unwrap_or_default(), |unit, other| unit.and(other?));
    let unit = unit.ok_or_else(unreadable)?;
    let currency = unit.currency().or(convention.currency);
    if !unit.fits(currency) {
        return Err(format!("the symbol in {cell:?} does not go with {}", currency.map_or("", Currency::code)));
    }
    let value = amount.number.settle(currency, convention.decimal_mark).ok_or_else(|| {
        format!("{cell:?} could have three decimals or be in the thousands; give --decimal dot or --decimal comma")
    })?;
    Ok(Some(Money::new(value, currency)))
}

/// A spreadsheet's 1.2995E+03, unless it has cut whole digits off, as in 1.30E+03.
fn in_scientific_form(text: &str) -> Option<Decimal> {
    let (digits, power) = text.split_once("e+").or_else(|| text.split_once("e-"))?;
    let is_whole = digits.split_once('.')?.1.len() >= power.parse().ok()?;
    Decimal::from_scientific(text).ok().filter(|value| is_whole && value.is_sign_positive())
}

/// The decimal mark that a cell plainly has: the comma of "4,95".
pub(crate) fn decimal_mark_in(cell: &str) -> Option<DecimalMark> {
    let (mark, digits) = last_group(cell)?;
    (digits < 3).then_some(if mark == '.' { DecimalMark::Dot } else { DecimalMark::Comma })
}

/// Whether a cell may be like "2.349".
pub(crate) fn has_doubtful_mark(cell: &str) -> bool {
    last_group(cell).is_some_and(|(_, digits)| digits == 3)
}

/// The mark before a cell's last digits, and how many they are.
fn last_group(cell: &str) -> Option<(char, usize)> {
    let number = cell.trim_end_matches(|c: char| !c.is_ascii_digit());
    let before = number.trim_end_matches(|c: char| c.is_ascii_digit());
    let follows_a_digit = before.strip_suffix(['.', ','])?.ends_with(|c: char| c.is_ascii_digit());
    follows_a_digit.then_some((before.chars().next_back()?, number.len() - before.len()))
}

/// The price on a tag that may have other words and numbers: "Now only 1.299,00 € incl. 19% VAT".
pub fn price_in(tag: &str) -> Option<Amount> {
    let text = fold(&tag.split_whitespace().collect::<Vec<_>>().join(" "));
    let mut found = amounts_in_label(&text);
    found.retain(|amount| !text[amount.span.end..].trim_start().starts_with('%'));
    // The sign of "26 to 50 €" is both ends'.
    for at in 1..found.len() {
        if ["-", "–", "~", "to"].contains(&text[found[at - 1].span.end..found[at].span.start].trim()) {
            found[at - 1].unit = found[at - 1].unit.or(found[at].unit);
        }
    }
    found.into_iter().min_by_key(|amount| amount.unit.is_none())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn price(cell: &str, assumed: &str) -> Result<Option<String>, String> {
        parse_price(cell, assumed.parse().ok().into()).map(|money| money.map(|money| money.to_string()))
    }

    #[test]
    fn prices_are_read_as_people_write_them() {
        let cases = [
            ("15.00 USD", "", "US$15.00"),
            ("usd15", "HKD", "US$15.00"),
            ("59.9", "HKD", "HK$59.90"),
            ("$1,299", "HKD", "HK$1299.00"),
            ("$1,299.5 CAD", "", "CA$1299.50"),
            ("4,95 €", "", "€4.95"),
            ("1.299,00 EUR", "", "€1299.00"),
            ("1\u{a0}299,00 EUR", "", "€1299.00"),
            ("1'299.00 CHF", "", "1299.00 CHF"),
            ("₹1,23,456", "USD", "₹123456.00"),
            ("￥２．３４９", "JPY", "JP¥2349"),
            ("2.349 KWD", "", "2.349 KWD"),
            (".99 GBP", "", "£0.99"),
            ("0.125 USD", "", "US$0.125"),
            ("8.40", "", "8.40"),
            ("1.2995E+03", "EUR", "€1299.50"),
            ("29,- Kč", "", "29.00 CZK"),
            ("15 TRY", "", "15.00 TRY"),
            ("1.5万元", "CNY", "CN¥15000.00"),
            ("$8.40", "", "8.40"),
        ];
        for (cell, assumed, expected) in cases {
            assert_eq!(price(cell, assumed), Ok(Some(expected.into())), "{cell}");
        }
    }

    #[test]
    fn a_stated_decimal_mark_settles_the_doubt() {
        let read = |mark| parse_price("2.349 €", Convention { currency: None, decimal_mark: Some(mark) });
        let read = [DecimalMark::Comma, DecimalMark::Dot].map(|mark| read(mark).unwrap().unwrap().to_string());
        assert_eq!(read, ["€2349.00", "€2.349"]);
    }

    #[test]
    fn a_price_tag_gives_its_price_and_not_its_discount() {
        let read = |tag| price_in(tag).map(|amount| amount.value.to_string());
        assert_eq!(["-20% now 1 299, 00 €", "2 for $5"].map(read), [Some("1299".into()), Some("5".into())]);
        assert_eq!(["50% off", "Ask us"].map(read), [None, None]);
    }

    #[test]
    fn a_missing_price_is_unknown_and_never_zero() {
        for cell in ["", " ", "N/A", "0", "0.00 USD"] {
            assert_eq!(price(cell, "USD"), Ok(None), "{cell}");
        }
    }

    #[test]
    fn a_doubtful_price_is_refused() {
        let cells = [
            "2.349 €",
            "-5 USD",
            "10-20 USD",
            "1,2,3",
            "12 34",
            "free",
            "5 XYZ",
            "€5 USD",
            "1e3",
            "1.2.3",
            "1_0",
            "(5)",
            "5%",
        ];
        for cell in cells {
            assert!(price(cell, "").is_err(), "{cell}");
        }
        assert!(price("$5", "EUR").is_err());
    }
}
