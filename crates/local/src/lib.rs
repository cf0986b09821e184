//! Models on this computer: their files, the program that runs them, and other servers that are running already.

mod download;
mod hub;
mod library;
mod nearby;
mod sidecar;
mod transfer;

pub use hub::{Remote, locate};
pub use library::{Installed, Library};
pub use nearby::{NearbyServer, nearby_servers};
pub use sidecar::{InferSettings, Sidecar};
