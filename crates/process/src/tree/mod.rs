//! A child and all that it starts, as one thing to stop. Everything here blocks.
//!
//! A `Tree` is made before its child, and outlives the host for long enough to kill it, so no exit handler is needed.

#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod platform;

use std::io;
use std::process::{ChildStderr, ChildStdin, ChildStdout, Command, Stdio};

pub(crate) use platform::Tree;

use crate::TerminalSize;
use crate::launch::Resolved;

/// The child at the root of a tree.
pub(crate) struct Leader {
    pub pid: u32,
    pub wait: Box<dyn FnOnce() -> Ending + Send>,
}

/// An exit code, or the name of a signal.
pub(crate) type Ending = (Option<i64>, Option<String>);

/// Our ends of the child's input and output. A terminal has no separate `stderr`.
pub(crate) struct Ends {
    pub stdin: ChildStdin,
    pub stdout: ChildStdout,
    pub stderr: Option<ChildStderr>,
}

pub(crate) fn start(mut program: Resolved, terminal: Option<TerminalSize>) -> io::Result<(Tree, Leader, Ends)> {
    let mut tree = Tree::new()?;
    if let Some(size) = terminal {
        program.env.entry("TERM".into()).or_insert("xterm-256color".into());
        let (leader, ends) = tree.spawn_on_terminal(program, size)?;
        return Ok((tree, leader, ends));
    }
    let mut command = command(program);
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = tree.spawn(command)?;
    let (stdin, stdout) = child.stdin.take().zip(child.stdout.take()).expect("both are piped");
    let ends = Ends { stdin, stdout, stderr: child.stderr.take() };
    Ok((tree, child.into(), ends))
}

fn command(Resolved { program, args, cwd, env }: Resolved) -> Command {
    let mut command = Command::new(program);
    command.args(args).current_dir(cwd).env_clear().envs(env);
    command
}

impl From<std::process::Child> for Leader {
    fn from(mut child: std::process::Child) -> Self {
        let ending = |status: std::process::ExitStatus| (status.code().map(Into::into), platform::signal_name(status));
        Self { pid: child.id(), wait: Box::new(move || child.wait().map(ending).unwrap_or_default()) }
    }
}
