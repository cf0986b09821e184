//! What must not be shown: secrets that we hold, whatever looks like a key, and a server's own addresses and paths.

mod internals;
mod known;
mod shapes;

pub use internals::Internals;
pub use known::{KnownSecrets, MAX_SECRET_BYTES, remember};

use crate::{Find, Finding};

/// What stands in for a secret wherever one would be shown.
pub const REDACTED: &str = "[redacted]";

/// Every secret that has been [`remember`]ed, and whatever has the shape of a key.
pub struct Secrets;

impl Find for Secrets {
    fn find(&self, text: &str, found: &mut Vec<Finding>) {
        KnownSecrets.find(text, found);
        shapes::find(text, found);
    }

    fn undecided_from(&self, text: &str) -> usize {
        KnownSecrets.undecided_from(text).min(shapes::undecided_from(text))
    }
}

/// For data, such as an offer. A link may have a part that looks like a key, and is no use without it.
pub struct FieldSecrets;

impl Find for FieldSecrets {
    fn find(&self, field: &str, found: &mut Vec<Finding>) {
        let is_link = field.starts_with("http") && !field.contains(' ');
        if is_link { KnownSecrets.find(field, found) } else { Secrets.find(field, found) }
    }
}

fn redacted(span: std::ops::Range<usize>) -> Finding {
    Finding { span, marker: REDACTED }
}

#[cfg(test)]
mod tests;
