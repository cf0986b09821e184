use errand_guard::Find;
use errand_net::{Error, ErrorCode, Result};
use errand_runtime::{Need, Output, ToolDefinition};
use serde::Deserialize;
use serde_json::json;

use super::define;
use crate::prose::Prose;
use crate::turn::ShopTurn;

pub(crate) const NAME: &str = "ask_user";

pub(super) fn definition() -> ToolDefinition {
    let text = |most: u32| json!({ "type": "string", "minLength": 1, "maxLength": most });
    let properties = json!({
        "question": text(300),
        "options": { "type": "array", "items": text(80), "minItems": 2, "maxItems": 6, "description": "The likeliest first." },
    });
    let description = "Ask one question, only if its answer would change the pick.";
    ToolDefinition { trusted: Some(true), ..define(NAME, description, properties, &["question", "options"]) }
}

#[derive(Deserialize)]
pub(crate) struct Args {
    question: String,
    options: Vec<String>,
}

/// An option may name a sum, as a budget does. The question itself may quote only a real price.
pub(crate) fn admit(turn: &ShopTurn, Args { question, options }: Args) -> Result<Need> {
    let prose = Prose { turn, findings: &turn.findings.lock() };
    if prose.finds_any(&question) || options.iter().any(|option| prose.has_link_or_markup(option)) {
        let message = "Ask in plain words, with no link or markup, and no price that a tool has not given. Budgets go in the options.";
        return Err(Error::new(ErrorCode::InvalidArguments, message));
    }
    if std::mem::replace(&mut turn.progress.lock().has_asked, true) {
        return Err(Error::new(ErrorCode::ToolQuotaSpent, "A request gets one question. Go on with what you know."));
    }
    Ok(Need::Answer { question, options })
}

pub(super) async fn run(turn: &ShopTurn, Args { question, mut options }: Args) -> Result<Output> {
    let reply = turn.progress.lock().reply.take();
    let (is_assumed, reply) = (reply.is_none(), reply.unwrap_or_else(|| options.swap_remove(0)));
    // An option that nobody chose does not replace the user's own budget.
    let has_own_budget = is_assumed && turn.asked.question.limits.budget.is_set();
    if has_own_budget && turn.asked.read_alone(&reply).await?.limits.budget.is_set() {
        return Ok(json!({ "note": "Nobody answered. The user's own budget holds." }).to_string().into());
    }
    let brief = turn.asked.clarified(&reply, is_assumed).await?;
    let (before, now) = (&turn.asked.question, &brief.question);
    let pricing = if (&before.limits, &before.ship_to) != (&now.limits, &now.ship_to) {
        Some(brief.pricing().await?)
    } else {
        None
    };
    // One question is admitted, so this is the first.
    let _ = turn.clarified.set(brief);

    let mut findings = turn.findings.lock();
    if let Some(pricing) = pricing {
        findings.pricing = pricing;
        findings.searches.iter_mut().for_each(|searched| searched.is_current = false);
    }
    findings.assumed = is_assumed.then(|| (question, reply.clone()));
    let result = match is_assumed {
        true => json!({ "assumed": reply, "note": "Nobody answered. Go on with this; the user will be told." }),
        false => json!({ "answer": reply }),
    };
    Ok(result.to_string().into())
}
