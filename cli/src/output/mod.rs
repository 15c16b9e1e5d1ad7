//! The report, in each of its forms.

mod github;
mod json;
mod location;
mod outcome;
mod sarif;
mod text;

use write_guard_policy::internal::value::text::is_unprintable;

pub use location::Location;
pub use outcome::{Outcome, Report, Writes, count};
pub use text::error_line;

use crate::args::Format;
use crate::input::Error;

pub fn render(outcome: &Outcome, format: Format) -> String {
    match format {
        Format::Text => text::render(outcome),
        Format::Json => json_text(&json::render(outcome)),
        Format::Github => github::render(outcome),
        Format::Sarif => json_text(&sarif::render(outcome)),
    }
}

/// JSON allows some control characters as they are; a terminal or a CI log should not get them.
pub fn json_text(value: &impl serde::Serialize) -> String {
    let mut text = String::new();
    for c in serde_json::to_string_pretty(value).unwrap_or_default().chars().chain(['\n']) {
        if is_unprintable(c) && c != '\n' { text += &format!("\\u{:04x}", u32::from(c)) } else { text.push(c) }
    }
    text
}

/// An error with its place.
fn error_text(error: &Error) -> String {
    let line = error.line.map(|line| format!(":{line}")).unwrap_or_default();
    let place = error.file.as_ref().map(|file| format!("{file}{line}: ")).unwrap_or_default();
    write_guard_policy::internal::value::text::printable(&format!("{place}{}", error.message))
}
