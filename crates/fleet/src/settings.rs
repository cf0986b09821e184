use errand_net::{Error, ErrorCode, Result};
use errand_vault::SecretUrl;
use redis::InfoDict;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;
use ts_rs::TS;

/// A `redis://` or `rediss://` address, alone or with options.
#[derive(Clone, Debug, Serialize, Deserialize, TS)]
#[serde(untagged)]
#[serde(expecting = r#"a fleet is an address, or { url, prefix, leaseMs, accept: ["eviction", "no_append_only"] }"#)]
pub enum FleetSettings {
    Address(SecretUrl),
    Options(FleetOptions),
}

#[skip_serializing_none]
#[derive(Clone, Debug, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
#[ts(optional_fields)]
pub struct FleetOptions {
    pub url: SecretUrl,
    /// Starts the name of every key, so that fleets can share a Redis. Default `errand:`.
    pub prefix: Option<String>,
    /// How long a replica may be out of touch before its tasks are interrupted. Default 10,000, and at least 500.
    pub lease_ms: Option<u32>,
    /// What `open` would otherwise refuse.
    pub accept: Option<Vec<Risk>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum Risk {
    /// Redis may drop threads, spending and slots when its memory is full.
    Eviction,
    /// Redis forgets the latest threads and spending when it restarts.
    NoAppendOnly,
}

impl FleetSettings {
    pub(crate) fn options(&self) -> FleetOptions {
        match self {
            Self::Address(url) => FleetOptions { url: url.clone(), prefix: None, lease_ms: None, accept: None },
            Self::Options(options) => options.clone(),
        }
    }
}

/// From INFO, since hosted services turn CONFIG off. What it does not say is taken to be unsafe.
pub(crate) fn check_server(info: &InfoDict, accepted: &[Risk]) -> Result<()> {
    let risks = [
        (Risk::Eviction, "maxmemory_policy", "noeviction", "may evict keys. Set its maxmemory-policy to noeviction"),
        (Risk::NoAppendOnly, "aof_enabled", "1", "keeps no append-only file. Set its appendonly to yes"),
    ];
    for (risk, field, safe, advice) in risks {
        if info.get::<String>(field).as_deref() != Some(safe) && !accepted.contains(&risk) {
            let message = format!("The fleet's Redis {advice}, or add {} to fleet.accept.", serde_json::json!(risk));
            return Err(Error::new(ErrorCode::InvalidOptions, message));
        }
    }
    Ok(())
}
