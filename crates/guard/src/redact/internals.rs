use std::sync::LazyLock;

use regex::bytes::Regex;

use super::redacted;
use crate::{Find, Finding, last_word};

/// It finds only how each begins, or for a host name how it ends. Code reads the rest, which keeps the time linear.
static CUE: LazyLock<Regex> = LazyLock::new(|| {
    let private = r"(?:(?:10|127)\.\d{1,3}|192\.168|169\.254|172\.(?:1[6-9]|2\d|3[01])|0\.0)\.\d{1,3}\.\d{1,3}";
    let roots =
        "home|root|Users|var|etc|usr|opt|tmp|srv|mnt|app|data|work|workspace|private|proc|run|media|Volumes|Library";
    Regex::new(&format!(
        r"(?x-u) \b{private}\b | \blocalhost\b | \[(?:::1\]|f[cd][0-9a-f]{{2}}:|fe80:)
        | \.(?:internal|intranet|local|localdomain|lan|corp|svc)\b | ://[a-z][a-z0-9_-]{{0,40}}[:/]
        | /(?:{roots})/ | \b[A-Za-z]:\\ | \bfile://"
    ))
    .expect("the pattern is fixed")
});
const LONGEST_HOST: usize = 253;

/// Private addresses, names that only a private network knows, and absolute paths on a server.
pub struct Internals;

impl Find for Internals {
    fn find(&self, text: &str, found: &mut Vec<Finding>) {
        let (bytes, mut from, mut last_end) = (text.as_bytes(), 0, 0);
        while let Some(cue) = CUE.find_at(bytes, from) {
            from = cue.end();
            let Some(start) = start_of(&bytes[last_end..cue.start()], cue.as_bytes(), &bytes[from..]) else { continue };
            let rest = text[from..].split(|c: char| !is_address_char(c)).next().unwrap_or_default();
            let end = from + rest.trim_end_matches(['.', ':', '?', '\\', '!']).len();
            // Half of an escaped backslash must not be left behind.
            let end = if bytes[end - 1] == b'\\' && bytes.get(end) == Some(&b'\\') { end + 1 } else { end };
            found.push(redacted(last_end + start..end));
            (from, last_end) = (from + rest.len(), end);
        }
    }

    fn undecided_from(&self, text: &str) -> usize {
        let word = text.trim_end_matches(|c| is_address_char(c) || c == '[').len();
        // Chinese has no spaces, and no address starts in it.
        let first_ascii = text[word..].find(|c: char| c.is_ascii()).map_or(text.len(), |at| word + at);
        first_ascii.min(last_word(text))
    }
}

/// Where, in `before`, the address or path begins. `None` if the cue is only a part of something else.
fn start_of(before: &[u8], cue: &[u8], after: &[u8]) -> Option<usize> {
    let back = |end: usize, most, is_part: fn(&u8) -> bool| {
        end - before[..end].iter().rev().take(most).take_while(|it| is_part(it)).count()
    };
    let is_host_byte = |byte: &u8| byte.is_ascii_alphanumeric() || b".-".contains(byte);
    let is_escape = matches!(before, [.., b'\\', b'n' | b't']);
    let is_joined = !is_escape && before.last().is_some_and(|byte| is_host_byte(byte) || b"/_~".contains(byte));
    // As in a version, 10.0.1.2.3, or a public name, example.local.test.
    let goes_on = matches!(after, [b'.' | b'-', next, ..] if next.is_ascii_alphanumeric());
    let host = match cue {
        [b'/', ..] | [_, b':', b'\\'] | b"file://" => {
            return (!is_joined && !is_in_link(before)).then_some(before.len());
        }
        // A user's name, and not a host's.
        [b':', .., b':'] if !after.first().is_some_and(u8::is_ascii_digit) => return None,
        [b':', ..] => return Some(back(before.len(), 12, u8::is_ascii_lowercase)),
        [b'.', ..] if !goes_on && is_joined => back(before.len(), LONGEST_HOST, is_host_byte),
        [b'.', ..] => return None,
        _ if goes_on || (is_joined && !before.ends_with(b"://")) => return None,
        _ => before.len(),
    };
    Some(if before[..host].ends_with(b"://") { back(host - 3, 12, u8::is_ascii_lowercase) } else { host })
}

/// As in `https://shop.example/#/app/item`.
fn is_in_link(before: &[u8]) -> bool {
    let near = &before[before.len().saturating_sub(LONGEST_HOST)..];
    let word = near.rsplit(|byte| byte.is_ascii_whitespace() || b"\"\\".contains(byte)).next().unwrap_or_default();
    word.windows(3).any(|it| it == b"://")
}

fn is_address_char(c: char) -> bool {
    c.is_alphanumeric() || "/\\._-~:%@+=?&#!]".contains(c)
}
