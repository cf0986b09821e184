use serde::{Serialize, Serializer, ser::SerializeMap};
use serde_json::{Value, json};

use crate::dialect::Dialect;
use crate::items::Items;
use crate::{Message, Part, Reply, ToolSpec};

pub(crate) fn opening(model: &str, system: &str, tools: &[ToolSpec]) -> Value {
    let mut request = json!({ "model": model, "stream": true, "stream_options": { "include_usage": true } });
    if !tools.is_empty() {
        request["tools"] = tools.iter().map(|tool| json!({ "type": "function", "function": tool })).collect();
    }
    request["messages"] = if system.is_empty() { json!([]) } else { json!([{ "role": "system", "content": system }]) };
    request
}

pub(crate) fn write(items: &mut Items, message: Message, dialect: &Dialect) {
    match message {
        Message::User(content) => items.add(&Said::User { content }),
        Message::Tool { call_id, text, .. } => items.add(&Said::Tool { tool_call_id: call_id, content: text }),
        Message::Assistant(reply) => items.add(&Assistant { reply, dialect }),
    }
}

#[derive(Serialize)]
#[serde(tag = "role", rename_all = "snake_case")]
enum Said<'a> {
    User { content: &'a str },
    Tool { tool_call_id: &'a str, content: &'a str },
}

struct Assistant<'a> {
    reply: &'a Reply,
    dialect: &'a Dialect,
}

impl Serialize for Assistant<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Self { reply, dialect } = *self;
        let mut map = serializer.serialize_map(None)?;
        map.serialize_entry("role", "assistant")?;
        map.serialize_entry("content", &reply.text)?;
        let reasoning = dialect.reasoning_of(reply);
        match (reasoning.filter(|it| !it.text.is_empty()), &dialect.profile.reasoning_field) {
            (Some(reasoning), _) => map.serialize_entry(&reasoning.field, &reasoning.text)?,
            (None, Some(demanded)) => map.serialize_entry(demanded, "")?,
            (None, None) => {}
        }
        let details = reasoning.iter().flat_map(|it| &it.parts).filter_map(|part| match part {
            Part::Opaque(detail) => Some(detail),
            _ => None,
        });
        if let details @ [_, ..] = &details.collect::<Vec<_>>()[..] {
            map.serialize_entry("reasoning_details", details)?;
        }
        let calls = reply.calls.iter().enumerate().map(|(index, call)| {
            let own = call.extra.as_ref().filter(|_| reasoning.is_some());
            // In a batch, only the first call carries a signature.
            let stand_in = dialect.profile.unsigned_call.as_ref().filter(|_| index == 0 && reasoning.is_none());
            let function = Function { name: &call.name, arguments: call.sound_arguments().get() };
            WireCall { id: &call.id, r#type: "function", function, extra_content: own.or(stand_in) }
        });
        if !reply.calls.is_empty() {
            map.serialize_entry("tool_calls", &calls.collect::<Vec<_>>())?;
        }
        map.end()
    }
}

#[derive(Serialize)]
struct WireCall<'a> {
    id: &'a str,
    r#type: &'static str,
    function: Function<'a>,
    #[serde(skip_serializing_if = "Option::is_none")]
    extra_content: Option<&'a Value>,
}

#[derive(Serialize)]
struct Function<'a> {
    name: &'a str,
    arguments: &'a str,
}
