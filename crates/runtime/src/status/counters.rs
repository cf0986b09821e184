use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::Tier;

/// Counts since this Errand was opened.
#[derive(Clone, Debug, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Counters {
    /// Requests that found the queue full.
    pub refusals: u64,
    pub duplicates: u64,
    pub already_running: u64,
    /// By the tier that a task came down to.
    pub tier_changes: BTreeMap<Tier, u64>,
    pub guard_hits: BTreeMap<Guard, u64>,
}

/// A guard that stopped or changed a call, a question or a reply.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, TS, strum::Display, strum::VariantArray,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Guard {
    AllowList,
    Arguments,
    Tier,
    /// A toolkit's limit on calls of one kind.
    Quota,
    Breaker,
    /// The host's `beforeTool`.
    Host,
    Approval,
    Deadline,
    Filter,
    Secrets,
    Repeats,
    /// The redaction of what is shown.
    Output,
}

impl Guard {
    /// These have an event. What the others do is plain from a call's error code, or from a reminder.
    pub(crate) fn is_for_security(self) -> bool {
        matches!(self, Self::AllowList | Self::Host | Self::Approval | Self::Filter | Self::Secrets | Self::Output)
    }
}

impl Default for Counters {
    /// Every count is there from the start, since a monitor cannot see the rise of one that appears at 1.
    fn default() -> Self {
        Self {
            refusals: 0,
            duplicates: 0,
            already_running: 0,
            tier_changes: [Tier::Lite, Tier::Minimal, Tier::Fallback].map(|tier| (tier, 0)).into(),
            guard_hits: <Guard as strum::VariantArray>::VARIANTS.iter().map(|guard| (*guard, 0)).collect(),
        }
    }
}

impl Counters {
    pub(crate) fn hit(&mut self, guard: Guard) {
        *self.guard_hits.entry(guard).or_default() += 1;
    }
}
