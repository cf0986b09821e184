//! What a runtime is doing now.

mod counters;
mod elsewhere;

pub use counters::{Counters, Guard};
pub(crate) use elsewhere::heed_cancellations;
use errand_model::{CostSource, Usd};
use errand_net::Result;
use serde::Serialize;
use serde_with::skip_serializing_none;
use ts_rs::TS;

use crate::budget::today;
use crate::journal::title_of;
use crate::{Event, EventKind, Pool, PoolStatus, Runtime, ThreadKey, Tier};

#[skip_serializing_none]
#[derive(Debug, Serialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(optional_fields)]
pub struct Status {
    pub pools: Pools,
    /// Those that run or wait in this process, in the order that they came.
    pub tasks: Vec<TaskStatus>,
    pub counters: Counters,
    /// By every user, and every process that shares the data folder or the fleet.
    pub spent_today_usd: Usd,
    /// Where the model's price comes from, when its provider reports no cost.
    pub price_source: Option<CostSource>,
}

#[derive(Debug, Serialize, TS)]
pub struct Pools {
    pub normal: PoolStatus,
    pub heavy: PoolStatus,
}

#[skip_serializing_none]
#[derive(Clone, Debug, Default, Serialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(optional_fields)]
pub struct TaskStatus {
    pub thread_id: String,
    pub user: Option<String>,
    /// The start of its question.
    pub title: String,
    pub state: TaskState,
    /// These two are known only in the task's own process.
    pub pool: Option<Pool>,
    pub position: Option<usize>,
    /// The model call that it is making, or whose tools it is running, from 1. It is 0 in the queue.
    pub step: u32,
    pub tier: Tier,
    pub cost_usd: Usd,
    /// The name of its oldest tool call that has no result yet.
    pub current_call: Option<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, TS, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum TaskState {
    #[default]
    Queued,
    Running,
}

/// What a task's events so far come to. It is worked out when it is asked for, so that keeping it costs a task nothing.
#[derive(Clone, Default)]
pub(crate) struct Progress {
    status: TaskStatus,
    /// Each one's id and name.
    open_calls: Vec<(String, String)>,
}

impl Progress {
    pub fn after(mut self, events: &[Event]) -> Self {
        let Self { status, open_calls } = &mut self;
        for event in events {
            match &event.kind {
                EventKind::QueueStatus { query: Some(query), .. } => status.title = title_of(query),
                EventKind::Started { query } => (status.title, status.state) = (title_of(query), TaskState::Running),
                EventKind::Step { cost_usd, .. } => {
                    (status.step, status.cost_usd) = (status.step + 1, status.cost_usd + *cost_usd)
                }
                EventKind::TierChanged { tier, .. } => status.tier = *tier,
                EventKind::ToolCall { call_id, name, .. } => open_calls.push((call_id.clone(), name.clone())),
                EventKind::ToolResult { call_id, .. } => open_calls.retain(|open| open.0 != *call_id),
                _ => {}
            }
        }
        self
    }

    pub fn status(self, thread: &ThreadKey) -> TaskStatus {
        let Self { mut status, open_calls } = self;
        if status.state == TaskState::Running {
            status.step = (status.step + u32::from(open_calls.is_empty())).max(1);
        }
        let (thread_id, user) = ((*thread.id).into(), thread.user.as_deref().map(Into::into));
        TaskStatus { thread_id, user, current_call: open_calls.into_iter().next().map(|open| open.1), ..status }
    }
}

impl Runtime {
    pub async fn status(&self) -> Result<Status> {
        let shared = &self.shared;
        shared.catch_up().await?;
        let spent_today_usd = shared.ask_fleet(shared.store.balance_on(today())).await?.spent;
        let price_source = match self.model() {
            Some(model) => Some(model.tariff().await.source()),
            None => None,
        };
        let (pools, tasks) = {
            let roster = shared.roster.lock();
            (Pools { normal: roster.pool_status(Pool::Normal), heavy: roster.pool_status(Pool::Heavy) }, roster.tasks())
        };
        let tasks = tasks.into_iter().map(|(task, position)| {
            let state = if position.is_some() { TaskState::Queued } else { TaskState::Running };
            TaskStatus { state, position, pool: Some(task.pool), ..task.status() }
        });
        let tasks = tasks.collect();
        Ok(Status { pools, tasks, counters: shared.counters.lock().clone(), spent_today_usd, price_source })
    }
}
