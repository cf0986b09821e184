//! Finds the titles, brands and sellers that a text quotes. "Best Buy" and "No Added Sugar" read like a shopper's
//! own words, and only the catalogue knows that they are not.

use std::hash::Hasher;
use std::ops::Range;

use errand_net::Result;
use fnv::FnvHasher;

use super::Catalog;
use super::keys::{Field, Key};
use crate::text::{Class, Token, fold, tokens_of_folded};

/// The longest name that is looked for, in words and Chinese characters.
const MAX_PIECES: usize = 64;
const MAX_CATEGORY_PIECES: usize = 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NameKind {
    Title = 1,
    Brand = 2,
    Seller = 3,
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
        let spans = runs_in(folded, MAX_PIECES, FnvHasher::default);
        let mut names = Vec::new();
        self.with_shelves(|shelves| {
            for shelf in shelves {
                // Rows with no seller are put under the catalogue's name, which may be any word: tea.csv.
                let own_name = fold(&shelf.info.name);
                for (key, span, pieces) in &spans {
                    let known = shelf.kinds_of(*key)?;
                    let kinds = [NameKind::Title, NameKind::Brand, NameKind::Seller].into_iter();
                    let kinds = kinds.filter(|kind| known.contains(&(*kind as u8)));
                    let kinds = kinds.filter(|kind| *kind != NameKind::Seller || folded[span.clone()] != own_name);
                    names.extend(kinds.map(|kind| Name { kind, span: span.clone(), pieces: *pieces }));
                }
            }
            Ok(())
        })?;
        names.sort_by_key(|name| std::cmp::Reverse(name.span.len()));
        Ok(names)
    }

    /// Where `folded` has the whole name of a category, longest first.
    pub fn categories_in(&self, folded: &str) -> Result<Vec<Range<usize>>> {
        let mut spans = Vec::new();
        self.with_shelves(|shelves| {
            for (key, span, _) in runs_in(folded, MAX_CATEGORY_PIECES, || Key::start(Field::Category)) {
                for shelf in shelves {
                    if !shelf.rows(key)?.is_empty() {
                        spans.push(span.clone());
                    }
                }
            }
            Ok(())
        })?;
        spans.sort_by_key(|span| std::cmp::Reverse(span.len()));
        Ok(spans)
    }
}

/// The key, place and length of every run of up to `most` pieces.
fn runs_in(folded: &str, most: usize, start: impl Fn() -> FnvHasher) -> Vec<(Key, Range<usize>, usize)> {
    let tokens = tokens_of_folded(folded);
    let pieces: Vec<_> = tokens.iter().flat_map(pieces).collect();
    let mut runs = Vec::new();
    for (first, (_, opening)) in pieces.iter().enumerate() {
        let mut hasher = start();
        for (before, (term, closing)) in pieces[first..].iter().take(most).enumerate() {
            hasher.write(term.as_bytes());
            runs.push((Key::finish(&hasher), opening.start..closing.end, before + 1));
        }
    }
    runs
}

/// A name may start or end at any Chinese character, but not inside a word.
fn pieces(token: &Token) -> impl Iterator<Item = (&str, Range<usize>)> {
    let mut start = token.span.start;
    token.pieces().map(move |piece| {
        let end = if token.class == Class::Han { start + piece.len() } else { token.span.end };
        (piece, std::mem::replace(&mut start, end)..end)
    })
}
