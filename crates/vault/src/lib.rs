//! References to credentials, and where their values live. A value is held in a type that cannot be printed or
//! serialised, and the redactor learns of it as soon as it is resolved.

mod address;
mod client_credentials;
mod keyring;
mod openrouter;
mod reference;
mod sign_in;

pub use address::{SecretUrl, names_secret};
pub use keyring::Keyring;
pub use openrouter::keep_openrouter_key;
pub use reference::{KeyRef, Recipient, use_variables};
pub use secrecy::{ExposeSecret, SecretString};
pub use sign_in::{OpenBrowser, SignIn};
