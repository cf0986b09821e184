use std::borrow::Cow;

use serde::Serialize;
use serde_json::value::RawValue;
use serde_json::{Value, json};

use crate::dialect::{Dialect, Piece, pieces, strict_id};
use crate::items::Items;
use crate::{Message, ToolSpec};

/// This marker lets all threads share the tools and the system prompt. The preset adds a top-level one, which caches
/// each request for the next with no marker to move in the messages.
pub(crate) fn opening(model: &str, system: &str, tools: &[ToolSpec]) -> Value {
    let cached = json!({ "type": "ephemeral" });
    let mut request = json!({ "model": model, "stream": true });
    let tool = |ToolSpec { name, description, parameters }: &ToolSpec| {
        let mut tool = json!({ "name": name, "description": description, "input_schema": parameters });
        tool["input_schema"]["type"] = "object".into();
        tool
    };
    if !tools.is_empty() {
        request["tools"] = tools.iter().map(tool).collect();
    }
    if !system.trim().is_empty() {
        request["system"] = json!([{ "type": "text", "text": system, "cache_control": cached }]);
    } else if let Some(last) = tools.len().checked_sub(1) {
        request["tools"][last]["cache_control"] = cached;
    }
    request["messages"] = json!([]);
    request
}

/// Thinking that was signed after another `prefix` would be refused for good, so it is left out.
pub(crate) fn write(items: &mut Items, message: Message, dialect: &Dialect, prefix: Option<u64>, after_result: bool) {
    match message {
        Message::User(text) => items.add(&Said { role: "user", content: text }),
        Message::Tool { call_id, text, is_error } => {
            let result = Block::ToolResult { tool_use_id: strict_id(call_id), content: text, is_error };
            // A step's results must share one message.
            if after_result { items.add_inside(&result) } else { items.add(&Said { role: "user", content: [result] }) }
        }
        Message::Assistant(reply) => {
            let reasoning = dialect.reasoning_of(reply).filter(|reasoning| reasoning.prefix == prefix);
            let blocks = pieces(reply, reasoning).into_iter().filter_map(|piece| match piece {
                Piece::Opaque(block) => Some(Block::Opaque(block)),
                Piece::Text(text, _) => (!text.trim().is_empty()).then_some(Block::Text { text }),
                Piece::Call(call, _) => {
                    Some(Block::ToolUse { id: strict_id(&call.id), name: &call.name, input: call.sound_arguments() })
                }
            });
            if let content @ [_, ..] = &blocks.collect::<Vec<_>>()[..] {
                items.add(&Said { role: "assistant", content });
            }
        }
    }
}

#[derive(Serialize)]
struct Said<Content> {
    role: &'static str,
    content: Content,
}

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Block<'a> {
    Text {
        text: &'a str,
    },
    ToolUse {
        id: Cow<'a, str>,
        name: &'a str,
        input: &'a RawValue,
    },
    ToolResult {
        tool_use_id: Cow<'a, str>,
        #[serde(skip_serializing_if = "str::is_empty")]
        content: &'a str,
        #[serde(skip_serializing_if = "std::ops::Not::not")]
        is_error: bool,
    },
    #[serde(untagged)]
    Opaque(&'a Value),
}
