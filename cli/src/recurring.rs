//! Counts the findings of `run` and `watch`, so that one that recurs is reported once, and prints each as it happens.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::io::Write as _;

use write_guard_history::{Incident, News, Writer};
use write_guard_policy::finding::Finding;
use write_guard_value::text::printable;
use write_guard_value::time::Nanos;
use write_guard_value::url::without_passwords;

use crate::output::Diagnostic;
use crate::output::writes::{Writes, moment};

/// For how many objects one finding is printed as it happens.
const MOST_ANNOUNCED: usize = 5;

/// What makes two findings count as the same.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct Key {
    rule: &'static str,
    group: String,
    kind: String,
    path: String,
    writer: String,
    is_note: bool,
    lock: Option<String>,
    /// The remedy, for a finding whose path does not tell one cause from another.
    cause: String,
}

/// A finding on one object, with the writes behind it.
pub struct Sighting {
    pub key: Key,
    pub diagnostic: Diagnostic,
}

impl Sighting {
    /// `object` is the group, kind, namespace and name. `writes` need not name the object.
    pub fn new(finding: Finding, [group, kind, namespace, name]: [&str; 4], writes: Writes) -> Self {
        let is_vague = finding.is_not_checked() || finding.path().0.is_empty();
        let key = Key {
            rule: finding.rule().id,
            group: group.into(),
            kind: kind.into(),
            path: finding.path().to_string(),
            writer: writes.writer.clone(),
            is_note: finding.is_note(),
            lock: finding.lock().map(String::from),
            cause: if is_vague { finding.remedy().into() } else { String::new() },
        };
        let diagnostic = Diagnostic::new(finding, kind, namespace, name);
        let writes = Some(Writes { objects: vec![diagnostic.object()], ..writes });
        Self { key, diagnostic: Diagnostic { writes, ..diagnostic } }
    }
}

impl From<Incident> for Sighting {
    fn from(incident: Incident) -> Self {
        let Incident { finding, group, kind, namespace, name, writers, request, count, first, last } = incident;
        let writer = writers.iter().map(Writer::describe).collect::<Vec<_>>().join(" and ");
        let writes = Writes { writer, count, first, last, request, objects: Vec::new() };
        let mut sighting = Self::new(finding, [&group, &kind, &namespace, &name], writes);
        // Each dependent has an owner of its own, and the fault is the same.
        if let Some((references, _)) = sighting.key.path.split_once("ownerReferences[") {
            sighting.key.path = format!("{references}ownerReferences");
            sighting.key.cause = sighting.diagnostic.finding.remedy().into();
        }
        sighting
    }
}

/// The findings so far. Each has the words of its first object.
#[derive(Default)]
pub struct Recurring(BTreeMap<Key, Diagnostic>);

impl Recurring {
    /// Counts in the findings of one write. For each rule it prints the first that is new for its object.
    pub fn add_and_announce(&mut self, sightings: impl IntoIterator<Item = Sighting>) {
        let mut announced = Vec::new();
        for sighting in sightings {
            let named = self.0.get(&sighting.key).and_then(|known| known.writes.as_ref()).map(|writes| &writes.objects);
            let is_new =
                |named: &Vec<String>| named.len() < MOST_ANNOUNCED && !named.contains(&sighting.diagnostic.object());
            if named.is_none_or(is_new) && !announced.contains(&sighting.key.rule) {
                announced.push(sighting.key.rule);
                announce(&sighting.diagnostic);
            }
            self.add(sighting);
        }
    }

    pub fn add(&mut self, Sighting { key, diagnostic }: Sighting) {
        let known = match self.0.entry(key) {
            Entry::Vacant(place) => {
                place.insert(diagnostic);
                return;
            }
            Entry::Occupied(known) => known.into_mut(),
        };
        if let Some((known, more)) = known.writes.as_mut().zip(diagnostic.writes) {
            known.add(more);
        }
    }

    /// Prints a history's news. The history itself keeps their counts, so these only hold back the repeats.
    pub fn announce_news(&mut self, news: Vec<News>) {
        for news in news {
            match news {
                News::Found(incident) => self.add_and_announce([incident.into()]),
                News::Withdrawn(incident) => {
                    let Sighting { key, diagnostic } = incident.into();
                    let writes = self.0.get(&key).and_then(|known| known.writes.as_ref());
                    let announced = writes.into_iter().flat_map(|writes| writes.objects.iter().take(MOST_ANNOUNCED));
                    if announced.clone().any(|object| *object == diagnostic.object()) && is_announced(&diagnostic) {
                        let (rule, kind, object) = (key.rule, &key.kind, diagnostic.object());
                        say(now(), &format!("{rule}: {kind} {object}: that has ended well, and is withdrawn."));
                    }
                }
            }
        }
    }

    pub fn into_diagnostics(self) -> impl Iterator<Item = Diagnostic> {
        self.0.into_values()
    }
}

fn is_announced(diagnostic: &Diagnostic) -> bool {
    !diagnostic.finding.is_not_checked() && !diagnostic.finding.is_note()
}

fn announce(diagnostic: &Diagnostic) {
    if let Some(writes) = diagnostic.writes.as_ref().filter(|_| is_announced(diagnostic)) {
        let request = writes.request.as_ref().map(|(verb, url)| format!("{verb} {url}: ")).unwrap_or_default();
        say(writes.last, &format!("{request}{}: {}", diagnostic.finding.rule().id, diagnostic.message()));
    }
}

/// Prints one line to standard error, in one piece, so that a suite's output cannot break into it.
pub fn say(time: Nanos, words: &str) {
    let line = format!("write-guard: {} {}\n", moment(time), printable(&without_passwords(words.into())));
    let _ = std::io::stderr().write_all(line.as_bytes());
}

pub fn now() -> Nanos {
    jiff::Timestamp::now().as_nanosecond()
}
