use std::collections::VecDeque;

use serde::Serialize;
use ts_rs::TS;

const KEPT_BYTES: usize = 1 << 20;

/// The latest megabyte of a stream. A child is never made to wait for its reader.
#[derive(Default)]
pub(crate) struct Tail {
    kept: VecDeque<u8>,
    pub dropped: u64,
}

/// Some of a child's standard output.
#[derive(Serialize, TS)]
pub struct Chunk {
    pub text: String,
    /// Where to read from next.
    pub next: u64,
}

impl Tail {
    pub fn push(&mut self, bytes: &[u8]) {
        self.kept.extend(bytes);
        let excess = self.kept.len().saturating_sub(KEPT_BYTES);
        self.dropped += self.kept.drain(..excess).len() as u64;
    }

    pub fn text(&self) -> String {
        String::from_utf8_lossy(&Vec::from_iter(self.kept.iter().copied())).into_owned()
    }

    /// What is kept from byte `from` of the stream on, less a character that has not all come yet.
    pub fn read(&self, from: u64) -> Chunk {
        let gap = self.dropped.saturating_sub(from);
        let marker = if gap > 0 { format!("[{gap} bytes were not read in time]\n") } else { String::new() };
        let from = from + gap;
        let mut bytes = Vec::from_iter(self.kept.iter().skip((from - self.dropped) as usize).copied());
        let is_unfinished = |end: &[u8]| str::from_utf8(end).is_err_and(|error| error.error_len().is_none());
        let unfinished = bytes.utf8_chunks().last().map(|chunk| chunk.invalid()).filter(|end| is_unfinished(end));
        bytes.truncate(bytes.len() - unfinished.map_or(0, <[u8]>::len));
        Chunk { text: marker + &String::from_utf8_lossy(&bytes), next: from + bytes.len() as u64 }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_character_that_comes_in_parts_is_read_whole() {
        let (mut tail, mut read, mut next) = (Tail::default(), String::new(), 0);
        for byte in "a价😀".bytes() {
            tail.push(&[byte]);
            let chunk = tail.read(next);
            (read, next) = (read + &chunk.text, chunk.next);
        }
        assert_eq!(read, "a价😀");
    }
}
