//! The runtime's shared state, on Redis or Valkey: threads, spending, leases, and the log that orders admission. It knows
//! none of the rules.

mod link;
mod log;
mod settings;
mod store;
mod tenure;

use std::sync::Arc;

use errand_net::Result;
use errand_runtime::Fleet;
use link::Link;
pub use settings::{FleetOptions, FleetSettings, Risk};
use store::RedisStore;
use tenure::{Job, Tenure};
use tokio::sync::mpsc;

/// Takes a lease, and keeps it, or takes another, until the store is closed or dropped.
pub async fn join(settings: &FleetSettings) -> Result<Fleet> {
    let link = Arc::new(Link::new(settings.options())?);
    let first = Tenure::begin(&link).await?;
    let ((jobs, queue), (tell, heard)) = (mpsc::unbounded_channel(), mpsc::unbounded_channel());
    tokio::spawn(tenure::serve(link.clone(), first, queue, tell));
    let said = jobs.clone();
    Ok(Fleet {
        store: Arc::new(RedisStore { link, jobs }),
        say: Box::new(move |it| _ = said.send(Job::Say(it))),
        heard,
    })
}
