//! The limits that are words: brands, sellers, and what to leave out.

use super::{Breach, Filter};
use crate::text::{Class, Token, flat, fold, tokens, tokens_of_folded};

/// A filter's words, ready to be checked against many listings.
pub(super) struct WordFilter {
    exclude: Vec<(String, Vec<Token>)>,
    brands: Vec<Vec<Token>>,
    sellers: Vec<Vec<Token>>,
}

impl WordFilter {
    pub fn new(filter: &Filter) -> Self {
        let phrase = |text: &String| Some(tokens(text)).filter(|phrase| !phrase.is_empty());
        Self {
            exclude: filter.exclude.iter().filter_map(|text| Some((text.clone(), phrase(text)?))).collect(),
            brands: filter.brands.iter().filter_map(phrase).collect(),
            sellers: filter.sellers.iter().filter_map(phrase).collect(),
        }
    }

    pub fn check_texts<'a>(&self, texts: impl Iterator<Item = &'a str>) -> Result<(), Breach> {
        let texts: Vec<_> = texts.take_while(|_| !self.exclude.is_empty()).map(words_of).collect();
        self.check_excluded(|phrase| texts.iter().any(|text| affirms(text, phrase)))
    }

    /// `names` are its brands, or its titles if it states none.
    pub fn check_brand<'a>(&self, names: impl Iterator<Item = &'a str>) -> Result<(), Breach> {
        let mut names = names.map(tokens);
        let is_wanted = self.brands.is_empty() || names.any(|name| self.brands.iter().any(|it| is_called(&name, it)));
        is_wanted.then_some(()).ok_or(Breach::OtherBrand)
    }

    pub fn check_seller<'a>(&self, names: impl Iterator<Item = &'a str>) -> Result<(), Breach> {
        if self.sellers.is_empty() && self.exclude.is_empty() {
            return Ok(());
        }
        let names: Vec<_> = names.map(tokens).collect();
        let is_it = |phrase: &[Token]| names.iter().any(|name| is_called(name, phrase));
        self.check_excluded(is_it)?;
        (self.sellers.is_empty() || self.sellers.iter().any(|it| is_it(it))).then_some(()).ok_or(Breach::OtherSeller)
    }

    fn check_excluded(&self, has: impl Fn(&[Token]) -> bool) -> Result<(), Breach> {
        let found = self.exclude.iter().find(|(_, phrase)| has(phrase));
        found.map_or(Ok(()), |(word, _)| Err(Breach::Excluded(word.clone())))
    }
}

/// Names are spaced every which way: PARKnSHOP, Park n Shop.
fn is_called(name: &[Token], phrase: &[Token]) -> bool {
    affirms(name, phrase) || flat(name) == flat(phrase)
}

/// Whether `text` has `phrase` as whole words, and does not deny it.
pub fn mentions(text: &str, phrase: &str) -> bool {
    let phrase = tokens(phrase);
    !phrase.is_empty() && affirms(&words_of(text), &phrase)
}

/// With a comma before a "free" that opens a phrase, and so denies nothing: "Leather - Free Engraving".
fn words_of(text: &str) -> Vec<Token> {
    let folded = fold(text);
    let mut words = tokens_of_folded(&folded);
    for at in (1..words.len().saturating_sub(1)).rev() {
        if words[at].term == "free" && words[at + 1].class == Class::Word {
            let span = words[at - 1].span.end..words[at].span.start;
            let gap = &folded[span.clone()];
            if gap.chars().count() > 1 && !gap.trim().is_empty() {
                words.insert(at, Token { term: ",".into(), class: Class::Word, span });
            }
        }
    }
    words
}

/// Whether `text` has `phrase` other than to deny it: "sugar free" and "无糖" do not affirm sugar.
fn affirms(text: &[Token], phrase: &[Token]) -> bool {
    const DENIALS: [&str; 10] =
        [" no ", " non ", " without ", " zero ", " no ad ", "无", "不含", "不加", "无添加", "不添加"];
    // Spaces mark the edges of words. Chinese has no such edges.
    let spell = |tokens: &[Token]| {
        let terms =
            tokens.iter().map(|it| if it.class == Class::Han { it.term.to_string() } else { format!(" {} ", it.term) });
        terms.collect::<String>()
    };
    let (text, phrase) = (spell(text), spell(phrase));
    text.match_indices(&phrase).any(|(at, _)| {
        let before = text[..at].replace("  ", " ");
        let is_free_of = text[at + phrase.len()..].strip_prefix(" free ").is_some_and(|rest| !takes_free(rest));
        !DENIALS.iter().any(|denial| before.ends_with(denial)) && !is_free_of
    })
}

/// Whether these stems take the "free" before them for their own, as in "free shipping".
fn takes_free(stems: &str) -> bool {
    const SENDING: [&str; 6] = ["ship", "deliveri", "postag", "post", "p", "return"];
    let stems: Vec<_> = stems.split_whitespace().take_while(|stem| ![",", "free"].contains(stem)).collect();
    match stems[..] {
        [] | ["uk", "seller" | "stock", ..] => false,
        ["uk"] | ["from" | "rang" | "stand" | "run" | "rn", ..] => true,
        ["uk", ..] => stems.iter().any(|stem| SENDING.contains(stem)),
        [next, ..] => SENDING.contains(&next),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_exclusion_takes_whole_words_and_spares_denials() {
        assert!(
            mentions("Brown SUGARS 1kg", "sugar") && mentions("雀巢咖啡", "雀巢") && mentions("Coca-Cola", "coca cola")
        );
        assert!(!mentions("Vitasoy", "Vita"));
        for text in ["Sugar Free", "No Sugar", "No Added Sugar", "Zero sugar", "Sugar Free Gift Box", "Sugar–Free"] {
            assert!(!mentions(text, "sugar"), "{text}");
        }
        for text in ["Leather FREE Shipping", "Leather Free UK Mainland Delivery", "Wallet, Leather - Free Gift"] {
            assert!(mentions(text, "leather"), "{text}");
        }
        assert!(mentions("Eggs Free Range", "egg") && mentions("Leather FREE UK", "leather"));
        assert!(!mentions("Sugar-Free UK Sweets", "sugar") && !mentions("Sugar Free UK Sweets, Free Post", "sugar"));
        for text in ["Peanuts - Free Engraving", "Peanuts, Free Gift Box", "Peanuts Free From Gluten"] {
            assert!(mentions(text, "peanuts"), "{text}");
        }
        for text in ["BPA Free Gift for Her", "BPA Free UK Seller Fast Delivery", "BPA - Free 500ml", "BPA‑Free Cup"]
        {
            assert!(!mentions(text, "bpa"), "{text}");
        }
        assert!(!mentions("無糖豆漿", "糖"));
    }
}
