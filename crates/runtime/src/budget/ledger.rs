//! Each user's spending by day, across all the processes that share the data folder or the fleet.
//!
//! A process keeps its own totals in memory, and writes them whole to its own row, so a write that fails is made good
//! by the next. It writes before it reads the others' rows, so of two that reserve at once, at least one sees both.

use std::collections::HashMap;
use std::sync::Arc;

use errand_model::Usd;
use errand_net::Result;
use jiff::civil::Date;
use parking_lot::Mutex;
use tokio::sync::Notify;

use super::rules::Pot;
use crate::journal::{AccountKey, Balance, Change, Durability, Store};

pub(crate) struct Ledger {
    store: Arc<dyn Store>,
    accounts: Mutex<HashMap<AccountKey, Account>>,
    /// Told whenever this process lets go of money.
    pub(super) released: Notify,
}

#[derive(Default)]
pub(super) struct Account {
    pub ours: Balance,
    /// Of other processes, living or dead, when last read.
    pub others: Balance,
}

impl Account {
    pub fn under(&self, cap: Usd) -> Pot {
        Pot { cap, spent: self.ours.spent + self.others.spent, held: self.ours.held + self.others.held }
    }
}

pub(crate) fn today() -> Date {
    jiff::ZonedDateTime::now().date()
}

impl Ledger {
    pub fn new(store: Arc<dyn Store>) -> Self {
        Self { store, accounts: Mutex::default(), released: Notify::new() }
    }

    /// Runs `work` on an account, and stores the totals if they changed. Nothing needs to wait for the future.
    pub(super) fn with<T, Work: FnOnce(&mut Account) -> T>(
        &self,
        key: &AccountKey,
        work: Work,
    ) -> (T, impl Future<Output = Result<()>> + use<T, Work>) {
        let mut accounts = self.accounts.lock();
        if accounts.len() == accounts.capacity() {
            // Not yesterday's, since a change of time zone can bring it back.
            accounts.retain(|old, account| old.day.tomorrow().ok() >= Some(key.day) || !account.ours.held.is_zero());
        }
        let account = accounts.entry(key.clone()).or_default();
        let (before, outcome) = (account.ours, work(account));
        // Sent under the lock, so that totals are written in the order that they were made.
        let posted = (account.ours != before)
            .then(|| self.store.write(Change::Spend(key.clone(), account.ours), Durability::Committed));
        (outcome, async move { if let Some(posted) = posted { posted.await } else { Ok(()) } })
    }

    /// For a replica that has joined its fleet again: what it wrote while it was out is lost.
    pub fn write_again(&self) {
        for (key, account) in &*self.accounts.lock() {
            drop(self.store.write(Change::Spend(key.clone(), account.ours), Durability::Committed));
        }
    }

    pub(super) async fn read_others(&self, key: &AccountKey) -> Result<()> {
        let others = self.store.others_balance(key).await?;
        self.accounts.lock().entry(key.clone()).or_default().others = others;
        Ok(())
    }
}
