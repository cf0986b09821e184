use rust_decimal::Decimal;

use super::{Currency, Money, Unit};
use crate::text::fold;

/// What feeds write for "no price".
const BLANKS: [&str; 10] = ["", "-", "--", "–", "—", "n/a", "na", "#n/a", "null", "none"];

/// Reads a price cell. `assumed` fills in a currency that the cell leaves open. A blank or zero price is unknown.
pub(crate) fn parse_price(cell: &str, assumed: Option<Currency>) -> Result<Option<Money>, String> {
    let text = fold(cell.trim());
    if BLANKS.contains(&text.as_str()) {
        return Ok(None);
    }
    let unreadable = || format!("{cell:?} is not a price such as \"15.00 USD\"");
    let start = text.find(|c: char| c.is_ascii_digit() || c == '.').ok_or_else(unreadable)?;
    let end = text.rfind(|c: char| c.is_ascii_digit()).filter(|end| *end >= start).ok_or_else(unreadable)? + 1;
    let (before, after) = Unit::parse(&text[..start]).zip(Unit::parse(&text[end..])).ok_or_else(unreadable)?;
    let currency = match (before, after) {
        (Unit::Exactly(currency), _) | (_, Unit::Exactly(currency)) => Some(currency),
        _ => assumed,
    };
    if !(before.fits(currency) && after.fits(currency)) {
        return Err(format!("the symbol in {cell:?} does not go with {}", currency.map_or("", Currency::code)));
    }
    let amount = parse_amount(&text[start..end], currency).map_err(|cause| format!("{cell:?} {cause}"))?;
    Ok((!amount.is_zero()).then(|| Money::new(amount, currency)))
}

/// Reads digits with any common grouping and decimal mark, and refuses to guess when they could mean two amounts.
pub fn parse_amount(digits: &str, currency: Option<Currency>) -> Result<Decimal, &'static str> {
    const NOT_A_NUMBER: &str = "is not one amount";
    let is_mark = |c: char| matches!(c, '.' | ',' | ' ' | '\'');
    let (whole, fraction) = match digits.rfind(['.', ',']) {
        Some(at) if is_decimal_mark(digits, at, currency)? => (&digits[..at], &digits[at + 1..]),
        _ => (digits, ""),
    };
    // Groups of two are Indian: 1,23,456.
    let groups: Vec<_> = whole.split(is_mark).map(str::len).collect();
    let is_grouped_well = match groups[..] {
        [_] => true,
        [first, ref middle @ .., 3] => (1..=3).contains(&first) && middle.iter().all(|size| (2..=3).contains(size)),
        _ => false,
    };
    let plain = format!("0{}.{fraction}0", whole.replace(is_mark, ""));
    if !is_grouped_well || !plain.bytes().all(|byte| byte.is_ascii_digit() || byte == b'.') {
        return Err(NOT_A_NUMBER);
    }
    Decimal::from_str_exact(&plain).map(|amount| amount.normalize()).map_err(|_| NOT_A_NUMBER)
}

/// Whether the last dot or comma, at `at`, starts the decimals.
fn is_decimal_mark(digits: &str, at: usize, currency: Option<Currency>) -> Result<bool, &'static str> {
    let (whole, mark, tail) = (&digits[..at], &digits[at..=at], &digits[at + 1..]);
    if whole.contains(mark) {
        return Ok(false);
    }
    if tail.len() != 3 || !(1..=3).contains(&whole.len()) || whole.starts_with('0') {
        return Ok(true);
    }
    match (mark, currency.map_or(2, Currency::decimals)) {
        (_, 0) | (",", 2) => Ok(false),
        (".", 3) => Ok(true),
        _ => Err("could have three decimals or be in the thousands; write it like 2349.00"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn price(cell: &str, assumed: &str) -> Result<Option<String>, String> {
        parse_price(cell, assumed.parse().ok()).map(|money| money.map(|money| money.to_string()))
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
            ("$8.40", "", "8.40"),
        ];
        for (cell, assumed, expected) in cases {
            assert_eq!(price(cell, assumed), Ok(Some(expected.into())), "{cell}");
        }
    }

    #[test]
    fn a_missing_price_is_unknown_and_never_zero() {
        for cell in ["", " ", "N/A", "0", "0.00 USD"] {
            assert_eq!(price(cell, "USD"), Ok(None), "{cell}");
        }
    }

    #[test]
    fn a_doubtful_price_is_refused() {
        let cells =
            ["2.349 €", "-5 USD", "10-20 USD", "1,2,3", "12 34", "free", "5 XYZ", "€5 USD", "1e3", "1.2.3", "1_0"];
        for cell in cells {
            assert!(price(cell, "").is_err(), "{cell}");
        }
        assert!(price("$5", "EUR").is_err());
    }
}
