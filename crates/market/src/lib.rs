//! Money, offers, feeds and the catalogue. It knows nothing of agents or models.

mod catalog;
mod error;
mod feed;
mod filter;
mod language;
mod listing;
mod money;
mod offer;
pub mod text;

pub use catalog::{
    Catalog, CatalogInfo, Found, ImportEvent, ImportOptions, ImportReport, Name, NameKind, Order, Product, Search,
};
pub use error::{Error, Result};
pub use feed::BadRow;
pub use filter::{Budget, Filter, LeftOut};
pub use language::Language;
pub use money::{Currency, Money, Unit, parse_amount};
pub use offer::{Offer, Stock, sort_cheapest_first};
