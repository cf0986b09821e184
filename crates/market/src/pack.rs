//! How much a pack holds, as its title says, and so its price by the kilo, the litre or the piece.

use std::sync::LazyLock;

use regex::Regex;
use rust_decimal::Decimal;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::money::{Number, chinese_number};
use crate::text::{fold, pattern, tokens};
use crate::{Currency, Money};

/// Spellings, and how many grams or millilitres each is. The longer of two that start alike comes first.
const MEASURES: [(&str, Per, &str); 9] = [
    (r"kgs?|kilos?|kilograms?|公斤|千克", Per::Kg, "1000"),
    (r"grams?|gms?|gr|g|克", Per::Kg, "1"),
    (r"lbs?|磅", Per::Kg, "453.59237"),
    (r"fl\.? ?oz|液量?(?:安士|盎司)", Per::L, "29.5735"),
    (r"oz|ounces?|安士|盎司", Per::Kg, "28.349523"),
    // Only on the mainland. In Hong Kong and Taiwan it is about 600 g.
    (r"斤", Per::Kg, "500"),
    (r"ml|毫升", Per::L, "1"),
    (r"cl", Per::L, "10"),
    (r"lit(?:re|er)s?|ltr?|l|公升|升", Per::L, "1000"),
];
const CATTY: usize = 5;
/// Stems of goods whose litres and kilos are a capacity or their own weight.
const DURABLES: &str = "kettl fridg freezer refriger microwav oven fryer cooker blender machin washer dryer dishwash vacuum \
    backpack rucksack suitcas mug flask tumbler teapot stockpot jug carafe pitcher thermo bowl bucket dispens cooler boiler heater saucepan wok bin scale phone smartphon laptop router camera dumbbel \
    kettlebel humidifi dehumidifi tank 水壶 水煲 冰箱 雪柜 微波炉 烤箱 焗炉 炸锅 电饭煲 洗衣机 背包 背囊 行李箱 保温杯 手机 电脑 路由器 哑铃";

static MEASURE: LazyLock<Regex> = LazyLock::new(|| {
    let units = MEASURES.map(|(spellings, ..)| format!("({spellings})")).join("|");
    pattern(&format!(r"((?:[0-9] )?[0-9]/[0-9]|[0-9]+(?:[.,/][0-9]+)*|(?-u:\B)\.[0-9]+)[ -]?(?:{units})"))
});
static COUNT: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?:pack|case|box|set|tray) of (?<of>[0-9]+)|(?<twin>twin ?pack|孖装)
          |(?<number>[0-9]+|[二两三四五六七八九十廿]+)[ -]?(?:
            (?<vessels>(?:packs?|pks?|cans?|bottles?|cartons?|boxes|jars?|tins?|pots?|btls?|er[ -]pack)\b|[罐瓶盒支桶箱听]|连包)
            |(?:pcs?|pieces?|count|ct|units?|rolls?|(?:tea ?)?bags?|tablets?|capsules?|sachets?|pods?|slices?|sticks?|pairs?|pouch(?:es)?|sheets|bars)\b
            |'s\b|小?[包袋]|[卷片粒个件只枚条对双杯张])",
    )
});
static UNREAD_COUNT: LazyLock<Regex> = LazyLock::new(|| pattern(r"\bdozen\b|\([0-9]{1,3}\)$"));
static TIMES_BEFORE: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?:^|[^0-9a-z.,])([0-9]+) ?(?:[a-z']+|\p{Han}{1,2})? ?[x*] ?$"));
static TIMES_AFTER: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^(?:装|[ /]?(?:cans?|bottles?|[瓶罐包盒袋]))?\)? ?[x*] ?([0-9]+)"));

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, TS, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Per {
    Kg,
    L,
    Item,
}

/// What is in a pack: so many kilos, litres or pieces.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Content {
    pub amount: Decimal,
    pub per: Per,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, TS)]
pub struct UnitPrice {
    pub price: Money,
    pub per: Per,
}

impl Content {
    pub fn unit_price(self, price: Money) -> Option<UnitPrice> {
        let each = price.amount.checked_div(self.amount)?;
        // A tissue costs less than a cent.
        let each = if each < Decimal::ONE { each.round_sf(3)? } else { Money::rounded(each, price.currency).amount };
        Some(UnitPrice { price: Money::checked(each, price.currency)?, per: self.per })
    }
}

/// The sizes in a title.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Pack {
    /// Of one piece, as written.
    pub measures: Vec<Content>,
    /// Absent if the title does not say.
    pub pieces: Option<u32>,
    /// Absent if the title leaves it in doubt.
    content: Option<Content>,
}

impl Pack {
    pub fn read(title: &str, currency: Option<Currency>) -> Self {
        let text = fold(title);
        let (mut pack, mut totals, mut is_doubtful) = (Self::default(), Vec::new(), false);
        let mut multiplied_from = None;
        for found in MEASURE.captures_iter(&text) {
            let (before, after) = (&text[..found.get_match().start()], &text[found.get_match().end()..]);
            let Some(index) = (0..MEASURES.len()).find(|index| found.get(index + 2).is_some()) else { continue };
            if !is_whole_word(before, after) || is_bound(before, after) {
                continue;
            }
            let (_, per, size) = MEASURES[index];
            let size = size.parse::<Decimal>().unwrap_or_default() / Decimal::ONE_THOUSAND;
            let Some(amount) = quantity(&found[1], size >= Decimal::ONE).filter(|it| !it.is_zero()) else { continue };
            is_doubtful |= index == CATTY && currency != Some(Currency::CNY);
            let (each, times) = (Content { amount: amount * size, per }, times(before, after));
            pack.measures.push(each);
            totals.push(Content { amount: each.amount * Decimal::from(times.unwrap_or(1)), per });
            if times.is_some() {
                (pack.pieces, multiplied_from) = (times, Some(each));
            }
        }
        let counts = counts_in(&text);
        let count = counts.iter().max().copied();
        // "80 count, pack of 6" may or may not multiply.
        is_doubtful |= multiplied_from.is_none()
            && counts.iter().any(|(other, _)| count.is_some_and(|(most, _)| (2..most).contains(other)));
        pack.pieces = pack.pieces.or(count.map(|(count, _)| count));
        pack.content = match (totals.iter().max_by_key(|it| it.amount), count) {
            (None, _) => {
                pack.pieces.filter(|count| *count > 1).map(|count| Content { amount: count.into(), per: Per::Item })
            }
            // "24 oz 680 g" and "500 g (100 g x 5)" say one thing twice. "750 ml + 200 ml" does not.
            (Some(total), _)
                if !totals
                    .iter()
                    .all(|it| it.is_about(total) || multiplied_from.is_some_and(|each| it.is_about(&each))) =>
            {
                None
            }
            (Some(total), Some((count @ 2.., are_vessels))) if multiplied_from.is_none() => {
                match (total.per, are_vessels) {
                    (Per::L, true) => Some(Content { amount: total.amount * Decimal::from(count), ..*total }),
                    // "6 pack 150 g" may weigh one or all.
                    _ => Some(Content { amount: count.into(), per: Per::Item }),
                }
            }
            (Some(total), _) => Some(*total),
        };
        if is_doubtful || UNREAD_COUNT.is_match(&text) || (!pack.measures.is_empty() && is_durable(&text)) {
            pack.content = None;
        }
        pack
    }

    /// Of one product's titles in several languages, the one that tells most. `multipack` is a count stated apart.
    pub fn content_among(packs: impl Iterator<Item = Self>, multipack: Option<u32>) -> Option<Content> {
        let telling = |pack: &Self| {
            (pack.content.is_none(), pack.pieces.is_none(), pack.content.is_some_and(|it| it.per == Per::Item))
        };
        let best = packs.min_by_key(telling)?;
        match multipack.filter(|count| best.pieces != Some(*count)).map(Decimal::from) {
            Some(count) => Some(best.content.map_or(Content { amount: count, per: Per::Item }, |each| Content {
                amount: each.amount * count,
                ..each
            })),
            None => best.content,
        }
    }

    /// Whether two titles give different sizes. One that gives no count is a single.
    pub fn differs_from(&self, other: &Self) -> bool {
        let comparable =
            || self.measures.iter().flat_map(|a| other.measures.iter().filter(|b| a.per == b.per).map(move |b| (a, b)));
        self.pieces.unwrap_or(1) != other.pieces.unwrap_or(1)
            || (comparable().next().is_some() && !comparable().any(|(a, b)| a.is_about(b)))
    }
}

impl Content {
    /// Within the rounding of ounces to grams.
    fn is_about(&self, other: &Self) -> bool {
        (self.amount - other.amount).abs() * Decimal::from(100) <= self.amount.max(other.amount)
    }
}

/// Not the "40l" of a model number, or the "2g" of "2gb". An x may join it to a count.
fn is_whole_word(before: &str, after: &str) -> bool {
    let is_count = |rest: &str| rest.trim_start().starts_with(|c: char| c.is_ascii_digit());
    let is_times = before.strip_suffix('x').is_some_and(|rest| !rest.ends_with(|c: char| c.is_ascii_alphabetic()));
    (is_times || !before.ends_with(|c: char| c.is_ascii_alphanumeric()))
        && (!after.starts_with(|c: char| c.is_ascii_alphanumeric()) || after.strip_prefix('x').is_some_and(is_count))
}

/// "9-14 kg" and "up to 20 kg" are a baby's or a dog's weight, and "20 g protein" is not the bar's.
fn is_bound(before: &str, after: &str) -> bool {
    static BEFORE: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"(?:[0-9] ?(?:kg|lbs?)?(?:[-~–至]| to )|up to|over|under|max\.?|load|承重|[<>]) ?$"));
    static AFTER: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r"^(?: ?[-~–至][0-9]+ ?(?:kg|lb)|以[上下]|\+(?:$|[ )][^0-9])| (?:of )?(?:protein|capacity|load|lte|wifi|network)|蛋白)",
        )
    });
    BEFORE.is_match(before) || AFTER.is_match(after)
}

/// "1.250 l" has decimals, and "1,250 g" has not.
fn quantity(written: &str, is_large_unit: bool) -> Option<Decimal> {
    if let Some((whole, part)) = written.split_once(' ') {
        return Some(whole.parse::<Decimal>().ok()? + quantity(part, is_large_unit)?);
    }
    if let Some((above, below)) = written.split_once('/') {
        return Decimal::from(above.parse::<u8>().ok()?)
            .checked_div(below.parse::<u8>().ok()?.into())
            .filter(|it| *it < Decimal::ONE);
    }
    Number::parse(written).map(|number| if is_large_unit { number.as_decimals() } else { number.value })
}

/// The 3 of "3 x 500 g", or the 24 of "330 ml x 6 x 4".
fn times(mut before: &str, mut after: &str) -> Option<u32> {
    let mut factors = Vec::<u32>::new();
    while let Some(factor) = TIMES_BEFORE.captures(before).and_then(|found| found.get(1)).filter(|_| factors.len() < 3)
    {
        factors.extend(factor.as_str().parse::<u32>());
        before = &before[..factor.start()];
    }
    while let Some(found) = TIMES_AFTER.captures(after) {
        after = &after[found.get_match().end()..];
        // "2 rolls x 30 m" is a length.
        if ["cm", "mm", "m ", "ply", "层", "米"].iter().any(|unit| format!("{} ", after.trim_start()).starts_with(unit))
        {
            break;
        }
        factors.extend(found[1].parse::<u32>());
    }
    factors.into_iter().filter(|it| *it > 0).reduce(u32::saturating_mul).filter(|times| *times < 100_000)
}

/// Each count of pieces, and whether they are vessels, such as cans.
fn counts_in(text: &str) -> Vec<(u32, bool)> {
    static LAST: LazyLock<Regex> = LazyLock::new(|| pattern(r"[a-z\p{Han})]{2} [x*] ([0-9]{1,3})$"));
    let mut counted = 0;
    let counts = COUNT.captures_iter(text).filter_map(|found| {
        let (before, after) = (&text[..found.get_match().start()], &text[found.get_match().end()..]);
        let count = match found.name("of").or(found.name("number")).map(|it| it.as_str()) {
            Some(number) if number.is_ascii() => number.parse().ok()?,
            // 三只松鼠 is a brand.
            Some(numerals) => u32::try_from(chinese_number(numerals).filter(|_| after.starts_with('装'))?).ok()?,
            None => 2,
        };
        let is_inside =
            before.ends_with(|c: char| c.is_ascii_alphanumeric() && c != 'x' || c == '.') || after.starts_with('套');
        let are_vessels = ["vessels", "of", "twin"].iter().any(|name| found.name(name).is_some());
        // The 3 of "50 pcs x 3 boxes" has been counted with the 50.
        let is_a_factor = counted > 0 && before.trim_end().ends_with(['x', '*']);
        counted += 1;
        (!is_inside && !is_a_factor).then(|| (count.saturating_mul(times(before, after).unwrap_or(1)), are_vessels))
    });
    let last = || Some((LAST.captures(text)?[1].parse().ok()?, false));
    let counts: Vec<_> = counts.filter(|(count, _)| (1..100_000).contains(count)).collect();
    if counts.is_empty() { last().into_iter().collect() } else { counts }
}

/// What comes after "for", as in "descaler for kettles", is something else.
fn is_durable(folded: &str) -> bool {
    static SUPPLY: LazyLock<Regex> = LazyLock::new(|| {
        pattern(r"descal|clean(?:er|ing) [0-9]|chips|crisps|salt|liquid|powder|tablets|popcorn|清洁|除垢")
    });
    let subject = tokens(folded.split(" for ").next().unwrap_or(folded));
    let is_it =
        |stem: &str| subject.iter().any(|token| token.term == stem || (!stem.is_ascii() && token.term.contains(stem)));
    (DURABLES.split(' ').any(is_it) && !SUPPLY.is_match(folded)) || (folded.contains("gb") && folded.contains("5g"))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn unit_price(title: &str, price: &str) -> String {
        let price = Money::new(price.parse().unwrap(), Some(Currency::EUR));
        let each = Pack::read(title, price.currency).content.and_then(|content| content.unit_price(price));
        each.map_or("none".into(), |each| format!("{}/{}", each.price.amount, each.per))
    }

    #[test]
    fn a_pack_is_priced_by_all_that_it_holds() {
        let cases = [
            ("Coffee 500 g", "14", "28.00/kg"),
            ("Coffee 3 × 500 g", "36", "24.00/kg"),
            ("Filters, 4 units", "18.40", "4.60/item"),
            ("Cola 330mLx8", "26.40", "10.00/l"),
            ("Water 1,5 L, pack of 6", "9", "1.00/l"),
            ("可乐 330毫升*6罐*4", "79.20", "10.00/l"),
            ("牛奶 1公升 六支装", "60", "10.00/l"),
            ("Sauce 24oz 680g", "6.80", "9.99/kg"),
            ("Noodles 500g (100g x 5)", "5", "10.00/kg"),
            ("Bars 40g, 24 Count", "12", "0.50/item"),
            ("Beer 4 x 6 x 330ml", "7.92", "1.00/l"),
            ("Honey .5 kg", "12", "24.00/kg"),
            ("Milk 1 1/2 l", "12", "8.00/l"),
            ("Diapers 9-14kg 40pcs", "20", "0.50/item"),
            ("Floss 50pcs x 3 boxes", "1", "0.00667/item"),
            ("Crisps 6 pack 150g", "3", "0.50/item"),
            ("Kettle Descaler 500 ml", "3", "6.00/l"),
        ];
        for (title, price, expected) in cases {
            assert_eq!(unit_price(title, price), expected, "{title}");
        }
    }

    #[test]
    fn a_capacity_or_a_doubtful_size_gives_no_unit_price() {
        let titles = [
            "Kettle 1.7 L",
            "电热水壶 1.7升",
            "Phone 5G 128GB",
            "Shampoo 750ml + 200ml",
            "Mat 120 x 60 cm",
            "大米 10斤",
            "XM40L",
            "Tablet 4G LTE",
            "Chair 150kg capacity",
            "Wipes 80 count, pack of 6",
            "三只松鼠",
        ];
        for title in titles {
            assert_eq!(unit_price(title, "10"), "none", "{title}");
        }
    }
}
