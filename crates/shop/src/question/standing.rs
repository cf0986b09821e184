//! Reads what is meant to outlast the thread: "I live in Germany", "I never buy Tessolo", "forget my size".

use std::ops::Range;
use std::sync::LazyLock;

use errand_market::text::{is_han, pattern};
use errand_market::{Name, NameKind, Unit};
use regex::Regex;

use super::sheet::Sheet;
use super::{exclusions, place};
use crate::preferences::{Change, PreferenceKind, Stated};

static HOME: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"\b(?:(?:i|we) (?:now )?live in|i(?:'m| am) (?:based|living) in|(?:i|we)(?:'ve| have)? moved to|always (?:ship|deliver|send) to|my country is) (?:the )?
          |我[们哋]?(?:现在|而家)?(?:住[在喺]?|搬[到去了咗]+)|(?:以后|一律)都?[寄送][到往去]",
    )
});
static CURRENCY: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"\b(?:(?:always )?(?:show|give|display)(?: me)?(?: all)? (?:prices|totals) in|my currency is|i (?:always )?pay in) ((?:us )?[a-z]+|[€£])
          |(?:以后都?|我)?用([一-龥]{2,3})(?:显示|计价|报价|结算)(?:价[格钱])?",
    )
});
static SIZE: LazyLock<Regex> = LazyLock::new(|| {
    let size = r"[0-9]{1,3}(?:\.5)?|x{0,3}[sml]|small|medium|large";
    pattern(&format!(
        r"\bmy (?:(?<about>[a-z-]+) )?size is (?:(?:eu|uk|us) )?(?<size>{size})\b
          |\bi(?:'m| am| wear| take)(?: an?)? size (?:(?:eu|uk|us) )?(?<size2>{size})\b(?: in (?<about2>[a-z-]+))?
          |我[穿着](?<size3>{size}) ?[码号](?:[的嘅]?(?<about3>鞋|衣服|衫|裤))?子?|我[的嘅]?(?:(?<about4>鞋)子?[的嘅]?)?尺?码[是系] ?(?<size4>{size})码?"
    ))
});
static NEVER: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"\b(?:i (?:never|don'?t ever) (?:buy|want|eat|drink|use|wear)|never (?:show|suggest|recommend|offer)(?: me)?|i boycott
            |(?:from now on|in future|remember(?: that)?),? (?:no|i (?:hate|dislike|don'?t (?:like|want|buy))))(?: anything)?(?: from| by)?[ ]
          |我?(?:从来?都?[不唔]|永远都?[不唔别]|再也不|以后都?[不唔别])(?:再|好|要|给我)*(?:推荐|买|要|吃|食|喝|饮|用)|记住,?我[不唔](?:喜欢|[钟锺中]意|买|要)",
    )
});
static NEVER_END: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?: ever)?(?: again)?(?:$|[,.;!?。\n])|[的嘅了]| (?:so|but)\b"));
static FORGET: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?:\b(?:forget|clear|delete)(?: all)? my |(?:忘[记掉]|清除|删除)我[的嘅]?(?:所有|全部)?)
          (?:(country|address|国家|地址)|(currency|货币)|(sizes?|尺码)|(dislikes)|preferences|偏好)",
    )
});
static FORGET_THAT: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?:\bforget(?: that)? |忘[记掉])$"));
static REMEMBER: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?:\b(?:remember|(?:don'?t|do not|never) forget)(?: that)?,? |(?:记住|(?:别|不要|唔好)忘[记了]),?)$")
});
static NEGATED: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?:\b(?:don'?t|do not|never|did you|why)(?: [a-z]+)? |(?:别|不要?|唔好?|有没有))$"));
/// After these, "I" may be anyone, or the thing may not be so.
static DOUBT: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r#"\b(?:if|when|unless|suppose|imagine|pretend|wish|said|says?|wrote|not true)\b[^,.;!?]*$|(?:said|says),? $|["“「]$"#,
    )
});
static FIRST_PERSON: LazyLock<Regex> = LazyLock::new(|| pattern(r"^(?:i|we|my|from now on|in future|remember)\b"));
static CLAUSE_START: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?:^|[,.;:!?。—(]|[一-龥] |\b(?:and|also|but|please|pls|you|i|we)\b|请|麻烦|唔该|另外|对了|因为|还有|而且|其实|帮我) ?$",
    )
});
/// This asks for the brand that follows it.
static NOTHING_BUT: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"\bi (?:never|don'?t ever) [a-z]+ anything (?:but|except|other than) "));
static LIST: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"\bmy preferences[ ?.!]*$|\bwhat do you (?:know|remember) about me\b|我[的嘅]偏好(?:是什么|有哪些|系咩)?[?。]?$",
    )
});

/// Quicker than the patterns, which most questions have no need of.
const HINTS: &str = "live,based,living,moved,always,my ,prices in,totals in,pay in,size,ever,boycott,now on,future,remember,\
    about me,住,搬,以后,一律,显示,价,结算,码,号,从,永远,再也,偏好,忘,除";

#[derive(Default)]
pub(super) struct Standing {
    pub changes: Vec<Change>,
    pub wants_list: bool,
}

pub(super) fn strike(sheet: &mut Sheet, names: &[Name]) -> Standing {
    if !HINTS.split(',').any(|hint| sheet.text.contains(hint)) {
        return Standing::default();
    }
    sheet.strike_all(&NOTHING_BUT);
    let statements =
        [home(sheet), currency(sheet)].into_iter().flatten().chain(sizes(sheet)).chain(dislikes(sheet, names));
    let mut changes = Vec::new();
    let mut spans = Vec::new();
    for (stated, Range { start, end }) in statements {
        let remember = REMEMBER.find(&sheet.text[..start]);
        let forget = FORGET_THAT.find(&sheet.text[..start]).filter(|_| remember.is_none());
        let from = forget.or(remember).map_or(start, |cue| cue.start());
        if !is_users_own(&sheet.text, from) {
            continue;
        }
        spans.push(from..end);
        changes.push(match forget {
            Some(_) => Change::Forget(Some(stated.kind), Some(stated.value)),
            None => Change::State(stated),
        });
    }
    spans.into_iter().for_each(|span| sheet.strike(span));
    if let Some(found) = FORGET.captures(&sheet.text) {
        use PreferenceKind::*;
        let kind = (1..).zip([Country, Currency, Size, Dislike]).find(|(group, _)| found.get(*group).is_some());
        let Range { start, end } = found.get_match().range();
        let negation = NEGATED.find(&sheet.text[..start]).map(|cue| cue.start());
        if negation.is_none() && !DOUBT.is_match(&sheet.text[..start]) {
            changes.insert(0, Change::Forget(kind.map(|(_, kind)| kind), None));
        }
        sheet.strike(negation.unwrap_or(start)..end);
    }
    Standing { changes, wants_list: sheet.strike_all(&LIST) }
}

/// Whether the statement at `start` is of the user, and is meant. "我妈从来不买…" and "if I moved to…" are not.
fn is_users_own(text: &str, start: usize) -> bool {
    let (before, statement) = text.split_at(start);
    !DOUBT.is_match(before) && (FIRST_PERSON.is_match(statement) || CLAUSE_START.is_match(before))
}

type Statement = (Stated, Range<usize>);

fn home(sheet: &Sheet) -> Option<Statement> {
    let cue = HOME.find(&sheet.text)?;
    let (place, end) = place::named_at(sheet, cue.end())?;
    let is_an_aside = sheet.text[end..].starts_with(['的', '嘅', '吗', '时']);
    (!is_an_aside)
        .then(|| (Stated { kind: PreferenceKind::Country, value: place.to_string(), about: None }, cue.start()..end))
}

fn currency(sheet: &Sheet) -> Option<Statement> {
    let found = CURRENCY.captures(&sheet.text)?;
    let currency = Unit::parse(found.iter().flatten().last()?.as_str())?.currency()?;
    Some((
        Stated { kind: PreferenceKind::Currency, value: currency.to_string(), about: None },
        found.get_match().range(),
    ))
}

fn sizes(sheet: &Sheet) -> Vec<Statement> {
    // "My pack size is 12" is about nobody's body.
    const WORN: &str = "shoe sneaker trainer boot shirt t-shirt top dress jean trouser pant jacket coat ring hat glove clothing clothes 鞋 衣服 衫 裤";
    let statement = |found: regex::Captures| {
        let part = |name: &str| ["", "2", "3", "4"].iter().find_map(|number| found.name(&format!("{name}{number}")));
        let about = match part("about") {
            Some(about) => Some(WORN.split(' ').find(|worn| about.as_str().starts_with(worn))?),
            None => None,
        };
        let about = about.filter(|it| !["clothing", "clothes", "衣服", "衫"].contains(it)).map(Into::into);
        let value = sheet.original(part("size")?.range()).into();
        Some((Stated { kind: PreferenceKind::Size, value, about }, found.get_match().range()))
    };
    SIZE.captures_iter(&sheet.text).filter_map(statement).collect()
}

fn dislikes(sheet: &Sheet, names: &[Name]) -> Vec<Statement> {
    NEVER.find_iter(&sheet.text).flat_map(|cue| dislikes_after(cue, sheet, names)).collect()
}

/// Only a name or a single word is taken for good, since "I never want to overpay" refuses no product.
fn dislikes_after(cue: regex::Match, sheet: &Sheet, names: &[Name]) -> Vec<Statement> {
    let Some(end) = NEVER_END.find_at(&sheet.text, cue.end()) else { return Vec::new() };
    let is_one_thing = |item: &Range<usize>| {
        let written = sheet.original(item.clone());
        let is_name = |name: &Name| name.kind != NameKind::Title && name.span == *item;
        let is_a_word = match written.contains(is_han) {
            true => {
                (2..=3).contains(&written.chars().count()) && !written.contains(['太', '贵', '貴', '这', '這', '那'])
            }
            false => {
                !["it", "that", "this", "them", "those", "these", "any", "much", "online"].contains(&written)
                    && (!written.contains(' ') || written.split(' ').all(|word| word.starts_with(char::is_uppercase)))
            }
        };
        names.iter().any(is_name) || (is_a_word && !written.contains(|c: char| c.is_ascii_digit()))
    };
    let items = exclusions::listed_in(sheet, cue.end()..end.start()).remains(cue.end()..end.start());
    if !items.iter().all(is_one_thing) {
        return Vec::new();
    }
    let stated = |item| Stated { kind: PreferenceKind::Dislike, value: sheet.original(item).into(), about: None };
    items.into_iter().map(|item| (stated(item), cue.start()..end.end())).collect()
}
