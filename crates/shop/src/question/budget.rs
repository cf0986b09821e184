//! Reads "under $50", "between 20 and 30", "两百块以内" and "50蚊樓下".

use std::ops::Range;
use std::sync::LazyLock;

use errand_market::text::pattern;
use errand_market::{Amount, Budget, Currency, Unit, UnitCap, amounts};
use regex::Regex;
use rust_decimal::Decimal;

use super::sheet::Sheet;

static AT_MOST_BEFORE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?:\b(?:under|below|(?:less|lower|cheaper) than|(?:no|not|nothing) (?:spend |pay )?(?:more than|over|above|exceeding)
          |(?:don'?t|do not|won'?t|can'?t)(?: want to| wanna)? (?:spend|pay|go) (?:more than|over|above)
          |at most|up to|within|around|about|roughly|(?:max(?:imum)? )?budget(?: of| is|'s)?|max(?:imum)? (?:price|of)(?: of| is)?
          |maximum|capped at|(?:limit|cap|ceiling)(?: of| is| at)?
          |(?:not|never|without|nothing|(?:do|does|wo|ca|should|would|must)n'?t)(?: [a-z]+){0,4} (?:exceed(?:ing)?|past|beyond|more than|over|above)|afford)|(?:^|[,;:(.-] ?)max|<=?|≤
          |(?:预算|budget)(?:是|为|系|在|只有|得|就|大概|大约|最多|上限)*|(?:预算)?(?:不要|唔好|不能|不可以?|唔可以|[不唔]想|别|不|唔)(?:花|使|用)?(?:超过?|超出|多于|高于|高过|贵过|贵于|多过)
          |低于|少于|少过|低过|平过|不到|唔过|只?[能想]?[花使]|唔使|唔洗|(?:最多|至多|顶多|最高|最尽)(?:(?:只|净系)?[能可]?以?[花出使用畀俾给]到?)?|上限[是系为]?|封顶|控制在)[ :]*$",
    )
});
static AT_MOST_AFTER: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"^ ?(?:(?:(?:or|and) (?:less|under|below|cheaper)|at (?:the )?most|tops|budget|is (?:my|the) (?:limit|max(?:imum)?|budget|cap|ceiling))\b|max(?:imum)?(?:[,.;!?]|$)|或?以下|以内|之内|之下|内|左右|楼下|有找|封顶|的?预算)",
    )
});
static AT_LEAST_BEFORE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?:\b(?:over|above|more than|at least|minimum|(?:no|not|nothing) (?:under|below|(?:less|lower|cheaper) than))|>=?|≥
          |至少|最少|起码|高于|超过|超出|贵过|多过|高过|(?:不要|唔好|不能|别|不|唔)(?:低于|少于|少过|低过|平过))[ :]*$",
    )
});
static AT_LEAST_AFTER: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^ ?(?:(?:or|and) (?:more|over|above|up)\b|或?以上|楼上)"));
/// "Over 20 is too much" sets a most.
static REFUSED_AFTER: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"^ ?(?:(?:is|would be|are|and it'?s) (?:too|out|a no|over|not)\b|[的嘅]?我?[就都]?(?:[不唔别](?:想?要|用|使|好|考虑|看|睇|买|行|得|推荐)|太贵|算了|免))",
    )
});
/// Cues that count only beside a currency: "Air Max 90" is a shoe.
static WEAK_BEFORE: LazyLock<Regex> = LazyLock::new(|| pattern(r"\b(?:max|for|have|got|spend)[ :]*$"));
static WEAK_AFTER: LazyLock<Regex> = LazyLock::new(|| pattern(r"^ (?:max|maximum|to spend)\b"));
static RANGE_START: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?:\b(?:between|from)|介于|介乎) ?$"));
static RANGE_MIDDLE: LazyLock<Regex> = LazyLock::new(|| pattern(r"^ ?(?:[-–~到至]|to|and) ?$"));
static RANGE_END: LazyLock<Regex> = LazyLock::new(|| pattern(r"^之间"));
/// What makes a number a size or a count.
static MEASURE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r#"^(?:[a-z%"]| (?:k?g|m?l|[cm]?m|met(?:re|er)s?|ft|feet|oz|lbs?|[gt]b|w|mah|inch(?:es)?|lit(?:re|er)s?|grams?|kilos?|years?|months?|packs?|pcs|rolls|ply|in)\b
          | ?(?:[克斤升磅寸吋岁个件包片盒罐支瓶卷粒装人天瓦]|公[斤升分]|毫[升米安]|厘米))"#,
    )
});

/// Whether what follows it in `text` makes it a size or a count.
pub(crate) fn is_measure(amount: &Amount, text: &str) -> bool {
    amount.unit.is_none() && MEASURE.is_match(&text[amount.span.end..])
}

/// A most that a question names, and its place there.
pub(super) type Ceiling = (Decimal, Range<usize>);

/// Also every most that is named, since a question may have one for each of several things. The last is the budget's.
pub(super) fn read(sheet: &mut Sheet) -> (Budget, Vec<Ceiling>) {
    let (mut budget, mut ceilings) = (Budget::default(), Vec::new());
    let mut amounts = amounts(&sheet.text).into_iter().peekable();
    while let Some(first) = amounts.next() {
        let second = amounts.next_if(|next| {
            next.value > first.value && RANGE_MIDDLE.is_match(&sheet.text[first.span.end..next.span.start])
        });
        let last = second.as_ref().unwrap_or(&first);
        let (before, after) = (&sheet.text[..first.span.start], &sheet.text[last.span.end..]);
        let unit = last.unit.filter(|unit| *unit != Unit::Local).or(first.unit).or(last.unit);
        if is_measure(last, &sheet.text) {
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
            let refusal = REFUSED_AFTER.find(&after[cues[1]..]).map(|cue| cue.len());
            *(if refusal.is_some() { &mut budget.max } else { &mut budget.min }) = Some(first.value);
            [cues[0], cues[1] + refusal.unwrap_or(0)]
        } else if let Some(cues) = at_most.or_else(bare) {
            budget.max = Some(first.value);
            cues
        } else {
            continue;
        };
        ceilings.extend(budget.max.map(|most| (most, first.span.clone())));
        budget.unit = unit.unwrap_or(budget.unit);
        sheet.strike(first.span.start - opening..last.span.end + closing);
    }
    (budget, ceilings)
}

/// Each most with the words of the thing that it is for, once only products are left on the sheet.
pub(super) fn with_products(ceilings: &[Ceiling], sheet: &Sheet) -> Vec<(Decimal, String)> {
    let edges: Vec<_> =
        [0].into_iter().chain(ceilings.iter().map(|(_, span)| span.end)).chain([sheet.text.len()]).collect();
    let stretches: Vec<_> = edges.windows(2).map(|edge| sheet.remains(edge[0]..edge[1])).collect();
    // "Rice under 25, tea under 50", or else "25 for rice, 50 for tea".
    let products = match stretches[0].is_empty() {
        false => Vec::from_iter(stretches.iter().map(|it| it.last())),
        true => Vec::from_iter(stretches[1..].iter().map(|it| it.first())),
    };
    let words = |span: Option<&Range<usize>>| span.map(|span| sheet.original(span.clone()).into()).unwrap_or_default();
    ceilings.iter().zip(products).map(|((most, _), span)| (*most, words(span))).collect()
}

/// Takes out "under $10 per kg", which must not be read as a limit on the pack.
pub(super) fn strike_per_unit(sheet: &mut Sheet, currency: Option<Currency>) -> Option<UnitCap> {
    static AFTER: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r"^(?: ?/ ?| per | a |每|一)(100 ?)?((?:k?g|kilo|m?l|lit(?:re|er)|lb|oz)\b|公斤|[斤升克]|毫升)(?: or less|以[内下])?",
        )
    });
    static BEFORE: LazyLock<Regex> = LazyLock::new(|| pattern(r"每(100)?(公斤|[斤克升]|毫升)[^,.0-9]{0,4}$"));
    let (cap, span) = amounts(&sheet.text).into_iter().find_map(|amount| {
        let (before, after) = (&sheet.text[..amount.span.start], &sheet.text[amount.span.end..]);
        let length = |cue: &Regex, text| cue.find(text).map_or(0, |cue| cue.len());
        if length(&AT_LEAST_BEFORE, before) > length(&AT_MOST_BEFORE, before) {
            return None;
        }
        let (found, opening, closing) = match AFTER.captures(after) {
            Some(found) => (found, length(&AT_MOST_BEFORE, before), length(&AFTER, after)),
            None => (
                BEFORE.captures(before).filter(|_| amount.unit.is_some())?,
                length(&BEFORE, before),
                length(&AT_MOST_AFTER, after),
            ),
        };
        let measure = match &found[2] {
            // Off the mainland, a catty is about 600 g.
            "斤" if currency != Some(Currency::CNY) => "600g".into(),
            unit => format!("{}{unit}", found.get(1).map_or("1", |count| count.as_str())),
        };
        let cap = UnitCap::new(amount.value, amount.unit.unwrap_or_default(), &measure)?;
        Some((cap, amount.span.start - opening..amount.span.end + closing))
    })?;
    sheet.strike(span);
    Some(cap)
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
