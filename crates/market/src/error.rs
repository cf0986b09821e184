use std::path::Path;

use errand_net::{Error, ErrorCode};

pub type Fault = Box<dyn std::error::Error + Send + Sync>;

/// The user can mend this, and the message says how.
pub(crate) fn invalid(message: impl Into<String>) -> Error {
    Error::new(ErrorCode::InvalidInput, message)
}

pub(crate) fn storage<E: Into<Fault>>(path: &Path) -> impl Fn(E) -> Error {
    move |cause| Error::new(ErrorCode::Storage, format!("Could not use {}.", path.display())).caused_by(&*cause.into())
}
