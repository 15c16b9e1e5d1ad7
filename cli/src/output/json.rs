//! `--output json`.

use serde::Serialize;

use super::outcome::{Outcome, Report};

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Document<'o> {
    findings: Vec<Entry<'o>>,
    not_checked: Vec<Entry<'o>>,
    notes: Vec<Entry<'o>>,
    errors: Vec<ErrorEntry<'o>>,
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    assumptions: &'o [String],
    objects: usize,
}

#[derive(Serialize)]
struct Entry<'o> {
    rule: &'static str,
    action: &'static str,
    path: &'o str,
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
    fingerprint: Option<String>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    accepted: bool,
}

#[derive(Serialize)]
struct ErrorEntry<'o> {
    message: &'o str,
    file: Option<&'o str>,
    line: Option<usize>,
}

fn entry(report: &Report) -> Entry<'_> {
    let position = report.location.as_ref().map(|location| location.position());
    Entry {
        rule: report.remark.rule.id,
        action: report.remark.action.id(),
        path: &report.remark.shown_pointer,
        message: report.message(),
        kind: &report.kind,
        namespace: &report.namespace,
        name: &report.name,
        line: position.as_ref().and_then(|position| position.line),
        column: position.as_ref().and_then(|position| position.column),
        file: position.map(|position| position.file),
        source: report.location.as_ref().and_then(|location| location.template.as_deref()),
        writer: report.writes.as_ref().map(|writes| writes.writer.as_str()),
        count: report.writes.as_ref().map(|writes| writes.count),
        fingerprint: report.fingerprint(),
        accepted: report.is_accepted,
    }
}

pub fn render(outcome: &Outcome) -> Document<'_> {
    let [findings, not_checked, notes] =
        [&outcome.findings, &outcome.not_checked, &outcome.notes].map(|reports| reports.iter().map(entry).collect());
    let errors = outcome.errors.iter();
    let errors =
        errors.map(|error| ErrorEntry { message: &error.message, file: error.file.as_deref(), line: error.line });
    Document {
        findings,
        not_checked,
        notes,
        errors: errors.collect(),
        assumptions: &outcome.assumptions,
        objects: outcome.objects,
    }
}
