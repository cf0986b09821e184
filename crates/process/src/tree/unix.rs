//! The tree is a session. A watchdog holds a pipe from the host, and kills the session when that closes.
//! The parent-death signal would not do: it reaches only the direct child, and follows the thread that spawned it.

use std::collections::HashSet;
use std::io::{self, PipeWriter, Write};
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Command, ExitStatus, Stdio};
use std::thread::sleep;
use std::time::{Duration, Instant};

use nix::sys::signal::{Signal, kill, killpg};
use nix::unistd::{Pid, getpid, getsid, setsid};
use sysinfo::{ProcessRefreshKind, ProcessStatus, ProcessesToUpdate, System};

use super::{Ends, Leader};
use crate::TerminalSize;
use crate::launch::Resolved;

const GRACE: Duration = Duration::from_secs(3);
/// A process in uninterruptible sleep outlasts even KILL, and must not hold a task up for good.
const KILL_WAIT: Duration = Duration::from_secs(5);

/// `pkill` reaches the other groups of the session, which a shell with job control makes.
const WATCHDOG: &str = r#"
    read -r leader || exit
    read -r _
    signal() { kill -s "$1" -- "-$leader"; pkill "-$1" -s "$leader"; }
    signal TERM
    for _ in 1 2 3; do sleep 1; kill -s 0 -- "-$leader" || pgrep -s "$leader" || exit; done
    signal KILL"#;

pub(crate) struct Tree {
    watchdog: std::process::Child,
    pipe: PipeWriter,
    leader: Option<Pid>,
}

impl Tree {
    pub fn new() -> io::Result<Self> {
        let (reader, pipe) = io::pipe()?;
        let mut watchdog = Command::new("/bin/sh");
        watchdog.args(["-c", WATCHDOG, "errand-watchdog"]).env_clear().env("PATH", "/usr/bin:/bin").current_dir("/");
        // In its own group, so that a signal to the host's group does not take it too.
        watchdog.process_group(0).stdin(reader).stdout(Stdio::null()).stderr(Stdio::null());
        Ok(Self { watchdog: watchdog.spawn()?, pipe, leader: None })
    }

    pub(super) fn spawn(&mut self, command: Command) -> io::Result<std::process::Child> {
        self.spawn_leader(command, false)
    }

    /// The terminal's master is handed back as a pair of pipes, so that it is read and written without blocking.
    pub(super) fn spawn_on_terminal(&mut self, program: Resolved, size: TerminalSize) -> io::Result<(Leader, Ends)> {
        let (master, slave) = pty_process::blocking::open().map_err(io::Error::other)?;
        master.resize(pty_process::Size::new(size.rows.get(), size.columns.get())).map_err(io::Error::other)?;
        let (master, slave) = (OwnedFd::from(master), slave.as_fd().try_clone_to_owned()?);
        let ends = Ends { stdin: master.try_clone()?.into(), stdout: master.into(), stderr: None };
        let mut command = super::command(program);
        command.stdin(slave.try_clone()?).stdout(slave.try_clone()?).stderr(slave);
        Ok((self.spawn_leader(command, true)?.into(), ends))
    }

    /// The child tells the watchdog of itself before it runs, so there is no moment at which a kill could orphan it.
    #[allow(unsafe_code)]
    fn spawn_leader(&mut self, mut command: Command, on_terminal: bool) -> io::Result<std::process::Child> {
        let mut pipe = self.pipe.try_clone()?;
        let announce = move || {
            setsid()?;
            if on_terminal {
                rustix::process::ioctl_tiocsctty(rustix::stdio::stdin())?;
            }
            let mut line = io::Cursor::new([0; 16]);
            writeln!(line, "{}", getpid().as_raw())?;
            pipe.write_all(&line.get_ref()[..line.position() as usize])
        };
        // SAFETY: between fork and exec this only makes async-signal-safe calls, and allocates nothing.
        let child = unsafe { command.pre_exec(announce) }.spawn()?;
        self.leader = Some(Pid::from_raw(child.id() as i32));
        Ok(child)
    }

    /// TERM, 3 s, KILL, and a wait for every process. With none left it returns at once.
    pub fn stop(&mut self) {
        let Some(leader) = self.leader.take() else { return };
        let mut members = HashSet::new();
        for (signal, patience) in [(Signal::SIGTERM, GRACE), (Signal::SIGKILL, KILL_WAIT)] {
            let (started, mut told) = (Instant::now(), HashSet::new());
            while started.elapsed() < patience {
                members = living(leader, &members);
                if members.is_empty() {
                    return;
                }
                for member in members.iter().filter(|member| told.insert(**member)) {
                    let _ = kill(*member, signal);
                }
                sleep((started.elapsed() / 4).clamp(Duration::from_millis(2), Duration::from_millis(100)));
            }
        }
        tracing::error!(%leader, "a process outlived SIGKILL");
    }
}

impl Drop for Tree {
    fn drop(&mut self) {
        self.stop();
        let _ = self.watchdog.kill().and_then(|()| self.watchdog.wait());
    }
}

/// The session's processes, the `known` ones, and their descendants, which may have left the session. A zombie is dead.
fn living(leader: Pid, known: &HashSet<Pid>) -> HashSet<Pid> {
    let Ok(mut system) = System::new() else {
        // With no list of processes, its group is all that can be reached.
        let _ = killpg(leader, Signal::SIGKILL);
        return HashSet::new();
    };
    system.refresh_processes_specifics(ProcessesToUpdate::All, true, ProcessRefreshKind::nothing().without_tasks());
    let pid = |pid: sysinfo::Pid| Pid::from_raw(pid.as_u32() as i32);
    let alive = || system.processes().values().filter(|process| process.status() != ProcessStatus::Zombie);
    let mut members: HashSet<_> =
        alive().map(|it| pid(it.pid())).filter(|it| known.contains(it) || getsid(Some(*it)) == Ok(leader)).collect();
    loop {
        let children = alive().filter(|process| process.parent().is_some_and(|parent| members.contains(&pid(parent))));
        let new: Vec<_> = children.map(|child| pid(child.pid())).filter(|child| !members.contains(child)).collect();
        if new.is_empty() {
            return members;
        }
        members.extend(new);
    }
}

pub(super) fn signal_name(status: ExitStatus) -> Option<String> {
    status.signal().map(|number| Signal::try_from(number).map_or_else(|_| number.to_string(), |it| it.to_string()))
}
