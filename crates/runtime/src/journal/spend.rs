//! The ledger's rows.

use std::sync::Arc;

use errand_model::Usd;
use errand_net::Result;
use jiff::civil::Date;
use rusqlite::{Connection, Row, params};
use serde::Serialize;
use ts_rs::TS;

use super::writer::Change;
use super::{Durability, Journal};

#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct AccountKey {
    pub user: Option<Arc<str>>,
    pub day: Date,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) struct Balance {
    pub spent: Usd,
    pub held: Usd,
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
    /// Stores this runtime's totals. The write is in line as soon as this returns.
    pub fn post(&self, key: AccountKey, ours: Balance) -> impl Future<Output = Result<()>> + use<> {
        self.write(Change::Spend(key, ours), Durability::Committed)
    }

    pub fn note_charging(&self, model: String) -> impl Future<Output = Result<()>> + use<> {
        self.write(Change::ChargingModel(model), Durability::Committed)
    }

    pub async fn has_charged(&self, model: &str) -> Result<bool> {
        let query = "SELECT 1 FROM charging_models WHERE model = ?";
        self.database.quick(|connection| connection.prepare_cached(query)?.exists([model])).await
    }

    pub async fn others_balance(&self, key: &AccountKey) -> Result<Balance> {
        let read = |connection: &mut Connection| {
            let (day, user) = (key.day.to_string(), key.user.as_deref().unwrap_or_default());
            connection
                .prepare_cached("SELECT owner, spent, held FROM spend WHERE day = ? AND user = ? AND owner != ?")?
                .query(params![day, user, self.owner.id])?
                .mapped(|row| self.balance_in(row))
                .try_fold(Balance::default(), add)
        };
        self.database.quick(read).await
    }

    /// By every user and every process.
    pub async fn spent_on(&self, day: Date) -> Result<Usd> {
        let read = |connection: &mut Connection| {
            connection
                .prepare_cached("SELECT owner, spent, held FROM spend WHERE day = ?")?
                .query([day.to_string()])?
                .mapped(|row| self.balance_in(row))
                .try_fold(Balance::default(), add)
        };
        Ok(self.database.quick(read).await?.spent)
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

    /// Nobody knows what a dead process's last calls cost, so all that it held counts as spent.
    fn balance_in(&self, row: &Row) -> rusqlite::Result<Balance> {
        let (spent, held) = (Usd::from_picos(row.get(1)?), Usd::from_picos(row.get(2)?));
        Ok(match held.is_zero() || self.owner.is_alive(row.get_ref(0)?.as_str()?) {
            true => Balance { spent, held },
            false => Balance { spent: spent + held, held: Usd::ZERO },
        })
    }
}

fn add(sum: Balance, next: rusqlite::Result<Balance>) -> rusqlite::Result<Balance> {
    next.map(|next| Balance { spent: sum.spent + next.spent, held: sum.held + next.held })
}
