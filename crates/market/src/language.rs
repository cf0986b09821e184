use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Language {
    #[default]
    English,
    Simplified,
    Traditional,
}

impl Language {
    /// For a BCP 47 tag, such as `zh-TW`.
    pub fn of_locale(tag: &str) -> Self {
        let has = |part| tag.split('-').any(|it| it.eq_ignore_ascii_case(part));
        match has("zh") {
            false => Self::English,
            true if !has("Hans") && ["Hant", "TW", "HK", "MO"].into_iter().any(has) => Self::Traditional,
            true => Self::Simplified,
        }
    }
}

/// One text in up to three languages. An empty string is a missing one.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Localized {
    /// English, or the feed's only language.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub en: String,
    #[serde(rename = "zh-Hans", skip_serializing_if = "String::is_empty")]
    pub hans: String,
    #[serde(rename = "zh-Hant", skip_serializing_if = "String::is_empty")]
    pub hant: String,
}

impl Localized {
    /// The text in `language`, or in the nearest one that exists.
    pub fn get(&self, language: Language) -> &str {
        let preferred = match language {
            Language::English => [&self.en, &self.hant, &self.hans],
            Language::Simplified => [&self.hans, &self.hant, &self.en],
            Language::Traditional => [&self.hant, &self.hans, &self.en],
        };
        preferred.into_iter().find(|text| !text.is_empty()).map_or("", String::as_str)
    }

    pub fn all(&self) -> impl Iterator<Item = &str> {
        [&self.en, &self.hans, &self.hant].into_iter().map(String::as_str).filter(|text| !text.is_empty())
    }

    pub fn is_empty(&self) -> bool {
        self.all().next().is_none()
    }

    pub fn from_fn(mut text: impl FnMut(Language) -> String) -> Self {
        Self { en: text(Language::English), hans: text(Language::Simplified), hant: text(Language::Traditional) }
    }
}

impl From<&str> for Localized {
    fn from(text: &str) -> Self {
        Self { en: text.into(), ..Self::default() }
    }
}
