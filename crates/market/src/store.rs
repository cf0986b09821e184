use std::path::PathBuf;

use errand_net::{Error, Result};
use rusqlite::{Connection, Transaction, TransactionBehavior};

use crate::error::{Fault, storage};

const FORMAT_VERSION: u32 = 1;

/// A small database of the user's own, which several processes may use at once.
#[derive(Clone)]
pub struct Store {
    pub path: PathBuf,
    /// Makes its tables.
    pub schema: &'static str,
}

impl Store {
    /// What it deletes is overwritten.
    pub fn transact<T>(&self, work: impl FnOnce(&Transaction) -> Result<T, Fault>) -> Result<T> {
        let run = || -> Result<T, Fault> {
            let mut connection = Connection::open(&self.path)?;
            connection.pragma_update(None, "secure_delete", true)?;
            let db = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
            match db.pragma_query_value(None, "user_version", |row| row.get(0))? {
                0 => db.execute_batch(&format!("{}; PRAGMA user_version = {FORMAT_VERSION};", self.schema))?,
                FORMAT_VERSION => {}
                _ => return Err("a newer version of Errand wrote it".into()),
            }
            let done = work(&db)?;
            db.commit()?;
            Ok(done)
        };
        run().map_err(|fault| fault.downcast::<Error>().map_or_else(storage(&self.path), |refusal| *refusal))
    }
}
