//! `--output sarif`: SARIF 2.1.0, for code scanning.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};
use write_guard_policy::rule::Rule;
use write_guard_policy::rules;

use super::diagnostic::Diagnostic;
use super::escape::error_text;
use super::location::{Position, Repository};
use super::outcome::{Outcome, Severity};

fn uri(file: &str) -> String {
    const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');
    let path = file.replace(std::path::MAIN_SEPARATOR, "/");
    format!("{}{}", if path.starts_with('/') { "file://" } else { "" }, utf8_percent_encode(&path, RESERVED))
}

/// SARIF reads `[words](address)` as a link. Brackets are escaped only if the text could be read so, which keeps most
/// paths legible.
fn message(text: &str) -> Value {
    if text.contains("](") {
        json!({"text": text.replace('\\', "\\\\").replace('[', "\\[").replace(']', "\\]")})
    } else {
        json!({"text": text})
    }
}

fn physical_location(position: Position) -> Value {
    let mut location = json!({"artifactLocation": {"uri": uri(&position.file)}});
    for (key, number) in [("startLine", position.line), ("startColumn", position.column)] {
        if let Some(number) = number {
            location["region"][key] = number.into();
        }
    }
    json!({"physicalLocation": location})
}

/// Names a file for a diagnostic that has none, because GitHub rejects an upload in which any result lacks a location.
fn placeholder_file(diagnostic: &Diagnostic) -> &'static str {
    match diagnostic {
        Diagnostic { writes: Some(_), .. } => "test-suite",
        Diagnostic { location: Some(_), .. } => "standard-input",
        Diagnostic { kind, .. } if !kind.is_empty() => "cluster",
        _ => "write-guard",
    }
}

fn result(diagnostic: &Diagnostic, severity: Severity, repository: &mut Repository) -> Value {
    let level = match severity {
        Severity::Error => "error",
        Severity::Warning => "warning",
        Severity::Note => "note",
    };
    let position = diagnostic.location.as_ref().and_then(|location| repository.position(location));
    let position =
        position.unwrap_or_else(|| Position { file: placeholder_file(diagnostic).into(), line: None, column: None });
    let mut result = json!({
        "ruleId": diagnostic.finding.rule().id,
        "ruleIndex": rules::position(diagnostic.finding.rule()),
        "level": level,
        "message": message(&diagnostic.annotation()),
        "locations": [physical_location(position)],
    });
    if diagnostic.is_accepted {
        result["suppressions"] = json!([{"kind": "external"}]);
    }
    result
}

fn descriptor(rule: &Rule) -> Value {
    json!({
        "id": rule.id,
        "shortDescription": {"text": rule.page.summary},
        "fullDescription": {"text": rule.page.details},
        "help": {"text": rule.page.remedy, "markdown": rule.describe()},
    })
}

pub fn render(outcome: &Outcome) -> Value {
    let mut repository = Repository::default();
    let diagnostics = outcome.findings().chain(outcome.others());
    let results: Vec<_> =
        diagnostics.map(|(diagnostic, severity)| result(diagnostic, severity, &mut repository)).collect();
    let errors = outcome.errors.iter().map(|error| json!({"level": "error", "message": message(&error_text(error))}));
    let rules: Vec<_> = rules::all().map(descriptor).collect();
    json!({
        "$schema": "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json",
        "version": "2.1.0",
        "runs": [{
            "tool": {"driver": {"name": "write-guard", "version": env!("CARGO_PKG_VERSION"), "rules": rules}},
            "invocations": [{"executionSuccessful": outcome.errors.is_empty(), "toolExecutionNotifications": errors.collect::<Vec<_>>()}],
            "columnKind": "unicodeCodePoints",
            "results": results,
        }],
    })
}
