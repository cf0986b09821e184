use errand_market::text::fold;
use errand_market::{Budget, Condition, Filter, Found, Language, NameKind, Order, Search, mentions, off_thread};
use errand_net::{Error, ErrorCode, Result};
use errand_runtime::{Output, ToolDefinition};
use rust_decimal::Decimal;
use serde::Deserialize;
use serde_json::{Number, Value, json};

use super::{add_note, define, query_schema, view, words_schema};
use crate::findings::Searched;
use crate::memo::{Step, Wish, memo};
use crate::question::{Question, Reading};
use crate::turn::ShopTurn;
use crate::{answer, preferences};

pub(crate) const NAME: &str = "item_search";
const PRODUCTS_SHOWN: usize = 6;
/// A preference can lift a product from among this many.
const PRODUCTS_RANKED: usize = 24;
pub(crate) const MOST_OTHER_NAMES: usize = 3;
const MOST_REWORDINGS: usize = 4;

pub(super) fn definition() -> ToolDefinition {
    let properties = json!({
        "query": query_schema(),
        "also": { "type": "array", "items": { "type": "string" }, "maxItems": MOST_OTHER_NAMES, "description": "Other names, tried if the query finds nothing." },
        "max_price": { "type": "number", "minimum": 0 },
        "min_price": { "type": "number", "minimum": 0 },
        "cheaper": { "type": "boolean", "description": "Only what costs less than the last answer's first pick." },
        "exclude": words_schema("Unwanted brands, sellers or words."),
        "brands": words_schema("Only if the user named the brands to choose from."),
        "sellers": words_schema("Only if the user named shops."),
        "condition": { "type": "string", "enum": ["new", "used"] },
        "in_stock": { "type": "boolean" },
        "sort": { "type": "string", "enum": ["relevance", "price", "unit_price"] },
    });
    let description = "Find products. Gives each one's cheapest offer, with its total and an id.";
    ToolDefinition { costly: Some(true), ..define(NAME, description, properties, &["query"]) }
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Args {
    query: String,
    also: Vec<String>,
    max_price: Option<Decimal>,
    min_price: Option<Decimal>,
    cheaper: bool,
    exclude: Vec<String>,
    brands: Vec<String>,
    sellers: Vec<String>,
    condition: Option<Condition>,
    in_stock: bool,
    sort: Order,
}

/// The arguments that ask for `search`.
pub(crate) fn arguments(Search { query, filter, order, .. }: &Search) -> Value {
    let number = |amount: Option<Decimal>| amount.and_then(|amount| amount.to_string().parse::<Number>().ok());
    let mut args = json!({
        "query": query,
        "max_price": number(filter.budget.max),
        "min_price": number(filter.budget.min),
        "exclude": (!filter.exclude.is_empty()).then_some(&filter.exclude),
        "sellers": (!filter.sellers.is_empty()).then_some(&filter.sellers),
        "condition": filter.condition,
        "in_stock": filter.in_stock.then_some(true),
        "sort": (*order != Order::Relevance).then_some(order),
    });
    args.as_object_mut().into_iter().for_each(|args| args.retain(|_, value| !value.is_null()));
    args
}

pub(super) async fn run(turn: &ShopTurn, mut args: Args) -> Result<Output> {
    // A small model refuses the product itself, a brand from its examples, or the last pick when only the budget changed.
    if turn.findings.lock().is_for_small_model && turn.is_led_by_model() {
        let Question { text, shown, ceilings, .. } = turn.question();
        let spoken =
            || [text].into_iter().chain(shown.iter().filter(|_| ceilings.is_empty()).map(|it| &it.offer.title));
        args.exclude
            .retain(|word| fold(word) != fold(&args.query) && spoken().any(|text| fold(text).contains(&fold(word))));
    }
    let asked = search_for(turn, &args, &args.query);
    for seller in asked.filter.sellers.iter().filter(|_| !turn.market().searches_online()) {
        check_seller(turn, seller).await?;
    }
    let (mut search, mut found) = match in_users_words(turn, &args).await? {
        Some(outcome) => outcome,
        None => (asked.clone(), turn.search(asked).await?),
    };
    let may_do_better = found.only_mentions && search.query == args.query && !args.also.is_empty();
    if turn.is_led_by_model() && (is_blank(&found) || may_do_better) {
        let other = reworded(turn, &args).await?.filter(|(_, other)| is_blank(&found) || !other.only_mentions);
        (search, found) = other.unwrap_or((search, found));
    }

    let mut findings = turn.findings.lock();
    if search.order == Order::Relevance {
        let all = &turn.brief().preferences;
        findings.note_ranking(preferences::rank(all, &search.query, &mut found.products, |it| &it.offers[0]));
    }
    found.has_more |= found.products.len() > PRODUCTS_SHOWN;
    found.products.truncate(PRODUCTS_SHOWN);
    if !found.products.is_empty() {
        findings.pricing = found.pricing.clone();
    }
    let offers: Vec<_> = found.products.iter().map(|product| findings.register(product.offers[0].clone())).collect();
    let views = offers.iter().zip(&found.products).map(|(offer, product)| {
        let mut view = view(offer, &findings);
        if !findings.is_for_small_model {
            view["sellers"] = product.sellers.into();
        }
        view
    });
    let mut result = json!({ "products": views.collect::<Vec<_>>(), "more": found.has_more });
    if search.order != Order::Relevance {
        result["order"] = json!(format!("lowest {} first", json!(search.order).as_str().unwrap_or_default()));
    }
    let instead = (search.query != args.query).then(|| format!("Searched for {:?} instead.", search.query));
    add_note(&mut result, instead.into_iter().chain(answer::search_notes(&found, Language::English)));

    let mut wish = Wish { query: search.query.clone(), filter: found.filter.clone(), order: search.order };
    // A lasting dislike is the preference's to keep, or forgetting it would not count in this thread.
    wish.filter.exclude.retain(|word| !turn.brief().always_dislikes(word));
    findings.searches.push(Searched { search, found, offers: offers.clone(), is_current: true });
    findings.picked = None;
    Ok(Output { text: result.to_string(), memo: memo(turn, Step::Searched(wish), offers) })
}

/// A limit that the model leaves out still holds.
fn search_for(turn: &ShopTurn, args: &Args, query: &str) -> Search {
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

/// No listing has the words, whatever the limits.
fn is_blank(found: &Found) -> bool {
    found.products.is_empty() && found.left_out.is_empty() && !found.looked_nowhere
}

/// Models leave a brand or a size out of the query, and small ones put it in other words. If listings have all of
/// the user's words, those are searched for.
async fn in_users_words(turn: &ShopTurn, args: &Args) -> Result<Option<(Search, Found)>> {
    if !turn.is_led_by_model() || turn.progress.lock().has_forked {
        return Ok(None);
    }
    let is_in = |words: &str, query: &str| query.split_whitespace().all(|word| mentions(words, word));
    let is_small = turn.findings.lock().is_for_small_model;
    // A category among words that rules could not read is still surer than a small model's translation of it.
    let is_usable = |it: &&Reading| it.is_exact() || (is_small && !mentions(&args.query, &it.search.query));
    for Reading { search: own, .. } in turn.question().readings.iter().filter(is_usable) {
        if own.query == args.query || args.exclude.iter().any(|word| mentions(&own.query, word)) {
            break;
        }
        let is_fuller = is_in(&own.query, &args.query) && !is_in(&args.query, &own.query);
        if is_fuller || is_small {
            let (search, found) = search_as_read(turn, args, own).await?;
            if !is_blank(&found) && !found.only_suggested && (is_fuller || !found.only_mentions) {
                return Ok(Some((search, found)));
            }
        }
    }
    Ok(None)
}

/// Small models search for a whole sentence, or for their own translation. After the model's other names, rules read
/// the product out of the query, and for the turn's one search so far, out of the user's words.
async fn reworded(turn: &ShopTurn, args: &Args) -> Result<Option<(Search, Found)>> {
    let names: Vec<_> = args.also.iter().map(|name| Search { query: name.clone(), ..Search::default() }).collect();
    let own = turn.brief().read_alone(&args.query).await?.readings;
    let users = if is_only_search(turn) { &turn.question().readings[..] } else { &[] };
    let (mut tried, mut unsure) = (vec![&args.query], None);
    for read in names.iter().chain(own.iter().chain(users).map(|reading| &reading.search)) {
        if tried.contains(&&read.query) || read.query.trim().is_empty() || tried.len() > MOST_REWORDINGS + names.len() {
            continue;
        }
        tried.push(&read.query);
        let (search, found) = search_as_read(turn, args, read).await?;
        if !is_blank(&found) && !found.only_mentions {
            return Ok(Some((search, found)));
        }
        unsure = unsure.or((!is_blank(&found)).then_some((search, found)));
    }
    Ok(unsure)
}

fn is_only_search(turn: &ShopTurn) -> bool {
    let progress = turn.progress.lock();
    progress.retrievals == 1 && !progress.has_forked
}

/// With the words that the reading took out of the query.
async fn search_as_read(
    turn: &ShopTurn,
    args: &Args,
    Search { query, filter, .. }: &Search,
) -> Result<(Search, Found)> {
    let mut search = search_for(turn, args, query);
    let taken: Vec<_> = filter.exclude.iter().filter(|word| !search.filter.exclude.contains(word)).cloned().collect();
    search.filter.exclude.extend(taken);
    if !filter.sellers.is_empty() {
        search.filter.sellers.clone_from(&filter.sellers);
    }
    Ok((search.clone(), turn.search(search).await?))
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
async fn check_seller(turn: &ShopTurn, seller: &str) -> Result<()> {
    let (folded, catalog) = (fold(seller), turn.market().catalog().clone());
    let names = off_thread(move || catalog.names_in(&folded)).await?;
    if names.iter().any(|name| name.kind == NameKind::Seller) {
        return Ok(());
    }
    Err(Error::new(ErrorCode::InvalidArguments, format!("No shop is called {seller:?}. Search again without sellers.")))
}
