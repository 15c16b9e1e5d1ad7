//! `--output sarif`: SARIF 2.1.0, for code scanning.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};
use write_guard_policy::rules::Rule;
use write_guard_policy::text::printable;

use crate::run::Outcome;

fn uri(file: &str) -> String {
    const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');
    let path = file.replace(std::path::MAIN_SEPARATOR, "/");
    format!("{}{}", if path.starts_with('/') { "file://" } else { "" }, utf8_percent_encode(&path, RESERVED))
}

/// In SARIF's plain text, square brackets can make a link.
fn message(text: &str) -> Value {
    json!({"text": text.replace("](", "\\](")})
}

pub fn render(outcome: &Outcome) -> Value {
    let rule = |rule: Rule| {
        let page = rule.page();
        json!({"id": rule.id(), "shortDescription": {"text": page.summary}, "fullDescription": {"text": page.details},
            "help": {"text": page.remedy, "markdown": rule.describe()}})
    };
    let results = outcome.reports().map(|(report, is_finding)| {
        json!({
            "ruleId": report.remark.rule.id(),
            "ruleIndex": Rule::ALL.iter().position(|rule| *rule == report.remark.rule),
            "level": if is_finding { "error" } else { "warning" },
            "message": message(&report.message()),
            "locations": [{"physicalLocation": {
                "artifactLocation": {"uri": uri(&report.file)},
                "region": {"startLine": report.place.line, "startColumn": report.place.column},
            }}],
        })
    });
    let errors = outcome.errors.iter().map(|error| {
        let place = error.file.iter().map(|file| format!("{file}: ")).collect::<String>();
        json!({"level": "error", "message": message(&printable(&(place + &error.message)))})
    });
    json!({
        "$schema": "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json",
        "version": "2.1.0",
        "runs": [{
            "tool": {"driver": {"name": "write-guard", "version": env!("CARGO_PKG_VERSION"), "rules": Rule::ALL.map(rule)}},
            "invocations": [{"executionSuccessful": outcome.errors.is_empty(), "toolExecutionNotifications": errors.collect::<Vec<_>>()}],
            "columnKind": "unicodeCodePoints",
            "results": results.collect::<Vec<_>>(),
        }],
    })
}
