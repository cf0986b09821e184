//! The tree is a Job Object, which Windows kills when its last handle closes, as it does when the host dies.

use std::io;
use std::os::windows::io::{AsRawHandle, RawHandle};
use std::os::windows::process::CommandExt;
use std::process::{Command, ExitStatus};

use win32job::{ExtendedLimitInfo, Job};

const CREATE_NO_WINDOW: u32 = 0x0800_0000;

pub(crate) struct Tree(Option<Job>);

impl Tree {
    pub fn new() -> io::Result<Self> {
        Ok(Self(Some(Job::create_with_limit_info(ExtendedLimitInfo::new().limit_kill_on_job_close())?)))
    }

    pub fn spawn(&mut self, mut command: Command) -> io::Result<std::process::Child> {
        let mut child = command.creation_flags(CREATE_NO_WINDOW).spawn()?;
        self.assign(child.as_raw_handle()).or_else(|error| child.kill().and(Err(error)))?;
        Ok(child)
    }

    pub fn adopt(&mut self, child: &dyn portable_pty::Child) -> io::Result<()> {
        self.assign(child.as_raw_handle().ok_or(io::ErrorKind::NotFound)?)
    }

    /// Windows has no TERM, so there is no time of grace.
    pub fn stop(&mut self) {
        self.0 = None;
    }

    fn assign(&self, process: RawHandle) -> io::Result<()> {
        Ok(self.0.as_ref().ok_or(io::ErrorKind::NotFound)?.assign_process(process as isize)?)
    }
}

pub(crate) fn signal_name(_: ExitStatus) -> Option<String> {
    None
}
