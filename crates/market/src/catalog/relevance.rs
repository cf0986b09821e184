//! Decides which listings are what was asked for, and how well each fits.
//!
//! A word-frequency score cannot say "nothing here is right", and "cheapest" needs that: milk chocolate must not
//! undercut milk. So every word has to match, and listings fall into grades, of which only the best is offered. The
//! grades are worked out on sets of rows, so a listing is read only if it may be shown.

use errand_net::Result;
use roaring::RoaringBitmap as Rows;

use super::keys::{Field, Key, needed};
use super::kind::{has_model_number, head_of, kind_asked_for};
use super::names::NameKind;
use super::namesake::is_namesake;
use super::shelf::Shelf;
use crate::listing::Listing;
use crate::text::goods::{FITS, names_an_accessory, scrap_in};
use crate::text::{Class, Token, flat, tokens, tokens_of_folded};

/// The fields that say what a product is. A description may also speak of other things.
pub(super) const LABELS: &[Field] = &[Field::Title, Field::Kind, Field::Detail];
pub(super) const EVERYTHING: &[Field] = &[Field::Title, Field::Kind, Field::Detail, Field::Description];

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Grade {
    /// It is for the model that was asked for: "Case for Fone 8".
    Accessory,
    /// It has the words, but may be another kind of thing: "milk" in "Milk Chocolate".
    Mentions,
    /// It has them if the last character is a word by itself, and that is its kind: 金象 + 米.
    Loose,
    /// The query is its brand: 维他奶, and not 维他 + 奶.
    TheBrand,
    /// Its title says that it is that kind of thing: "milk" in "Oat Milk 1L".
    TitledSo,
    /// Its category does: "milk" in "Fresh milk".
    FiledSo,
    /// Its category is the very word: "Butter", not "Peanut butter".
    TheCategory,
    /// The query has all the words of its title.
    Named,
    /// The query has its title, in order.
    Quoted,
}

impl Grade {
    /// Whether it says "that kind of thing". These grades depend on how each shop files its goods.
    pub fn is_kind(self) -> bool {
        (Self::TitledSo..=Self::TheCategory).contains(&self)
    }
}

pub(super) struct Query {
    /// What a listing must have.
    pub terms: Vec<Token>,
    whole: Vec<Token>,
    /// It has a model's number, and asks for no accessory.
    pub names_a_model: bool,
    asks_for_scrap: bool,
}

impl Query {
    pub fn new(folded: &str) -> Self {
        let whole = tokens_of_folded(folded);
        let names_a_model = has_model_number(&whole) && !names_an_accessory(&whole) && !FITS.is_match(folded);
        Self {
            names_a_model,
            asks_for_scrap: scrap_in(folded).is_some(),
            terms: needed(&whole).cloned().collect(),
            whole,
        }
    }

    /// A shelf's rows of the best grade that it has.
    pub fn best_in(&self, shelf: &Shelf) -> Result<Option<(Grade, Rows)>> {
        let head = head_of(&self.whole);
        let headed = |field| head.map_or(Ok(Rows::new()), |head| shelf.rows(Key::new(field, [kind_asked_for(head)])));
        let (filed, titled) = (headed(Field::FiledAs)?, headed(Field::TitledAs)?);
        let scrap = if self.asks_for_scrap { Rows::new() } else { shelf.rows(Key::SCRAP)? };
        let of_the_kind = (&filed | &titled) - &scrap;
        let labelled = shelf.rows_with_all(&self.terms, LABELS, false)? - &scrap;
        let named = self.named(shelf, &labelled)?;
        if named.is_some() {
            return Ok(named);
        }
        // A model's number says what the thing is, however a seller ends the title.
        if self.names_a_model && !labelled.is_empty() {
            let goes_with = self
                .terms
                .iter()
                .filter(|term| term.class == Class::Number)
                .map(|term| Key::new(Field::GoesWith, [term.term.as_str()]));
            let accessories = goes_with
                .chain([Key::ACCESSORY])
                .try_fold(Rows::new(), |rows, key| shelf.rows(key).map(|more| rows | more))?;
            return Ok(first_with_rows([
                (Grade::TitledSo, &labelled - (accessories - filed)),
                (Grade::Accessory, labelled),
            ]));
        }
        let among_the_kind = |fields| match of_the_kind.is_empty() {
            true => Ok(Rows::new()),
            false => shelf.rows_with_all(&self.terms, fields, true).map(|rows| rows & &of_the_kind),
        };
        let may_end_alone = self.terms.iter().any(|term| term.class == Class::Han && term.pieces().count() > 2);
        let loose = if may_end_alone { among_the_kind(LABELS)? - &labelled } else { Rows::new() };
        // A description may add qualities, but it does not say what the thing is: "fits any laptop".
        let fitting = (among_the_kind(EVERYTHING)? | &labelled) - &loose;

        // Categories outrank titles only for a query that could be one. Otherwise the other words have narrowed it.
        let is_one_word = matches!(&self.terms[..], [only] if only.pieces().count() <= 2);
        let (category, filed) = match is_one_word {
            true => (shelf.rows(Key::new(Field::Category, [self.terms[0].term.as_str()]))?, filed),
            false => (Rows::new(), shelf.rows_with_all(&self.terms, &[Field::Kind], false)? & &of_the_kind),
        };
        let kinds = [(Grade::TheCategory, &category), (Grade::FiledSo, &filed), (Grade::TitledSo, &of_the_kind)];
        if let Some((grade, rows)) = first_with_rows(kinds.map(|(grade, rows)| (grade, rows & &fitting))) {
            // A listing with no category cannot be marked down for it.
            return Ok(Some((grade, rows | (shelf.rows(Key::UNFILED)? & titled & fitting))));
        }
        let mentions = match head.filter(|head| is_namesake(head)) {
            Some(head) => labelled & shelf.rows(Key::new(Field::Subject, [head.term.as_str()]))?,
            None => labelled,
        };
        let branded = shelf.rows(Key::of_name(NameKind::Brand, &self.terms))? & &mentions;
        Ok(first_with_rows([(Grade::TheBrand, branded), (Grade::Loose, loose), (Grade::Mentions, mentions)]))
    }

    /// The rows whose title is the query and no more.
    fn named(&self, shelf: &Shelf, labelled: &Rows) -> Result<Option<(Grade, Rows)>> {
        let (whole, mut found) = (flat(&self.whole), [(Grade::Quoted, Rows::new()), (Grade::Named, Rows::new())]);
        for row in labelled {
            if usize::from(shelf.facts(row)?.needed_bytes) > whole.len() {
                continue;
            }
            let listing = shelf.listing(row)?;
            for title in listing.title.all().map(tokens) {
                // A title as plain as "Kettle" names no one product.
                let is_specific = !listing.brand.is_empty() || title.len() >= 4;
                let with_brand = || listing.brand.all().flat_map(tokens).chain(title.clone()).collect::<Vec<_>>();
                if is_specific && covers(&self.whole, &title) && covers(&with_brand(), &self.terms) {
                    found[usize::from(!whole.contains(&flat(&title)))].1.insert(row);
                }
            }
        }
        Ok(first_with_rows(found))
    }

    pub fn has_brand_of(&self, listing: &Listing) -> bool {
        listing.brand.all().map(tokens).any(|brand| covers(&brand, &self.terms) || covers(&self.whole, &brand))
    }

    /// Orders the listings of one grade: most terms in the title first, then neighbours that stay neighbours, then the
    /// title with least else in it. Higher is better.
    pub fn score(&self, listing: &Listing) -> usize {
        let score = |title: Vec<Token>| {
            let text = flat(&title);
            let in_title = self.terms.iter().filter(|term| covers(&title, std::slice::from_ref(term))).count();
            let in_order = self.terms.windows(2).filter(|pair| text.contains(&flat(pair))).count();
            score_of(in_title, in_order, text.len())
        };
        listing.title.all().map(tokens).map(score).max().unwrap_or(0)
    }

    /// The score of a title that has its terms in the best order.
    pub fn best_score(&self, in_title: usize, title_bytes: u8) -> usize {
        score_of(in_title, in_title.saturating_sub(1), title_bytes.into())
    }
}

fn score_of(in_title: usize, in_order: usize, title_bytes: usize) -> usize {
    in_title * 1_000_000 + in_order * 10_000 + 9_999usize.saturating_sub(title_bytes)
}

fn first_with_rows<const N: usize>(grades: [(Grade, Rows); N]) -> Option<(Grade, Rows)> {
    grades.into_iter().find(|(_, rows)| !rows.is_empty())
}

/// Whether `text` has every word and character of `phrase`, in any order.
fn covers(text: &[Token], phrase: &[Token]) -> bool {
    needed(phrase).flat_map(Token::pieces).all(|piece| text.iter().flat_map(Token::pieces).any(|it| it == piece))
}

impl Shelf {
    /// Chinese has no spaces to split on, so each character must be found beside one of its neighbours: 嘉顿蛋糕 finds
    /// "嘉顿 孖宝蛋糕", but 咖啡机 does not find "有机咖啡". With `last_may_stand_alone`, a run's last need not be.
    pub(super) fn rows_with_all(&self, terms: &[Token], fields: &[Field], last_may_stand_alone: bool) -> Result<Rows> {
        let in_any = |key: &dyn Fn(Field) -> Key| -> Result<Rows> {
            fields.iter().try_fold(Rows::new(), |rows, field| Ok(rows | self.rows(key(*field))?))
        };
        let mut left: Option<Rows> = None;
        let mut is_any_left = |rows: Rows| {
            let rows = left.take().into_iter().fold(rows, |rows, left| rows & left);
            !left.insert(rows).is_empty()
        };
        for term in terms {
            let pieces: Vec<_> = term.pieces().collect();
            let mut with_the_one_before = Rows::new();
            for (at, piece) in pieces.iter().copied().enumerate() {
                let with_the_next = match pieces.get(at + 1) {
                    Some(next) => in_any(&|field| Key::new(field, [piece, next]))?,
                    None if at == 0 || (last_may_stand_alone && at > 1) => in_any(&|field| Key::new(field, [piece]))?,
                    None => Rows::new(),
                };
                if !is_any_left(with_the_one_before | &with_the_next) {
                    return Ok(Rows::new());
                }
                with_the_one_before = with_the_next;
            }
        }
        // What was written as one, such as "75g" or "XM5", must stand together.
        let is_one =
            |pair: &&[Token]| pair[0].span.end == pair[1].span.start && pair.iter().all(|it| it.class != Class::Han);
        for pair in terms.windows(2).filter(is_one) {
            is_any_left(in_any(&|field| Key::of_pair(field, pair))?);
        }
        Ok(left.unwrap_or_default())
    }
}
