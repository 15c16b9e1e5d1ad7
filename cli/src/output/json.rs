//! `--output json`.

use serde::Serialize;

use super::diagnostic::Diagnostic;
use super::outcome::Outcome;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Document<'o> {
    findings: Vec<JsonFinding<'o>>,
    not_checked: Vec<JsonFinding<'o>>,
    notes: Vec<JsonFinding<'o>>,
    errors: Vec<JsonError<'o>>,
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    assumptions: &'o [String],
    objects: usize,
}

#[derive(Serialize)]
struct JsonFinding<'o> {
    rule: &'static str,
    action: &'static str,
    path: String,
    message: String,
    kind: &'o str,
    namespace: &'o str,
    name: &'o str,
    file: Option<String>,
    line: Option<usize>,
    column: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    source: Option<&'o str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    writer: Option<&'o str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    count: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    lock: Option<&'o str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    fingerprint: Option<&'o str>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    accepted: bool,
}

#[derive(Serialize)]
struct JsonError<'o> {
    message: &'o str,
    file: Option<&'o str>,
    line: Option<usize>,
}

fn json_finding(diagnostic: &Diagnostic) -> JsonFinding<'_> {
    let position = diagnostic.location.as_ref().map(|location| location.position());
    JsonFinding {
        rule: diagnostic.finding.rule().id,
        action: diagnostic.finding.action().id(),
        path: diagnostic.finding.shown_pointer(),
        message: diagnostic.message(),
        kind: &diagnostic.kind,
        namespace: &diagnostic.namespace,
        name: &diagnostic.name,
        line: position.as_ref().and_then(|position| position.line),
        column: position.as_ref().and_then(|position| position.column),
        file: position.map(|position| position.file),
        source: diagnostic.location.as_ref().and_then(|location| location.template.as_deref()),
        writer: diagnostic.writes.as_ref().map(|writes| writes.writer.as_str()),
        count: diagnostic.writes.as_ref().map(|writes| writes.count),
        lock: diagnostic.finding.lock(),
        fingerprint: diagnostic.finding.fingerprint(),
        accepted: diagnostic.is_accepted,
    }
}

pub fn render(outcome: &Outcome) -> Document<'_> {
    let [findings, not_checked, notes] = [&outcome.findings, &outcome.not_checked, &outcome.notes]
        .map(|diagnostics| diagnostics.iter().map(json_finding).collect());
    let errors = outcome.errors.iter();
    let errors =
        errors.map(|error| JsonError { message: &error.message, file: error.file.as_deref(), line: error.line });
    Document {
        findings,
        not_checked,
        notes,
        errors: errors.collect(),
        assumptions: &outcome.assumptions,
        objects: outcome.objects,
    }
}
