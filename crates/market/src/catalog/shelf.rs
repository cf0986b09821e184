//! One catalogue's file: its format, and the look-ups on it.

use std::cell::OnceCell;
use std::path::{Path, PathBuf};

use errand_net::Result;
use roaring::RoaringBitmap as Rows;
use rusqlite::{Connection, OpenFlags, OptionalExtension};

use super::CatalogInfo;
use super::facts::Facts;
use super::keys::Key;
use crate::error::{Fault, storage};
use crate::listing::{Listing, Origin};

pub(super) const FORMAT_VERSION: u32 = 5;
/// Rows are indexed this many at a time, so an import's memory does not grow with the file.
pub(super) const SEGMENT_ROWS: u32 = 1 << 16;

/// `info` and `listings` hold the data, and the rest is made from them. A posting's key is its segment, then a [`Key`].
pub(super) const SCHEMA: &str = "
    CREATE TABLE info (body TEXT NOT NULL) STRICT;
    CREATE TABLE listings (row INTEGER PRIMARY KEY, body TEXT NOT NULL) STRICT;
    CREATE TABLE facts (segment INTEGER PRIMARY KEY, rows BLOB NOT NULL) STRICT;
    CREATE TABLE postings (key INTEGER PRIMARY KEY, rows BLOB NOT NULL) STRICT;";

pub(super) struct Shelf {
    pub info: CatalogInfo,
    pub origin: Origin,
    pub version: u32,
    pub length: u32,
    /// For messages.
    path: PathBuf,
    connection: Connection,
    facts: Vec<OnceCell<Vec<u8>>>,
}

pub(super) fn posting_key(segment: usize, key: Key) -> u64 {
    (segment as u64) << Key::BITS | key.0
}

impl Shelf {
    pub fn open(path: &Path) -> Result<Self> {
        let connection =
            Connection::open_with_flags(path, OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_NO_MUTEX);
        Self::on(connection.map_err(storage(path))?, path).map_err(storage(path))
    }

    pub fn on(connection: Connection, path: &Path) -> Result<Self, Fault> {
        // One read lock for all the look-ups.
        connection.execute_batch("BEGIN")?;
        let version = connection.pragma_query_value(None, "user_version", |row| row.get(0))?;
        if version > FORMAT_VERSION {
            return Err("a newer version of Errand wrote it".into());
        }
        let sql = "SELECT body, (SELECT ifnull(max(rowid) + 1, 0) FROM listings) FROM info";
        let (info, length): (String, u32) = connection.query_row(sql, [], |row| row.try_into())?;
        let info: CatalogInfo = serde_json::from_str(&info)?;
        Ok(Self {
            origin: Origin { source: info.name.clone(), date: info.date.clone(), is_sample: false },
            facts: vec![OnceCell::new(); length.div_ceil(SEGMENT_ROWS) as usize],
            path: path.into(),
            info,
            version,
            length,
            connection,
        })
    }

    pub fn rows(&self, key: Key) -> Result<Rows> {
        self.query(|connection| {
            let mut statement = connection.prepare_cached("SELECT rows FROM postings WHERE key = ?")?;
            let mut all = Rows::new();
            for segment in 0..self.facts.len() {
                if let Some(found) = statement.query([posting_key(segment, key)])?.next()? {
                    all |= Rows::deserialize_from(found.get_ref(0)?.as_blob()?)?;
                }
            }
            Ok(all)
        })
    }

    /// The lowest two bits of each key that differs from `key` only in those.
    pub fn kinds_of(&self, key: Key) -> Result<Vec<u8>> {
        self.query(|connection| {
            let mut statement =
                connection.prepare_cached("SELECT key & 3 FROM postings WHERE key > ?1 AND key <= ?1 + 3")?;
            let mut kinds = Vec::new();
            for segment in 0..self.facts.len() {
                statement
                    .query_map([posting_key(segment, key)], |row| row.get(0))?
                    .try_for_each(|kind| kind.map(|it| kinds.push(it)))?;
            }
            Ok(kinds)
        })
    }

    pub fn listing(&self, row: u32) -> Result<Listing> {
        self.listing_if_any(row)?.ok_or_else(|| storage(&self.path)("a listing is missing"))
    }

    /// It reads every format version.
    pub fn listing_if_any(&self, row: u32) -> Result<Option<Listing>> {
        self.query(|connection| {
            let mut statement = connection.prepare_cached("SELECT body FROM listings WHERE rowid = ?")?;
            let parsed = statement.query_row([row], |row| Ok(serde_json::from_slice(row.get_ref(0)?.as_bytes()?)));
            Ok(parsed.optional()?.transpose()?)
        })
    }

    pub fn facts(&self, row: u32) -> Result<Facts> {
        let damaged = || storage(&self.path)("its index is damaged");
        let segment = row / SEGMENT_ROWS;
        let loaded = self.facts.get(segment as usize).ok_or_else(damaged)?;
        if loaded.get().is_none() {
            let sql = "SELECT rows FROM facts WHERE segment = ?";
            let _ = loaded.set(self.query(|connection| Ok(connection.query_row(sql, [segment], |row| row.get(0))?))?);
        }
        let all = loaded.get().map(|bytes| bytes.as_chunks().0);
        all.and_then(|all| all.get((row % SEGMENT_ROWS) as usize)).map(Facts::from_bytes).ok_or_else(damaged)
    }

    fn query<T>(&self, work: impl FnOnce(&Connection) -> Result<T, Fault>) -> Result<T> {
        work(&self.connection).map_err(storage(&self.path))
    }
}
