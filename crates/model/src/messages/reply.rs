use errand_net::Result;
use serde::Deserialize;
use serde_json::{Map, Value};

use crate::dialect::Dialect;
use crate::draft::{Ending, Text, append, nonempty, parse};
use crate::failure::classify;
use crate::stream::Read;
use crate::{Api, Call, Draft, Part, Reasoning, Usage};

pub(crate) struct Reader {
    /// Of the request, which the reply's thinking is bound to.
    prefix: Option<u64>,
    /// Each content block, with its wire index.
    blocks: Vec<(u32, Block)>,
    /// Each report repeats or replaces the figures before it, and never adds to them.
    counts: Map<String, Value>,
    stop_reason: Option<Ending>,
}

enum Block {
    Text {
        bytes: usize,
    },
    /// The call's place in the reply, and the input that its block began with.
    Call(usize, Value),
    Opaque(Value),
}

impl Reader {
    pub fn new(prefix: Option<u64>) -> Self {
        Self { prefix, blocks: Vec::new(), counts: Map::new(), stop_reason: None }
    }

    fn start(&mut self, draft: &mut Draft, index: u32, block: Value) {
        let field = |name: &str| block[name].as_str().unwrap_or_default();
        let block = match field("type") {
            "text" => {
                draft.reply.text.push_str(field("text"));
                Block::Text { bytes: field("text").len() }
            }
            "tool_use" => {
                draft.reply.calls.push(Call { id: field("id").into(), name: field("name").into(), ..Call::default() });
                Block::Call(draft.reply.calls.len() - 1, block["input"].clone())
            }
            _ => Block::Opaque(block),
        };
        self.blocks.push((index, block));
    }

    fn add(&mut self, draft: &mut Draft, index: u32, delta: Delta) -> bool {
        let fragments = [delta.text, delta.partial_json, delta.thinking, delta.signature].map(nonempty);
        match (self.blocks.iter_mut().rfind(|block| block.0 == index).map(|block| &mut block.1), fragments) {
            (Some(Block::Text { bytes }), [Some(text), ..]) => {
                *bytes += text.len();
                draft.reply.text.push_str(&text);
            }
            (Some(Block::Call(at, _)), [_, Some(json), ..]) => draft.reply.calls[*at].arguments.push_str(&json),
            (Some(Block::Opaque(block)), [.., Some(thinking), _]) => {
                draft.pending_bytes += thinking.len();
                append(block, "thinking", &thinking);
            }
            (Some(Block::Opaque(block)), [.., Some(signature)]) => append(block, "signature", &signature),
            _ => return false,
        }
        true
    }

    fn count(&mut self, draft: &mut Draft, usage: Option<Map<String, Value>>) {
        self.counts.extend(usage.into_iter().flatten().filter(|(_, value)| !value.is_null()));
        let counts = Value::from(self.counts.clone());
        let number = |value: &Value| value.as_u64().filter(|tokens| *tokens > 0);
        let (read, written) =
            (number(&counts["cache_read_input_tokens"]), number(&counts["cache_creation_input_tokens"]));
        // Here `input_tokens` leaves the cache out.
        let input = [number(&counts["input_tokens"]), read, written].into_iter().flatten().reduce(u64::saturating_add);
        draft.usage = input.map(|input_tokens| Usage {
            input_tokens,
            cached_tokens: read.unwrap_or(0),
            cache_write_tokens: written,
            output_tokens: number(&counts["output_tokens"]).unwrap_or(0),
            reasoning_tokens: number(&counts["output_tokens_details"]["thinking_tokens"]),
        });
    }
}

impl Read for Reader {
    fn push(&mut self, draft: &mut Draft, data: &str) -> Result<bool> {
        let Event { r#type, index, content_block, delta, message, usage, error } = parse(data, Api::Messages)?;
        match (nonempty(r#type).as_deref(), delta) {
            (Some("content_block_delta"), Some(delta)) => return Ok(self.add(draft, index, delta)),
            (Some("content_block_start"), _) => self.start(draft, index, content_block),
            (Some("message_start"), _) => self.count(draft, message.and_then(|message| message.usage)),
            (Some("message_delta"), delta) => {
                let reason = delta.and_then(|delta| nonempty(delta.stop_reason));
                self.stop_reason = reason.map(|reason| Ending::named(&reason)).or(self.stop_reason);
                let is_reported = usage.is_some();
                self.count(draft, usage);
                draft.is_counted = is_reported && draft.usage.is_some();
            }
            (Some("message_stop"), _) => (draft.ending, draft.is_done) = (self.stop_reason, true),
            _ if error.is_some() => return Err(classify(None, data)),
            _ => return Ok(false),
        }
        Ok(true)
    }

    fn finish(&mut self, draft: &mut Draft, dialect: &Dialect) -> Result<()> {
        let parts = self.blocks.drain(..).map(|(_, block)| match block {
            Block::Text { bytes } => Part::Text { bytes, tags: Map::new() },
            Block::Opaque(block) => Part::Opaque(block),
            Block::Call(at, input) => {
                let arguments = &mut draft.reply.calls[at].arguments;
                if arguments.is_empty() && input.is_object() {
                    *arguments = input.to_string();
                }
                Part::Call { tags: Map::new() }
            }
        });
        let parts: Vec<_> = parts.collect();
        if parts.iter().any(|part| matches!(part, Part::Opaque(_))) {
            draft.reply.reasoning = Some(Reasoning { parts, prefix: self.prefix, ..dialect.new_reasoning() });
        }
        Ok(())
    }
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
struct Event<'a> {
    r#type: Option<Text<'a>>,
    index: u32,
    content_block: Value,
    delta: Option<Delta<'a>>,
    message: Option<Opening>,
    usage: Option<Map<String, Value>>,
    error: Option<Value>,
}

#[derive(Deserialize)]
struct Opening {
    usage: Option<Map<String, Value>>,
}

#[derive(Deserialize)]
#[serde(bound(deserialize = "'de: 'a"))]
struct Delta<'a> {
    text: Option<Text<'a>>,
    partial_json: Option<Text<'a>>,
    thinking: Option<Text<'a>>,
    signature: Option<Text<'a>>,
    stop_reason: Option<Text<'a>>,
}

#[cfg(test)]
mod tests {
    use errand_net::ErrorCode;
    use serde_json::json;

    use super::*;
    use crate::stream::tests::read_events;

    #[test]
    fn only_a_message_that_ended_by_itself_is_a_reply() {
        let code = |reason: &str, last: Value| {
            let text = json!({ "type": "content_block_start", "content_block": { "type": "text", "text": "It is" } });
            let stop = json!({ "type": "message_delta", "delta": { "stop_reason": reason } });
            read_events(Reader::new(None), [text, stop, last]).err().map(|error| error.code)
        };
        let stop = || json!({ "type": "message_stop" });
        assert_eq!(code("end_turn", stop()), None);
        assert_eq!(code("end_turn", json!({ "type": "ping" })), Some(ErrorCode::Transport));
        assert_eq!(code("max_tokens", stop()), Some(ErrorCode::ReplyCut));
        assert_eq!(code("refusal", stop()), Some(ErrorCode::ReplyCut));
        assert_eq!(code("pause_turn", stop()), Some(ErrorCode::Server));
        assert_eq!(code("model_context_window_exceeded", stop()), Some(ErrorCode::ContextOverflow));
        let overloaded = json!({ "type": "error", "error": { "type": "overloaded_error" } });
        assert_eq!(code("end_turn", overloaded), Some(ErrorCode::Server));
    }
}
