//! The OpenAI Chat Completions format, as its many compatible servers speak it.

mod reply;
mod request;

pub(crate) use reply::ReplyBuilder;
pub use request::Prompt;

#[cfg(test)]
mod tests;
