//! What a listing is indexed under. A change here needs a new catalogue format version.

use std::hash::Hasher;

use fnv::FnvHasher;

use super::kind::{first_phrase, head_of, is_called, kind_endings, without_codes};
use super::names::NameKind;
use super::namesake::{Subject, is_namesake, subjects_of};
use crate::listing::{LIST_MARKS, Listing};
use crate::text::goods::{FITS, names_an_accessory, scrap_in, without_extras};
use crate::text::{Class, Token, fold, is_times, tokens, tokens_of_folded};

/// Words that a listing need not have.
const JOINERS: [&str; 10] = ["and", "or", "the", "of", "with", "for", "in", "by", "to", "an"];

#[derive(Clone, Copy)]
pub(super) enum Field {
    Title,
    Kind,
    /// The brand, colour, model number and the like.
    Detail,
    Description,
    Seller,
    /// The word that says what it is, by its category and by its title.
    FiledAs,
    TitledAs,
    /// A whole category.
    Category,
    /// A thing that other goods are named after, if it may be that thing itself.
    Subject,
    Product,
    /// A word of the title that comes only after "for".
    GoesWith,
}

/// 48 bits of a hash. The lowest two are a [`NameKind`], or 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Key(pub u64);

impl Key {
    pub const BITS: u32 = 48;
    /// It has no category.
    pub const UNFILED: Self = Self(0);
    /// Its title names something that goes with a product, such as a case.
    pub const ACCESSORY: Self = Self(4);
    /// It does not work, or is only the box.
    pub const SCRAP: Self = Self(8);

    pub fn new<'a>(field: Field, parts: impl IntoIterator<Item = &'a str>) -> Self {
        let mut hasher = Self::start(field);
        parts.into_iter().for_each(|part| hasher.write(part.as_bytes()));
        Self::finish(&hasher)
    }

    pub fn start(field: Field) -> FnvHasher {
        let mut hasher = FnvHasher::default();
        hasher.write_u8(field as u8);
        hasher
    }

    /// Folded in half, since FNV mixes upwards only.
    pub fn finish(hasher: &FnvHasher) -> Self {
        let hash = hasher.finish();
        Self((hash ^ hash >> 32) << 2 & ((1 << Self::BITS) - 1))
    }

    /// Spacing and punctuation make no difference to a name.
    pub fn of_name<'a>(kind: NameKind, terms: impl IntoIterator<Item = &'a Token>) -> Self {
        let mut hasher = FnvHasher::default();
        terms.into_iter().for_each(|token| hasher.write(token.term.as_bytes()));
        Self(Self::finish(&hasher).0 | kind as u64)
    }

    /// Two terms that stand together, as in "75g" or "XM5".
    pub fn of_pair(field: Field, pair: &[Token]) -> Self {
        Self::new(field, [pair[0].term.as_str(), " ", &pair[1].term])
    }
}

pub(super) fn needed(phrase: &[Token]) -> impl Iterator<Item = &Token> {
    let is_needed = |(at, token): &(usize, &Token)| !JOINERS.contains(&token.term.as_str()) && !is_times(phrase, *at);
    phrase.iter().enumerate().filter(is_needed).map(|(_, token)| token)
}

/// The length of a title's distinct words. A shorter query cannot have them all.
fn needed_bytes(title: &[Token]) -> usize {
    let mut pieces: Vec<_> = needed(title).flat_map(Token::pieces).collect();
    pieces.sort_unstable();
    pieces.dedup();
    pieces.iter().map(|piece| piece.len()).sum()
}

pub(super) struct Entry {
    pub keys: Vec<Key>,
    /// Of its shortest title.
    pub title_bytes: u8,
    /// See [`needed_bytes`].
    pub needed_bytes: u8,
}

impl Entry {
    pub fn of(listing: &Listing) -> Self {
        let mut entry = Self { keys: Vec::with_capacity(64), title_bytes: u8::MAX, needed_bytes: u8::MAX };
        let brands: Vec<_> = listing.brand.all().map(tokens).collect();
        let categories: Vec<Vec<_>> =
            listing.kinds.iter().map(|it| it.split(LIST_MARKS).map(tokens).collect()).collect();
        let heads = categories.iter().flatten().filter_map(|name| head_of(name));
        let filed_as: Vec<_> = heads.filter(|head| !is_namesake(head)).map(|head| head.term.as_str()).collect();
        for title in listing.title.all() {
            entry.add_title(&fold(title), &brands, &filed_as);
        }
        categories.iter().for_each(|names| entry.add_category(names));
        entry.keys.extend(listing.kinds.is_empty().then_some(Key::UNFILED));
        entry.keys.extend(listing.condition.as_ref().filter(|it| scrap_in(&fold(it)).is_some()).map(|_| Key::SCRAP));
        listing.details().for_each(|detail| entry.add_text(Field::Detail, &tokens(detail)));
        entry.add_text(Field::Description, &tokens(&listing.description));
        entry.keys.extend(brands.iter().map(|brand| Key::of_name(NameKind::Brand, brand)));
        for seller in listing.quotes.iter().flat_map(|quote| quote.seller.all()).map(tokens) {
            entry.add_text(Field::Seller, &seller);
            // "惠康 Wellcome" is also called by either half.
            let halves = seller.chunk_by(|a, b| (a.class == Class::Han) == (b.class == Class::Han));
            entry.keys.extend(halves.chain([&seller[..]]).map(|name| Key::of_name(NameKind::Seller, name)));
        }
        entry.keys.push(Key::new(Field::Product, [listing.product.as_str()]));
        entry
    }

    fn add_title(&mut self, folded: &str, brands: &[Vec<Token>], filed_as: &[&str]) {
        let title = tokens_of_folded(folded);
        self.add_text(Field::Title, &title);
        let words = without_codes(folded, &title);
        self.add_head(Field::TitledAs, head_of(first_phrase(folded, &words)));
        for Subject { name, is_certain } in subjects_of(folded, &words, filed_as) {
            self.keys.push(Key::new(Field::Subject, [name]));
            self.keys.extend(is_certain.then(|| Key::new(Field::TitledAs, [name])));
        }
        self.keys.push(Key::of_name(NameKind::Title, &title));
        self.keys.extend(names_an_accessory(without_extras(folded, &title)).then_some(Key::ACCESSORY));
        let (own, others) = title.split_at(
            FITS.find(folded).map_or(title.len(), |fits| title.partition_point(|it| it.span.start < fits.end())),
        );
        let others = others.iter().filter(|word| own.iter().all(|it| it.term != word.term));
        self.keys.extend(others.map(|word| Key::new(Field::GoesWith, [word.term.as_str()])));
        // People leave the brand out, or give it in the other language.
        let after = |brand: &Vec<Token>| {
            let mut pieces = title.iter().flat_map(Token::pieces);
            brand.iter().flat_map(Token::pieces).all(|piece| pieces.next() == Some(piece)).then_some(pieces)
        };
        if let Some(rest) = brands.iter().find_map(after) {
            let mut hasher = FnvHasher::default();
            rest.for_each(|piece| hasher.write(piece.as_bytes()));
            self.keys.push(Key(Key::finish(&hasher).0 | NameKind::Title as u64));
        }
        let capped = |bytes: usize| u8::try_from(bytes).unwrap_or(u8::MAX);
        self.title_bytes = self.title_bytes.min(capped(title.iter().map(|token| token.term.len()).sum()));
        self.needed_bytes = self.needed_bytes.min(capped(needed_bytes(&title)));
    }

    fn add_category(&mut self, names: &[Vec<Token>]) {
        for name in names {
            self.add_text(Field::Kind, name);
            self.add_head(Field::FiledAs, head_of(name));
            if is_called(names, name) {
                self.keys.push(Key::new(Field::Category, name.iter().map(|token| token.term.as_str())));
            }
        }
    }

    fn add_head(&mut self, field: Field, head: Option<&Token>) {
        self.keys.extend(head.into_iter().flat_map(kind_endings).map(|ending| Key::new(field, [ending])));
    }

    /// Chinese is indexed by the character and by the pair, even across a space.
    fn add_text(&mut self, field: Field, text: &[Token]) {
        let mut last_character = None;
        for token in text {
            for piece in token.pieces() {
                self.keys.push(Key::new(field, [piece]));
                let character = (token.class == Class::Han).then_some(piece);
                let pair = std::mem::replace(&mut last_character, character).zip(character);
                self.keys.extend(pair.map(|(first, second)| Key::new(field, [first, second])));
            }
        }
        let could_be_one = |pair: &&[Token]| {
            pair.iter().all(|it| it.class != Class::Han) && (pair[0].class != pair[1].class || pair[1].term == "plus")
        };
        self.keys.extend(text.windows(2).filter(could_be_one).map(|pair| Key::of_pair(field, pair)));
    }
}
