//! How one model, at one provider, is spoken to.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use ts_rs::TS;
use xxhash_rust::xxh3::xxh3_64;

use crate::{Call, Part, Profile, Reasoning, Reply};

/// A wire format: OpenAI's Chat Completions or Responses, or Anthropic's Messages.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize, TS, strum::Display, strum::EnumString,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Api {
    #[default]
    Chat,
    Responses,
    Messages,
}

impl Api {
    pub(crate) const ALL: [Self; 3] = [Self::Chat, Self::Responses, Self::Messages];

    pub(crate) fn path(self) -> &'static str {
        match self {
            Self::Chat => "/chat/completions",
            Self::Responses => "/responses",
            Self::Messages => "/messages",
        }
    }
}

#[derive(Default)]
pub(crate) struct Dialect {
    pub api: Api,
    pub model: String,
    /// The format and the host. Reasoning that came from anywhere else would be refused.
    pub source: String,
    pub profile: Profile,
}

impl Dialect {
    pub fn is_small(&self) -> bool {
        self.profile.small == Some(true)
    }

    pub fn new_reasoning(&self) -> Reasoning {
        Reasoning { model: self.model.clone(), source: self.source.clone(), ..Reasoning::default() }
    }

    /// A reply's reasoning, if it is this model's own.
    pub fn reasoning_of<'a>(&self, reply: &'a Reply) -> Option<&'a Reasoning> {
        reply.reasoning.as_ref().filter(|it| it.model == self.model && it.source == self.source)
    }
}

/// A [`Part`], with what it stands for.
pub(crate) enum Piece<'a> {
    Opaque(&'a Value),
    Text(&'a str, Option<&'a Map<String, Value>>),
    Call(&'a Call, Option<&'a Map<String, Value>>),
}

/// A reply in the order that it came, or with no `reasoning` its text and then its calls.
pub(crate) fn pieces<'a>(reply: &'a Reply, reasoning: Option<&'a Reasoning>) -> Vec<Piece<'a>> {
    let (mut text, mut calls) = (reply.text.as_str(), reply.calls.iter());
    let mut pieces = Vec::new();
    for part in reasoning.iter().flat_map(|reasoning| &reasoning.parts) {
        match part {
            Part::Opaque(value) => pieces.push(Piece::Opaque(value)),
            Part::Text { bytes, tags } => {
                let (piece, rest) = text.split_at(text.floor_char_boundary(*bytes));
                pieces.push(Piece::Text(piece, Some(tags)));
                text = rest;
            }
            Part::Call { tags } => pieces.extend(calls.next().map(|call| Piece::Call(call, Some(tags)))),
        }
    }
    pieces.extend((!text.is_empty()).then_some(Piece::Text(text, None)));
    pieces.extend(calls.map(|call| Piece::Call(call, None)));
    // Providers refuse reasoning that led to nothing.
    while let Some(Piece::Opaque(_)) = pieces.last() {
        pieces.pop();
    }
    pieces
}

/// A call's id as Responses and Messages take it. One from another provider may be too long, or hold other characters.
pub(crate) fn strict_id(id: &str) -> Cow<'_, str> {
    let is_fit = id.len() <= 64 && id.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-".contains(&byte));
    if is_fit { id.into() } else { format!("call_{:016x}", xxh3_64(id.as_bytes())).into() }
}
