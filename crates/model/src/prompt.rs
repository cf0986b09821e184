use std::sync::Arc;

use bytes::Bytes;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use xxhash_rust::xxh3::{Xxh3, xxh3_64};

use crate::dialect::Dialect;
use crate::items::Items;
use crate::{Api, Message, ToolSpec, chat, messages, responses};

/// A request body that only grows. Each message is serialised once, so a step costs the same however long the
/// history is, and what was sent is never edited. What may differ between calls comes after the messages.
#[derive(Clone)]
pub struct Prompt {
    dialect: Arc<Dialect>,
    items: Items,
    opening: u64,
    /// A hash of the body up to the start of the last reply, and that place.
    hashed: (u64, usize),
    ends_with_result: bool,
    ends_with_user: bool,
    /// Whether its tools are in a schema, as a small model's are.
    pub(crate) is_held: bool,
}

/// How far a prompt had grown. It is stored with the provider's count of the same request.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Mark {
    /// A hash of the model's name, the system prompt and the tools.
    opening: u64,
    bytes: usize,
}

impl Prompt {
    pub(crate) fn new(dialect: Arc<Dialect>, system: &str, tools: &[ToolSpec]) -> Self {
        let is_held = dialect.is_small() && !tools.is_empty();
        let opening = match dialect.api {
            Api::Chat if is_held => chat::held_opening,
            Api::Chat => chat::opening,
            Api::Responses => responses::opening,
            Api::Messages => messages::opening,
        };
        // Keys keep their order, and each format puts its array of messages last.
        let opening = opening(&dialect.model, system, tools);
        let (mut items, opening) = (Items::after(&opening), xxh3_64(opening.to_string().as_bytes()));
        items.seal();
        Self { dialect, items, opening, hashed: (0, 0), ends_with_result: false, ends_with_user: false, is_held }
    }

    pub fn push(&mut self, message: Message) {
        let prefix = matches!(message, Message::Assistant(_)).then(|| self.prefix()).flatten();
        self.hashed = prefix.map_or(self.hashed, |prefix| (prefix, self.items.len()));
        let items = &mut self.items;
        items.make_room_for(match message {
            Message::User(text) | Message::Tool { text, .. } => text,
            Message::Assistant(reply) => &reply.text,
        });
        match self.dialect.api {
            Api::Chat if self.is_held => chat::write_held(items, message, self.ends_with_user),
            Api::Chat => chat::write(items, message, &self.dialect),
            Api::Responses => responses::write(items, message, &self.dialect),
            Api::Messages => messages::write(items, message, &self.dialect, prefix, self.ends_with_result),
        }
        self.ends_with_result = matches!(message, Message::Tool { .. });
        self.ends_with_user = !matches!(message, Message::Assistant(_));
    }

    /// The request so far, with its array of messages left open.
    pub fn text(&self) -> String {
        String::from_utf8(self.items.pieces().collect::<Vec<_>>().concat()).expect("JSON is UTF-8")
    }

    pub fn to_json(&self) -> Value {
        serde_json::from_str(&(self.text() + "]}")).unwrap_or_default()
    }

    pub fn mark(&self) -> Mark {
        Mark { opening: self.opening, bytes: self.items.len() }
    }

    /// The most tokens that this request can be billed for. No token is shorter than a byte, so whatever has not been
    /// `counted` by the provider is taken at a token a byte: any lower guess is one that a stranger's text can beat.
    pub fn most_tokens(&self, counted: Option<(Mark, u64)>) -> u64 {
        let bytes = self.items.len();
        match counted.filter(|(mark, _)| mark.opening == self.opening && mark.bytes <= bytes) {
            Some((mark, tokens)) => tokens.saturating_add((bytes - mark.bytes) as u64),
            None => bytes as u64 + u64::from(self.dialect.profile.hidden_tokens.unwrap_or(0)),
        }
    }

    /// Stands for all that has been said, in the format whose signatures are bound to it.
    pub(crate) fn prefix(&self) -> Option<u64> {
        (self.dialect.api == Api::Messages).then(|| {
            let (mut hasher, mut to_skip) = (Xxh3::with_seed(self.hashed.0), self.hashed.1);
            for piece in self.items.pieces() {
                hasher.update(piece.get(to_skip..).unwrap_or_default());
                to_skip = to_skip.saturating_sub(piece.len());
            }
            hasher.digest()
        })
    }

    /// The whole request, with `fields` after the messages.
    pub(crate) fn close(&mut self, fields: &Map<String, Value>) -> Vec<Bytes> {
        let fields = serde_json::to_vec(fields).expect("a map is plain JSON");
        let joint: &[u8] = if fields == b"{}" { b"]" } else { b"]," };
        self.items.followed_by(&[joint, &fields[1..]].concat())
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::{Call, Part, Reasoning, Reply};

    fn prompt(api: Api, model: &str, system: &str) -> Prompt {
        Prompt::new(Arc::new(Dialect { api, model: model.into(), ..Dialect::default() }), system, &[])
    }

    fn sent(prompt: &mut Prompt) -> String {
        serde_json::from_slice::<Value>(&prompt.close(&Map::new()).concat()).unwrap().to_string()
    }

    fn thought(prompt: &Prompt) -> Reply {
        let parts = vec![Part::Opaque(json!({ "signature": "signed" }))];
        let call = Call { id: "other.provider:0".into(), name: "t".into(), arguments: "{\"a\":".into(), extra: None };
        let reasoning = Reasoning { parts, prefix: prompt.prefix(), ..prompt.dialect.new_reasoning() };
        Reply { text: String::new(), reasoning: Some(reasoning), calls: vec![call] }
    }

    #[test]
    fn a_request_in_flight_is_a_prefix_of_the_next() {
        for api in Api::ALL {
            let mut prompt = prompt(api, "m", "");
            prompt.push(Message::User("a \"价格\""));
            let (start, first) = (prompt.text(), prompt.close(json!({ "x": 1 }).as_object().unwrap()));
            prompt.push(Message::User("b"));
            assert_eq!(first.concat(), format!("{start}],\"x\":1}}").as_bytes());
            assert!(sent(&mut prompt).starts_with(&start));
        }
    }

    #[test]
    fn reasoning_returns_only_to_its_model_and_broken_arguments_to_none() {
        for api in Api::ALL {
            let reply = thought(&prompt(api, "m", ""));
            for model in ["m", "other"] {
                let mut prompt = prompt(api, model, "");
                prompt.push(Message::Assistant(&reply));
                let sent = sent(&mut prompt);
                assert_eq!(sent.contains("signed"), model == "m", "{sent}");
                assert!(sent.contains("{}") && sent.contains("other.provider") == (api == Api::Chat), "{sent}");
            }
        }
    }

    #[test]
    fn bound_thinking_is_left_out_once_anything_before_it_has_changed() {
        let asked = |system, question| {
            let mut prompt = prompt(Api::Messages, "m", system);
            prompt.push(Message::User(question));
            prompt
        };
        let reply = thought(&asked("s", "q"));
        for (system, question, is_kept) in [("s", "q", true), ("changed", "q", false), ("s", "changed", false)] {
            let mut prompt = asked(system, question);
            prompt.push(Message::Assistant(&reply));
            assert_eq!(sent(&mut prompt).contains("signed"), is_kept);
        }
    }

    /// Stored replies carry this hash, so it must not depend on when the requests were sent.
    #[test]
    fn the_prefix_is_the_hash_of_the_text_however_it_is_held() {
        let mut prompt = prompt(Api::Messages, "m", "s");
        prompt.push(Message::User(&"q".repeat(2000)));
        sent(&mut prompt);
        let (seed, from) = (xxh3_64(prompt.text().as_bytes()), prompt.text().len());
        assert_eq!(prompt.prefix(), Some(seed));
        prompt.push(Message::Assistant(&thought(&prompt)));
        for bytes in [1, 300, 5000] {
            prompt.push(Message::User(&"r".repeat(bytes)));
            sent(&mut prompt);
            assert_eq!(
                prompt.prefix(),
                Some(xxhash_rust::xxh3::xxh3_64_with_seed(&prompt.text().as_bytes()[from..], seed))
            );
        }
    }

    #[test]
    fn reasoning_that_led_to_nothing_is_left_out() {
        let mut prompt = prompt(Api::Responses, "m", "");
        prompt.push(Message::Assistant(&Reply { calls: Vec::new(), ..thought(&prompt) }));
        assert!(!sent(&mut prompt).contains("signed"));
    }
}
