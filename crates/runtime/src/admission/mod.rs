//! Decides whether a request starts a task, waits, is one that is already there, or is refused. `desk.rs` has the rules,
//! `roster.rs` carries them out for this process's tasks, and `replica.rs` shares them with a fleet.

mod desk;
mod pools;
mod recent;
mod replica;
mod request;
mod roster;

pub(crate) use desk::{Message, Op};
pub(crate) use pools::Place;
pub use pools::{Pool, PoolStatus, Queue};
pub use replica::{Fleet, Heard, Said, fleet_unavailable};
pub(crate) use replica::{Replica, hear_fleet};
pub use request::{Request, checked_id};
pub(crate) use roster::{Roster, Seat};
use serde::Serialize;
use ts_rs::TS;

/// A task's number, which no other in its fleet has.
pub(crate) type Ticket = u64;
/// One unbroken stay of a replica in its fleet, from 1. A runtime that is alone has 0.
pub type Lease = u32;

const COUNT_BITS: u32 = 40;

fn ticket_of(lease: Lease, count: u64) -> Ticket {
    u64::from(lease) << COUNT_BITS | count
}

pub(crate) fn lease_of(ticket: Ticket) -> Lease {
    (ticket >> COUNT_BITS) as Lease
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum Admission {
    Started,
    Queued,
    AlreadyRunning,
    Duplicate,
}
