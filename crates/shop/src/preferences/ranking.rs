//! The preferences that move offers up or down, and rule none out: sizes, and inferred dislikes.

use errand_market::text::{flat, fold, tokens};
use errand_market::{Offer, attributes_of, mentions};

use super::{Preference, PreferenceKind, Stated};

const FOOTWEAR: [&str; 7] = ["shoe", "sneaker", "trainer", "boot", "sandal", "鞋", "靴"];

/// Otherwise it keeps their order. Returns the preferences that had a part in a new one.
pub(crate) fn rank<T>(all: &[Preference], query: &str, items: &mut [T], offer: impl Fn(&T) -> &Offer) -> Vec<Stated> {
    let soft = all.iter().filter(|it| it.inferred || it.stated.kind == PreferenceKind::Size).map(|it| &it.stated);
    // To ask for it by name outweighs an old dislike.
    let soft: Vec<_> = soft.filter(|it| !mentions(query, &it.value)).collect();
    let place =
        |item: &T| (!offer(item).is_buyable(), -soft.iter().map(|it| score(it, query, offer(item))).sum::<i32>());
    if soft.is_empty() || items.is_sorted_by_key(place) {
        return Vec::new();
    }
    items.sort_by_cached_key(place);
    soft.iter()
        .filter(|it| items.iter().any(|item| score(it, query, offer(item)) != 0))
        .map(|it| (*it).clone())
        .collect()
}

fn score(Stated { kind, value, about }: &Stated, query: &str, offer: &Offer) -> i32 {
    let is_of_its_kind = about.as_deref().is_none_or(|about| {
        let is_footwear = FOOTWEAR.iter().any(|word| mentions(about, word));
        let mut words = FOOTWEAR.into_iter().filter(|_| is_footwear).chain([about]);
        // The title of a rice cooker has "rice" too, so a dislike goes by what was asked for.
        words.any(|word| match kind {
            PreferenceKind::Size => mentions(query, word) || mentions(&offer.title, word),
            _ => is_same_kind(query, word),
        })
    });
    match kind {
        _ if !is_of_its_kind => 0,
        PreferenceKind::Size => has_size(offer, value).into(),
        _ => -i32::from([&offer.title, &offer.seller].into_iter().chain(&offer.brand).any(|it| mentions(it, value))),
    }
}

/// In both languages the last word says what a thing is: "long rice" is rice, and a "rice cooker" is not.
fn is_same_kind(one: &str, another: &str) -> bool {
    let [one, another] = [one, another].map(|text| flat(&tokens(text)));
    one.ends_with(&another) || another.ends_with(&one)
}

fn has_size(offer: &Offer, size: &str) -> bool {
    let size = fold(size);
    let short = if ["small", "medium", "large"].contains(&size.as_str()) { &size[..1] } else { &size };
    let variant = fold(offer.variant.as_deref().unwrap_or_default());
    variant.split([' ', ',', '/', '·']).any(|part| part == size || part == short)
        || attributes_of(offer).contains(&("size", short.into()))
        || mentions(&offer.title, &format!("{short}码"))
}
