//! Runs one of the user's own programs: git, helm or kubectl.

use std::process::Command;

use crate::error::Error;

/// A program that did not succeed.
pub struct Failure {
    /// Which program, and how it ended.
    summary: String,
    /// Its standard error, which may quote private values.
    pub complaint: String,
}

impl Failure {
    /// The error, with what `shown` leaves of the complaint.
    pub fn with(self, shown: impl FnOnce(&str) -> String) -> Error {
        let words = shown(&self.complaint).split_whitespace().collect::<Vec<_>>().join(" ");
        Error::general(if words.is_empty() { self.summary } else { format!("{}: {words}", self.summary) })
    }
}

/// Its standard output.
pub fn attempt(command: &mut Command) -> Result<Vec<u8>, Failure> {
    let program = command.get_program().to_string_lossy().into_owned();
    let unstarted = |error| Failure { summary: format!("cannot run {program}: {error}"), complaint: String::new() };
    let output = command.output().map_err(unstarted)?;
    if output.status.success() {
        return Ok(output.stdout);
    }
    let complaint = String::from_utf8_lossy(&output.stderr).into_owned();
    Err(Failure { summary: format!("{program} failed ({})", output.status), complaint })
}

/// For a command that reads no manifests and no values. If it fails, the error holds its own message.
pub fn output(command: &mut Command) -> Result<Vec<u8>, Error> {
    attempt(command).map_err(|failure| failure.with(str::to_owned))
}

pub fn text(command: &mut Command) -> Result<String, Error> {
    Ok(String::from_utf8_lossy(&output(command)?).into_owned())
}

/// For a program whose exit status is an answer, as that of `git diff` is.
pub fn output_at_any_status(command: &mut Command) -> Result<Vec<u8>, Error> {
    let program = command.get_program().to_string_lossy().into_owned();
    Ok(command.output().map_err(|error| Error::general(format!("cannot run {program}: {error}")))?.stdout)
}
