//! Chooses the words to search for, when the model's are not the best.

use errand_market::{Found, Search, mentions};
use errand_net::Result;

use super::Args;
use super::limits::search_for;
use crate::question::Reading;
use crate::turn::ShopTurn;

const MOST_REWORDINGS: usize = 4;

pub(super) async fn find(turn: &ShopTurn, args: &Args, asked: Search) -> Result<(Search, Found)> {
    let (mut search, mut found) = match in_users_words(turn, args).await? {
        Some(outcome) => outcome,
        None => (asked.clone(), turn.search(asked).await?),
    };
    let may_do_better = found.only_mentions && search.query == args.query && !args.also.is_empty();
    if turn.is_led_by_model() && (is_blank(&found) || may_do_better) {
        let other = reworded(turn, args).await?.filter(|(_, other)| is_blank(&found) || !other.only_mentions);
        (search, found) = other.unwrap_or((search, found));
    }
    Ok((search, found))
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
