//! The last layer: what a host is shown. Secrets never get this far, so this is for what is stored and sent to the
//! model, but is not for the user.

use errand_guard::{Find, Internals, Secrets, Sieve};

use crate::runtime::Shared;
use crate::{EventKind, Turn};

impl Shared {
    /// For an answer's text. Give the `turn` if a model wrote it, so that its toolkit has a say.
    pub fn output_rule<'a>(&self, turn: Option<&'a dyn Turn>) -> Sieve<'a> {
        let internals = self.redacts_internals.then_some(&Internals as &dyn Find);
        Sieve([Some(&Secrets as &dyn Find), internals, turn.and_then(Turn::prose_rule)].into_iter().flatten().collect())
    }

    /// An approval is left exact, since it is that very call which is approved. So is a task's error, which is for
    /// whoever must mend the set-up.
    pub fn shown(&self, mut kind: EventKind) -> EventKind {
        match &mut kind {
            EventKind::ToolCall { args, .. } if self.redacts_internals => _ = Internals.clean_json(args),
            EventKind::ToolResult { preview, .. } if self.redacts_internals => _ = Internals.clean(preview),
            _ => {}
        }
        kind
    }
}
