//! Requests that are no part of a task. They may wait on a disk, a keyring or a fleet, so they keep nothing else waiting.

use errand_api::{Errand, Keyring, Result, SecretString, StatedPreference};
use serde::Deserialize;
use serde_json::{Value, json};
use url::Url;

const LISTED_THREADS: u32 = 100;
const EVENTS_AT_ONCE: usize = 4096;

/// Mirrored by `Query` in `js/channel.ts`.
#[derive(Deserialize)]
#[serde(rename_all = "snake_case", rename_all_fields = "camelCase", deny_unknown_fields)]
pub enum Query {
    Threads { user: Option<String>, words: Option<String>, limit: Option<u32> },
    Thread { thread_id: String, user: Option<String> },
    Events { thread_id: String, user: Option<String>, after: u64 },
    DeleteThread { thread_id: String, user: Option<String> },
    Preferences { user: Option<String> },
    SetPreference { preference: StatedPreference, user: Option<String> },
    ForgetPreference { id: u32, user: Option<String> },
    Keys,
    SetKey { name: String, key: SecretString, service: Option<Url> },
    UnsetKey { name: String },
    Settings,
    Status,
}

pub async fn answer(errand: &Errand, query: Query) -> Result<Value> {
    Ok(match query {
        Query::Threads { user, words, limit } => {
            let limit = limit.unwrap_or(LISTED_THREADS) as usize;
            json!(errand.threads(user.as_deref(), &words.unwrap_or_default(), limit).await?)
        }
        Query::Thread { thread_id, user } => json!(errand.thread(&thread_id, user.as_deref()).await?),
        Query::Events { thread_id, user, after } => {
            json!(errand.events(&thread_id, user.as_deref(), after, EVENTS_AT_ONCE).await?)
        }
        Query::DeleteThread { thread_id, user } => json!(errand.delete_thread(&thread_id, user.as_deref()).await?),
        Query::Preferences { user } => json!(errand.preferences(user.as_deref())?.list().await?),
        Query::SetPreference { preference, user } => json!(errand.preferences(user.as_deref())?.set(preference).await?),
        Query::ForgetPreference { id, user } => json!(errand.preferences(user.as_deref())?.forget(id).await?),
        Query::Keys => json!(Keyring::system().list().await?),
        Query::SetKey { name, key, service } => {
            json!(errand.store_key(&name, key, service.as_ref()).await?)
        }
        Query::UnsetKey { name } => json!(errand.unset_key(&name).await?),
        Query::Settings => errand.settings(),
        Query::Status => json!(errand.status().await?),
    })
}
