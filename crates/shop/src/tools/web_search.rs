use errand_market::text::site_of;
use errand_market::{Language, Search};
use errand_net::Result;
use errand_runtime::{Output, ToolDefinition};
use serde_json::json;

use super::{Query, define, query_schema};
use crate::answer;
use crate::turn::ShopTurn;

pub(crate) const NAME: &str = "web_search";

pub(super) fn definition() -> ToolDefinition {
    let description = "Find web pages, if item_search is not enough. Gives page ids for read_page.";
    ToolDefinition { costly: Some(true), ..define(NAME, description, json!({ "query": query_schema() }), &["query"]) }
}

/// The model gets ids and no addresses, so it can have only what the engine returned fetched.
pub(super) async fn run(turn: &ShopTurn, Query { query }: Query) -> Result<Output> {
    let search = Search { query, language: turn.question().language, ..Search::default() };
    let outcome = turn.market().search_web(&search).await;
    let mut findings = turn.findings.lock();
    let result = match outcome {
        None => json!({ "note": "Web search is not turned on. Use item_search." }),
        Some(Err(failure)) => {
            let note = answer::failures([&failure], Language::English).concat();
            findings.add_failure(failure);
            json!({ "note": note })
        }
        Some(Ok(pages)) => {
            let views = pages.into_iter().map(|page| {
                let id = findings.add_web_page(page.url.clone());
                json!({ "id": id, "site": site_of(&page.url), "title": page.title, "text": page.snippet })
            });
            json!({ "pages": views.collect::<Vec<_>>() })
        }
    };
    Ok(result.to_string().into())
}
