use errand_net::{Error, ErrorCode, Result};
use serde::Deserialize;
use serde_json::Value;
use ts_rs::TS;

use crate::run::Form;
use crate::task::Order;
use crate::{TaskBudget, ThreadKey};

const MAX_QUERY_BYTES: usize = 4 << 20;
const MAX_ID_BYTES: usize = 256;

/// A question for the agent.
#[derive(Clone, Debug, Default, Deserialize, TS)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
#[ts(optional_fields)]
pub struct Request {
    pub query: String,
    /// The thread to continue or start. Absent: a new thread.
    pub thread_id: Option<String>,
    /// Whose thread it is, and whose daily budget pays. Two users' threads never meet, even under one `threadId`.
    pub user: Option<String>,
    /// Overrides the budget, for this task.
    pub budget: Option<TaskBudget>,
    /// A JSON Schema that the answer must fit. It is then the result's `output`.
    #[ts(type = "Record<string, unknown>", optional)]
    pub output: Option<Value>,
    /// Someone will follow the task, so a question or an approval waits even while nobody is reading its events.
    pub attended: Option<bool>,
    /// Set by a host that serves one person. Elsewhere two requests with no `user` may be from strangers, and so may
    /// a link in one.
    #[serde(skip)]
    pub is_from_owner: bool,
}

/// An empty user would be taken for the computer's own.
pub fn checked_id(id: &str) -> Result<&str> {
    let unfit = || Error::new(ErrorCode::InvalidInput, "A thread id or a user must be 1 to 256 bytes long.");
    (1..=MAX_ID_BYTES).contains(&id.len()).then_some(id).ok_or_else(unfit)
}

impl Request {
    pub(crate) fn checked(self) -> Result<Order> {
        let invalid = |message: &str| Err(Error::new(ErrorCode::InvalidInput, message));
        if self.query.trim().is_empty() {
            return invalid("The question is empty.");
        }
        if self.query.len() > MAX_QUERY_BYTES {
            return invalid("The question is over 4 MB.");
        }
        self.thread_id.iter().chain(&self.user).try_for_each(|id| checked_id(id).map(drop))?;
        let Self { query, thread_id, user, budget, output, attended, is_from_owner } = self;
        Ok(Order {
            // A caller that names a thread means that thread, and one with no name may be anyone.
            may_be_duplicate: thread_id.is_none() && (user.is_some() || is_from_owner),
            thread: ThreadKey::new(&thread_id.unwrap_or_else(|| uuid::Uuid::now_v7().to_string()), user.as_deref()),
            budget: budget.unwrap_or_default(),
            form: output.as_ref().map(Form::new).transpose()?,
            is_attended: attended == Some(true),
            query,
            is_from_owner,
        })
    }
}
