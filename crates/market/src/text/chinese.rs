use std::sync::LazyLock;

use fnv::{FnvHashMap, FnvHashSet};
use hanconv::RawDictionary;

use crate::Language;

struct Scripts {
    to_simplified: FnvHashMap<char, char>,
    simplified: FnvHashSet<char>,
}

/// Character by character, never by phrase: a word must fold the same way whatever stands beside it.
static SCRIPTS: LazyLock<Scripts> = LazyLock::new(|| {
    let chars = |(from, to): (&str, &str)| from.chars().next().zip(to.chars().next()).filter(|(from, to)| from != to);
    let mut to_simplified: FnvHashMap<_, _> = RawDictionary::TSCharacters.iter().filter_map(chars).collect();
    let simplified: FnvHashSet<_> = to_simplified.values().copied().collect();
    // Hong Kong and Taiwan write some characters their own way: 衞 for 衛.
    let regional = RawDictionary::HKVariants.inv_iter().chain(RawDictionary::TWVariants.inv_iter());
    for (variant, standard) in regional.filter_map(chars).filter(|(variant, _)| !simplified.contains(variant)) {
        let target = to_simplified.get(&standard).copied().unwrap_or(standard);
        to_simplified.entry(variant).or_insert(target);
    }
    Scripts { to_simplified, simplified }
});

pub fn is_han(c: char) -> bool {
    matches!(c, '\u{3400}'..='\u{9fff}' | '\u{f900}'..='\u{faff}' | '\u{20000}'..='\u{3134f}')
}

pub(super) fn simplify(c: char) -> char {
    SCRIPTS.to_simplified.get(&c).copied().unwrap_or(c)
}

/// The Chinese script that `text` is written in, if any of its characters tell.
pub fn script_of(text: &str) -> Option<Language> {
    let han = || text.chars().filter(|c| is_han(*c));
    let traditional = han().filter(|c| SCRIPTS.to_simplified.contains_key(c)).count();
    let simplified = han().filter(|c| SCRIPTS.simplified.contains(c)).count();
    match (traditional, simplified) {
        (0, 0) => None,
        _ if traditional >= simplified => Some(Language::Traditional),
        _ => Some(Language::Simplified),
    }
}
