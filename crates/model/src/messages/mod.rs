//! The Anthropic Messages format.

mod reply;
mod request;

pub(crate) use reply::Reader;
pub(crate) use request::{opening, write};
