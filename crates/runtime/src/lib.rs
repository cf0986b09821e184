//! The agent runtime. It knows nothing of shopping or of hosts: both plug in through [`Toolkit`] and [`Tool`].

mod admission;
mod context;
mod event;
mod journal;
mod limits;
mod run;
mod runtime;
mod task;
mod toolkit;
mod tools;

pub use admission::{Admission, Request};
pub use event::{Event, EventKind, FallbackReason, Outcome, TaskResult};
pub use journal::{ThreadKey, ThreadSummary};
pub use limits::Limits;
pub use runtime::{Config, Runtime, ThreadView};
pub use task::Task;
pub use toolkit::{Answer, Plan, Toolkit, Turn, TurnContext};
pub use tools::{Dispatch, Effect, Execute, Invocation, Output, Scope, Tool, ToolDefinition};
