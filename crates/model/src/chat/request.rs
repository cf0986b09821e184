use bytes::{BufMut, Bytes, BytesMut};
use serde::de::IgnoredAny;
use serde::{Serialize, Serializer, ser::SerializeMap};
use serde_json::{Value, json};

use crate::{Call, Message, Reply, ToolSpec};

const CLOSING: &[u8] = b"]}";

/// A request body that only grows. Each message is serialised once, so a step costs the same however long the
/// history is, and what was sent is never edited.
#[derive(Clone)]
pub struct Prompt {
    model: String,
    /// A whole JSON document, shared with the request in flight.
    body: Bytes,
    is_empty: bool,
}

impl Prompt {
    pub(crate) fn new(model: &str, system: &str, tools: &[ToolSpec]) -> Self {
        let mut request = json!({ "model": model, "stream": true, "stream_options": { "include_usage": true } });
        if !tools.is_empty() {
            request["tools"] = tools.iter().map(|tool| json!({ "type": "function", "function": tool })).collect();
        }
        // Keys keep their order, so the body ends with this array.
        request["messages"] =
            if system.is_empty() { json!([]) } else { json!([{ "role": "system", "content": system }]) };
        Self { model: model.into(), body: request.to_string().into(), is_empty: system.is_empty() }
    }

    pub fn push(&mut self, message: Message) {
        // This copies only if a request still holds the bytes.
        let mut body = BytesMut::from(std::mem::take(&mut self.body));
        body.truncate(body.len() - CLOSING.len());
        if !std::mem::take(&mut self.is_empty) {
            body.put_u8(b',');
        }
        serde_json::to_writer((&mut body).writer(), &WireMessage { message, model: &self.model })
            .expect("a message is plain JSON, written to memory");
        body.put_slice(CLOSING);
        self.body = body.freeze();
    }

    pub fn as_str(&self) -> &str {
        str::from_utf8(&self.body).expect("JSON is UTF-8")
    }

    pub(crate) fn body(&self) -> Bytes {
        self.body.clone()
    }
}

struct WireMessage<'a> {
    message: Message<'a>,
    model: &'a str,
}

impl Serialize for WireMessage<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(None)?;
        match self.message {
            Message::User(text) => {
                map.serialize_entry("role", "user")?;
                map.serialize_entry("content", text)?;
            }
            Message::Tool { call_id, text } => {
                map.serialize_entry("role", "tool")?;
                map.serialize_entry("tool_call_id", call_id)?;
                map.serialize_entry("content", text)?;
            }
            Message::Assistant(Reply { text, reasoning, calls }) => {
                map.serialize_entry("role", "assistant")?;
                map.serialize_entry("content", text)?;
                if let Some(reasoning) = reasoning.as_ref().filter(|reasoning| reasoning.model == self.model) {
                    map.serialize_entry(&reasoning.field, &reasoning.text)?;
                }
                if !calls.is_empty() {
                    map.serialize_entry("tool_calls", &calls.iter().map(WireCall::from).collect::<Vec<_>>())?;
                }
            }
        }
        map.end()
    }
}

#[derive(Serialize)]
struct WireCall<'a> {
    id: &'a str,
    r#type: &'static str,
    function: WireFunction<'a>,
    #[serde(skip_serializing_if = "Option::is_none")]
    extra_content: Option<&'a Value>,
}

#[derive(Serialize)]
struct WireFunction<'a> {
    name: &'a str,
    arguments: &'a str,
}

impl<'a> From<&'a Call> for WireCall<'a> {
    fn from(call: &'a Call) -> Self {
        // Servers that parse the history would refuse every later request over one broken call.
        let is_object =
            call.arguments.trim_start().starts_with('{') && serde_json::from_str::<IgnoredAny>(&call.arguments).is_ok();
        let function = WireFunction { name: &call.name, arguments: if is_object { &call.arguments } else { "{}" } };
        Self { id: &call.id, r#type: "function", function, extra_content: call.extra.as_ref() }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Reasoning;

    fn messages(prompt: &Prompt) -> Value {
        serde_json::from_slice::<Value>(&prompt.body()).unwrap()["messages"].take()
    }

    #[test]
    fn a_request_in_flight_is_a_prefix_of_the_next() {
        let mut prompt = Prompt::new("m", "", &[]);
        prompt.push(Message::User("a \"价格\""));
        let first = prompt.body();
        prompt.push(Message::User("b"));
        assert!(first.ends_with(CLOSING) && prompt.body().starts_with(&first[..first.len() - CLOSING.len()]));
        assert_eq!(messages(&prompt), json!([{"role":"user","content":"a \"价格\""}, {"role":"user","content":"b"}]));
    }

    #[test]
    fn reasoning_returns_only_to_its_model_and_broken_arguments_to_none() {
        let reply = Reply {
            text: String::new(),
            reasoning: Some(Reasoning { model: "m".into(), field: "reasoning_content".into(), text: "hm".into() }),
            calls: vec![Call { id: "c".into(), name: "t".into(), arguments: "{\"a\":".into(), extra: None }],
        };
        for (model, reasoning) in [("m", json!("hm")), ("other", Value::Null)] {
            let mut prompt = Prompt::new(model, "system", &[]);
            prompt.push(Message::Assistant(&reply));
            let sent = &messages(&prompt)[1];
            assert_eq!(sent["reasoning_content"], reasoning);
            assert_eq!(sent["tool_calls"][0]["function"]["arguments"], "{}");
        }
    }
}
