//! Finds the numbers in a text that might be money.

use std::ops::Range;

use rust_decimal::Decimal;

use super::signs::{sign_ending, sign_starting};
use super::spoken::{chinese_number, digit_of, english_number, is_numeral, power_of_ten};
use super::{Currency, DecimalMark, LIMIT, Number, Unit};

#[derive(Clone, Debug)]
pub struct Amount {
    /// The likeliest reading: "2.349" is in the thousands.
    pub value: Decimal,
    /// Absent if no currency was written.
    pub unit: Option<Unit>,
    /// Whether it is surely money, even with no cue beside it.
    pub stands_alone: bool,
    /// Its place in the folded text, with its signs.
    pub span: Range<usize>,
    pub(crate) number: Number,
}

impl Amount {
    /// Its value, once the currency or the writer's habit is known.
    pub(crate) fn value_in(&self, currency: Option<Currency>, mark: Option<DecimalMark>) -> Decimal {
        self.number.settle(currency, mark).unwrap_or(self.value)
    }
}

/// In a sentence, where "Air Max 90 100 dollars" has two numbers. `folded` has been through `fold`.
pub fn amounts(folded: &str) -> Vec<Amount> {
    Scanner { text: folded, is_label: false }.all()
}

/// In a cell or on a price tag, where "90 100" is one number.
pub(crate) fn amounts_in_label(folded: &str) -> Vec<Amount> {
    Scanner { text: folded, is_label: true }.all()
}

struct Scanner<'a> {
    text: &'a str,
    is_label: bool,
}

/// Arabic and Persian digits too.
fn as_digit(c: char) -> Option<char> {
    let zero = ['0', '\u{660}', '\u{6f0}'].into_iter().find(|zero| (c as u32).wrapping_sub(*zero as u32) < 10)?;
    char::from_digit(c as u32 - zero as u32, 10)
}

fn digits_starting(text: &str) -> usize {
    text.chars().take_while(|c| as_digit(*c).is_some()).count()
}

impl Scanner<'_> {
    fn all(&self) -> Vec<Amount> {
        let (mut found, mut at, mut taken) = (Vec::<Amount>::new(), 0, 0);
        while let Some(first) = self.text[at..].chars().next() {
            let Some((number, end)) = self.number_at(at, first) else {
                at += first.len_utf8();
                continue;
            };
            let amount = number.and_then(|number| self.with_signs(number, taken, at..end));
            at = amount.as_ref().map_or(end, |amount| amount.span.end);
            taken = if amount.is_some() { at } else { taken };
            found.extend(amount);
        }
        found
    }

    /// The number that starts here, if it is a sound one, and where it ends.
    fn number_at(&self, at: usize, first: char) -> Option<(Option<Number>, usize)> {
        let (before, rest) = (&self.text[..at], &self.text[at..]);
        let whole = |value: u64| (value < LIMIT).then(|| Number::exactly(value.into()));
        let starts_fraction = || {
            let is_apart = !before.ends_with(|c: char| c.is_alphanumeric() || c == '.');
            first == '.' && is_apart && (1..=2).contains(&digits_starting(&rest[1..]))
        };
        if as_digit(first).is_some() || starts_fraction() {
            let (written, length) = self.digits(rest);
            return Some(multiplied(Number::parse(&written), self.text, at + length));
        }
        if self.is_label {
            return None;
        }
        if is_numeral(first) {
            let numerals = &rest[..rest.find(|c| !is_numeral(c)).unwrap_or(rest.len())];
            return Some((chinese_number(numerals).and_then(whole), at + numerals.len()));
        }
        let starts_word = "aefhnost".contains(first) && !before.ends_with(|c: char| c.is_ascii_alphanumeric());
        let (value, length) = starts_word.then(|| english_number(rest))??;
        Some((whole(value), at + length))
    }

    /// The digits and marks that `rest` starts with, in ASCII, and their length in it.
    fn digits(&self, rest: &str) -> (String, usize) {
        let (mut written, mut end) = (String::new(), 0);
        for (at, c) in rest.char_indices() {
            let after = &rest[at + c.len_utf8()..];
            let following = || after.chars().take(4).take_while(|c| as_digit(*c).is_some()).count();
            let has_decimals = || written.contains(['.', ',']);
            match c {
                _ if let Some(digit) = as_digit(c) => written.push(digit),
                '.' | ',' if following() > 0 => written.push(c),
                '٫' | '·' if following() > 0 => written.push('.'),
                '\'' | '٬' if following() == 3 => written.push('\''),
                // A tag's cents are often set apart: "119 ,01", "12, 50 €".
                ',' | '.' if self.is_label && after.starts_with(' ') && digits_starting(&after[1..]) == 2 => {
                    written.push(c)
                }
                ' ' if written.ends_with(['.', ',']) => {}
                ' ' if self.is_label
                    && after.starts_with(['.', ','])
                    && digits_starting(after[1..].trim_start()) == 2 => {}
                ' ' if following() == 3 && !has_decimals() && self.is_next_group(&written, after) => written.push(' '),
                _ => break,
            }
            end = at + c.len_utf8();
        }
        (written, end)
    }

    /// Whether the three digits that `after` starts with go on from `written`, across a space.
    fn is_next_group(&self, written: &str, after: &str) -> bool {
        let tail = after.trim_start_matches(|c| as_digit(c).is_some());
        let is_size = tail.starts_with(char::is_alphabetic) && sign_starting(tail).is_none();
        // In a sentence, only beside the money of a country that groups with spaces.
        let groups_so = || {
            let tail = tail.trim_start_matches(|c: char| c.is_ascii_digit() || c == ',').trim_start();
            let is_continental = |unit: Unit| {
                unit == Unit::AnyCrown
                    || unit.currency().is_some_and(|it| "EUR RUB UAH PLN CZK HUF SEK NOK CHF".contains(it.code()))
            };
            written.len() == 1 && sign_starting(tail).is_some_and(|(unit, _)| is_continental(unit))
        };
        written.rsplit(' ').next().is_some_and(|group| group.len() <= 3)
            && !is_size
            && (self.is_label || after.starts_with("000") || groups_so())
    }

    /// `taken` is where the amount before ends.
    fn with_signs(&self, mut number: Number, taken: usize, digits: Range<usize>) -> Option<Amount> {
        let text = self.text;
        let (mut span, mut unit) = (digits.clone(), None::<Unit>);
        let mut accept =
            |sign: Unit| unit.map_or(Some(sign), |unit| unit.and(sign)).map(|both| unit = Some(both)).is_some();
        for _ in 0..2 {
            let before = text[taken..span.start].strip_suffix(' ').unwrap_or(&text[taken..span.start]);
            // 元 and "dollars" follow their amounts, and a symbol that was the amount before's is not this one's.
            let leads = |(sign, length): &(Unit, usize)| {
                *sign != Unit::Local && !["pounds", "dollars", "bucks"].contains(&&before[before.len() - length..])
            };
            match sign_ending(before).filter(leads) {
                Some((sign, length)) if accept(sign) => span.start = taken + before.len() - length,
                _ => break,
            }
        }
        let is_led = span.start < digits.start;
        // The 5 of "XM5".
        if !is_led && !self.is_label && text[..span.start].ends_with(|c: char| c.is_ascii_alphanumeric()) {
            return None;
        }
        let mut last_sign = "";
        span.end += [",-", ".-", ",–", ".–", ":-"]
            .iter()
            .find(|it| text[span.end..].starts_with(**it) && self.is_label)
            .map_or(0, |it| it.len());
        for is_first in [true, false] {
            let start = span.end + usize::from(text[span.end..].starts_with(' '));
            let Some((sign, length)) = sign_starting(&text[start..]) else { break };
            let rest = &text[start + length..];
            // In "$5 $6" and "2 $6" the sign is the next amount's.
            let is_next_ones = match is_led || !is_first {
                true => {
                    digits_starting(rest.trim_start()) > 0
                        && (sign == Unit::AnyDollar
                            || sign.currency().is_none()
                            || !text[start..].starts_with(char::is_alphabetic))
                }
                false => start > span.end && digits_starting(rest) > 0 && sign != Unit::Local,
            };
            let is_feet = !self.is_label && &text[start..start + length] == "ft";
            if is_next_ones || is_feet || !accept(sign) {
                break;
            }
            (last_sign, span.end) = (&text[start..start + length], start + length);
            if let Some((change, length)) = self.small_change(last_sign, rest).filter(|_| number.value.scale() == 0) {
                (number, span.end) = (Number::exactly(number.value + change), span.end + length);
            }
        }
        // 一块 is "a piece", 6块装 a pack of six, five pounds may be a weight, and the RS 175 is a headset.
        let may_be_a_model =
            ["rs", "kd", "rm", "rp", "tl", "kr", "ft"].contains(&text[span.start..digits.start].trim());
        let written = &text[digits];
        let is_doubtful =
            (written.chars().count() == 1 && !written.is_ascii() && written != "十" && number.value.scale() == 0)
                || last_sign == "pounds"
                || (may_be_a_model && !self.is_label)
                || text[span.end..].starts_with('装');
        let value = number.settle(unit.and_then(Unit::currency), None).unwrap_or(number.value);
        Some(Amount { value, unit, stands_alone: unit.is_some() && !is_doubtful, span, number })
    }

    /// What follows the sign in "35€99" and 九块九, and its length.
    fn small_change(&self, sign: &str, rest: &str) -> Option<(Decimal, usize)> {
        if sign == "€" {
            let cents = rest.strip_prefix(' ').filter(|_| self.is_label).unwrap_or(rest);
            let after = cents.get(2..).filter(|_| digits_starting(cents) == 2)?;
            let is_own_amount =
                after.trim_start().starts_with(['€', '%', ',', '.']) || after.starts_with(char::is_alphabetic);
            return (!is_own_amount).then_some((Decimal::new(cents[..2].parse().ok()?, 2), rest.len() - after.len()));
        }
        let tenths = rest.chars().next().filter(|_| ["块", "元", "蚊"].contains(&sign))?;
        let after = &rest[tenths.len_utf8()..];
        let named = after.strip_prefix(['毛', '角']);
        // 10块2个 is two for ten.
        let ends = named.is_some()
            || !after.starts_with(char::is_alphanumeric)
            || after.starts_with(|c| "以左的之内".contains(c));
        ends.then_some((Decimal::new(digit_of(tenths)? as i64, 1), rest.len() - named.unwrap_or(after).len()))
    }
}

/// "1.5k", 2万 and 2千5.
fn multiplied(number: Option<Number>, text: &str, end: usize) -> (Option<Number>, usize) {
    let mut rest = text[end..].chars();
    let Some((times, power)) = rest.next().and_then(|c| Some((c, power_of_ten(c).filter(|_| c != '十')?))) else {
        return (number, end);
    };
    let after = rest.as_str();
    // "5kg" and 5千克 are weights.
    if after.starts_with(|c: char| "克米瓦卡".contains(c) || (times == 'k' && c.is_alphanumeric() && c < '\u{e00}'))
    {
        return (number, end);
    }
    let tenths = after.chars().next().and_then(|c| c.to_digit(10)).filter(|_| digits_starting(after) == 1);
    let value =
        number.map(|it| (it.as_decimals() + Decimal::new(tenths.unwrap_or(0).into(), 1)) * Decimal::from(power));
    let end = text.len() - after.len() + usize::from(tenths.is_some());
    (value.filter(|value| *value < LIMIT.into()).map(|value| Number::exactly(value.normalize())), end)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::text::fold;

    #[test]
    fn a_sentence_gives_each_amount_with_its_sign() {
        let cases = [
            ("under $1.5k", "1500$"),
            ("两百块以内", "200"),
            ("九块九的 or 3块5毛 or 10块2个", "9.9 3.5 10 2"),
            ("1.5万日元, 2千5港币, 5千克", "15000JPY 2500HKD 5"),
            ("Air Max 90 100 dollars", "90 100$"),
            ("XM5 for 1 500 € or 12 000 kr", "1500EUR 12000kr"),
            ("$15 500ml, top 10, AMD 5600", "15$ 500 10 5600"),
            ("$5 $6 or 2 $7 or $8 CAD", "5$ 6$ 2 7$ 8CAD"),
            ("two hundred and fifty quid for one", "250GBP"),
            ("Rs.2,499 or 2.349 € or 35€99", "2499Rs 2349EUR 35.99EUR"),
        ];
        for (text, expected) in cases {
            let found =
                amounts(&fold(text)).into_iter().map(|it| format!("{}{}", it.value, it.unit.unwrap_or_default()));
            assert_eq!(found.collect::<Vec<_>>().join(" "), expected, "{text}");
        }
    }
}
