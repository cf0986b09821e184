//! Secrets by value. The list is the whole process's, so that a log line or a panic needs no handle to reach it.

use std::collections::VecDeque;

use aho_corasick::{AhoCorasick, AhoCorasickKind, MatchKind};
use base64::Engine;
use base64::engine::general_purpose::{STANDARD, URL_SAFE};
use parking_lot::RwLock;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use super::redacted;
use crate::{Find, Finding};

/// A shorter key is a placeholder, such as `ollama`, and removing it would damage honest text.
const MIN_CHARS: usize = 12;
/// A longer one is not remembered, and so must never be used.
pub const MAX_SECRET_BYTES: usize = 64 << 10;
/// Tokens are renewed, and the oldest have long expired.
const MAX_SECRETS: usize = 1024;
const URI_COMPONENT: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'~');

static KNOWN: RwLock<Known> = RwLock::new(Known { secrets: VecDeque::new(), forms: Vec::new(), searcher: None });

struct Known {
    /// The most recently used last.
    secrets: VecDeque<String>,
    forms: Vec<String>,
    searcher: Option<AhoCorasick>,
}

/// From now on, `secret` is removed wherever [`KnownSecrets`] is applied.
pub fn remember(secret: &str) {
    // A header's value may be a scheme and then the key.
    let secret = secret.trim();
    let secret =
        ["Bearer ", "Basic ", "Token "].iter().find_map(|scheme| secret.strip_prefix(scheme)).unwrap_or(secret);
    if secret.chars().nth(MIN_CHARS - 1).is_none() || secret.len() > MAX_SECRET_BYTES {
        return;
    }
    let mut known = KNOWN.write();
    let seen = known.secrets.iter().rposition(|it| it == secret).and_then(|at| known.secrets.remove(at));
    let is_new = seen.is_none();
    known.secrets.push_back(seen.unwrap_or_else(|| secret.into()));
    if is_new {
        if known.secrets.len() > MAX_SECRETS {
            known.secrets.pop_front();
        }
        known.forms = known.secrets.iter().flat_map(|secret| forms_of(secret)).collect();
        let mut builder = AhoCorasick::builder();
        // A DFA for a token of thousands of characters would take tens of megabytes.
        builder.match_kind(MatchKind::LeftmostLongest).kind(Some(AhoCorasickKind::ContiguousNFA));
        known.searcher = Some(builder.build(&known.forms).expect("the secrets are far below the searcher's limits"));
    }
}

/// As it is, and as it looks in a URL, in JSON and in base64.
fn forms_of(secret: &str) -> Vec<String> {
    let in_url = utf8_percent_encode(secret, URI_COMPONENT).to_string();
    let lower_hex = in_url.split('%').enumerate().map(|(at, part)| match at {
        0 => part.to_owned(),
        _ => format!("%{}{}", part[..2].to_lowercase(), &part[2..]),
    });
    let quoted = serde_json::Value::from(secret).to_string();
    let in_json = &quoted[1..quoted.len() - 1];
    let mut forms = vec![
        secret.into(),
        lower_hex.collect(),
        in_url.replace("%20", "+"),
        in_url.replace("%2F", "/"),
        utf8_percent_encode(secret, NON_ALPHANUMERIC).to_string(),
        in_json.replace('/', "\\/"),
        in_json.into(),
        in_url.clone(),
    ];
    for engine in [STANDARD, URL_SAFE] {
        forms.push(engine.encode(secret));
        // Inside a longer text, as in `user:key`, it has one of three alignments, and shares a character at each end.
        for shift in 0..3 {
            let encoded = engine.encode([&[0; 2][..shift], secret.as_bytes()].concat());
            forms.push(encoded[(shift * 4).div_ceil(3)..(shift + secret.len()) * 4 / 3].into());
        }
    }
    forms.sort_unstable();
    forms.dedup();
    forms
}

pub struct KnownSecrets;

impl Find for KnownSecrets {
    fn find(&self, text: &str, found: &mut Vec<Finding>) {
        if let Some(searcher) = &KNOWN.read().searcher {
            found.extend(searcher.find_iter(text).map(|it| redacted(it.range())));
        }
    }

    fn undecided_from(&self, text: &str) -> usize {
        KNOWN.read().forms.iter().map(|form| begun_at(text, form)).min().unwrap_or(text.len())
    }
}

/// Where the longest end of `text` that is a beginning of `whole`, and not all of it, starts.
pub(super) fn begun_at(text: &str, whole: &str) -> usize {
    let (bytes, whole) = (text.as_bytes(), whole.as_bytes());
    let earliest = (bytes.len() + 1).saturating_sub(whole.len());
    (earliest..bytes.len()).find(|&at| bytes[at] == whole[0] && whole.starts_with(&bytes[at..])).unwrap_or(bytes.len())
}
