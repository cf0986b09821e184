use std::cmp::Reverse;

use errand_net::Result;
use roaring::RoaringBitmap as Rows;
use serde::{Deserialize, Serialize};

use super::Catalog;
use super::aliases::rewordings;
use super::keys::{Field, Key};
use super::names::NameKind;
use super::products::{Product, products};
use super::relevance::{EVERYTHING, Grade, LABELS, Query};
use super::shelf::Shelf;
use super::walk::Walk;
use crate::filter::Sieve;
use crate::listing::{Listing, Origin};
use crate::text::{Folded, is_han, tokens};
use crate::{Breach, Currency, Filter, Language, LeftOut, Pricing, SourceFailure};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Order {
    #[default]
    Relevance,
    /// By the total.
    Price,
    /// By the total for a kilo, litre or piece: whichever most of the matches are sold by.
    UnitPrice,
}

#[derive(Clone, Debug, Default)]
pub struct Search {
    /// The product's words, and nothing else.
    pub query: String,
    pub filter: Filter,
    pub order: Order,
    /// For the offers' titles. Every language is searched.
    pub language: Language,
    /// Products to return.
    pub limit: usize,
}

#[derive(Clone, Debug, Default)]
pub struct Found {
    /// Best first.
    pub products: Vec<Product>,
    pub has_more: bool,
    /// The search's filter, with the budget's currency settled if anything could tell it.
    pub filter: Filter,
    /// With the currency that the offers were compared in.
    pub pricing: Pricing,
    /// Filled in as far as the search had to look, which is all the way if it found nothing.
    pub left_out: LeftOut,
    /// Whether some prices are in another currency than the one that they were compared in.
    pub needs_rates: bool,
    /// Whether some of those could not be converted, so that "cheapest" holds only within each.
    pub mixed_currencies: bool,
    /// When nothing matched: the query's words that no listing has.
    pub unknown_words: Vec<String>,
    /// The listings have the query's words, but nothing says that they are that kind of thing, or of that brand.
    pub only_mentions: bool,
    /// No listing has all the words. These are what the online sources returned for them.
    pub only_suggested: bool,
    pub is_sample: bool,
    pub failures: Vec<SourceFailure>,
    /// No catalogue or source answered, so an empty result says nothing of the product.
    pub looked_nowhere: bool,
}

/// What an online source returned. It is never written to the disk.
pub(crate) type Batch = (Origin, Vec<Listing>);

pub(super) struct Matches<'a> {
    pub shelf: &'a Shelf,
    pub rows: Rows,
}

impl Catalog {
    pub fn search(&self, search: &Search, pricing: &Pricing) -> Result<Found> {
        self.search_with(search, pricing, &[])
    }

    pub(crate) fn search_with(&self, search: &Search, pricing: &Pricing, batches: &[Batch]) -> Result<Found> {
        let live = batches.iter().map(|(origin, listings)| Shelf::in_memory(origin.clone(), listings));
        let live = live.collect::<Result<Vec<_>>>()?;
        self.with_shelves(|stored| search_in(&stored.iter().chain(&live).collect::<Vec<_>>(), &live, search, pricing))
    }
}

fn search_in(shelves: &[&Shelf], live: &[Shelf], search: &Search, pricing: &Pricing) -> Result<Found> {
    let folded = Folded::new(&search.query);
    let mut found = Found {
        filter: search.filter.clone(),
        pricing: pricing.clone(),
        is_sample: shelves.iter().any(|shelf| shelf.origin.is_sample),
        looked_nowhere: shelves.is_empty(),
        ..Found::default()
    };
    let mut query = Query::new(&folded.text);
    let (mut matches, mut grade) = best_matches(shelves, &query)?;
    for reworded in rewordings(&folded.text).map(|text| Query::new(&text)) {
        if matches.is_empty() {
            (matches, grade) = best_matches(shelves, &reworded)?;
            query = if matches.is_empty() { query } else { reworded };
        }
    }
    if matches.is_empty() {
        // An online source may know a word that none of its results has.
        for term in query.terms.iter().filter(|_| live.is_empty() && !shelves.is_empty()) {
            let rows = shelves.iter().map(|shelf| shelf.rows_with_all(std::slice::from_ref(term), EVERYTHING, true));
            if rows.collect::<Result<Vec<_>>>()?.iter().all(Rows::is_empty) {
                found.unknown_words.push(folded.original(term.span.clone()).into());
            }
        }
        // A shop abroad knows the model in "索尼 WH-1000XM5 耳机", but not the other words.
        let model = Query::new(&folded.text.replace(is_han, " "));
        matches = best_matches(&live.iter().filter(|_| model.names_a_model).collect::<Vec<_>>(), &model)?.0;
        for shelf in if matches.is_empty() { live } else { &[] } {
            matches.push(Matches { shelf, rows: (0..shelf.length).collect::<Rows>() - shelf.rows(Key::SCRAP)? });
        }
        found.only_suggested = matches.iter().any(|it| !it.rows.is_empty());
    }

    let currencies = currencies_of(&matches)?;
    found.filter.budget.resolve(pricing.currency, &currencies);
    found.pricing.currency = found
        .filter
        .budget
        .unit
        .currency()
        .filter(|_| found.filter.budget.is_set())
        .or(pricing.currency)
        .or(currencies.iter().flatten().next().copied());
    found.needs_rates = currencies.iter().any(|own| *own != found.pricing.currency);
    found.mixed_currencies =
        currencies.iter().any(|own| found.pricing.currency_for(*own) != found.pricing.currency_for(currencies[0]));

    let mut sieve = Sieve::new(&found.filter, &found.pricing, search.language);
    let named = [(NameKind::Seller, &search.filter.sellers), (NameKind::Brand, &search.filter.brands)];
    for (kind, names) in named.into_iter().filter(|(_, names)| !names.is_empty()) {
        for Matches { shelf, rows } in &mut matches {
            let before = rows.len();
            *rows &= rows_named(shelf, kind, names)?;
            let breach = if kind == NameKind::Seller { Breach::OtherSeller } else { Breach::OtherBrand };
            sieve.left_out.add(breach, (before - rows.len()) as usize);
        }
    }
    let mut walk = Walk::new(&matches, &query, search.order, sieve, &currencies)?;
    let gathered = products(&mut walk, shelves, search.limit)?;
    if gathered.products.is_empty() {
        walk.read_near_misses()?;
    }
    found.only_mentions = grade == Some(Grade::Accessory)
        || (grade == Some(Grade::Mentions) && !gathered.leads.iter().any(|lead| query.has_brand_of(lead)));
    (found.left_out, found.products, found.has_more) = (walk.sieve.left_out, gathered.products, gathered.has_more);
    Ok(found)
}

/// The best grade is chosen before any filter applies, or a tight budget for milk would bring up milk sweets.
fn best_matches<'a>(shelves: &[&'a Shelf], query: &Query) -> Result<(Vec<Matches<'a>>, Option<Grade>)> {
    let mut graded = Vec::new();
    for shelf in shelves {
        graded.extend(query.best_in(shelf)?.map(|(grade, rows)| (grade, Matches { shelf, rows })));
    }
    let best = graded.iter().map(|(grade, _)| *grade).max();
    // One shop's "Kettles" must not hide another's "Electric kettles".
    graded.retain(|(grade, _)| best.is_some_and(|best| *grade == best || (grade.is_kind() && best.is_kind())));
    Ok((graded.into_iter().map(|(_, matches)| matches).collect(), best))
}

/// The most common first.
fn currencies_of(matches: &[Matches]) -> Result<Vec<Option<Currency>>> {
    let mut counts: Vec<(u16, usize)> = Vec::new();
    for Matches { shelf, rows } in matches {
        for row in rows {
            let facts = shelf.facts(row)?;
            match counts.iter_mut().find(|(number, _)| *number == facts.currency) {
                _ if facts.low.is_infinite() => {}
                Some((_, count)) => *count += 1,
                None => counts.push((facts.currency, 1)),
            }
        }
    }
    counts.sort_by_key(|(_, count)| Reverse(*count));
    Ok(counts.into_iter().map(|(number, _)| Currency::from_number(number)).collect())
}

/// Every row that may have one of these sellers, or brands.
fn rows_named(shelf: &Shelf, kind: NameKind, names: &[String]) -> Result<Rows> {
    let fields = if kind == NameKind::Seller { &[Field::Seller] } else { LABELS };
    names.iter().map(|name| tokens(name)).try_fold(Rows::new(), |rows, name| {
        Ok(rows | shelf.rows_with_all(&name, fields, false)? | shelf.rows(Key::of_name(kind, &name))?)
    })
}
