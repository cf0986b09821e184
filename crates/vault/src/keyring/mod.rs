//! Keys in the system's keyring, each bound to the one service that may be given it.

mod shelf;

use std::collections::{BTreeSet, HashMap};
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use errand_guard::remember;
use errand_net::{Error, ErrorCode, Result};
use parking_lot::Mutex;
use secrecy::{ExposeSecret, SecretString};
use serde::Deserialize;
use serde_json::json;
use shelf::{Shelf, SystemShelf, locked};
use tokio::sync::SetOnce;
use tokio::time::{Instant, timeout};

use crate::Recipient;

/// The entry that lists the others, since the systems have no common way to search.
const INDEX: &str = "#names";
/// For a person to answer the system's prompt.
const PROMPT_WAIT: Duration = Duration::from_secs(120);
/// After a refusal, asking again at once would only raise one prompt after another.
const DENIAL_STANDS: Duration = Duration::from_secs(60);

type Pending<T> = Arc<SetOnce<Result<T>>>;

/// With the time that it began.
type Read = (Pending<SecretString>, Instant);

pub struct Keyring {
    /// Locked for each whole job, since a change takes several entries.
    shelf: Arc<Mutex<Box<dyn Shelf>>>,
    /// The latest for each key and recipient.
    reads: Mutex<HashMap<(String, String), Read>>,
}

/// The stored form. Add fields; never rename one.
#[derive(Deserialize)]
struct Stored {
    key: SecretString,
    /// Absent until it is first used.
    bound_to: Option<String>,
}

impl Keyring {
    pub fn system() -> &'static Self {
        static SYSTEM: LazyLock<Keyring> = LazyLock::new(|| Keyring::on(Box::new(SystemShelf)));
        &SYSTEM
    }

    fn on(shelf: Box<dyn Shelf>) -> Self {
        Self { shelf: Arc::new(Mutex::new(shelf)), reads: Mutex::default() }
    }

    /// With no recipient, the key is bound to the first one that it is resolved for.
    pub async fn set(&self, name: &str, key: SecretString, to: Option<Recipient<'_>>) -> Result<()> {
        self.put(name, key, to.map(|to| to.to_string())).await
    }

    /// The new key is for the same recipient as the old one.
    pub async fn replace(&self, name: &str, key: SecretString) -> Result<()> {
        let old = self.list().await?.into_iter().find(|(listed, _)| listed == name);
        self.put(name, key, old.and_then(|(_, bound_to)| bound_to)).await
    }

    async fn put(&self, name: &str, key: SecretString, bound_to: Option<String>) -> Result<()> {
        let (name, key) = (checked(name)?, SecretString::from(key.expose_secret().trim()));
        if !(1..=errand_guard::MAX_SECRET_BYTES).contains(&key.expose_secret().len()) {
            return Err(Error::new(ErrorCode::InvalidInput, "A key must be 1 to 65,536 bytes long."));
        }
        remember(key.expose_secret());
        let stored = Stored { key, bound_to };
        self.reads.lock().clear();
        answer(self.start(move |shelf| {
            // Listed first, so that no key is ever there unlisted.
            change_index(shelf, |names| names.insert(name.clone()))?;
            store(shelf, &name, &stored)
        }))
        .await
    }

    /// Says whether it was there.
    pub async fn unset(&self, name: &str) -> Result<bool> {
        let name = checked(name)?;
        answer(self.start(move |shelf| {
            let was_there = shelf.get(&name)?.is_some();
            shelf.write(&name, None)?;
            change_index(shelf, |names| names.remove(&name)).map(|()| was_there)
        }))
        .await
    }

    pub async fn has(&self, name: &str) -> Result<bool> {
        let name = checked(name)?;
        answer(self.start(move |shelf| Ok(shelf.get(&name)?.is_some()))).await
    }

    /// Each key's name, and what it is bound to.
    pub async fn list(&self) -> Result<Vec<(String, Option<String>)>> {
        answer(self.start(|shelf| {
            let described = |name: String| Some(load(shelf, &name).transpose()?.map(|stored| (name, stored.bound_to)));
            index(shelf)?.into_iter().filter_map(described).collect()
        }))
        .await
    }

    /// Requests that come together share one read, and so one prompt.
    pub async fn resolve(&self, name: &str, to: Recipient<'_>) -> Result<SecretString> {
        let (name, to) = (checked(name)?, to.to_string());
        let pending = {
            let mut reads = self.reads.lock();
            reads.retain(|_, (read, at)| match read.get() {
                None => true,
                Some(Err(error)) => error.code == ErrorCode::KeyringLocked && at.elapsed() < DENIAL_STANDS,
                Some(Ok(_)) => false,
            });
            let read = |(name, to): &(String, String)| {
                let (name, to) = (name.clone(), to.clone());
                (self.start(move |shelf| hand_over(shelf, &name, to)), Instant::now())
            };
            reads.entry((name, to)).or_insert_with_key(read).0.clone()
        };
        let key = answer(pending).await;
        self.reads.lock().retain(|_, (read, _)| !matches!(read.get(), Some(Ok(_))));
        key
    }

    /// On a thread of its own, since one that waits on a prompt must not hold up the runtime's shutdown either.
    fn start<T: Send + Sync + 'static>(
        &self,
        job: impl FnOnce(&dyn Shelf) -> Result<T> + Send + 'static,
    ) -> Pending<T> {
        let (pending, shelf) = (Pending::default(), self.shelf.clone());
        let done = pending.clone();
        std::thread::spawn(move || _ = done.set(job(&**shelf.lock())));
        pending
    }
}

async fn answer<T: Clone>(pending: Pending<T>) -> Result<T> {
    timeout(PROMPT_WAIT, pending.wait()).await.map_err(|_| locked())?.clone()
}

fn hand_over(shelf: &dyn Shelf, name: &str, to: String) -> Result<SecretString> {
    let refused = |message| Error::new(ErrorCode::Auth, message);
    let stored = load(shelf, name)?;
    let stored =
        stored.ok_or_else(|| refused(format!("The keyring has no key {name:?}. Run: errand key set {name}")))?;
    remember(stored.key.expose_secret());
    match &stored.bound_to {
        Some(bound) if *bound == to => Ok(stored.key),
        Some(bound) => {
            Err(refused(format!("The key {name:?} is for {bound}, and is not given to {to}. Set another for that.")))
        }
        None => store(shelf, name, &Stored { key: stored.key.clone(), bound_to: Some(to) }).map(|()| stored.key),
    }
}

fn load(shelf: &dyn Shelf, name: &str) -> Result<Option<Stored>> {
    // The parser's own message could quote the value.
    let foreign = |_| Error::new(ErrorCode::Auth, format!("Errand did not write the key {name:?}. Set it again."));
    shelf.read(name)?.map(|bytes| serde_json::from_slice(&bytes).map_err(foreign)).transpose()
}

fn store(shelf: &dyn Shelf, name: &str, Stored { key, bound_to }: &Stored) -> Result<()> {
    shelf.write(name, Some(json!({ "key": key.expose_secret(), "bound_to": bound_to }).to_string().as_bytes()))
}

fn index(shelf: &dyn Shelf) -> Result<BTreeSet<String>> {
    Ok(String::from_utf8_lossy(&shelf.read(INDEX)?.unwrap_or_default()).split_whitespace().map(Into::into).collect())
}

fn change_index(shelf: &dyn Shelf, change: impl FnOnce(&mut BTreeSet<String>) -> bool) -> Result<()> {
    let mut names = index(shelf)?;
    if !change(&mut names) {
        return Ok(());
    }
    let names = Vec::from_iter(names).join(" ");
    shelf.write(INDEX, Some(names.as_bytes()).filter(|names| !names.is_empty()))
}

fn checked(name: &str) -> Result<String> {
    match (1..=200).contains(&name.len()) && name.chars().all(|c| c.is_alphanumeric() || "._-:/".contains(c)) {
        true => Ok(name.into()),
        false => {
            Err(Error::new(ErrorCode::InvalidInput, "A key's name is 1 to 200 letters, digits or any of . _ - : /"))
        }
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use super::*;

    /// Windows' limit, and a way to fail. No such keyring can be reached from a test.
    #[derive(Clone, Default)]
    struct Fake(Arc<Mutex<State>>);

    #[derive(Default)]
    struct State {
        entries: BTreeMap<String, Vec<u8>>,
        gets: u32,
        denies: bool,
        puts_before_failure: Option<u32>,
    }

    impl Shelf for Fake {
        fn most_bytes(&self) -> usize {
            2560
        }

        fn get(&self, name: &str) -> Result<Option<Vec<u8>>> {
            let mut state = self.0.lock();
            state.gets += 1;
            if state.denies { Err(locked()) } else { Ok(state.entries.get(name).cloned()) }
        }

        fn put(&self, name: &str, value: Option<&[u8]>) -> Result<()> {
            let mut state = self.0.lock();
            if state
                .puts_before_failure
                .take_if(|left| {
                    *left -= 1;
                    *left == 0
                })
                .is_some()
            {
                return Err(locked());
            }
            assert!(value.is_none_or(|value| value.len() <= 2560));
            match value {
                Some(value) => state.entries.insert(name.into(), value.into()),
                None => state.entries.remove(name),
            };
            Ok(())
        }
    }

    const TO: Recipient = Recipient::Program("p");

    #[tokio::test]
    async fn a_long_token_comes_back_whole_and_a_failed_write_keeps_the_old_one() {
        let fake = Fake::default();
        let keyring = Keyring::on(Box::new(fake.clone()));
        for (unit, length) in [("a", 1280), ("b", 1281), ("钥", 6000), ("c", 2), ("d", 6000)] {
            keyring.set("k", unit.repeat(length).into(), None).await.unwrap();
            assert_eq!(keyring.resolve("k", TO).await.unwrap().expose_secret(), unit.repeat(length));
        }
        for failing_put in 1..=4 {
            fake.0.lock().puts_before_failure = Some(failing_put);
            keyring.set("k", "e".repeat(6000).into(), None).await.unwrap_err();
            assert_eq!(keyring.resolve("k", TO).await.unwrap().expose_secret(), "d".repeat(6000));
        }
        assert!(keyring.unset("k").await.unwrap());
        assert_eq!(fake.0.lock().entries.len(), 0);
    }

    #[tokio::test]
    async fn twenty_requests_raise_one_prompt_and_a_denial_is_not_retried() {
        let fake = Fake(Arc::new(Mutex::new(State { denies: true, ..State::default() })));
        let keyring = Keyring::on(Box::new(fake.clone()));
        let mut outcomes = futures_util::future::join_all((0..20).map(|_| keyring.resolve("k", TO))).await;
        outcomes.push(keyring.resolve("k", TO).await);
        assert!(outcomes.into_iter().all(|outcome| outcome.unwrap_err().code == ErrorCode::KeyringLocked));
        assert_eq!(fake.0.lock().gets, 1);
    }
}
