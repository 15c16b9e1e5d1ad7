//! Turns findings into Kubewarden's response and the log lines.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use serde::Serialize;
use serde_json::value::{RawValue, to_raw_value};
use write_guard_server::write::{Operation, Write};
use write_guard_value::text::{printable, shorten};

use super::wording::{Denial, Wording};
use crate::finding::Finding;
use crate::report::Report;
use crate::rule::{Action, Rule};
use crate::rules;

/// The API server cuts longer warnings, and drops those past 4,096 characters in all.
const WARNING_BYTES: usize = 256;
/// A denial's message, and the log, have room for longer lines.
const MESSAGE_BYTES: usize = 4 * WARNING_BYTES;
const MOST_WARNINGS: usize = 12;
const MOST_ANNOTATED: usize = 100;

/// Kubewarden's `ValidationResponse`. The SDK's own type would need a tree of the whole repaired object.
#[derive(Debug, Default, Serialize)]
pub struct Response {
    /// Whether the write may go on.
    pub accepted: bool,
    /// Why the write is denied. The audit scanner also gets the findings here if it is accepted.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub message: Option<String>,
    /// The HTTP status of a denial.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub code: Option<u16>,
    /// The whole object, repaired.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub mutated_object: Option<Box<RawValue>>,
    /// The annotation `findings`, if there are any.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub audit_annotations: BTreeMap<&'static str, String>,
    /// The warnings that the writer's client shows.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<String>,
    /// One line for each rule that fired.
    #[serde(skip)]
    pub log: Vec<LogLine>,
}

/// What one rule found. It goes to the policy server's log, because many clients show no warnings.
#[derive(Debug, Serialize)]
pub struct LogLine {
    /// The rule's id.
    pub rule: &'static str,
    /// The strongest action among its findings.
    pub action: &'static str,
    /// The object's kind.
    pub kind: String,
    /// The object's namespace.
    pub namespace: String,
    /// The object's name.
    pub name: String,
    /// The writer's user name.
    pub user: String,
    /// The findings' paths as JSON Pointers, joined by commas.
    pub paths: String,
    /// The names of the locks behind the findings, each once, joined by commas.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub locks: String,
    /// Whether the write was a dry run.
    #[serde(rename = "dryRun")]
    pub dry_run: bool,
    /// The first finding in words.
    pub message: String,
}

impl Response {
    pub(crate) fn new(write: &Write<'_>, report: Report<'_, '_>) -> Self {
        if report.findings.is_empty() {
            return Self { accepted: true, ..Self::default() };
        }
        let denial = Denial::of(&report);
        let wording = Wording::new(report.kind, write.name, denial, &report.totals);
        let findings = most_important_first(report.findings);

        let shown = one_for_each_cause(&findings);
        let mut warnings: Vec<String> = shown.iter().map(|finding| wording.line(finding, WARNING_BYTES, "")).collect();
        let total: usize = report.totals.iter().map(|total| total.count).sum();
        let more = total.saturating_sub(shown.iter().map(|finding| 1 + wording.others_like(finding)).sum());
        if more > 0 {
            warnings.push(format!("write-guard: {more} more findings; the policy's log lists their paths"));
        }
        let message = (denial.is_some() || write.operation == Operation::Audit).then(|| {
            let causes = shown.iter().filter(|finding| denial.is_none() || finding.action == Action::Deny);
            // Clients look for these words, as the server's own refusal has them.
            let ending = if denial == Some(Denial::Immutable) { ", as that field is immutable" } else { "" };
            causes.map(|finding| wording.line(finding, MESSAGE_BYTES, ending)).collect::<Vec<_>>().join(" ")
        });
        Self {
            accepted: denial.is_none(),
            message,
            code: denial.map(Denial::code),
            mutated_object: report.repaired.filter(|_| denial.is_none()).and_then(|object| to_raw_value(&object).ok()),
            audit_annotations: BTreeMap::from([("findings", annotation(&findings))]),
            warnings,
            log: rules::all().filter_map(|rule| LogLine::new(rule, &findings, write, report.kind, &wording)).collect(),
        }
    }
}

impl LogLine {
    /// Returns `None` if the rule has found nothing.
    fn new(rule: &Rule, findings: &[Finding], write: &Write<'_>, kind: &str, wording: &Wording<'_>) -> Option<Self> {
        let of_rule = || findings.iter().filter(|finding| finding.rule == rule);
        let first = of_rule().next()?;
        let field = |text: &str| printable(&shorten(text, 512));
        let paths: Vec<_> = of_rule().take(MOST_ANNOTATED).map(Finding::shown_pointer).collect();
        let mut locks: Vec<_> = of_rule().take(MOST_ANNOTATED).filter_map(Finding::lock).collect();
        locks.sort();
        locks.dedup();
        Some(Self {
            rule: rule.id,
            action: first.action.id(),
            kind: field(kind),
            namespace: field(write.namespace),
            name: field(write.name),
            user: field(write.user()),
            paths: printable(&paths.join(",")),
            locks: locks.join(","),
            dry_run: write.request.get("dryRun").is_true(),
            message: wording.line(first, MESSAGE_BYTES, ""),
        })
    }
}

/// The value of the audit annotation `findings`.
fn annotation(findings: &[Finding]) -> String {
    #[derive(Serialize)]
    struct Annotated<'f> {
        rule: &'static str,
        path: String,
        action: &'static str,
        #[serde(skip_serializing_if = "Option::is_none")]
        lock: Option<&'f str>,
    }
    let annotated = findings.iter().take(MOST_ANNOTATED).map(|finding| Annotated {
        rule: finding.rule.id,
        path: finding.shown_pointer(),
        action: finding.action.id(),
        lock: finding.lock(),
    });
    serde_json::to_string(&annotated.collect::<Vec<_>>()).unwrap_or_default()
}

/// Puts the first finding of each rule and action before all others, so that no limit hides a rule altogether.
fn most_important_first(findings: Vec<Finding>) -> Vec<Finding> {
    let mut seen = Vec::new();
    let mut ranked = Vec::with_capacity(findings.len());
    for finding in findings {
        let is_repeat = seen.contains(&(finding.rule, finding.action));
        if !is_repeat {
            seen.push((finding.rule, finding.action));
        }
        ranked.push(((is_repeat, Reverse(finding.action), rules::position(finding.rule)), finding));
    }
    ranked.sort_by_key(|(rank, _)| *rank);
    ranked.into_iter().map(|(_, finding)| finding).collect()
}

/// The findings that get a warning of their own.
fn one_for_each_cause(findings: &[Finding]) -> Vec<&Finding> {
    let mut shown: Vec<&Finding> = Vec::new();
    for finding in findings.iter().filter(|finding| !finding.problem.is_empty()) {
        let is_alike =
            |other: &&Finding| (other.rule, other.action, other.cause) == (finding.rule, finding.action, finding.cause);
        if shown.len() < MOST_WARNINGS && (finding.cause.is_empty() || !shown.iter().any(is_alike)) {
            shown.push(finding);
        }
    }
    shown
}
