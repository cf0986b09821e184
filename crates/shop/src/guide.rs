//! A small model understands a wish well, and compares badly. So it fills in one search, and chooses among titles only
//! where its words are not the user's. Code does the rest. Asked to search again, it repeats itself or guesses wildly.

use errand_market::{Order, Search};
use errand_runtime::{Choices, Guidance, Primer};
use serde_json::{Value, json};

use crate::findings::SHORTLIST;
use crate::question::Question;
use crate::registry::Registered;
use crate::tools::{arguments_schema, item_search, shopping_summary};
use crate::turn::{Handover, ShopTurn};

const REPLY_CHARS: usize = 400;

pub(crate) fn primer() -> Primer {
    serde_json::from_str(include_str!("primer.json")).expect("the primer is fixed, and tested")
}

pub(crate) fn next(turn: &ShopTurn) -> Guidance {
    let (question, mut findings) = (turn.question(), turn.findings.lock());
    findings.is_for_small_model = true;
    let by_rules = |handover| {
        turn.hand_over(handover);
        Guidance::ByRules
    };
    let is_chosen = question.sole_choice().is_some();
    let has_tried = turn.progress.lock().retrievals > 0;
    match findings.searches.last() {
        // A pasted link, or "the second one", leaves nothing to decide.
        None if !question.links.is_empty() || is_chosen || has_tried => by_rules(Handover::Afresh),
        None if question.wants_offers => Guidance::Choose(Choices { tools: vec![search(question)], reply: None }),
        None => {
            let earlier = (!question.shown.is_empty()).then(|| summary_of(&question.shown, 1));
            let reply = json!({ "type": "string", "minLength": 1, "maxLength": REPLY_CHARS });
            Guidance::Choose(Choices {
                tools: [search(question)].into_iter().chain(earlier).collect(),
                reply: Some(reply),
            })
        }
        Some(searched) => {
            let Search { query, order, .. } = &searched.search;
            // It is not shown prices, so it could only spoil their order.
            if (searched.is_sure() && (question.names(query) || *order != Order::Relevance))
                || searched.offers.is_empty()
            {
                return by_rules(Handover::WithOffers);
            }
            Guidance::Choose(Choices { tools: vec![summary_of(&searched.offers, 0)], reply: None })
        }
    }
}

/// Narrower than the tool's own schema, which still checks the call.
fn search(question: &Question) -> (String, Value) {
    let words = json!({ "type": "string", "minLength": 1, "maxLength": 160 });
    let list = |most: usize| json!({ "type": "array", "items": words, "minItems": 1, "maxItems": most });
    let mut properties = json!({ "query": words, "also": list(item_search::MOST_OTHER_NAMES), "exclude": list(3) });
    if !question.limits.budget.is_set() && (question.has_number_words || !question.amounts.is_empty()) {
        properties["max_price"] = json!({ "type": "number", "minimum": 0 });
    }
    if question.budget_to_beat.is_some() {
        properties["cheaper"] = json!({ "const": true });
    }
    properties["sort"] = json!({ "enum": ["price", "unit_price"] });
    // Shops seldom use the model's first name for what meets a need.
    let required =
        if question.wants_offers || !question.shown.is_empty() { &["query"][..] } else { &["query", "also"] };
    (item_search::NAME.into(), arguments_schema(properties, required))
}

fn summary_of(offers: &[Registered], fewest: usize) -> (String, Value) {
    let ids: Vec<_> = offers.iter().map(Registered::id).collect();
    let list =
        json!({ "type": "array", "items": { "enum": ids }, "minItems": fewest, "maxItems": SHORTLIST.min(ids.len()) });
    (shopping_summary::NAME.into(), arguments_schema(json!({ "ids": list }), &["ids"]))
}
