//! Turns findings into Kubewarden's response and the log lines.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use serde::Serialize;
use serde_json::value::{RawValue, to_raw_value};

use crate::finding::Finding;
use crate::report::Report;
use crate::rule::Action;
use crate::rules::{self, immutable_field};
use write_guard_server::write::{Operation, Write};
use write_guard_value::abridge;
use write_guard_value::text::{printable, shorten};

/// The API server cuts longer warnings, and drops those past 4,096 characters in all.
const WARNING_BYTES: usize = 256;
const MOST_WARNINGS: usize = 12;
const MOST_ANNOTATED: usize = 100;
/// Of a problem or a remedy, before it is fitted into a line.
const LONGEST_WORDS: usize = 4096;

/// Kubewarden's `ValidationResponse`. The SDK's own type would need a tree of the whole repaired object.
#[derive(Debug, Default, Serialize)]
pub struct Response {
    /// Whether the write may go on.
    pub accepted: bool,
    /// Why not; for the audit scanner, also what was found on a pass.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub message: Option<String>,
    /// The HTTP status of a denial.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub code: Option<u16>,
    /// The whole object, repaired.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub mutated_object: Option<Box<RawValue>>,
    /// `findings`, when there are any.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub audit_annotations: BTreeMap<&'static str, String>,
    /// For the writer.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<String>,
    /// One line for each rule that fired.
    #[serde(skip)]
    pub log: Vec<LogLine>,
}

/// What one rule found, for those whose clients show no warnings.
#[derive(Debug, Serialize)]
pub struct LogLine {
    /// The rule's id.
    pub rule: &'static str,
    /// The strongest action among its findings.
    pub action: &'static str,
    /// The object's kind.
    pub kind: String,
    /// Its namespace.
    pub namespace: String,
    /// Its name.
    pub name: String,
    /// The writer.
    pub user: String,
    /// JSON Pointers, joined by commas.
    pub paths: String,
    /// Whether the write was a dry run.
    #[serde(rename = "dryRun")]
    pub dry_run: bool,
    /// The first finding in words.
    pub message: String,
}

#[derive(Serialize)]
struct Annotated {
    rule: &'static str,
    path: String,
    action: &'static str,
}

impl Response {
    pub(crate) fn new(write: &Write<'_>, mut report: Report<'_, '_>) -> Self {
        if report.findings.is_empty() {
            return Self { accepted: true, ..Self::default() };
        }
        let total: usize = report.totals.iter().map(|total| total.count).sum();
        let denied = |rule| report.totals.iter().any(|total| total.rule == rule && total.action == Action::Deny);
        let denying: Vec<_> = rules::all().filter(|rule| denied(*rule)).collect();
        // Flux deletes and recreates on a 422 or its words, so only what the server would refuse anyway may have them.
        let code = (!denying.is_empty()).then_some(if denying == [&immutable_field::RULE] { 422 } else { 403 });
        let subject = format!("{} {}", shorten(report.kind, 40), shorten(write.name, 48));
        let line = |finding: &Finding, bytes| line(finding, subject.trim(), bytes, code == Some(403));

        let findings = most_important_first(std::mem::take(&mut report.findings));
        let shown = || findings.iter().filter(|finding| !finding.problem.is_empty()).take(MOST_WARNINGS);
        let mut warnings: Vec<String> = shown().map(|finding| line(finding, WARNING_BYTES)).collect();
        if total > warnings.len() {
            warnings.push(format!(
                "write-guard: {} more findings; the policy's log lists their paths",
                total - warnings.len()
            ));
        }
        let in_message = |finding: &&Finding| code.is_none() || finding.action == Action::Deny;
        let message = (code.is_some() || write.operation == Operation::Audit).then(|| {
            let lines: Vec<String> =
                shown().filter(in_message).map(|finding| line(finding, 4 * WARNING_BYTES)).collect();
            format!("{}{}", if code == Some(422) { "field is immutable: " } else { "" }, lines.join(" "))
        });
        let annotated: Vec<_> = (findings.iter().take(MOST_ANNOTATED))
            .map(|finding| Annotated {
                rule: finding.rule.id,
                path: finding.shown_pointer(),
                action: finding.action.id(),
            })
            .collect();
        let log_line = |rule| {
            let of_rule = || findings.iter().filter(move |finding| finding.rule == rule);
            let first = of_rule().next()?;
            let field = |text: &str| printable(&shorten(text, 512));
            Some(LogLine {
                rule: first.rule.id,
                action: first.action.id(),
                kind: field(report.kind),
                namespace: field(write.namespace),
                name: field(write.name),
                user: field(write.user()),
                paths: printable(
                    &of_rule().take(MOST_ANNOTATED).map(Finding::shown_pointer).collect::<Vec<_>>().join(","),
                ),
                dry_run: write.request.get("dryRun").is_true(),
                message: line(first, 4 * WARNING_BYTES),
            })
        };
        Self {
            accepted: code.is_none(),
            message,
            code,
            mutated_object: report.repaired.filter(|_| code.is_none()).and_then(|object| to_raw_value(&object).ok()),
            audit_annotations: BTreeMap::from([("findings", serde_json::to_string(&annotated).unwrap_or_default())]),
            warnings,
            log: rules::all().filter_map(log_line).collect(),
        }
    }
}

/// The first finding of each rule and action leads, so that no limit hides a rule altogether.
fn most_important_first(mut findings: Vec<Finding>) -> Vec<Finding> {
    let mut seen = Vec::new();
    let mut ranked: Vec<_> = (findings.drain(..))
        .map(|finding| {
            let is_repeat = seen.contains(&(finding.rule, finding.action));
            seen.extend((!is_repeat).then_some((finding.rule, finding.action)));
            ((is_repeat, Reverse(finding.action), rules::position(finding.rule)), finding)
        })
        .collect();
    ranked.sort_by_key(|entry| entry.0);
    ranked.into_iter().map(|entry| entry.1).collect()
}

/// One line of at most `bytes`. The remedy gives way first, but keeps enough to be of use.
fn line(finding: &Finding, subject: &str, bytes: usize, avoids_flux_cue: bool) -> String {
    let clean = |text: &str| {
        let text = printable(&shorten(text, LONGEST_WORDS));
        if avoids_flux_cue { without_flux_cue(&text) } else { text }
    };
    let subject = if subject.is_empty() { String::new() } else { format!("{}: ", shorten(&clean(subject), 90)) };
    let (head, problem) = (format!("{}: {subject}", finding.rule.id), clean(&finding.problem));
    let room = bytes.saturating_sub(head.len() + ". ".len());
    let remedy = abridge::sentences(&clean(&finding.remedy), room.saturating_sub(problem.len()).max(room * 2 / 5));
    let problem = abridge::clause(&problem, room.saturating_sub(remedy.len()));
    format!("{head}{problem}{} {remedy}", if problem.ends_with("...") { "" } else { "." }).trim_end().into()
}

fn without_flux_cue(text: &str) -> String {
    [("is immutable", "is unchangeable"), ("immutable field", "unchangeable field")].iter().fold(
        text.into(),
        |text: String, (cue, other)| {
            let (mut rest, mut result) = (text.as_str(), String::new());
            while let Some((before, after)) =
                rest.to_ascii_lowercase().find(cue).and_then(|at| rest.split_at_checked(at))
            {
                result.extend([before, other]);
                rest = after.get(cue.len()..).unwrap_or_default();
            }
            result + rest
        },
    )
}
