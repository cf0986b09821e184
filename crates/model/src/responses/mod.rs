//! The OpenAI Responses format, with nothing stored at the provider.

mod reply;
mod request;

pub(crate) use reply::Reader;
pub(crate) use request::{opening, write};
