//! A product as a catalogue stores it, in all its languages. Add optional fields; never rename one.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::language::Localized;
use crate::text::{Token, flat, tokens};
use crate::{Money, Stock};

/// What parts a category that is a list.
pub(crate) const LIST_MARKS: [char; 5] = ['/', '&', ',', '、', '，'];

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Listing {
    pub id: String,
    /// The key that this product has at every seller.
    pub product: String,
    /// Holds the brand.
    pub title: Localized,
    #[serde(skip_serializing_if = "Localized::is_empty")]
    pub brand: Localized,
    /// The kinds of thing that it is, in any language: "Shampoos", "洗髮露 / 洗頭水".
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub kinds: Vec<String>,
    /// Colour, material, model number and the like.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub attributes: Vec<String>,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub description: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub condition: Option<String>,
    pub quotes: Vec<Quote>,
}

/// One seller's terms.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Quote {
    pub seller: Localized,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub url: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub price: Option<Money>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sale: Option<Sale>,
    pub stock: Stock,
    #[serde(skip_serializing_if = "Localized::is_empty")]
    pub promotion: Localized,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub in_store: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Sale {
    pub price: Money,
    /// Absent if it always holds.
    pub period: Option<(Timestamp, Timestamp)>,
}

impl Listing {
    /// Every text that says what the product is. A description may also speak of other things.
    pub fn labels(&self) -> impl Iterator<Item = &str> {
        let lists = self.kinds.iter().chain(&self.attributes).chain(&self.condition).map(String::as_str);
        self.title.all().chain(self.brand.all()).chain(lists)
    }
}

impl Quote {
    /// A sale is judged when someone asks, since it may have ended after the import.
    pub fn price_at(&self, now: Timestamp) -> Option<Money> {
        let sale = self.sale.as_ref().filter(|sale| sale.period.is_none_or(|(from, to)| (from..=to).contains(&now)));
        sale.map(|sale| sale.price).or(self.price)
    }
}

/// Puts the brand before the name, unless the name has it already.
pub(crate) fn full_title(brand: &str, name: &str) -> String {
    let (brand_terms, name_terms) = (tokens(brand), tokens(name));
    let same_terms = |run: &[Token]| run.iter().zip(&brand_terms).all(|(a, b)| a.term == b.term);
    let has_brand = brand_terms.is_empty()
        || name_terms.windows(brand_terms.len()).any(same_terms)
        || (!brand.is_ascii() && flat(&name_terms).starts_with(&flat(&brand_terms)));
    if has_brand || name.is_empty() { name.into() } else { format!("{brand} {name}") }
}

/// The kinds in a category path. A parent such as "Cheese / Yoghurt" lists things that the product is
/// not, so only the last step may be a list.
pub(crate) fn kinds_in<'a>(path: impl DoubleEndedIterator<Item = &'a str>) -> impl Iterator<Item = String> {
    let mut steps = path.map(str::trim).filter(|step| !step.is_empty()).rev();
    steps.next().into_iter().chain(steps.filter(|step| !step.contains(LIST_MARKS))).map(str::to_owned)
}
