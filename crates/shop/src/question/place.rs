//! Reads where it is to be sent: "to Germany", "寄到德国".

use std::cmp::Reverse;
use std::sync::LazyLock;

use errand_market::Place;
use errand_market::text::{fold, pattern};
use regex::Regex;

use super::sheet::{STRUCK, Sheet};

static SENT_TO: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?<sure>\b(?:(?:that |with |for )?(?:ship(?:s|ped|ping)?|deliver(?:s|ed|y|ing)?|send|sent|post(?:ed|age)?|mail(?:ed)?)(?: it| them| that| this)? to|i(?:'m| am) in) (?:the )?
            |[寄送运发][到往去至]|寄|我人?[在喺])
          |\bto (?:the )?|到",
    )
});
/// After these, "to Japan" is no address.
static NO_ADDRESS: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"\b(?:trips?|travel[a-z]*|flights?|going|guides?|tickets?|similar|compared?|alternatives?|journey|take|taking|uk|us|eu|not|never) $",
    )
});
static CLAUSE_END: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^ ?(?:$|[\n,.;!?。]|(?:please|instead|under|for|and)\b|[呢吧啦的嘅])"));
/// These are goods too, as in "switch to turkey".
const GOODS: [&str; 5] = ["turkey", "china", "jordan", "jersey", "chile"];

/// Folded, the longest first.
static NAMES: LazyLock<Vec<(String, Place)>> = LazyLock::new(|| {
    let rows = include_str!("places.tsv").lines().filter_map(|row| row.split_once('\t'));
    let places = rows.filter_map(|(code, names)| Some((code.parse::<Place>().ok()?, fold(names))));
    let mut names: Vec<_> = places
        .flat_map(|(place, names)| names.split(',').map(|name| (name.to_owned(), place.clone())).collect::<Vec<_>>())
        .collect();
    names.sort_by_key(|(name, _)| Reverse(name.len()));
    names
});

/// The place whose name starts at `at`, and where that name ends.
pub(super) fn named_at(sheet: &Sheet, at: usize) -> Option<(Place, usize)> {
    let text = &sheet.text[at..];
    let is_whole =
        |name: &str| !name.is_ascii() || !text[name.len()..].starts_with(|c: char| c.is_ascii_alphanumeric());
    let (name, place) = NAMES.iter().find(|(name, _)| text.starts_with(name.as_str()) && is_whole(name))?;
    // "Send it to us".
    (name != "us" || sheet.original(at..at + 2) == "US" || sheet.text[..at].ends_with("the "))
        .then(|| (place.clone(), at + name.len()))
}

pub(super) fn strike(sheet: &mut Sheet) -> Option<Place> {
    let addresses = SENT_TO.captures_iter(&sheet.text).filter_map(|found| {
        let cue = found.get_match().range();
        let (place, end) = named_at(sheet, cue.end)?;
        let before = &sheet.text[..cue.start];
        let opens_a_clause =
            before.trim_end_matches(' ').chars().next_back().is_none_or(|c| c == STRUCK || !c.is_alphanumeric());
        let is_address = CLAUSE_END.is_match(&sheet.text[end..])
            && !NO_ADDRESS.is_match(before)
            && (opens_a_clause || !GOODS.contains(&&sheet.text[cue.end..end]));
        (found.name("sure").is_some() || is_address).then_some((place, cue.start..end))
    });
    let (place, span) = addresses.last()?;
    sheet.strike(span);
    Some(place)
}
