//! Messages, and the wire format that carries them to a model.

mod chat;
mod client;
mod failure;
mod message;
mod settings;
mod stream;

pub use chat::Prompt;
pub use client::Model;
pub use message::{Call, Completion, Message, Reasoning, Reply, ToolSpec, Usage};
pub use settings::ModelSettings;
