use errand_model::{Reply, Usage};
use errand_net::{Error, ErrorCode};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{EventKind, TaskResult};

const PREVIEW_BYTES: usize = 600;

/// One entry of a thread. This is the stored format: add variants and optional fields, and never rename one.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Record {
    Asked {
        query: String,
    },
    Replied {
        reply: Reply,
        /// Absent when a toolkit's rules stood in for the model.
        #[serde(skip_serializing_if = "Option::is_none")]
        step: Option<Step>,
    },
    /// Written before the tool runs, so a call without it certainly did not.
    Called {
        call_id: String,
        name: String,
        args: Value,
    },
    Returned {
        call_id: String,
        text: String,
        #[serde(skip_serializing_if = "Option::is_none")]
        code: Option<ErrorCode>,
        ms: u64,
        #[serde(skip_serializing_if = "Option::is_none")]
        memo: Option<Value>,
    },
    Answered(TaskResult),
    Failed(Error),
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Step {
    pub usage: Option<Usage>,
    pub ms: u64,
}

pub(crate) struct Entry {
    pub seq: u64,
    pub at: i64,
    pub record: Record,
}

impl Record {
    /// The code is in the text too, since that is all that the model reads.
    pub fn tool_error(call_id: String, error: &Error, ms: u64) -> Self {
        let text = format!("Error {}: {error}", error.code);
        Self::Returned { call_id, text, code: Some(error.code), ms, memo: None }
    }

    /// How the record looks to a host, live or on replay.
    pub fn event(&self) -> Option<EventKind> {
        Some(match self {
            Self::Asked { query } => EventKind::Started { query: query.clone() },
            Self::Replied { step, .. } => step.map(|Step { usage, ms }| EventKind::Step { usage, ms })?,
            Self::Called { call_id, name, args } => {
                EventKind::ToolCall { call_id: call_id.clone(), name: name.clone(), args: args.clone() }
            }
            Self::Returned { call_id, text, code, ms, .. } => EventKind::ToolResult {
                call_id: call_id.clone(),
                is_error: code.is_some(),
                code: *code,
                ms: *ms,
                preview: preview(text),
            },
            Self::Answered(result) => EventKind::Done { result: Some(result.clone()), error: None },
            Self::Failed(error) => EventKind::Done { result: None, error: Some(error.clone()) },
        })
    }
}

fn preview(text: &str) -> String {
    let head = &text[..text.floor_char_boundary(PREVIEW_BYTES)];
    if head.len() < text.len() { format!("{head}…") } else { head.into() }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_first_format_reads_and_writes_unchanged() {
        let stored = [
            r#"{"asked":{"query":"q"}}"#,
            r#"{"replied":{"reply":{"text":"t","reasoning":{"model":"m","field":"reasoning","text":"r"},"calls":[{"id":"c","name":"n","arguments":"{}","extra":{"a":1}}]},"step":{"usage":{"inputTokens":3,"cachedTokens":1,"outputTokens":2},"ms":5}}}"#,
            r#"{"called":{"call_id":"c","name":"n","args":{}}}"#,
            r#"{"returned":{"call_id":"c","text":"x","code":"TOOL_FAILED","ms":1,"memo":[1]}}"#,
            r#"{"answered":{"outcome":"fallback","reason":"step_limit","text":"t","picks":[],"threadId":"id"}}"#,
            r#"{"failed":{"code":"RATE_LIMIT","message":"m","retryable":true,"retryAfterMs":1,"cause":"c"}}"#,
        ];
        for body in stored {
            assert_eq!(serde_json::to_string(&serde_json::from_str::<Record>(body).unwrap()).unwrap(), body);
        }
    }

    #[test]
    fn a_preview_never_splits_a_character() {
        let shown = preview(&format!("a{}", "价".repeat(PREVIEW_BYTES)));
        assert!(shown.ends_with("价…") && shown.len() <= PREVIEW_BYTES + '…'.len_utf8());
    }
}
