//! All output goes through here, so that no seller's or model's text can send the terminal a command. A closed pipe
//! is no error: the reader has what it wanted.

use std::io::{Write, stderr, stdin, stdout};

/// To standard output, with no line break.
pub fn write(text: &str) {
    let mut out = stdout().lock();
    let _ = out.write_all(printable(text).as_bytes()).and_then(|()| out.flush());
}

pub fn line(text: &str) {
    write(&format!("{text}\n"));
}

/// To standard error, for what is not the command's result.
pub fn note(text: &str) {
    let _ = writeln!(stderr(), "{}", printable(text));
}

pub fn read_line() -> String {
    stdin().lines().next().and_then(Result::ok).unwrap_or_default().trim().to_owned()
}

pub fn confirms(question: &str) -> bool {
    note(&format!("{question} [y/N]"));
    is_yes(&read_line())
}

pub fn is_yes(line: &str) -> bool {
    ["y", "yes"].contains(&line.to_lowercase().as_str())
}

fn printable(text: &str) -> String {
    text.replace(|c: char| c.is_control() && c != '\n' && c != '\t', "")
}
