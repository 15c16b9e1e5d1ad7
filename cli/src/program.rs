//! Runs one of the user's own programs: git, helm or kubectl.

use std::process::Command;

use crate::error::Error;

/// A program that did not succeed.
pub struct Failure {
    /// Which program, and how it ended.
    summary: String,
    /// Its standard error, which may quote private values.
    pub stderr: String,
}

impl Failure {
    /// Returns an error of one line, with as much of the standard error as `redact` leaves.
    pub fn into_error(self, redact: impl FnOnce(&str) -> String) -> Error {
        let words = redact(&self.stderr).split_whitespace().collect::<Vec<_>>().join(" ");
        Error::general(if words.is_empty() { self.summary } else { format!("{}: {words}", self.summary) })
    }
}

/// Runs a program and returns its standard output. The caller decides what to show of a failure.
pub fn attempt(command: &mut Command) -> Result<Vec<u8>, Failure> {
    let program = command.get_program().to_string_lossy().into_owned();
    let unstarted = |error| Failure { summary: format!("cannot run {program}: {error}"), stderr: String::new() };
    let output = command.output().map_err(unstarted)?;
    if output.status.success() {
        return Ok(output.stdout);
    }
    let stderr = String::from_utf8_lossy(&output.stderr).into_owned();
    Err(Failure { summary: format!("{program} failed ({})", output.status), stderr })
}

/// Runs a program that reads no private values, so that its own message can be shown if it fails.
pub fn output(command: &mut Command) -> Result<Vec<u8>, Error> {
    attempt(command).map_err(|failure| failure.into_error(str::to_owned))
}

pub fn text(command: &mut Command) -> Result<String, Error> {
    Ok(String::from_utf8_lossy(&output(command)?).into_owned())
}

/// Runs a program whose exit status is an answer and not a failure, such as `git diff`.
pub fn output_at_any_status(command: &mut Command) -> Result<Vec<u8>, Error> {
    let program = command.get_program().to_string_lossy().into_owned();
    let output = command.output().map_err(|error| Error::general(format!("cannot run {program}: {error}")))?;
    Ok(output.stdout)
}
