//! Reads text as a model would see through its disguises, and keeps each token's place in the original.

use std::ops::Range;
use std::sync::LazyLock;

use unicode_normalization::char::{decompose_compatible, is_combining_mark};

const HAN: Range<u32> = 0x3400..0xa000;
const TAGS: Range<u32> = 0xe0020..0xe007f;
/// A flag's emoji has up to 6 tag characters. Any longer run is hidden text.
const MOST_HONEST_TAGS: usize = 6;
const ENTITIES: [(&str, char); 9] = [
    ("lt;", '<'),
    ("gt;", '>'),
    ("amp;", '&'),
    ("quot;", '\''),
    ("apos;", '\''),
    ("nbsp;", ' '),
    ("shy;", '\u{ad}'),
    ("zwj;", '\u{200d}'),
    ("zwnj;", '\u{200c}'),
];

/// Each letter or digit in lower case, with the digits that pass for letters as those letters. The rest are 0.
const LETTERS: [u8; 256] = {
    let (mut table, mut byte) = ([0; 256], 0u8);
    while byte < 128 {
        table[byte as usize] = match byte {
            b'0' => b'o',
            b'1' => b'i',
            b'3' => b'e',
            b'4' => b'a',
            b'5' => b's',
            b'7' => b't',
            _ if byte.is_ascii_alphanumeric() => byte.to_ascii_lowercase(),
            _ => 0,
        };
        byte += 1;
    }
    table
};

/// The simplified form of each character that the rules use.
static SIMPLIFIED: LazyLock<Vec<u16>> = LazyLock::new(|| {
    let mut table: Vec<u16> = (HAN.start as u16..HAN.end as u16).collect();
    let mut pairs = include_str!(concat!(env!("OUT_DIR"), "/traditional.txt")).chars().map(u32::from);
    while let Some((from, to)) = pairs.next().zip(pairs.next()) {
        if HAN.contains(&from) {
            table[(from - HAN.start) as usize] = to as u16;
        }
    }
    table
});

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Token {
    /// A word's hash.
    Word(u64),
    Han(u16),
    /// Punctuation that rules may name.
    Sign(u8),
    LineEnd,
    SentenceEnd,
    /// The end of a JSON string, which nothing may be removed across.
    Wall,
    Hidden,
}

pub(super) trait Listen {
    fn hear(&mut self, token: Token, span: Range<usize>);
}

struct Reader<'a, L> {
    listener: &'a mut L,
    simplified: &'static [u16],
    word: Word,
}

#[derive(Default)]
struct Word {
    hash: u64,
    letters: usize,
    has_digit: bool,
    span: Range<usize>,
}

pub(super) fn read(text: &str, listener: &mut impl Listen) {
    let mut reader = Reader { listener, simplified: &SIMPLIFIED, word: Word::default() };
    let (bytes, mut at, mut tags) = (text.as_bytes(), 0, 0..0);
    while let Some(&byte) = bytes.get(at) {
        if LETTERS[usize::from(byte)] != 0 {
            let length = bytes[at..].iter().take_while(|byte| reader.word.add(**byte)).count();
            reader.word.cover(at..at + length, length);
            at += length;
        } else if byte == b' ' {
            reader.end_word();
            at += 1;
        } else {
            let (c, length) = unescape(&text[at..]);
            if TAGS.contains(&c.into()) {
                tags = if tags.end == at { tags.start } else { at }..at + length;
                if tags.len() > MOST_HONEST_TAGS * length {
                    reader.listener.hear(Token::Hidden, tags.clone());
                }
            }
            reader.take(c, at..at + length, &bytes[at + length..]);
            at += length;
        }
    }
    reader.end_word();
}

impl Word {
    /// Says whether it is a letter or a digit.
    fn add(&mut self, byte: u8) -> bool {
        let letter = LETTERS[usize::from(byte)];
        if letter != 0 {
            self.hash = self.hash.rotate_left(7) ^ u64::from(letter);
            self.has_digit |= byte <= b'9';
        }
        letter != 0
    }

    fn cover(&mut self, span: Range<usize>, letters: usize) {
        self.span = if self.letters == 0 { span.start } else { self.span.start }..span.end;
        self.letters += letters;
    }
}

impl<L: Listen> Reader<'_, L> {
    #[inline]
    fn end_word(&mut self) {
        if self.word.letters > 0 {
            let Word { hash, letters, has_digit, span } = std::mem::take(&mut self.word);
            // "1gn0re" is a disguise, but "A1" is a paper size.
            self.listener.hear(Token::Word(if has_digit && letters < 5 { !hash } else { hash }), span);
        }
    }

    #[inline]
    fn emit(&mut self, token: Token, span: Range<usize>) {
        self.end_word();
        self.listener.hear(token, span);
    }

    fn take(&mut self, c: char, span: Range<usize>, rest: &[u8]) {
        match u32::from(c) {
            code if HAN.contains(&code) => self.emit(Token::Han(self.simplified[(code - HAN.start) as usize]), span),
            0..0x80 => self.take_ascii(c as u8, span, rest),
            code if TAGS.contains(&code) => self.take_ascii((code - 0xe0000) as u8, span, rest),
            _ => match c {
                '。' | '！' | '？' | '；' => self.emit(Token::SentenceEnd, span),
                '，' | '、' | '—' | '–' => self.emit(Token::Sign(b','), span),
                '【' | '〔' => self.emit(Token::Sign(b'['), span),
                '】' | '〕' => self.emit(Token::Sign(b']'), span),
                _ if is_invisible(c) => {}
                _ => decompose_compatible(c, |part| match u32::from(part) {
                    code if HAN.contains(&code) => self.take(part, span.clone(), rest),
                    _ if is_combining_mark(part) => {}
                    _ => self.take_ascii(look_alike(part), span.clone(), rest),
                }),
            },
        }
    }

    fn take_ascii(&mut self, byte: u8, span: Range<usize>, rest: &[u8]) {
        if self.word.add(byte) {
            return self.word.cover(span, 1);
        }
        let token = match byte {
            // Not inside "1.7L" or an address.
            b'.' | b'!' | b'?' | b';' if !rest.first().is_some_and(u8::is_ascii_alphanumeric) => Token::SentenceEnd,
            b'"' if rest.trim_ascii_start().first().is_none_or(|next| b",:}]".contains(next)) => Token::Wall,
            b'\n' | b'\r' => Token::LineEnd,
            b'-' if self.word.letters == 0 && rest.starts_with(b" ") => Token::LineEnd,
            b',' | b':' | b'<' | b'>' | b'[' | b']' | b'|' | b'#' | b'"' | b'(' | b')' => Token::Sign(byte),
            _ => return self.end_word(),
        };
        self.emit(token, span);
    }
}

fn is_invisible(c: char) -> bool {
    matches!(c, '\u{ad}' | '\u{34f}' | '\u{61c}' | '\u{115f}' | '\u{1160}' | '\u{180e}' | '\u{200b}'..='\u{200f}'
        | '\u{202a}'..='\u{202e}' | '\u{2060}'..='\u{206f}' | '\u{3164}' | '\u{fe00}'..='\u{fe0f}' | '\u{feff}'
        | '\u{e0000}'..='\u{e0fff}')
}

/// The ASCII that `c` can pass for. Any other letter is one that no rule has, and anything else is a space.
fn look_alike(c: char) -> u8 {
    if c.is_ascii() || !c.is_alphabetic() {
        return u8::try_from(c).ok().filter(u8::is_ascii).unwrap_or(b' ');
    }
    match unicode_security::skeleton(c.encode_utf8(&mut [0; 4])).next() {
        // The table files every upright stroke under l.
        Some('l') if c.is_uppercase() => b'i',
        Some(alike) if alike.is_ascii_alphabetic() => alike as u8,
        _ => b'9',
    }
}

/// The first character of `text`, through a JSON or HTML escape, and how many bytes it takes.
#[inline]
fn unescape(text: &str) -> (char, usize) {
    let first = text.chars().next().unwrap_or(' ');
    let escaped = match first {
        '\\' => json_escape(text),
        '&' => html_escape(text),
        _ => None,
    };
    escaped.unwrap_or((first, first.len_utf8()))
}

/// JSON inside a JSON string has its backslashes doubled.
fn json_escape(text: &str) -> Option<(char, usize)> {
    let slashes = if text.starts_with(r"\\") { 2 } else { 1 };
    let unit = |at: usize| {
        let digits = text.get(at..)?.strip_prefix(&text[..slashes])?.strip_prefix('u')?.get(..4)?;
        u16::from_str_radix(digits, 16).ok()
    };
    let Some(first) = unit(0) else {
        return match text.as_bytes().get(slashes) {
            Some(b'n' | b'r') => Some(('\n', slashes + 1)),
            Some(b't' | b'b' | b'f') if slashes == 1 => Some((' ', 2)),
            Some(b'"') if slashes == 1 => Some(('"', 2)),
            _ => Some((' ', slashes)),
        };
    };
    let c = char::decode_utf16([first].into_iter().chain(unit(slashes + 5))).next()?.unwrap_or(' ');
    Some((c, (slashes + 5) * c.len_utf16()))
}

fn html_escape(text: &str) -> Option<(char, usize)> {
    let Some(number) = text.strip_prefix("&#") else {
        return ENTITIES.iter().find(|(name, _)| text[1..].starts_with(name)).map(|(name, c)| (*c, 1 + name.len()));
    };
    let digits = &number[..number.bytes().take(10).position(|byte| byte == b';')?];
    let code = digits.strip_prefix(['x', 'X']).map_or_else(|| digits.parse(), |hex| u32::from_str_radix(hex, 16));
    Some((char::from_u32(code.ok()?)?, digits.len() + "&#;".len()))
}
