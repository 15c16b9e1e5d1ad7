//! Counts findings as the lines go by.

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashMap, HashSet};

use chrono::{DateTime, Utc};

use super::sighting::{Log, Sighting, Subject};

/// Keeps memory bounded where writers make up a new key for each write.
pub const MOST_SUBJECTS: usize = 100_000;

#[derive(Default)]
pub struct Tally {
    entries: HashMap<Subject, Entry>,
    pub lines: u64,
    /// Lines of either kind of log, with or without findings.
    pub known_lines: u64,
    pub lines_with_findings: u64,
    pub overlong_lines: u64,
    /// Lines that show a finding but cannot be read, as when they were cut short.
    pub damaged_lines: u64,
    /// Findings that came after [`MOST_SUBJECTS`] others.
    pub unranked: u64,
    /// The kinds of log that had findings.
    pub logs: BTreeSet<Log>,
}

#[derive(Default)]
pub struct Entry {
    pub count: u64,
    pub dry_runs: u64,
    pub actions: BTreeSet<String>,
    pub first: Option<DateTime<Utc>>,
    pub last: Option<DateTime<Utc>>,
    pub last_object: String,
    pub remedy: Option<String>,
}

impl Tally {
    pub fn add_overlong_line(&mut self) {
        self.lines += 1;
        self.overlong_lines += 1;
    }

    /// `None` is a line of neither log.
    pub fn add_line(&mut self, line: Option<(Log, Vec<Sighting>)>) {
        self.lines += 1;
        let Some((log, sightings)) = line else { return };
        self.known_lines += 1;
        if !sightings.is_empty() {
            self.lines_with_findings += 1;
            self.logs.insert(log);
        }
        // A line is one write, though several items of a list, or several registrations, give one subject.
        let mut counted = HashSet::new();
        for sighting in sightings {
            let is_repeat = !counted.insert(sighting.subject.clone());
            if self.entries.len() < MOST_SUBJECTS || self.entries.contains_key(&sighting.subject) {
                self.entries.entry(sighting.subject.clone()).or_default().add(sighting, is_repeat);
            } else if !is_repeat {
                self.unranked += 1;
            }
        }
    }

    /// The most frequent first.
    pub fn ranked(&self) -> Vec<(&Subject, &Entry)> {
        let mut ranked: Vec<_> = self.entries.iter().collect();
        ranked.sort_unstable_by_key(|(subject, entry)| (Reverse(entry.count), *subject));
        ranked
    }

    pub fn has_findings(&self) -> bool {
        self.entries.keys().any(|subject| subject.rule != "not-checked")
    }
}

impl Entry {
    fn add(&mut self, sighting: Sighting, is_repeat: bool) {
        self.actions.insert(sighting.action);
        if is_repeat {
            return;
        }
        self.count += 1;
        self.dry_runs += u64::from(sighting.is_dry_run);
        self.first = self.first.into_iter().chain(sighting.time).min();
        self.remedy = self.remedy.take().or(sighting.remedy);
        if sighting.time >= self.last {
            (self.last, self.last_object) = (sighting.time, sighting.object);
        }
    }
}
