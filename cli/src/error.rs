//! The command's errors. Any of them makes the exit status 2.

use write_guard_value::url::without_passwords;

/// Something that could not be read or done, as opposed to a finding in what was read.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Error {
    pub file: Option<String>,
    pub line: Option<usize>,
    pub message: String,
}

impl Error {
    pub fn general(message: String) -> Self {
        Self { file: None, line: None, message: without_passwords(message) }
    }

    pub fn in_file(file: &str, line: Option<usize>, message: String) -> Self {
        Self { file: Some(without_passwords(file.into())), line, message: without_passwords(message) }
    }
}
