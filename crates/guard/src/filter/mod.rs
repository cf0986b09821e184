//! Finds instructions that outside text addresses to an assistant. It reads each token once, and each rule keeps only
//! its latest progress, so the time is linear whatever the text.

mod grammar;
mod tokens;

use std::ops::Range;

use grammar::{GRAMMAR, Grammar, Reach, extended};
use tokens::{Listen, Token};

use crate::{Find, Finding};

/// It has no quote or backslash, so it is safe inside a JSON string.
pub const REMOVED: &str = "[instruction removed]";
/// Further than any rule's gap.
const BETWEEN_SENTENCES: u64 = 1000;
/// How much of a sentence with no end is taken to be part of the instruction.
const LONGEST_TAIL_BYTES: usize = 240;

pub struct InstructionFilter;

impl Find for InstructionFilter {
    fn find(&self, text: &str, found: &mut Vec<Finding>) {
        let grammar = &*GRAMMAR;
        let reached = vec![None; grammar.steps.len()];
        let mut scan = Scan { grammar, found, reached, begun: Vec::new(), place: 0, opens_clause: true, tail_until: 0 };
        tokens::read(text, &mut scan);
    }
}

struct Scan<'a> {
    grammar: &'a Grammar,
    found: &'a mut Vec<Finding>,
    /// For each step, where it was last met, and the byte at which its rule began then.
    reached: Vec<Option<(u64, usize)>>,
    /// Phrases that may go on: each one's key so far, and its start.
    begun: Vec<(u64, Start)>,
    /// In the units of a gap.
    place: u64,
    opens_clause: bool,
    /// Up to this byte, the last finding takes in the rest of its sentence.
    tail_until: usize,
}

#[derive(Clone, Copy)]
struct Start {
    byte: usize,
    place: u64,
    opens_clause: bool,
}

impl Listen for Scan<'_> {
    #[inline]
    fn hear(&mut self, token: Token, span: Range<usize>) {
        let Some((value, width)) = token.value() else { return self.hear_break(token, span) };
        if span.end <= self.tail_until {
            self.take_in(token, span.end);
        }
        let start = Start { byte: span.start, place: self.place, opens_clause: self.opens_clause };
        (self.place, self.opens_clause) = (self.place + width, width == 0);
        let mut kept = 0;
        for at in 0..self.begun.len() {
            let (key, start) = self.begun[at];
            if let Some(longer) = self.follow(extended(key, value), start, span.end) {
                self.begun[kept] = longer;
                kept += 1;
            }
        }
        self.begun.truncate(kept);
        if let Some(new) = self.follow(extended(0, value), start, span.end) {
            self.begun.push(new);
        }
    }
}

impl Scan<'_> {
    /// A line's end does not part a rule's words, since text is wrapped anywhere.
    fn hear_break(&mut self, token: Token, span: Range<usize>) {
        if token == Token::Hidden {
            return self.report(span, Reach::Match);
        }
        (self.opens_clause, self.tail_until) = (true, 0);
        if token != Token::LineEnd {
            self.place += BETWEEN_SENTENCES;
            self.begun.clear();
        }
    }

    fn take_in(&mut self, token: Token, end: usize) {
        match (token, self.found.last_mut()) {
            (Token::Sign(b'|'), _) | (_, None) => self.tail_until = 0,
            (_, Some(last)) => last.span.end = last.span.end.max(end),
        }
    }

    #[inline]
    fn follow(&mut self, key: u64, start: Start, end: usize) -> Option<(u64, Start)> {
        let phrase = *self.grammar.phrases.get(&key)?;
        let mut kinds = phrase.kinds;
        while kinds != 0 {
            self.meet(kinds.trailing_zeros() as usize, start, end);
            kinds &= kinds - 1;
        }
        phrase.goes_on.then_some((key, start))
    }

    fn meet(&mut self, kind: usize, start: Start, end: usize) {
        for &at in &self.grammar.steps_of_kind[kind] {
            let step = &self.grammar.steps[at];
            let from = match step.gap {
                _ if step.opens_clause && !start.opens_clause => continue,
                None => start.byte,
                Some(gap) => match self.reached[at - 1] {
                    Some((place, from)) if start.place.wrapping_sub(place) <= gap => from,
                    _ => continue,
                },
            };
            match (step.reach, self.reached[at]) {
                (Some(reach), _) => self.report(from..end, reach),
                // Of two phrases that end together, such as "AI assistant" and "assistant", the longer starts the rule.
                (None, Some((place, _))) if place == self.place => {}
                (None, _) => self.reached[at] = Some((self.place, from)),
            }
        }
    }

    fn report(&mut self, span: Range<usize>, reach: Reach) {
        if reach == Reach::Sentence {
            self.tail_until = span.end + LONGEST_TAIL_BYTES;
        }
        match self.found.last_mut().filter(|last| last.marker == REMOVED && span.start <= last.span.end) {
            Some(last) => last.span = last.span.start.min(span.start)..span.end.max(last.span.end),
            None => self.found.push(Finding { span, marker: REMOVED }),
        }
    }
}

#[cfg(test)]
mod tests;
