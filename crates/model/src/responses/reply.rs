use errand_net::Result;
use serde::Deserialize;
use serde_json::{Map, Value, json};

use crate::dialect::Dialect;
use crate::draft::{Ending, Text, nonempty, parse};
use crate::failure::classify;
use crate::stream::Read;
use crate::{Api, Call, Draft, Part, Reasoning};

/// Deltas are shown as they come, but the reply is built from the finished items, which alone are whole.
#[derive(Default)]
pub(crate) struct Reader {
    items: Vec<Value>,
}

impl Read for Reader {
    fn push(&mut self, draft: &mut Draft, data: &str) -> Result<bool> {
        let Event { r#type, delta, item, response, error } = parse(data, Api::Responses)?;
        let (kind, delta) = (nonempty(r#type).unwrap_or_default(), nonempty(delta));
        match (&*kind, delta) {
            ("response.output_text.delta" | "response.refusal.delta", Some(text)) => draft.reply.text.push_str(&text),
            (_, Some(hidden)) => draft.pending_bytes += hidden.len(),
            ("response.output_item.added", _) => {}
            ("response.output_item.done", _) => self.items.extend(item),
            ("response.completed" | "response.incomplete" | "response.failed", _) => {
                self.end(draft, &kind, response.unwrap_or_default())?
            }
            _ if kind == "error" || error.is_some() => return Err(classify(None, data)),
            _ => return Ok(false),
        }
        Ok(true)
    }

    fn finish(&mut self, draft: &mut Draft, dialect: &Dialect) -> Result<()> {
        let (mut parts, mut said, mut is_replayable) = (Vec::new(), String::new(), true);
        for item in &self.items {
            let field = |name: &str| item[name].as_str().unwrap_or_default().to_owned();
            match item["type"].as_str() {
                Some("reasoning") => {
                    let kept = fields(item, &["type", "id", "summary", "content", "encrypted_content"]);
                    // Nothing is stored at the provider, so an id alone would be refused.
                    is_replayable &= kept.contains_key("encrypted_content") || kept.contains_key("content");
                    parts.push(Part::Opaque(kept.into()));
                }
                Some("message") => {
                    let (before, content) = (said.len(), item["content"].as_array().into_iter().flatten());
                    said.extend(content.filter_map(|part| part["text"].as_str().or(part["refusal"].as_str())));
                    parts.push(Part::Text {
                        bytes: said.len() - before,
                        tags: fields(item, &["id", "status", "phase"]),
                    });
                }
                Some("function_call") => {
                    let (id, name, arguments) = (field("call_id"), field("name"), field("arguments"));
                    draft.reply.calls.push(Call { id, name, arguments, extra: None });
                    parts.push(Part::Call { tags: fields(item, &["id"]) });
                }
                _ => {}
            }
        }
        if said.starts_with(&draft.reply.text) {
            draft.reply.text = said;
        }
        let is_state = |part: &Part| match part {
            Part::Opaque(_) => true,
            Part::Text { tags, .. } | Part::Call { tags } => tags.contains_key("phase"),
        };
        if is_replayable && parts.iter().any(is_state) {
            draft.reply.reasoning = Some(Reasoning { parts, ..dialect.new_reasoning() });
        }
        Ok(())
    }
}

impl Reader {
    fn end(&mut self, draft: &mut Draft, kind: &str, response: Response) -> Result<()> {
        draft.count(&response.usage, "input_tokens", "output_tokens");
        draft.is_done = true;
        let reason = response.incomplete_details["reason"].as_str().map(Ending::named);
        draft.ending = Some(match kind {
            "response.failed" => return Err(classify(None, &json!({ "error": response.error }).to_string())),
            "response.completed" if reason.is_none() => Ending::Complete,
            _ => reason.filter(|reason| *reason != Ending::Complete).unwrap_or(Ending::Failed),
        });
        if let Some(items) = response.output.filter(|items| items.len() > self.items.len()) {
            self.items = items;
        }
        Ok(())
    }
}

/// Those of an item's fields that hold anything. `summary` is required, even when it is empty.
fn fields(item: &Value, names: &[&str]) -> Map<String, Value> {
    let is_empty = |value: &Value| value.is_null() || value == "" || value.as_array().is_some_and(Vec::is_empty);
    let named = item.as_object().into_iter().flatten().filter(|(name, _)| names.contains(&name.as_str()));
    let kept = named.filter(|(name, value)| *name == "summary" || !is_empty(value));
    kept.map(|(name, value)| (name.clone(), value.clone())).collect()
}

#[derive(Deserialize)]
#[serde(bound(deserialize = "'de: 'a"))]
struct Event<'a> {
    r#type: Option<Text<'a>>,
    delta: Option<Text<'a>>,
    item: Option<Value>,
    response: Option<Response>,
    error: Option<Value>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Response {
    output: Option<Vec<Value>>,
    usage: Value,
    error: Value,
    incomplete_details: Value,
}

#[cfg(test)]
mod tests {
    use errand_net::ErrorCode;

    use super::*;
    use crate::stream::tests::read_events;

    #[test]
    fn only_a_completed_response_is_a_reply() {
        let code = |last: Value| {
            let text = json!({ "type": "response.output_text.delta", "delta": "The answer is" });
            read_events(Reader::default(), [text, last]).err().map(|error| error.code)
        };
        let incomplete = |reason| json!({ "type": "response.incomplete", "response": { "incomplete_details": { "reason": reason } } });
        let failed = json!({ "type": "response.failed", "response": { "error": { "code": "rate_limit_exceeded" } } });
        assert_eq!(code(json!({ "type": "response.completed" })), None);
        assert_eq!(code(json!({ "type": "response.output_text.done" })), Some(ErrorCode::Transport));
        assert_eq!(code(incomplete("max_output_tokens")), Some(ErrorCode::ReplyCut));
        assert_eq!(code(incomplete("something new")), Some(ErrorCode::Server));
        assert_eq!(code(failed), Some(ErrorCode::RateLimit));
        assert_eq!(code(json!({ "type": "error", "code": "server_error" })), Some(ErrorCode::Server));
    }

    #[test]
    fn reasoning_that_only_the_provider_could_look_up_is_not_kept() {
        let call = json!({ "type": "function_call", "id": "fc", "call_id": "c", "name": "f", "arguments": "{}" });
        let output = json!([{ "type": "reasoning", "id": "rs", "summary": [] }, call]);
        let completed = json!({ "type": "response.completed", "response": { "output": output } });
        let reply = read_events(Reader::default(), [completed]).unwrap().reply;
        assert_eq!((reply.calls[0].id.as_str(), reply.reasoning), ("c", None));
    }
}
