use std::borrow::Cow;

use errand_model::{Message, Part};
use serde_json::Value;

use crate::tools::how_to_page;

const PRUNE_OVER_CHARS: usize = 8192;
const HEAD_CHARS: usize = 4096;
const TAIL_CHARS: usize = 1024;
/// For a message's role and markers.
const MESSAGE_TOKENS: usize = 4;

/// An estimate: four ASCII characters to a token, two of other alphabets, and one Chinese character.
pub(crate) fn tokens_in(text: &str) -> usize {
    let quarters = if text.is_ascii() { text.len() } else { text.chars().map(quarter_tokens).sum() };
    quarters.div_ceil(4)
}

fn quarter_tokens(c: char) -> usize {
    1 << (c.len_utf8() - 1)
}

pub(crate) fn tokens_of(message: Message) -> usize {
    MESSAGE_TOKENS
        + match message {
            Message::User(text) | Message::Tool { text, .. } => tokens_in(text),
            Message::Assistant(reply) => {
                let calls = reply.calls.iter().flat_map(|call| [&call.id, &call.name, &call.arguments]);
                let reasoning = reply.reasoning.iter().map(|reasoning| &reasoning.text);
                let parts = reply.reasoning.iter().flat_map(|reasoning| &reasoning.parts).map(|part| match part {
                    // Signed or encrypted, reasoning takes about twice the bytes of its text.
                    Part::Opaque(Value::Object(fields)) => {
                        fields.values().flat_map(Value::as_str).map(|it| it.len() / 8).sum()
                    }
                    _ => 0,
                });
                calls.chain(reasoning).chain([&reply.text]).map(|text| tokens_in(text)).chain(parts).sum()
            }
        }
}

/// Splits `text` after as much as fits in `tokens`, and at least one character.
pub(crate) fn split_at_tokens(text: &str, tokens: usize) -> (&str, &str) {
    let mut quarters = 0;
    let beyond = text.char_indices().find(|(at, c)| {
        quarters += quarter_tokens(*c);
        *at > 0 && quarters > tokens * 4
    });
    text.split_at(beyond.map_or(text.len(), |(at, _)| at))
}

/// Takes the middle out of a text that is over `tokens`. Most is kept of its end, where the latest facts are.
pub(crate) fn shorten(text: &str, tokens: usize) -> String {
    let Some(excess) = tokens_in(text).checked_sub(tokens).filter(|excess| *excess > 0) else { return text.into() };
    let (head, rest) = split_at_tokens(text, tokens / 3);
    format!("{head}\n[A part is left out here.]\n{}", split_at_tokens(rest, excess).1)
}

/// Keeps the head and the tail of a long result. If it was cut before, the way to its `spill` file stays too.
pub fn prune<'a>(text: &'a str, spill: Option<&str>) -> Cow<'a, str> {
    let length = if text.len() > PRUNE_OVER_CHARS { text.chars().count() } else { 0 };
    if length <= PRUNE_OVER_CHARS {
        return text.into();
    }
    let offset = |chars| text.char_indices().nth(chars).map_or(text.len(), |(at, _)| at);
    let (head, tail) = (&text[..offset(HEAD_CHARS)], &text[offset(length - TAIL_CHARS)..]);
    let marker = match spill {
        Some(id) => format!("Most of its bytes are cut here. {}", how_to_page(id, head.len())),
        None => format!("{} characters were removed here to save room.", length - HEAD_CHARS - TAIL_CHARS),
    };
    format!("{head}\n[{marker}]\n{tail}").into()
}
