//! Applies the rules to a message, in their order, and gathers what they read.

use std::ops::Range;
use std::sync::LazyLock;

use errand_market::text::pattern;
use errand_market::{Condition, Currency, Filter, Name, NameKind, Order, Place};
use regex::Regex;
use rust_decimal::Decimal;

use super::follow_up::{self, Cues};
use super::sheet::Sheet;
use super::standing::{self, Standing};
use super::{Known, budget, exclusions, filler, place};
use crate::memo::Earlier;
use crate::preferences::{Change, PreferenceKind};

static AT_SELLER: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?:\b(?:at|from|in|on|does)|[在喺去从]|\n ?(?:or|and)) ?$"));
static BY_BRAND: LazyLock<Regex> = LazyLock::new(|| pattern(r"\b(?:made )?(?:from|by) $"));
/// What stands between two shops' names.
static JOINT: LazyLock<Regex> = LazyLock::new(|| pattern(r"^ ?(?:或者?|同埋?|和|跟|定系?|还是|(?:vs|versus)\b)"));

/// What one message says by itself. The product is what is left on its sheet.
pub(super) struct Said<'a> {
    pub limits: Filter,
    /// The known brands and sellers that it refuses.
    pub refused: Vec<String>,
    /// Markers with their words, where a listing might say the very same.
    pub denials: Vec<Range<usize>>,
    pub ceilings: Vec<(Decimal, String)>,
    pub order: Option<Order>,
    pub ship_to: Option<Place>,
    pub cues: Cues,
    pub standing: Standing,
    /// The names that no rule could read as the shopper's own words.
    pub covered: Vec<&'a Name>,
    /// Whether the words that are left are only chatter around a follow-up.
    pub is_stray: bool,
}

impl<'a> Said<'a> {
    pub fn read(sheet: &mut Sheet, known: &'a Known, earlier: &Earlier, currency: Option<Currency>) -> Self {
        let (names, may_follow) = (&known.names[..], !earlier.wish.query.is_empty() || !earlier.shown.is_empty());
        let covered = cover_names(sheet, names);
        let standing = standing::strike(sheet, names);
        let home = standing.values_of(PreferenceKind::Country).next().and_then(|code| code.parse().ok());
        let ship_to = place::strike(sheet).or(home);
        let unit_cap = budget::strike_per_unit(sheet, currency);
        let by_unit = filler::strike_by_unit(sheet) || unit_cap.is_some();
        let mut cues = if may_follow { Cues::strike(sheet, earlier.shown.len()) } else { Cues::default() };
        let (mut budget, ceilings) = budget::read(sheet);
        filler::strike_false_negatives(sheet);
        if may_follow {
            cues.strike_cheaper(sheet, &budget);
        }
        let (mut only_new, in_stock) = (filler::strike_only_new(sheet), filler::strike_in_stock(sheet));
        let mut wants_cheapest = filler::strike_cheapest(sheet) || cues.cheaper;
        let mut exclusions = exclusions::read(sheet, names);
        for dislike in standing.values_of(PreferenceKind::Dislike) {
            exclusions.words.push(dislike.into());
            exclusions.names.push(dislike.into());
        }
        cues.defer_to(&exclusions.names);
        let sellers = std::iter::from_fn(|| take_seller(sheet, names, &covered)).collect();
        for brand in names.iter().filter(|name| name.kind == NameKind::Brand) {
            let cue = BY_BRAND.find(&sheet.text[..brand.span.start]).map(|cue| cue.range());
            cue.into_iter().for_each(|cue| sheet.strike(cue));
        }
        wants_cheapest |= filler::strike(sheet);
        if may_follow || !standing.changes.is_empty() {
            follow_up::strike_chatter(sheet, &mut budget);
        }
        only_new |= sheet.cues.split_whitespace().any(|word| word == "new");
        budget::strike_count(sheet);

        let names_nothing = sheet.words().is_empty();
        if !names_nothing {
            cues.doubt_the_first();
        }
        let is_stray =
            (cues.objects() || cues.chosen().is_some()) && !follow_up::may_name_a_product(sheet, &known.categories);
        if may_follow && wants_cheapest && (names_nothing || is_stray) && !by_unit && !budget.is_set() {
            cues.take_cheap_as_cheaper(&sheet.cues);
        }
        let (exclude, condition) = (exclusions.words, only_new.then_some(Condition::New));
        Self {
            limits: Filter { budget, unit_cap, exclude, brands: Vec::new(), sellers, condition, in_stock },
            refused: exclusions.names,
            denials: exclusions.denials,
            order: by_unit.then_some(Order::UnitPrice).or(wants_cheapest.then_some(Order::Price)),
            ceilings: budget::with_products(&ceilings, sheet),
            ship_to,
            cues,
            standing,
            covered,
            is_stray,
        }
    }

    /// What is sure enough to hold a model to. Other words may be the product's own, misread.
    pub fn sure_limits(&self) -> Filter {
        Filter { exclude: self.refused.clone(), ..self.limits.clone() }
    }

    /// "Thanks" names no product either, and asks for nothing.
    pub fn changes_something(&self) -> bool {
        self.limits != Filter::default()
            || self.order.is_some()
            || self.ship_to.is_some()
            || self.cues.points_back()
            || self.cues.lifts_exclusions()
    }
}

impl Standing {
    fn values_of(&self, kind: PreferenceKind) -> impl Iterator<Item = &str> {
        self.changes.iter().filter_map(move |change| match change {
            Change::State(stated) if stated.kind == kind => Some(stated.value.as_str()),
            _ => None,
        })
    }
}

/// Hides the longest names from the rules, and returns them. One word alone may as well be the shopper's.
fn cover_names<'a>(sheet: &mut Sheet, names: &'a [Name]) -> Vec<&'a Name> {
    let mut covered = Vec::new();
    for name in names.iter().filter(|name| name.pieces > 1) {
        if !sheet.is_marked(&name.span) {
            sheet.cover(name.span.clone());
            covered.push(name);
        }
    }
    covered
}

/// A chain may be a brand too. Then only "at Watsons" means the shop.
fn take_seller(sheet: &mut Sheet, names: &[Name], covered: &[&Name]) -> Option<String> {
    let is_seller = |name: &&Name| {
        let is_inside = |other: &Name| other.span.start <= name.span.start && name.span.end <= other.span.end;
        name.kind == NameKind::Seller
            && !sheet.remains(name.span.clone()).is_empty()
            && !covered.iter().any(|other| is_inside(other) && other.span != name.span)
            && (AT_SELLER.is_match(&sheet.text[..name.span.start])
                || !names.iter().any(|other| other.kind != NameKind::Seller && is_inside(other)))
    };
    let span = names.iter().find(is_seller)?.span.clone();
    let joint = JOINT.find(&sheet.text[span.end..]).map_or(0, |joint| joint.len());
    sheet.remove(span.start..span.end + joint);
    Some(sheet.original(span).into())
}
