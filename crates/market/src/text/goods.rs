//! What a title says that the thing is not: not new, or not the product but something that goes with it.

use std::sync::LazyLock;

use fnv::FnvHashSet;
use regex::Regex;

use super::{Class, Token, pattern, tokens};

/// Stems of what is sold to go with a product, under its name or number.
pub(crate) const ACCESSORIES: &str = "case cover sleev protector skin strap charger batteri cabl adapt pad earpad cushion filter \
    refill cartridg mount stand holder dock remot bag warranti bundl headband replac spare control 壳 膜 套 支架 滤芯 配件";

/// What follows is another product.
pub(crate) static FITS: LazyLock<Regex> = LazyLock::new(|| pattern(r"\b(?:for|fits|compatible|replaces)\b|适用|兼容"));
static SCRAP: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"\b(?:empty box|box only|for parts|not working|spares or repairs?|faulty|dummy phone)\b|空盒|模型机")
});
static WORN: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"\b(?:refurbished|renewed|pre-? ?owned|second[ -]?hand|open[ -]box|used(?: (?:for|in|with|as|to|by|on)\b)?)\b|二手|翻新",
    )
});

/// The words of `folded` that say that it does not work, or is only its box.
pub(crate) fn scrap_in(folded: &str) -> Option<&str> {
    SCRAP.find(folded).map(|found| found.as_str())
}

/// Those that say that it is not new.
pub(crate) fn wear_in(folded: &str) -> Option<&str> {
    WORN.find(folded).map(|found| found.as_str()).filter(|words| !words.starts_with("used "))
}

/// A title less what comes with the thing: "Camera with case" is a camera.
pub(crate) fn without_extras<'a>(folded: &str, title: &'a [Token]) -> &'a [Token] {
    static EXTRAS: LazyLock<Regex> = LazyLock::new(|| pattern(r" (?:with |w ?/|and |& |\+ |includ)"));
    let end = EXTRAS.find(folded).map_or(folded.len(), |found| found.start());
    &title[..title.partition_point(|token| token.span.start < end)]
}

/// In a question, looser words will do than in a title, and Chinese ones need not end a run.
pub fn asks_for_an_accessory(words: &str) -> bool {
    let stems = ACCESSORIES.split_whitespace().chain(["part", "accessori", "充电", "补充", "替换"]);
    tokens(words).iter().any(|word| {
        stems.clone().any(|stem| if word.class == Class::Han { word.term.contains(stem) } else { word.term == stem })
    })
}

pub(crate) fn names_an_accessory(words: &[Token]) -> bool {
    static STEMS: LazyLock<FnvHashSet<&str>> = LazyLock::new(|| ACCESSORIES.split_whitespace().collect());
    words.iter().any(|word| match word.class {
        Class::Han => STEMS.iter().any(|stem| !stem.is_ascii() && word.term.ends_with(stem)),
        _ => STEMS.contains(word.term.as_str()),
    })
}
