//! The result of a command, before it is rendered in one of the output formats.

use std::collections::HashMap;
use std::hash::Hash;

use serde::Serialize;
use write_guard_policy::rule::Action;
use write_guard_value::text::printable;

use super::count::count;
use super::diagnostic::Diagnostic;
use crate::args::FailOn;
use crate::error::Error;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Severity {
    /// A finding that fails the run.
    Error,
    /// Any other finding, and what was not checked.
    Warning,
    Note,
}

/// What became of a repository's units.
#[derive(Clone, Copy, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct UnitCounts {
    pub judged: usize,
    pub unchanged: usize,
    /// Those that could not be rendered, whether that is an error or not.
    pub not_checked: usize,
}

#[derive(Default)]
pub struct Outcome {
    pub findings: Vec<Diagnostic>,
    pub not_checked: Vec<Diagnostic>,
    pub notes: Vec<Diagnostic>,
    pub errors: Vec<Error>,
    /// What the command had to assume, as whole sentences.
    pub assumptions: Vec<String>,
    pub objects: usize,
    /// What was checked, in words: "3 objects in 1 file".
    pub checked: String,
    /// The number of documents that are not Kubernetes objects.
    pub skipped: usize,
    pub fail_on: FailOn,
    /// `None` unless a repository was searched for units.
    pub units: Option<UnitCounts>,
}

impl Outcome {
    pub fn failed(error: Error) -> Self {
        Self { errors: vec![error], checked: "nothing".into(), ..Self::default() }
    }

    /// Sorts diagnostics into findings, notes and what was not checked.
    pub fn extend(&mut self, diagnostics: impl IntoIterator<Item = Diagnostic>) {
        for diagnostic in diagnostics {
            if diagnostic.finding.is_note() || diagnostic.caveat.is_some() {
                self.notes.push(diagnostic);
            } else if diagnostic.finding.is_not_checked() {
                self.not_checked.push(diagnostic);
            } else {
                self.findings.push(diagnostic);
            }
        }
    }

    fn fails_for(&self, diagnostic: &Diagnostic) -> bool {
        self.fail_on == FailOn::Any || diagnostic.finding.action() == Action::Deny
    }

    pub fn has_failing_finding(&self) -> bool {
        self.findings.iter().any(|finding| self.fails_for(finding))
    }

    pub(super) fn findings(&self) -> impl Iterator<Item = (&Diagnostic, Severity)> {
        let severity = |finding| if self.fails_for(finding) { Severity::Error } else { Severity::Warning };
        self.findings.iter().map(move |finding| (finding, severity(finding)))
    }

    /// The diagnostics that cannot fail the run: what was not checked, and then the notes.
    pub(super) fn others(&self) -> impl Iterator<Item = (&Diagnostic, Severity)> {
        let notes = self.notes.iter().map(|note| (note, Severity::Note));
        self.not_checked.iter().map(|diagnostic| (diagnostic, Severity::Warning)).chain(notes)
    }

    /// The last lines of a report: the assumptions, what was checked, and how much was found.
    pub(super) fn summary(&self) -> String {
        let mut findings = count(self.findings.len(), "finding");
        if self.fail_on == FailOn::Deny && !self.findings.is_empty() {
            let denied = self.findings.iter().filter(|finding| self.fails_for(finding)).count();
            findings += &format!(" ({denied} with the action deny)");
        }
        let mut results = vec![findings, format!("{} not checked", self.not_checked.len())];
        results.extend((!self.notes.is_empty()).then(|| count(self.notes.len(), "note")));
        results.extend((self.skipped > 0).then(|| format!("{} skipped", count(self.skipped, "other document"))));
        results.extend((!self.errors.is_empty()).then(|| count(self.errors.len(), "error")));
        let assumptions: String = self.assumptions.iter().map(|sentence| printable(sentence) + "\n").collect();
        let units = self.units.map(|UnitCounts { judged, unchanged, not_checked }| {
            format!("Units: {judged} judged, {unchanged} unchanged, {not_checked} not checked.\n")
        });
        format!("{assumptions}Checked {}: {}.\n{}", self.checked, results.join(", "), units.unwrap_or_default())
    }
}

/// Diagnostics that are shown as one.
pub(super) struct Group<'o> {
    pub first: &'o Diagnostic,
    pub severity: Severity,
    pub rest: Vec<&'o Diagnostic>,
}

/// Groups the diagnostics that have the same rule, severity and key. Groups are in the order of their first members.
pub(super) fn grouped<'o, K: Hash + Eq>(
    diagnostics: impl Iterator<Item = (&'o Diagnostic, Severity)>,
    key: impl Fn(&'o Diagnostic) -> K,
) -> Vec<Group<'o>> {
    let mut groups = Vec::<Group<'o>>::new();
    let mut indices = HashMap::new();
    for (diagnostic, severity) in diagnostics {
        let index = *indices.entry((diagnostic.finding.rule().id, severity, key(diagnostic))).or_insert(groups.len());
        match groups.get_mut(index) {
            Some(group) => group.rest.push(diagnostic),
            None => groups.push(Group { first: diagnostic, severity, rest: Vec::new() }),
        }
    }
    groups
}

/// A key for [`grouped`], so that a message that is the same for many objects or files is shown once.
pub(super) fn same_words(diagnostic: &Diagnostic) -> (&str, &str, bool) {
    (diagnostic.finding.problem(), diagnostic.finding.remedy(), diagnostic.is_accepted)
}

impl Group<'_> {
    /// Counts the members after the first, as in "3 more objects". Returns `None` if there are none.
    pub fn describe_rest(&self) -> Option<String> {
        let noun = if self.first.kind.is_empty() {
            "more file"
        } else if self.first.is_about_whole_object() {
            "more object"
        } else {
            "more place"
        };
        (!self.rest.is_empty()).then(|| count(self.rest.len(), noun))
    }
}
