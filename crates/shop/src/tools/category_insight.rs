use std::cmp::Reverse;
use std::collections::BTreeMap;

use errand_market::{Filter, Language, Money, Offer, Search, attributes_of};
use errand_net::Result;
use errand_runtime::{Output, ToolDefinition};
use serde_json::{Map, Value, json};

use super::{Query, define, query_schema};
use crate::answer;
use crate::turn::ShopTurn;

pub(crate) const NAME: &str = "category_insight";
const PRODUCTS_READ: usize = 100;
const VALUES_SHOWN: usize = 5;
const BANDS: usize = 3;

pub(super) fn definition() -> ToolDefinition {
    let description = "Sum up a kind of product: price bands, common brands, what varies. Gives no offers.";
    ToolDefinition { costly: Some(true), ..define(NAME, description, json!({ "query": query_schema() }), &["query"]) }
}

/// It describes the whole range, so the budget does not apply. Each product counts once, at its lowest total.
pub(super) async fn run(turn: &ShopTurn, Query { query }: Query) -> Result<Output> {
    let filter = Filter { exclude: turn.question().limits_for(&query).exclude.clone(), ..Filter::default() };
    let search =
        Search { query, filter, language: turn.question().language, limit: PRODUCTS_READ, ..Search::default() };
    let found = turn.search(search).await?;
    let offers: Vec<&Offer> = found.products.iter().map(|product| &product.offers[0]).collect();
    let totals = offers.iter().filter(|offer| offer.is_buyable()).filter_map(|offer| found.pricing.cost(offer).total);
    let mut totals: Vec<Money> = totals.filter(|total| total.currency == found.pricing.currency).collect();
    totals.sort_by_key(|total| total.amount);
    let bands: Vec<_> =
        totals.chunks(totals.len().div_ceil(BANDS).max(1)).map(|it| (it[0], it[it.len() - 1], it.len())).collect();

    let mut attributes: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for offer in &offers {
        let condition = ("condition", offer.condition.clone().unwrap_or_else(|| "new".into()));
        attributes_of(offer)
            .into_iter()
            .chain([condition])
            .for_each(|(kind, value)| attributes.entry(kind).or_default().push(value));
    }
    let varies = attributes.into_iter().map(|(kind, values)| (kind, commonest(values))).filter(|(_, it)| it.len() > 1);
    let mut result = json!({
        "products_seen": offers.len(),
        "offers_seen": found.products.iter().map(|product| product.sellers).sum::<usize>(),
        "more": found.has_more,
        "price_bands": Vec::from_iter(bands.iter().map(|(from, to, products)| {
            json!({ "from": from.to_string(), "to": to.to_string(), "products": products })
        })),
        "brands": commonest(offers.iter().filter_map(|offer| offer.brand.clone()).collect()),
        "varies": BTreeMap::from_iter(varies),
    });
    let sample = found.is_sample.then(|| "These are the sample shop's made-up listings.".into());
    super::add_note(&mut result, answer::search_notes(&found, Language::English).into_iter().chain(sample));
    turn.findings.lock().amounts.extend(bands.into_iter().flat_map(|(from, to, _)| [from, to]));
    Ok(result.to_string().into())
}

/// With how often each comes.
fn commonest(mut values: Vec<String>) -> Map<String, Value> {
    values.sort();
    let mut runs: Vec<_> = values.chunk_by(|a, b| a == b).collect();
    runs.sort_by_key(|run| Reverse(run.len()));
    runs.into_iter().take(VALUES_SHOWN).map(|run| (run[0].clone(), run.len().into())).collect()
}
