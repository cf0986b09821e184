//! Reads the fleet's log, which gives every replica the same entries in the same order.

use errand_runtime::Heard;
use redis::streams::{StreamId, StreamRangeReply, StreamReadOptions, StreamReadReply};
use redis::{AsyncCommands, RedisResult};
use tokio::sync::mpsc::UnboundedSender;

use crate::link::{Link, RETRY_AFTER};

const PAGE: usize = 1024;

/// The entry that was read last. Its text is not known if a saved desk stood for it.
struct Cursor {
    number: u64,
    text: Option<String>,
}

/// Tells of each entry after number `after`. It returns if the log is no longer the one that it was reading.
pub(crate) async fn read(link: &Link, after: u64, tell: &UnboundedSender<Heard>) {
    let mut cursor = Cursor { number: after, text: None };
    while let Err(error) = read_on(link, &mut cursor, tell).await {
        tracing::debug!(%error, "the fleet's log could not be read");
        let _ = tell.send(Heard::Current(None));
        tokio::time::sleep(RETRY_AFTER).await;
    }
}

async fn read_on(link: &Link, cursor: &mut Cursor, tell: &UnboundedSender<Heard>) -> RedisResult<()> {
    // One of its own, since a read that waits holds up its connection.
    let (mut connection, key) = (link.connect().await?, link.key("log"));
    // A Redis that has restarted may have lost its latest entries.
    let last: StreamRangeReply = connection.xrange(&key, cursor.number, cursor.number).await?;
    if cursor.text.is_some() && last.ids.first().and_then(text_of) != cursor.text {
        return Ok(());
    }
    let (mut options, mut is_current) = (StreamReadOptions::default().count(PAGE), false);
    loop {
        let reply: Option<StreamReadReply> = connection.xread_options(&[&key], &[cursor.number], &options).await?;
        let entries: Vec<_> = reply.into_iter().flat_map(|reply| reply.keys).flat_map(|stream| stream.ids).collect();
        for entry in &entries {
            *cursor = Cursor { number: cursor.number + 1, text: text_of(entry) };
            // Entries may have been trimmed away while this process was stopped.
            let Some(heard) = heard_in(cursor).filter(|_| entry.id == format!("{}-0", cursor.number)) else {
                return Ok(());
            };
            heard.into_iter().for_each(|heard| _ = tell.send(heard));
        }
        if !is_current && entries.len() < PAGE {
            (options, is_current) = (options.block(link.lease_time.as_millis() as usize / 4), true);
            let (seconds, micros): (u64, u64) = redis::cmd("TIME").query_async(&mut connection).await?;
            let _ = tell.send(Heard::Current(Some(seconds * 1000 + micros / 1000)));
        }
    }
}

fn text_of(entry: &StreamId) -> Option<String> {
    entry.get("entry")
}

/// The outer `None` is for an entry that cannot be read.
fn heard_in(Cursor { number, text }: &Cursor) -> Option<Option<Heard>> {
    let mut parts = text.as_deref()?.splitn(4, ' ');
    let (at_ms, by) = (parts.next()?.parse().ok()?, parts.next()?.parse().ok()?);
    match parts.next()? {
        "op" => Some(Some(Heard::Op { number: *number, at_ms, by, op: parts.next()?.into() })),
        "evict" => Some(Some(Heard::Evicted { lease: parts.next()?.parse().ok()?, by })),
        "join" => Some(None),
        _ => None,
    }
}
