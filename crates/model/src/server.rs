//! A server that Errand starts for itself, so that its address is known only once it runs.

use errand_net::{Error, Result};
use errand_vault::SecretString;
use futures_util::future::BoxFuture;
use url::Url;

pub trait Server: Send + Sync {
    /// Starts it unless it runs. `on_loading` hears how much of the model has been loaded, from 0 to 1.
    fn lease<'a>(&'a self, on_loading: &'a mut (dyn FnMut(f64) + Send)) -> BoxFuture<'a, Result<Lease>>;

    /// Why a connection broke, if the server has died.
    fn cause_of_death(&self) -> BoxFuture<'_, Option<Error>>;
}

/// The server is not idle while one of these lives.
pub struct Lease {
    pub endpoint: Url,
    pub token: SecretString,
    pub hold: Box<dyn Send + Sync>,
}
