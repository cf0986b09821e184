use std::path::{Path, PathBuf};

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The user can mend this, and the message says how.
    #[error("{0}")]
    Input(String),
    #[error("Could not use {}.", path.display())]
    Storage { path: PathBuf, source: Box<dyn std::error::Error + Send + Sync> },
}

impl Error {
    pub(crate) fn storage<E: Into<Box<dyn std::error::Error + Send + Sync>>>(path: &Path) -> impl Fn(E) -> Self {
        move |source| Self::Storage { path: path.into(), source: source.into() }
    }
}
