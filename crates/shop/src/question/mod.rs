//! Reads a question by rules: the product, the budget, what to leave out, and whether price comes first.

mod anchor;
mod budget;
mod exclusions;
mod filler;
mod follow_up;
mod links;
mod place;
mod said;
mod sheet;
mod standing;

use std::ops::Range;
use std::sync::LazyLock;

pub(crate) use budget::is_measure;
use errand_market::text::{Folded, fold, is_han, pattern, script_of};
use errand_market::{
    Budget, Catalog, Filter, Language, Name, NameKind, Order, Place, Pricing, Search, amounts, mentions,
};
use errand_net::Result;
use regex::Regex;
use rust_decimal::Decimal;
use said::Said;
use sheet::Sheet;
use url::Url;

use crate::memo::Earlier;
use crate::preferences::Change;
use crate::registry::Registered;

/// Rules read no further. A model gets the whole question.
pub(crate) const MAX_CHARS: usize = 1000;

static NUMBER_WORD: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"\b(?:five|ten|twelve|[a-z]+teen|(?:twen|thir|for|fif|six|seven|eigh|nine)ty|hundred|thousand|grand|tenner|fiver|bucks|quid|dollars?|euros?)\b|[十百千万廿]",
    )
});
static CANTONESE: LazyLock<Regex> = LazyLock::new(|| pattern("[平抵嘅唔冇喺啲蚊乜咩揾睇㗎]"));
/// Beside these, a shop may be named only to be compared with.
static LOOKS_FURTHER: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"\b(?:elsewhere|anywhere|others?|else|beat|bought|paid|saw|usually)\b|别[的家处]|其[他它]|第二[间度]|上次|平时",
    )
});
static WANTS_WORDS: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"\b(?:why|how (?:do|does|to|long)|differ[a-z]*ce|explain|healthy|safe|worth)\b|为什么|为何|点解|区别|分别|怎么[用做]|健康|安全",
    )
});

#[derive(Clone, Debug, Default)]
pub(crate) struct Question {
    /// As far as rules read it.
    pub text: String,
    pub language: Language,
    pub order: Order,
    /// What is sure enough to hold a model to: the budget, "new", "in stock", shops, and the names that were refused.
    pub limits: Filter,
    /// The words by which a query means the last product (none if any does), and the limits that then hold.
    sequel: Option<(String, Filter)>,
    /// Every most that it names, with the product beside it.
    pub ceilings: Vec<(Decimal, String)>,
    /// Every number in it, and the last search's budget.
    pub amounts: Vec<Decimal>,
    /// It may spell out an amount that rules cannot read.
    pub has_number_words: bool,
    /// The place that it names, or else that the thread last named.
    pub ship_to: Option<Place>,
    /// The pick of the last answer that it asks for, unless its other words find something.
    pub chosen: Option<Registered>,
    /// The last answer's picks.
    pub shown: Vec<Registered>,
    /// What "cheaper" would mean, for a model that hears it where rules do not.
    pub budget_to_beat: Option<Budget>,
    /// Only offers can answer it, so a reply in words alone is no answer.
    pub wants_offers: bool,
    pub is_too_long: bool,
    pub links: Vec<Url>,
    /// The searches that it may mean, the likeliest first. Empty if it names no product.
    pub readings: Vec<Reading>,
    /// What it does to the user's preferences.
    pub changes: Vec<Change>,
    pub wants_preferences: bool,
}

#[derive(Clone, Debug)]
pub(crate) struct Reading {
    pub search: Search,
    /// Words of the question that this reading passes over.
    pub ignored: Option<String>,
    /// It wants listings that are silent on something, having found none that deny it.
    pub settles_for_silence: bool,
    quotes_title: bool,
}

impl Reading {
    /// Whether nothing that it passes over could change the product.
    pub fn is_exact(&self) -> bool {
        self.ignored.is_none() || self.quotes_title
    }

    pub fn is_for(&self, query: &str) -> bool {
        mentions(query, &self.search.query) && mentions(&self.search.query, query)
    }
}

/// What the catalogue knows of a question's words.
struct Known {
    names: Vec<Name>,
    categories: Vec<Range<usize>>,
}

impl Question {
    pub fn read(text: &str, catalog: &Catalog, earlier: &Earlier, pricing: &Pricing) -> Result<Self> {
        let before = earlier.wish.filter.budget;
        let amounts = amounts(&fold(text)).into_iter().map(|it| it.value).chain(before.min).chain(before.max).collect();
        let (links, text) = links::split(text);
        let start: String = text.trim().chars().take(MAX_CHARS).collect();
        let is_too_long = start.len() < text.trim().len();
        let start = start.split_whitespace().collect::<Vec<_>>().join(" ");
        let folded = Folded::new(&start);
        let known = Known { names: catalog.names_in(&folded.text)?, categories: catalog.categories_in(&folded.text)? };
        let mut question = Self { links, amounts, is_too_long, ..Self::parse(&folded, &known, earlier, pricing) };
        question.text.clone_from(&start);
        question.wants_offers = (question.wants_offers || !question.links.is_empty()) && !is_too_long;
        // So long a text is mostly pasted, and its "I" may be anyone.
        if is_too_long {
            (question.readings, question.changes) = Default::default();
        }
        Ok(question)
    }

    pub fn wants_cheapest(&self) -> bool {
        self.order == Order::Price
    }

    pub fn limits_for(&self, query: &str) -> &Filter {
        self.sequel.as_ref().filter(|(words, _)| fold(query).contains(words)).map_or(&self.limits, |(_, limits)| limits)
    }

    /// The pick that it asks for, if it names no product besides.
    pub fn sole_choice(&self) -> Option<&Registered> {
        self.chosen.as_ref().filter(|_| self.readings.is_empty())
    }

    /// Whether `query` is the user's own name for a product, now or in the last search.
    pub fn names(&self, query: &str) -> bool {
        mentions(&self.text, query)
            || self.readings.iter().any(|reading| reading.is_for(query))
            || self.sequel.as_ref().is_some_and(|(words, _)| *words == fold(query))
    }

    /// With the limits of the `reply` to a model's question. One that was only assumed overrules nothing of the user's.
    pub fn clarified(&self, reply: &Self, is_assumed: bool) -> Self {
        let mut question = self.clone();
        let sequel = question.sequel.iter_mut().map(|(_, limits)| limits);
        let readings = question.readings.iter_mut().map(|reading| &mut reading.search.filter);
        for limits in sequel.chain(readings).chain([&mut question.limits]) {
            if reply.limits.budget.is_set() && !(is_assumed && limits.budget.is_set()) {
                limits.budget = reply.limits.budget;
            }
            limits.exclude.extend(reply.limits.exclude.iter().cloned());
            limits.unit_cap = limits.unit_cap.or(reply.limits.unit_cap);
            limits.condition = limits.condition.or(reply.limits.condition);
            limits.in_stock |= reply.limits.in_stock;
        }
        if reply.limits.budget.is_set() && !is_assumed {
            question.ceilings.clone_from(&reply.ceilings);
        }
        if question.order == Order::Relevance {
            question.order = reply.order;
        }
        question.amounts.extend(&reply.amounts);
        question.has_number_words |= reply.has_number_words;
        question.ship_to = reply.ship_to.clone().filter(|_| !is_assumed).or(question.ship_to);
        question
    }

    fn parse(folded: &Folded, known: &Known, earlier: &Earlier, pricing: &Pricing) -> Self {
        let mut sheet = Sheet::new(folded);
        let said = Said::read(&mut sheet, known, earlier, pricing.currency);
        let (cues, product) = (&said.cues, sheet.words());
        let only_moves =
            said.ship_to.is_some() && product.is_empty() && !cues.points_back() && said.limits == Filter::default();
        let chosen = match cues.chosen() {
            Some(at) => earlier.shown.get(at),
            // A pasted page has no search to repeat.
            None if only_moves => {
                earlier.chosen.as_ref().or(earlier.shown.first().filter(|_| earlier.wish.query.is_empty()))
            }
            None => None,
        };
        let before = if cues.chosen().is_some() || chosen.is_some() { "" } else { earlier.wish.query.as_str() };
        let is_sequel = !before.is_empty() && product.is_empty() && said.changes_something();
        let order = said.order.unwrap_or(if is_sequel { earlier.wish.order } else { Order::Relevance });

        let [stated, sure] = [&said.limits, &said.sure_limits()].map(|it| cues.for_any_product(it, earlier, &product));
        let carried = |filter: &Filter| cues.for_same_product(filter.clone(), earlier, pricing);
        let mut readings = readings(&sheet, &said, known, before, is_sequel);
        for Reading { search, .. } in &mut readings {
            let is_same = !before.is_empty() && fold(&search.query).contains(&fold(before));
            (search.filter, search.order) = (if is_same { carried(&stated) } else { stated.clone() }, order);
        }
        let is_chosen = chosen.is_some() && readings.is_empty();
        let is_known = |reading: &Reading| known.has(&reading.search.query, &sheet);
        let has_limits = said.sure_limits() != Filter::default() || said.order.is_some();
        let wants_offers =
            is_chosen || is_sequel || (has_limits && !readings.is_empty()) || readings.iter().any(is_known);
        let about = readings.last().map(|reading| &reading.search.query);
        let inferred = about.into_iter().flat_map(|about| said.refused.iter().map(|name| Change::infer(name, about)));
        let retracted =
            earlier.wish.filter.exclude.iter().filter(|_| cues.lifts_exclusions()).cloned().map(Change::Retract);
        let looks_further = LOOKS_FURTHER.is_match(&folded.text);
        let held = |filter: Filter| if looks_further { Filter { sellers: Vec::new(), ..filter } } else { filter };
        Self {
            language: language_of(folded.original(0..folded.text.len()), &sheet.cues),
            sequel: (!before.is_empty() || is_chosen)
                .then(|| (if is_sequel { String::new() } else { fold(before) }, held(carried(&sure)))),
            limits: held(sure),
            has_number_words: NUMBER_WORD.is_match(&folded.text),
            ship_to: said.ship_to.clone().or_else(|| earlier.ship_to.clone()),
            chosen: chosen.cloned(),
            shown: earlier.shown.clone(),
            budget_to_beat: cues.budget_to_beat(earlier, pricing),
            wants_offers: wants_offers && !WANTS_WORDS.is_match(&sheet.text),
            changes: said.standing.changes.iter().cloned().chain(retracted).chain(inferred).collect(),
            wants_preferences: said.standing.wants_list,
            ceilings: said.ceilings,
            order,
            readings,
            ..Self::default()
        }
    }
}

impl Known {
    /// Whether `query` is a category, or holds a title.
    fn has(&self, query: &str, sheet: &Sheet) -> bool {
        self.categories.iter().any(|span| sheet.original(span.clone()) == query) || self.has_title(query, sheet)
    }

    fn has_title(&self, query: &str, sheet: &Sheet) -> bool {
        self.names.iter().any(|name| name.kind == NameKind::Title && query.contains(sheet.original(name.span.clone())))
    }
}

/// With their queries alone. `before` is the last search's.
fn readings(sheet: &Sheet, said: &Said, known: &Known, before: &str, is_sequel: bool) -> Vec<Reading> {
    let (product, mut readings) = (sheet.words(), Vec::new());
    let mut add = |query: String, ignored: Option<String>, settles_for_silence: bool| {
        let quotes_title = known.has_title(&query, sheet);
        readings.push(Reading {
            search: Search { query, ..Search::default() },
            ignored,
            settles_for_silence,
            quotes_title,
        });
    };
    let points_back = !before.is_empty() && said.cues.points_back();
    if is_sequel {
        add(before.into(), None, false);
    } else if points_back && !fold(&product).contains(&fold(before)) {
        add(format!("{product} {before}"), None, false);
    }
    if !product.is_empty() && !said.is_stray {
        let has_denials = !said.denials.is_empty();
        // A listing that says "no sugar" is surer than one that is silent on it.
        if has_denials {
            let denials: Vec<_> = said.denials.iter().map(|it| sheet.original(it.clone())).collect();
            add(format!("{} {product}", denials.join(" ")), None, false);
        }
        add(product.clone(), None, has_denials);
        // Among words that were not understood, a least may well be a most that was misread.
        let is_budget_sure = said.limits.budget.min.is_none() || said.limits.budget.max.is_some();
        let anchor = anchor::title(sheet, &said.covered)
            .or_else(|| anchor::category(sheet, &known.categories, &known.names).filter(|_| is_budget_sure));
        anchor.into_iter().for_each(|(name, rest)| add(name, Some(rest), has_denials));
    }
    let is_chatter = said.is_stray || sheet.remains(0..sheet.text.len()).len() > 1;
    if points_back && !is_sequel && is_chatter {
        add(before.into(), Some(product), false);
    }
    readings
}

/// The cue words decide, since a product's name may be in either language.
fn language_of(question: &str, cues: &str) -> Language {
    let speaks_english = cues.contains(|c: char| c.is_ascii_alphabetic()) && !cues.contains(is_han);
    if speaks_english || !question.contains(is_han) {
        return Language::English;
    }
    script_of(question).unwrap_or(if CANTONESE.is_match(cues) { Language::Traditional } else { Language::Simplified })
}

#[cfg(test)]
mod tests;
