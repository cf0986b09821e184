mod limits;
mod wording;

use errand_market::{Condition, Language, Order, Search};
use errand_net::Result;
use errand_runtime::{Output, ToolDefinition};
use rust_decimal::Decimal;
use serde::Deserialize;
use serde_json::{Number, Value, json};

use super::{add_note, define, query_schema, view, words_schema};
use crate::findings::Searched;
use crate::memo::{Step, Wish, memo};
use crate::turn::ShopTurn;
use crate::{answer, preferences};

pub(crate) const NAME: &str = "item_search";
const PRODUCTS_SHOWN: usize = 6;
/// A preference can lift a product from among this many.
const PRODUCTS_RANKED: usize = 24;
pub(crate) const MOST_OTHER_NAMES: usize = 3;

pub(super) fn definition() -> ToolDefinition {
    let properties = json!({
        "query": query_schema(),
        "also": { "type": "array", "items": { "type": "string" }, "maxItems": MOST_OTHER_NAMES, "description": "Other names, tried if the query finds nothing." },
        "max_price": { "type": "number", "minimum": 0 },
        "min_price": { "type": "number", "minimum": 0 },
        "cheaper": { "type": "boolean", "description": "Only what costs less than the last answer's first pick." },
        "exclude": words_schema("Unwanted brands, sellers or words."),
        "brands": words_schema("Only if the user named the brands to choose from."),
        "sellers": words_schema("Only if the user named shops."),
        "condition": { "type": "string", "enum": ["new", "used"] },
        "in_stock": { "type": "boolean" },
        "sort": { "type": "string", "enum": ["relevance", "price", "unit_price"] },
    });
    let description = "Find products. Gives each one's cheapest offer, with its total and an id.";
    ToolDefinition { costly: Some(true), ..define(NAME, description, properties, &["query"]) }
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Args {
    query: String,
    also: Vec<String>,
    max_price: Option<Decimal>,
    min_price: Option<Decimal>,
    cheaper: bool,
    exclude: Vec<String>,
    brands: Vec<String>,
    sellers: Vec<String>,
    condition: Option<Condition>,
    in_stock: bool,
    sort: Order,
}

/// The arguments that ask for `search`.
pub(crate) fn arguments(Search { query, filter, order, .. }: &Search) -> Value {
    let number = |amount: Option<Decimal>| amount.and_then(|amount| amount.to_string().parse::<Number>().ok());
    let mut args = json!({
        "query": query,
        "max_price": number(filter.budget.max),
        "min_price": number(filter.budget.min),
        "exclude": (!filter.exclude.is_empty()).then_some(&filter.exclude),
        "sellers": (!filter.sellers.is_empty()).then_some(&filter.sellers),
        "condition": filter.condition,
        "in_stock": filter.in_stock.then_some(true),
        "sort": (*order != Order::Relevance).then_some(order),
    });
    args.as_object_mut().into_iter().for_each(|args| args.retain(|_, value| !value.is_null()));
    args
}

pub(super) async fn run(turn: &ShopTurn, mut args: Args) -> Result<Output> {
    limits::drop_unsaid_exclusions(turn, &mut args);
    let asked = limits::search_for(turn, &args, &args.query);
    for seller in asked.filter.sellers.iter().filter(|_| !turn.market().searches_online()) {
        limits::check_seller(turn, seller).await?;
    }
    let (search, mut found) = wording::find(turn, &args, asked).await?;

    let mut findings = turn.findings.lock();
    if search.order == Order::Relevance {
        let all = &turn.brief().preferences;
        findings.note_ranking(preferences::rank(all, &search.query, &mut found.products, |it| &it.offers[0]));
    }
    found.has_more |= found.products.len() > PRODUCTS_SHOWN;
    found.products.truncate(PRODUCTS_SHOWN);
    if !found.products.is_empty() {
        findings.pricing = found.pricing.clone();
    }
    let offers: Vec<_> = found.products.iter().map(|product| findings.register(product.offers[0].clone())).collect();
    let views = offers.iter().zip(&found.products).map(|(offer, product)| {
        let mut view = view(offer, &findings);
        if !findings.is_for_small_model {
            view["sellers"] = product.sellers.into();
        }
        view
    });
    let mut result = json!({ "products": views.collect::<Vec<_>>(), "more": found.has_more });
    if search.order != Order::Relevance {
        result["order"] = json!(format!("lowest {} first", json!(search.order).as_str().unwrap_or_default()));
    }
    let instead = (search.query != args.query).then(|| format!("Searched for {:?} instead.", search.query));
    add_note(&mut result, instead.into_iter().chain(answer::search_notes(&found, Language::English)));

    let mut wish = Wish { query: search.query.clone(), filter: found.filter.clone(), order: search.order };
    // A lasting dislike is the preference's to keep, or forgetting it would not count in this thread.
    wish.filter.exclude.retain(|word| !turn.brief().always_dislikes(word));
    findings.searches.push(Searched { search, found, offers: offers.clone(), is_current: true });
    findings.picked = None;
    Ok(Output { text: result.to_string(), memo: memo(turn, Step::Searched(wish), offers) })
}
