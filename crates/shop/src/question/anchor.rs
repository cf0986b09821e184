//! Finds the product in a chatty question. No list of filler is ever complete, so a title or a category that the
//! catalogue knows may stand alone, and the answer says which words were passed over.

use std::ops::Range;
use std::sync::LazyLock;

use errand_market::text::{asks_for_an_accessory, fold, pattern};
use errand_market::{Name, NameKind};
use regex::Regex;

use super::sheet::{STRUCK, Sheet};

/// A title of this many words or characters surely names one product, whatever else the question says.
const TELLING_TITLE_PIECES: usize = 4;

/// A word that touches a category changes what it is, as in "oat milk" and "milk frother", unless it is one of these.
static NEUTRAL_BEFORE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?:^|[\n,.;:!?。、—(]|\s-|\b(?:only|more|other|all|few|of|for|in|on|at|to|a|by|with|about|and|or|so|then|re|priced|value|restock|replace|use)
          |[里他它个只款种些点啲嘅的买找揾搵要想有是系把在对比选挑拣看睇问下补囤返来用咩缺欠差给冇没晒完了咗我你家屋企于𠮶呢那这和同跟])\s*$",
    )
});
static NEUTRAL_AFTER: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"^\s*?(?:$|[\n,.;:!?。、—()]|-\s|(?:gives?|gets?|comes?|works?|wins?|goes|go|offers?|[a-z]+n't|[a-z]+ly|[a-z]+est|then|though|otherwise|instead|only|again|left|here|around|out|to|at|by|in|on
            |from|and|or|so|as|i|do|can|based|sorted|ranked|going|within|minus|better|too|pls)\b
          |[找揾花留呗喔啰消里中来刚已经啱规份太没冇最就都哪边按以每用快吃食了咗呀啊吗呢嘛啦喇吧有是系想要买选挑拣帮给畀俾我你请唔不别但还仲也又越得只多几这那𠮶其除比同和跟算计论入当之方预价]|大大细细|大小|包装)",
    )
});
static FOR_WHOM: LazyLock<Regex> = LazyLock::new(|| pattern(r"^ for (?:(?:my|our|an?|the) )?"));
static USED_BY: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?:[用吃食喝饮][的嘅]|专用)$"));
/// Words that may be a limit which rules failed to read.
static MAY_BE_A_LIMIT: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"[0-9]|\b(?:free|vegan|organic|halal|kosher|allerg[a-z]+|intoleran[a-z]+|sick)\b|过敏|敏感|有机|清真|素食")
});

/// A whole title that the question quotes, and the other words, unless they ask for something to go with it.
pub(super) fn title(sheet: &Sheet, covered: &[&Name]) -> Option<(String, String)> {
    let is_telling = |name: &&&Name| name.kind == NameKind::Title && name.pieces >= TELLING_TITLE_PIECES;
    let mut span =
        covered.iter().filter(is_telling).find(|name| !sheet.remains(name.span.clone()).is_empty())?.span.clone();
    let is_just_before = |name: &&&Name| {
        sheet.text.get(name.span.end..span.start).is_some_and(|gap| gap.trim().is_empty())
            && name.kind == NameKind::Brand
    };
    span.start = covered.iter().find(is_just_before).map_or(span.start, |brand| brand.span.start);
    split(sheet, span)
}

/// A category that the question names, and the other words, unless they hold a brand or what may be a limit.
pub(super) fn category(sheet: &Sheet, categories: &[Range<usize>], names: &[Name]) -> Option<(String, String)> {
    let stands_alone = |span: &&Range<usize>| {
        !sheet.remains((*span).clone()).is_empty()
            && NEUTRAL_BEFORE.is_match(&sheet.text[..span.start])
            && NEUTRAL_AFTER.is_match(&sheet.text[span.end..])
    };
    let mut candidates = categories.iter().filter(stands_alone);
    let span = candidates.next()?;
    // Of two, either may be the chatter.
    if candidates.any(|other| other.end <= span.start || span.end <= other.start) {
        return None;
    }
    // "Shampoo for my dog" is not shampoo.
    let whom = FOR_WHOM.find(sheet.folded_text(span.end..sheet.text.len())).map(|cue| span.end + cue.end());
    if whom.is_some_and(|at| !sheet.text[at..].starts_with(STRUCK))
        || USED_BY.is_match(sheet.folded_text(0..span.start))
    {
        return None;
    }
    let is_brand_beside = |name: &Name| {
        name.kind == NameKind::Brand
            && (name.span.start < span.start || span.end < name.span.end)
            && name.span.len() > "牌".len()
            && !sheet.remains(name.span.clone()).is_empty()
    };
    split(sheet, span.clone())
        .filter(|(_, rest)| !names.iter().any(is_brand_beside) && !MAY_BE_A_LIMIT.is_match(&fold(rest)))
}

fn split(sheet: &Sheet, span: Range<usize>) -> Option<(String, String)> {
    let mut rest = sheet.clone();
    rest.remove(span.clone());
    let rest = rest.words();
    (!rest.is_empty() && !asks_for_an_accessory(&rest)).then(|| (sheet.original(span).into(), rest))
}
