//! A runtime's part in a fleet: it says its ops to the fleet's log, and applies what it hears from there.

use std::sync::Arc;
use std::time::{Duration, Instant};

use errand_net::{Breaker, Error, ErrorCode, Result};
use serde_json::json;
use tokio::sync::mpsc::UnboundedReceiver;

use super::desk::Desk;
use super::{Lease, Message, Op, Roster, Ticket};
use crate::context::{UNRECORDED_SEQS, repairs};
use crate::journal::{Change, Durability, Record, Row, Store};
use crate::runtime::Shared;
use crate::{Runtime, ThreadKey};

/// The desk is saved at every so many entries, so that the log need not be kept from its start.
const SAVE_EVERY: u64 = 1024;
/// For the fleet to answer a host's request.
const ANSWER_WAIT: Duration = Duration::from_secs(2);

/// The runtime's shared state, on a service that knows none of its rules.
pub struct Fleet {
    pub store: Arc<dyn Store>,
    /// What is said joins the same line as the store's writes.
    pub say: Box<dyn Fn(Said) + Send + Sync>,
    pub heard: UnboundedReceiver<Heard>,
}

pub enum Said {
    /// It is dropped if the lease has been lost.
    Op(Lease, String),
    /// The desk, as it is after that entry.
    Desk(u64, String),
}

pub enum Heard {
    /// The entries that follow go on from this desk, or from an empty one.
    Joined {
        lease: Lease,
        desk: Option<String>,
    },
    /// The log has been read to its end, by that time. With none, it cannot be reached.
    Current(Option<u64>),
    Op {
        number: u64,
        at_ms: u64,
        by: Lease,
        op: String,
    },
    /// A lease has been ended: by its own replica, or by another because it had run out.
    Evicted {
        lease: Lease,
        by: Lease,
    },
    /// Our own lease is over.
    Lost,
    /// Why no other can be had.
    Fault(Error),
}

pub fn fleet_unavailable() -> Error {
    let message = "The fleet's Redis cannot be reached, or refuses writes.";
    Error { retry_after_ms: Some(1000), ..Error::new(ErrorCode::FleetUnavailable, message) }
}

pub(crate) struct Replica {
    say: Box<dyn Fn(Said) + Send + Sync>,
    lease: Option<Lease>,
    is_current: bool,
    /// A time by the log's clock, and by ours.
    clock: (u64, Instant),
    /// Why it cannot be used, when it cannot.
    fault: Error,
    breakers: Vec<Breaker>,
}

impl Replica {
    pub fn new(say: Box<dyn Fn(Said) + Send + Sync>) -> Self {
        Self {
            say,
            lease: None,
            is_current: false,
            clock: (0, Instant::now()),
            fault: fleet_unavailable(),
            breakers: Vec::new(),
        }
    }

    pub fn lease(&self) -> Result<Lease> {
        self.lease.filter(|_| self.is_current).ok_or_else(|| self.fault.clone())
    }

    /// By the log's clock, with time left for the verdict to come back.
    pub fn deadline_of(&self, asked: Instant) -> u64 {
        (self.now_ms() + ANSWER_WAIT.as_millis() as u64 * 3 / 4).saturating_sub(asked.elapsed().as_millis() as u64)
    }

    fn now_ms(&self) -> u64 {
        self.clock.0 + self.clock.1.elapsed().as_millis() as u64
    }

    pub fn post(&self, op: &Op) {
        self.lease.inspect(|lease| (self.say)(Said::Op(*lease, json!(op).to_string())));
    }

    /// If we are the heir, records that the task was interrupted. Should that fail, the thread's next task does it.
    pub fn inherit(&self, shared: &Arc<Shared>, heir: Lease, ticket: Ticket, thread: &ThreadKey) {
        if self.lease != Some(heir) {
            return;
        }
        let (ours, thread) = (shared.clone(), thread.clone());
        shared.spawn(async move {
            if let Err(error) = close_thread(&*ours.store, &thread, ticket, heir).await {
                tracing::warn!(thread = &*thread.id, %error, "could not close an interrupted task");
            }
            let roster = ours.roster.lock();
            let still_heir = roster.replica.iter().filter(|replica| replica.lease == Some(heir));
            still_heir.for_each(|replica| replica.post(&Op::Leave { ticket, has_answered: false }));
        });
    }

    fn adopt_breakers(&self, desk: &Desk, is_meant: impl Fn(&str) -> bool) {
        for breaker in self.breakers.iter().filter(|breaker| is_meant(&breaker.name)) {
            breaker.adopt(&desk.breaker(&breaker.name, self.now_ms()), Instant::now());
        }
    }
}

async fn close_thread(store: &dyn Store, thread: &ThreadKey, ticket: Ticket, lease: Lease) -> Result<()> {
    let entries = store.read(thread, 0).await?;
    let mut records = repairs(entries.iter().map(|entry| &entry.record));
    if entries.iter().all(|entry| entry.record.ticket() != Some(ticket)) {
        let lost = [Record::Lost { ticket }];
        records.extend(lost.iter().cloned().chain(repairs(lost.iter())));
    }
    let (last_seq, at) = (entries.last().map_or(0, |entry| entry.seq), jiff::Timestamp::now().as_millisecond());
    let row = |(n, record): (usize, Record)| Row {
        position: entries.len() + n,
        seq: last_seq + UNRECORDED_SEQS + n as u64,
        at,
        body: json!(record).to_string(),
        heading: None,
    };
    let rows: Vec<_> = records.into_iter().enumerate().map(row).collect();
    if rows.is_empty() {
        Ok(())
    } else {
        store.write(Change::Rows(thread.clone(), lease, rows), Durability::Committed).await
    }
}

/// Returns once the log has been read to its end. The rest of the hearing is for the caller to spawn.
pub(crate) async fn hear_fleet(
    shared: Arc<Shared>,
    mut heard: UnboundedReceiver<Heard>,
) -> Result<impl Future<Output = ()>> {
    while shared.roster.lock().check_open().is_err() {
        let next = heard.recv().await.filter(|it| !matches!(it, Heard::Lost)).ok_or_else(fleet_unavailable)?;
        let unreadable = |error| Error::new(ErrorCode::Storage, "The fleet's log cannot be read.").caused_by(&error);
        shared.roster.lock().hear(&shared, next).map_err(unreadable)?;
    }
    Ok(async move {
        while let Some(next) = heard.recv().await {
            let outcome = shared.roster.lock().hear(&shared, next);
            if let Err(error) = outcome {
                // We can no longer agree with the others, so they take over our tasks.
                tracing::error!(%error, "the fleet's log cannot be read");
                let _ = shared.roster.lock().hear(&shared, Heard::Lost);
                return shared.store.close().await;
            }
        }
    })
}

impl Roster {
    fn hear(&mut self, shared: &Arc<Shared>, heard: Heard) -> serde_json::Result<()> {
        let Some(replica) = &mut self.replica else { return Ok(()) };
        match heard {
            Heard::Joined { lease, desk } => {
                replica.lease = Some(lease);
                self.desk = desk.map_or_else(|| Ok(Desk::new(self.queue)), |desk| serde_json::from_str(&desk))?;
                self.configure(shared, self.model_slots);
                shared.ledger.write_again();
            }
            Heard::Current(None) => replica.is_current = false,
            Heard::Current(Some(now_ms)) => {
                (replica.is_current, replica.clock, replica.fault) =
                    (true, (now_ms, Instant::now()), fleet_unavailable());
                replica.adopt_breakers(&self.desk, |_| true);
            }
            Heard::Op { number, at_ms, by, op } => {
                let (op, is_ours) = (serde_json::from_str(&op)?, replica.lease == Some(by));
                // An entry may be heard late, but never early.
                if at_ms > replica.now_ms() {
                    replica.clock = (at_ms, Instant::now());
                }
                // Our own breaker may have counted on since.
                let breaker =
                    if let (Op::Breaker(status), false) = (&op, is_ours) { Some(status.name.clone()) } else { None };
                self.apply(shared, op, at_ms);
                let Some(replica) = &self.replica else { return Ok(()) };
                breaker.inspect(|changed| replica.adopt_breakers(&self.desk, |name| name == changed));
                if is_ours && number % SAVE_EVERY == 0 {
                    (replica.say)(Said::Desk(number, serde_json::to_string(&self.desk)?));
                }
            }
            Heard::Evicted { lease, by } => {
                self.apply(shared, Op::Evict { lease, heir: (by != lease).then_some(by) }, 0)
            }
            Heard::Fault(fault) => {
                replica.fault = Error { cause: Some(fault.cause.unwrap_or(fault.message)), ..fleet_unavailable() }
            }
            Heard::Lost => {
                (replica.lease, replica.is_current) = (None, false);
                tracing::warn!("this replica has lost its lease, and its tasks are interrupted");
                self.abandon(&fleet_unavailable());
            }
        }
        Ok(())
    }
}

impl Shared {
    /// Fails at once while the fleet is known to be out of reach, and soon if it does not answer.
    pub async fn ask_fleet<T>(&self, work: impl Future<Output = Result<T>>) -> Result<T> {
        if !self.is_replica {
            return work.await;
        }
        self.roster.lock().check_open()?;
        tokio::time::timeout(ANSWER_WAIT, work).await.map_err(|_| fleet_unavailable())?
    }

    /// Waits until the desk shows all that any replica had done when this was called.
    pub async fn catch_up(self: &Arc<Self>) -> Result<()> {
        if !self.is_replica {
            return Ok(());
        }
        self.send(|own| Op::Tell(own, Message::Reply(Ok(())))).await
    }

    /// Posts an op for a new ticket, and waits for the reply to that.
    pub async fn send(self: &Arc<Self>, op: impl FnOnce(Ticket) -> Op) -> Result<()> {
        let (_, reply) = self.roster.lock().wait_for(self, op)?;
        self.ask_fleet(async { reply.await.map_err(|_| fleet_unavailable())? }).await
    }
}

impl Runtime {
    /// From now on these open and close with those of the same name on other replicas.
    pub fn share_breakers(&self, breakers: Vec<Breaker>) {
        let roster = &mut *self.shared.roster.lock();
        let Some(replica) = &mut roster.replica else { return };
        for breaker in &breakers {
            let shared = Arc::downgrade(&self.shared);
            breaker.on_change(move |status| _ = shared.upgrade().map(|it| it.post(Op::Breaker(status))));
        }
        replica.breakers = breakers;
        replica.adopt_breakers(&roster.desk, |_| true);
    }
}
