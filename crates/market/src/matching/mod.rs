//! Whether two sellers' listings are one product. A wrong yes quotes a price for something else, so any sign of a
//! difference wins, and doubt is a no.

mod codes;
mod traits;

use codes::{Codes, Link};
use compact_str::CompactString;
use traits::Traits;

use crate::Language;
use crate::listing::{Listing, Quote};
use crate::text::goods::FITS;
use crate::text::{Class, Token, flat, fold, is_times, start_of, tokens, tokens_of_folded};

/// A seller's model number is near the start of its description, and those of other products further on.
const DESCRIPTION_BYTES: usize = 80;
/// Stems that tell no product from another.
const FILLER: &str = "a an and the of with for in by to new brand genuin origin offici uk us free sim unlock pack pc 0";

/// What is compared, worked out once for each listing.
pub(crate) struct Identity {
    key: String,
    title: String,
    condition: String,
    brand: String,
    sellers: Vec<String>,
    /// Its stated options, apart from colours.
    variant: Vec<String>,
    /// Its title's words, and pairs of Chinese characters, apart from sizes. Sorted.
    words: Vec<CompactString>,
    /// The s of "8s".
    suffixes: Vec<CompactString>,
    /// Its words before "for", if it has one.
    subject: Option<Vec<CompactString>>,
    codes: Codes,
    traits: Traits,
}

impl Identity {
    pub fn of(listing: &Listing) -> Self {
        let plain = |text: &str| flat(&tokens(text));
        let title = fold(&format!("{} {}", listing.title.get(Language::English), listing.variant.join(" ")));
        let description = fold(start_of(&listing.description, DESCRIPTION_BYTES));
        let codes = Codes::of(&title, listing.model.as_deref(), &description);
        let title = codes.blank_in(&title).replace(['"', '”'], " inch ").replace("′′", " inch ");
        let terms = tokens_of_folded(&title);
        let traits = Traits::of(&title, &terms, &tokens_of_folded(&description), listing.multipack);
        let telling = terms.iter().enumerate().filter(|(at, _)| !is_times(&terms, *at)).map(|(_, term)| term);
        let telling = telling.filter(|it| !traits.is_size(it) && !FILLER.split(' ').any(|word| word == it.term));
        let mut words = Vec::new();
        for token in telling {
            let pieces: Vec<_> = token.pieces().collect();
            match token.class == Class::Han && pieces.len() > 1 {
                true => words.extend(pieces.windows(2).map(|pair| CompactString::from(pair.concat()))),
                false => words.push(token.term.clone()),
            }
        }
        words.sort_unstable();
        words.dedup();
        let is_suffixed = |pair: &&[Token]| {
            pair[0].class == Class::Number && pair[0].span.end == pair[1].span.start && !traits.is_size(&pair[1])
        };
        Self {
            key: listing.product.clone(),
            title: listing.title.get(Language::English).into(),
            condition: plain(listing.condition.as_deref().unwrap_or_default()),
            brand: plain(listing.brand.get(Language::English)),
            sellers: listing.quotes.iter().map(|quote| quote.seller.get(Language::English).into()).collect(),
            variant: listing
                .variant
                .iter()
                .map(|it| tokens(it))
                .filter(|it| !Traits::names_a_colour(it))
                .map(|it| flat(&it))
                .collect(),
            subject: FITS
                .find(&title)
                .map(|fits| tokens_of_folded(&title[..fits.start()]).into_iter().map(|it| it.term).collect()),
            codes,
            suffixes: terms.windows(2).filter(is_suffixed).map(|pair| pair[1].term.clone()).collect(),
            words,
            traits,
        }
    }

    /// Words that another seller's listing of it is likely to have.
    pub fn search_words(&self) -> String {
        self.codes.main().map_or_else(|| self.words.join(" "), str::to_owned)
    }

    /// Sellers put a can's barcode on the case too, and one model number on every capacity.
    fn shares_key_with(&self, other: &Self) -> bool {
        self.key == other.key && !self.traits.is_other_amount(&other.traits)
    }

    fn is_same(&self, other: &Self) -> bool {
        if self.contradicts(other) || self.is_for(other) || other.is_for(self) {
            return false;
        }
        let shared = self.words.iter().filter(|word| other.words.binary_search(word).is_ok()).count();
        let (fewer, more) = if self.words.len() <= other.words.len() { (self, other) } else { (other, self) };
        let is_alike =
            shared == more.words.len() && shared > 1 && self.codes.main().is_some() == other.codes.main().is_some();
        if self.sellers.iter().any(|seller| other.sellers.contains(seller)) && !is_alike {
            return false;
        }
        let colours = [self, other].map(|it| it.traits.colours);
        match self.codes.link(&other.codes, colours) {
            Link::Rivals => false,
            link if self.traits.is_other_line(&other.traits, link != Link::None) => false,
            Link::Long => {
                shared > 0 || [self, other].iter().any(|it| it.codes.main().is_some_and(|code| code.len() >= 7))
            }
            Link::Short => {
                shared > 0
                    && shared * 3 >= fewer.words.len()
                    && !(self.has_own_number(other) && other.has_own_number(self))
            }
            Link::None if !self.traits.states_as_much_as(&other.traits) => false,
            // One more word makes another food, such as "salted". On a numbered model it only describes it.
            Link::None if self.traits.is_measured() || !fewer.words.iter().any(|word| is_number(word)) => is_alike,
            Link::None => {
                shared == fewer.words.len()
                    && shared >= 3
                    && !more.has_own_number(fewer)
                    && more.suffixes.iter().all(|word| fewer.words.contains(word))
            }
        }
    }

    fn contradicts(&self, other: &Self) -> bool {
        // Two barcodes, or two codes of one register, are two products.
        let register = |it: &Self| ["gtin:", "pricewatch:"].into_iter().find(|name| it.key.starts_with(name));
        let are_other_brands = self.brand.is_ascii() == other.brand.is_ascii()
            && !self.brand.contains(&other.brand)
            && !other.brand.contains(&self.brand);
        (register(self).is_some() && register(self) == register(other))
            || self.condition != other.condition
            || are_other_brands
            || !(self.variant.iter().all(|it| other.variant.contains(it))
                || other.variant.iter().all(|it| self.variant.contains(it)))
            || self.traits.contradicts(&other.traits)
    }

    /// Whether it may be something for `other`: "Headband for …".
    fn is_for(&self, other: &Self) -> bool {
        let is_unlike = |subject: &Vec<_>| {
            subject.iter().filter(|word| other.words.contains(word)).count() * 3 <= subject.len()
                && !subject.last().is_some_and(|head| other.words.contains(head))
        };
        other.subject.is_none() && self.subject.as_ref().is_some_and(is_unlike)
    }

    fn has_own_number(&self, other: &Self) -> bool {
        self.words.iter().any(|word| {
            is_number(word) && word.len() < 5 && !word.contains('.') && other.words.binary_search(word).is_err()
        })
    }
}

fn is_number(word: &str) -> bool {
    word.starts_with(|c: char| c.is_ascii_digit())
}

/// Listings of one product.
pub(crate) struct Group(Vec<Identity>);

impl Group {
    pub fn first(&self) -> &Identity {
        &self.0[0]
    }

    /// A quick yes, for a listing that is worded as one of its own.
    pub fn has_twin_of(&self, listing: &Listing) -> bool {
        self.0
            .iter()
            .any(|member| member.key == listing.product && member.title == listing.title.get(Language::English))
    }

    fn shares_key_with(&self, newcomer: &Identity) -> bool {
        self.0.iter().any(|member| member.shares_key_with(newcomer))
    }

    /// A listing that names no colour may match a black and a white one. It must not join them.
    pub fn takes(&self, newcomer: &Identity) -> bool {
        self.shares_key_with(newcomer)
            || (self.first().is_same(newcomer) && !self.0.iter().any(|member| member.contradicts(newcomer)))
    }

    pub fn add(&mut self, newcomer: Identity) {
        self.0.push(newcomer);
    }
}

/// A listing, as far as matching reads it.
#[derive(Clone, Copy, Debug, Default)]
pub struct Described<'a> {
    pub title: &'a str,
    pub brand: &'a str,
    pub description: &'a str,
    pub seller: &'a str,
}

/// For each listing, the number of its product, as a search would group them.
pub fn group_products(listings: &[Described]) -> Vec<usize> {
    let mut groups: Vec<Group> = Vec::new();
    let place = |&Described { title, brand, description, seller }| {
        let quotes = vec![Quote { seller: seller.into(), ..Quote::default() }];
        let listing = Listing {
            title: title.into(),
            brand: brand.into(),
            description: description.into(),
            quotes,
            ..Listing::default()
        };
        place_in(&mut groups, Identity::of(&listing.received().unwrap_or_default()))
    };
    listings.iter().map(place).collect()
}

/// What its title and variant state, such as `("colour", "red")`, `("size", "m")` or `("gb", "256")`.
pub fn attributes_of(offer: &crate::Offer) -> Vec<(&'static str, String)> {
    let (title, variant) = (offer.title.as_str().into(), offer.variant.iter().cloned().collect());
    Identity::of(&Listing { title, variant, ..Listing::default() }).traits.named()
}

/// The number of the first group that takes it, or of a new one.
pub(crate) fn place_in(groups: &mut Vec<Group>, identity: Identity) -> usize {
    let by_key = groups.iter().position(|group| group.shares_key_with(&identity));
    let number = by_key.or_else(|| groups.iter().position(|group| group.takes(&identity))).unwrap_or(groups.len());
    groups.resize_with(groups.len().max(number + 1), || Group(Vec::new()));
    groups[number].add(identity);
    number
}

#[cfg(test)]
mod tests;
