//! Search-only mode: what a model would do, decided by rules. Search, compare, sum up.

use errand_market::Search;
use errand_runtime::Plan;
use serde_json::json;

use crate::answer;
use crate::findings::Findings;
use crate::question::Question;
use crate::registry::Registered;
use crate::tools::{MAX_PICKS, item_search, price_compare, read_page, shopping_summary};
use crate::turn::ShopTurn;

pub(crate) fn plan(turn: &ShopTurn, findings: &Findings) -> Plan {
    let (question, shortlist) = (turn.question(), findings.shortlist());
    if let Some(link) = question.links.get(findings.pages.len()) {
        Plan::Call { name: read_page::NAME, args: json!({ "url": link }) }
    } else if !question.links.is_empty() {
        if shortlist.len() == 1 && question.wants_cheapest() && findings.comparisons.is_empty() {
            return call_with_ids(price_compare::NAME, shortlist.iter());
        }
        let mut pages = findings.comparisons.first().cloned().unwrap_or(shortlist);
        findings.pricing.sort_cheapest_first(&mut pages, |it| &it.offer);
        call_with_ids(shopping_summary::NAME, pages.iter())
    } else if let Some(search) = next_search(question, findings) {
        Plan::Call { name: item_search::NAME, args: item_search::arguments(search) }
    } else if let Some(chosen) = question.chosen.as_ref().filter(|_| shortlist.is_empty()) {
        let Some(sellers) = findings.comparisons.first() else {
            return call_with_ids(price_compare::NAME, [chosen].into_iter());
        };
        // Comparing has looked it up again, so this is today's offer.
        let is_meant = |it: &&Registered| question.wants_cheapest() || it.offer.seller == chosen.offer.seller;
        let meant: Vec<_> = sellers.iter().filter(is_meant).collect();
        call_with_ids(
            shopping_summary::NAME,
            if meant.is_empty() { sellers.iter().collect() } else { meant }.into_iter(),
        )
    } else if question.readings.is_empty() {
        Plan::Say(answer::no_product_named(turn))
    } else if !shortlist.is_empty() && findings.comparisons.is_empty() {
        call_with_ids(price_compare::NAME, shortlist.iter())
    } else if let [sellers] = &findings.comparisons[..] {
        call_with_ids(shopping_summary::NAME, sellers.iter().take(MAX_PICKS))
    } else {
        let mut best: Vec<_> = findings.comparisons.iter().filter_map(|offers| offers.first()).collect();
        if question.wants_cheapest() {
            findings.pricing.sort_cheapest_first(&mut best, |it| &it.offer);
        }
        call_with_ids(shopping_summary::NAME, best.into_iter())
    }
}

/// For a model that has searched, and does not finish. One product is shown at each of its sellers.
pub(crate) fn sum_up(findings: &Findings) -> Plan {
    let shortlist = findings.shortlist();
    let is_one_product = shortlist.len() == 1 && findings.pages.is_empty();
    let compared = findings
        .comparisons
        .iter()
        .rfind(|offers| offers.iter().any(|it| shortlist.iter().any(|own| own.id() == it.id())));
    match compared.filter(|_| is_one_product) {
        Some(sellers) => call_with_ids(shopping_summary::NAME, sellers.iter().take(MAX_PICKS)),
        None if is_one_product && findings.comparisons.is_empty() => {
            call_with_ids(price_compare::NAME, shortlist.iter())
        }
        None => call_with_ids(shopping_summary::NAME, shortlist.iter()),
    }
}

/// Tries each reading of the question until one finds something.
fn next_search<'a>(question: &'a Question, findings: &Findings) -> Option<&'a Search> {
    let next = question.readings.get(findings.searches.len())?;
    let Some(last) = findings.searches.last() else { return Some(&next.search) };
    // If the full words matched and only a limit ruled the offers out, fewer words would be another product.
    let was_ruled_out = !last.found.left_out.is_empty();
    let drops_words = next.ignored.is_some() || last.search.query.starts_with(&next.search.query);
    (last.offers.is_empty() && !last.found.looked_nowhere && !(was_ruled_out && drops_words)).then_some(&next.search)
}

fn call_with_ids<'a>(name: &'static str, offers: impl Iterator<Item = &'a Registered>) -> Plan {
    Plan::Call { name, args: json!({ "ids": offers.map(Registered::id).collect::<Vec<_>>() }) }
}
