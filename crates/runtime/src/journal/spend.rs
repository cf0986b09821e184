//! The ledger's rows.

use std::sync::Arc;

use errand_model::Usd;
use errand_net::Result;
use jiff::civil::Date;
use rusqlite::{Connection, Row, params, params_from_iter};
use serde::Serialize;
use ts_rs::TS;

use super::Journal;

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

pub(super) fn write(connection: &Connection, owner: &str, key: &AccountKey, ours: Balance) -> rusqlite::Result<()> {
    let (day, user) = (key.day.to_string(), key.user.as_deref().unwrap_or_default());
    let mut write = connection.prepare_cached("INSERT OR REPLACE INTO spend VALUES (?, ?, ?, ?, ?)")?;
    write.execute(params![day, user, owner, ours.spent.picos(), ours.held.picos()]).map(drop)
}

impl Journal {
    pub(super) async fn sum(&self, query: &str, values: &[&str]) -> Result<Balance> {
        let read = |connection: &mut Connection| {
            connection.prepare_cached(query)?.query(params_from_iter(values))?.mapped(|row| self.balance_in(row)).sum()
        };
        self.database.quick(read).await
    }

    /// The user's latest days that had a paid call, newest first.
    pub async fn spending(&self, user: Option<&str>, days: usize) -> Result<Vec<DaySpent>> {
        const QUERY: &str = "SELECT owner, spent, held, day FROM spend WHERE user = ?1
            AND day IN (SELECT DISTINCT day FROM spend WHERE user = ?1 ORDER BY day DESC LIMIT ?2) ORDER BY day DESC";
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
