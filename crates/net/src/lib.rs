//! The one HTTP client, the error classes that every crate above shares, and what to do about passing faults.

mod bounded;
mod breaker;
mod client;
mod error;
mod fetch;
mod retry;

pub use bounded::{read_body, read_text, read_text_file};
pub use breaker::{Breaker, BreakerStatus, Permit};
pub use client::{Http, is_loopback, transport_error};
pub use error::{Error, ErrorCode, Result};
pub use retry::{backoff, retry_after_ms, retry_wait};
