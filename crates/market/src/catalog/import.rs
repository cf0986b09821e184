use std::fs::{self, File};
use std::io::Cursor;
use std::path::Path;
use std::sync::mpsc::sync_channel;

use errand_net::Result;
use rusqlite::Connection;

use super::shelf::Shelf;
use super::writer::Writer;
use super::{Catalog, CatalogInfo};
use crate::error::{Fault, invalid, storage};
use crate::feed::{Defaults, Feed, FileOptions};
use crate::listing::{Listing, Origin};
use crate::{BadRow, Language};

const MAX_LISTED_SELLERS: usize = 100;
const MAX_NAME_CHARS: usize = 200;
const BATCH_ROWS: usize = 512;
const SAMPLE_FEED: &[u8] = include_bytes!("../../sample-shop.tsv");

#[derive(Clone, Debug, Default)]
pub struct ImportOptions {
    /// Replaces the catalogue of this name. By default it is the file's name.
    pub name: Option<String>,
    pub file: FileOptions,
    /// Refuses to replace a catalogue.
    pub keeps_existing: bool,
}

#[derive(Debug)]
pub enum ImportEvent {
    Progress { bytes: u64, of: u64 },
    Skipped(BadRow),
}

#[derive(Debug, Default)]
pub struct ImportReport {
    pub catalog: CatalogInfo,
    pub replaced: bool,
    pub skipped: u64,
    /// Offers whose price has an amount but no currency.
    pub without_currency: u64,
}

/// Takes each listing of a new catalogue in turn.
type Add<'a> = &'a mut dyn FnMut(Listing) -> Result<()>;

impl Catalog {
    /// Bad rows are reported and left out. On any error, what was there before stays as it was.
    pub fn import(&self, file: &Path, options: &ImportOptions, on: impl FnMut(ImportEvent)) -> Result<ImportReport> {
        let cannot_open = |error| invalid(format!("Could not open {}: {error}.", file.display()));
        let feed = Feed::open(File::open(file).map_err(cannot_open)?, &options.file)?;
        let unpacked = if file.extension().is_some_and(|it| it == "gz") { &file.with_extension("") } else { file };
        let stem = unpacked.file_stem().unwrap_or_default().to_string_lossy();
        let name = options.name.as_deref().or(feed.fixed_name()).unwrap_or(&stem).trim().to_owned();
        if !(1..=MAX_NAME_CHARS).contains(&name.chars().count()) {
            return Err(invalid("A price list's name must be 1 to 200 characters long."));
        }
        let is_named_by_file = options.name.is_none() && feed.fixed_name().is_none();
        let file = std::path::absolute(file).map_err(cannot_open)?.display().to_string();
        let (target, date) = (self.path_of(&name), Origin::today(&name).date);
        if options.keeps_existing && target.exists() {
            return Err(invalid(format!(
                "You have a price list called {name:?}. Replace it, or give this one another name."
            )));
        }
        let mut report = ImportReport {
            catalog: CatalogInfo { name, file, date, ..CatalogInfo::default() },
            ..ImportReport::default()
        };
        write(&target, |add| {
            report.count(feed, on, add)?;
            report.replaced = target.exists();
            if is_named_by_file && let Ok(old) = Shelf::open(&target) {
                check_same_list(&old.info, &report.catalog)?;
            }
            Ok(report.catalog.clone())
        })?;
        Ok(report)
    }

    /// Keeps what a source's feed holds. See [`Self::with_sources`].
    pub(crate) fn keep_download(&self, bytes: Vec<u8>, catalog: CatalogInfo) -> Result<()> {
        let feed = Feed::open(Cursor::new(bytes), &FileOptions::default())?;
        if feed.fixed_name().is_none() {
            return Err(invalid("The reply is not a Price Watch array."));
        }
        let mut report = ImportReport { catalog, ..ImportReport::default() };
        write(&self.download_path(&report.catalog.name), |add| report.count(feed, drop, add).map(|()| report.catalog))
    }
}

impl ImportReport {
    fn count(&mut self, feed: Feed, mut on: impl FnMut(ImportEvent), add: Add) -> Result<()> {
        let (info, progress) = (&mut self.catalog, feed.progress());
        let mut first_fault = None;
        info.credit = feed.credit().map(Into::into);
        feed.read(&Defaults { seller: &info.name }, &mut |row| match row {
            Ok(listing) => {
                for quote in &listing.quotes {
                    if info.offers.is_multiple_of(BATCH_ROWS as u64) {
                        on(ImportEvent::Progress { bytes: progress.bytes.get(), of: progress.of });
                    }
                    info.offers += 1;
                    self.without_currency += u64::from(quote.price.is_some_and(|price| price.currency.is_none()));
                    let seller = quote.seller.get(Language::English);
                    if info.sellers.len() < MAX_LISTED_SELLERS && !info.sellers.iter().any(|known| known == seller) {
                        info.sellers.push(seller.into());
                    }
                }
                add(listing)
            }
            Err(bad) => {
                self.skipped += 1;
                first_fault.get_or_insert_with(|| format!(" ({bad})"));
                on(ImportEvent::Skipped(bad));
                Ok(())
            }
        })?;
        if info.offers == 0 {
            Err(invalid(format!(
                "The file has no usable offer, so nothing was changed{}.",
                first_fault.unwrap_or_default()
            )))
        } else {
            Ok(())
        }
    }
}

/// Puts a new catalogue at `target`. `fill` runs on this thread, while another indexes what it adds.
fn write(target: &Path, fill: impl FnOnce(Add) -> Result<CatalogInfo>) -> Result<()> {
    // Imports take turns, so one draft will do, and the next import clears what a killed one left.
    let folder = target.parent().unwrap_or(target);
    fs::create_dir_all(folder).map_err(storage(folder))?;
    let turn = File::create(folder.join("import.lock")).map_err(storage(folder))?;
    turn.lock().map_err(storage(folder))?;
    let draft = Draft(&folder.join("import.tmp"));
    File::create(draft.0).map_err(storage(draft.0))?;

    let (sender, batches) = sync_channel::<Vec<Listing>>(4);
    let index = || -> Result<Writer, Fault> {
        let mut writer = Writer::new(Connection::open(draft.0)?)?;
        batches.into_iter().try_for_each(|batch| writer.add_all(&batch)).map(|()| writer)
    };
    let (writer, info) = std::thread::scope(|scope| {
        let (indexing, mut batch) = (scope.spawn(index), Vec::with_capacity(BATCH_ROWS));
        let send = move |batch| sender.send(batch).map_err(|_| storage(folder)("the index failed"));
        let info = fill(&mut |listing| {
            batch.push(listing);
            if batch.len() < BATCH_ROWS {
                Ok(())
            } else {
                send(std::mem::replace(&mut batch, Vec::with_capacity(BATCH_ROWS)))
            }
        });
        let info = send(batch).and(info);
        drop(send);
        (indexing.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)), info)
    });
    writer.map_err(storage(draft.0))?.finish(&info?).map_err(storage(draft.0))?;
    let synced = File::options().write(true).open(draft.0).and_then(|draft| draft.sync_all());
    synced.and_then(|()| fs::rename(draft.0, target)).map_err(storage(target))
}

/// Indexes an older version's file afresh, from its listings.
pub(super) fn upgrade(path: &Path) -> Result<Shelf> {
    write(path, |add| {
        let old = Shelf::open(path)?;
        (0..old.length).try_for_each(|row| old.listing_if_any(row)?.map_or(Ok(()), &mut *add))?;
        Ok(old.info)
    })?;
    Shelf::open(path)
}

pub(super) fn sample() -> Result<Shelf> {
    let (feed, mut listings) = (Feed::open(Cursor::new(SAMPLE_FEED), &FileOptions::default())?, Vec::new());
    feed.read(&Defaults { seller: "sample" }, &mut |row| {
        row.map(|it| listings.push(it)).map_err(|bad| invalid(bad.cause))
    })?;
    Shelf::in_memory(Origin { is_sample: true, ..Origin::today("sample") }, &listings)
}

/// Two shops may both call their file feed.csv. One must not silently take the other's place.
fn check_same_list(old: &CatalogInfo, new: &CatalogInfo) -> Result<()> {
    // A row with no seller has the list's name for one, which shows nothing.
    if old.file == new.file || old.sellers.iter().any(|seller| *seller != old.name && new.sellers.contains(seller)) {
        return Ok(());
    }
    Err(invalid(format!(
        "The catalogue {:?} came from {}, and may be another seller's. Give this one another name to keep both, or give \
         that name to replace it.",
        old.name, old.file
    )))
}

/// Removed unless it has been renamed.
struct Draft<'a>(&'a Path);

impl Drop for Draft<'_> {
    fn drop(&mut self) {
        let _ = fs::remove_file(self.0);
    }
}
