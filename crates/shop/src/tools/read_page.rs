use errand_market::SourceFailure;
use errand_market::text::{site_of, web_address};
use errand_net::{Error, ErrorCode, Result};
use errand_runtime::{Output, ToolDefinition};
use serde::Deserialize;
use serde_json::json;

use super::{define, view};
use crate::memo::{Step, memo};
use crate::registry::Link;
use crate::turn::ShopTurn;

pub(crate) const NAME: &str = "read_page";

pub(super) fn definition() -> ToolDefinition {
    define(
        NAME,
        "Read a product page. Gives its offer, with an id.",
        json!({ "url": { "type": "string", "description": "A link that the user pasted, or a page id." } }),
        &["url"],
    )
}

#[derive(Deserialize)]
pub(super) struct Args {
    url: String,
}

/// Only the user's links and a search engine's are fetched: one that a model wrote could carry the conversation to a stranger.
pub(super) async fn run(turn: &ShopTurn, Args { url }: Args) -> Result<Output> {
    let pasted = web_address(&url).filter(|url| turn.question().links.contains(url));
    let pasted = pasted.map(|url| (url, if turn.is_from_owner { Link::PastedByOwner } else { Link::Pasted }));
    let Some((url, link)) = pasted.or_else(|| Some((turn.findings.lock().web_page(&url)?.clone(), Link::Found))) else {
        return Err(Error::new(
            ErrorCode::InvalidArguments,
            "Give a link from the user's last message, exactly as it is there, or a page id from web_search.",
        ));
    };
    let offer = match turn.market().offer_at(&url, link == Link::PastedByOwner).await {
        Ok(offer) => offer,
        Err(error) => {
            let text = json!({ "note": format!("The page could not be read ({}).", error.code) }).to_string();
            turn.findings.lock().pages.push(Err(SourceFailure { source: site_of(&url).into(), error }));
            return Ok(text.into());
        }
    };
    let earlier: Vec<_> = turn.findings.lock().pages.iter().flatten().map(|it| it.offer.clone()).collect();
    let offers: Vec<_> = earlier.iter().chain([&offer]).collect();
    let pricing = turn.market().pricing_for(&offers, turn.question().limits.budget.unit.currency()).await?;

    let mut findings = turn.findings.lock();
    findings.pricing = pricing;
    let registered = findings.register_as(offer, link);
    findings.picked = None;
    findings.pages.push(Ok(registered.clone()));
    Ok(Output {
        text: json!({ "products": [view(&registered, &findings)] }).to_string(),
        memo: memo(turn, Step::ReadPage, vec![registered]),
    })
}
