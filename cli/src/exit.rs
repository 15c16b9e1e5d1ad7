//! How a subcommand ends.

use crate::error::Error;

pub const CLEAN: u8 = 0;
pub const FINDINGS: u8 = 1;
pub const ERROR: u8 = 2;

/// What to print, and the exit status.
pub struct Exit {
    /// This goes to standard output.
    pub text: String,
    /// These go to standard error.
    pub errors: Vec<Error>,
    pub status: u8,
}

impl Exit {
    pub fn clean(text: String) -> Self {
        Self { text, errors: Vec::new(), status: CLEAN }
    }

    /// The exit status is `status`, unless there is an error.
    pub fn new(text: String, errors: Vec<Error>, status: u8) -> Self {
        let status = if errors.is_empty() { status } else { ERROR };
        Self { text, errors, status }
    }
}
