use std::ops::Range;

use errand_market::text::Folded;
use regex::Regex;

/// Marks text that has been understood and is no part of the product's name.
pub(super) const STRUCK: char = '\n';
/// Marks a name from the catalogue, which no rule may read as the shopper's own words.
const COVERED: char = '\u{1}';

/// A question being worked through. Rules strike out what they understand, and the product is what is left.
/// Marks replace bytes one for one, so every span still points into the question.
#[derive(Clone)]
pub(super) struct Sheet<'a> {
    folded: &'a Folded<'a>,
    pub text: String,
    /// The cue words that were struck out. They tell which language the shopper speaks.
    pub cues: String,
}

impl<'a> Sheet<'a> {
    pub fn new(folded: &'a Folded<'a>) -> Self {
        Self { folded, text: folded.text.replace(COVERED, " "), cues: String::new() }
    }

    pub fn original(&self, span: Range<usize>) -> &'a str {
        self.folded.original(span)
    }

    /// Folded, with nothing struck out.
    pub fn folded_text(&self, span: Range<usize>) -> &'a str {
        &self.folded.text[span]
    }

    /// Whether any of `span` is struck out or covered.
    pub fn is_marked(&self, span: &Range<usize>) -> bool {
        self.text.as_bytes()[span.clone()].iter().any(|byte| [STRUCK, COVERED].contains(&char::from(*byte)))
    }

    pub fn cover(&mut self, span: Range<usize>) {
        self.mark(span, COVERED);
    }

    /// Takes out words that say nothing of the shopper's language, such as a name.
    pub fn remove(&mut self, span: Range<usize>) {
        self.mark(span, STRUCK);
    }

    pub fn strike(&mut self, span: Range<usize>) {
        self.cues.push_str(&self.text[span.clone()]);
        self.cues.push(' ');
        self.remove(span);
    }

    /// Strikes every match, or the last of its groups that matched, and says whether there was any.
    pub fn strike_all(&mut self, pattern: &Regex) -> bool {
        let found = pattern.captures_iter(&self.text).filter_map(|found| found.iter().flatten().last());
        let spans: Vec<_> = found.map(|found| found.range()).collect();
        spans.iter().for_each(|span| self.strike(span.clone()));
        !spans.is_empty()
    }

    /// The stretches of `within` that are left, without the punctuation around them.
    pub fn remains(&self, within: Range<usize>) -> Vec<Range<usize>> {
        let mut start = within.start;
        let stretches = self.text[within].split(STRUCK).filter_map(|stretch| {
            let at = start;
            start += stretch.len() + 1;
            let first = stretch.find(|c: char| c.is_alphanumeric() || c == COVERED)?;
            let kept =
                stretch.trim_end_matches(|c: char| !(c.is_alphanumeric() || [COVERED, ')', '+', '%'].contains(&c)));
            Some(at + first..at + kept.len())
        });
        stretches.collect()
    }

    /// What is left, as it was written.
    pub fn words(&self) -> String {
        self.remains(0..self.text.len()).into_iter().map(|span| self.original(span)).collect::<Vec<_>>().join(" ")
    }

    fn mark(&mut self, span: Range<usize>, mark: char) {
        self.text.replace_range(span.clone(), &mark.to_string().repeat(span.len()));
    }
}
