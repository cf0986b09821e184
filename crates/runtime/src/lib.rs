//! The agent runtime. It knows nothing of shopping or of hosts: both plug in through [`Toolkit`] and [`Tool`].

mod admission;
mod audience;
mod budget;
mod context;
mod detail;
mod event;
mod follow;
mod journal;
mod limits;
mod outfit;
mod replay;
mod run;
mod runtime;
mod shown;
mod status;
mod task;
mod toolkit;
mod tools;

pub use admission::{
    Admission, Fleet, Heard, Lease, Pool, PoolStatus, Queue, Request, Said, checked_id, fleet_unavailable,
};
pub use audience::Attendance;
pub use budget::{Budget, TaskBudget, Tier};
pub use context::prune;
pub use detail::Detail;
pub use errand_model::Choices;
pub use event::{Event, EventKind, FallbackReason, Outcome, TaskResult};
pub use journal::{
    AccountKey, Balance, Change, DaySpent, Durability, Entry, Heading, Row, Store, ThreadKey, ThreadSummary, Whose,
    closed, thread_busy,
};
pub use limits::Limits;
pub use outfit::Primer;
pub use replay::ThreadView;
pub use runtime::{Config, Runtime};
pub use status::{Counters, Guard, Status, TaskState, TaskStatus};
pub use task::Task;
pub use toolkit::{Answer, Ending, Guidance, Mode, Need, Plan, Subtask, Toolkit, Turn, TurnContext};
pub use tools::{Dispatch, Effect, Execute, Gate, Invocation, Output, Scope, Tool, ToolCall, ToolDefinition};
