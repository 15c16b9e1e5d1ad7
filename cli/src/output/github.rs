//! `--output github`: workflow commands, which GitHub Actions shows on the lines of a pull request.

use std::path::Path;

use write_guard_value::text::printable;

use super::diagnostic::Diagnostic;
use super::escape::error_text;
use super::location::{Position, Repository, in_repository};
use super::outcome::{Outcome, Severity, grouped, same_words};

fn escaped(text: &str) -> String {
    printable(text).replace('%', "%25")
}

fn command(severity: Severity, position: Option<Position>, title: &str, message: &str) -> String {
    let level = match severity {
        Severity::Error => "error",
        Severity::Warning => "warning",
        Severity::Note => "notice",
    };
    let mut properties = Vec::new();
    if let Some(Position { file, line, column }) = position {
        properties.push(format!("file={}", escaped(&file).replace(':', "%3A").replace(',', "%2C")));
        properties.extend(line.map(|line| format!("line={line}")));
        properties.extend(column.map(|column| format!("col={column}")));
    }
    properties.push(format!("title={title}"));
    format!("::{level} {}::{}\n", properties.join(","), escaped(message))
}

pub fn render(outcome: &Outcome) -> String {
    let mut repository = Repository::default();
    let mut annotate = |diagnostic: &Diagnostic, severity, repeats: Option<String>| {
        let position = diagnostic.location.as_ref().and_then(|location| repository.position(location));
        let likewise = repeats.map(|repeats| format!(" Likewise {repeats}.")).unwrap_or_default();
        command(severity, position, diagnostic.finding.rule().id, &(diagnostic.annotation() + &likewise))
    };
    let mut text: String =
        outcome.findings().map(|(diagnostic, severity)| annotate(diagnostic, severity, None)).collect();
    // GitHub shows only ten annotations of each level, so repeated ones are merged to leave room for the rest.
    for group in grouped(outcome.others(), same_words) {
        text += &annotate(group.first, group.severity, group.describe_rest());
    }
    for error in &outcome.errors {
        let file = error.file.as_deref().map(Path::new).filter(|file| file.is_file());
        let position = file.map(|file| Position { file: in_repository(file), line: error.line, column: None });
        text += &command(Severity::Error, position, "write-guard", &error_text(error));
    }
    text + &outcome.summary()
}
