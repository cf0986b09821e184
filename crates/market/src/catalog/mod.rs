//! The user's price lists. Each is one SQLite file that is written once and then only read, so an import replaces
//! it with a rename, and never blocks or disturbs a search.

mod aliases;
mod facts;
mod import;
mod keys;
mod kind;
mod names;
mod namesake;
mod products;
mod relevance;
mod search;
mod shelf;
mod walk;
mod writer;

use std::hash::Hasher;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use errand_net::Result;
use fnv::FnvHasher;
pub use import::{ImportEvent, ImportOptions, ImportReport};
pub use names::{Name, NameKind};
use parking_lot::Mutex;
pub use products::Product;
pub(crate) use search::Batch;
pub use search::{Found, Order, Search};
use serde::{Deserialize, Serialize};
use shelf::{FORMAT_VERSION, Shelf};
use ts_rs::TS;

use crate::error::{invalid, storage};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, TS)]
#[ts(optional_fields)]
pub struct CatalogInfo {
    pub name: String,
    /// The file that it was imported from.
    pub file: String,
    /// The day of the import, as YYYY-MM-DD.
    pub date: String,
    pub offers: u64,
    /// Up to 100 of them.
    pub sellers: Vec<String>,
    /// Who must be named beside the data.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub credit: Option<String>,
}

/// Every method blocks on the disk.
pub struct Catalog {
    folder: PathBuf,
    sample: OnceLock<Mutex<Shelf>>,
    /// The names of the sources that are on.
    sources: Vec<String>,
}

impl Catalog {
    pub fn new(data_dir: &Path) -> Self {
        Self { folder: data_dir.join("catalogs"), sample: OnceLock::new(), sources: Vec::new() }
    }

    /// With any, the sample shop is gone. What one has downloaded takes the place of an import of the same name.
    pub(crate) fn with_sources(self, sources: Vec<String>) -> Self {
        Self { sources, ..self }
    }

    /// When a source's feed was last downloaded.
    pub(crate) fn downloaded(&self, source: &str) -> Option<(CatalogInfo, std::time::SystemTime)> {
        let path = self.download_path(source);
        Shelf::open(&path).ok().map(|shelf| shelf.info).zip(path.metadata().and_then(|it| it.modified()).ok())
    }

    fn download_path(&self, source: &str) -> PathBuf {
        self.folder.join("downloads").join(self.path_of(source).file_name().unwrap_or_default())
    }

    /// The imported lists, by name. With none, searches use the sample shop.
    pub fn list(&self) -> Result<Vec<CatalogInfo>> {
        Ok(self.shelves()?.into_iter().map(|shelf| shelf.info).collect())
    }

    pub fn remove(&self, name: &str) -> Result<()> {
        let path = self.path_of(name);
        std::fs::remove_file(&path).map_err(|error| match error.kind() {
            ErrorKind::NotFound => invalid(format!("There is no catalogue named {name:?}.")),
            _ => storage(&path)(error),
        })
    }

    /// A hash, so that any name is a safe file name on any system.
    fn path_of(&self, name: &str) -> PathBuf {
        let mut hasher = FnvHasher::default();
        hasher.write(name.trim().to_lowercase().as_bytes());
        self.folder.join(format!("{:016x}.db", hasher.finish()))
    }

    /// Opened afresh each time, so that another process's import is seen at once.
    fn shelves(&self) -> Result<Vec<Shelf>> {
        let entries = match std::fs::read_dir(&self.folder) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Vec::new()),
            entries => entries.map_err(storage(&self.folder))?,
        };
        let mut shelves = Vec::new();
        for entry in entries {
            let path = entry.map_err(storage(&self.folder))?.path();
            if path.extension().is_some_and(|extension| extension == "db") {
                shelves.push(open_current(&path)?);
            }
        }
        shelves.sort_by(|a, b| a.info.name.cmp(&b.info.name));
        Ok(shelves)
    }

    /// The sample stands in only while there is no list or source, and never for one that failed.
    fn with_shelves<T>(&self, read: impl FnOnce(&[Shelf]) -> Result<T>) -> Result<T> {
        let mut shelves = self.shelves()?;
        for path in self.sources.iter().map(|source| self.download_path(source)).filter(|path| path.exists()) {
            let download = open_current(&path)?;
            shelves.retain(|shelf| shelf.info.name != download.info.name);
            shelves.push(download);
        }
        if !shelves.is_empty() || !self.sources.is_empty() {
            return read(&shelves);
        }
        let sample = self.sample.get_or_init(|| Mutex::new(import::sample().expect("the sample feed is sound")));
        read(std::slice::from_ref(&sample.lock()))
    }
}

fn open_current(path: &Path) -> Result<Shelf> {
    let shelf = Shelf::open(path)?;
    if shelf.version == FORMAT_VERSION {
        return Ok(shelf);
    }
    drop(shelf);
    import::upgrade(path)
}
