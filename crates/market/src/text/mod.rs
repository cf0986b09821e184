//! How text is compared. Listings and questions go through the same steps, so that width, case, accents, plurals and
//! the Chinese script make no difference.
//!
//! Catalogues store what comes out of here. A change to it needs a new catalogue format version.

mod chinese;
mod fold;
mod token;

pub use chinese::{is_han, script_of};
pub use fold::{Folded, fold};
pub use token::{Class, Token, flat, tokens, tokens_of_folded};
