//! Messages, the three wire formats that carry them to a model, and what a call costs.

mod asking;
mod chat;
mod client;
mod dialect;
mod draft;
mod failure;
mod items;
mod message;
mod messages;
mod preset;
mod price;
mod prompt;
mod responses;
mod server;
mod settings;
mod stream;

pub use asking::Asking;
pub use chat::Choices;
pub use client::{Model, Progress};
pub use dialect::Api;
pub use draft::Draft;
pub use items::json_size_of;
pub use message::{Call, Message, Part, Reasoning, Reply, ToolSpec, Usage};
pub use preset::{LOCAL_PROVIDER, Profile, ProviderInfo, providers};
pub use price::{CostSource, Price, Quote, Tariff, Usd};
pub use prompt::{Mark, Prompt};
pub use server::{Lease, Server};
pub use settings::{LiteModel, ModelSettings};
