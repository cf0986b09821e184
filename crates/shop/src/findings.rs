use std::collections::HashSet;

use errand_market::{Cost, Found, Money, Offer, Pricing, Product, Search, SourceFailure};
use errand_runtime::Answer;
use jiff::Timestamp;
use url::Url;

use crate::picker::Dropped;
use crate::preferences::Stated;
use crate::registry::{Link, Registered, Registry};

/// How many products an answer shows when code chooses them.
pub(crate) const SHORTLIST: usize = 5;

/// What a turn's tools have found.
#[derive(Default)]
pub(crate) struct Findings {
    pub begun: Timestamp,
    pub registry: Registry,
    /// That of the latest search or page, so that an answer's totals are all in one currency.
    pub pricing: Pricing,
    pub searches: Vec<Searched>,
    pub pages: Vec<Result<Registered, SourceFailure>>,
    /// What web searches turned up. The first has the id `p1`.
    web_pages: Vec<Url>,
    /// `item_picker`'s choice, unless there has been a search since.
    pub picked: Option<Vec<Registered>>,
    /// For each product that was compared, its offers, cheapest first.
    pub comparisons: Vec<Vec<Registered>>,
    pub failures: Vec<SourceFailure>,
    /// Each finalist whose cart was asked, before and after.
    pub quoted: Vec<(Offer, Offer)>,
    /// The totals of those that this put over the budget.
    pub priced_out: Vec<Money>,
    /// Those of the chosen offers that could not be shown.
    pub dropped: Vec<Dropped>,
    /// The prices that have changed since the thread saw them: then, and now.
    pub repriced: Vec<(Money, Money)>,
    pub ranked_by: Vec<Stated>,
    /// A question that nobody answered, and the option that was taken.
    pub assumed: Option<(String, String)>,
    /// Every price, total and part of one that the tools have given.
    pub amounts: Vec<Money>,
    /// A small model reads slowly, so results give it ids and titles alone.
    pub is_for_small_model: bool,
    pub summary: Option<Answer>,
}

pub(crate) struct Searched {
    pub search: Search,
    pub found: Found,
    /// The cheapest offer of each of `found.products`.
    pub offers: Vec<Registered>,
    /// False once the user has changed the limits, in answer to a question.
    pub is_current: bool,
}

impl Searched {
    /// Whether the listings say that they are what was searched for.
    pub fn is_sure(&self) -> bool {
        !self.found.only_mentions && !self.found.only_suggested
    }
}

impl Findings {
    pub fn new(registry: Registry, pricing: Pricing, failures: Vec<SourceFailure>) -> Self {
        let amounts = registry.offers().flat_map(|offer| amounts_of(offer, pricing.cost(offer))).collect();
        Self { begun: Timestamp::now(), registry, pricing, failures, amounts, ..Self::default() }
    }

    pub fn register(&mut self, offer: Offer) -> Registered {
        self.register_as(offer, Link::Found)
    }

    pub fn register_as(&mut self, offer: Offer, link: Link) -> Registered {
        self.note_amounts(&offer, self.pricing.cost(&offer));
        self.registry.add(offer, link)
    }

    pub fn note_amounts(&mut self, offer: &Offer, cost: Cost) {
        self.amounts.extend(amounts_of(offer, cost));
    }

    pub fn note_ranking(&mut self, mut preferences: Vec<Stated>) {
        preferences.retain(|it| !self.ranked_by.contains(it));
        self.ranked_by.extend(preferences);
    }

    pub fn add_failure(&mut self, failure: SourceFailure) {
        if self.failures.iter().all(|known| known.source != failure.source) {
            self.failures.push(failure);
        }
    }

    /// Returns its id.
    pub fn add_web_page(&mut self, url: Url) -> String {
        self.web_pages.push(url);
        format!("p{}", self.web_pages.len())
    }

    pub fn web_page(&self, id: &str) -> Option<&Url> {
        self.web_pages.get(id.strip_prefix('p')?.parse::<usize>().ok()?.checked_sub(1)?)
    }

    pub fn is_this_turns_page(&self, it: &Registered) -> bool {
        self.pages.iter().flatten().any(|page| page.offer == it.offer)
    }

    /// Whether a search has just found it, under the limits that hold now.
    pub fn vouches_for(&self, offer: &Offer) -> bool {
        let current = self.searches.iter().filter(|searched| searched.is_current);
        current.flat_map(|searched| &searched.found.products).any(|product| product.offers.contains(offer))
    }

    pub fn as_quoted<'a>(&'a self, offer: &'a Offer) -> &'a Offer {
        self.quoted.iter().find(|(before, _)| before == offer).map_or(offer, |(_, after)| after)
    }

    pub fn has_looked(&self) -> bool {
        !self.searches.is_empty() || !self.pages.is_empty()
    }

    /// The latest search that turned `product` up.
    pub fn search_of(&self, product: &str) -> Option<&Searched> {
        self.searches.iter().rev().find(|searched| searched.offers.iter().any(|it| it.offer.product == product))
    }

    pub fn product(&self, product: &str) -> Option<&Product> {
        self.search_of(product)?.found.products.iter().find(|it| it.offers[0].product == product)
    }

    /// The pages, then the best of each search in turn, the latest first, since a question may be about several things.
    pub fn candidates(&self) -> impl Iterator<Item = &Registered> {
        let ranks = 0..self.searches.iter().map(|it| it.offers.len()).max().unwrap_or(0);
        let ranked = ranks.flat_map(|rank| self.searches.iter().rev().filter_map(move |it| it.offers.get(rank)));
        let mut products = HashSet::new();
        self.pages.iter().flatten().chain(ranked.filter(move |it| products.insert(&it.offer.product)))
    }

    pub fn shortlist(&self) -> Vec<Registered> {
        let picked = self.picked.clone().filter(|picked| !picked.is_empty());
        picked.unwrap_or_else(|| self.candidates().take(SHORTLIST).cloned().collect())
    }
}

fn amounts_of(offer: &Offer, cost: Cost) -> impl Iterator<Item = Money> + use<> {
    let own = [offer.price, offer.unit_price.map(|it| it.price), cost.total];
    own.into_iter().chain(cost.lines.into_iter().map(|line| line.amount)).flatten()
}
