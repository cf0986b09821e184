//! What every rule for text has in common: it finds spans, and they are replaced, in a whole text or in a stream.

use std::ops::Range;

use serde_json::Value;

/// How much of what has gone out is kept, for rules that look at the text before a match.
const CONTEXT_BYTES: usize = 48;

#[derive(Clone, Debug, PartialEq)]
pub struct Finding {
    pub span: Range<usize>,
    pub marker: &'static str,
}

pub trait Find: Send + Sync {
    /// Adds what it finds, in any order.
    fn find(&self, text: &str, found: &mut Vec<Finding>);

    /// Where the end of `text` begins to depend on what comes next. By default it all does.
    fn undecided_from(&self, _text: &str) -> usize {
        0
    }

    /// Says whether there was anything to replace. If not, `text` is the same byte for byte.
    fn clean(&self, text: &mut String) -> bool {
        let found = findings(self, text);
        if !found.is_empty() {
            *text = replaced(text, 0..text.len(), &found);
        }
        !found.is_empty()
    }

    /// Cleans each string in a value, and the names of its fields.
    fn clean_json(&self, value: &mut Value) -> bool {
        match value {
            Value::String(text) => self.clean(text),
            Value::Array(items) => items.iter_mut().fold(false, |any, item| self.clean_json(item) | any),
            Value::Object(fields) => {
                let mut any = false;
                let cleaned = std::mem::take(fields).into_iter().map(|(mut name, mut value)| {
                    any |= self.clean(&mut name) | self.clean_json(&mut value);
                    (name, value)
                });
                *fields = cleaned.collect();
                any
            }
            _ => false,
        }
    }

    fn finds_any(&self, text: &str) -> bool {
        !findings(self, text).is_empty()
    }
}

/// Several rules as one.
#[derive(Clone, Default)]
pub struct Sieve<'a>(pub Vec<&'a dyn Find>);

impl Find for Sieve<'_> {
    fn find(&self, text: &str, found: &mut Vec<Finding>) {
        self.0.iter().for_each(|rule| rule.find(text, found));
    }

    fn undecided_from(&self, text: &str) -> usize {
        self.0.iter().map(|rule| rule.undecided_from(text)).min().unwrap_or(text.len())
    }
}

/// Cleans a stream. It holds back only what might turn out to be part of a finding.
#[derive(Default)]
pub struct Sifter {
    /// The last of what has gone out, and all that has not.
    text: String,
    sent: usize,
}

impl Sifter {
    /// Returns what may be shown now.
    pub fn push(&mut self, rule: &dyn Find, delta: &str) -> String {
        self.text.push_str(delta);
        self.release(rule, rule.undecided_from(&self.text))
    }

    pub fn finish(&mut self, rule: &dyn Find) -> String {
        self.release(rule, self.text.len())
    }

    fn release(&mut self, rule: &dyn Find, mut end: usize) -> String {
        if end <= self.sent {
            return String::new();
        }
        let mut found = findings(rule, &self.text);
        end = found.iter().find(|it| it.span.contains(&end)).map_or(end, |it| it.span.start).max(self.sent);
        found.retain(|it| it.span.end > self.sent && it.span.end <= end);
        let shown = replaced(&self.text, self.sent..end, &found);
        let kept_from = self.text.floor_char_boundary(end.saturating_sub(CONTEXT_BYTES));
        self.text.drain(..kept_from);
        self.sent = end - kept_from;
        shown
    }
}

/// Where the run of ASCII at the end of `text`, with no space in it, begins.
pub fn last_word(text: &str) -> usize {
    text.trim_end_matches(|c: char| c.is_ascii_graphic()).len()
}

/// In order, with those that overlap joined.
fn findings(rule: &(impl Find + ?Sized), text: &str) -> Vec<Finding> {
    let mut found = Vec::new();
    rule.find(text, &mut found);
    found.sort_by_key(|it| it.span.start);
    found.dedup_by(|next, kept| {
        let overlaps = next.span.start < kept.span.end;
        kept.span.end = if overlaps { kept.span.end.max(next.span.end) } else { kept.span.end };
        overlaps
    });
    found
}

fn replaced(text: &str, part: Range<usize>, found: &[Finding]) -> String {
    let (mut clean, mut from) = (String::with_capacity(part.len()), part.start);
    for Finding { span, marker } in found {
        clean.extend([&text[from..span.start.max(from)], marker]);
        from = span.end;
    }
    clean + &text[from..part.end]
}
