//! What to start, where to find it, and what it may know of the host's environment.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::num::{NonZeroU16, NonZeroU32};
use std::path::{Path, PathBuf};
use std::time::Duration;

use errand_net::{Error, ErrorCode, Result};
use errand_runtime::Scope;
use errand_vault::names_secret;
use serde::Deserialize;
use tokio::sync::OnceCell;
use ts_rs::TS;

use crate::Child;

/// What programs need to find their way, and nothing that holds a credential. A proxy's address may hold one.
const INHERITED: &str = "PATH HOME USER LOGNAME SHELL LANG LC_ALL LC_CTYPE TZ TMPDIR SSL_CERT_FILE SSL_CERT_DIR \
    NODE_EXTRA_CA_CERTS SYSTEMROOT SYSTEMDRIVE WINDIR COMSPEC PATHEXT TEMP TMP USERNAME USERPROFILE HOMEDRIVE HOMEPATH \
    APPDATA LOCALAPPDATA PROGRAMFILES PROGRAMDATA PROCESSOR_ARCHITECTURE";
const LOGIN_SHELL_WAIT: Duration = Duration::from_secs(5);

/// A program to start. No shell reads it, so an argument is only ever an argument.
#[derive(Clone, Default, Deserialize, TS)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
#[ts(optional_fields)]
pub struct Launch {
    pub command: String,
    #[serde(default)]
    #[ts(as = "Option<_>", optional)]
    pub args: Vec<String>,
    pub cwd: Option<PathBuf>,
    /// Added to a short list of the host's variables, such as `PATH` and `HOME`. It gets no others.
    #[serde(default)]
    #[ts(type = "Record<string, string>", optional)]
    pub env: BTreeMap<String, String>,
    /// Stops it after this long.
    pub timeout_ms: Option<NonZeroU32>,
    /// Runs it in a pseudo-terminal, where all its output is `stdout`.
    pub terminal: Option<TerminalSize>,
}

#[derive(Clone, Copy, Deserialize, TS)]
#[serde(deny_unknown_fields)]
pub struct TerminalSize {
    pub columns: NonZeroU16,
    pub rows: NonZeroU16,
}

/// A program that has been found, with its whole environment.
pub(crate) struct Resolved {
    pub program: PathBuf,
    pub args: Vec<String>,
    pub cwd: PathBuf,
    pub env: BTreeMap<OsString, OsString>,
}

/// The redactor is told of a key among the arguments, as in `--token=…` or `--api-key …`.
fn remember_keys_in(args: &[String]) {
    let parted = args.windows(2).map(|pair| (&*pair[0], &*pair[1])).filter(|(flag, _)| !flag.contains('='));
    for (flag, value) in args.iter().filter_map(|arg| arg.split_once('=')).chain(parted) {
        let is_word = value.contains(|c: char| c.is_ascii_digit()) && !value.contains(['/', '\\', ' ']);
        if flag.starts_with('-') && names_secret(flag) && is_word {
            errand_guard::remember(value);
        }
    }
}

impl Launch {
    /// `scope` owns the login shell, if one has to be asked.
    pub(crate) async fn resolve(&self, scope: &Scope) -> Result<Resolved> {
        remember_keys_in(&self.args);
        let cwd = std::path::absolute(self.cwd.as_deref().unwrap_or(Path::new("."))).ok().filter(|cwd| cwd.is_dir());
        let cwd = cwd.ok_or_else(|| self.failure("its working folder does not exist"))?;
        let mut env = environment(&self.env);
        let find = |path: &OsStr| which::which_in(&self.command, Some(path), &cwd).ok();
        let mut path = env.get(OsStr::new("PATH")).cloned().unwrap_or_default();
        let mut program = find(&path);
        // An app that was opened from the desktop has a bare PATH, and only the user's profile knows of nvm.
        let may_be_elsewhere = program.is_none() && !self.command.contains('/') && !self.env.contains_key("PATH");
        if may_be_elsewhere && let Some(login) = login_path(scope).await {
            path = [login.as_ref(), path.as_os_str()].join(OsStr::new(":"));
            program = find(&path);
            env.insert("PATH".into(), path.clone());
        }
        let program = program.ok_or_else(|| self.failure(&format!("no such program in {}", path.display())))?;
        Ok(Resolved { program, args: self.args.clone(), cwd, env })
    }

    pub(crate) fn failure(&self, why: &str) -> Error {
        Error::new(ErrorCode::ProcessFailed, format!("Could not start {:?}: {why}.", self.command))
    }
}

fn environment(declared: &BTreeMap<String, String>) -> BTreeMap<OsString, OsString> {
    let inherited = INHERITED.split(' ').filter_map(|name| Some((name.into(), std::env::var_os(name)?)));
    inherited.chain(declared.iter().map(|(name, value)| (name.into(), value.into()))).collect()
}

/// Asked once, since a profile may take seconds. `env` prints it the same way in every shell.
async fn login_path(scope: &Scope) -> Option<&'static str> {
    static PATH: OnceCell<Option<String>> = OnceCell::const_new();
    let ask = || async {
        let shell = std::env::var_os("SHELL").filter(|_| cfg!(unix))?;
        let args = ["-i", "-l", "-c", "/usr/bin/env"].map(String::from).into();
        let shell = Resolved { program: shell.into(), args, cwd: "/".into(), env: environment(&BTreeMap::new()) };
        // A part that nothing ends, so that one task's cancellation does not spoil the answer for all.
        let scope = Scope { cleanups: scope.cleanups.clone(), ..Scope::default() };
        let child = Child::start(shell, None, Some(LOGIN_SHELL_WAIT), &scope).await.ok()?;
        child.end_input();
        child.wait().await.stdout.lines().rev().find_map(|line| line.strip_prefix("PATH=")).map(Into::into)
    };
    PATH.get_or_init(ask).await.as_deref()
}
