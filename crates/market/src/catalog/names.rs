//! Finds the titles, brands and sellers that a text quotes. "Best Buy" and "No Added Sugar" read like a shopper's
//! own words, and only the catalogue knows that they are not.

use std::hash::Hasher;
use std::ops::Range;

use fnv::FnvHasher;

use super::Catalog;
use crate::Result;
use crate::listing::Listing;
use crate::text::{Class, Token, flat, fold, tokens, tokens_of_folded};

/// The longest name that is looked for, in words and Chinese characters.
const MAX_PIECES: usize = 64;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NameKind {
    Title = 1,
    Brand = 2,
    Seller = 4,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Name {
    pub kind: NameKind,
    /// Its place in the folded text.
    pub span: Range<usize>,
    /// Its length in words and Chinese characters.
    pub pieces: usize,
}

impl Catalog {
    /// Every known name in `folded`, overlapping ones too, longest first.
    pub fn names_in(&self, folded: &str) -> Result<Vec<Name>> {
        let tokens = tokens_of_folded(folded);
        let pieces: Vec<_> = tokens.iter().flat_map(pieces).collect();
        let mut spans = Vec::new();
        for (first, (_, opening)) in pieces.iter().enumerate() {
            let mut hasher = FnvHasher::default();
            for (before, (term, closing)) in pieces[first..].iter().take(MAX_PIECES).enumerate() {
                hasher.write(term.as_bytes());
                spans.push((hasher.finish() as i64, opening.start..closing.end, before + 1));
            }
        }
        let mut names = Vec::new();
        self.with_shelves(|shelves| {
            for shelf in shelves {
                // Rows with no seller are put under the catalogue's name, which may be any word: tea.csv.
                let own_name = fold(&shelf.info.name);
                for (bits, (_, span, pieces)) in shelf.name_kinds(spans.iter().map(|it| it.0))?.into_iter().zip(&spans)
                {
                    let kinds = [NameKind::Title, NameKind::Brand, NameKind::Seller].into_iter();
                    let kinds = kinds.filter(|kind| bits & *kind as u8 != 0);
                    let kinds = kinds.filter(|kind| *kind != NameKind::Seller || folded[span.clone()] != own_name);
                    names.extend(kinds.map(|kind| Name { kind, span: span.clone(), pieces: *pieces }));
                }
            }
            Ok(())
        })?;
        names.sort_by_key(|name| std::cmp::Reverse(name.span.len()));
        Ok(names)
    }
}

/// A name may start or end at any Chinese character, but not inside a word.
fn pieces(token: &Token) -> impl Iterator<Item = (&str, Range<usize>)> {
    let mut start = token.span.start;
    token.term.split_inclusive(|_| token.class == Class::Han).map(move |piece| {
        let end = if token.class == Class::Han { start + piece.len() } else { token.span.end };
        (piece, std::mem::replace(&mut start, end)..end)
    })
}

pub(super) fn names_of(listing: &Listing) -> Vec<(i64, NameKind)> {
    let plain = |text: &str| flat(&tokens(text));
    let brands: Vec<_> = listing.brand.all().map(plain).collect();
    let mut names = Vec::new();
    let mut add = |name: &str, kind| {
        let mut hasher = FnvHasher::default();
        hasher.write(name.as_bytes());
        names.push((hasher.finish() as i64, kind));
    };
    for title in listing.title.all().map(plain) {
        add(&title, NameKind::Title);
        // People leave the brand out, or give it in the other language.
        brands.iter().filter_map(|brand| title.strip_prefix(brand)).take(1).for_each(|name| add(name, NameKind::Title));
    }
    brands.iter().for_each(|brand| add(brand, NameKind::Brand));
    for seller in listing.quotes.iter().flat_map(|quote| quote.seller.all()).map(tokens) {
        // "惠康 Wellcome" is also called by either half.
        let halves = seller.chunk_by(|a, b| (a.class == Class::Han) == (b.class == Class::Han));
        halves.chain([&seller[..]]).for_each(|name| add(&flat(name), NameKind::Seller));
    }
    names.sort_unstable_by_key(|(hash, kind)| (*hash, *kind as u8));
    names.dedup();
    names
}
