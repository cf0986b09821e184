//! Which of a phrase's words says what kind of thing it names.

use std::borrow::Cow;
use std::sync::LazyLock;

use fnv::FnvHashSet;

use crate::text::{Class, Token, flat, is_han};

/// Stems of what follows a number in a size.
const UNITS: [&str; 18] =
    ["g", "kg", "mg", "ml", "l", "oz", "lb", "pc", "pack", "roll", "sheet", "cm", "mm", "inch", "w", "x", "gb", "tb"];
/// Stems of what marketplace sellers put after the product's name.
static TRAILERS: LazyLock<FnvHashSet<&str>> = LazyLock::new(|| {
    "x black white gray silver blue red pink green stainless steel cordless wireless new use seal refurbish"
        .split(' ')
        .collect()
});

/// Its last word, before any "for …", size or colour.
pub(super) fn head_of(phrase: &[Token]) -> Option<&Token> {
    let mut phrase = before_preposition(phrase);
    loop {
        let is_unit = |token: &Token| {
            UNITS.contains(&token.term.as_str()) || (token.class == Class::Han && token.term.len() <= 6)
        };
        phrase = match phrase {
            [rest @ .., last] if last.class == Class::Number => rest,
            [rest @ .., last] if !rest.is_empty() && TRAILERS.contains(last.term.as_str()) => rest,
            [rest @ .., number, unit] if number.class == Class::Number && is_unit(unit) => rest,
            _ => return phrase.last(),
        };
    }
}

fn before_preposition(phrase: &[Token]) -> &[Token] {
    let tail = phrase.iter().skip(1).position(|token| ["for", "with", "in"].contains(&token.term.as_str()));
    &phrase[..tail.map_or(phrase.len(), |at| at + 1)]
}

/// A number's unit, a colour or the like.
pub(super) fn is_trailer(previous: &Token, word: &Token) -> bool {
    (previous.class == Class::Number && UNITS.contains(&word.term.as_str())) || TRAILERS.contains(word.term.as_str())
}

/// Whether it has a number that is no size or count.
pub(super) fn has_model_number(phrase: &[Token]) -> bool {
    let is_unit = |token: &Token| UNITS.contains(&token.term.as_str()) || token.class == Class::Han;
    let is_it = |at: usize| {
        phrase[at].class == Class::Number
            && phrase[at - 1].term != "x"
            && phrase.get(at + 1).is_none_or(|next| !is_unit(next) || next.term.len() > 6)
    };
    (1..phrase.len()).any(is_it)
}

/// A title less its codes that start with letters, such as "HD9350" and "WH-1000XM5": those letters are no word.
pub(super) fn without_codes<'a>(folded: &str, title: &'a [Token]) -> Cow<'a, [Token]> {
    let are_joined = |a: &Token, b: &Token| {
        a.class != Class::Han && b.class != Class::Han && matches!(&folded[a.span.end..b.span.start], "" | "-" | "/")
    };
    let is_code = |run: &[Token]| match run {
        // "Rice5kg"
        [_, _, unit, ..] if UNITS.contains(&unit.term.as_str()) => false,
        [letters, number, ..] => {
            letters.class == Class::Word && letters.span.len() <= 4 && number.class == Class::Number
        }
        _ => false,
    };
    let runs = || title.chunk_by(are_joined);
    match runs().any(is_code) {
        true => runs().filter(|run| !is_code(run)).flatten().cloned().collect(),
        false => title.into(),
    }
}

pub(super) fn first_phrase<'a>(folded: &str, title: &'a [Token]) -> &'a [Token] {
    before_preposition(before_mark(folded, title))
}

/// What follows a dash, bracket or comma in a title is a flavour or a variant.
pub(super) fn before_mark<'a>(folded: &str, title: &'a [Token]) -> &'a [Token] {
    let is_mark = |&(at, c): &(usize, char)| match c {
        '(' | '|' => true,
        ',' => {
            !(folded[..at].ends_with(|c: char| c.is_ascii_digit())
                && folded[at + 1..].starts_with(|c: char| c.is_ascii_digit()))
        }
        '-' | '–' => folded[at + c.len_utf8()..].starts_with(' '),
        _ => false,
    };
    let start = title.first().map_or(0, |first| first.span.start);
    let mut marks = folded[start..].char_indices().map(|(at, c)| (start + at, c)).filter(is_mark);
    let end = marks.next().map_or(folded.len(), |(at, _)| at);
    &title[..title.partition_point(|token| token.span.start < end)]
}

/// A word stands for its own kind. In Chinese the kind is at the end of a run, in its last character or last two:
/// 香米 and 白米 are both 米.
pub(super) fn kind_endings(head: &Token) -> impl Iterator<Item = &str> {
    let endings = head.term.char_indices().rev().take(2).map(|(at, _)| &head.term[at..]);
    let is_word = head.class != Class::Han;
    endings.filter(move |_| !is_word).chain(is_word.then_some(head.term.as_str()))
}

/// The ending that a listing's head must have. One character is enough after a word, as in 金象米, but 牛奶 is not 豆奶.
pub(super) fn kind_asked_for(head: &Token) -> &str {
    let is_whole = head.class != Class::Han || head.term.chars().count() == 2;
    kind_endings(head).next().filter(|_| !is_whole).unwrap_or(&head.term)
}

/// A category that is a list may give one thing several names, which then share a word or a character: "衛生紙 / 廁紙".
/// Otherwise it lumps things together, and none of them is its name: "Congee / Noodles".
pub(super) fn is_called(category: &[Vec<Token>], name: &[Token]) -> bool {
    if category.len() == 1 {
        return true;
    }
    let name = flat(name);
    let others: Vec<_> = category.iter().map(|other| flat(other)).filter(|other| *other != name).collect();
    let is_akin = |other: &String| other.contains(&name) || name.chars().any(|c| is_han(c) && other.contains(c));
    others.is_empty() || others.iter().any(is_akin)
}
