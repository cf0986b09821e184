//! What the model is sent: the thread's records, as messages.

mod call_ids;
mod compaction;
mod repair;
mod size;
mod view;

use std::collections::HashSet;

pub(crate) use call_ids::CallIds;
pub(crate) use compaction::Pruned;
use errand_model::{Mark, Message, Prompt};
pub(crate) use repair::{UNRECORDED_SEQS, interrupted, repairs};
pub use size::prune;
pub(crate) use size::{shorten, split_at_tokens, tokens_in, tokens_of};
use view::{Narrator, latest_plan};

use crate::journal::{Record, Step};

#[derive(Default)]
pub(crate) struct Context {
    /// The system prompt and the tools alone. Absent when no model will read them.
    opening: Option<Prompt>,
    pub opening_tokens: usize,
    history: History,
    narrator: Narrator,
    /// The provider's count of a request, and our estimate of the same one.
    counted: Option<(usize, usize)>,
    /// The provider's count of the latest request, in this turn or an earlier one.
    billed: Option<(Mark, u64)>,
    /// Our estimate of the history before the latest question.
    earlier_tokens: usize,
    /// It stays true after compaction, since a summary can carry an instruction on.
    pub has_read_outside: bool,
    spill_ids: HashSet<String>,
}

#[derive(Default)]
struct History {
    prompt: Option<Prompt>,
    tokens: usize,
}

impl History {
    fn push(&mut self, message: Message) {
        if let Some(prompt) = &mut self.prompt {
            prompt.push(message);
            self.tokens += tokens_of(message);
        }
    }
}

impl Context {
    pub fn new(opening: Option<Prompt>) -> Self {
        Self { opening_tokens: opening.as_ref().map_or(0, |it| tokens_in(&it.text())), opening, ..Self::default() }
    }

    /// With the same opening, and no history.
    pub fn blank(&self) -> Self {
        Self { opening: self.opening.clone(), opening_tokens: self.opening_tokens, ..Self::default() }
    }

    pub fn prompt(&mut self) -> Option<&mut Prompt> {
        self.history.prompt.as_mut()
    }

    /// Starts again from the thread's records.
    pub fn load(&mut self, records: &[Record]) {
        (self.history, self.narrator) = (History { prompt: self.opening.clone(), tokens: 0 }, Narrator::default());
        let (plan, planned_at) = latest_plan(records);
        self.narrator.tell_all(records, &plan, planned_at, |_, message| self.history.push(message));
        records.iter().for_each(|record| self.note(record));
    }

    pub fn push(&mut self, record: &Record) {
        match record {
            Record::Asked { .. } => self.earlier_tokens = self.history.tokens,
            Record::Replied { step: Some(Step { usage: Some(usage), estimated: false, .. }), .. } => {
                self.counted = Some((usage.input_tokens as usize, self.opening_tokens + self.history.tokens));
            }
            _ => {}
        }
        self.note(record);
        self.narrator.tell(record, false, |message| self.history.push(message));
    }

    /// The size of the next request.
    pub fn tokens(&self) -> usize {
        self.tokens_with(self.history.tokens)
    }

    /// The size of a request whose history we estimate at `history` tokens. Where the provider counts more than we
    /// do, its count corrects ours.
    pub fn tokens_with(&self, history: usize) -> usize {
        let estimate = self.opening_tokens + history;
        match self.counted {
            // Up to what it counted, in proportion. What is new since then has not been counted, so it is not scaled.
            Some((theirs, ours)) if theirs > ours => {
                estimate.saturating_add((theirs - ours).saturating_mul(estimate.min(ours)) / ours.max(1))
            }
            _ => estimate,
        }
    }

    pub fn history_tokens(&self) -> usize {
        self.history.tokens
    }

    /// The most that the next request can be billed for.
    pub fn most_tokens(&self) -> u64 {
        self.history.prompt.as_ref().map_or(0, |prompt| prompt.most_tokens(self.billed))
    }

    /// The size of the turns before the latest question: our estimate, and that corrected by the provider's count.
    pub fn earlier_turns(&self) -> (usize, usize) {
        let billed = self.billed.map_or(0, |(_, tokens)| (tokens as usize).saturating_sub(self.opening_tokens));
        (self.earlier_tokens, self.earlier_tokens.max(billed))
    }

    pub fn has_spills(&self) -> bool {
        !self.spill_ids.is_empty()
    }

    pub fn has_spill(&self, id: &str) -> bool {
        self.spill_ids.contains(id)
    }

    fn note(&mut self, record: &Record) {
        match record {
            Record::Replied { step, .. } => self.billed = step.and_then(Step::count).or(self.billed),
            Record::Charged(step) => self.billed = step.count().or(self.billed),
            Record::Compacted { .. } => self.billed = None,
            Record::Returned { spill, trusted, .. } => {
                self.spill_ids.extend(spill.clone());
                self.has_read_outside |= !trusted;
            }
            _ => {}
        }
    }
}

#[cfg(test)]
mod tests;
