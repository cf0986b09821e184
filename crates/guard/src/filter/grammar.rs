//! Reads `rules.txt`, whose first lines give its notation.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use super::tokens::{self, Listen, Token};

pub(super) static GRAMMAR: LazyLock<Grammar> = LazyLock::new(|| Grammar::read(include_str!("rules.txt")));

#[derive(Default)]
pub(super) struct Grammar {
    /// Each phrase, and each beginning of one, by its key.
    pub phrases: FxHashMap<u64, Phrase>,
    /// The steps of every rule, each rule's in order.
    pub steps: Vec<Step>,
    /// For each kind of phrase, the steps that wait for one, last first.
    pub steps_of_kind: Vec<Vec<usize>>,
}

/// Packed, since a `u128`'s alignment would make the table half as large again.
#[derive(Clone, Copy, Default)]
#[repr(C, packed)]
pub(super) struct Phrase {
    /// One bit for each kind that it is.
    pub kinds: u128,
    pub goes_on: bool,
}

pub(super) struct Step {
    /// How far it may be from the step before. A rule's first step has none.
    pub gap: Option<u64>,
    pub opens_clause: bool,
    pub reach: Option<Reach>,
}

/// How much a rule removes, set on its last step.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Reach {
    Match,
    Sentence,
}

/// The key of a phrase with one more token. An empty phrase's is 0.
pub(super) fn extended(key: u64, token: u64) -> u64 {
    (key.rotate_left(29) ^ token).wrapping_mul(0x9e37_79b9_7f4a_7c15)
}

impl Token {
    /// What stands for it in a key, and its width in a gap.
    pub(super) fn value(self) -> Option<(u64, u64)> {
        match self {
            Self::Word(hash) => Some((hash, 2)),
            Self::Han(code) => Some((u64::MAX << 16 | u64::from(code), 1)),
            Self::Sign(sign) => Some((u64::MAX << 32 | u64::from(sign), 0)),
            _ => None,
        }
    }
}

impl Listen for Vec<u64> {
    fn hear(&mut self, token: Token, _: Range<usize>) {
        self.extend(token.value().map(|(value, _)| value));
    }
}

impl Grammar {
    fn read(source: &str) -> Self {
        let (mut grammar, mut kinds, mut kind) = (Self::default(), HashMap::new(), 0);
        for line in source.lines().filter(|line| !line.is_empty() && !line.starts_with("//")) {
            if let Some(phrases) = line.strip_prefix("  ") {
                phrases.split(';').for_each(|pattern| grammar.add_phrases(kind, pattern, vec![0]));
            } else if let Some(name) = line.strip_suffix(':') {
                kind = grammar.steps_of_kind.len();
                kinds.insert(name, kind);
                grammar.steps_of_kind.push(Vec::new());
            } else {
                grammar.add_rule(line, &kinds);
            }
        }
        grammar.steps_of_kind.iter_mut().for_each(|steps| steps.reverse());
        grammar
    }

    /// Adds each way of reading `pattern`, after each of the phrases that `keys` stand for.
    fn add_phrases(&mut self, kind: usize, pattern: &str, mut keys: Vec<u64>) {
        let mut values = Vec::new();
        for (at, piece) in pattern.split(['{', '}']).enumerate() {
            let before = std::mem::take(&mut keys);
            for choice in piece.split(|c| c == '/' && at % 2 == 1) {
                values.clear();
                tokens::read(choice, &mut values);
                keys.extend(before.iter().map(|key| {
                    values.iter().fold(*key, |key, value| {
                        self.phrases.entry(key).or_default().goes_on = true;
                        extended(key, *value)
                    })
                }));
            }
        }
        keys.into_iter().for_each(|key| self.phrases.entry(key).or_default().kinds |= 1 << kind);
    }

    fn add_rule(&mut self, line: &str, kinds: &HashMap<&str, usize>) {
        let (rule, reach) = line.strip_suffix(" !").map_or((line, Reach::Sentence), |rule| (rule, Reach::Match));
        let (mut words, mut gap) = (rule.split(' ').peekable(), None);
        while let Some(word) = words.next() {
            let (names, opens_clause) = word.strip_prefix('^').map_or((word, false), |names| (names, true));
            names.split('/').for_each(|name| self.steps_of_kind[kinds[name]].push(self.steps.len()));
            self.steps.push(Step { gap, opens_clause, reach: words.peek().is_none().then_some(reach) });
            gap = words.next().map(|gap| gap.parse().expect("the rules are fixed, and tested"));
        }
    }
}
