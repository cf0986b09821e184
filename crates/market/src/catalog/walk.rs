//! Goes through matching rows, best first. A row's facts say the best that it could do, so it is read only once it
//! might be next.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap};

use errand_net::Result;
use rust_decimal::Decimal;
use rust_decimal::prelude::ToPrimitive;

use super::facts::Facts;
use super::keys::Field;
use super::relevance::Query;
use super::search::{Matches, Order};
use super::shelf::Shelf;
use crate::filter::Sieve;
use crate::listing::Listing;
use crate::{Breach, Currency, Money, Offer, Per, Pricing, Rank};

/// By relevance, this many are read before the best of them is taken.
const READ_AHEAD: usize = 48;
/// Of the rows that cannot fit the budget, the nearest few on each side are read, to say how near they came.
const NEAR_MISSES: usize = 8;
/// Those that break another limit too are passed over, up to this many.
const MOST_MISSES: usize = 1000;
/// A row's facts say nothing of its size, so an order by unit price reads every match, up to this many.
const MOST_WEIGHED: usize = 20_000;

/// A listing, and those of its offers that pass the filter, cheapest first.
pub(super) struct Hit {
    pub listing: Listing,
    pub offers: Vec<Offer>,
    pub place: Place,
    /// The shelf's address, and the row.
    at: (usize, u32),
}

impl Hit {
    pub fn is_at(&self, shelf: &Shelf, row: u32) -> bool {
        self.at == (std::ptr::from_ref(shelf).addr(), row)
    }
}

/// Lower is better.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Place {
    cannot_be_bought: bool,
    score: Reverse<usize>,
    /// Absent, and so last, if it is sold by another measure or the order is not by unit price.
    unit_total: Reverse<Option<Reverse<Decimal>>>,
    rank: Rank,
}

impl Place {
    /// As relevant as this, and as cheap as `other`.
    pub fn with_rank_of(self, other: &Self) -> Self {
        Self { score: self.score, ..*other }
    }
}

/// A [`Place`] that the row cannot beat, in a form that is quick to sort.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Unread {
    cannot_be_bought: bool,
    score: Reverse<usize>,
    has_no_price: bool,
    /// Into [`Walk::conversions`].
    conversion: u16,
    /// The bits of a positive float are in its order.
    least: u32,
    shelf: usize,
    row: u32,
}

#[derive(Clone, Copy)]
struct Conversion {
    to: Option<Currency>,
    rate: f32,
    /// The first that leads to the same currency.
    index: u16,
}

pub(super) struct Walk<'a> {
    matches: &'a [Matches<'a>],
    pub query: &'a Query,
    order: Order,
    /// The measure that unit prices are compared in.
    per: Option<Per>,
    pub sieve: Sieve<'a>,
    conversions: Vec<(u16, Conversion)>,
    unread: BinaryHeap<Reverse<Unread>>,
    read: BTreeMap<(Place, usize, u32), Hit>,
    /// The rows above the budget, and those below it.
    misses: [Vec<Unread>; 2],
}

impl<'a> Walk<'a> {
    /// `currencies` are all that the matches are priced in.
    pub fn new(
        matches: &'a [Matches<'a>],
        query: &'a Query,
        order: Order,
        sieve: Sieve<'a>,
        currencies: &[Option<Currency>],
    ) -> Result<Self> {
        let conversions = conversions(currencies, sieve.pricing);
        let mut walk = Self {
            matches,
            query,
            order,
            per: None,
            sieve,
            conversions,
            unread: BinaryHeap::new(),
            read: BTreeMap::new(),
            misses: Default::default(),
        };
        let budget = walk.sieve.budget();
        let [min, max] = [(budget.min, 0.0), (budget.max, f32::INFINITY)]
            .map(|(limit, open)| limit.and_then(|it| it.to_f32()).unwrap_or(open));
        let (mut unread, mut above, mut below) = (Vec::new(), Vec::new(), Vec::new());
        for (index, Matches { shelf, rows }) in matches.iter().enumerate() {
            let terms = query.terms.iter().filter(|_| order == Order::Relevance);
            let in_title = terms.map(|term| shelf.rows_with_all(std::slice::from_ref(term), &[Field::Title], false));
            let in_title = in_title.collect::<Result<Vec<_>>>()?;
            for row in rows {
                let facts = shelf.facts(row)?;
                let conversion = walk.conversion_of(&facts);
                let score =
                    query.best_score(in_title.iter().filter(|rows| rows.contains(row)).count(), facts.title_bytes);
                // A float is a little out, and a converted price is rounded.
                let rounding = if conversion.rate == 1.0 { 0.0 } else { 0.5 };
                let least = (facts.low * conversion.rate * 0.99999 - rounding).max(0.0);
                let entry = Unread {
                    cannot_be_bought: !facts.is_buyable,
                    score: Reverse(if order == Order::Relevance { score } else { 0 }),
                    has_no_price: facts.low.is_infinite(),
                    conversion: conversion.index,
                    least: least.to_bits(),
                    shelf: index,
                    row,
                };
                if budget.is_set() && entry.has_no_price {
                    walk.sieve.left_out.add(Breach::Unpriced, 1);
                } else if budget.is_set() && !budget.unit.fits(conversion.to) {
                    walk.sieve.left_out.add(Breach::OtherCurrency(conversion.to), 1);
                } else if least > max {
                    above.push(entry);
                } else if facts.high * conversion.rate * 1.00001 + rounding < min {
                    below.push(entry);
                } else {
                    unread.push(Reverse(entry));
                }
            }
        }
        walk.unread = unread.into();
        walk.misses = [above, below];
        if order == Order::UnitPrice {
            walk.weigh_all()?;
        }
        Ok(walk)
    }

    fn weigh_all(&mut self) -> Result<()> {
        let mut unread = std::mem::take(&mut self.unread);
        let mut hits = Vec::new();
        for Reverse(next) in std::iter::from_fn(|| unread.pop()).take(MOST_WEIGHED) {
            hits.extend(self.hit(self.matches[next.shelf].shelf, next.row)?.map(|hit| (next, hit)));
        }
        let measures: Vec<_> = hits.iter().filter_map(|(_, hit)| Some(hit.offers[0].unit_price?.per)).collect();
        let sold_by = |per: &Per| measures.iter().filter(|it| *it == per).count();
        self.per = [Per::Item, Per::L, Per::Kg].into_iter().max_by_key(sold_by);
        for (at, mut hit) in hits {
            hit.place.unit_total = self.unit_total(&hit.offers[0]);
            self.read.insert((hit.place, at.shelf, at.row), hit);
        }
        Ok(())
    }

    fn unit_total(&self, offer: &Offer) -> Reverse<Option<Reverse<Decimal>>> {
        let pricing = self.sieve.pricing;
        let each = pricing.unit_total(offer);
        let each = each.filter(|it| Some(it.per) == self.per && it.price.currency == pricing.currency);
        Reverse(each.map(|it| Reverse(it.price.amount)))
    }

    fn conversion_of(&self, facts: &Facts) -> Conversion {
        let known = self.conversions.iter().find(|(number, _)| *number == facts.currency);
        known.map_or(Conversion { to: None, rate: 1.0, index: 0 }, |(_, conversion)| *conversion)
    }

    pub fn next(&mut self) -> Result<Option<Hit>> {
        while let Some(Reverse(next)) = self.unread.peek().copied() {
            let is_beaten =
                self.read.first_key_value().is_some_and(|((place, ..), _)| *place <= self.best_place(&next));
            if is_beaten || (self.order == Order::Relevance && self.read.len() >= READ_AHEAD) {
                break;
            }
            self.unread.pop();
            if let Some(hit) = self.hit(self.matches[next.shelf].shelf, next.row)? {
                self.read.insert((hit.place, next.shelf, next.row), hit);
            }
        }
        Ok(self.read.pop_first().map(|(_, hit)| hit))
    }

    /// Lets the sieve see how near the rows outside the budget came.
    pub fn read_near_misses(&mut self) -> Result<()> {
        for (mut misses, direction) in std::mem::take(&mut self.misses).into_iter().zip([1, -1]) {
            misses.sort_unstable_by_key(|it| (it.cannot_be_bought, i64::from(it.least) * direction));
            let mut near = 0;
            for miss in misses.into_iter().take(MOST_MISSES) {
                self.hit(self.matches[miss.shelf].shelf, miss.row)?;
                near += usize::from(self.sieve.left_out.nearest.is_some());
                if near == NEAR_MISSES {
                    break;
                }
            }
        }
        Ok(())
    }

    /// `None` if the filter leaves it no offer.
    pub fn hit(&mut self, shelf: &Shelf, row: u32) -> Result<Option<Hit>> {
        let listing = shelf.listing(row)?;
        let mut ranked = self.sieve.offers_of(&listing, &shelf.origin);
        if self.order == Order::UnitPrice {
            ranked.iter_mut().for_each(|(_, offer)| listing.add_unit_price(offer));
        }
        let Some((rank, cheapest)) = ranked.first() else { return Ok(None) };
        let score = Reverse(if self.order == Order::Relevance { self.query.score(&listing) } else { 0 });
        let unit_total = self.unit_total(cheapest);
        let place = Place { cannot_be_bought: !cheapest.is_buyable(), score, unit_total, rank: *rank };
        Ok(Some(Hit {
            listing,
            offers: ranked.into_iter().map(|(_, offer)| offer).collect(),
            place,
            at: (std::ptr::from_ref(shelf).addr(), row),
        }))
    }

    fn best_place(&self, unread: &Unread) -> Place {
        let currency = self.conversions.get(usize::from(unread.conversion)).and_then(|(_, it)| it.to);
        let least = Decimal::try_from(f32::from_bits(unread.least)).ok().map(|amount| Money { amount, currency });
        let rank = self.sieve.pricing.rank_of(least, !unread.cannot_be_bought);
        Place { cannot_be_bought: unread.cannot_be_bought, score: unread.score, unit_total: Reverse(None), rank }
    }
}

/// By each currency's number, in the order in which their totals rank.
fn conversions(currencies: &[Option<Currency>], pricing: &Pricing) -> Vec<(u16, Conversion)> {
    let mut pairs: Vec<_> = currencies.iter().map(|own| (*own, pricing.currency_for(*own))).collect();
    pairs.sort_by_key(|(_, to)| pricing.rank_of(Some(Money::new(Decimal::ZERO, *to)), true));
    let convert = |&(own, to): &(Option<Currency>, Option<Currency>)| {
        let rate = pricing.rates.rate(own, to).and_then(|rate| rate.to_f32()).unwrap_or(1.0);
        let index = pairs.iter().position(|(_, other)| *other == to).unwrap_or(0) as u16;
        (own.map_or(0, Currency::number), Conversion { to, rate, index })
    };
    pairs.iter().map(convert).collect()
}
