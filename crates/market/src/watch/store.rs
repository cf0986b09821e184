use std::path::Path;

use errand_net::Result;
use rusqlite::{OptionalExtension, params};

use super::{Checked, Watch};
use crate::Store;
use crate::error::{Fault, invalid};

pub(super) struct WatchStore(Store);

impl WatchStore {
    pub fn new(data_dir: &Path) -> Self {
        let schema = "CREATE TABLE watches (id INTEGER PRIMARY KEY AUTOINCREMENT, body TEXT NOT NULL) STRICT";
        Self(Store { path: data_dir.join("watches.db"), schema })
    }

    pub fn all(&self) -> Result<Vec<Watch>> {
        self.0.transact(|db| {
            let mut statement = db.prepare("SELECT id, body FROM watches ORDER BY id")?;
            statement.query_map([], |row| row.try_into())?.map(|row| parse(row?)).collect()
        })
    }

    pub fn add(&self, watch: Watch) -> Result<Watch> {
        let id = self.0.transact(|db| {
            Ok(db.query_row(
                "INSERT INTO watches (body) VALUES (?) RETURNING id",
                [serde_json::to_string(&watch)?],
                |row| row.get(0),
            )?)
        })?;
        Ok(Watch { id, ..watch })
    }

    pub fn update(&self, id: u32, change: impl FnOnce(Watch) -> Checked) -> Result<Option<Checked>> {
        self.0.transact(|db| {
            let Some(row) =
                db.query_row("SELECT id, body FROM watches WHERE id = ?", [id], |row| row.try_into()).optional()?
            else {
                return Ok(None);
            };
            let checked = change(parse(row)?);
            db.execute(
                "UPDATE watches SET body = ? WHERE id = ?",
                params![serde_json::to_string(&checked.watch)?, id],
            )?;
            Ok(Some(checked))
        })
    }

    pub fn remove(&self, id: u32) -> Result<()> {
        match self.0.transact(|db| Ok(db.execute("DELETE FROM watches WHERE id = ?", [id])?))? {
            0 => Err(invalid(format!("There is no watch {id}."))),
            _ => Ok(()),
        }
    }
}

fn parse((id, body): (u32, String)) -> Result<Watch, Fault> {
    Ok(Watch { id, ..serde_json::from_str(&body)? })
}
