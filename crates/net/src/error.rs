use std::fmt;
use std::path::Path;

use errand_guard::{Find, Secrets};
use serde::{Deserialize, Serialize};
use ts_rs::TS;

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// The class of a failure. Codes are stable; messages are not.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, TS, strum::Display)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
#[strum(serialize_all = "SCREAMING_SNAKE_CASE")]
pub enum ErrorCode {
    Auth,
    Quota,
    RateLimit,
    BadRequest,
    ContextOverflow,
    Server,
    Timeout,
    Transport,
    EmptyReply,
    BadReply,
    ReplyCut,
    CircuitOpen,
    KeyringLocked,
    KeyringUnavailable,
    AddressRefused,

    InvalidOptions,
    InvalidInput,
    Cancelled,
    Interrupted,
    Closed,
    QueueFull,
    ThreadBusy,
    Storage,
    ProcessFailed,
    McpUnavailable,
    FleetUnavailable,
    InvalidOutput,
    Internal,

    UnknownTool,
    InvalidArguments,
    ToolTooCostly,
    ToolQuotaSpent,
    ToolRefused,
    ApprovalRequired,
    ApprovalDenied,
    ToolFailed,
    ToolTimeout,
    ToolAborted,
    ToolAbortedBeforeDispatch,
    ToolNotStarted,
    ToolOutcomeUnknown,
    SpillExpired,
}

impl ErrorCode {
    /// Whether the same request may succeed later, unchanged.
    pub fn is_retryable(self) -> bool {
        use ErrorCode::*;
        matches!(
            self,
            RateLimit
                | Server
                | Timeout
                | Transport
                | EmptyReply
                | CircuitOpen
                | QueueFull
                | ThreadBusy
                | ToolTimeout
                | McpUnavailable
                | FleetUnavailable
        )
    }
}

/// A failure, as hosts and the journal see it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(rename = "ErrorInfo", optional_fields)]
pub struct Error {
    pub code: ErrorCode,
    pub message: String,
    /// Whether the same request may succeed later, unchanged.
    pub retryable: bool,
    /// How long the other side asked us to wait.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub retry_after_ms: Option<u64>,
    /// The underlying errors, outermost first.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cause: Option<String>,
}

impl Error {
    /// Secrets are taken out here and in [`Self::caused_by`], so that no caller has to remember.
    pub fn new(code: ErrorCode, message: impl Into<String>) -> Self {
        Self {
            code,
            message: without_secrets(message.into()),
            retryable: code.is_retryable(),
            retry_after_ms: None,
            cause: None,
        }
    }

    /// For `map_err`, where `action` is such as "write to".
    pub fn storage(action: &str, path: &Path) -> impl Fn(std::io::Error) -> Self {
        move |error| Self::new(ErrorCode::Storage, format!("Could not {action} {}.", path.display())).caused_by(&error)
    }

    pub fn caused_by(mut self, cause: &(dyn std::error::Error + 'static)) -> Self {
        let mut chain: Vec<_> = std::iter::successors(Some(cause), |e| e.source()).map(ToString::to_string).collect();
        // Many errors already quote their source.
        chain.dedup_by(|inner, outer| outer.contains(inner.as_str()));
        self.cause = Some(without_secrets(chain.join(": ")));
        self
    }
}

fn without_secrets(mut text: String) -> String {
    Secrets.clean(&mut text);
    text
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.cause {
            Some(cause) => write!(f, "{} ({cause})", self.message),
            None => f.write_str(&self.message),
        }
    }
}

impl std::error::Error for Error {}
