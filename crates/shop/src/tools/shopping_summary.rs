use errand_market::sort_cheapest_first;
use errand_net::{Error, ErrorCode, Result};
use errand_runtime::{Output, ToolDefinition};

use super::{Ids, define, ids_schema};
use crate::answer;
use crate::turn::ShopTurn;

pub(crate) const NAME: &str = "shopping_summary";

pub(super) fn definition() -> ToolDefinition {
    let definition = define(
        NAME,
        "Finish: show the user these offers, best first. An empty list says that nothing fits.",
        ids_schema(0),
        "ids",
    );
    ToolDefinition { trusted: Some(true), ..definition }
}

/// It takes ids and nothing else, so every word, price and link of the answer comes from the registry.
pub(super) fn run(turn: &ShopTurn, Ids { ids }: Ids) -> Result<Output> {
    let mut findings = turn.findings.lock();
    let mut chosen = findings.registry.get_all(&ids)?;
    if chosen.is_empty() && findings.searches.is_empty() {
        return Err(Error::new(
            ErrorCode::InvalidArguments,
            "Nothing has been searched for yet. Call item_search first.",
        ));
    }
    if turn.question.wants_cheapest {
        sort_cheapest_first(&mut chosen, |it| &it.offer);
    }
    findings.summary = Some(answer::summary(turn, &findings, &chosen));
    Ok(format!("Offers shown to the user: {}.", chosen.len()).into())
}
