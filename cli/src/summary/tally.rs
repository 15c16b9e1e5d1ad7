//! Counts findings as the lines go by.

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashMap, HashSet};

use jiff::Timestamp;
use write_guard_history::{Ending, Incident, Role, Writer};
use write_guard_value::time::SECOND;

use super::logged::{Kind, Log, LoggedFinding, LoggedWrite, Place, Subject};
use crate::output::Diagnostic;
use crate::output::writes::moment;
use crate::recurring::Sighting;

/// The most subjects that are counted. It bounds memory when writers invent a new key for each write.
pub const MOST_SUBJECTS: usize = 100_000;
/// The most places that are listed for one subject.
const MOST_PLACES: usize = 20;

#[derive(Default)]
pub struct Tally {
    /// Findings from before this time are not counted.
    pub since: Option<Timestamp>,
    /// The lines that have only such findings.
    pub earlier_lines: u64,
    by_subject: HashMap<Subject, Occurrences>,
    pub lines: u64,
    /// Lines of either kind of log, with or without findings.
    pub known_lines: u64,
    pub lines_with_findings: u64,
    pub overlong_lines: u64,
    /// Lines that show a finding but cannot be read, as when they were cut short.
    pub damaged_lines: u64,
    /// The number of findings that were left out, because there were already [`MOST_SUBJECTS`] subjects.
    pub unranked: u64,
    /// The kinds of log that had findings.
    pub logs: BTreeSet<Log>,
    /// How many writes the history has had, and how many of them without their objects.
    pub writes: usize,
    pub valueless_writes: usize,
    /// What the history shows that may be sound or cannot be decided, as whole sentences.
    pub notes: Vec<String>,
}

#[derive(Default)]
pub struct Occurrences {
    pub count: u64,
    pub dry_runs: u64,
    pub actions: BTreeSet<String>,
    pub first: Option<Timestamp>,
    pub last: Option<Timestamp>,
    pub last_object: String,
    pub remedy: Option<String>,
    /// The first [`MOST_PLACES`] places that have been reported.
    pub places: BTreeSet<Place>,
    /// The deepest place that holds all that have been reported.
    pub common_place: Place,
    /// For a fault of the history, its words on the first object, and the writes to all objects.
    pub story: Option<Diagnostic>,
}

impl Tally {
    pub fn since(since: Option<Timestamp>) -> Self {
        Self { since, ..Self::default() }
    }

    pub fn add_overlong_line(&mut self) {
        self.lines += 1;
        self.overlong_lines += 1;
    }

    /// Counts a line and its findings. `None` stands for a line that belongs to neither kind of log.
    pub fn add_line(&mut self, line: Option<(Log, Vec<LoggedFinding>)>) {
        self.lines += 1;
        let Some((log, findings)) = line else { return };
        self.known_lines += 1;
        // The findings of a line share its time. One without a time may be recent, so it counts.
        if findings.first().and_then(|finding| finding.time).is_some_and(|time| Some(time) < self.since) {
            self.earlier_lines += 1;
            return;
        }
        if !findings.is_empty() {
            self.lines_with_findings += 1;
            self.logs.insert(log);
        }
        // A line is one write, so each subject counts once, even if several list items or registrations report it.
        let mut counted = HashSet::new();
        for finding in findings {
            let is_repeat = !counted.insert(finding.subject.clone());
            if self.by_subject.len() < MOST_SUBJECTS || self.by_subject.contains_key(&finding.subject) {
                let occurrences = self.by_subject.entry(finding.subject.clone()).or_default();
                occurrences.actions.insert(finding.action.clone());
                occurrences.add_place(&finding.place);
                if !is_repeat {
                    occurrences.add(finding);
                }
            } else if !is_repeat {
                self.unranked += 1;
            }
        }
    }

    pub fn add_history(&mut self, ending: Ending) {
        (self.writes, self.valueless_writes) = (ending.writes, ending.valueless_writes);
        self.notes.extend(ending.dropped.iter().map(|(problem, remedy)| format!("not-checked: {problem}. {remedy}")));
        for incident in ending.incidents {
            let finding = logged(&incident);
            let (count, last) = (incident.count as u64, Timestamp::from_second((incident.last / SECOND) as i64).ok());
            let diagnostic = Sighting::from(incident).diagnostic;
            if diagnostic.finding.is_note() || diagnostic.finding.is_not_checked() {
                self.notes.push(format!("{}: {}", finding.subject.rule, diagnostic.message()));
                continue;
            }
            let occurrences = self.by_subject.entry(finding.subject.clone()).or_default();
            occurrences.actions.insert(finding.action.clone());
            occurrences.add_place(&finding.place);
            occurrences.add(finding);
            // A deletion that stands still has no writes, and counts once.
            occurrences.count += count.saturating_sub(1);
            occurrences.last = occurrences.last.max(last);
            match occurrences.story.as_mut().and_then(|story| story.writes.as_mut()) {
                Some(writes) => diagnostic.writes.into_iter().for_each(|more| writes.add(more)),
                None => occurrences.story = Some(diagnostic),
            }
        }
    }

    /// Returns the subjects, with the gravest first, and among equally grave ones the most frequent.
    pub fn ranked(&self) -> Vec<(&Subject, &Occurrences)> {
        let mut ranked: Vec<_> = self.by_subject.iter().collect();
        ranked.sort_unstable_by_key(|(subject, seen)| (Gravity::of(subject, seen), Reverse(seen.count), *subject));
        ranked
    }

    pub fn has_findings(&self) -> bool {
        self.by_subject.keys().any(|subject| subject.rule != "not-checked")
    }
}

/// Describes a fault of the history like one of the policy's findings.
fn logged(incident: &Incident) -> LoggedFinding {
    let Incident { finding, group, kind, namespace, name, writers, .. } = incident;
    // An override is suggested for this user, who must therefore not be Kubernetes itself.
    let user = writers.iter().find(|writer| writer.role != Role::Kubernetes).map_or("", |writer| &writer.user);
    let kind = match kind.split_once('.') {
        Some((plural, _)) => Kind::OfResource { plural: plural.into(), group: group.clone() },
        None => Kind::Named(kind.clone()),
    };
    let write = LoggedWrite { user, kind, namespace, name, time: &moment(incident.first), is_dry_run: false };
    let mut logged = write.finding([finding.rule().id, finding.action().id(), "", &finding.shown_pointer()]);
    logged.subject.writers = writers.iter().map(Writer::describe).collect();
    LoggedFinding { remedy: Some(finding.remedy().into()), ..logged }
}

/// How much a finding matters, from most to least.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Gravity {
    /// The settings deny or repair it.
    Enforced,
    Warning,
    /// A CRD may lose data one day, but no write has lost any yet.
    CrdWarning,
    /// It has never been more than a dry run.
    DryRun,
    NotChecked,
}

impl Gravity {
    fn of(subject: &Subject, seen: &Occurrences) -> Self {
        match subject.rule.as_str() {
            "not-checked" => Self::NotChecked,
            _ if seen.dry_runs == seen.count => Self::DryRun,
            _ if seen.actions.iter().any(|action| action != "warn") => Self::Enforced,
            "lossy-crd" | "breaking-crd" => Self::CrdWarning,
            _ => Self::Warning,
        }
    }
}

impl Occurrences {
    fn add_place(&mut self, place: &Place) {
        if self.places.is_empty() {
            self.common_place = place.clone();
        }
        self.common_place.widen_to(place);
        if self.places.len() < MOST_PLACES && !self.places.contains(place) {
            self.places.insert(place.clone());
        }
    }

    fn add(&mut self, finding: LoggedFinding) {
        self.count += 1;
        self.dry_runs += u64::from(finding.is_dry_run);
        self.first = self.first.into_iter().chain(finding.time).min();
        self.remedy = self.remedy.take().or(finding.remedy);
        if finding.time >= self.last {
            self.last = finding.time;
            self.last_object = finding.object;
        }
    }
}
