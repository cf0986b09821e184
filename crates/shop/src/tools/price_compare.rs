use errand_market::Filter;
use errand_net::Result;
use errand_runtime::{Output, ToolDefinition};
use serde_json::json;

use super::{Ids, MAX_PICKS, define, ids_schema, view};
use crate::off_thread;
use crate::registry::memo;
use crate::turn::ShopTurn;

pub(crate) const NAME: &str = "price_compare";

pub(super) fn definition() -> ToolDefinition {
    define(NAME, "List the sellers of these offers' products, cheapest first.", ids_schema(1), "ids")
}

/// The limits of the search that found a product hold for its other sellers too.
pub(super) async fn run(turn: &ShopTurn, Ids { ids }: Ids) -> Result<Output> {
    let mut products: Vec<(String, Filter)> = Vec::new();
    {
        let findings = turn.findings.lock();
        for product in findings.registry.get_all(&ids)?.into_iter().map(|it| it.offer.product) {
            let filter = findings.search_of(&product).map(|searched| searched.found.filter.clone());
            if products.iter().all(|(listed, _)| *listed != product) {
                products.push((product, filter.unwrap_or_default()));
            }
        }
    }
    let language = turn.question.language;
    let lists: Vec<_> = off_thread(&turn.catalog, move |catalog| {
        products.iter().map(|(product, filter)| catalog.offers_of(product, filter, language)).collect()
    })
    .await?;

    let mut findings = turn.findings.lock();
    let (mut views, mut shown) = (Vec::new(), Vec::new());
    for offers in lists {
        let sellers = Vec::len(&offers);
        let offers: Vec<_> = offers.into_iter().take(MAX_PICKS).map(|offer| findings.registry.add(offer)).collect();
        views.push(json!({ "offers": offers.iter().map(view).collect::<Vec<_>>(), "sellers": sellers }));
        shown.extend(offers.iter().cloned());
        findings.comparisons.push(offers);
    }
    Ok(Output { text: json!({ "products": views }).to_string(), memo: memo(shown) })
}
