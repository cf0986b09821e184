use std::sync::Arc;

use errand_guard::Find;
use errand_model::Choices;
use errand_net::Result;
use futures_util::future::BoxFuture;
use serde_json::Value;
use serde_json::value::RawValue;

use crate::{FallbackReason, Output, Primer, ToolDefinition};

/// A trade that the agent knows: its tools, its prompt, its test for a finished turn and its fallback answer.
pub trait Toolkit: Send + Sync {
    fn prompt(&self) -> &str;

    fn tools(&self) -> Vec<ToolDefinition>;

    /// What a small model is told, in place of the prompt and the tools.
    fn primer(&self) -> Primer;

    /// It is dropped if the task stops.
    fn begin(&self, context: TurnContext) -> BoxFuture<'static, Result<Arc<dyn Turn>>>;
}

pub struct TurnContext {
    pub query: String,
    pub user: Option<Arc<str>>,
    /// What the thread's earlier calls put in [`Output::memo`], oldest first.
    pub memos: Vec<Box<RawValue>>,
    pub mode: Mode,
    /// See [`crate::Request::is_from_owner`].
    pub is_from_owner: bool,
}

/// What chooses the turn's calls.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Mode {
    Model,
    Rules,
    /// There is a model, but the day's budget is spent.
    RulesForToday,
}

/// A toolkit's state while it answers one question.
pub trait Turn: Send + Sync {
    /// The toolkit's own gate, for a call of its own that has passed the runtime's checks so far.
    fn admit(self: Arc<Self>, _name: &str, _args: &Value) -> Result<Need> {
        Ok(Need::Nothing)
    }

    /// What the user said to a [`Need::Answer`], if anyone did. Its call runs next.
    fn hear(&self, _answer: Option<String>) {}

    /// Runs one of the toolkit's tools. The arguments fit its schema.
    fn call(self: Arc<Self>, name: &str, args: Value) -> BoxFuture<'static, Result<Output>>;

    /// Asked before each step of a small model.
    fn guide(&self) -> Guidance;

    /// Stands in for the model when there is none.
    fn plan(&self) -> Plan;

    /// The answer, once a tool has ended the turn.
    fn finished(&self) -> Option<Answer>;

    /// The model has stopped calling tools, and said `text`. A call that was refused counts as one.
    fn conclude(&self, text: &str, has_called: bool) -> Ending;

    fn fallback(&self, reason: FallbackReason) -> Answer;

    /// What to take out of the model's own words before they are shown.
    fn prose_rule(&self) -> Option<&dyn Find> {
        None
    }
}

pub enum Guidance {
    /// The host's own tools are added to these.
    Choose(Choices),
    /// Nothing is left that needs a model, so [`Turn::plan`] finishes the turn.
    ByRules,
}

/// What a call needs from the runtime.
pub enum Need {
    Nothing,
    /// The model reads this after the result.
    Reminder(String),
    Answer {
        question: String,
        options: Vec<String>,
    },
    /// They run in the call's place, and their reports are its result.
    Subtasks(Vec<Subtask>),
}

/// Its model sees the query and nothing else of the thread. Its turn's answer is its report.
pub struct Subtask {
    pub query: String,
    pub turn: Arc<dyn Turn>,
}

pub enum Ending {
    /// The model's words are the answer.
    AsSaid,
    Instead(Answer),
    /// The model is told this, and asked again. If it cannot be, [`Turn::plan`] finishes the turn.
    Remind(String),
    /// [`Turn::plan`] finishes the turn.
    ByRules,
}

pub enum Plan {
    Call { name: &'static str, args: Value },
    Say(String),
}

#[derive(Clone, Debug)]
pub struct Answer {
    pub text: String,
    pub picks: Vec<Value>,
}

impl From<String> for Answer {
    fn from(text: String) -> Self {
        Self { text, picks: Vec::new() }
    }
}
