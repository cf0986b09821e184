//! Threads, as append-only lists of records in SQLite. The model's history and the screen are both read from here.

mod database;
mod live;
mod owner;
mod record;
mod schema;
mod spend;
mod store;
mod writer;

use std::path::PathBuf;
use std::sync::Arc;

use async_trait::async_trait;
use database::Database;
use errand_net::{Error, ErrorCode, Result};
use futures_util::future::BoxFuture;
use jiff::civil::Date;
use owner::Owner;
pub use record::Entry;
pub(crate) use record::{Compaction, Record, Step, memos_in, title_of, unended};
use rusqlite::{Connection, OptionalExtension, TransactionBehavior, params, params_from_iter};
use serde::{Deserialize, Serialize};
use spend::Ours;
pub use spend::{AccountKey, Balance, DaySpent};
pub use store::{Change, Durability, Heading, Row, Store, closed, thread_busy};
use tokio::sync::{mpsc, oneshot};
use ts_rs::TS;
use writer::Append;

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct ThreadKey {
    pub user: Option<Arc<str>>,
    pub id: Arc<str>,
}

impl ThreadKey {
    pub fn new(id: &str, user: Option<&str>) -> Self {
        Self { user: user.map(Into::into), id: id.into() }
    }

    /// One string that no other thread has.
    pub fn name(&self) -> String {
        format!("{}:{}{}", self.user_column().len(), self.user_column(), self.id)
    }

    pub fn user_column(&self) -> &str {
        self.user.as_deref().unwrap_or_default()
    }
}

#[derive(Clone, Copy)]
pub enum Whose<'a> {
    User(Option<&'a str>),
    Everyones,
}

#[derive(Debug, Serialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(optional_fields)]
pub struct ThreadSummary {
    pub id: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub user: Option<String>,
    /// The start of its first question, unless it has been renamed.
    pub title: String,
    /// When it was last asked something, in milliseconds since the Unix epoch.
    pub updated_at: i64,
}

pub(crate) struct Journal {
    owner: Owner,
    ours: Arc<Ours>,
    database: Database,
    appends: mpsc::UnboundedSender<Append>,
}

impl Journal {
    pub async fn open(folder: PathBuf) -> Result<Self> {
        let path = folder.join("journal.db");
        let file = path.clone();
        let open = move || Ok((schema::open(&file)?, Owner::register(folder.join("owners"))?));
        let (connection, owner) = tokio::task::spawn_blocking(open).await.map_err(|_| closed())??;
        let database = Database::new(connection);
        let (appends, queue) = mpsc::unbounded_channel();
        let ours = Arc::new(Ours::new(owner.id.clone()));
        tokio::spawn(writer::run(database.clone(), path, ours.clone(), queue));
        Ok(Self { owner, ours, database, appends })
    }

    async fn turns_if_known(&self, thread: &ThreadKey) -> Result<Option<u32>> {
        let turns = |connection: &mut Connection| {
            connection
                .prepare_cached("SELECT turns FROM threads WHERE user = ? AND id = ?")?
                .query_row(params![thread.user_column(), thread.id], |row| row.get(0))
                .optional()
        };
        self.database.quick(turns).await
    }

    /// Says whether there is such a thread.
    pub async fn rename(&self, thread: &ThreadKey, title: String) -> Result<bool> {
        let thread = thread.clone();
        let rename = move |connection: &mut Connection| {
            let statement = "UPDATE threads SET title = ? WHERE user = ? AND id = ?";
            connection.execute(statement, params![title, thread.user_column(), thread.id])
        };
        Ok(self.database.blocking(rename).await? > 0)
    }

    /// Writes the file afresh. When SQLite splits a page it leaves copies of rows behind, which no deletion reaches.
    pub async fn scrub(&self) -> Result<()> {
        self.database.blocking(|connection| connection.execute_batch("VACUUM; PRAGMA wal_checkpoint(TRUNCATE)")).await
    }

    /// Reads the whole file, and fails if any of it is damaged.
    pub async fn check(&self) -> Result<()> {
        let check = |connection: &mut Connection| connection.pragma_query_value(None, "quick_check", |row| row.get(0));
        match self.database.blocking::<String>(check).await?.as_str() {
            "ok" => Ok(()),
            damage => Err(Error::new(ErrorCode::Storage, format!("The journal is damaged: {damage}"))),
        }
    }
}

#[async_trait]
impl Store for Journal {
    fn owner(&self) -> &str {
        &self.owner.id
    }

    async fn is_alive(&self, owner: &str) -> Result<bool> {
        Ok(self.owner.is_alive(owner))
    }

    fn write(&self, change: Change, durability: Durability) -> BoxFuture<'static, Result<()>> {
        let (committed, outcome) = oneshot::channel();
        // If the writer has gone, so has the sender.
        let _ = self.appends.send(Append { change, durability, committed });
        Box::pin(async { outcome.await.map_err(|_| closed())? })
    }

    async fn turns(&self, thread: &ThreadKey) -> Result<u32> {
        Ok(self.turns_if_known(thread).await?.unwrap_or(0))
    }

    async fn read(&self, thread: &ThreadKey, from: usize) -> Result<Vec<Entry>> {
        const QUERY: &str =
            "SELECT seq, at, body FROM records WHERE user = ? AND thread = ? AND position >= ? ORDER BY position";
        // Most tasks start a new thread, and that is quicker to see here than on another thread.
        if self.turns_if_known(thread).await?.is_none() {
            return Ok(Vec::new());
        }
        let thread = thread.clone();
        let read = move |connection: &mut Connection| {
            connection
                .prepare_cached(QUERY)?
                .query_map(params![thread.user_column(), thread.id, from], |row| {
                    Ok(Entry::parse(row.get(0)?, row.get(1)?, row.get_ref(2)?.as_str()?))
                })?
                .collect()
        };
        self.database.blocking(read).await?
    }

    /// The words may be in a title, a question, an answer or a pick's title.
    async fn threads(&self, whose: Whose<'_>, words: &str, limit: usize) -> Result<Vec<ThreadSummary>> {
        let (condition, owner) = match whose {
            Whose::User(user) => ("WHERE user = ?", Some(user.unwrap_or_default().to_owned())),
            Whose::Everyones => ("", None),
        };
        let query = format!("SELECT id, title, updated_at, user FROM threads {condition} ORDER BY 3 DESC");
        const TEXTS: &str = r#"SELECT group_concat(concat_ws(' ', body ->> '$.asked.query', body ->> '$.answered.text',
                (SELECT group_concat(value ->> 'title', ' ') FROM json_each(body, '$.answered.picks'))), ' ')
            FROM records WHERE user = ? AND thread = ? AND body LIKE '{"a%'"#;
        // SQLite's own `lower` knows ASCII alone.
        let words = words.trim().to_lowercase();
        let list = move |connection: &mut Connection| {
            let (mut threads, mut texts) = (connection.prepare_cached(&query)?, connection.prepare_cached(TEXTS)?);
            let (mut rows, mut found) = (threads.query(params_from_iter(owner))?, Vec::new());
            while found.len() < limit
                && let Some(row) = rows.next()?
            {
                let owner: String = row.get(3)?;
                let user = Some(owner.clone()).filter(|user| !user.is_empty());
                let thread = ThreadSummary { user, id: row.get(0)?, title: row.get(1)?, updated_at: row.get(2)? };
                let said: Option<String> =
                    if words.is_empty() { None } else { texts.query_row([&owner, &thread.id], |row| row.get(0))? };
                let text = format!("{} {}", thread.title, said.unwrap_or_default()).to_lowercase();
                found.extend(words.split_whitespace().all(|word| text.contains(word)).then_some(thread));
            }
            Ok(found)
        };
        self.database.blocking(list).await
    }

    async fn delete(&self, thread: &ThreadKey, records: usize) -> Result<()> {
        let thread = thread.clone();
        let delete = move |connection: &mut Connection| {
            connection.pragma_update(None, "secure_delete", true)?;
            let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
            let key = params![thread.user_column(), thread.id];
            if transaction.execute("DELETE FROM records WHERE user = ? AND thread = ?", key)? != records {
                return Ok(false);
            }
            transaction.execute("DELETE FROM threads WHERE user = ? AND id = ?", key)?;
            transaction.execute("DELETE FROM cancellations WHERE user = ? AND thread = ?", key)?;
            transaction.commit()?;
            connection.execute_batch("PRAGMA wal_checkpoint(TRUNCATE)").map(|()| true)
        };
        if self.database.blocking(delete).await? { Ok(()) } else { Err(thread_busy()) }
    }

    async fn has_charged(&self, model: &str) -> Result<bool> {
        let query = "SELECT 1 FROM charging_models WHERE model = ?";
        self.database.quick(|connection| connection.prepare_cached(query)?.exists([model])).await
    }

    async fn others_balance(&self, account: &AccountKey) -> Result<Balance> {
        self.read_others(account).await
    }

    async fn balance_on(&self, day: Date) -> Result<Balance> {
        self.sum("SELECT owner, spent, held FROM spend WHERE day = ?", &[&day.to_string()]).await
    }

    async fn close(&self) {
        let connection = self.database.take().await;
        // SQLite makes one only for the last to close, so short runs beside an open app would grow the log for ever.
        let _ = tokio::task::spawn_blocking(move || connection.map(|mut it| writer::checkpoint(&mut it))).await;
        self.owner.resign();
    }
}
