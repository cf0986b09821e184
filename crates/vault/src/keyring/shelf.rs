//! Named values in the system's keyring. Every call here may block, on a prompt too.

use std::sync::Arc;

use errand_net::{Error, ErrorCode, Result};
use keyring_core::api::CredentialStoreApi;
use keyring_core::{CredentialStore, Entry};

const SERVICE: &str = "errand";
/// Starts an entry that only says where a long value's pieces are.
const PIECES: &str = "pieces:";

pub(super) trait Shelf: Send + Sync {
    /// The longest value that one entry holds.
    fn most_bytes(&self) -> usize;

    fn get(&self, name: &str) -> Result<Option<Vec<u8>>>;

    /// `None` removes it.
    fn put(&self, name: &str, value: Option<&[u8]>) -> Result<()>;

    fn read(&self, name: &str) -> Result<Option<Vec<u8>>> {
        let head = self.get(name)?;
        let Some(pieces) = pieces_of(name, head.as_deref()) else { return Ok(head) };
        let pieces: Option<Vec<_>> = pieces.iter().map(|piece| self.get(piece)).collect::<Result<_>>()?;
        let broken = || Error::new(ErrorCode::Auth, format!("A part of the key {name:?} is gone. Set it again."));
        pieces.map(|pieces| Some(pieces.concat())).ok_or_else(broken)
    }

    /// A long value goes in pieces under new names, and its head last, so that a failure leaves the old value whole.
    fn write(&self, name: &str, value: Option<&[u8]>) -> Result<()> {
        let old = pieces_of(name, self.get(name)?.as_deref());
        let long = value.filter(|value| value.len() > self.most_bytes());
        let head = long.map(|long| {
            format!("{PIECES}{}:{}", long.len().div_ceil(self.most_bytes()), uuid::Uuid::new_v4().simple())
        });
        let new = pieces_of(name, head.as_deref().map(str::as_bytes));
        let chunks = long.into_iter().flat_map(|long| long.chunks(self.most_bytes()));
        let written = new.iter().flatten().zip(chunks).try_for_each(|(piece, chunk)| self.put(piece, Some(chunk)));
        let written = written.and_then(|()| self.put(name, head.as_deref().map(str::as_bytes).or(value)));
        let unused = if written.is_ok() { old } else { new };
        written.and(unused.iter().flatten().try_for_each(|piece| self.put(piece, None)))
    }
}

fn pieces_of(name: &str, head: Option<&[u8]>) -> Option<Vec<String>> {
    let (count, batch) = str::from_utf8(head?).ok()?.strip_prefix(PIECES)?.split_once(':')?;
    Some((0..count.parse::<u16>().ok()?).map(|index| format!("{name}#{batch}-{index}")).collect())
}

pub(super) struct SystemShelf;

impl SystemShelf {
    /// It connects each time, so that a keyring which starts or restarts after us is found.
    fn entry(name: &str) -> keyring_core::Result<Entry> {
        #[cfg(target_os = "macos")]
        use apple_native_keyring_store::keychain::Store;
        #[cfg(windows)]
        use windows_native_keyring_store::Store;
        #[cfg(all(unix, not(target_os = "macos")))]
        use zbus_secret_service_keyring_store::Store;
        let store: Arc<CredentialStore> = Store::new()?;
        CredentialStoreApi::build(&*store, SERVICE, name, None)
    }
}

impl Shelf for SystemShelf {
    fn most_bytes(&self) -> usize {
        if cfg!(windows) { 2560 } else { usize::MAX }
    }

    fn get(&self, name: &str) -> Result<Option<Vec<u8>>> {
        unless_absent(Self::entry(name).and_then(|entry| entry.get_secret()))
    }

    fn put(&self, name: &str, value: Option<&[u8]>) -> Result<()> {
        let put = |entry: Entry| value.map_or_else(|| entry.delete_credential(), |value| entry.set_secret(value));
        unless_absent(Self::entry(name).and_then(put)).map(drop)
    }
}

fn unless_absent<T>(outcome: keyring_core::Result<T>) -> Result<Option<T>> {
    use keyring_core::Error::{NoEntry, NoStorageAccess};
    match outcome {
        Ok(value) => Ok(Some(value)),
        Err(NoEntry) => Ok(None),
        // A Secret Service with no default collection, as under WSL, has nothing to unlock.
        Err(NoStorageAccess(cause)) if !cause.to_string().contains("result not returned") => {
            Err(locked().caused_by(&*cause))
        }
        Err(cause) => {
            let message = "No keyring is available. Start one, such as GNOME Keyring or KWallet, or take the key from \
                an environment variable.";
            Err(Error::new(ErrorCode::KeyringUnavailable, message).caused_by(&cause))
        }
    }
}

pub(super) fn locked() -> Error {
    Error::new(
        ErrorCode::KeyringLocked,
        "The keyring is locked, or access was denied. Unlock it, and try again in a minute.",
    )
}
