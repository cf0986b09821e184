use errand_market::{Described, Offer, Product, Search, group_products};
use errand_net::Result;
use errand_runtime::{Output, ToolDefinition};
use serde_json::json;

use super::{Ids, MAX_PICKS, define, ids_schema, view};
use crate::memo::{Step, memo};
use crate::registry::Registered;
use crate::turn::ShopTurn;

pub(crate) const NAME: &str = "price_compare";

pub(super) fn definition() -> ToolDefinition {
    let description = "List the sellers of these offers' products, by total, and name the lowest unit price.";
    define(NAME, description, json!({ "ids": ids_schema(1) }), &["ids"])
}

/// The limits of the search that found a product hold for its other sellers too.
pub(super) async fn run(turn: &ShopTurn, Ids { ids }: Ids) -> Result<Output> {
    let asked = turn.findings.lock().registry.get_all(&ids)?;
    let (mut products, mut views, mut shown) = (Vec::new(), Vec::new(), Vec::new());
    for it in asked {
        if products.contains(&it.offer.product) {
            continue;
        }
        products.push(it.offer.product.clone());
        let known = turn.findings.lock().product(&it.offer.product).cloned();
        let is_known = known.is_some();
        let Product { offers, mut sellers } = match known {
            Some(product) => product,
            None => look_up(turn, &it.offer).await?,
        };
        let mut findings = turn.findings.lock();
        let now = offers.iter().find(|other| other.is_same_listing(&it.offer) && other.seller == it.offer.seller);
        findings.repriced.extend(it.offer.price.zip(now.and_then(|now| now.price)).filter(|(then, now)| then != now));
        let is_missing = !is_known && !offers.iter().any(|other| other.is_same_listing(&it.offer));
        let mut offers: Vec<_> = offers.into_iter().take(MAX_PICKS).map(|offer| findings.register(offer)).collect();
        // It keeps its age, so that it is looked up again before it is picked.
        if is_missing {
            offers.truncate(MAX_PICKS - 1);
            offers.push(it);
            sellers += 1;
            findings.pricing.sort_cheapest_first(&mut offers, |it| &it.offer);
        }
        let listed = offers.iter().take(if findings.is_for_small_model { 1 } else { MAX_PICKS });
        views.push(json!({ "offers": listed.map(|it| view(it, &findings)).collect::<Vec<_>>(), "sellers": sellers }));
        shown.extend(offers.iter().cloned());
        findings.comparisons.push(offers);
    }
    let mut result = json!({ "products": views });
    if let Some(best) = lowest_unit_price(turn, &shown).filter(|_| products.len() > 1) {
        result["lowest_unit_price"] = best.id().into();
    }
    Ok(Output { text: result.to_string(), memo: memo(turn, Step::Compared, shown) })
}

/// Only if all that can be bought are sold by one measure.
fn lowest_unit_price<'a>(turn: &ShopTurn, offers: &'a [Registered]) -> Option<&'a Registered> {
    let pricing = &turn.findings.lock().pricing;
    let each = offers.iter().filter(|it| it.offer.is_buyable()).map(|it| Some((it, pricing.unit_total(&it.offer)?)));
    let each = each.collect::<Option<Vec<_>>>()?;
    let (best, lowest) = *each.iter().min_by_key(|(_, each)| each.price.amount)?;
    each.iter().all(|(_, it)| (it.per, it.price.currency) == (lowest.per, lowest.price.currency)).then_some(best)
}

/// For an offer from a page or an earlier turn.
async fn look_up(turn: &ShopTurn, offer: &Offer) -> Result<Product> {
    let search = Search {
        query: offer.title.clone(),
        language: turn.question().language,
        limit: MAX_PICKS,
        ..Search::default()
    };
    let found = turn.search(search).await?;
    let is_same = |other: &Offer| other.product == offer.product || other.is_same_listing(offer);
    let is_grouped_with = |other: &Offer| {
        let (ours, theirs) = (offer.title_and_variant(), other.title_and_variant());
        let pair = [(&ours, offer), (&theirs, other)];
        let pair = pair.map(|(title, it)| Described { title, seller: &it.seller, ..Described::default() });
        // One seller does not list one product twice.
        let is_another = match other.seller == offer.seller {
            true => !other.is_same_variant(offer),
            false => other.condition != offer.condition || other.contradicts_variant_of(offer),
        };
        !is_another && group_products(&pair) == [0, 0]
    };
    let with = |is_it: &dyn Fn(&Offer) -> bool| {
        found.products.iter().find(|it| it.offers.iter().any(|other| other.sample == offer.sample && is_it(other)))
    };
    Ok(with(&is_same).or_else(|| with(&is_grouped_with)).cloned().unwrap_or(Product { offers: Vec::new(), sellers: 0 }))
}
