//! The way to Redis.

use std::time::Duration;

use errand_net::{Error, ErrorCode, Result};
use errand_runtime::fleet_unavailable;
use redis::aio::MultiplexedConnection;
use redis::{AsyncConnectionConfig, Client, FromRedisValue, Pipeline, RedisError, RedisResult};
use tokio::sync::{Mutex, watch};

use crate::{FleetOptions, Risk};

pub(crate) const RETRY_AFTER: Duration = Duration::from_millis(100);
const CONNECT_WAIT: Duration = Duration::from_secs(3);
const LEASE_MS: u32 = 10_000;
const SHORTEST_LEASE_MS: u32 = 500;

pub(crate) struct Link {
    pub prefix: String,
    /// This process, through all its leases.
    pub owner: String,
    pub lease_time: Duration,
    pub accepted: Vec<Risk>,
    pub has_lease: watch::Sender<bool>,
    client: Client,
    connection: Mutex<Option<MultiplexedConnection>>,
}

impl Link {
    pub fn new(FleetOptions { url, prefix, lease_ms, accept }: FleetOptions) -> Result<Self> {
        let invalid = |message| Error::new(ErrorCode::InvalidOptions, message);
        url.remember();
        let lease_ms = Some(lease_ms.unwrap_or(LEASE_MS)).filter(|ms| *ms >= SHORTEST_LEASE_MS);
        Ok(Self {
            client: Client::open(url.expose())
                .map_err(|_| invalid("The fleet's address must be a redis:// or rediss:// one."))?,
            lease_time: Duration::from_millis(
                lease_ms.ok_or_else(|| invalid("fleet.leaseMs must be at least 500."))?.into(),
            ),
            prefix: prefix.unwrap_or("errand:".into()),
            owner: uuid::Uuid::new_v4().simple().to_string(),
            accepted: accept.unwrap_or_default(),
            has_lease: watch::Sender::new(true),
            connection: Mutex::default(),
        })
    }

    pub fn key(&self, name: impl std::fmt::Display) -> String {
        format!("{}{name}", self.prefix)
    }

    pub async fn connect(&self) -> RedisResult<MultiplexedConnection> {
        let config = AsyncConnectionConfig::new().set_connection_timeout(Some(CONNECT_WAIT));
        self.client
            .get_multiplexed_async_connection_with_config(&config.set_response_timeout(Some(self.lease_time / 2)))
            .await
    }

    /// After any failure the next call connects afresh, since a connection that has timed out may lead nowhere.
    pub async fn call<T, Work>(&self, work: impl FnOnce(MultiplexedConnection) -> Work) -> RedisResult<T>
    where
        Work: Future<Output = RedisResult<T>>,
    {
        let connection = match &mut *self.connection.lock().await {
            Some(connection) => connection.clone(),
            none => none.insert(self.connect().await?).clone(),
        };
        let outcome = work(connection).await;
        if outcome.is_err() {
            self.connection.lock().await.take();
        }
        outcome
    }

    /// It tries for as long as the lease lasts, so that a task rides out a restart of Redis.
    pub async fn read<T: FromRedisValue>(&self, commands: &Pipeline) -> Result<T> {
        let attempts = async {
            loop {
                match self.call(|mut it| async move { commands.query_async(&mut it).await }).await {
                    Ok(reply) => return Ok(reply),
                    Err(error) if error.is_io_error() || is_loading(&error) => tokio::time::sleep(RETRY_AFTER).await,
                    Err(error) => {
                        return Err(Error::new(ErrorCode::Storage, "Could not read from the fleet.").caused_by(&error));
                    }
                }
            }
        };
        let mut has_lease = self.has_lease.subscribe();
        tokio::select! {
            biased;
            _ = has_lease.wait_for(|has| !has) => Err(fleet_unavailable()),
            outcome = attempts => outcome,
        }
    }
}

/// As it is for a while after a restart.
fn is_loading(error: &RedisError) -> bool {
    let in_pipeline = error.clone().into_server_errors();
    in_pipeline.is_some_and(|errors| errors.iter().any(|(_, error)| error.code() == "LOADING"))
}
