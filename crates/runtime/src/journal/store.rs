//! What a runtime needs of wherever its threads and its spending are kept: its own SQLite file, or a fleet's Redis.

use async_trait::async_trait;
use errand_net::{Error, ErrorCode, Result};
use futures_util::future::BoxFuture;
use jiff::civil::Date;

use super::{AccountKey, Balance, Entry, Record, ThreadKey, ThreadSummary, Whose, unended};
use crate::Lease;

#[derive(Clone)]
pub struct Row {
    pub position: usize,
    pub seq: u64,
    pub at: i64,
    pub body: String,
    /// Set on a question, which moves the thread to the top of the list and names a new one.
    pub heading: Option<Heading>,
}

#[derive(Clone)]
pub struct Heading {
    pub title: String,
    /// The thread has at least this many.
    pub turns: usize,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Durability {
    /// It survives a crash of the process.
    Committed,
    /// It survives a power cut too, and so does all that came before it.
    OnDisk,
}

pub enum Change {
    /// All of them or none. It fails with `THREAD_BUSY` unless they follow the thread's last row, and in a fleet it
    /// fails once the lease is lost.
    Rows(ThreadKey, Lease, Vec<Row>),
    /// This runtime's totals, whole.
    Spend(AccountKey, Balance),
    /// A model that has no price has reported a cost.
    ChargingModel(String),
}

#[async_trait]
pub trait Store: Send + Sync {
    /// This runtime's name in what it writes.
    fn owner(&self) -> &str;

    /// Whether that runtime is still there.
    async fn is_alive(&self, owner: &str) -> Result<bool>;

    /// The change is in line as soon as this returns.
    fn write(&self, change: Change, durability: Durability) -> BoxFuture<'static, Result<()>>;

    async fn turns(&self, thread: &ThreadKey) -> Result<u32>;

    /// The records from position `from` on.
    async fn read(&self, thread: &ThreadKey, from: usize) -> Result<Vec<Entry>>;

    /// The latest that have all of `words`, newest first.
    async fn threads(&self, whose: Whose<'_>, words: &str, limit: usize) -> Result<Vec<ThreadSummary>>;

    /// Removes a thread that has exactly `records` records.
    async fn delete(&self, thread: &ThreadKey, records: usize) -> Result<()>;

    async fn has_charged(&self, model: &str) -> Result<bool>;

    /// Of every runtime but this one.
    async fn others_balance(&self, account: &AccountKey) -> Result<Balance>;

    /// Of every user and every runtime.
    async fn balance_on(&self, day: Date) -> Result<Balance>;

    /// Later calls fail.
    async fn close(&self);
}

impl dyn Store {
    pub(crate) async fn records(&self, thread: &ThreadKey) -> Result<Vec<Record>> {
        Ok(self.read(thread, 0).await?.into_iter().map(|entry| entry.record).collect())
    }

    /// Fails if the thread's last task has not ended, and another runtime is still there to end it.
    pub(crate) async fn check_free(&self, records: &[Record]) -> Result<()> {
        let other = unended(records).find_map(Record::owner).filter(|owner| *owner != self.owner());
        match other {
            Some(other) if self.is_alive(other).await? => Err(thread_busy()),
            _ => Ok(()),
        }
    }
}

pub fn thread_busy() -> Error {
    Error::new(ErrorCode::ThreadBusy, "Another task is running in this thread, perhaps in another process.")
}

pub fn closed() -> Error {
    Error::new(ErrorCode::Closed, "Errand has been closed.")
}
