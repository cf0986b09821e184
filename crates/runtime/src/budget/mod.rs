//! What a task may spend: `rules.rs` decides, `ledger.rs` keeps each day's totals, and a `Purse` is one task's share.

mod ledger;
mod purse;
mod rules;

use errand_model::Usd;
pub(crate) use ledger::{Ledger, today};
pub(crate) use purse::{Hold, Purse};
pub use rules::Tier;
pub(crate) use rules::{Cap, Want};
use serde::{Deserialize, Serialize};
use ts_rs::TS;

/// The most to spend on models.
#[derive(Clone, Copy, Debug, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase", default, deny_unknown_fields)]
pub struct Budget {
    /// For one task. Default 0.5.
    pub task_usd: Usd,
    /// For one user's day, in this computer's time zone. Default 2.
    pub day_usd: Usd,
}

impl Default for Budget {
    fn default() -> Self {
        Self { task_usd: Usd::from_picos(500_000_000_000), day_usd: Usd::from_picos(2_000_000_000_000) }
    }
}

#[derive(Clone, Copy, Debug, Default, Deserialize, TS)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
#[ts(optional_fields)]
pub struct TaskBudget {
    pub task_usd: Option<Usd>,
    pub day_usd: Option<Usd>,
}

impl Budget {
    pub(crate) fn with(self, own: TaskBudget) -> Self {
        Self { task_usd: own.task_usd.unwrap_or(self.task_usd), day_usd: own.day_usd.unwrap_or(self.day_usd) }
    }
}
