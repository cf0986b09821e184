//! Pure rules for text. It does no I/O.

use std::sync::LazyLock;

use regex::Regex;

/// What stands in for a secret wherever one would be shown.
pub const REDACTED: &str = "[redacted]";

/// A shorter key is a placeholder, such as `ollama`, and removing it would damage honest text.
const MIN_SECRET_BYTES: usize = 12;

/// Removes known secrets from text.
#[derive(Default)]
pub struct Redactor {
    secrets: Vec<String>,
}

impl Redactor {
    pub fn new<'a>(secrets: impl IntoIterator<Item = &'a str>) -> Self {
        let secrets = secrets.into_iter().map(str::trim).filter(|secret| secret.len() >= MIN_SECRET_BYTES);
        Self { secrets: secrets.map(Into::into).collect() }
    }

    /// Says whether it found any.
    pub fn redact(&self, text: &mut String) -> bool {
        let mut has_found = false;
        for secret in &self.secrets {
            if text.contains(secret) {
                (*text, has_found) = (text.replace(secret, REDACTED), true);
            }
        }
        has_found
    }
}

/// Removes what looks like a credential, for text that will be shown to strangers.
pub fn without_key_shapes(text: &str) -> String {
    static SHAPES: LazyLock<Regex> = LazyLock::new(|| {
        let named = r#"(?i:bearer |authorization: basic |(?:api[_-]?key|token|secret|password)\\?"? ?[:=] ?\\?"?)"#;
        let prefixed = r"(?-u:\b)(?:sk-|tvly-|gh[pousr]_|xox[abp]-|AIza|AKIA)[A-Za-z0-9_-]{12,}";
        Regex::new(&format!(r#"(?<name>{named})[^\s"\\,&]{{6,}}|{prefixed}|(?<user>://[^\s/:@]+:)[^\s/@]+(?<at>@)"#))
            .expect("the pattern is fixed")
    });
    SHAPES.replace_all(text, format!("${{name}}${{user}}{REDACTED}${{at}}")).into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_secret_goes_and_a_placeholder_stays() {
        let mut text = "ollama says made-up-0123456789, made-up-0123456789".to_owned();
        Redactor::new(["ollama", "made-up-0123456789\n"]).redact(&mut text);
        assert_eq!(text, "ollama says [redacted], [redacted]");
    }

    #[test]
    fn key_shapes_go_and_ids_stay() {
        assert_eq!(without_key_shapes("postgres://me:pw@db.test:5432/x"), "postgres://me:[redacted]@db.test:5432/x");
        let text = r#"sk-made0up0key0000 {"password":"hunter22"} Bearer abc.def.ghi task-0123456789abcdef"#;
        assert_eq!(
            without_key_shapes(text),
            r#"[redacted] {"password":"[redacted]"} Bearer [redacted] task-0123456789abcdef"#
        );
    }
}
