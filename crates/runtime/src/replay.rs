//! A thread's records, as the events that a host heard.

use errand_net::Result;
use serde::Serialize;
use ts_rs::TS;

use crate::journal::{Entry, Record};
use crate::runtime::Shared;
use crate::{Event, EventKind, Runtime, ThreadKey};

/// A thread as the events that made it.
#[derive(Debug, Serialize, TS)]
pub struct ThreadView {
    pub events: Vec<Event>,
    /// False with no `done` at the end means that its last task was interrupted, or runs in another process.
    pub running: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Text {
    /// A reply is one delta, under the number of the last that was streamed.
    Whole,
    /// In the same pieces, for a reader that has had some of them. Text that a retry made void is not kept.
    AsStreamed,
}

pub(crate) struct Replay<'a> {
    shared: &'a Shared,
    thread: &'a ThreadKey,
    text: Text,
    last_seq: Option<u64>,
    has_spoken: bool,
}

impl<'a> Replay<'a> {
    pub fn new(shared: &'a Shared, thread: &'a ThreadKey, text: Text) -> Self {
        Self { shared, thread, text, last_seq: None, has_spoken: false }
    }

    pub fn events_of(&mut self, Entry { seq, at, record }: &Entry) -> Vec<Event> {
        let streamed = self.last_seq.replace(*seq).map_or(0, |last| seq - last - 1);
        let pieces = match record {
            Record::Replied { reply, shown, deltas, .. } => {
                let mut rest = shown.as_deref().unwrap_or(&reply.text);
                let lengths = deltas.iter().filter(|_| self.text == Text::AsStreamed);
                let cut = |bytes: &u32| rest.split_at_checked(*bytes as usize).map(|it| (rest = it.1, it.0.into()).1);
                let mut pieces: Vec<String> = lengths.map_while(cut).collect();
                pieces.extend((!rest.is_empty()).then(|| rest.into()));
                pieces
            }
            // Code wrote this answer, and streamed it last.
            Record::Answered(result) if self.text == Text::AsStreamed && streamed > 0 => {
                vec![format!("{}{}", if self.has_spoken || streamed > 1 { "\n\n" } else { "" }, result.text)]
            }
            _ => Vec::new(),
        };
        self.has_spoken = !record.is_ending() && (self.has_spoken || !pieces.is_empty());
        let said = (seq.saturating_sub(pieces.len() as u64)..).zip(pieces);
        let said = said.map(|(seq, delta)| Event::new(self.thread, seq, *at, EventKind::Text { delta }));
        let own = |kind| Event { parent_call_id: record.parent_call_id(), ..Event::new(self.thread, *seq, *at, kind) };
        said.chain(record.event().map(|kind| own(self.shared.shown(kind)))).collect()
    }
}

impl Runtime {
    pub async fn thread(&self, thread: &ThreadKey) -> Result<ThreadView> {
        self.shared.catch_up().await?;
        let running = self.shared.roster.lock().latest_of(thread).is_some();
        Ok(ThreadView { events: self.all_events(thread, Text::Whole).await?, running })
    }

    /// For a reader that has fallen behind: up to `limit` of those whose `seq` is over `after`.
    pub async fn events(&self, thread: &ThreadKey, after: u64, limit: usize) -> Result<Vec<Event>> {
        let all = self.all_events(thread, Text::AsStreamed).await?;
        Ok(all.into_iter().filter(|event| event.seq > after).take(limit).collect())
    }

    async fn all_events(&self, thread: &ThreadKey, text: Text) -> Result<Vec<Event>> {
        // A running task also has the text that is not stored yet, so its own events take over from the journal's.
        let live = self.running_task(thread).map(|task| task.latest_events()).unwrap_or_default();
        let live_from = live.first().map_or(u64::MAX, |event| event.seq);
        let stored = self.shared.ask_fleet(self.shared.store.read(thread, 0)).await?;
        let mut replay = Replay::new(&self.shared, thread, text);
        let earlier = stored.iter().flat_map(|entry| replay.events_of(entry)).take_while(|event| event.seq < live_from);
        Ok(earlier.chain(live).collect())
    }
}
