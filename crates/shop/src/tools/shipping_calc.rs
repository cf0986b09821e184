use errand_market::{Certainty, Line, Place};
use errand_net::{Error, ErrorCode, Result};
use errand_runtime::{Output, ToolDefinition};
use serde::Deserialize;
use serde_json::json;

use super::{define, ids_schema, total_of};
use crate::turn::ShopTurn;

pub(crate) const NAME: &str = "shipping_calc";

pub(super) fn definition() -> ToolDefinition {
    let to = json!({ "type": "string", "description": "A country code, such as DE. Default: the user's." });
    let description = "Break offers' totals into item, shipping, duty and tax.";
    define(NAME, description, json!({ "ids": ids_schema(1), "to": to }), &["ids"])
}

#[derive(Deserialize)]
pub(super) struct Args {
    ids: Vec<String>,
    to: Option<String>,
}

/// It asks no cart, and `to` moves no answer's totals: only the user says where a parcel goes.
pub(super) async fn run(turn: &ShopTurn, Args { ids, to }: Args) -> Result<Output> {
    let to = to.filter(|code| !code.trim().is_empty()).map(|code| code.parse::<Place>()).transpose();
    let to = to.map_err(|message| Error::new(ErrorCode::InvalidArguments, message))?;
    let (offers, currency) = {
        let findings = turn.findings.lock();
        (findings.registry.get_all(&ids)?, findings.pricing.currency)
    };
    let market = turn.market().for_shopper(to, None);
    let pricing = market.pricing_for(&offers.iter().map(|it| &it.offer).collect::<Vec<_>>(), currency).await?;

    let mut findings = turn.findings.lock();
    let views = offers.iter().map(|it| {
        let cost = pricing.cost(&it.offer);
        let mut view = json!({ "id": it.id(), "total": total_of(&cost) });
        for Line { kind, is, amount } in &cost.lines {
            view[kind.to_string()] = match (amount, is) {
                (None, _) => "unknown".into(),
                (Some(amount), Certainty::Quoted) => amount.to_string().into(),
                (Some(amount), Certainty::Estimated) => format!("about {amount}").into(),
                (Some(amount), Certainty::Unknown) => format!("at least {amount}").into(),
            };
        }
        findings.note_amounts(&it.offer, cost);
        view
    });
    let to = pricing.ship_to.as_ref().map_or("unknown".into(), Place::to_string);
    Ok(json!({ "to": to, "offers": views.collect::<Vec<_>>() }).to_string().into())
}
