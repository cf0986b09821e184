use std::cmp::Reverse;

use errand_market::{Language, Order, mentions};
use errand_net::{Error, ErrorCode, Result};
use errand_runtime::{Output, ToolDefinition};
use serde::Deserialize;
use serde_json::json;

use super::{define, view, words_schema};
use crate::answer;
use crate::findings::SHORTLIST;
use crate::memo::{Step, memo};
use crate::picker::{self, Dropped};
use crate::registry::Registered;
use crate::turn::ShopTurn;

pub(crate) const NAME: &str = "item_picker";
const MOST_OFFERS: usize = 60;

pub(super) fn definition() -> ToolDefinition {
    let properties = json!({
        "ids": { "type": "array", "items": { "type": "string" }, "maxItems": MOST_OFFERS, "description": "Default: all found." },
        "prefer": words_schema("Words that rank an offer higher."),
    });
    define(NAME, "Narrow many offers to a shortlist, by the user's limits and preferences.", properties, &[])
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Args {
    ids: Vec<String>,
    prefer: Vec<String>,
}

pub(super) async fn run(turn: &ShopTurn, Args { ids, prefer }: Args) -> Result<Output> {
    let offers = {
        let findings = turn.findings.lock();
        if ids.is_empty() {
            findings.candidates().take(MOST_OFFERS).cloned().collect()
        } else {
            findings.registry.get_all(&ids)?
        }
    };
    if offers.is_empty() {
        return Err(Error::new(
            ErrorCode::InvalidArguments,
            "There is nothing to pick from. Search first, or give ids.",
        ));
    }
    let (fitting, mut dropped) = picker::vet(turn, offers).await;

    let mut findings = turn.findings.lock();
    let (mut picks, duplicates) = picker::collapse(&findings, fitting);
    dropped.extend(duplicates);
    picker::rank(turn, &mut findings, &mut picks);
    if turn.question().order == Order::Relevance {
        picks.sort_by_cached_key(|Registered { offer, .. }| {
            let text = offer.title_and_variant();
            (!offer.is_buyable(), Reverse(prefer.iter().filter(|word| mentions(&text, word)).count()))
        });
    }
    let ranked_lower: Vec<_> = picks.split_off(picks.len().min(SHORTLIST)).iter().map(Registered::id).collect();
    let reason =
        |Dropped { offer, why }: &Dropped| json!({ "id": offer.id(), "why": answer::why(why, Language::English) });
    let result = json!({
        "products": picks.iter().map(|it| view(it, &findings)).collect::<Vec<_>>(),
        "dropped": dropped.iter().map(reason).collect::<Vec<_>>(),
        "ranked_lower": ranked_lower,
    });
    findings.picked = Some(picks.clone());
    Ok(Output { text: result.to_string(), memo: memo(turn, Step::Compared, picks) })
}
