//! The guards alone, for someone else's agent.

use errand_api::{Find, InstructionFilter, Internals, REDACTED, Secrets};
use napi_derive::napi;

#[napi(catch_unwind)]
pub fn filter(mut text: String) -> String {
    InstructionFilter.clean(&mut text);
    text
}

#[napi(catch_unwind)]
pub fn redact(mut text: String, internal: bool, secrets: Vec<String>) -> String {
    secrets.iter().for_each(|secret| errand_api::remember(secret));
    Secrets.clean(&mut text);
    // Those that are too short or too long to be remembered.
    text = secrets.iter().filter(|secret| !secret.is_empty()).fold(text, |text, secret| text.replace(secret, REDACTED));
    if internal {
        Internals.clean(&mut text);
    }
    text
}

#[napi(catch_unwind)]
pub fn prune(text: String) -> String {
    errand_api::prune(&text, None).into_owned()
}
