//! Makes text safe to print on a terminal or in a CI log.

use write_guard_value::text::{is_unprintable, printable};

use crate::error::Error;

/// Formats a value as JSON. It also escapes the control characters that JSON allows, so that none reaches a terminal.
pub fn json_text(value: &impl serde::Serialize) -> String {
    let mut text = String::new();
    for c in serde_json::to_string_pretty(value).unwrap_or_default().chars().chain(['\n']) {
        if is_unprintable(c) && c != '\n' { text += &format!("\\u{:04x}", u32::from(c)) } else { text.push(c) }
    }
    text
}

/// Formats an error, with its file and line if it has them.
pub fn error_text(error: &Error) -> String {
    let line = error.line.map(|line| format!(":{line}")).unwrap_or_default();
    let place = error.file.as_ref().map(|file| format!("{file}{line}: ")).unwrap_or_default();
    printable(&format!("{place}{}", error.message))
}
