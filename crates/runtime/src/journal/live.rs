//! How processes that share a data folder see and cancel each other's tasks.

use errand_net::Result;
use rusqlite::{Connection, Row, params};

use super::{Journal, ThreadKey};

impl Journal {
    /// The threads whose last task has not ended, and whose runtime is still there.
    pub async fn live_threads(&self) -> Result<Vec<ThreadKey>> {
        let owners = serde_json::json!(self.owner.living()).to_string();
        let unended = move |connection: &mut Connection| {
            let query = r#"SELECT user, id FROM threads WHERE owner IN (SELECT value FROM json_each(?)) AND (
                    SELECT body NOT LIKE '{"answered":%' AND body NOT LIKE '{"failed":%' FROM records
                    WHERE user = threads.user AND thread = threads.id ORDER BY position DESC LIMIT 1
                ) ORDER BY updated_at"#;
            connection.prepare(query)?.query_map([owners], key_in)?.collect()
        };
        self.database.blocking(unended).await
    }

    /// `seq` is that of the task's first event, so that a later task on the thread is left alone.
    pub async fn ask_to_cancel(&self, thread: &ThreadKey, seq: u64) -> Result<()> {
        self.change_cancellation("INSERT OR REPLACE INTO cancellations VALUES (?, ?, ?)", thread, seq).await
    }

    pub async fn withdraw_cancellation(&self, thread: &ThreadKey, seq: u64) -> Result<()> {
        self.change_cancellation("DELETE FROM cancellations WHERE user = ? AND thread = ? AND seq = ?", thread, seq)
            .await
    }

    pub async fn cancellations(&self) -> Result<Vec<(ThreadKey, u64)>> {
        let read = |connection: &mut Connection| {
            let mut query = connection.prepare_cached("SELECT user, thread, seq FROM cancellations")?;
            query.query_map([], |row| Ok((key_in(row)?, row.get(2)?)))?.collect()
        };
        self.database.quick(read).await
    }

    async fn change_cancellation(&self, statement: &'static str, thread: &ThreadKey, seq: u64) -> Result<()> {
        let thread = thread.clone();
        let change = move |connection: &mut Connection| {
            connection.execute(statement, params![thread.user_column(), thread.id, seq]).map(drop)
        };
        self.database.blocking(change).await
    }
}

fn key_in(row: &Row) -> rusqlite::Result<ThreadKey> {
    let user = Some(row.get_ref(0)?.as_str()?).filter(|user| !user.is_empty());
    Ok(ThreadKey::new(row.get_ref(1)?.as_str()?, user))
}
