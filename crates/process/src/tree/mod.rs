//! A child and all that it starts, as one thing to stop. Every method blocks.
//!
//! A `Tree` is made before its child, and outlives the host for long enough to kill it, so no exit handler is needed.

#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod platform;

pub(crate) use platform::{Tree, signal_name};
