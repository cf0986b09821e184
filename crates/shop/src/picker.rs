//! The one gate between an id and a pick: the offer must be current, and must break none of the user's limits.

use errand_market::{Breach, Described, Filter, Offer, Order, SourceFailure, group_products};
use futures_util::future::join_all;

use crate::findings::Findings;
use crate::preferences;
use crate::registry::{Link, Registered};
use crate::turn::ShopTurn;

#[derive(Clone)]
pub(crate) struct Dropped {
    pub offer: Registered,
    pub why: Why,
}

#[derive(Clone)]
pub(crate) enum Why {
    Breaks(Breach),
    /// Its source no longer has it, or has it under a name that is refused.
    Gone,
    /// It is too old to trust, and its source did not answer.
    Unchecked,
    /// The id of a better offer of the same thing.
    SameAs(String),
}

/// The limits that hold for an offer.
pub(crate) fn limits_of(turn: &ShopTurn, findings: &Findings, it: &Registered) -> Filter {
    match findings.search_of(&it.offer.product).filter(|searched| searched.is_current) {
        // To paste a link is to ask for that product, whatever was refused before.
        _ if it.link != Link::Found && findings.is_this_turns_page(it) => {
            Filter { budget: turn.question().limits.budget, ..Filter::default() }
        }
        Some(searched) => searched.found.filter.clone(),
        None => turn.question().limits_for(&it.offer.title).clone(),
    }
}

pub(crate) fn check(turn: &ShopTurn, findings: &Findings, it: &Registered) -> Result<(), Breach> {
    if findings.vouches_for(&it.offer) {
        return Ok(());
    }
    match limits_of(turn, findings, it).check(&it.offer, &findings.pricing) {
        // The user is told what their page says, even if that cannot be set against the budget.
        Err(Breach::Unpriced | Breach::OtherCurrency(_)) if it.link != Link::Found => Ok(()),
        verdict => verdict,
    }
}

/// Those that may be picked, as they are now, and the others.
pub(crate) async fn vet(turn: &ShopTurn, offers: Vec<Registered>) -> (Vec<Registered>, Vec<Dropped>) {
    let (mut kept, mut dropped) = (Vec::<Registered>::new(), Vec::new());
    for outcome in join_all(offers.into_iter().map(|offer| current(turn, offer))).await {
        let checked = outcome.and_then(|offer| match check(turn, &turn.findings.lock(), &offer) {
            Ok(()) => Ok(offer),
            Err(breach) => Err(Dropped { offer, why: Why::Breaks(breach) }.into()),
        });
        match checked {
            Ok(offer) if kept.iter().any(|it| it.id() == offer.id()) => {}
            Ok(offer) => kept.push(offer),
            Err(reason) => dropped.push(*reason),
        }
    }
    (kept, dropped)
}

async fn current(turn: &ShopTurn, it: Registered) -> Result<Registered, Box<Dropped>> {
    let exclude = {
        let findings = turn.findings.lock();
        let Filter { exclude, .. } = limits_of(turn, &findings, &it);
        let is_fresh = findings.is_this_turns_page(&it) || (it.seen >= findings.begun && exclude.is_empty());
        if is_fresh || findings.vouches_for(&it.offer) || turn.market().still_holds(&it.offer, it.seen) {
            return Ok(it);
        }
        // A breach that shows already is named, and not left to read as "gone".
        if let Err(breach @ Breach::Excluded(_)) = check(turn, &findings, &it) {
            return Err(Dropped { offer: it, why: Why::Breaks(breach) }.into());
        }
        exclude
    };
    let (language, is_named) = (turn.question().language, it.link == Link::PastedByOwner);
    let now = turn.market().look_again(&it.offer, &exclude, language, is_named).await;
    let mut findings = turn.findings.lock();
    let why = match now {
        Ok(Some(now)) => {
            findings.repriced.extend(it.offer.price.zip(now.price).filter(|(then, now)| then != now));
            return Ok(findings.register_as(now, it.link));
        }
        Ok(None) => Why::Gone,
        Err(error) => {
            findings.add_failure(SourceFailure { source: it.offer.origin(), error });
            Why::Unchecked
        }
    };
    Err(Dropped { offer: it, why }.into())
}

/// An order that the user asked for outranks their preferences.
pub(crate) fn rank(turn: &ShopTurn, findings: &mut Findings, offers: &mut [Registered]) {
    let last = findings.searches.last().map(|it| &it.search);
    match last.map(|search| search.order).filter(|order| *order == Order::UnitPrice).unwrap_or(turn.question().order) {
        Order::Price => findings.pricing.sort_cheapest_first(offers, |it| &it.offer),
        Order::UnitPrice => sort_by_unit_price(findings, offers),
        Order::Relevance => {
            let query = last.map(|search| search.query.clone()).unwrap_or_default();
            findings.note_ranking(preferences::rank(&turn.brief().preferences, &query, offers, |it| &it.offer));
        }
    }
}

/// In the measure that most of them are sold by.
fn sort_by_unit_price(findings: &Findings, offers: &mut [Registered]) {
    let measure_of = |offer: &Offer| findings.pricing.unit_total(offer).map(|it| (it.per, it.price.currency));
    let searched = findings.searches.last().and_then(|it| it.offers.first());
    let sharing = |measure: &_| offers.iter().filter(|it| measure_of(&it.offer) == Some(*measure)).count();
    let commonest = || offers.iter().rev().filter_map(|it| measure_of(&it.offer)).max_by_key(sharing);
    let measure = searched.and_then(|first| measure_of(&first.offer)).or_else(commonest);
    offers.sort_by_cached_key(|Registered { offer, .. }| {
        let each = findings.pricing.unit_total(offer).filter(|_| measure_of(offer) == measure);
        (!offer.is_buyable(), each.is_none(), each.map(|it| it.price.amount))
    });
}

/// Leaves the cheapest offer of each product, in the place of its first.
pub(crate) fn collapse(findings: &Findings, offers: Vec<Registered>) -> (Vec<Registered>, Vec<Dropped>) {
    let described =
        offers.iter().map(|it| Described { title: &it.offer.title, seller: &it.offer.seller, ..Described::default() });
    let numbers = group_products(&described.collect::<Vec<_>>());
    let mut groups: Vec<(usize, Vec<Registered>)> = Vec::new();
    for (number, it) in numbers.into_iter().zip(offers) {
        let is_same = |(known, group): &&mut (usize, Vec<Registered>)| {
            let (first, offer) = (&group[0].offer, &it.offer);
            first.product == offer.product || (*known == number && first.is_same_variant(offer))
        };
        match groups.iter_mut().find(is_same) {
            Some((_, group)) => group.push(it),
            None => groups.push((number, vec![it])),
        }
    }
    let (mut kept, mut dropped) = (Vec::new(), Vec::new());
    for (_, mut group) in groups {
        findings.pricing.sort_cheapest_first(&mut group, |it| &it.offer);
        let best = group.remove(0);
        dropped.extend(group.into_iter().map(|offer| Dropped { offer, why: Why::SameAs(best.id()) }));
        kept.push(best);
    }
    (kept, dropped)
}
