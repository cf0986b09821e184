//! What an event leaves out, read from the journal for someone who is debugging.

use std::sync::Arc;

use errand_guard::{Find, Internals};
use errand_model::Model;
use errand_net::{Error, ErrorCode, Result};
use serde::Serialize;
use serde_json::Value;
use ts_rs::TS;

use crate::journal::{Record, Step};
use crate::{Runtime, ThreadKey};

#[derive(Debug, Serialize, TS)]
#[serde(tag = "kind", rename_all = "snake_case", rename_all_fields = "camelCase")]
pub enum Detail {
    /// All that the model read of a tool's result, or the error behind a retry.
    Text { text: String },
    /// A step's request, in the provider's format, without the limits that are set for each call. It is made afresh
    /// from the journal, for the model that is now set.
    Request {
        #[ts(type = "Record<string, unknown>")]
        body: Value,
        /// False if the model, the prompt or the tools have changed since.
        is_as_sent: bool,
    },
    /// A summary's request is not kept, and none can be made while no model is set.
    Unknown,
}

impl Runtime {
    /// For the event with this `seq`.
    pub async fn detail(&self, thread: &ThreadKey, seq: u64) -> Result<Detail> {
        let mut entries = self.shared.store.read(thread, 0).await?;
        let position = entries.iter().position(|entry| entry.seq == seq && entry.record.event().is_some());
        let position = position.ok_or_else(|| Error::new(ErrorCode::InvalidInput, "There is no such event."))?;
        let record = entries.swap_remove(position).record;
        let mut detail = match record.inner() {
            Record::Returned { text, .. } => Detail::Text { text: text.clone() },
            Record::Retried { error, .. } => Detail::Text { text: error.to_string() },
            Record::Replied { step: Some(step), .. } | Record::Charged(step) => {
                let earlier = entries.into_iter().take(position).map(|entry| entry.record);
                self.request_after(&history_of(&record, earlier), step)
            }
            _ => Detail::Unknown,
        };
        match &mut detail {
            Detail::Text { text } if self.shared.redacts_internals => _ = Internals.clean(text),
            Detail::Request { body, .. } if self.shared.redacts_internals => _ = Internals.clean_json(body),
            _ => {}
        }
        Ok(detail)
    }

    fn request_after(&self, history: &[Record], Step { sent, .. }: &Step) -> Detail {
        let prompt_for = |model: &Arc<Model>| {
            let mut context = self.shared.outfit().context_for(Some(model));
            context.load(history);
            context.prompt().cloned()
        };
        let models = std::iter::successors(self.model(), |model| model.lite.clone());
        let nearest = models.filter_map(|model| prompt_for(&model)).min_by_key(|it| Some(it.mark()) != *sent);
        nearest
            .map_or(Detail::Unknown, |it| Detail::Request { is_as_sent: Some(it.mark()) == *sent, body: it.to_json() })
    }
}

/// A sub-task's model reads its own records alone.
fn history_of(record: &Record, earlier: impl Iterator<Item = Record>) -> Vec<Record> {
    let Record::InSubtask { parent_call_id: call, number: which, .. } = record else { return earlier.collect() };
    let own = |record| match record {
        Record::InSubtask { parent_call_id, number, record } if parent_call_id == *call && number == *which => {
            Some(*record)
        }
        _ => None,
    };
    earlier.filter_map(own).collect()
}
