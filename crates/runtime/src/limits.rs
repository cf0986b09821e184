use std::num::NonZeroU32;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use ts_rs::TS;

/// What keeps a task from running, waiting or growing forever.
#[derive(Clone, Copy, Debug, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase", default, deny_unknown_fields)]
pub struct Limits {
    /// Model calls in one task, after which it falls back. Default 30.
    pub steps: NonZeroU32,
    /// Time for one task, after which it falls back. Default 600,000.
    pub task_ms: NonZeroU32,
    /// Time for one tool call, unless the tool sets its own. Default 60,000.
    pub tool_ms: NonZeroU32,
    /// How long the model's reply may stand still. Default 120,000.
    pub model_idle_ms: NonZeroU32,
    /// How long a person has to approve a call. The task's own time stands still meanwhile. Default 600,000.
    pub approval_ms: NonZeroU32,
    /// How long a person has to answer a question, after which its first option is assumed. Default 120,000.
    pub question_ms: NonZeroU32,
    /// Time for one sub-task, after which it reports what it has. Default 90,000.
    pub subtask_ms: NonZeroU32,
    /// Disk for results that were too long to send whole. Default 268,435,456.
    pub spill_bytes: NonZeroU32,
}

impl Default for Limits {
    fn default() -> Self {
        let limit = |value| NonZeroU32::new(value).expect("no default is zero");
        Self {
            steps: limit(30),
            task_ms: limit(600_000),
            tool_ms: limit(60_000),
            model_idle_ms: limit(120_000),
            approval_ms: limit(600_000),
            question_ms: limit(120_000),
            subtask_ms: limit(90_000),
            spill_bytes: limit(256 << 20),
        }
    }
}

pub(crate) fn millis(ms: NonZeroU32) -> Duration {
    Duration::from_millis(ms.get().into())
}
