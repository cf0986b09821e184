//! The ledger's rows.

use std::collections::HashMap;
use std::sync::Arc;

use errand_model::Usd;
use errand_net::Result;
use jiff::civil::Date;
use parking_lot::Mutex;
use rusqlite::{Connection, Row, params, params_from_iter};
use serde::Serialize;
use ts_rs::TS;

use super::Journal;

const REMEMBERED_ACCOUNTS: usize = 1024;

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct AccountKey {
    pub user: Option<Arc<str>>,
    pub day: Date,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub struct Balance {
    pub spent: Usd,
    pub held: Usd,
}

impl Balance {
    /// Nobody knows what a dead process's last calls cost, so all that it held counts as spent.
    pub fn of_owner(self, is_alive: impl FnOnce() -> bool) -> Self {
        if self.held.is_zero() || is_alive() { self } else { Self { spent: self.spent + self.held, held: Usd::ZERO } }
    }
}

impl std::iter::Sum for Balance {
    fn sum<I: Iterator<Item = Self>>(all: I) -> Self {
        all.fold(Self::default(), |sum, next| Self { spent: sum.spent + next.spent, held: sum.held + next.held })
    }
}

#[derive(Debug, Serialize, TS)]
pub struct DaySpent {
    /// As YYYY-MM-DD, in this computer's time zone.
    pub day: String,
    pub usd: Usd,
}

/// What the writer and the readers of one journal share.
pub(super) struct Ours {
    pub owner: String,
    /// Others' balances that hold no money, as of our last write, and SQLite's count of others' commits then.
    settled: Mutex<(HashMap<AccountKey, Balance>, i64)>,
}

impl Ours {
    pub fn new(owner: String) -> Self {
        Self { owner, settled: Mutex::default() }
    }

    pub fn forget_if_others_wrote(&self, connection: &Connection) -> rusqlite::Result<()> {
        let version = connection.prepare_cached("PRAGMA data_version")?.query_row([], |row| row.get(0))?;
        let (balances, seen) = &mut *self.settled.lock();
        if std::mem::replace(seen, version) != version || balances.len() > REMEMBERED_ACCOUNTS {
            balances.clear();
        }
        Ok(())
    }

    pub fn write_spend(&self, connection: &Connection, key: &AccountKey, ours: Balance) -> rusqlite::Result<()> {
        let (day, user) = (key.day.to_string(), key.user.as_deref().unwrap_or_default());
        let query = "INSERT INTO spend VALUES (?1, ?2, ?3, ?4, ?5) ON CONFLICT DO UPDATE SET spent = ?4, held = ?5";
        connection
            .prepare_cached(query)?
            .execute(params![day, user, self.owner, ours.spent.picos(), ours.held.picos()])
            .map(drop)
    }
}

impl Journal {
    /// A step's records and its reservation are written before this is asked, so it is never older than they are.
    pub(super) async fn read_others(&self, key: &AccountKey) -> Result<Balance> {
        if let Some(balance) = self.ours.settled.lock().0.get(key) {
            return Ok(*balance);
        }
        let version = self.ours.settled.lock().1;
        let query = "SELECT owner, spent, held FROM spend WHERE day = ? AND user = ? AND owner != ?";
        let balance =
            self.sum(query, &[&key.day.to_string(), key.user.as_deref().unwrap_or_default(), &self.owner.id]).await?;
        let (balances, seen) = &mut *self.ours.settled.lock();
        balances.extend((balance.held.is_zero() && *seen == version).then(|| (key.clone(), balance)));
        Ok(balance)
    }

    pub(super) async fn sum(&self, query: &str, values: &[&str]) -> Result<Balance> {
        let read = |connection: &mut Connection| {
            connection.prepare_cached(query)?.query(params_from_iter(values))?.mapped(|row| self.balance_in(row)).sum()
        };
        self.database.quick(read).await
    }

    /// The user's latest days that had a paid call, newest first.
    pub async fn spending(&self, user: Option<&str>, days: usize) -> Result<Vec<DaySpent>> {
        const QUERY: &str = "SELECT owner, spent, held, day FROM spend WHERE user = ?1
            AND day IN (SELECT DISTINCT day FROM spend WHERE user = ?1 AND spent + held > 0 ORDER BY day DESC LIMIT ?2)
            ORDER BY day DESC";
        let read = |connection: &mut Connection| {
            connection
                .prepare_cached(QUERY)?
                .query(params![user.unwrap_or_default(), days])?
                .mapped(|row| Ok(DaySpent { day: row.get(3)?, usd: self.balance_in(row)?.spent }))
                .collect::<rusqlite::Result<Vec<_>>>()
        };
        let mut rows = self.database.quick(read).await?;
        rows.dedup_by(|next, kept| {
            let is_same = next.day == kept.day;
            kept.usd = if is_same { kept.usd + next.usd } else { kept.usd };
            is_same
        });
        Ok(rows)
    }

    fn balance_in(&self, row: &Row) -> rusqlite::Result<Balance> {
        let balance = Balance { spent: Usd::from_picos(row.get(1)?), held: Usd::from_picos(row.get(2)?) };
        let owner = row.get_ref(0)?.as_str()?;
        Ok(balance.of_owner(|| self.owner.is_alive(owner)))
    }
}
