//! A request's JSON, up to the end of its last message.

use bytes::Bytes;
use serde::Serialize;
use serde_json::Value;

/// What closes the last item. It is never sealed, since the next message may have to go inside that item.
const CLOSING_BYTES: usize = 2;
/// hyper writes up to 16 buffers in one system call.
const MOST_PIECES: usize = 12;

/// It is kept in the pieces that it was sent in. One buffer would leave a hole in the heap each time that it grew.
#[derive(Clone)]
pub(crate) struct Items {
    sealed: Vec<Bytes>,
    open: Vec<u8>,
}

/// About how long an object that holds `text` is. Growing a buffer to that by doubling would leave up to half of it empty.
pub fn json_size_of(text: &str) -> usize {
    text.len() + text.len() / 16 + 256
}

impl Items {
    pub fn make_room_for(&mut self, text: &str) {
        self.open.reserve(json_size_of(text));
    }

    /// `opening` ends with its array of messages.
    pub fn after(opening: &Value) -> Self {
        let mut open = opening.to_string().into_bytes();
        open.truncate(open.len() - "]}".len());
        Self { sealed: Vec::new(), open }
    }

    pub fn add(&mut self, item: &impl Serialize) {
        if !self.open.ends_with(b"[") {
            self.open.push(b',');
        }
        serde_json::to_writer(&mut self.open, item).expect("a message is plain JSON, written to memory");
    }

    /// Adds to the array that the last item ends with.
    pub fn add_inside(&mut self, item: &impl Serialize) {
        self.open.truncate(self.open.len() - "]}".len());
        self.add(item);
        self.open.extend_from_slice(b"]}");
    }

    /// Adds to the string that the last item ends with.
    pub fn add_to_text(&mut self, text: &str) {
        self.open.truncate(self.open.len() - "\"}".len());
        self.open.extend_from_slice(&Value::from(text).to_string().as_bytes()[1..]);
        self.open.push(b'}');
    }

    pub fn len(&self) -> usize {
        self.pieces().map(<[u8]>::len).sum()
    }

    pub fn pieces(&self) -> impl Iterator<Item = &[u8]> {
        self.sealed.iter().map(|piece| &piece[..]).chain([&self.open[..]])
    }

    /// From here on, a clone or a request shares what has been added.
    pub fn seal(&mut self) {
        let closing = self.open.split_off(self.open.len() - CLOSING_BYTES);
        let added = std::mem::replace(&mut self.open, closing);
        self.sealed.extend((!added.is_empty()).then(|| added.into_boxed_slice().into()));
        // A piece is joined only to more than its own size, so no byte is copied often.
        let is_outweighed = |at: &usize| self.sealed[*at].len() < self.sealed[at + 1..].iter().map(Bytes::len).sum();
        if self.sealed.len() > MOST_PIECES
            && let Some(at) = (0..self.sealed.len()).find(is_outweighed)
        {
            let joined = self.sealed.split_off(at).concat();
            self.sealed.push(joined.into());
        }
    }

    pub fn followed_by(&mut self, ending: &[u8]) -> Vec<Bytes> {
        self.seal();
        self.sealed.iter().cloned().chain([[&self.open, ending].concat().into()]).collect()
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_long_history_stays_whole_and_in_few_pieces() {
        let (mut items, mut expected) = (Items::after(&json!({ "messages": [] })), Vec::new());
        for step in 0..300 {
            items.add(&json!({ "text": "价".repeat(step % 50) }));
            items.seal();
            items.add_to_text("!");
            expected.push(json!({ "text": "价".repeat(step % 50) + "!" }));
            let pieces = items.followed_by(b"]}");
            assert!(pieces.len() <= 16);
            assert_eq!(serde_json::from_slice::<Value>(&pieces.concat()).unwrap(), json!({ "messages": expected }));
        }
    }
}
