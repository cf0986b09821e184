//! The one HTTP client, and the error classes that every crate above shares.

mod client;
mod error;

pub use client::{client_for, is_loopback, transport_error};
pub use error::{Error, ErrorCode, Result};
