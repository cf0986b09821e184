//! The OpenAI Chat Completions format, as its many compatible servers speak it.

mod held;
mod reply;
mod request;

pub use held::Choices;
pub(crate) use held::{Reader as HeldReader, opening as held_opening, write as write_held};
pub(crate) use reply::Reader;
pub(crate) use request::{opening, write};

#[cfg(test)]
mod tests;
