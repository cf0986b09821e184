//! What a model's own words may not show: a link, an image, HTML, or an amount that no tool and no user gave it.

use std::collections::HashSet;
use std::ops::Range;
use std::sync::LazyLock;

use errand_guard::{Find, Finding, last_word};
use errand_market::text::{Folded, fold, pattern};
use errand_market::{Amount, Language, Money, amounts};
use regex::Regex;

use crate::findings::Findings;
use crate::question::is_measure;
use crate::turn::ShopTurn;

/// How far the words that make a number a price, or something else, may be from it.
const NEAR_BYTES: usize = 24;
const LONGEST_TAG_BYTES: usize = 300;

static LINK: LazyLock<Regex> = LazyLock::new(|| {
    let start =
        r"(?:[a-z][a-z0-9+]*:)?//[a-z0-9\[]|\b(?:javascript|data|mailto|tel):[a-z0-9+]|(?:[0-9]+\.){3}[0-9]+[:/]";
    let host = r"[a-z0-9][a-z0-9@._-]*\.[a-z]{2,}\b|[一-龥]{1,6}\.(?:中国|公司|网络|香港|台湾|com\b|cn\b)";
    pattern(&format!(r"(?:{start}|{host})(?:[!-~&&[^<>()]]*[a-z0-9/=])?"))
});
/// In the words as they were written: a name such as Dr.Martens or Node.js, or a full stop with no space after it.
static NO_LINK: LazyLock<Regex> = LazyLock::new(|| pattern(r"^[A-Za-z0-9]+\.(?:[A-Z][a-z]+|js)$"));
static MARKUP: LazyLock<Regex> = LazyLock::new(|| pattern(r"<[a-z/!?]|!\[|\]\([^)\n]*\)?"));
/// Amounts that the question reader has no need of.
static SMALL_CHANGE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"\b(?:[0-9]+ (?:cents?|pence)|(?:one|two|three|four|six|seven|eight|nine|eleven|twelve) (?:dollar|euro|buck|cent)s?)\b",
    )
});
static PRICE_BEFORE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?:\b(?:costs?|priced?|total|sells for)(?: is| at| of|:)?(?: only| just| about| now)?|价格|售价|价钱|只要|只需|卖|[$€£¥])[ :*_是为]*$",
    )
});
static CURRENCY_AFTER: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^[*_]* ?(?:[a-z.]+ ){0,2}(?:dollars?|euros?|yuan)\b"));
static RATING_BEFORE: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?:rated|rating|version|评分|评价)[^0-9]{0,6}$"));
static RATING_AFTER: LazyLock<Regex> = LazyLock::new(|| pattern(r"^ ?(?:stars?\b|out of|/ ?5|分|星|\.[0-9])"));
static GAP_BEFORE: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?:\b(?:saves?|saving|difference of|by)(?: you)?|便宜|贵|省|差|平)了? ?$"));
static GAP_AFTER: LazyLock<Regex> = LazyLock::new(|| pattern(r"^ (?:less|more|cheaper|dearer|extra|lower|higher)\b"));

/// The rule, with what it may take for fact.
pub(crate) struct Prose<'a> {
    pub turn: &'a ShopTurn,
    pub findings: &'a Findings,
}

impl Prose<'_> {
    /// Whether it has a link or an amount to take out. Markup alone is no claim.
    pub fn is_unfounded(&self, text: &str) -> bool {
        let mut found = Vec::new();
        self.find(text, &mut found);
        found.iter().any(|it| it.marker.starts_with('['))
    }

    pub fn has_link_or_markup(&self, text: &str) -> bool {
        let mut found = Vec::new();
        self.find(text, &mut found);
        found.iter().any(|it| it.marker != self.markers().1)
    }

    /// For a link, and for an amount.
    fn markers(&self) -> (&'static str, &'static str) {
        match self.turn.question().language {
            Language::English => ("[link removed]", "[amount removed]"),
            Language::Simplified => ("[链接已移除]", "[金额已移除]"),
            Language::Traditional => ("[連結已移除]", "[金額已移除]"),
        }
    }

    fn is_known(&self, Amount { value, unit, .. }: &Amount, before: &str, after: &str) -> bool {
        let nearest = self.findings.searches.iter().filter_map(|it| it.found.left_out.nearest);
        let nearest =
            nearest.flat_map(|miss| [miss.total, Money { amount: miss.over_by.amount.abs(), ..miss.over_by }]);
        let prices = self.findings.amounts.iter().copied().chain(nearest);
        let prices: HashSet<_> =
            prices.filter(|it| unit.is_none_or(|unit| unit.fits(it.currency))).map(|it| it.amount).collect();
        let is_true_gap =
            || prices.iter().any(|price| price.checked_add(*value).is_some_and(|sum| prices.contains(&sum)));
        self.turn.question().amounts.contains(value)
            || prices.contains(value)
            || ((GAP_BEFORE.is_match(before) || GAP_AFTER.is_match(after)) && is_true_gap())
    }

    fn is_seller(&self, folded_name: &str) -> bool {
        self.findings.registry.offers().any(|offer| fold(&offer.seller) == folded_name)
    }
}

/// A bare number is a price if it has cents, or if it ends a phrase such as "costs only 5". "Total: 2 offers" is none.
fn is_price(amount: &Amount, text: &str, before: &str, after: &str) -> bool {
    let written = &text[amount.span.clone()];
    let (is_announced, ends_phrase) =
        (PRICE_BEFORE.is_match(before), !after.trim_start().starts_with(char::is_alphabetic));
    if amount.unit.is_some() {
        // 2块滤网 is two filters.
        return (amount.stands_alone && !written.ends_with('块'))
            || is_announced
            || ends_phrase
            || after.starts_with(|c| "一二三四五六七八九左就的".contains(c));
    }
    let has_cents = written.rsplit_once('.').is_some_and(|(_, cents)| cents.len() == 2);
    let is_other = is_measure(amount, text) || RATING_BEFORE.is_match(before) || RATING_AFTER.is_match(after);
    CURRENCY_AFTER.is_match(after) || (!is_other && (has_cents || (is_announced && ends_phrase)))
}

/// How far the tag at the start of `text` goes: to its `>`, or if it has none to where that becomes clear.
fn tag_length(text: &str) -> usize {
    let near = &text[..text.floor_char_boundary(LONGEST_TAG_BYTES)];
    near[1..].find(['<', '>', '\n']).map_or(near.len(), |at| at + 2)
}

impl Find for Prose<'_> {
    fn find(&self, original: &str, found: &mut Vec<Finding>) {
        let (link, amount) = self.markers();
        let folded = Folded::new(original);
        let text = &folded.text;
        let mut add = |span: Range<usize>, marker| found.push(Finding { span: folded.origin(span), marker });
        // Markup leaves a space, so that what stood around it cannot join into something new.
        for markup in MARKUP.find_iter(text) {
            let at = markup.start();
            match (text.as_bytes()[at], at + tag_length(&text[at..])) {
                (b']', _) => add(at + 1..markup.end(), link),
                (b'!', _) => add(at..at + 1, " "),
                (_, end) if text[..end].ends_with('>') => add(at..end, " "),
                _ => add(at..at + 1, "< "),
            }
        }
        let links = LINK
            .find_iter(text)
            .filter(|it| !NO_LINK.is_match(folded.original(it.range())) && !self.is_seller(it.as_str()));
        links.for_each(|it| add(it.range(), link));
        SMALL_CHANGE.find_iter(text).for_each(|it| add(it.range(), amount));
        for it in amounts(text) {
            let before = &text[text.floor_char_boundary(it.span.start.saturating_sub(NEAR_BYTES))..it.span.start];
            let after = &text[it.span.end..text.floor_char_boundary(it.span.end + NEAR_BYTES)];
            if is_price(&it, text, before, after) && !self.is_known(&it, before, after) {
                add(it.span, amount);
            }
        }
    }
}

impl Find for ShopTurn {
    fn find(&self, text: &str, found: &mut Vec<Finding>) {
        Prose { turn: self, findings: &self.findings.lock() }.find(text, found);
    }

    fn undecided_from(&self, original: &str) -> usize {
        let folded = Folded::new(original);
        let (text, end) = (&folded.text, folded.text.len());
        let reach = |it: &regex::Match| {
            if it.as_str().starts_with('<') { it.start() + tag_length(&text[it.start()..]) } else { it.end() }
        };
        let markup = MARKUP.find_iter(text).find(|it| reach(it) == end).map(|it| it.start());
        let amount =
            amounts(text).into_iter().map(|it| it.span).find(|span| span.end + NEAR_BYTES > end).map(|span| span.start);
        let word = last_word(text.trim_end_matches(['€', '£', '¥', '₹']));
        folded.origin([markup, amount].into_iter().flatten().fold(word, usize::min)..end).start
    }
}
