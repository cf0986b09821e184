//! Threads and spending. `fleet.lua` lists the keys.

use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use errand_model::Usd;
use errand_net::{Error, ErrorCode, Result};
use errand_runtime::{
    AccountKey, Balance, Change, Durability, Entry, Store, ThreadKey, ThreadSummary, Whose, fleet_unavailable,
};
use futures_util::future::BoxFuture;
use jiff::civil::Date;
use redis::pipe;
use tokio::sync::mpsc::UnboundedSender;
use tokio::sync::oneshot;

use crate::link::Link;
use crate::tenure::{Done, Job};

const THREADS_AT_ONCE: isize = 200;
/// If Redis does not hear that we are leaving, our lease runs out.
const RESIGN_WAIT: Duration = Duration::from_secs(2);

pub(crate) struct RedisStore {
    pub link: Arc<Link>,
    pub jobs: UnboundedSender<Job>,
}

impl RedisStore {
    fn send(&self, job: impl FnOnce(Done) -> Job) -> BoxFuture<'static, Result<()>> {
        let (done, outcome) = oneshot::channel();
        // A job whose lease is lost is dropped.
        let _ = self.jobs.send(job(done));
        Box::pin(async { outcome.await.map_err(|_| fleet_unavailable())? })
    }

    async fn balance(&self, key: String, counts: impl Fn(&str) -> bool) -> Result<Balance> {
        let commands = pipe().hgetall(self.link.key(key)).zrange(self.link.key("leases"), 0, -1).to_owned();
        let (shares, leases): (Vec<(String, String)>, Vec<String>) = self.link.read(&commands).await?;
        let balances = shares.iter().map(|(whose, balance)| {
            let (owner, (spent, held)) = (whose.split_once(' ')?.0, balance.split_once(' ')?);
            let balance =
                Balance { spent: Usd::from_picos(spent.parse().ok()?), held: Usd::from_picos(held.parse().ok()?) };
            Some(if counts(owner) { balance.of_owner(|| has_lease(&leases, owner)) } else { Balance::default() })
        });
        balances.sum::<Option<_>>().ok_or_else(damaged)
    }
}

#[async_trait]
impl Store for RedisStore {
    fn owner(&self) -> &str {
        &self.link.owner
    }

    async fn is_alive(&self, owner: &str) -> Result<bool> {
        let (leases,): (Vec<String>,) = self.link.read(pipe().zrange(self.link.key("leases"), 0, -1)).await?;
        Ok(has_lease(&leases, owner))
    }

    /// How soon it is on disk is for Redis's `appendfsync` to say.
    fn write(&self, change: Change, _: Durability) -> BoxFuture<'static, Result<()>> {
        self.send(|done| Job::Write(change, done))
    }

    async fn turns(&self, thread: &ThreadKey) -> Result<u32> {
        let key = self.link.key(format!("thread:{}", thread.name()));
        let (turns,): (Option<u32>,) = self.link.read(pipe().hget(key, "turns")).await?;
        Ok(turns.unwrap_or(0))
    }

    async fn read(&self, thread: &ThreadKey, from: usize) -> Result<Vec<Entry>> {
        let key = self.link.key(format!("records:{}", thread.name()));
        let (rows,): (Vec<String>,) = self.link.read(pipe().lrange(key, from as isize, -1)).await?;
        let parse = |row: &String| {
            let mut parts = row.splitn(3, ' ');
            Some(Entry::parse(parts.next()?.parse().ok()?, parts.next()?.parse().ok()?, parts.next()?))
        };
        rows.iter().map(|row| parse(row).ok_or_else(damaged)?).collect()
    }

    /// The words must be in the title.
    async fn threads(&self, whose: Whose<'_>, words: &str, limit: usize) -> Result<Vec<ThreadSummary>> {
        let key = self.link.key(match whose {
            Whose::User(user) => format!("threads:{}", user.unwrap_or_default()),
            Whose::Everyones => "threads".into(),
        });
        let (words, mut found, mut from) = (words.to_lowercase(), Vec::new(), 0);
        while found.len() < limit {
            let (names,): (Vec<(String, f64)>,) =
                self.link.read(pipe().zrevrange_withscores(&key, from, from + THREADS_AT_ONCE - 1)).await?;
            if names.is_empty() {
                break;
            }
            let mut commands = pipe();
            for (name, _) in &names {
                commands.hmget(self.link.key(format!("thread:{name}")), &["id", "user", "title"]);
            }
            let headings: Vec<[Option<String>; 3]> = self.link.read(&commands).await?;
            let threads = headings.into_iter().zip(names).filter_map(|([id, user, title], (_, at))| {
                Some(ThreadSummary {
                    id: id?,
                    user: user.filter(|user| !user.is_empty()),
                    title: title?,
                    updated_at: at as i64,
                })
            });
            found.extend(
                threads.filter(|it| words.split_whitespace().all(|word| it.title.to_lowercase().contains(word))),
            );
            from += THREADS_AT_ONCE;
        }
        found.truncate(limit);
        Ok(found)
    }

    async fn delete(&self, thread: &ThreadKey, records: usize) -> Result<()> {
        self.send(|done| Job::Delete(thread.clone(), records, done)).await
    }

    async fn has_charged(&self, model: &str) -> Result<bool> {
        let (has_charged,) = self.link.read(pipe().sismember(self.link.key("charging"), model)).await?;
        Ok(has_charged)
    }

    async fn others_balance(&self, AccountKey { user, day }: &AccountKey) -> Result<Balance> {
        self.balance(format!("spend:{day}:{}", user.as_deref().unwrap_or_default()), |owner| owner != self.link.owner)
            .await
    }

    async fn balance_on(&self, day: Date) -> Result<Balance> {
        self.balance(format!("spend:{day}"), |_| true).await
    }

    async fn close(&self) {
        let _ = tokio::time::timeout(RESIGN_WAIT, self.send(Job::Resign)).await;
    }
}

fn has_lease(leases: &[String], owner: &str) -> bool {
    leases.iter().any(|lease| lease.starts_with(owner))
}

fn damaged() -> Error {
    Error::new(ErrorCode::Storage, "One of the fleet's keys holds something that Errand did not write.")
}
