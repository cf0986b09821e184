//! Looks for model servers that are running on this computer.

use std::time::Duration;

use errand_model::{ModelSettings, ProviderInfo, providers};
use errand_net::Http;
use futures_util::future::join_all;
use serde::Serialize;
use serde_json::Value;
use ts_rs::TS;
use url::Url;

const LOOKED_FOR: [&str; 3] = ["ollama", "lmstudio", "llamacpp"];
/// `PROVIDER=URL,…`, in place of the usual addresses. Empty: none is tried.
const ADDRESSES_VARIABLE: &str = "ERRAND_MODEL_SERVERS";
const WAIT: Duration = Duration::from_secs(1);
const MAX_LIST_BYTES: usize = 16 << 20;
const MOST_MODELS: usize = 50;

#[derive(Debug, Serialize, TS)]
pub struct NearbyServer {
    pub title: String,
    /// Each is ready to be set.
    pub models: Vec<ModelSettings>,
}

pub async fn nearby_servers(http: &Http) -> Vec<NearbyServer> {
    let given = std::env::var(ADDRESSES_VARIABLE).ok();
    let look = async |ProviderInfo { id, title, base_url, .. }| {
        let address = match &given {
            Some(given) => given.split(',').find_map(|entry| entry.trim().strip_prefix(&format!("{id}=")))?,
            None => LOOKED_FOR.contains(&id.as_str()).then_some(base_url.as_str())?,
        };
        let settings = |name| ModelSettings {
            provider: Some(id.clone()),
            base_url: (address != base_url).then(|| address.to_owned().into()),
            name,
            ..ModelSettings::default()
        };
        let models: Vec<_> = models_at(address, http).await?.into_iter().map(settings).collect();
        (!models.is_empty()).then_some(NearbyServer { title, models })
    };
    join_all(providers().into_iter().map(look)).await.into_iter().flatten().collect()
}

/// Any other program may have the port, so whatever is not a list of models counts as nothing.
async fn models_at(address: &str, http: &Http) -> Option<Vec<String>> {
    let url: Url = format!("{}/models", address.trim_end_matches('/')).parse().ok()?;
    let response = http.client_for(&url).ok()?.get(url).timeout(WAIT).send().await.ok()?;
    let list: Value = serde_json::from_slice(&errand_net::read_body(response, MAX_LIST_BYTES).await.ok()?).ok()?;
    let names = list["data"].as_array()?.iter().filter_map(|model| model["id"].as_str());
    Some(names.filter(|name| !name.contains("embed")).take(MOST_MODELS).map(Into::into).collect())
}
