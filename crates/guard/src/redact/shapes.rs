//! Keys that we do not hold, by their look. A fixed cue is searched for, and code reads on from it. A failure reads
//! only a few bytes, and a success is never read again, so the time is linear whatever the text.

use std::ops::Range;
use std::sync::LazyLock;

use regex::bytes::Regex;

use super::known::begun_at;
use super::redacted;
use crate::Finding;

/// The most that is read in deciding whether a cue leads to a key.
const LOOK_BYTES: usize = 96;

#[derive(Clone, Copy, PartialEq)]
enum Shape {
    /// The cue is the key's own start, and at least this many characters follow.
    Prefixed(usize),
    Jwt,
    /// `Bearer`, and then the key.
    Scheme,
    /// A field's name, `=` or `:`, and then the key.
    Named,
    UrlPassword,
    PrivateKey,
}

const CUES: [(Shape, &str); 9] = [
    (Shape::Prefixed(14), "sk- tvly- sk_live_ sk_test_ rk_live_ glpat- xoxb- xoxp- xoxa- AKIA"),
    (Shape::Prefixed(20), "ghp_ gho_ ghu_ ghs_ ghr_ github_pat_ AIza shpat_"),
    (Shape::Prefixed(30), "hf_ gsk_ xai- npm_"),
    (Shape::Jwt, "eyJ"),
    (Shape::Scheme, "Bearer bearer Basic"),
    (Shape::Named, "_key -key Key KEY apikey _token Token TOKEN"),
    (Shape::Named, "secret Secret SECRET assword ASSWORD"),
    (Shape::UrlPassword, "://"),
    (Shape::PrivateKey, "-----BEGIN"),
];
/// A name must end in one of these, so that `next_token` and `sort_key` are left alone.
const SECRET_NAMES: [&str; 10] = [
    "apikey",
    "secretkey",
    "accesskey",
    "privatekey",
    "accesstoken",
    "authtoken",
    "refreshtoken",
    "apitoken",
    "secret",
    "password",
];

fn cues() -> impl Iterator<Item = (Shape, &'static str)> {
    CUES.into_iter().flat_map(|(shape, cues)| cues.split(' ').map(move |cue| (shape, cue)))
}

static ANY_CUE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(&cues().map(|(_, cue)| regex::escape(cue)).collect::<Vec<_>>().join("|")).expect("the cues are fixed")
});

enum Verdict {
    No,
    /// The text ends before it is clear.
    Maybe,
    Key(Range<usize>),
}

pub(super) fn find(text: &str, found: &mut Vec<Finding>) {
    found.extend(verdicts(text.as_bytes()).filter_map(|(_, verdict)| match verdict {
        Verdict::Key(span) => Some(redacted(span)),
        _ => None,
    }));
}

pub(super) fn undecided_from(text: &str) -> usize {
    let open = verdicts(text.as_bytes()).find(|(_, verdict)| match verdict {
        Verdict::No => false,
        Verdict::Maybe => true,
        Verdict::Key(span) => span.end == text.len(),
    });
    // A name stays in view behind what has gone out, so only a key's own start needs holding back.
    let starts = cues().filter(|(shape, _)| matches!(shape, Shape::Prefixed(_) | Shape::Jwt | Shape::PrivateKey));
    let begun = starts.map(|(_, cue)| begun_at(text, cue)).filter(|at| starts_word(text.as_bytes(), *at));
    begun.chain(open.map(|(at, _)| at)).min().unwrap_or(text.len())
}

/// Each with the place of its cue.
fn verdicts(text: &[u8]) -> impl Iterator<Item = (usize, Verdict)> {
    let mut from = 0;
    std::iter::from_fn(move || {
        let cue = ANY_CUE.find_at(text, from)?;
        let (shape, _) = cues().find(|(_, it)| it.as_bytes() == cue.as_bytes())?;
        let verdict = judge(shape, text, cue.range());
        from = if let Verdict::Key(span) = &verdict { span.end } else { cue.start() + 1 };
        Some((cue.start(), verdict))
    })
}

fn judge(shape: Shape, text: &[u8], cue: Range<usize>) -> Verdict {
    let run = |from: usize, most: usize, is_part: fn(u8) -> bool| {
        from + text[from..].iter().take(most).take_while(|byte| is_part(**byte)).count()
    };
    let unless_more = |end: usize| if end == text.len() { Verdict::Maybe } else { Verdict::No };
    // A value after a name, which must be long, and not a word or a call.
    let value = |from: usize, least: usize, may_be_code: bool| {
        let seen = &text[from..run(from, LOOK_BYTES, is_token_byte)];
        let is_code = text.get(from + seen.len()) == Some(&b'(') || (may_be_code && seen.contains(&b'.'));
        let is_mixed = seen.iter().any(u8::is_ascii_digit) && seen.iter().any(u8::is_ascii_alphabetic);
        match seen.len() >= least && is_mixed && !is_code {
            true => Verdict::Key(from..run(from, usize::MAX, is_token_byte)),
            false => unless_more(from + seen.len()),
        }
    };
    match shape {
        Shape::Prefixed(_) | Shape::Jwt | Shape::Scheme if !starts_word(text, cue.start) => Verdict::No,
        Shape::Prefixed(least) => {
            let seen = &text[cue.end..run(cue.end, LOOK_BYTES, is_key_byte)];
            match seen.len() >= least && is_random(seen, text[..cue.start].ends_with(b"/")) {
                true => Verdict::Key(cue.start..run(cue.end, usize::MAX, is_key_byte)),
                false => unless_more(cue.end + seen.len()),
            }
        }
        Shape::Jwt => {
            let header_end = run(cue.end, 4 * LOOK_BYTES, is_key_byte);
            match &text[header_end..] {
                rest if rest.starts_with(b".eyJ") => {
                    Verdict::Key(cue.start..run(header_end, usize::MAX, |it| is_key_byte(it) || it == b'.'))
                }
                rest if b".eyJ".starts_with(rest) => Verdict::Maybe,
                _ => Verdict::No,
            }
        }
        Shape::Scheme if text.get(cue.end) != Some(&b' ') => Verdict::No,
        Shape::Scheme if text[cue.start + 1] == b'a' && !name_before(text, cue.start).ends_with("authorization") => {
            Verdict::No
        }
        Shape::Scheme => value(cue.end + 1, 16, false),
        Shape::Named => {
            let from = run(cue.end, 8, |byte| b" \"'\\:=".contains(&byte));
            let is_assigned = text[cue.end..from].iter().any(|byte| b":=".contains(byte));
            // In quotes, or as in a URL or an environment. Otherwise it may be a variable's name.
            let is_literal = matches!(text[cue.end..from], [b'='] | [.., b'"' | b'\'']);
            let name = if is_assigned { name_before(text, cue.end) } else { return Verdict::No };
            match SECRET_NAMES.iter().any(|it| name.ends_with(it)) {
                true if is_literal => value(from, if name.ends_with("password") { 8 } else { 16 }, false),
                true => value(from, 20, true),
                false => Verdict::No,
            }
        }
        Shape::UrlPassword => {
            let colon = run(cue.end, 40, |byte| is_userinfo_byte(byte) && byte != b':');
            // `${PASSWORD}` and its like only stand for one.
            if text.get(colon) != Some(&b':') || matches!(text.get(colon + 1), Some(b'$' | b'{' | b'*' | b'[')) {
                return Verdict::No;
            }
            match run(colon + 1, LOOK_BYTES, is_userinfo_byte) {
                end if text.get(end) == Some(&b'@') && end > colon + 1 => Verdict::Key(colon + 1..end),
                end => unless_more(end),
            }
        }
        Shape::PrivateKey => {
            let label_end = run(cue.end, 40, |byte| byte.is_ascii_uppercase() || byte == b' ');
            if !text[..label_end].ends_with(b"PRIVATE KEY") {
                return unless_more(label_end);
            }
            let first_line = run(label_end, 12, |byte| b"- \r\n\\".contains(&byte));
            let seen = run(first_line, 20, |byte| byte.is_ascii_alphanumeric() || b"+/\\".contains(&byte));
            if seen < first_line + 20 {
                return unless_more(seen);
            }
            let body_end = run(run(label_end, 5, |byte| byte == b'-'), usize::MAX, |byte| {
                byte.is_ascii_alphanumeric() || b"+/=\\\r\n ".contains(&byte)
            });
            let end_label =
                run(run(body_end, 5, |byte| byte == b'-'), 40, |byte| byte.is_ascii_uppercase() || byte == b' ');
            let end = run(end_label, 5, |byte| byte == b'-');
            // A backslash at the end may be the start of an escaped quote.
            let escapes = text[..end].iter().rev().take_while(|byte| **byte == b'\\').count();
            Verdict::Key(cue.start..if end < text.len() { end - escapes } else { end })
        }
    }
}

/// A key has a long unbroken run, or says what it is. A model number, a style's name or a link's slug is short words, and
/// a product's code in a link's path is a short run.
fn is_random(body: &[u8], is_in_path: bool) -> bool {
    let words = || body.split(|byte| b"-_".contains(byte));
    let is_mixed =
        |word: &[u8]| word.len() >= 20 || word.iter().any(|it| it.is_ascii_digit() || it.is_ascii_uppercase());
    let says_so = |word: &[u8]| [&b"key"[..], b"secret", b"token", b"test", b"proj", b"ant"].contains(&word);
    match is_in_path {
        true => words().any(|word| word.len() >= 24),
        false => words().any(|word| word.len() >= 14 && is_mixed(word)) || (body.len() >= 18 && words().any(says_so)),
    }
}

fn starts_word(text: &[u8], at: usize) -> bool {
    match text[..at] {
        // The end of an escape, as in `\n` or `%20`.
        [.., b'\\', _] | [.., b'%', _, _] => true,
        [.., before] => !is_key_byte(before),
        [] => true,
    }
}

/// The letters just before `end`, in lower case.
fn name_before(text: &[u8], end: usize) -> String {
    let letters = text[end.saturating_sub(20)..end].iter().filter(|byte| byte.is_ascii_alphabetic());
    letters.map(|byte| char::from(byte.to_ascii_lowercase())).collect()
}

fn is_key_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'-' || byte == b'_'
}

fn is_token_byte(byte: u8) -> bool {
    is_key_byte(byte) || b".~+/=%".contains(&byte)
}

fn is_userinfo_byte(byte: u8) -> bool {
    byte.is_ascii_graphic() && !b"/@\"\\?#<>".contains(&byte)
}
