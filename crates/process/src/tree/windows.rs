//! The tree is a Job Object, which Windows kills when its last handle closes, as it does when the host dies.

use std::io;
use std::os::windows::io::{AsRawHandle, OwnedHandle, RawHandle};
use std::os::windows::process::CommandExt;
use std::process::{Command, ExitStatus};

use portable_pty::{CommandBuilder, PtyPair, PtySize, native_pty_system};
use win32job::{ExtendedLimitInfo, Job};

use super::{Ends, Leader};
use crate::TerminalSize;
use crate::launch::Resolved;

const CREATE_NO_WINDOW: u32 = 0x0800_0000;

pub(crate) struct Tree(Option<Job>);

impl Tree {
    pub fn new() -> io::Result<Self> {
        Ok(Self(Some(Job::create_with_limit_info(ExtendedLimitInfo::new().limit_kill_on_job_close())?)))
    }

    pub(super) fn spawn(&mut self, mut command: Command) -> io::Result<std::process::Child> {
        let mut child = command.creation_flags(CREATE_NO_WINDOW).spawn()?;
        self.assign(child.as_raw_handle()).or_else(|error| child.kill().and(Err(error)))?;
        Ok(child)
    }

    /// A console can only be read and written by blocking, so two threads copy it to and from pipes.
    pub(super) fn spawn_on_terminal(&mut self, program: Resolved, size: TerminalSize) -> io::Result<(Leader, Ends)> {
        let size = PtySize { rows: size.rows.get(), cols: size.columns.get(), ..PtySize::default() };
        let PtyPair { master, slave } = native_pty_system().openpty(size).map_err(io::Error::other)?;
        let mut reader = master.try_clone_reader().map_err(io::Error::other)?;
        let mut writer = master.take_writer().map_err(io::Error::other)?;
        let ((mut typed, stdin), (stdout, mut shown)) = (io::pipe()?, io::pipe()?);
        std::thread::Builder::new().spawn(move || io::copy(&mut typed, &mut writer))?;
        std::thread::Builder::new().spawn(move || io::copy(&mut reader, &mut shown))?;

        let mut command = CommandBuilder::new(program.program);
        command.args(program.args);
        command.cwd(program.cwd);
        command.env_clear();
        program.env.iter().for_each(|(name, value)| command.env(name, value));
        let mut child = slave.spawn_command(command).map_err(io::Error::other)?;
        let handle = child.as_raw_handle().ok_or(io::ErrorKind::NotFound)?;
        self.assign(handle).or_else(|error| child.kill().and(Err(error)))?;

        let pid = child.process_id().unwrap_or_default();
        let wait = move || {
            let code = child.wait().ok().map(|status| status.exit_code().into());
            // Only closing the console ends its output.
            drop(master);
            (code, None)
        };
        let ends =
            Ends { stdin: OwnedHandle::from(stdin).into(), stdout: OwnedHandle::from(stdout).into(), stderr: None };
        Ok((Leader { pid, wait: Box::new(wait) }, ends))
    }

    /// Windows has no TERM, so there is no time of grace.
    pub fn stop(&mut self) {
        self.0 = None;
    }

    fn assign(&self, process: RawHandle) -> io::Result<()> {
        Ok(self.0.as_ref().ok_or(io::ErrorKind::NotFound)?.assign_process(process as isize)?)
    }
}

pub(super) fn signal_name(_: ExitStatus) -> Option<String> {
    None
}
