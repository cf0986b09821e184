use std::sync::LazyLock;

use fnv::{FnvHashMap, FnvHashSet};

use crate::Language;

include!(concat!(env!("OUT_DIR"), "/scripts.rs"));

struct Scripts {
    to_simplified: FnvHashMap<char, char>,
    simplified: FnvHashSet<char>,
}

/// Character by character, never by phrase: a word must fold the same way whatever stands beside it.
static SCRIPTS: LazyLock<Scripts> = LazyLock::new(|| Scripts {
    to_simplified: TO_SIMPLIFIED.iter().copied().collect(),
    simplified: SIMPLIFIED.iter().copied().collect(),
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
