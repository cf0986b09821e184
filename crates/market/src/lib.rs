//! Money, offers, sources, the catalogue, matching and landed cost. It knows nothing of agents or models.

mod cart;
mod catalog;
mod cost;
mod error;
mod feed;
mod filter;
mod json;
mod language;
mod listing;
mod look_again;
mod market;
mod matching;
mod money;
mod off_thread;
mod offer;
mod pack;
mod page;
mod page_offer;
mod place;
mod settings;
mod sources;
mod store;
pub mod text;
mod watch;

pub use catalog::{
    Catalog, CatalogInfo, Found, ImportEvent, ImportOptions, ImportReport, Name, NameKind, Order, Product, Search,
};
pub use cost::{Certainty, Cost, Line, LineKind, Pricing, Rank, Taxes, TotalIs};
pub use error::Fault;
pub use feed::{BadRow, Encoding, FileOptions, check_file_size};
pub use filter::{Breach, Budget, Condition, Filter, LeftOut, Miss, UnitCap, mentions};
pub use language::Language;
pub use market::Market;
pub use matching::{Described, attributes_of, group_products};
pub use money::{Amount, Currency, DecimalMark, Money, Rates, Unit, amounts, price_in};
pub use off_thread::off_thread;
pub use offer::{Cart, Delivery, Offer, Rating, ShippingRate, Stock};
pub use pack::{Per, UnitPrice};
pub use place::{Country, Place};
pub use settings::{MarketSettings, SourceInfo, SourceSettings};
pub use sources::{SourceFailure, SourceKind, WebPage, detect_shop};
pub use store::Store;
pub use watch::{Alert, Checked, PricePoint, Watch};
