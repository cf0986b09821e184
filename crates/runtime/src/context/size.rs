use std::borrow::Cow;

use errand_model::Message;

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

pub(super) fn tokens_of(message: Message) -> usize {
    MESSAGE_TOKENS
        + match message {
            Message::User(text) | Message::Tool { text, .. } => tokens_in(text),
            Message::Assistant(reply) => {
                let calls = reply.calls.iter().flat_map(|call| [&call.id, &call.name, &call.arguments]);
                let reasoning = reply.reasoning.iter().map(|reasoning| &reasoning.text);
                calls.chain(reasoning).chain([&reply.text]).map(|text| tokens_in(text)).sum()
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

/// Keeps the head and the tail of a long result.
pub(super) fn prune(text: &str) -> Cow<'_, str> {
    let length = if text.len() > PRUNE_OVER_CHARS { text.chars().count() } else { 0 };
    if length <= PRUNE_OVER_CHARS {
        return text.into();
    }
    let offset = |chars| text.char_indices().nth(chars).map_or(text.len(), |(at, _)| at);
    let (head, tail) = (&text[..offset(HEAD_CHARS)], &text[offset(length - TAIL_CHARS)..]);
    format!("{head}\n[{} characters were removed here to save room.]\n{tail}", length - HEAD_CHARS - TAIL_CHARS).into()
}
