//! The OpenAI Chat Completions format, as its many compatible servers speak it.

mod reply;
mod request;

pub(crate) use reply::Reader;
pub(crate) use request::{opening, write};

#[cfg(test)]
mod tests;
