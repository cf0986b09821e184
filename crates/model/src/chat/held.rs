//! Tools for a small model, which misses most calls when it is left free. Each reply is held to one schema, and is
//! either `{"TOOL":{…}}` or `{"reply":"…"}`.

use errand_net::{Error, ErrorCode, Result};
use serde_json::{Map, Value, json};

use crate::dialect::Dialect;
use crate::draft::Ending;
use crate::items::Items;
use crate::stream::Read;
use crate::{Call, Draft, Message, ToolSpec};

const REPLY: &str = "reply";
const FORMAT: &str =
    r#"Answer in JSON. Call one tool with {"TOOL":{ARGUMENTS}}, or talk to the user with {"reply":"TEXT"}."#;

/// What a small model may do in one step. It is never told of this, so narrowing it leaves the prompt's cache alone.
#[derive(Clone, Debug, Default)]
pub struct Choices {
    /// Each tool's name, and the schema of its arguments.
    pub tools: Vec<(String, Value)>,
    /// The schema of a reply in words, if there may be one.
    pub reply: Option<Value>,
}

impl Choices {
    pub(crate) fn response_format(&self) -> Value {
        let tools = self.tools.iter().map(|(name, schema)| (name.as_str(), schema));
        let options = tools.chain(self.reply.iter().map(|schema| (REPLY, schema))).enumerate().map(|(at, (name, schema))| {
            let mut schema = schema.clone();
            embed(&mut schema, &format!("#/anyOf/{at}/properties/{name}"));
            json!({ "type": "object", "properties": { name: schema }, "required": [name], "additionalProperties": false })
        });
        let schema = json!({ "anyOf": options.collect::<Vec<_>>() });
        json!({ "type": "json_schema", "json_schema": { "name": "step", "schema": schema } })
    }
}

/// A tool's schema refers to its own root, which is now at `root`. Patterns go, since one that a server cannot compile
/// would fail every step. The runtime still checks them.
fn embed(schema: &mut Value, root: &str) {
    match schema {
        Value::Object(fields) => {
            fields.retain(|name, value| !(["$id", "$schema", "pattern"].contains(&name.as_str()) && value.is_string()));
            for (name, value) in fields {
                match value.as_str().filter(|_| name == "$ref").and_then(|target| target.strip_prefix('#')) {
                    Some(path) => *value = format!("{root}{path}").into(),
                    None => embed(value, root),
                }
            }
        }
        Value::Array(items) => items.iter_mut().for_each(|item| embed(item, root)),
        _ => {}
    }
}

pub(crate) fn opening(model: &str, system: &str, tools: &[ToolSpec]) -> Value {
    let line = |ToolSpec { name, description, parameters }: &ToolSpec| {
        let arguments = parameters.get("properties").map(|it| format!(" Arguments: {it}")).unwrap_or_default();
        format!("- {name}: {description}{arguments}\n")
    };
    super::opening(model, &format!("{FORMAT} The tools:\n{}\n{system}", String::from_iter(tools.iter().map(line))), &[])
}

/// Many small models' templates have no place for tools, and insist that the two roles take turns.
pub(crate) fn write(items: &mut Items, message: Message, follows_user: bool) {
    let mut add_user = |text: &str| match follows_user {
        true => items.add_to_text(&format!("\n\n{text}")),
        false => items.add(&json!({ "role": "user", "content": text })),
    };
    match message {
        Message::User(text) => add_user(text),
        Message::Tool { text, .. } => add_user(&format!("Tool result: {text}")),
        Message::Assistant(reply) => {
            let calls = reply.calls.iter().map(|call| format!("{{{}:{}}}", json!(call.name), call.sound_arguments()));
            let words = reply.calls.is_empty().then(|| json!({ REPLY: reply.text }).to_string());
            items.add(&json!({ "role": "assistant", "content": Vec::from_iter(calls.chain(words)).join("\n") }));
        }
    }
}

/// Takes the JSON out of the reply's text as it comes, and leaves the words or the call that it stands for.
#[derive(Default)]
pub(crate) struct Reader {
    chat: super::Reader,
    json: String,
}

impl Read for Reader {
    fn push(&mut self, draft: &mut Draft, data: &str) -> Result<bool> {
        let before = self.json.len();
        std::mem::swap(&mut draft.reply.text, &mut self.json);
        let moved = self.chat.push(draft, data);
        std::mem::swap(&mut draft.reply.text, &mut self.json);
        draft.pending_bytes += self.json.len() - before;
        // Words are shown as they come. Until they end, closing them makes JSON, but for the middle of an escape.
        if let Ok(mut so_far) = serde_json::from_str::<Map<_, _>>(&format!("{}\"}}", self.json))
            && let Some(Value::String(words)) = so_far.remove(REPLY)
            && words.starts_with(&draft.reply.text)
        {
            draft.reply.text = words;
        }
        moved
    }

    fn finish(&mut self, draft: &mut Draft, dialect: &Dialect) -> Result<()> {
        self.chat.finish(draft, dialect)?;
        if self.json.trim().is_empty() || !draft.ending.map_or(draft.is_done, |ending| ending == Ending::Complete) {
            return Ok(());
        }
        let fields: Map<_, _> = serde_json::from_str(&self.json).map_err(|error| {
            let message = "The server did not hold the reply to its schema. Update it, or set profile.small to false.";
            Error::new(ErrorCode::BadReply, message).caused_by(&error)
        })?;
        for (name, value) in fields {
            match value {
                Value::String(words) if name == REPLY && words.starts_with(&draft.reply.text) => {
                    draft.reply.text = words
                }
                arguments => draft.reply.calls.push(Call { name, arguments: arguments.to_string(), ..Call::default() }),
            }
        }
        Ok(())
    }
}
