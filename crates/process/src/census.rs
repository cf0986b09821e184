//! The children of this process that are alive, for someone who is debugging.

use std::collections::BTreeMap;

use errand_guard::{Find, Secrets};
use parking_lot::Mutex;
use serde::Serialize;
use ts_rs::TS;

use crate::launch::Resolved;

static ALIVE: Mutex<BTreeMap<u32, ProcessStatus>> = Mutex::new(BTreeMap::new());

#[derive(Clone, Debug, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct ProcessStatus {
    pub pid: u32,
    /// The program's name and its arguments, with secrets redacted.
    pub command: String,
    /// Milliseconds since the Unix epoch.
    pub started_at: i64,
}

pub fn processes() -> Vec<ProcessStatus> {
    let mut all: Vec<_> = ALIVE.lock().values().cloned().collect();
    all.iter_mut().for_each(|process| _ = Secrets.clean(&mut process.command));
    all
}

pub(crate) fn command_of(Resolved { program, args, .. }: &Resolved) -> String {
    format!("{} {}", program.file_name().unwrap_or_default().display(), args.join(" ")).trim_end().into()
}

/// Lists a child until it is dropped.
pub(crate) struct Counted(u32);

impl Counted {
    pub fn new(pid: u32, command: String) -> Self {
        let started_at = jiff::Timestamp::now().as_millisecond();
        ALIVE.lock().insert(pid, ProcessStatus { pid, command, started_at });
        Self(pid)
    }
}

impl Drop for Counted {
    fn drop(&mut self) {
        ALIVE.lock().remove(&self.0);
    }
}
