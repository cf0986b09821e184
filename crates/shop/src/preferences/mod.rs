//! What a user has said once, and should not have to say again. Nothing here is ever given a listing's or a model's words.

mod ranking;
mod store;

use errand_market::{Currency, Place};
use errand_net::{Error, ErrorCode, Result};
pub(crate) use ranking::rank;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;
pub use store::Preferences;
use ts_rs::TS;

const MAX_CHARS: usize = 100;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, TS, strum::Display, strum::EnumString)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum PreferenceKind {
    /// Where things are sent: `DE`, `US-NY`.
    Country,
    /// ISO 4217.
    Currency,
    Size,
    /// A brand, a seller or a word.
    Dislike,
}

/// A preference, as it is set.
#[skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
#[ts(rename = "StatedPreference", optional_fields)]
pub struct Stated {
    pub kind: PreferenceKind,
    pub value: String,
    /// The kind of product that a size, or an inferred dislike, is for.
    pub about: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, TS)]
pub struct Preference {
    pub id: u32,
    #[serde(flatten)]
    pub stated: Stated,
    /// It was refused in one request, not for good. It only moves offers down, and only those of that kind of product.
    pub inferred: bool,
}

#[derive(Clone, Debug)]
pub(crate) enum Change {
    State(Stated),
    Infer(Stated),
    /// Takes back what was inferred of that name.
    Retract(String),
    /// Those of that kind and value. What is absent matches all.
    Forget(Option<PreferenceKind>, Option<String>),
}

impl Change {
    pub fn infer(dislike: &str, about: &str) -> Self {
        Self::Infer(Stated { kind: PreferenceKind::Dislike, value: dislike.into(), about: Some(about.into()) })
    }
}

impl Stated {
    /// With a code in its one spelling.
    fn checked(self) -> Result<Self> {
        let invalid = |message: String| Error::new(ErrorCode::InvalidInput, format!("{message}."));
        let words = |text: &str| {
            let words = text.split_whitespace().collect::<Vec<_>>().join(" ");
            let fits = words.chars().count() <= MAX_CHARS && words.contains(char::is_alphanumeric);
            fits.then_some(words)
                .ok_or_else(|| format!("A preference needs a word, and at most {MAX_CHARS} characters"))
        };
        let value = match self.kind {
            PreferenceKind::Country => self.value.parse::<Place>().map(|place| place.to_string()),
            PreferenceKind::Currency => self.value.parse::<Currency>().map(|currency| currency.to_string()),
            PreferenceKind::Size | PreferenceKind::Dislike => words(&self.value),
        };
        let about = self.about.as_deref().map(words).transpose().map_err(invalid)?;
        Ok(Self { value: value.map_err(invalid)?, about, ..self })
    }
}

/// The values of one kind that the user has stated.
pub(crate) fn stated(all: &[Preference], kind: PreferenceKind) -> impl Iterator<Item = &str> {
    all.iter().filter(move |it| it.stated.kind == kind && !it.inferred).map(|it| it.stated.value.as_str())
}
