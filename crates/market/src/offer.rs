use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;
use ts_rs::TS;

use crate::text::{Token, tokens};
use crate::{Country, Money, Place, UnitPrice};

/// Starts the id of a row that has none of its own.
pub(crate) const BY_LINE: &str = "line ";
/// Before the count that ends a variant.
pub(crate) const TIMES: char = '×';

/// One seller's terms for one product.
#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(optional_fields)]
pub struct Offer {
    /// The source's own id for the product.
    pub source_id: String,
    /// The same for every seller of the same product.
    pub product: String,
    pub title: String,
    /// Its size, colour, count and the like, where the title does not show them.
    pub variant: Option<String>,
    pub brand: Option<String>,
    pub seller: String,
    pub url: Option<String>,
    pub image_url: Option<String>,
    /// Absent if unknown; never 0.
    pub price: Option<Money>,
    /// The price is the low end of a range.
    pub price_is_from: bool,
    /// The price is paid at a till in Hong Kong, so there is no delivery to add there.
    pub price_is_in_store: bool,
    /// Absent if the pack's size is unknown.
    pub unit_price: Option<UnitPrice>,
    pub stock: Stock,
    /// As the shop wrote it. Absent if new or not stated.
    pub condition: Option<String>,
    /// As the shop wrote it. It is not taken off the price.
    pub promotion: Option<String>,
    /// What the shop requires to be shown with it, such as an allergen.
    pub warning: Option<String>,
    pub rating: Option<Rating>,
    /// Absent if the source says nothing of it.
    pub delivery: Option<Delivery>,
    /// From the made-up sample shop.
    pub sample: bool,
    /// The name of the catalogue or source that it came from, or `page`.
    pub source: String,
    /// The day that it was imported or looked up, as YYYY-MM-DD.
    pub date: String,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum Stock {
    InStock,
    OutOfStock,
    Preorder,
    #[default]
    Unknown,
}

/// The product's, never the seller's.
#[skip_serializing_none]
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, TS)]
#[ts(optional_fields)]
pub struct Rating {
    /// Out of 5.
    pub stars: f64,
    pub count: Option<u32>,
}

/// What a seller says of getting it to the door.
#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase", default)]
#[ts(optional_fields)]
pub struct Delivery {
    pub from: Option<Country>,
    /// The source shows prices in the shopper's currency, so that is no clue to where the seller is.
    pub is_localized: bool,
    /// Whether the price includes VAT or sales tax.
    pub includes_tax: Option<bool>,
    pub rates: Vec<ShippingRate>,
    /// How to ask the shop's cart for more.
    pub cart: Option<Cart>,
}

#[skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(optional_fields)]
pub struct ShippingRate {
    /// Absent if the seller does not say where it holds.
    pub to: Option<Place>,
    pub price: Money,
    pub is_estimate: bool,
    /// What the shop's cart adds for that address.
    pub tax: Option<Money>,
    pub fee: Option<Money>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
pub struct Cart {
    /// The shop's origin.
    pub shop: String,
    pub item: String,
}

impl Offer {
    pub fn is_same_listing(&self, other: &Self) -> bool {
        let is_same = match self.source_id.starts_with(BY_LINE) {
            // A row moves when its list is edited.
            true => {
                self.seller == other.seller
                    && (self.product == other.product || (self.title == other.title && self.is_same_variant(other)))
            }
            false => self.source_id == other.source_id,
        };
        is_same && self.source == other.source
    }

    /// Whether they agree in what a title may leave out.
    pub fn is_same_variant(&self, other: &Self) -> bool {
        self.variant == other.variant && self.condition == other.condition
    }

    /// Whether their variants give different counts or options. Sellers word one option more or less fully: "Black / 黑色".
    pub fn contradicts_variant_of(&self, other: &Self) -> bool {
        let [(ours, our_count), (theirs, their_count)] = [self, other].map(|offer| {
            let variant = offer.variant.as_deref().unwrap_or_default();
            let (options, count) = variant.rsplit_once(TIMES).unwrap_or((variant, ""));
            (tokens(options), count)
        });
        let is_within = |a: &[Token], b: &[Token]| a.iter().all(|word| b.iter().any(|it| it.term == word.term));
        our_count != their_count || !(is_within(&ours, &theirs) || is_within(&theirs, &ours))
    }

    pub fn title_and_variant(&self) -> String {
        format!("{} {}", self.title, self.variant.as_deref().unwrap_or_default())
    }

    /// One has all the other's words but a quarter.
    pub(crate) fn is_titled_like(&self, other: &Self) -> bool {
        let [a, b] = [self, other].map(|offer| tokens(&offer.title));
        let [a, b] = [&a, &b].map(|title| title.iter().flat_map(Token::pieces).collect::<Vec<_>>());
        a.iter().filter(|word| b.contains(word)).count() * 4 >= a.len().min(b.len()) * 3
    }

    /// Whether a shopper could pay a known price for it.
    pub fn is_buyable(&self) -> bool {
        self.price.is_some() && self.stock != Stock::OutOfStock
    }
}

impl Stock {
    /// The words of Google's feeds, schema.org, UCP and spreadsheets.
    pub(crate) fn parse(text: &str) -> Self {
        let word =
            crate::text::fold(text.rsplit('/').next().unwrap_or(text)).replace(|c: char| !c.is_alphanumeric(), "");
        match word.trim_start_matches("schema") {
            "instock"
            | "limitedavailability"
            | "onlineonly"
            | "instoreonly"
            | "available"
            | "yes"
            | "y"
            | "true"
            | "有货"
            | "有"
            | "是"
            | "现货" => Self::InStock,
            "outofstock" | "oos" | "soldout" | "discontinued" | "unavailable" | "no" | "n" | "false" | "缺货"
            | "无货" | "无" | "否" | "售罄" | "冇货" => Self::OutOfStock,
            // All can be ordered now and are sent later.
            "preorder" | "presale" | "backorder" | "onbackorder" | "madetoorder" | "预售" | "预订" => {
                Self::Preorder
            }
            _ => Self::Unknown,
        }
    }
}

impl Rating {
    /// Shops write 0 for "not rated".
    pub(crate) fn out_of(best: f64, value: f64, count: Option<u32>) -> Option<Self> {
        (value > 0.0 && value <= best && count != Some(0))
            .then(|| Self { stars: (value / best * 500.0).round() / 100.0, count })
    }
}

impl Delivery {
    pub(crate) fn if_any(self) -> Option<Self> {
        (self != Self::default()).then_some(self)
    }
}

impl ShippingRate {
    pub(crate) fn quoted(to: Option<Place>, price: Money) -> Self {
        Self { to, price, is_estimate: false, tax: None, fee: None }
    }
}
