//! One lease, from joining the fleet to losing touch with it. Every write goes out under it, in order and in batches.

use std::sync::{Arc, LazyLock};

use errand_net::{Error, ErrorCode, Result};
use errand_runtime::{Change, Heard, Lease, Said, ThreadKey, fleet_unavailable, thread_busy};
use redis::{InfoDict, RedisError, Script, ScriptInvocation};
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender};
use tokio::sync::oneshot;
use tokio::time::{Instant, sleep, timeout_at};

use crate::link::{Link, RETRY_AFTER};
use crate::log;
use crate::settings::check_server;

const MAX_BATCH: usize = 256;

static SCRIPT: LazyLock<Script> = LazyLock::new(|| Script::new(include_str!("fleet.lua")));

pub(crate) type Done = oneshot::Sender<Result<()>>;

pub(crate) enum Job {
    Say(Said),
    Write(Change, Done),
    /// If it has so many records.
    Delete(ThreadKey, usize, Done),
    Resign(Done),
}

pub(crate) struct Tenure {
    lease: Lease,
    /// The saved desk, and the entry that it follows.
    desk: (Option<u64>, Option<String>),
    /// When the request that last renewed it was sent, which is no later than Redis renewed it.
    renewed: Instant,
}

/// Takes one lease after another, until it resigns or the runtime is gone.
pub(crate) async fn serve(
    link: Arc<Link>,
    mut tenure: Tenure,
    mut jobs: UnboundedReceiver<Job>,
    tell: UnboundedSender<Heard>,
) {
    let mut batch = Vec::new();
    loop {
        let (after, desk) = std::mem::take(&mut tenure.desk);
        link.has_lease.send_replace(true);
        let _ = tell.send(Heard::Joined { lease: tenure.lease, desk });
        tokio::select! {
            () = tenure.write(&link, &mut jobs, &mut batch) => {}
            () = log::read(&link, after.unwrap_or(0), &tell) => {}
        }
        // First, so that a task knows why its write has failed.
        let _ = tell.send(Heard::Lost);
        link.has_lease.send_replace(false);
        let refusing = async {
            while !batch.drain(..).any(|job| matches!(job, Job::Resign(_)))
                && jobs.recv_many(&mut batch, MAX_BATCH).await > 0
            {}
        };
        tenure = tokio::select! {
            biased;
            () = refusing => return,
            next = Tenure::begin_again(&link, &tell) => next,
        };
    }
}

impl Tenure {
    pub async fn begin(link: &Link) -> Result<Self> {
        let failed = |error: RedisError| match error.kind() == redis::ErrorKind::AuthenticationFailed
            || error.code() == Some("NOAUTH")
        {
            true => Error::new(ErrorCode::Auth, "The fleet's Redis refused our password.").caused_by(&error),
            false => fleet_unavailable().caused_by(&error),
        };
        let info = link.call(|mut it| async move { redis::cmd("INFO").query_async::<InfoDict>(&mut it).await });
        check_server(&info.await.map_err(failed)?, &link.accepted)?;
        // A user that may not read the log would otherwise wait for it for ever.
        let probe = &redis::cmd("XREAD").arg(("STREAMS", link.key("log"), "$")).to_owned();
        link.call(|mut it| async move { probe.exec_async(&mut it).await }).await.map_err(failed)?;
        let (join, renewed) = (&invocation(link, "join"), Instant::now());
        let joined: Option<_> =
            link.call(|mut it| async move { join.invoke_async(&mut it).await }).await.map_err(failed)?;
        let (lease, entry, desk) =
            joined.ok_or_else(|| Error::new(ErrorCode::Storage, "The fleet's keys were written by a newer Errand."))?;
        Ok(Self { lease, desk: (entry, desk), renewed })
    }

    async fn begin_again(link: &Link, tell: &UnboundedSender<Heard>) -> Self {
        let mut last_fault = None;
        loop {
            sleep(RETRY_AFTER).await;
            match Self::begin(link).await {
                Ok(tenure) => return tenure,
                Err(error) if last_fault.replace(error.clone()).as_ref() != Some(&error) => {
                    tracing::warn!(%error, "cannot join the fleet again");
                    let _ = tell.send(Heard::Fault(error));
                }
                Err(_) => {}
            }
        }
    }

    /// Returns once the lease is over, with what was not written still in `batch`. We give it up a while before anyone
    /// may take it, so that our tasks have stopped by the time that their slots are given away.
    async fn write(&mut self, link: &Link, jobs: &mut UnboundedReceiver<Job>, batch: &mut Vec<Job>) {
        for number in 1u64.. {
            let (due, over) = (self.renewed + link.lease_time / 10, self.renewed + link.lease_time * 4 / 5);
            if timeout_at(due, jobs.recv_many(batch, MAX_BATCH)).await == Ok(0) {
                batch.push(Job::Resign(oneshot::channel().0));
            }
            batch.retain(|job| job.lease().is_none_or(|lease| lease == self.lease));
            let (mut request, sent) = (invocation(link, "write"), Instant::now());
            request.arg(self.lease).arg(number);
            // Last, so that nothing is written after it.
            batch.sort_by_key(|job| matches!(job, Job::Resign(_)));
            let resigns = matches!(batch.last(), Some(Job::Resign(_)));
            batch.iter().for_each(|job| job.add_to(&mut request));
            if sent >= due && !resigns {
                request.arg("renew");
                self.renewed = sent;
            }
            let attempts = async {
                let request = &request;
                loop {
                    match link.call(|mut it| async move { request.invoke_async::<Option<String>>(&mut it).await }).await
                    {
                        Ok(outcomes) => return outcomes,
                        Err(error) => tracing::debug!(%error, "a write to the fleet failed"),
                    }
                    sleep(RETRY_AFTER).await;
                }
            };
            let outcomes = if sent < over { timeout_at(over, attempts).await.ok().flatten() } else { None };
            let Some(outcomes) = outcomes.filter(|it| it.len() >= batch.len()) else { return };
            batch.drain(..).zip(outcomes.chars()).for_each(|(job, outcome)| job.settle(outcome == '1'));
            if resigns {
                return jobs.close();
            }
        }
    }
}

fn invocation(link: &Link, action: &str) -> ScriptInvocation<'static> {
    SCRIPT.arg((&link.prefix, action, &link.owner, link.lease_time.as_millis() as u64))
}

impl Job {
    /// The one that it must be written under, if any.
    fn lease(&self) -> Option<Lease> {
        match self {
            Self::Say(Said::Op(lease, _)) | Self::Write(Change::Rows(_, lease, _), _) => Some(*lease),
            _ => None,
        }
    }

    /// As the function of the same name in the script takes it.
    fn add_to(&self, request: &mut ScriptInvocation) {
        match self {
            Self::Say(Said::Op(_, op)) => request.arg(("op", op)),
            Self::Say(Said::Desk(entry, state)) => request.arg(("desk", entry, state)),
            Self::Write(Change::Rows(thread, _, rows), _) => {
                request.arg((
                    "rows",
                    thread.name(),
                    &*thread.id,
                    thread.user_column(),
                    rows.first().map_or(0, |row| row.position),
                    rows.len(),
                ));
                rows.iter().fold(request, |request, row| {
                    let (title, turns) =
                        row.heading.as_ref().map(|it| (&*it.title, it.turns.to_string())).unwrap_or_default();
                    request.arg((format!("{} {} {}", row.seq, row.at, row.body), row.at, title, turns))
                })
            }
            Self::Write(Change::Spend(account, balance), _) => {
                let balance = format!("{} {}", balance.spent.picos(), balance.held.picos());
                request.arg(("spend", account.day.to_string(), account.user.as_deref().unwrap_or_default(), balance))
            }
            Self::Write(Change::ChargingModel(model), _) => request.arg(("charging", model)),
            Self::Delete(thread, records, _) => request.arg(("delete", thread.name(), thread.user_column(), records)),
            Self::Resign(_) => request.arg("resign"),
        };
    }

    fn settle(self, is_done: bool) {
        if let Self::Write(_, done) | Self::Delete(.., done) | Self::Resign(done) = self {
            let _ = done.send(if is_done { Ok(()) } else { Err(thread_busy()) });
        }
    }
}
