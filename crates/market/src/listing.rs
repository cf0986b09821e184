//! A product as a catalogue stores it, in all its languages. Add optional fields; never rename one.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use crate::language::Localized;
use crate::offer::TIMES;
use crate::pack::{Content, Pack};
use crate::text::goods::{scrap_in, wear_in};
use crate::text::{Token, flat, fold, start_of, tidy, tokens};
use crate::{Delivery, Language, Money, Offer, Rating, Stock, UnitPrice};

pub(crate) const MAX_TITLE_BYTES: usize = 2000;
/// Only a description's start is searched.
pub(crate) const DESCRIPTION_BYTES: usize = 1000;

/// What parts a category that is a list.
pub(crate) const LIST_MARKS: [char; 5] = ['/', '&', ',', '、', '，'];

#[skip_serializing_none]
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
    /// Material, pattern and the like.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub attributes: Vec<String>,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub description: String,
    pub condition: Option<String>,
    pub barcode: Option<String>,
    /// The maker's part number.
    pub model: Option<String>,
    /// The colour, size and the like that tell it from its siblings.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub variant: Vec<String>,
    /// Where the seller states it apart from the title.
    pub content: Option<Content>,
    /// How many of the thing the seller has bundled, where the title may not say.
    pub multipack: Option<u32>,
    pub image: Option<String>,
    pub rating: Option<Rating>,
    pub quotes: Vec<Quote>,
}

/// One seller's terms.
#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Quote {
    pub seller: Localized,
    pub url: Option<String>,
    pub price: Option<Money>,
    pub sale: Option<Sale>,
    pub stock: Stock,
    #[serde(skip_serializing_if = "Localized::is_empty")]
    pub promotion: Localized,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub in_store: bool,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_from: bool,
    /// The seller's own figure, which ours never replaces.
    pub unit_price: Option<UnitPrice>,
    pub warning: Option<String>,
    pub delivery: Option<Delivery>,
}

/// Where listings came from, and when.
#[derive(Clone, Debug, Default)]
pub(crate) struct Origin {
    pub source: String,
    pub date: String,
    pub is_sample: bool,
}

impl Origin {
    pub fn today(source: &str) -> Self {
        Self { source: source.into(), date: jiff::ZonedDateTime::now().date().to_string(), is_sample: false }
    }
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
        self.title.all().chain(self.kinds.iter().map(String::as_str)).chain(self.details())
    }

    /// Its labels, apart from its titles and kinds.
    pub fn details(&self) -> impl Iterator<Item = &str> {
        let single = [&self.condition, &self.barcode, &self.model].into_iter().flatten();
        self.brand.all().chain(self.attributes.iter().chain(&self.variant).chain(single).map(String::as_str))
    }

    /// A listing that a source or a page gave, with its texts cut to size and its key made. `None` with no title.
    pub fn received(mut self) -> Option<Self> {
        let cut = |text: &mut String, bytes| *text = tidy(start_of(text, bytes));
        cut(&mut self.brand.en, 100);
        cut(&mut self.title.en, 500);
        cut(&mut self.description, DESCRIPTION_BYTES);
        self.title.en = full_title(&self.brand.en, &self.title.en);
        for list in [&mut self.kinds, &mut self.attributes, &mut self.variant] {
            list.truncate(20);
        }
        let lists = self.kinds.iter_mut().chain(&mut self.attributes).chain(&mut self.variant);
        lists.chain([&mut self.id]).chain(&mut self.condition).chain(&mut self.model).for_each(|text| cut(text, 200));
        for quote in &mut self.quotes {
            cut(&mut quote.seller.en, 100);
            quote.warning.iter_mut().chain([&mut quote.promotion.en]).for_each(|text| cut(text, 1000));
        }
        (!self.title.is_empty()).then(|| self.keyed())
    }

    /// Gives it its key: by barcode, else by brand and model number, else by title. Another size, colour or condition
    /// is another product.
    pub fn keyed(mut self) -> Self {
        self.condition
            .take_if(|condition| ["", "new", "brand new", "全新", "新品"].contains(&fold(condition).as_str()));
        let title = fold(self.title.get(Language::English));
        let stated = self.condition.take();
        self.condition = scrap_in(&title).map(Into::into).or(stated).or_else(|| wear_in(&title).map(Into::into));
        self.barcode.iter_mut().for_each(|code| code.retain(|c| !" -,.'\u{a0}".contains(c)));
        // A spreadsheet turns a barcode into 4.00638E+12, which many products would share.
        let is_barcode = |code: &str| {
            code.bytes().all(|it| it.is_ascii_digit()) && (6..=14).contains(&code.trim_start_matches('0').len())
        };
        self.barcode.take_if(|code| !is_barcode(code));
        // Without a digit it is a placeholder, such as "does not apply".
        self.model.take_if(|model| !model.contains(|c| matches!(c, '1'..='9')));
        let plain = |text: &str| flat(&tokens(text));
        let variant = || self.variant.iter().map(|it| plain(it)).collect::<Vec<_>>().join(":");
        let identity = match (&self.barcode, &self.model) {
            (Some(code), _) => format!("gtin:{}", code.trim_start_matches('0')),
            (_, Some(model)) if !self.brand.is_empty() => {
                format!("mpn:{}:{}:{}", plain(self.brand.get(Language::English)), plain(model), variant())
            }
            _ => format!("title:{}:{}", plain(self.title.get(Language::English)), variant()),
        };
        let multipack = self.multipack.map(|count| count.to_string()).unwrap_or_default();
        let condition = plain(self.condition.as_deref().unwrap_or_default());
        self.product = format!("{identity}:{condition}:{multipack}").trim_end_matches(':').into();
        self
    }

    /// With no unit price, which takes longer to work out than most offers deserve. See [`Self::add_unit_price`].
    pub fn offer(&self, quote: &Quote, origin: &Origin, language: Language) -> Offer {
        let text = |text: &Localized| Some(text.get(language)).filter(|text| !text.is_empty()).map(Into::into);
        Offer {
            source_id: self.id.clone(),
            product: self.product.clone(),
            title: self.title.get(language).into(),
            variant: self.variant_beyond(self.title.get(language), self.multipack),
            brand: text(&self.brand),
            seller: quote.seller.get(language).into(),
            url: quote.url.clone(),
            image_url: self.image.clone(),
            price: quote.price_at(Timestamp::now()),
            price_is_from: quote.is_from,
            price_is_in_store: quote.in_store,
            unit_price: quote.unit_price,
            stock: quote.stock,
            condition: self.condition.clone(),
            promotion: text(&quote.promotion),
            warning: quote.warning.clone(),
            rating: self.rating,
            delivery: quote.delivery.clone(),
            sample: origin.is_sample,
            source: origin.source.clone(),
            date: origin.date.clone(),
        }
    }

    /// The options, and the count, that `title` does not show.
    fn variant_beyond(&self, title: &str, multipack: Option<u32>) -> Option<String> {
        // "Men's Shirt" does not show size S.
        let joins = |c: char| c.is_ascii_alphanumeric() || "'’".contains(c);
        let is_shown = |option: &str| {
            let mut found = title.match_indices(option);
            found.any(|(at, _)| !title[..at].ends_with(joins) && !title[at + option.len()..].starts_with(joins))
        };
        let options = self.variant.iter().filter(|option| !is_shown(option));
        let count = multipack.filter(|count| Pack::read(title, None).pieces != Some(*count));
        let unseen: Vec<_> = options.cloned().chain(count.map(|count| format!("{TIMES}{count}"))).collect();
        (!unseen.is_empty()).then(|| unseen.join(", "))
    }

    /// Fills in the unit price of one of its offers. A range's low end may be for another size, so it gets none.
    pub fn add_unit_price(&self, offer: &mut Offer) {
        let Some(price) = offer.price.filter(|_| offer.unit_price.is_none() && !offer.price_is_from) else { return };
        let titled = || {
            let packs = self.title.all().map(|title| {
                Pack::read(&format!("{title} {}", self.variant_beyond(title, None).unwrap_or_default()), price.currency)
            });
            Pack::content_among(packs, self.multipack)
        };
        offer.unit_price = self.content.or_else(titled).and_then(|content| content.unit_price(price));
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
