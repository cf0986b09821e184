use std::cell::RefCell;
use std::ops::Range;

use compact_str::CompactString;
use fnv::FnvHashMap;
use rust_stemmers::{Algorithm, Stemmer};

use super::{fold, is_han};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    Word,
    Number,
    /// A run of a script that has no spaces between its words.
    Han,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Token {
    pub term: CompactString,
    pub class: Class,
    /// Its place in the folded text.
    pub span: Range<usize>,
}

impl Token {
    /// A word is one piece, and so is each Chinese character.
    pub(crate) fn pieces(&self) -> impl Iterator<Item = &str> {
        self.term.split_inclusive(|_| self.class == Class::Han)
    }
}

pub fn tokens(text: &str) -> Vec<Token> {
    tokens_of_folded(&fold(text))
}

/// Letters and digits part company, so "75g" is "75 g".
pub fn tokens_of_folded(text: &str) -> Vec<Token> {
    let mut found: Vec<Token> = Vec::new();
    let mut chars = text.char_indices().peekable();
    while let Some((start, first)) = chars.next() {
        let Some(class) = class_of(first) else {
            // A trailing plus names another model: S24+ is not S24.
            if first == '+' && found.last().is_some_and(|last| last.span.end == start && last.class != Class::Han) {
                found.push(Token { term: "plus".into(), class: Class::Word, span: start..start + 1 });
            }
            continue;
        };
        while chars.next_if(|&(at, c)| class_of(c) == Some(class) || joins(class, c, &text[at..])).is_some() {}
        let span = start..chars.peek().map_or(text.len(), |(at, _)| *at);
        found.push(Token { term: term_of(class, &text[span.clone()]), class, span });
    }
    found
}

/// The terms with nothing between them, so that spacing and punctuation make no difference.
pub fn flat(tokens: &[Token]) -> String {
    tokens.iter().map(|token| token.term.as_str()).collect()
}

/// Whether the token `at` is the x of "330ml x 8", and not of "Series X 1TB".
pub(crate) fn is_times(tokens: &[Token], at: usize) -> bool {
    let is_a = |class, token: Option<&Token>| token.is_some_and(|token| token.class == class);
    let follows_a_size = tokens[..at].iter().rev().take(2).any(|token| token.class == Class::Number);
    let leads_a_count = is_a(Class::Number, tokens.get(at + 1)) && !is_a(Class::Word, tokens.get(at + 2));
    tokens[at].term == "x" && (follows_a_size || leads_a_count)
}

fn class_of(c: char) -> Option<Class> {
    let is_kana = matches!(c, '\u{3041}'..='\u{30fa}' | 'ー');
    match c {
        '0'..='9' => Some(Class::Number),
        _ if is_han(c) || is_kana => Some(Class::Han),
        _ => c.is_alphanumeric().then_some(Class::Word),
    }
}

/// Whether the mark `c`, at the start of `rest`, stands inside a token: "1.5", "1,000", "smucker's".
fn joins(class: Class, c: char, rest: &str) -> bool {
    let digits = || rest.bytes().skip(1).take(4).take_while(u8::is_ascii_digit).count();
    match (class, c) {
        (Class::Number, '.') => digits() > 0,
        (Class::Number, ',') => digits() == 3,
        (Class::Word, '\'') => rest.as_bytes().get(1).is_some_and(u8::is_ascii_lowercase),
        _ => false,
    }
}

fn term_of(class: Class, text: &str) -> CompactString {
    match class {
        Class::Han => text.into(),
        Class::Number if text.contains('.') => text.replace(',', "").trim_end_matches('0').trim_end_matches('.').into(),
        Class::Number => text.chars().filter(|c| *c != ',').collect(),
        Class::Word => stem(text),
    }
}

/// Stemming would be most of an import's time, and listings use the same words over and over.
fn stem(word: &str) -> CompactString {
    const REMEMBERED: usize = 50_000;
    thread_local!(static STEMS: RefCell<FnvHashMap<CompactString, CompactString>> = RefCell::default());
    STEMS.with_borrow_mut(|stems| {
        if let Some(stem) = stems.get(word) {
            return stem.clone();
        }
        if stems.len() == REMEMBERED {
            stems.clear();
        }
        let stem = CompactString::from(Stemmer::create(Algorithm::English).stem(regular(&word.replace('\'', ""))));
        if word.len() <= 24 {
            stems.insert(word.into(), stem.clone());
        }
        stem
    })
}

/// Plurals that the stemmer misses, and words and units with several spellings.
fn regular(word: &str) -> &str {
    match word {
        "knives" => "knife",
        "loaves" => "loaf",
        "leaves" => "leaf",
        "halves" => "half",
        "shelves" => "shelf",
        "scarves" => "scarf",
        "mice" => "mouse",
        "teeth" => "tooth",
        "feet" => "foot",
        "children" | "childrens" => "child",
        "men" | "mens" => "man",
        "women" | "womens" => "woman",
        "lens" => "lenses",
        "yoghurt" | "yoghurts" => "yogurt",
        "flavour" | "flavours" | "flavoured" => "flavor",
        "colour" | "colours" | "coloured" => "color",
        "chilli" | "chillies" => "chili",
        "aluminium" => "aluminum",
        "grey" => "gray",
        "soya" => "soy",
        "gm" | "gram" | "grams" => "g",
        "ltr" | "litre" | "litres" | "liter" | "liters" => "l",
        "piece" | "pieces" => "pc",
        // The stemmer keeps the s of a word with no vowel: TVs, pcs.
        _ if word.len() > 2 && !word.contains(['a', 'e', 'i', 'o', 'u', 'y']) => word.strip_suffix('s').unwrap_or(word),
        _ => word,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn terms(text: &str) -> Vec<CompactString> {
        tokens(text).into_iter().map(|token| token.term).collect()
    }

    #[test]
    fn spellings_of_one_thing_have_the_same_terms() {
        let pairs = [
            ("ＵＳＢ－Ｃ　１００Ｗ", "usb c 100 w"),
            ("Häagen-Dazs™ CRÈME", "haagen dazs creme"),
            ("batteries cookies knives TVs glasses tomatoes lenses", "battery cookie knife tv glass tomato lens"),
            ("Smucker’s 1.50L", "smuckers 1.5 litres"),
            ("1,000 GM", "1000g"),
            ("衞生紙 即食麵 乾貓糧", "卫生纸 即食面 干猫粮"),
            ("Galaxy S24+", "galaxy s24 plus"),
        ];
        for (a, b) in pairs {
            assert_eq!(terms(a), terms(b));
        }
    }

    #[test]
    fn different_things_keep_different_terms() {
        for (a, b) in [("1.5L", "15L"), ("100g", "10g"), ("10.0", "1"), ("S24+", "S24"), ("wine", "win")] {
            assert_ne!(terms(a), terms(b));
        }
    }
}
