use std::collections::HashSet;
use std::sync::Arc;

use errand_guard::Find;
use errand_market::{Catalog, Found, Search};
use errand_net::Result;
use errand_runtime::{Answer, FallbackReason, Mode, Output, Plan, Turn};
use futures_util::future::BoxFuture;
use parking_lot::Mutex;
use rust_decimal::Decimal;
use serde_json::Value;

use crate::prose::Prose;
use crate::question::Question;
use crate::registry::{Registered, Registry};
use crate::{answer, rules, tools};

/// How many products an answer shows when code chooses them.
pub(crate) const SHORTLIST: usize = 5;

/// One question, and what the tools have found for it so far.
pub(crate) struct ShopTurn {
    pub catalog: Arc<Catalog>,
    pub question: Question,
    /// Every number in the question.
    pub asked_amounts: Vec<Decimal>,
    pub mode: Mode,
    pub findings: Mutex<Findings>,
}

#[derive(Default)]
pub(crate) struct Findings {
    pub registry: Registry,
    pub searches: Vec<Searched>,
    /// For each product that was compared, its offers, cheapest first.
    pub comparisons: Vec<Vec<Registered>>,
    pub summary: Option<Answer>,
}

pub(crate) struct Searched {
    pub search: Search,
    pub found: Found,
    /// The cheapest offer of each of `found.products`.
    pub offers: Vec<Registered>,
}

impl Findings {
    /// The latest search that turned `product` up.
    pub fn search_of(&self, product: &str) -> Option<&Searched> {
        self.searches.iter().rev().find(|searched| searched.offers.iter().any(|it| it.offer.product == product))
    }

    /// The best of each search in turn, the latest search first, since a question may be about several things.
    pub fn shortlist(&self) -> Vec<Registered> {
        let ranked =
            (0..SHORTLIST).flat_map(|rank| self.searches.iter().rev().filter_map(move |it| it.offers.get(rank)));
        let mut products = HashSet::new();
        ranked.filter(|it| products.insert(&it.offer.product)).take(SHORTLIST).cloned().collect()
    }
}

impl ShopTurn {
    pub fn new(
        catalog: Arc<Catalog>,
        question: Question,
        asked_amounts: Vec<Decimal>,
        registry: Registry,
        mode: Mode,
    ) -> Self {
        Self {
            catalog,
            question,
            asked_amounts,
            mode,
            findings: Mutex::new(Findings { registry, ..Findings::default() }),
        }
    }
}

impl Turn for ShopTurn {
    fn call(self: Arc<Self>, name: &str, args: Value) -> BoxFuture<'static, Result<Output>> {
        let name = name.to_owned();
        Box::pin(async move { tools::call(&self, &name, args).await })
    }

    fn plan(&self) -> Plan {
        rules::plan(&self.question, self.mode, &self.findings.lock())
    }

    fn finished(&self) -> Option<Answer> {
        self.findings.lock().summary.clone()
    }

    /// A model that lists offers in its own words misquotes some and invents others, so code answers in its place.
    fn conclude(&self, text: &str) -> Option<Answer> {
        let findings = self.findings.lock();
        if !findings.searches.is_empty() {
            return Some(answer::summary(self, &findings, &findings.shortlist()));
        }
        let is_unfounded = self.mode == Mode::Model && Prose { turn: self, findings: &findings }.is_unfounded(text);
        is_unfounded.then(|| answer::unfounded(self.question.language))
    }

    fn prose_rule(&self) -> Option<&dyn Find> {
        Some(self)
    }

    fn fallback(&self, reason: FallbackReason) -> Answer {
        answer::fallback(self, &self.findings.lock(), reason)
    }
}
