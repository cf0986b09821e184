//! Price lists from a screen.

use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use errand_market::{CatalogInfo, FileOptions, ImportEvent, ImportOptions, off_thread};
use errand_net::{Error, ErrorCode, Result};
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use tempfile::TempDir;
use ts_rs::TS;

use crate::Errand;

const LISTED_FAULTS: usize = 5;

/// Holds the latest file that a page has sent, so that it can be imported again with other options.
pub(crate) type Upload = Arc<Mutex<Option<TempDir>>>;

/// The options are those of `errand catalog import`.
#[derive(Debug, Deserialize, TS)]
#[serde(deny_unknown_fields)]
#[ts(optional_fields)]
pub struct Import {
    pub path: PathBuf,
    pub name: Option<String>,
    pub currency: Option<String>,
    pub decimal: Option<String>,
    pub encoding: Option<String>,
    /// Without this, a list of the same name is kept, and the import is refused.
    pub replace: Option<bool>,
}

#[derive(Debug, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Imported {
    pub catalog: CatalogInfo,
    pub skipped: u64,
    /// Why the first few were skipped.
    pub faults: Vec<String>,
    pub without_currency: u64,
}

impl Errand {
    pub(crate) async fn catalogs(&self) -> Result<Vec<CatalogInfo>> {
        let catalog = self.market().catalog().clone();
        off_thread(move || catalog.list()).await
    }

    pub(crate) async fn remove_catalog(&self, name: String) -> Result<()> {
        let catalog = self.market().catalog().clone();
        off_thread(move || catalog.remove(&name)).await
    }

    pub(crate) async fn import(
        &self,
        Import { path, name, currency, decimal, encoding, replace }: Import,
    ) -> Result<Imported> {
        let file =
            FileOptions { currency: parsed(currency)?, decimal_mark: parsed(decimal)?, encoding: parsed(encoding)? };
        let catalog = self.market().catalog().clone();
        off_thread(move || {
            let mut faults = Vec::new();
            let report =
                catalog.import(&path, &ImportOptions { name, file, keeps_existing: replace != Some(true) }, |event| {
                    match event {
                        ImportEvent::Skipped(row) if faults.len() < LISTED_FAULTS => {
                            faults.push(without_flags(&row.to_string()))
                        }
                        _ => {}
                    }
                });
            let report = report.map_err(|error| Error { message: without_flags(&error.message), ..error })?;
            Ok(Imported {
                catalog: report.catalog,
                skipped: report.skipped,
                faults,
                without_currency: report.without_currency,
            })
        })
        .await
    }

    /// Takes one piece of a file, for a page that has the bytes and no path. Returns the copy's path.
    pub(crate) async fn receive(&self, name: String, offset: u64, base64: String) -> Result<PathBuf> {
        let upload = self.upload.clone();
        off_thread(move || {
            let bytes = STANDARD.decode(base64).map_err(|_| invalid("The piece is not base64."))?;
            errand_market::check_file_size(offset.saturating_add(bytes.len() as u64))?;
            let name = Path::new(&name).file_name().ok_or_else(|| invalid("The file has no name."))?;
            let mut folder = upload.lock();
            if offset == 0 {
                *folder = Some(TempDir::new().map_err(Error::storage("write to", &std::env::temp_dir()))?);
            }
            let out_of_turn = || invalid("Another file is being sent. Try again.");
            let path = folder.as_ref().ok_or_else(out_of_turn)?.path().join(name);
            if path.metadata().map_or(0, |it| it.len()) != offset {
                return Err(out_of_turn());
            }
            let appended =
                File::options().create(true).append(true).open(&path).and_then(|mut it| it.write_all(&bytes));
            appended.map_err(Error::storage("write to", &path)).map(|()| path)
        })
        .await
    }
}

/// A screen has a field where the terminal has a flag.
fn without_flags(message: &str) -> String {
    message.replace("--encoding ", "").replace("--decimal ", "a decimal ")
}

fn parsed<T: std::str::FromStr<Err: ToString>>(text: Option<String>) -> Result<Option<T>> {
    text.map(|text| text.parse().map_err(|error: T::Err| invalid(&error.to_string()))).transpose()
}

fn invalid(message: &str) -> Error {
    Error::new(ErrorCode::InvalidInput, message)
}
