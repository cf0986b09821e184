use std::borrow::Cow;

use serde::Serialize;
use serde_json::{Map, Value, json};

use crate::dialect::{Dialect, Piece, pieces, strict_id};
use crate::items::Items;
use crate::{Message, ToolSpec};

pub(crate) fn opening(model: &str, system: &str, tools: &[ToolSpec]) -> Value {
    let mut request = json!({ "model": model, "stream": true, "store": false });
    if !system.is_empty() {
        request["instructions"] = system.into();
    }
    // Left to its default, `strict` would make every optional argument a required one.
    let tool = |ToolSpec { name, description, parameters }: &ToolSpec| json!({ "type": "function", "name": name, "description": description, "parameters": parameters, "strict": false });
    if !tools.is_empty() {
        request["tools"] = tools.iter().map(tool).collect();
    }
    request["input"] = json!([]);
    request
}

pub(crate) fn write(items: &mut Items, message: Message, dialect: &Dialect) {
    match message {
        Message::User(text) => items.add(&Item::Message { role: "user", content: text.into(), tags: None }),
        Message::Tool { call_id, text, .. } => {
            items.add(&Item::FunctionCallOutput { call_id: strict_id(call_id), output: text })
        }
        Message::Assistant(reply) => {
            for piece in pieces(reply, dialect.reasoning_of(reply)) {
                match piece {
                    Piece::Opaque(item) => items.add(item),
                    Piece::Text(text, tags) => {
                        let content = json!([{ "type": "output_text", "text": text, "annotations": [] }]);
                        items.add(&Item::Message { role: "assistant", content, tags })
                    }
                    Piece::Call(call, tags) => {
                        let (call_id, arguments) = (strict_id(&call.id), call.sound_arguments().get());
                        items.add(&Item::FunctionCall { call_id, name: &call.name, arguments, tags })
                    }
                }
            }
        }
    }
}

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Item<'a> {
    Message {
        role: &'static str,
        content: Value,
        #[serde(flatten)]
        tags: Option<&'a Map<String, Value>>,
    },
    FunctionCall {
        call_id: Cow<'a, str>,
        name: &'a str,
        arguments: &'a str,
        #[serde(flatten)]
        tags: Option<&'a Map<String, Value>>,
    },
    FunctionCallOutput {
        call_id: Cow<'a, str>,
        output: &'a str,
    },
}
