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
        /// The runtime that took the question. While it lives, no other may repair or run the thread.
        #[serde(skip_serializing_if = "Option::is_none")]
        owner: Option<String>,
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
        /// The file that holds the whole of a result that was cut.
        #[serde(skip_serializing_if = "Option::is_none")]
        spill: Option<String>,
    },
    Retried {
        attempt: u32,
        error: Error,
        wait_ms: u64,
    },
    Reminded {
        text: String,
    },
    /// A model call that wrote a summary.
    Summarised(Step),
    Compacted {
        plan: Compaction,
        tokens_before: usize,
        tokens_after: usize,
    },
    Answered(TaskResult),
    Failed(Error),
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Step {
    pub usage: Option<Usage>,
    pub ms: u64,
}

/// How the records before this one are shown to the model from now on. Long results among them are pruned.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Compaction {
    /// The position of the first record that is still shown.
    pub from: usize,
    /// Stands for all the records before `from`.
    pub summary: String,
}

pub(crate) struct Entry {
    pub seq: u64,
    pub at: i64,
    pub record: Record,
}

impl Record {
    /// The code is in the text too, since that is all that the model reads.
    pub fn error_text(error: &Error) -> String {
        format!("Error {}: {error}", error.code)
    }

    pub fn is_ending(&self) -> bool {
        matches!(self, Self::Answered(_) | Self::Failed(_))
    }

    /// How the record looks to a host, live or on replay.
    pub fn event(&self) -> Option<EventKind> {
        Some(match self {
            Self::Asked { query, .. } => EventKind::Started { query: query.clone() },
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
            Self::Retried { attempt, error, wait_ms } => {
                EventKind::Retry { attempt: *attempt, code: error.code, wait_ms: *wait_ms }
            }
            Self::Reminded { text } => EventKind::Reminder { text: text.clone() },
            &Self::Summarised(Step { usage, ms }) => EventKind::Step { usage, ms },
            &Self::Compacted { tokens_before, tokens_after, .. } => {
                EventKind::Compacted { tokens_before, tokens_after }
            }
            Self::Answered(result) => EventKind::Done { result: Some(result.clone()), error: None },
            Self::Failed(error) => EventKind::Done { result: None, error: Some(error.clone()) },
        })
    }
}

/// The question of the last task in `records`, and its owner, if that task has not ended there.
pub(crate) fn open_question(records: &[Record]) -> Option<(&str, Option<&str>)> {
    records.iter().rev().take_while(|record| !record.is_ending()).find_map(|record| match record {
        Record::Asked { query, owner } => Some((query.as_str(), owner.as_deref())),
        _ => None,
    })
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
            r#"{"asked":{"query":"q","owner":"o"}}"#,
            r#"{"returned":{"call_id":"c","text":"x","ms":1,"spill":"s"}}"#,
            r#"{"retried":{"attempt":1,"error":{"code":"SERVER","message":"m","retryable":true},"wait_ms":2}}"#,
            r#"{"reminded":{"text":"t"}}"#,
            r#"{"summarised":{"usage":null,"ms":1}}"#,
            r#"{"compacted":{"plan":{"from":2,"summary":"s"},"tokens_before":9,"tokens_after":1}}"#,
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
