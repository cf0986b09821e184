//! Turns records into the messages that a model reads. Live records, stored ones and compacted ones all pass through
//! here, so a thread reads the same after a restart.

use std::borrow::Cow;

use errand_model::{Message, Reply};

use super::size::prune;
use crate::journal::{Compaction, Record, unended};

/// Remembers what it needs of the records before.
#[derive(Default)]
pub(super) struct Narrator {
    ends_with_reply: bool,
}

impl Narrator {
    pub fn tell(&mut self, record: &Record, is_pruned: bool, mut hear: impl FnMut(Message)) {
        let ends_with_reply = self.ends_with_reply;
        let mut hear = |message: Message| {
            self.ends_with_reply = matches!(message, Message::Assistant(_));
            hear(message);
        };
        match record {
            Record::Asked { query, form, .. } => hear(Message::User(&worded(query, form))),
            Record::Replied { reply, .. } => hear(Message::Assistant(reply)),
            Record::Returned { call_id, text, spill, code, .. } => {
                let text = if is_pruned { prune(text, spill.as_deref()) } else { text.into() };
                hear(Message::Tool { call_id, text: &text, is_error: code.is_some() })
            }
            Record::Reminded { text } => hear(Message::User(&format!("[From the system, not the user] {text}"))),
            // Code wrote this answer. The model must know what the user was told.
            Record::Answered(result) if !ends_with_reply => hear(Message::Assistant(&said(&result.text))),
            _ => {}
        }
    }

    /// Tells a whole thread under `plan`, which was made when it had `planned_at` records. Each message comes with
    /// its record's position, or with none if it stands for what was left out.
    pub fn tell_all(
        &mut self,
        records: &[Record],
        plan: &Compaction,
        planned_at: usize,
        mut hear: impl FnMut(Option<usize>, Message),
    ) {
        let (left_out, shown) = records.split_at(plan.from.min(records.len()));
        // Some chat templates insist that the roles take turns, so the assistant says a word between two of the user's.
        let (summary, understood) = (&plan.summary, said("Understood."));
        let open_question = unended(left_out).find_map(|record| match record {
            Record::Asked { query, form, .. } => Some(worded(query, form)),
            _ => None,
        });
        match open_question {
            // A cut inside a turn keeps its question, word for word. That goes first, or it would read as asked again.
            Some(query) => {
                let heading =
                    "[A summary of the conversation, and of the work done on this request so far. Go on from there.]";
                hear(None, Message::User(&query));
                hear(None, Message::Assistant(&understood));
                hear(None, Message::User(&format!("{heading}\n{summary}")));
            }
            None if !left_out.is_empty() => {
                hear(None, Message::User(&format!("[A summary of the conversation so far]\n{summary}")));
                hear(None, Message::Assistant(&understood));
            }
            None => {}
        }
        for (position, record) in (plan.from..).zip(shown) {
            self.tell(record, position < planned_at, |message| hear(Some(position), message));
        }
    }
}

fn worded<'a>(query: &'a str, form: &Option<String>) -> Cow<'a, str> {
    form.as_ref().map_or(query.into(), |form| format!("{query}\n\n{form}").into())
}

fn said(text: &str) -> Reply {
    Reply { text: text.into(), ..Reply::default() }
}

/// The plan in force, and the position at which it was made.
pub(super) fn latest_plan(records: &[Record]) -> (Compaction, usize) {
    let latest = records.iter().enumerate().rev().find_map(|(position, record)| match record {
        Record::Compacted { plan, .. } => Some((plan.clone(), position)),
        _ => None,
    });
    latest.unwrap_or_default()
}
