//! Reads a reply's event stream, against its idle deadline.

use std::io::ErrorKind;
use std::pin::pin;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use bytes::Bytes;
use errand_net::{Error, ErrorCode, Result};
use futures_util::{Stream, StreamExt};
use sse_stream::SseByteStream;
use tokio::time::{Instant, sleep, timeout};

use crate::dialect::Dialect;
use crate::{Api, Draft};

/// Deltas that arrive within a frame of each other are handed on as one.
const MERGE_WINDOW: Duration = Duration::from_millis(16);
/// How long to wait for the body's end after the last event. Reading it lets the connection be used again.
const DRAIN_WAIT: Duration = Duration::from_millis(250);
const MAX_BYTES: usize = 256 << 20;
const MAX_CALLS: usize = 1000;

/// Joins one format's events into a reply.
pub(crate) trait Read: Send {
    /// Takes one event's data, and says whether it moved the reply on: a keep-alive does not.
    fn push(&mut self, draft: &mut Draft, data: &str) -> Result<bool>;

    fn finish(&mut self, draft: &mut Draft, dialect: &Dialect) -> Result<()>;
}

pub(crate) async fn read(
    body: impl Stream<Item = std::io::Result<Bytes>>,
    reader: &mut dyn Read,
    draft: &mut Draft,
    dialect: &Dialect,
    idle: Duration,
    mut on_text: impl FnMut(&str),
) -> Result<()> {
    let received = AtomicUsize::new(0);
    let is_too_long = || received.load(Ordering::Relaxed) > MAX_BYTES;
    let bytes = body.map(|bytes| {
        received.fetch_add(bytes.as_ref().map_or(0, Bytes::len), Ordering::Relaxed);
        if is_too_long() { Err(ErrorKind::FileTooLarge.into()) } else { bytes }
    });
    let mut events = pin!(SseByteStream::new(bytes));
    let (mut shown, mut is_merging, mut moved_at) = (0, false, Instant::now());
    // One timer serves both the merge window and the idle deadline, and is not touched for each delta.
    let mut timer = pin!(sleep(idle));
    while !draft.is_done {
        tokio::select! {
            biased;
            event = events.next() => {
                let Some(event) = event else { break };
                let event = event.map_err(|error| match is_too_long() {
                    true => Error::new(ErrorCode::BadReply, "The model's reply is over 256 MB."),
                    false => Error::new(ErrorCode::Transport, "The connection to the model broke mid-reply.").caused_by(&error),
                })?;
                let data = event.data.as_deref().unwrap_or_default().trim();
                let is_keep_alive = event.event.as_deref().is_some_and(|name| name != "error") && !data.starts_with(['{', '[']);
                // Only Chat Completions ends so. In the other formats it would pass a broken reply for a whole one.
                if data == "[DONE]" {
                    draft.is_done = dialect.api == Api::Chat;
                } else if !is_keep_alive && !data.is_empty() && reader.push(draft, data)? {
                    moved_at = Instant::now();
                }
                check_calls(draft)?;
                if !is_merging && draft.reply.text.len() > shown {
                    is_merging = true;
                    timer.as_mut().reset(moved_at + MERGE_WINDOW);
                }
            }
            () = &mut timer => {
                if std::mem::take(&mut is_merging) {
                    on_text(&draft.reply.text[shown..]);
                    shown = draft.reply.text.len();
                } else if moved_at.elapsed() >= idle {
                    return Err(stalled(idle));
                }
                timer.as_mut().reset(moved_at + idle);
            }
        }
    }
    reader.finish(draft, dialect)?;
    check_calls(draft)?;
    if draft.is_done {
        draft.pending_bytes = 0;
    }
    if draft.reply.text.len() > shown {
        on_text(&draft.reply.text[shown..]);
    }
    let _ = timeout(DRAIN_WAIT, events.count()).await;
    draft.check()
}

fn check_calls(draft: &Draft) -> Result<()> {
    let too_many = || Error::new(ErrorCode::BadReply, "The model's reply has over 1,000 tool calls.");
    (draft.reply.calls.len() <= MAX_CALLS).then_some(()).ok_or_else(too_many)
}

pub(crate) fn stalled(idle: Duration) -> Error {
    Error::new(ErrorCode::Timeout, format!("The model sent nothing for {} s.", idle.as_secs_f64()))
}

#[cfg(test)]
pub(crate) mod tests {
    use proptest::prelude::*;
    use proptest::sample::Index;
    use proptest::test_runner::RngSeed;
    use serde_json::{Value, json};

    use super::*;

    pub fn read_events(mut reader: impl Read, events: impl IntoIterator<Item = Value>) -> Result<Draft> {
        let mut draft = Draft::default();
        for event in events {
            reader.push(&mut draft, &event.to_string())?;
        }
        reader.finish(&mut draft, &Dialect::default())?;
        draft.check().map(|()| draft)
    }

    fn wire(texts: &[String], arguments: &str, line_end: &str) -> String {
        let text = texts.iter().map(|text| json!({ "content": text }));
        let name = json!({ "tool_calls": [{ "index": 0, "id": "c", "function": { "name": "f" } }] });
        let fragment = |c: char| json!({ "tool_calls": [{ "index": 0, "function": { "arguments": c } }] });
        let deltas = text.chain([name]).chain(arguments.chars().map(fragment));
        let chunks = deltas.map(|delta| json!({ "choices": [{ "delta": delta }] }));
        let chunks = chunks.chain([json!({ "choices": [{ "finish_reason": "tool_calls" }] })]);
        chunks.map(|chunk| format!(": ping\n\ndata: {chunk}\n\n").replace('\n', line_end)).collect()
    }

    fn read_in_parts(wire: &[u8], cuts: &[Index]) -> (Result<Draft>, String) {
        let mut edges: Vec<_> = cuts.iter().map(|cut| cut.index(wire.len() + 1)).chain([0, wire.len()]).collect();
        edges.sort_unstable();
        let parts = edges.windows(2).map(|edge| Ok(Bytes::copy_from_slice(&wire[edge[0]..edge[1]])));
        let (mut streamed, mut draft, dialect) = (String::new(), Draft::default(), Dialect::default());
        let (body, mut reader) = (futures_util::stream::iter(parts), crate::chat::Reader::default());
        let reading =
            read(body, &mut reader, &mut draft, &dialect, Duration::from_secs(3600), |text| streamed.push_str(text));
        let outcome = tokio::runtime::Builder::new_current_thread().enable_time().build().unwrap().block_on(reading);
        (outcome.map(|()| draft), streamed)
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn a_stream_reads_the_same_wherever_it_is_split(
            texts in prop::collection::vec("[a价😀\"\\n ]{0,6}", 0..6),
            arguments in "[{}:\"a格]{0,8}",
            line_end in "\\n|\\r\\n",
            cuts in prop::collection::vec(any::<Index>(), 0..400),
        ) {
            let (outcome, streamed) = read_in_parts(wire(&texts, &arguments, &line_end).as_bytes(), &cuts);
            let reply = outcome.unwrap().reply;
            prop_assert_eq!((&reply.text, &streamed), (&texts.concat(), &texts.concat()));
            prop_assert_eq!(reply.calls.into_iter().map(|call| call.arguments).collect::<Vec<_>>(), [arguments]);
        }

        #[test]
        fn a_stream_that_stops_at_any_byte_has_failed(end: Index, cuts in prop::collection::vec(any::<Index>(), 0..9)) {
            let wire = wire(&["价格".into()], "{}", "\n");
            let (outcome, _) = read_in_parts(&wire.as_bytes()[..end.index(wire.len())], &cuts);
            prop_assert_eq!(outcome.unwrap_err().code, ErrorCode::Transport);
        }
    }
}
