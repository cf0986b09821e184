//! The tools. Descriptions and results are short, since a model pays for every word at every step.

pub(crate) mod ask_user;
mod category_insight;
pub(crate) mod fork;
mod item_picker;
pub(crate) mod item_search;
pub(crate) mod price_compare;
pub(crate) mod read_page;
mod shipping_calc;
pub(crate) mod shopping_summary;
mod web_search;

use errand_market::{Cost, Stock, TotalIs};
use errand_net::{Error, ErrorCode, Result};
use errand_runtime::{Effect, Output, ToolDefinition};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::findings::Findings;
use crate::registry::Registered;
use crate::turn::ShopTurn;

pub(crate) const MAX_PICKS: usize = 10;
/// The tools that count against a turn's retrievals.
pub(crate) const RETRIEVING: [&str; 4] = [item_search::NAME, web_search::NAME, category_insight::NAME, read_page::NAME];

pub(crate) fn definitions() -> Vec<ToolDefinition> {
    vec![
        item_search::definition(),
        price_compare::definition(),
        shipping_calc::definition(),
        category_insight::definition(),
        item_picker::definition(),
        web_search::definition(),
        read_page::definition(),
        ask_user::definition(),
        fork::definition(),
        shopping_summary::definition(),
    ]
}

pub(crate) async fn call(turn: &ShopTurn, name: &str, args: Value) -> Result<Output> {
    match name {
        item_search::NAME => item_search::run(turn, parse(args)?).await,
        price_compare::NAME => price_compare::run(turn, parse(args)?).await,
        shipping_calc::NAME => shipping_calc::run(turn, parse(args)?).await,
        category_insight::NAME => category_insight::run(turn, parse(args)?).await,
        item_picker::NAME => item_picker::run(turn, parse(args)?).await,
        web_search::NAME => web_search::run(turn, parse(args)?).await,
        read_page::NAME => read_page::run(turn, parse(args)?).await,
        ask_user::NAME => ask_user::run(turn, parse(args)?).await,
        shopping_summary::NAME => shopping_summary::run(turn, parse(args)?).await,
        _ => unreachable!("the pipeline lets only defined tools through, and runs a fork itself"),
    }
}

pub(crate) fn parse<T: DeserializeOwned>(args: Value) -> Result<T> {
    serde_json::from_value(args).map_err(|error| Error::new(ErrorCode::InvalidArguments, error.to_string()))
}

fn define(name: &str, description: &str, properties: Value, required: &[&str]) -> ToolDefinition {
    ToolDefinition::new(name, description, arguments_schema(properties, required), Effect::Read)
}

/// An unknown argument is refused, so that a misspelt limit is never dropped in silence.
pub(crate) fn arguments_schema(properties: Value, required: &[&str]) -> Value {
    json!({ "type": "object", "properties": properties, "required": required, "additionalProperties": false })
}

#[derive(Deserialize)]
pub(crate) struct Ids {
    ids: Vec<String>,
}

#[derive(Deserialize)]
pub(crate) struct Query {
    query: String,
}

fn ids_schema(min_items: usize) -> Value {
    json!({ "type": "array", "items": { "type": "string" }, "minItems": min_items, "maxItems": MAX_PICKS })
}

fn query_schema() -> Value {
    json!({ "type": "string", "minLength": 1, "maxLength": 2000, "description": "The product's words only." })
}

fn words_schema(description: &str) -> Value {
    json!({ "type": "array", "items": { "type": "string" }, "maxItems": 200, "description": description })
}

fn add_note(result: &mut Value, sentences: impl Iterator<Item = String>) {
    let note = sentences.collect::<Vec<_>>().join(" ");
    if !note.is_empty() {
        result["note"] = note.into();
    }
}

fn total_of(cost: &Cost) -> Option<String> {
    cost.total.map(|total| match cost.total_is {
        TotalIs::Quoted => total.to_string(),
        TotalIs::Estimated => format!("about {total}"),
        TotalIs::AtLeast => format!("at least {total}"),
    })
}

/// What the model sees of an offer. It needs no link, so it gets none.
fn view(registered: &Registered, findings: &Findings) -> Value {
    let offer = &registered.offer;
    if findings.is_for_small_model {
        return json!({ "id": registered.id(), "title": offer.title });
    }
    let price = offer.price.map_or("unknown".into(), |price| price.to_string());
    let mut view = json!({ "id": registered.id(), "title": offer.title, "price": price, "seller": offer.seller });
    if offer.stock != Stock::Unknown {
        view["stock"] = json!(offer.stock);
    }
    let cost = findings.pricing.cost(offer);
    let total = total_of(&cost).filter(|total| *total != price);
    let unit_price = offer.unit_price.map(|it| format!("{}/{}", it.price, it.per));
    let texts = [
        ("variant", &offer.variant),
        ("total", &total),
        ("unit_price", &unit_price),
        ("condition", &offer.condition),
        ("promotion", &offer.promotion),
        ("warning", &offer.warning),
    ];
    for (key, text) in texts {
        if let Some(text) = text {
            view[key] = text.as_str().into();
        }
    }
    view
}
