//! Pure rules for text. It does no I/O.

mod filter;
mod redact;
mod sieve;

pub use filter::{InstructionFilter, REMOVED};
pub use redact::{FieldSecrets, Internals, KnownSecrets, MAX_SECRET_BYTES, REDACTED, Secrets, remember};
pub use sieve::{Find, Finding, Sieve, Sifter, last_word};
