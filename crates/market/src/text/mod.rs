//! How text is compared. Listings and questions go through the same steps, so that width, case, accents, plurals and
//! the Chinese script make no difference.
//!
//! Catalogues index what comes out of here. A change to it needs a new catalogue format version.

mod chinese;
mod clean;
mod fold;
pub(crate) mod goods;
mod pattern;
mod token;

pub use chinese::{is_han, script_of};
pub use clean::{site_of, web_address};
pub(crate) use clean::{start_of, tidy, words_of_html};
pub use fold::{Folded, fold};
pub use goods::asks_for_an_accessory;
pub use pattern::pattern;
pub(crate) use token::is_times;
pub use token::{Class, Token, flat, tokens, tokens_of_folded};
