//! Starts a program in its tree, on pipes or on a terminal. It blocks.

use std::io::{self, Read, Write};
use std::process::{Command, Stdio};

use portable_pty::{CommandBuilder, MasterPty, PtySize, native_pty_system};

use crate::TerminalSize;
use crate::launch::Resolved;
use crate::tree::{Tree, signal_name};

pub(crate) struct Started {
    pub tree: Tree,
    pub leader: Leader,
    pub ends: Ends,
}

/// Our ends of the child's input and output.
pub(crate) enum Ends {
    Pipes(std::process::ChildStdin, std::process::ChildStdout, std::process::ChildStderr),
    Terminal(Box<dyn Write + Send>, Box<dyn Read + Send>, Box<dyn MasterPty + Send>),
}

pub(crate) struct Leader(Box<dyn portable_pty::Child + Send>);

impl Leader {
    pub fn pid(&self) -> u32 {
        self.0.process_id().unwrap_or_default()
    }

    /// Its exit code, or the signal that ended it.
    pub fn wait(mut self) -> (Option<i64>, Option<String>) {
        // portable-pty's own status turns a signal into code 1 and a phrase in the user's language.
        match (&mut *self.0 as &mut dyn portable_pty::Child).downcast_mut::<std::process::Child>() {
            Some(child) => {
                child.wait().map_or((None, None), |status| (status.code().map(Into::into), signal_name(status)))
            }
            None => (self.0.wait().ok().map(|status| status.exit_code().into()), None),
        }
    }
}

pub(crate) fn start(program: Resolved, terminal: Option<TerminalSize>) -> io::Result<Started> {
    let Resolved { program, args, cwd, env } = program;
    let mut tree = Tree::new()?;
    let Some(TerminalSize { columns, rows }) = terminal else {
        let mut command = Command::new(program);
        command.args(args).current_dir(cwd).env_clear().envs(env);
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = tree.spawn(command)?;
        let ((stdin, stdout), stderr) =
            child.stdin.take().zip(child.stdout.take()).zip(child.stderr.take()).expect("all three are piped");
        return Ok(Started { tree, leader: Leader(Box::new(child)), ends: Ends::Pipes(stdin, stdout, stderr) });
    };

    let size = PtySize { rows: rows.get(), cols: columns.get(), ..PtySize::default() };
    let pty = native_pty_system().openpty(size).map_err(io::Error::other)?;
    let reader = pty.master.try_clone_reader().map_err(io::Error::other)?;
    let writer = pty.master.take_writer().map_err(io::Error::other)?;
    let mut command = CommandBuilder::new(program);
    command.args(args);
    command.cwd(cwd);
    command.env_clear();
    command.env("TERM", "xterm-256color");
    env.iter().for_each(|(name, value)| command.env(name, value));
    let mut child = pty.slave.spawn_command(command).map_err(io::Error::other)?;
    tree.adopt(&*child).or_else(|error| child.kill().and(Err(error)))?;
    Ok(Started { tree, leader: Leader(child), ends: Ends::Terminal(writer, reader, pty.master) })
}
