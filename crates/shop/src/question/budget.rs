//! Reads "under $50", "between 20 and 30", "两百块以内" and "50蚊樓下".

use std::ops::Range;
use std::sync::LazyLock;

use errand_market::{Budget, Unit, parse_amount};
use regex::Regex;
use rust_decimal::Decimal;

use super::sheet::{Sheet, pattern};

static AMOUNT: LazyLock<Regex> = LazyLock::new(|| {
    let codes = "usd|hkd|cny|rmb|eur|gbp|jpy|cad|aud|twd|sgd|inr|chf";
    pattern(&format!(
        r"(?<before>(?:\b(?:us|hk|ca?|au?|nt))?\$|[€£¥₹]|\b(?:{codes})\$?|港币|港纸|人民币|美金)? ?
        (?:(?<digits>[0-9]+(?:[.,][0-9]+)*)(?<times>k\b|[百千万])?|(?<numerals>[零一二两三四五六七八九十廿百千万几]+)
          |\b(?<words>(?:a |one |two |three |four |five )?hundred|(?:twen|thir|for|fif|six|seven|eigh|nine)ty|five|ten|fifteen)\b)
        (?: ?(?<after>(?:{codes}|dollars?|bucks?|euros?|pounds|quid|yuan|yen)\b|[$€£]
          |港币|港元|港纸|人民币|美元|美金|欧元|英镑|日元|块钱|块|元|蚊)(?<clarified>港币|港纸|人民币|美金)?)?"
    ))
});
static AT_MOST_BEFORE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?:\b(?:under|below|(?:less|lower|cheaper) than|(?:no|not|nothing) (?:spend |pay )?(?:more than|over|above|exceeding)
          |(?:don'?t|do not|won'?t|can'?t)(?: want to| wanna)? (?:spend|pay|go) (?:more than|over|above)
          |at most|up to|within|around|about|roughly|(?:max(?:imum)? )?budget(?: of| is|'s)?|max(?:imum)? (?:price|of)(?: of| is)?
          |maximum|capped at|limit(?: of| is)?)|<=?|≤
          |(?:预算|budget)(?:是|为|系|在|只有|得|大概|大约)*|(?:不要|唔好|不能|不可|别|不|唔)(?:超过|多于|高于|贵过|多过)
          |低于|少于|少过|低过|平过|不到|唔使|唔洗|最多|至多|上限)[ :]*$",
    )
});
static AT_MOST_AFTER: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"^ ?(?:(?:(?:or|and) (?:less|under|below|cheaper)|at most|tops|budget)\b|或?以下|以内|之内|之下|内|左右|楼下|有找|封顶|的?预算)",
    )
});
static AT_LEAST_BEFORE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?:\b(?:over|above|more than|at least|minimum|(?:no|not|nothing) (?:under|below|(?:less|lower|cheaper) than))|>=?|≥
          |至少|最少|起码|高于|超过|(?:不要|唔好|不能|别|不|唔)(?:低于|少于|少过|低过|平过))[ :]*$",
    )
});
static AT_LEAST_AFTER: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^ ?(?:(?:or|and) (?:more|over|above|up)\b|或?以上|楼上)"));
/// Cues that count only beside a currency: "Air Max 90" is a shoe.
static WEAK_BEFORE: LazyLock<Regex> = LazyLock::new(|| pattern(r"\b(?:max|for|have|got|spend)[ :]*$"));
static WEAK_AFTER: LazyLock<Regex> = LazyLock::new(|| pattern(r"^ (?:max|maximum|to spend)\b"));
static RANGE_START: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?:\b(?:between|from)|介于|介乎) ?$"));
static RANGE_MIDDLE: LazyLock<Regex> = LazyLock::new(|| pattern(r"^ ?(?:[-–~到至]|to|and) ?$"));
static RANGE_END: LazyLock<Regex> = LazyLock::new(|| pattern(r"^之间"));
/// What makes a number a size or a count.
static MEASURE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r#"^(?:[a-z%"]| (?:k?g|m?l|[cm]m|oz|lbs?|[gt]b|w|mah|inch(?:es)?|lit(?:re|er)s?|grams?|kilos?|years?|months?|packs?|pcs|rolls|ply|in)\b
          | ?(?:[克斤升磅寸吋岁个件包片盒罐支瓶卷粒装人天瓦]|公[斤升分]|毫[升米安]|厘米))"#,
    )
});

pub(crate) struct Amount {
    pub value: Decimal,
    /// Absent if no currency was written.
    pub unit: Option<Unit>,
    /// Whether it is surely money, even with no cue beside it.
    pub stands_alone: bool,
    pub span: Range<usize>,
}

impl Amount {
    /// Whether what follows it in `text` makes it a size or a count.
    pub fn is_measure(&self, text: &str) -> bool {
        self.unit.is_none() && MEASURE.is_match(&text[self.span.end..])
    }
}

pub(super) fn read(sheet: &mut Sheet) -> Budget {
    let mut budget = Budget::default();
    let mut amounts = amounts(&sheet.text).into_iter().peekable();
    while let Some(first) = amounts.next() {
        let second = amounts.next_if(|next| {
            next.value > first.value && RANGE_MIDDLE.is_match(&sheet.text[first.span.end..next.span.start])
        });
        let last = second.as_ref().unwrap_or(&first);
        let (before, after) = (&sheet.text[..first.span.start], &sheet.text[last.span.end..]);
        let unit = last.unit.filter(|unit| *unit != Unit::Local).or(first.unit).or(last.unit);
        if last.is_measure(&sheet.text) {
            continue;
        }
        let cues = |opening: &Regex, closing: &Regex| {
            let lengths = [opening.find(before), closing.find(after)].map(|cue| cue.map_or(0, |cue| cue.len()));
            (lengths != [0, 0]).then_some(lengths)
        };
        let bare =
            || (first.stands_alone || last.stands_alone).then(|| cues(&WEAK_BEFORE, &WEAK_AFTER).unwrap_or([0, 0]));
        // One cue may be the tail of the other, as in "no less than". The longer is what was said.
        let at_most = cues(&AT_MOST_BEFORE, &AT_MOST_AFTER);
        let [opening, closing] = if second.is_some() {
            let Some(cues) = at_most.or_else(|| cues(&RANGE_START, &RANGE_END)).or_else(bare) else { continue };
            (budget.min, budget.max) = (Some(first.value), Some(last.value));
            cues
        } else if let Some(cues) = cues(&AT_LEAST_BEFORE, &AT_LEAST_AFTER).filter(|at_least| Some(*at_least) > at_most)
        {
            budget.min = Some(first.value);
            cues
        } else if let Some(cues) = at_most.or_else(bare) {
            budget.max = Some(first.value);
            cues
        } else {
            continue;
        };
        budget.unit = unit.unwrap_or(budget.unit);
        sheet.strike(first.span.start - opening..last.span.end + closing);
    }
    budget
}

/// Takes out the 2 of "2 kettles", but not of "2 litres".
pub(super) fn strike_count(sheet: &mut Sheet) {
    static COUNT: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"(?m)^ *([2-9]|two|three|four|five|six) (?:[a-z]+ ){0,2}[a-z]+s\b"));
    let count = COUNT.captures(&sheet.text).and_then(|found| found.get(1)).map(|count| count.range());
    if let Some(count) = count.filter(|count| !MEASURE.is_match(&sheet.text[count.end..])) {
        sheet.remove(count);
    }
}

fn english_number(words: &str) -> Option<u64> {
    let place_in = |list: &str| list.split(' ').position(|word| words.starts_with(word)).map(|index| index as u64 + 1);
    match words.ends_with("hundred") {
        true => Some(place_in("one two three four five").unwrap_or(1) * 100),
        false if words.ends_with("ty") => place_in("ten twen thir for fif six seven eigh nine").map(|tens| tens * 10),
        false => place_in("five ten fifteen").map(|fives| fives * 5),
    }
}

/// Every number in folded text that might be money.
pub(crate) fn amounts(text: &str) -> Vec<Amount> {
    let amounts = AMOUNT.captures_iter(text).filter_map(|found| {
        let part = |name| found.name(name).map(|part| part.as_str());
        let whole = found.get_match();
        let span = whole.end() - whole.as_str().trim_start().len()..whole.end();
        // The 5 of "XM5".
        if part("before").is_none() && text[..span.start].ends_with(|c: char| c.is_ascii_alphanumeric()) {
            return None;
        }
        let value = match part("digits") {
            Some(digits) => {
                let times = part("times").map_or(Some(1), |times| times.chars().find_map(power_of_ten))?;
                parse_amount(digits, None).ok()?.checked_mul(times.into())?.normalize()
            }
            None => part("words").map_or_else(|| chinese_number(part("numerals")?), english_number)?.into(),
        };
        let units = ["clarified", "before", "after"].into_iter().filter_map(part).filter_map(Unit::parse);
        let unit = units.min_by_key(|unit| !matches!(unit, Unit::Exactly(_)));
        // 一块 is "a piece", 6块装 a pack of six, and five pounds may be a weight.
        let is_doubtful = part("numerals").is_some_and(|numerals| numerals.chars().count() == 1 && numerals != "十")
            || part("after") == Some("pounds")
            || text[span.end..].starts_with('装');
        Some(Amount { value, unit, stands_alone: unit.is_some() && !is_doubtful, span })
    });
    amounts.collect()
}

fn power_of_ten(c: char) -> Option<u64> {
    [('十', 10), ('百', 100), ('千', 1000), ('k', 1000), ('万', 10_000)].into_iter().find(|it| it.0 == c).map(|it| it.1)
}

/// A last digit takes the next place down, as in speech: 一百五 is 150, and 一百零五 is 105. 十几 is up to 19.
fn chinese_number(numerals: &str) -> Option<u64> {
    let (mut total, mut digit, mut place) = (0u64, None, 1);
    for c in numerals.replace('廿', "二十").replace('两', "二").replace('几', "九").chars() {
        match power_of_ten(c) {
            Some(10_000) => (total, place) = ((total + digit.take().unwrap_or(0)).max(1).checked_mul(10_000)?, 1000),
            Some(power) => (total, place) = (total.checked_add(digit.take().unwrap_or(1) * power)?, power / 10),
            None if c == '零' => place = 1,
            // 两三百 is "two or three hundred", and the higher digit stands.
            None => digit = "零一二三四五六七八九".chars().position(|it| it == c).map(|value| value as u64),
        }
    }
    total.checked_add(digit.unwrap_or(0) * place).filter(|total| *total > 0)
}
