use std::sync::Arc;

use crate::admission::Place;
use crate::event::notify;
use crate::runtime::Shared;
use crate::{Event, EventKind, Task};

/// Numbers the task's events and sends them out, in order.
pub(crate) struct Voice {
    pub(super) shared: Arc<Shared>,
    pub(super) task: Arc<Task>,
    pub(super) seq: u64,
    /// Waiting for a commit.
    pub(super) held: Vec<Event>,
    pub has_spoken: bool,
    /// The bytes of each piece of text since the last event of another kind.
    pieces: Vec<u32>,
    /// A sub-task's words are not for the user.
    pub(super) is_muted: bool,
}

impl Voice {
    pub(super) fn new(shared: Arc<Shared>, task: Arc<Task>) -> Self {
        Self { shared, task, seq: 0, held: Vec::new(), has_spoken: false, pieces: Vec::new(), is_muted: false }
    }

    pub fn say(&mut self, text: &str) {
        if !text.is_empty() && !self.is_muted {
            self.has_spoken = true;
            self.stream(EventKind::Text { delta: text.into() });
        }
    }

    /// How `text` was just streamed, so that a replay can be the same. Nothing, if that was in one piece or not at all.
    pub fn pieces_of(&mut self, text: &str) -> Vec<u32> {
        let is_split = self.pieces.len() > 1 && self.pieces.iter().sum::<u32>() as usize == text.len();
        if is_split { std::mem::take(&mut self.pieces) } else { Vec::new() }
    }

    pub fn tell_place(&mut self, place: Place) {
        self.stream(EventKind::queue_status(place, None));
    }

    pub fn tell_loading(&mut self, progress: f64) {
        self.stream(EventKind::ModelLoading { progress });
    }

    /// What is streamed is not stored, so it waits only for the events before it.
    fn stream(&mut self, kind: EventKind) {
        let is_first_in_line = self.held.is_empty();
        self.hold(Some(kind), None);
        if is_first_in_line {
            self.release();
        }
    }

    /// Takes the next number and the time, whether or not there is an event to carry them.
    pub(super) fn hold(&mut self, kind: Option<EventKind>, parent_call_id: Option<String>) -> (u64, i64) {
        match &kind {
            Some(EventKind::Text { delta }) => self.pieces.push(delta.len() as u32),
            _ => self.pieces.clear(),
        }
        self.seq += 1;
        let at = jiff::Timestamp::now().as_millisecond();
        self.held.extend(
            kind.map(|kind| Event { parent_call_id, ..Event::new(&self.task.order.thread, self.seq, at, kind) }),
        );
        (self.seq, at)
    }

    pub(super) fn release(&mut self) {
        for event in std::mem::take(&mut self.held) {
            self.shared.observers.lock().retain_mut(|observer| notify(observer, &event));
            self.task.emit(event);
        }
    }
}
