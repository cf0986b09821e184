use std::ops::Range;

use unicode_normalization::char::decompose_compatible;

use super::chinese::{is_han, simplify};

/// Lower case, half width, no accents, simplified Chinese.
pub fn fold(text: &str) -> String {
    if text.is_ascii() {
        return text.to_ascii_lowercase();
    }
    let mut folded = String::with_capacity(text.len());
    text.chars().for_each(|c| push_folded(c, &mut folded));
    folded
}

fn push_folded(c: char, folded: &mut String) {
    // ™ would decompose to letters and join the word before it.
    if matches!(c, '™' | '®' | '℠' | '\u{ad}' | '\u{200b}'..='\u{200f}' | '\u{2060}' | '\u{feff}') {
        return;
    }
    decompose_compatible(c, |part| {
        for part in part.to_lowercase() {
            match part {
                '\u{300}'..='\u{36f}' => {}
                'ß' => folded.push_str("ss"),
                'æ' => folded.push_str("ae"),
                'œ' => folded.push_str("oe"),
                'ø' => folded.push('o'),
                'ł' => folded.push('l'),
                'đ' => folded.push('d'),
                '×' => folded.push('x'),
                '‘' | '’' => folded.push('\''),
                _ if is_han(part) => folded.push(simplify(part)),
                _ => folded.push(part),
            }
        }
    });
}

/// Folded text that remembers where each part came from.
pub struct Folded<'a> {
    pub text: String,
    source: &'a str,
    /// The source's offset for each byte of `text`, and for its end.
    origins: Vec<usize>,
}

impl<'a> Folded<'a> {
    pub fn new(source: &'a str) -> Self {
        let (mut text, mut origins) = (String::new(), Vec::new());
        for (at, c) in source.char_indices() {
            push_folded(c, &mut text);
            origins.resize(text.len(), at);
        }
        origins.push(source.len());
        Self { text, source, origins }
    }

    /// A span of the folded text, as it was written.
    pub fn original(&self, span: Range<usize>) -> &'a str {
        &self.source[self.origin(span)]
    }

    /// Where a span of the folded text is in the source.
    pub fn origin(&self, span: Range<usize>) -> Range<usize> {
        self.origins[span.start]..self.origins[span.end]
    }
}
