//! What a model's own words may not show: a link, an image, HTML, or an amount that no tool and no user gave it.

use std::ops::Range;
use std::sync::LazyLock;

use errand_guard::{Find, Finding, last_word};
use errand_market::Language;
use errand_market::text::Folded;
use regex::Regex;

use crate::question::{Amount, amounts};
use crate::turn::{Findings, ShopTurn};

/// Markup leaves a space, so that what stood around it cannot join into something new.
const MARKUP_REMOVED: &str = " ";
/// How far behind the end of a stream an amount can still be changed by the words after it.
const AMOUNT_TAIL_BYTES: usize = 12;

static LINK: LazyLock<Regex> = LazyLock::new(|| {
    let address = r"(?:[a-z][a-z0-9+]*:)?//[a-z0-9\[]|(?-u:\b)(?:javascript|data|mailto|tel):[a-z0-9+]|[a-z0-9][a-z0-9@._-]*\.[a-z]{2,}(?-u:\b)";
    Regex::new(&format!(r"(?:{address})(?:[!-~&&[^<>()]]*[a-z0-9/=])?")).expect("the pattern is fixed")
});
static MARKUP: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"<[a-z/!?][^>]*>?|!\[|\]\([^)\n]*\)?").expect("the pattern is fixed"));
/// Words after which a bare number is a price.
static PRICE_CUE: LazyLock<Regex> = LazyLock::new(|| {
    let cue = r"(?:\b(?:costs?|priced?|prices|total|sells for)(?: is| are| at| of|:)?(?: only| just| about| now)?|价格?|价钱|只要|只需|卖)[ :是为]*$";
    Regex::new(cue).expect("the pattern is fixed")
});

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
        found.iter().any(|it| it.marker != MARKUP_REMOVED)
    }

    fn is_known(&self, Amount { value, unit, .. }: &Amount) -> bool {
        let nearest = self.findings.searches.iter().filter_map(|it| it.found.left_out.nearest);
        let mut prices = self.findings.registry.prices().chain(nearest);
        self.turn.asked_amounts.contains(value)
            || prices.any(|price| price.amount == *value && unit.is_none_or(|unit| unit.fits(price.currency)))
    }
}

impl Find for Prose<'_> {
    fn find(&self, text: &str, found: &mut Vec<Finding>) {
        let (link, amount) = match self.turn.question.language {
            Language::English => ("[link removed]", "[amount removed]"),
            Language::Simplified => ("[链接已移除]", "[金额已移除]"),
            Language::Traditional => ("[連結已移除]", "[金額已移除]"),
        };
        let folded = Folded::new(text);
        let mut add = |span: Range<usize>, marker| found.push(Finding { span: folded.origin(span), marker });
        for markup in MARKUP.find_iter(&folded.text) {
            let is_target = markup.as_str().starts_with(']');
            add(markup.start() + usize::from(is_target)..markup.end(), if is_target { link } else { MARKUP_REMOVED });
        }
        LINK.find_iter(&folded.text).for_each(|it| add(it.range(), link));
        for it in amounts(&folded.text) {
            let before = &folded.text[folded.text.floor_char_boundary(it.span.start.saturating_sub(24))..it.span.start];
            let is_price = it.stands_alone || (PRICE_CUE.is_match(before) && !it.is_measure(&folded.text));
            if is_price && !self.is_known(&it) {
                add(it.span, amount);
            }
        }
    }
}

impl Find for ShopTurn {
    fn find(&self, text: &str, found: &mut Vec<Finding>) {
        Prose { turn: self, findings: &self.findings.lock() }.find(text, found);
    }

    fn undecided_from(&self, text: &str) -> usize {
        let folded = Folded::new(text);
        let end = folded.text.len();
        let markup = MARKUP.find_iter(&folded.text).last().filter(|it| it.end() == end).map(|it| it.start());
        let amounts = amounts(&folded.text).into_iter().map(|it| it.span);
        let amount = amounts.filter(|span| span.end + AMOUNT_TAIL_BYTES >= end).map(|span| span.start).min();
        let word = folded.text.trim_end_matches(['€', '£', '¥', '₹']);
        let from = [markup, amount].into_iter().flatten().fold(last_word(word), usize::min);
        folded.origin(from..end).start
    }
}
