//! What a run has found, before it takes a form.

use std::collections::HashMap;
use std::hash::Hash;

use write_guard_policy::internal::review::rule::NOT_CHECKED;
use write_guard_policy::internal::value::text::printable;

use super::Location;
use crate::input::Error;
use crate::remark::Remark;
use crate::verdict::FailOn;

/// A remark, with its object and its place. One on a whole file or run has no kind.
pub struct Report {
    pub remark: Remark,
    pub kind: String,
    pub namespace: String,
    pub name: String,
    pub location: Option<Location>,
    pub writes: Option<Writes>,
    /// A finding that the baseline has made a note.
    pub is_accepted: bool,
}

/// Who made the writes that a report stands for, and how many.
pub struct Writes {
    pub writer: String,
    pub count: usize,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Severity {
    /// A finding that fails the run.
    Error,
    /// Any other finding, and what was not checked.
    Warning,
    Note,
}

#[derive(Default)]
pub struct Outcome {
    pub findings: Vec<Report>,
    pub not_checked: Vec<Report>,
    pub notes: Vec<Report>,
    pub errors: Vec<Error>,
    /// What was taken for granted, in sentences.
    pub assumptions: Vec<String>,
    pub objects: usize,
    /// What was checked, in words: "3 objects in 1 file".
    pub checked: String,
    /// Documents that are not Kubernetes objects.
    pub skipped: usize,
    pub fail_on: FailOn,
}

pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

impl Report {
    pub fn new(remark: Remark, kind: &str, namespace: &str, name: &str) -> Self {
        let [kind, namespace, name] = [kind, namespace, name].map(String::from);
        Self { remark, kind, namespace, name, location: None, writes: None, is_accepted: false }
    }

    /// `None` for the writes of a test suite, of which one stands for many.
    pub fn fingerprint(&self) -> Option<String> {
        self.remark.fingerprint.filter(|_| self.writes.is_none()).map(|fingerprint| fingerprint.text(&self.kind))
    }

    /// The object and what will happen to it.
    pub(super) fn headline(&self) -> String {
        let name: Vec<_> =
            [&self.namespace, &self.name].into_iter().map(String::as_str).filter(|part| !part.is_empty()).collect();
        let object = format!("{} {}", self.kind, name.join("/"));
        let separator = if self.kind.is_empty() { "" } else { ": " };
        printable(&format!("{}{separator}{}", object.trim_end(), self.remark.problem))
    }

    /// The remedy's words, and the command that it ends in. No other line break survives: it may be the user's.
    pub(super) fn remedy(&self) -> (String, Option<String>) {
        match self.remark.remedy.rsplit_once('\n') {
            Some((words, command)) if command.trim_start().starts_with("kubectl ") => {
                (printable(words), Some(printable(command.trim_start())))
            }
            _ => (printable(&self.remark.remedy), None),
        }
    }

    pub(super) fn writes(&self) -> Option<String> {
        self.writes.as_ref().map(|writes| printable(&format!("{} by {}", count(writes.count, "write"), writes.writer)))
    }

    /// All of it on one line.
    pub(super) fn message(&self) -> String {
        let (remedy, command) = self.remedy();
        let writes = self.writes().map(|writes| format!(" ({writes})")).unwrap_or_default();
        let accepted = self.is_accepted.then(|| "Accepted by the baseline.".into());
        let sentences = [Some(format!("{}{writes}.", self.headline())), accepted, Some(remedy), command];
        sentences.into_iter().flatten().filter(|sentence| !sentence.is_empty()).collect::<Vec<_>>().join(" ")
    }
}

impl Outcome {
    pub fn failed(error: Error) -> Self {
        Self { errors: vec![error], checked: "nothing".into(), ..Self::default() }
    }

    pub fn add(&mut self, report: Report) {
        if report.remark.is_note {
            self.notes.push(report);
        } else if report.remark.rule == &NOT_CHECKED {
            self.not_checked.push(report);
        } else {
            self.findings.push(report);
        }
    }

    pub fn has_failing_finding(&self) -> bool {
        self.findings.iter().any(|finding| self.fail_on.covers(finding))
    }

    pub(super) fn findings(&self) -> impl Iterator<Item = (&Report, Severity)> {
        let severity = |finding| if self.fail_on.covers(finding) { Severity::Error } else { Severity::Warning };
        self.findings.iter().map(move |finding| (finding, severity(finding)))
    }

    /// All that is no finding.
    pub(super) fn others(&self) -> impl Iterator<Item = (&Report, Severity)> {
        let notes = self.notes.iter().map(|note| (note, Severity::Note));
        self.not_checked.iter().map(|report| (report, Severity::Warning)).chain(notes)
    }

    /// What was checked, and what was not.
    pub(super) fn summary(&self) -> String {
        let mut findings = count(self.findings.len(), "finding");
        if self.fail_on == FailOn::Deny && !self.findings.is_empty() {
            findings += &format!(
                " ({} with the action deny)",
                self.findings().filter(|(_, severity)| *severity == Severity::Error).count()
            );
        }
        let mut results = vec![findings, format!("{} not checked", self.not_checked.len())];
        results.extend((!self.notes.is_empty()).then(|| count(self.notes.len(), "note")));
        results.extend((self.skipped > 0).then(|| format!("{} skipped", count(self.skipped, "other document"))));
        results.extend((!self.errors.is_empty()).then(|| count(self.errors.len(), "error")));
        let assumptions: String = self.assumptions.iter().map(|sentence| printable(sentence) + "\n").collect();
        format!("{assumptions}Checked {}: {}.\n", self.checked, results.join(", "))
    }
}

/// Reports that are shown as one.
pub(super) struct Group<'o> {
    pub first: &'o Report,
    pub severity: Severity,
    pub rest: Vec<&'o Report>,
}

/// In the order of each group's first report.
pub(super) fn grouped<'o, K: Hash + Eq>(
    reports: impl Iterator<Item = (&'o Report, Severity)>,
    key: impl Fn(&'o Report) -> K,
) -> Vec<Group<'o>> {
    let (mut groups, mut indices) = (Vec::<Group<'o>>::new(), HashMap::new());
    for (report, severity) in reports {
        let index = *indices.entry((report.remark.rule.id, severity, key(report))).or_insert(groups.len());
        match groups.get_mut(index) {
            Some(group) => group.rest.push(report),
            None => groups.push(Group { first: report, severity, rest: Vec::new() }),
        }
    }
    groups
}

/// The same words about many objects or files are said once.
pub(super) fn same_words(report: &Report) -> (&str, &str, bool) {
    (&report.remark.problem, &report.remark.remedy, report.is_accepted)
}

impl Group<'_> {
    /// For a group of [`same_words`]: how many it stands for beside the first.
    pub fn likewise(&self) -> Option<String> {
        let noun = match self.first {
            Report { kind, .. } if kind.is_empty() => "more file",
            Report { remark, .. } if remark.pointer.is_empty() => "more object",
            _ => "more place",
        };
        (!self.rest.is_empty()).then(|| count(self.rest.len(), noun))
    }
}
