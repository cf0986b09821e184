use errand_model::{CostSource, Mark, Reply, Usage, Usd, json_size_of};
use errand_net::{Error, ErrorCode, Result};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_json::value::{RawValue, to_raw_value};

use crate::admission::{Place, Ticket};
use crate::{EventKind, Guard, TaskResult, Tier};

const PREVIEW_BYTES: usize = 600;
const TITLE_CHARS: usize = 80;

/// One entry of a thread. This is the stored format: add variants and optional fields, and never rename one.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Record {
    /// A question that has to wait. It is no turn, and no model reads it, until it is `Asked`.
    Queued {
        query: String,
        owner: String,
        place: Place,
        /// In a fleet.
        #[serde(skip_serializing_if = "Option::is_none")]
        ticket: Option<Ticket>,
    },
    Asked {
        query: String,
        /// The runtime that took the question. While it lives, no other may repair or run the thread.
        #[serde(skip_serializing_if = "Option::is_none")]
        owner: Option<String>,
        #[serde(skip_serializing_if = "Option::is_none")]
        ticket: Option<Ticket>,
        /// What the model is told, after the question, of the form that its answer must have.
        #[serde(skip_serializing_if = "Option::is_none")]
        form: Option<String>,
    },
    /// A task whose replica died before it had recorded its question.
    Lost {
        ticket: Ticket,
    },
    Replied {
        reply: Reply,
        /// Absent when a toolkit's rules stood in for the model.
        #[serde(skip_serializing_if = "Option::is_none")]
        step: Option<Step>,
        /// The reply's text as the user saw it, if that was not all of it.
        #[serde(skip_serializing_if = "Option::is_none")]
        shown: Option<String>,
        /// The bytes of each piece in which that text was streamed, if there were several.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        deltas: Vec<u32>,
    },
    ApprovalAsked {
        id: String,
        call_id: String,
        name: String,
        args: Value,
    },
    QuestionAsked {
        id: String,
        call_id: String,
        text: String,
        options: Vec<String>,
    },
    /// What a sub-task of that call did. The parent's model reads none of it.
    InSubtask {
        parent_call_id: String,
        /// Which of the call's sub-tasks, from 1.
        #[serde(skip_serializing_if = "Option::is_none")]
        number: Option<usize>,
        record: Box<Record>,
    },
    Guarded {
        layer: Guard,
        call_id: Option<String>,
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
        memo: Option<Memo>,
        /// The file that holds the whole of a result that was cut.
        #[serde(skip_serializing_if = "Option::is_none")]
        spill: Option<String>,
        /// Whether it holds no outside text.
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        trusted: bool,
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
    /// A model call that cost money, and failed or was stopped.
    Charged(Step),
    TierChanged {
        tier: Tier,
        remaining_usd: Usd,
    },
    Compacted {
        plan: Compaction,
        tokens_before: usize,
        tokens_after: usize,
    },
    Answered(TaskResult),
    Failed(Error),
}

/// A toolkit's state. It stays JSON text, since memos are most of a thread and only the toolkit looks inside.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(transparent)]
pub(crate) struct Memo(Box<RawValue>);

impl From<Value> for Memo {
    fn from(memo: Value) -> Self {
        Self(to_raw_value(&memo).expect("a value is plain JSON"))
    }
}

impl PartialEq for Memo {
    fn eq(&self, other: &Self) -> bool {
        self.0.get() == other.0.get()
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Step {
    pub usage: Option<Usage>,
    pub ms: u64,
    #[serde(skip_serializing_if = "Usd::is_zero")]
    pub cost_usd: Usd,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cost_source: Option<CostSource>,
    /// Whether `usage` is our estimate, and not the provider's count.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub estimated: bool,
    /// The request of the thread that `usage` is for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sent: Option<Mark>,
}

impl Step {
    /// The provider's own count of the request.
    pub fn count(self) -> Option<(Mark, u64)> {
        self.sent.zip(self.usage.filter(|_| !self.estimated).map(|usage| usage.input_tokens))
    }

    fn event(&self) -> EventKind {
        let Self { usage, ms, cost_usd, cost_source, estimated, .. } = *self;
        EventKind::Step { usage, ms, cost_usd, cost_source, estimated }
    }
}

/// How the records before this one are shown to the model from now on. Long results among them are pruned.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Compaction {
    /// The position of the first record that is still shown.
    pub from: usize,
    /// Stands for all the records before `from`.
    pub summary: String,
}

pub struct Entry {
    pub(crate) seq: u64,
    pub(crate) at: i64,
    pub(crate) record: Record,
}

impl Entry {
    pub fn parse(seq: u64, at: i64, body: &str) -> Result<Self> {
        let unreadable = |error| Error::new(ErrorCode::Storage, "Could not use the journal.").caused_by(&error);
        Ok(Self { seq, at, record: serde_json::from_str(body).map_err(unreadable)? })
    }
}

impl Record {
    pub fn to_json(&self) -> String {
        let mut json = Vec::with_capacity(json_size_of(if let Self::Returned { text, .. } = self { text } else { "" }));
        serde_json::to_writer(&mut json, self).expect("a record is plain JSON");
        String::from_utf8(json).expect("JSON is UTF-8")
    }

    /// A question that is no runtime's own, such as a sub-task's.
    pub fn asked(query: String) -> Self {
        Self::Asked { query, owner: None, ticket: None, form: None }
    }

    pub fn owner(&self) -> Option<&str> {
        match self {
            Self::Asked { owner: Some(owner), .. } | Self::Queued { owner, .. } => Some(owner),
            _ => None,
        }
    }

    pub fn ticket(&self) -> Option<Ticket> {
        match *self {
            Self::Asked { ticket, .. } | Self::Queued { ticket, .. } => ticket,
            Self::Lost { ticket } => Some(ticket),
            _ => None,
        }
    }

    /// The code is in the text too, since that is all that the model reads.
    pub fn error_text(error: &Error) -> String {
        format!("Error {}: {error}", error.code)
    }

    pub fn is_ending(&self) -> bool {
        matches!(self, Self::Answered(_) | Self::Failed(_))
    }

    /// Whether it is a sub-task's or not.
    pub fn inner(&self) -> &Self {
        if let Self::InSubtask { record, .. } = self { record } else { self }
    }

    pub fn parent_call_id(&self) -> Option<String> {
        if let Self::InSubtask { parent_call_id, .. } = self { Some(parent_call_id.clone()) } else { None }
    }

    /// How the record looks to a host, live or on replay.
    pub fn event(&self) -> Option<EventKind> {
        Some(match self {
            Self::Queued { query, place, .. } => EventKind::queue_status(*place, Some(query.clone())),
            Self::Asked { query, .. } => EventKind::Started { query: query.clone() },
            Self::Lost { .. } => return None,
            Self::Replied { step, .. } => step.as_ref()?.event(),
            Self::ApprovalAsked { id, call_id, name, args } => {
                EventKind::Approval { id: id.clone(), call_id: call_id.clone(), name: name.clone(), args: args.clone() }
            }
            Self::QuestionAsked { id, call_id, text, options } => EventKind::Question {
                id: id.clone(),
                call_id: call_id.clone(),
                text: text.clone(),
                options: options.clone(),
            },
            // A task starts once, and its tier is the parent's to announce.
            Self::InSubtask { record, .. } if matches!(**record, Self::Asked { .. } | Self::TierChanged { .. }) => {
                return None;
            }
            Self::InSubtask { record, .. } => record.event()?,
            Self::Guarded { layer, call_id } => EventKind::Guard { layer: *layer, call_id: call_id.clone() },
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
            Self::Summarised(step) | Self::Charged(step) => step.event(),
            &Self::TierChanged { tier, remaining_usd } => EventKind::TierChanged { tier, remaining_usd },
            &Self::Compacted { tokens_before, tokens_after, .. } => {
                EventKind::Compacted { tokens_before, tokens_after }
            }
            Self::Answered(result) => EventKind::Done { result: Some(result.clone().into()), error: None },
            Self::Failed(error) => EventKind::Done { result: None, error: Some(error.clone()) },
        })
    }
}

/// The records of the last task, latest first, if it has not ended.
pub(crate) fn unended(records: &[Record]) -> impl Iterator<Item = &Record> {
    records.iter().rev().take_while(|record| !record.is_ending())
}

pub(crate) fn memos_in(records: Vec<Record>) -> Vec<Box<RawValue>> {
    fn memo_of(record: Record) -> Option<Box<RawValue>> {
        match record {
            Record::Returned { memo, .. } => memo.map(|memo| memo.0),
            Record::InSubtask { record, .. } => memo_of(*record),
            _ => None,
        }
    }
    records.into_iter().filter_map(memo_of).collect()
}

pub(crate) fn title_of(query: &str) -> String {
    query.trim().chars().take(TITLE_CHARS).collect()
}

fn preview(text: &str) -> String {
    let head = &text[..text.floor_char_boundary(PREVIEW_BYTES)];
    // One "…" would double the size of an English text in JavaScript.
    if head.len() < text.len() { [head, "..."].concat() } else { head.into() }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn stored_records_read_and_write_unchanged() {
        let stored = [
            r#"{"asked":{"query":"q"}}"#,
            r#"{"replied":{"reply":{"text":"t","reasoning":{"model":"m","field":"reasoning","text":"r"},"calls":[{"id":"c","name":"n","arguments":"{}","extra":{"a":1}}]},"step":{"usage":{"inputTokens":3,"cachedTokens":1,"outputTokens":2},"ms":5}}}"#,
            r#"{"called":{"call_id":"c","name":"n","args":{}}}"#,
            r#"{"returned":{"call_id":"c","text":"x","code":"TOOL_FAILED","ms":1,"memo":[1]}}"#,
            r#"{"asked":{"query":"q","owner":"o"}}"#,
            r#"{"returned":{"call_id":"c","text":"x","ms":1,"spill":"s"}}"#,
            r#"{"retried":{"attempt":1,"error":{"code":"SERVER","message":"m","retryable":true},"wait_ms":2}}"#,
            r#"{"asked":{"query":"q","owner":"o","ticket":1099511627777,"form":"f"}}"#,
            r#"{"lost":{"ticket":1}}"#,
            r#"{"replied":{"reply":{"text":"ab"},"deltas":[1,1]}}"#,
            r#"{"reminded":{"text":"t"}}"#,
            r#"{"summarised":{"usage":null,"ms":1}}"#,
            r#"{"compacted":{"plan":{"from":2,"summary":"s"},"tokens_before":9,"tokens_after":1}}"#,
            r#"{"queued":{"query":"q","owner":"o","place":{"pool":"heavy","position":1,"eta_seconds":10.0}}}"#,
            r#"{"charged":{"usage":null,"ms":1,"cost_usd":0.25,"cost_source":"table","estimated":true,"sent":{"opening":18446744073709551615,"bytes":2}}}"#,
            r#"{"replied":{"reply":{"text":"a"},"shown":"b"}}"#,
            r#"{"approval_asked":{"id":"i","call_id":"c","name":"n","args":{}}}"#,
            r#"{"question_asked":{"id":"i","call_id":"c","text":"t","options":["a","b"]}}"#,
            r#"{"in_subtask":{"parent_call_id":"c","record":{"asked":{"query":"q"}}}}"#,
            r#"{"in_subtask":{"parent_call_id":"c","number":2,"record":{"asked":{"query":"q"}}}}"#,
            r#"{"guarded":{"layer":"filter","call_id":"c"}}"#,
            r#"{"returned":{"call_id":"c","text":"x","ms":1,"trusted":true}}"#,
            r#"{"tier_changed":{"tier":"lite","remaining_usd":0.1}}"#,
            r#"{"replied":{"reply":{"reasoning":{"model":"m","source":"s","parts":[{"opaque":{}},{"text":{"bytes":1,"tags":{}}},{"call":{"tags":{}}}],"prefix":1}}}}"#,
            r#"{"answered":{"outcome":"fallback","reason":"budget","text":"t","picks":[],"tier":"fallback","costUsd":0.5,"costIsEstimate":false,"threadId":"id"}}"#,
            r#"{"failed":{"code":"RATE_LIMIT","message":"m","retryable":true,"retryAfterMs":1,"cause":"c"}}"#,
        ];
        for body in stored {
            assert_eq!(serde_json::to_string(&serde_json::from_str::<Record>(body).unwrap()).unwrap(), body);
        }
    }

    #[test]
    fn a_preview_never_splits_a_character() {
        let shown = preview(&format!("a{}", "价".repeat(PREVIEW_BYTES)));
        assert!(shown.ends_with("价...") && shown.len() <= PREVIEW_BYTES + "...".len());
    }
}
