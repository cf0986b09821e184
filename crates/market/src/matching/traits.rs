//! What a title says that sets a product apart from its siblings: size, capacity, colour, edition.

use std::ops::Range;

use compact_str::CompactString;

use crate::pack::{Pack, Per};
use crate::text::goods::{ACCESSORIES, without_extras};
use crate::text::{Class, Token};

/// Stems and characters, then the letters that stand for the colour in a model number.
const COLOURS: [(&str, &str); 13] = [
    ("black 黑", "b bk bl blk k bb black"),
    ("white 白", "w wh wht wt ww white"),
    ("silver stainless 银", "s sl sv sil slv ss st silver"),
    ("gray graphit charcoal titanium 灰", "g gr gy gry h t gray grey"),
    ("red 红", "r rd red"),
    ("blue navi 蓝", "b bl blu l blue"),
    ("green 绿", "g gr gn grn green"),
    ("pink rose 粉红 粉色", "p pk pnk pink"),
    ("gold 金色", "g gd gld n gold"),
    ("purpl violet plum 紫", "p pr pur v"),
    ("yellow 黄色", "y yl yel"),
    ("brown espresso bronz 棕", "br brn t"),
    ("orang 橙色", "o or org d"),
];
const COLOUR_NAMES: &str = "black white silver grey red blue green pink gold purple yellow brown orange";
/// Stems that make another model of one line.
const EDITIONS: &str = "pro max plus ultra mini lite se xl xs xr fe ti super air slim zero diet decaf ii iii iv upgrad \
    dual mac academ educ advanc edit kit";
/// Stems that make another product, even under the same model number.
const SETS: &str = "cellular bare";
/// Stems of units, and the one that each counts as.
const UNITS: [(&str, &str); 17] = [
    ("gb", "gb"),
    ("tb", "gb"),
    ("mb", "mb"),
    ("mah", "mah"),
    ("inch", "inch"),
    ("寸", "inch"),
    ("英寸", "inch"),
    ("mm", "mm"),
    ("cm", "cm"),
    ("m", "m"),
    ("ft", "ft"),
    ("w", "w"),
    ("watt", "w"),
    ("user", "user"),
    ("cu", "cu"),
    ("mp", "mp"),
    ("megapixel", "mp"),
];
const PACK_UNITS: &str = "g kg ml cl l oz lb pack pk pc ct count can bottl roll x 克 毫升 升 公斤 千克 公升";

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Colours(u64);

impl Colours {
    pub fn is_written(self, letters: &str) -> bool {
        (0..)
            .zip(COLOURS)
            .any(|(bit, (_, codes))| self.0 >> bit & 1 == 1 && codes.split(' ').any(|code| code == letters))
    }
}

pub(super) struct Traits {
    pack: Pack,
    /// Units, and how many of each.
    capacities: Vec<(&'static str, CompactString)>,
    sizes: Vec<Range<usize>>,
    pub colours: Colours,
    editions: u64,
    /// Those that follow a number, as in "4060 Ti".
    numbered_editions: u64,
    /// Those that it is, and those that it speaks of.
    accessories: u64,
    accessories_mentioned: u64,
    sets: u64,
    /// A camera with no lens.
    is_body: bool,
    /// "Console + Game".
    has_extras: bool,
}

/// A bit for each entry of `lists` that the title has.
fn bits_of<'a>(lists: impl Iterator<Item = &'a str>, title: &[Token]) -> u64 {
    let has = |word: &str| title.iter().any(|it| it.term == word || (it.class == Class::Han && it.term.contains(word)));
    (0..).zip(lists).filter(|(_, words)| words.split(' ').any(has)).map(|(bit, _)| 1 << bit).sum()
}

fn colours_in(text: &[Token]) -> Colours {
    Colours(bits_of(COLOURS.iter().map(|(words, _)| *words), text))
}

/// The size of a garment or a shoe.
fn fitting_in(folded: &str, title: &[Token]) -> Option<CompactString> {
    let named = title.windows(2).find(|pair| match pair[0].term.as_str() {
        "size" | "尺码" => pair[1].term.len() <= 4 && !["us", "uk", "eu"].contains(&pair[1].term.as_str()),
        system => ["us", "uk", "eu"].contains(&system) && pair[1].class == Class::Number && pair[1].term.len() <= 4,
    });
    let is_letter = |pair: &&[Token]| {
        "xs s m l xl xxl small medium larg".split(' ').any(|size| pair[1].term == size)
            && pair[0].class != Class::Number
            && folded[..pair[1].span.start].ends_with([' ', '('])
    };
    let size = &named.or(title.windows(2).next_back().filter(is_letter))?[1].term;
    Some(if ["small", "medium", "larg"].contains(&size.as_str()) { size[..1].into() } else { size.clone() })
}

impl Traits {
    pub fn of(folded: &str, title: &[Token], description: &[Token], multipack: Option<u32>) -> Self {
        let (mut capacities, mut sizes) = (Vec::new(), Vec::new());
        for pair in title.windows(2).filter(|pair| pair[0].class == Class::Number) {
            let is_in_a_code = folded[..pair[0].span.start].ends_with(|c: char| c.is_ascii_alphabetic() && c != 'x')
                || folded[pair[1].span.end..].starts_with(|c: char| c.is_ascii_digit() && pair[1].term != "x");
            let unit = UNITS.iter().find(|(stem, _)| pair[1].term == *stem).filter(|_| !is_in_a_code);
            if let Some((stem, unit)) = unit {
                capacities.push((
                    *unit,
                    match *unit {
                        _ if *stem == "tb" => pair[0].term.clone() + "000",
                        // Sellers round these.
                        "mp" | "cu" | "inch" => pair[0].term.split('.').take(1).collect(),
                        _ => pair[0].term.clone(),
                    },
                ));
            }
            if unit.is_some()
                || (!is_in_a_code
                    && pair[0].term.len() <= if pair[1].term == "x" { 2 } else { 4 }
                    && PACK_UNITS.split(' ').any(|stem| pair[1].term == stem))
            {
                sizes.push(pair[0].span.start..pair[1].span.end);
            }
        }
        let is_count = |pair: &&[Token]| ["x", "of"].contains(&pair[0].term.as_str()) && pair[1].class == Class::Number;
        let mut pack = Pack::read(folded, None);
        if pack.pieces.is_some() {
            sizes.extend(title.windows(2).filter(is_count).map(|pair| pair[1].span.clone()));
        }
        pack.pieces = multipack.or(pack.pieces);
        let after_numbers: Vec<_> =
            title.windows(2).filter(|pair| pair[0].class == Class::Number).map(|pair| pair[1].clone()).collect();
        capacities.extend(fitting_in(folded, title).map(|size| ("size", size)));
        let subject = without_extras(folded, title);
        Self {
            colours: colours_in(if Self::names_a_colour(title) { title } else { description }),
            editions: bits_of(EDITIONS.split(' '), title),
            numbered_editions: bits_of(EDITIONS.split(' '), &after_numbers),
            accessories: bits_of(ACCESSORIES.split_whitespace(), subject),
            sets: bits_of(SETS.split(' '), title),
            is_body: title.iter().any(|token| token.term == "bodi"),
            accessories_mentioned: bits_of(ACCESSORIES.split_whitespace(), &[title, description].concat()),
            has_extras: folded.contains(" + "),
            pack,
            capacities,
            sizes,
        }
    }

    /// Each one's kind and value.
    pub fn named(&self) -> Vec<(&'static str, String)> {
        let colours = (0..).zip(COLOUR_NAMES.split(' ')).filter(|(bit, _)| self.colours.0 >> bit & 1 == 1);
        let content = self.pack.measures.first().map(|it| ("content", format!("{} {}", it.amount.normalize(), it.per)));
        let capacities = self.capacities.iter().map(|(unit, value)| (*unit, value.to_string()));
        let pieces = self.pack.pieces.map(|pieces| ("pieces", pieces.to_string()));
        colours.map(|(_, name)| ("colour", name.into())).chain(content).chain(pieces).chain(capacities).collect()
    }

    pub fn names_a_colour(text: &[Token]) -> bool {
        colours_in(text) != Colours(0)
    }

    pub fn is_size(&self, token: &Token) -> bool {
        self.sizes.iter().any(|size| size.contains(&token.span.start))
    }

    /// Sold by weight or volume.
    pub fn is_measured(&self) -> bool {
        !self.pack.measures.is_empty()
    }

    pub fn contradicts(&self, other: &Self) -> bool {
        let (ours, theirs) = (self.colours.0, other.colours.0);
        let has_own_lens = |one: &Self, another: &Self| another.is_body && !one.is_body && one.has_own(another, "mm");
        (ours != 0 && theirs != 0 && ours & theirs == 0)
            || self.sets != other.sets
            || has_own_lens(self, other)
            || has_own_lens(other, self)
            || self.is_other_amount(other)
    }

    pub fn is_other_amount(&self, other: &Self) -> bool {
        self.pack.differs_from(&other.pack)
            || self.capacities.iter().any(|(unit, _)| self.has_own(other, unit) && other.has_own(self, unit))
    }

    fn has_own(&self, other: &Self, unit: &str) -> bool {
        self.capacities.iter().any(|it| it.0 == unit && !other.capacities.contains(it))
    }

    /// One is another edition, or something that goes with the other. A shared model number outweighs a word that one
    /// seller left out, but a case for a camera still has the camera's number.
    pub fn is_other_line(&self, other: &Self, shares_a_number: bool) -> bool {
        let goes_with = |one: &Self, another: &Self| {
            one.accessories != 0 && another.accessories == 0 && one.accessories & another.accessories_mentioned == 0
        };
        goes_with(self, other)
            || goes_with(other, self)
            || self.has_own_edition(other, shares_a_number)
            || other.has_own_edition(self, shares_a_number)
    }

    fn has_own_edition(&self, other: &Self, must_follow_a_number: bool) -> bool {
        (if must_follow_a_number { self.numbered_editions } else { self.editions }) & !other.editions != 0
    }

    /// With no model number to go by, a size that only one of them gives may not be the other's.
    pub fn states_as_much_as(&self, other: &Self) -> bool {
        let has_storage = |it: &Self| it.capacities.iter().any(|(unit, _)| *unit == "gb");
        let is_in = |it: &Self, per| it.pack.measures.iter().any(|measure| measure.per == per);
        [Per::Kg, Per::L].into_iter().all(|per| is_in(self, per) == is_in(other, per))
            && has_storage(self) == has_storage(other)
            && self.has_extras == other.has_extras
    }
}
