use std::path::Path;

use errand_market::text::fold;
use errand_market::{Fault, Store, off_thread};
use errand_net::{Error, ErrorCode, Result};
use rusqlite::{Transaction, params};

use super::{Change, Preference, PreferenceKind, Stated};

const MOST_STATED: u32 = 1000;
/// For each user. Past it, the oldest go.
const MOST_INFERRED: u32 = 100;
/// A new preference replaces the one in its `slot`.
const SCHEMA: &str = "CREATE TABLE preferences (
        id INTEGER PRIMARY KEY AUTOINCREMENT, user TEXT NOT NULL, slot TEXT NOT NULL, inferred INTEGER NOT NULL,
        body TEXT NOT NULL, UNIQUE (user, slot)
    ) STRICT";

/// One user's part of `preferences.db`.
#[derive(Clone)]
pub struct Preferences {
    store: Store,
    user: String,
}

impl Preferences {
    pub fn of(user: Option<&str>, data_dir: &Path) -> Self {
        let store = Store { path: data_dir.join("preferences.db"), schema: SCHEMA };
        Self { store, user: user.unwrap_or_default().into() }
    }

    /// Oldest first.
    pub async fn list(&self) -> Result<Vec<Preference>> {
        // Most users have none, and need no file.
        if !self.store.path.exists() {
            return Ok(Vec::new());
        }
        self.transact(all).await
    }

    /// It replaces the country, the currency, or the size for the same kind of product.
    pub async fn set(&self, stated: Stated) -> Result<Preference> {
        if stated.about.is_some() && stated.kind != PreferenceKind::Size {
            return Err(Error::new(ErrorCode::InvalidInput, "Only a size is for one kind of product."));
        }
        let stated = stated.checked()?;
        self.transact(move |db, user| Ok(Preference { id: put(db, user, &stated, false)?, stated, inferred: false }))
            .await
    }

    pub async fn forget(&self, id: u32) -> Result<()> {
        let missing = || Error::new(ErrorCode::InvalidInput, format!("There is no preference {id}."));
        self.transact(move |db, user| remove(db, user, |it| it.id == id)).await?.then_some(()).ok_or_else(missing)
    }

    pub async fn forget_all(&self) -> Result<()> {
        self.apply(vec![Change::Forget(None, None)]).await.map(drop)
    }

    /// Returns them as they now are.
    pub(crate) async fn apply(&self, changes: Vec<Change>) -> Result<Vec<Preference>> {
        self.transact(move |db, user| {
            for change in changes {
                match change {
                    Change::State(stated) => {
                        _ = stated.checked().ok().map(|it| put(db, user, &it, false)).transpose()?
                    }
                    Change::Infer(stated) => _ = stated.checked().ok().map(|it| infer(db, user, &it)).transpose()?,
                    Change::Retract(name) => _ = remove(db, user, |it| it.inferred && it.stated.value == name)?,
                    Change::Forget(kind, value) => {
                        remove(db, user, |Preference { stated, .. }| {
                            kind.is_none_or(|kind| kind == stated.kind)
                                && value.as_ref().is_none_or(|value| fold(value) == fold(&stated.value))
                        })?;
                    }
                }
            }
            all(db, user)
        })
        .await
    }

    async fn transact<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Transaction, &str) -> Result<T, Fault> + Send + 'static,
    ) -> Result<T> {
        let Self { store, user } = self.clone();
        off_thread(move || store.transact(|db| work(db, &user))).await
    }
}

fn all(db: &Transaction, user: &str) -> Result<Vec<Preference>, Fault> {
    let mut query = db.prepare("SELECT id, inferred, body FROM preferences WHERE user = ? ORDER BY id")?;
    let rows = query.query_map([user], |row| <(u32, bool, String)>::try_from(row))?;
    let parse =
        |(id, inferred, body): (_, _, String)| Ok(Preference { id, inferred, stated: serde_json::from_str(&body)? });
    rows.map(|row| parse(row?)).collect()
}

fn put(db: &Transaction, user: &str, stated: &Stated, inferred: bool) -> Result<u32, Fault> {
    let Stated { kind, value, about } = stated;
    let value = if *kind == PreferenceKind::Dislike { value } else { "" };
    let slot = format!("{kind}\n{}\n{}", fold(value), fold(about.as_deref().unwrap_or_default()));
    if !inferred && !has_room(db, user, &slot)? {
        let message = "A user may have 1,000 preferences at most. Forget one first.";
        return Err(Error::new(ErrorCode::InvalidInput, message).into());
    }
    let statement = "INSERT INTO preferences (user, slot, inferred, body) VALUES (?, ?, ?, ?)
        ON CONFLICT DO UPDATE SET body = excluded.body RETURNING id";
    Ok(db.query_row(statement, params![user, slot, inferred, serde_json::to_string(stated)?], |row| row.get(0))?)
}

/// One that replaces another takes no room.
fn has_room(db: &Transaction, user: &str, slot: &str) -> rusqlite::Result<bool> {
    let query = "SELECT count(*) FILTER (WHERE NOT inferred) < ?3 OR count(*) FILTER (WHERE slot = ?2) > 0
        FROM preferences WHERE user = ?1";
    db.query_row(query, params![user, slot, MOST_STATED], |row| row.get(0))
}

fn infer(db: &Transaction, user: &str, stated: &Stated) -> Result<(), Fault> {
    if !super::stated(&all(db, user)?, stated.kind).any(|value| fold(value) == fold(&stated.value)) {
        put(db, user, stated, true)?;
    }
    let oldest = "DELETE FROM preferences WHERE id IN
        (SELECT id FROM preferences WHERE user = ? AND inferred ORDER BY id DESC LIMIT -1 OFFSET ?)";
    Ok(db.execute(oldest, params![user, MOST_INFERRED]).map(drop)?)
}

/// Says whether there was any.
fn remove(db: &Transaction, user: &str, is_meant: impl Fn(&Preference) -> bool) -> Result<bool, Fault> {
    let meant: Vec<_> = all(db, user)?.into_iter().filter(is_meant).collect();
    meant.iter().try_for_each(|it| db.execute("DELETE FROM preferences WHERE id = ?", [it.id]).map(drop))?;
    Ok(!meant.is_empty())
}
