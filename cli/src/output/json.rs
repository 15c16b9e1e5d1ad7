//! `--output json`.

use serde::Serialize;

use super::diagnostic::Diagnostic;
use super::outcome::{Outcome, UnitCounts};
use super::writes::{Writes, moment};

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
    #[serde(skip_serializing_if = "Option::is_none")]
    units: Option<UnitCounts>,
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
    unit: Option<&'o str>,
    #[serde(flatten)]
    writes: Option<JsonWrites<'o>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    lock: Option<&'o str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    fingerprint: Option<&'o str>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    accepted: bool,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct JsonWrites<'o> {
    writer: &'o str,
    count: usize,
    first: String,
    last: String,
    per_minute: Option<f64>,
    verb: Option<&'static str>,
    url: Option<&'o str>,
    objects: &'o [String],
}

#[derive(Serialize)]
struct JsonError<'o> {
    message: &'o str,
    file: Option<&'o str>,
    line: Option<usize>,
}

fn json_writes(writes: &Writes) -> JsonWrites<'_> {
    JsonWrites {
        writer: &writes.writer,
        count: writes.count,
        first: moment(writes.first),
        last: moment(writes.last),
        per_minute: writes.per_minute(),
        verb: writes.request.as_ref().map(|(verb, _)| *verb),
        url: writes.request.as_ref().map(|(_, url)| url.as_str()),
        objects: &writes.objects,
    }
}

fn json_finding(diagnostic: &Diagnostic) -> JsonFinding<'_> {
    let position = diagnostic.location.as_ref().map(|location| location.position());
    JsonFinding {
        rule: diagnostic.finding.rule().id,
        action: diagnostic.finding.action().id(),
        path: diagnostic.pointer(),
        message: diagnostic.message(),
        kind: &diagnostic.kind,
        namespace: &diagnostic.namespace,
        name: &diagnostic.name,
        line: position.as_ref().and_then(|position| position.line),
        column: position.as_ref().and_then(|position| position.column),
        file: position.map(|position| position.file),
        source: diagnostic.location.as_ref().and_then(|location| location.template.as_deref()),
        unit: diagnostic.unit.as_deref(),
        writes: diagnostic.writes.as_ref().map(json_writes),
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
        units: outcome.units,
    }
}
