use errand_market::{Breach, Language, Order, SourceFailure};
use errand_net::{Error, ErrorCode, Result};
use errand_runtime::{Output, ToolDefinition};
use futures_util::future::join_all;
use serde_json::json;

use super::{Ids, define, ids_schema};
use crate::findings::SHORTLIST;
use crate::memo::{Step, memo};
use crate::registry::Registered;
use crate::turn::ShopTurn;
use crate::{answer, picker};

pub(crate) const NAME: &str = "shopping_summary";

pub(super) fn definition() -> ToolDefinition {
    let definition = define(
        NAME,
        "Finish: show the user these offers, best first. An empty list says that nothing fits.",
        json!({ "ids": ids_schema(0) }),
        &["ids"],
    );
    ToolDefinition { trusted: Some(true), ..definition }
}

/// It takes ids and nothing else, so every word, price and link of the answer comes from the registry.
pub(super) async fn run(turn: &ShopTurn, Ids { ids }: Ids) -> Result<Output> {
    let mut chosen = turn.findings.lock().registry.get_all(&ids)?;
    // "The second one" leaves a model nothing to choose.
    if let Some(meant) = turn.question().sole_choice().filter(|_| turn.is_led_by_model()) {
        chosen.retain(|it| it.offer.product == meant.offer.product);
        chosen.extend(chosen.is_empty().then(|| meant.clone()));
    }
    if chosen.is_empty() && !turn.findings.lock().has_looked() {
        return Err(Error::new(
            ErrorCode::InvalidArguments,
            "Nothing has been searched for yet. Call item_search first.",
        ));
    }
    chosen.extend(leader_passed_over(turn, &chosen));
    chosen = vetted(turn, chosen).await?;
    let asks_carts = chosen.iter().any(|it| turn.market().may_ask_cart(&it.offer));
    if asks_carts {
        let mut reserves = chosen.split_off(chosen.len().min(SHORTLIST));
        let searched = turn.findings.lock().search_of(&chosen[0].offer.product).map(|it| it.offers.clone());
        reserves.extend(
            searched
                .into_iter()
                .flatten()
                .filter(|next| chosen.iter().all(|it| it.offer.product != next.offer.product)),
        );
        chosen = with_cart_quotes(turn, chosen).await;
        // A model has judged the others unfit, but rules only ran out of places.
        if chosen.is_empty() && !turn.is_led_by_model() {
            chosen = with_cart_quotes(turn, reserves.into_iter().take(SHORTLIST).collect()).await;
        }
    }
    let mut findings = turn.findings.lock();
    let is_one_product = chosen.windows(2).all(|pair| pair[0].offer.product == pair[1].offer.product);
    picker::rank(turn, &mut findings, &mut chosen);
    if is_one_product && (asks_carts || !findings.repriced.is_empty()) {
        findings.pricing.sort_cheapest_first(&mut chosen, |it| &it.offer);
    }
    let step = if turn.question().chosen.is_some() && !findings.has_looked() { Step::Chosen } else { Step::Shown };
    findings.summary = Some(answer::summary(turn, &findings, &chosen));
    Ok(Output { text: format!("Offers shown to the user: {}.", chosen.len()), memo: memo(turn, step, chosen) })
}

/// Which offer is cheapest is a fact. Where the user named the product and asked for that, a model cannot leave it out.
fn leader_passed_over(turn: &ShopTurn, chosen: &[Registered]) -> Option<Registered> {
    let (question, findings) = (turn.question(), turn.findings.lock());
    let searched = findings.search_of(&chosen.first()?.offer.product)?;
    let is_whole = question.readings.iter().any(|it| it.is_exact() && it.is_for(&searched.search.query));
    let leader =
        searched.offers.first().filter(|_| question.order != Order::Relevance && is_whole && searched.is_sure());
    leader.filter(|leader| chosen.iter().all(|it| it.offer.product != leader.offer.product)).cloned()
}

/// A model that picks only what cannot be shown, without having searched, is sent to search.
async fn vetted(turn: &ShopTurn, chosen: Vec<Registered>) -> Result<Vec<Registered>> {
    let (kept, dropped) = picker::vet(turn, chosen).await;
    let may_search = turn.is_led_by_model() && turn.question().chosen.is_none() && !turn.findings.lock().has_looked();
    if let Some(first) = dropped.first().filter(|_| kept.is_empty() && may_search) {
        let (id, why) = (first.offer.id(), answer::why(&first.why, Language::English));
        let message = format!("None of these can be shown ({id}: {why}). Call item_search for the last message.");
        return Err(Error::new(ErrorCode::InvalidArguments, message));
    }
    turn.findings.lock().dropped = dropped;
    Ok(kept)
}

/// One that its shipping puts over the budget is dropped. Where a cart fails, the total still reads "at least".
async fn with_cart_quotes(turn: &ShopTurn, finalists: Vec<Registered>) -> Vec<Registered> {
    let quotes = join_all(finalists.iter().map(|it| turn.market().with_cart_quote(&it.offer))).await;
    let (mut findings, mut kept) = (turn.findings.lock(), Vec::new());
    for (it, quoted) in finalists.into_iter().zip(quotes) {
        let quoted = quoted.unwrap_or_else(|error| {
            findings.add_failure(SourceFailure { source: format!("{} (cart)", it.offer.source), error });
            it.offer.clone()
        });
        match picker::limits_of(turn, &findings, &it).budget.check(&findings.pricing.cost(&quoted)) {
            Err(Breach::Price(miss)) => findings.priced_out.push(miss.total),
            _ if quoted == it.offer => kept.push(it.clone()),
            _ => kept.push(findings.register_as(quoted.clone(), it.link)),
        }
        findings.quoted.push((it.offer, quoted));
    }
    kept
}
