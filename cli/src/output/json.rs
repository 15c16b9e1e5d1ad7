//! `--output json`.

use serde::Serialize;

use crate::run::{Outcome, Report};

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Document<'o> {
    findings: Vec<Entry<'o>>,
    not_checked: Vec<Entry<'o>>,
    objects: usize,
}

#[derive(Serialize)]
struct Entry<'o> {
    rule: &'static str,
    path: &'o str,
    message: String,
    kind: &'o str,
    namespace: &'o str,
    name: &'o str,
    file: &'o str,
    line: usize,
    column: usize,
}

fn entry(report: &Report) -> Entry<'_> {
    Entry {
        rule: report.remark.rule.id(),
        path: &report.remark.pointer,
        message: report.message(),
        kind: &report.kind,
        namespace: &report.namespace,
        name: &report.name,
        file: &report.file,
        line: report.place.line,
        column: report.place.column,
    }
}

pub fn render(outcome: &Outcome) -> Document<'_> {
    let [findings, not_checked] =
        [&outcome.findings, &outcome.not_checked].map(|reports| reports.iter().map(entry).collect());
    Document { findings, not_checked, objects: outcome.objects }
}
