//! Holds a model's arguments to the limits that the user set.

use errand_market::text::fold;
use errand_market::{Budget, Filter, NameKind, Order, Search, mentions, off_thread};
use errand_net::{Error, ErrorCode, Result};
use rust_decimal::Decimal;

use super::{Args, PRODUCTS_RANKED, PRODUCTS_SHOWN};
use crate::question::Question;
use crate::turn::ShopTurn;

/// A small model refuses the product itself, a brand from its examples, or the last pick when only the budget changed.
pub(super) fn drop_unsaid_exclusions(turn: &ShopTurn, args: &mut Args) {
    if turn.findings.lock().is_for_small_model && turn.is_led_by_model() {
        let Question { text, shown, ceilings, .. } = turn.question();
        let spoken =
            || [text].into_iter().chain(shown.iter().filter(|_| ceilings.is_empty()).map(|it| &it.offer.title));
        args.exclude
            .retain(|word| fold(word) != fold(&args.query) && spoken().any(|text| fold(text).contains(&fold(word))));
    }
}

/// A limit that the model leaves out still holds.
pub(super) fn search_for(turn: &ShopTurn, args: &Args, query: &str) -> Search {
    let question = turn.question();
    let limits = question.limits_for(query);
    let has = |words: &[String], word: &str| words.iter().any(|known| fold(known) == fold(word));
    let mut exclude = args.exclude.clone();
    exclude.extend(limits.exclude.iter().filter(|name| !has(&args.exclude, name)).cloned());
    // Small models list what was refused among what is wanted.
    let wanted =
        |names: &[String]| names.iter().filter(|it| !it.trim().is_empty() && !has(&exclude, it)).cloned().collect();
    // The model may split the user's shops between searches. A shop's name in the query is a brand.
    let named = || limits.sellers.iter().filter(|name| !mentions(query, name)).cloned().collect::<Vec<_>>();
    let keeps_to_named = !args.sellers.is_empty() && args.sellers.iter().all(|it| has(&limits.sellers, it));
    let sellers = if keeps_to_named || limits.sellers.is_empty() { args.sellers.clone() } else { named() };
    let filter = Filter {
        budget: checked_budget(question, args, query, limits),
        unit_cap: limits.unit_cap,
        brands: wanted(&args.brands),
        sellers: wanted(&sellers),
        condition: limits.condition.or(args.condition),
        in_stock: limits.in_stock || args.in_stock,
        exclude,
    };
    // Words that rules passed over may have said that "cheapest" is by the unit.
    let passes_over = question.readings.iter().any(|it| !it.is_exact() && it.is_for(query));
    let is_models = question.order == Order::Relevance || (passes_over && args.sort == Order::UnitPrice);
    let order = if is_models { args.sort } else { question.order };
    let may_be_ranked = order == Order::Relevance && !turn.brief().preferences.is_empty();
    let limit = if may_be_ranked { PRODUCTS_RANKED } else { PRODUCTS_SHOWN };
    Search { query: query.into(), filter, order, language: question.language, limit }
}

/// A model's figure counts only where rules read none, or several, and the user may have said it. The currency is
/// always the user's, since models answer USD.
fn checked_budget(question: &Question, args: &Args, query: &str, limits: &Filter) -> Budget {
    let (Filter { budget: asked, unit_cap, .. }, ceilings) = (limits, &question.ceilings);
    let is_tighter =
        |beat: &Budget| args.cheaper && ceilings.is_empty() && asked.max.is_none_or(|max| beat.max < Some(max));
    if let Some(to_beat) = question.budget_to_beat.filter(is_tighter) {
        return to_beat;
    }
    let own = ceilings.iter().rfind(|(_, product)| mentions(product, query) || mentions(query, product));
    let named = || ceilings.iter().find(|(most, _)| Some(*most) == args.max_price);
    // Models fill in 0 for a limit that they do not mean to set.
    let was_said = |amount: &Decimal| {
        !amount.is_zero() && unit_cap.is_none() && (question.has_number_words || question.amounts.contains(amount))
    };
    let max = match asked.max {
        Some(max) => Some(own.or_else(named).map_or(max, |(most, _)| *most)),
        None => args.max_price.filter(|amount| was_said(amount) && Some(*amount) != asked.min),
    };
    let min = asked.min.or(args.min_price.filter(|amount| was_said(amount) && max.is_none_or(|max| *amount < max)));
    Budget { min, max, unit: asked.unit }
}

/// A made-up seller would rule every offer out, and that would read as "nothing found".
pub(super) async fn check_seller(turn: &ShopTurn, seller: &str) -> Result<()> {
    let (folded, catalog) = (fold(seller), turn.market().catalog().clone());
    let names = off_thread(move || catalog.names_in(&folded)).await?;
    if names.iter().any(|name| name.kind == NameKind::Seller) {
        return Ok(());
    }
    Err(Error::new(ErrorCode::InvalidArguments, format!("No shop is called {seller:?}. Search again without sellers.")))
}
