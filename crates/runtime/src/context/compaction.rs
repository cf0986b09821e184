//! Decides how to shorten a history. It only decides: `run/compact.rs` calls the model and records the plan.

use std::fmt::Write;

use errand_model::Message;

use super::size::tokens_of;
use super::view::{Narrator, latest_plan};
use crate::journal::{Compaction, Record, unended};

/// A thread as it would look with every long result pruned.
pub(crate) struct Pruned<'a> {
    records: &'a [Record],
    pub plan: Compaction,
    /// The tokens of each record that is shown, by position.
    sizes: Vec<usize>,
    pub tokens: usize,
}

impl<'a> Pruned<'a> {
    pub fn new(records: &'a [Record]) -> Self {
        let (plan, mut sizes, mut tokens) = (latest_plan(records).0, vec![0; records.len()], 0);
        Narrator::default().tell_all(records, &plan, records.len(), |position, message| {
            tokens += tokens_of(message);
            position.into_iter().for_each(|position| sizes[position] += tokens_of(message));
        });
        Self { records, plan, sizes, tokens }
    }

    /// The first position from which the rest fits in `keep` tokens, moved forward to where no call is open. The
    /// latest question is never worth summarising, since it is kept anyway.
    pub fn cut_point(&self, keep: usize) -> usize {
        let mut rest: usize = self.sizes.iter().sum();
        let mut open_calls = 0usize;
        let is_question = |record: &Record| matches!(record, Record::Asked { .. });
        let last_turn = self.records.iter().rposition(is_question).unwrap_or(0);
        for (position, record) in self.records.iter().enumerate() {
            // A cut inside an earlier turn would keep that turn's question, which may be the very thing that is too long.
            let is_step = position > last_turn && matches!(record, Record::Replied { .. });
            let is_edge = open_calls == 0 && (is_question(record) || is_step);
            let is_last_question = is_edge && self.sizes[position] == rest && is_question(record);
            if is_edge && position >= self.plan.from && (rest <= keep || is_last_question) {
                return position;
            }
            rest -= self.sizes[position];
            match record {
                Record::Replied { reply, .. } => open_calls += reply.calls.len(),
                Record::Returned { .. } => open_calls = open_calls.saturating_sub(1),
                _ => {}
            }
        }
        self.records.len()
    }

    /// What cutting at `cut` would take out of the history, less a question that it would keep.
    pub fn tokens_saved_by(&self, cut: usize) -> usize {
        let mut unended = unended(&self.records[..cut]).zip(self.sizes[..cut].iter().rev());
        let question = unended.find(|(record, _)| matches!(record, Record::Asked { .. }));
        self.sizes[..cut].iter().sum::<usize>() - question.map_or(0, |(_, size)| *size)
    }

    /// What a cut at `cut` leaves out, as plain text.
    pub fn transcript(&self, cut: usize) -> String {
        let (mut text, mut narrator) = (String::new(), Narrator::default());
        for record in &self.records[self.plan.from..cut] {
            narrator.tell(record, true, |message| {
                // Writing to a String cannot fail.
                let _ = match message {
                    Message::User(said) => writeln!(text, "User: {said}"),
                    Message::Tool { text: result, .. } => writeln!(text, "Tool result: {result}"),
                    Message::Assistant(reply) => {
                        let calls = reply.calls.iter().map(|call| format!(" [calls {} {}]", call.name, call.arguments));
                        writeln!(text, "Assistant: {}{}", reply.text, calls.collect::<String>())
                    }
                };
            });
        }
        text
    }
}
