//! Keeps account of all that a watch has not seen, so that it never passes for a quiet cluster.

use std::collections::{BTreeMap, BTreeSet};

use write_guard_policy::report::Words;
use write_guard_value::time::Nanos;

use crate::output::count;
use crate::output::writes::moment;
use crate::recurring::say;

/// The most kinds that a message names.
const MOST_NAMED: usize = 5;

/// Some interruptions, taken together.
struct Past {
    subjects: BTreeSet<String>,
    first: Nanos,
    last: Nanos,
    cause: String,
}

impl Past {
    fn add(past: &mut Option<Self>, subject: String, (first, cause): (Nanos, String), last: Nanos) {
        let past = past.get_or_insert(Self { subjects: BTreeSet::new(), first, last, cause });
        past.subjects.insert(subject);
        (past.first, past.last) = (past.first.min(first), past.last.max(last));
    }

    fn words(&self) -> String {
        let (first, last) = (moment(self.first), moment(self.last));
        format!("between {first} and {last} the watch of {} was interrupted ({})", listed(&self.subjects), self.cause)
    }
}

/// A subject is a resource, or the cluster as a whole.
#[derive(Default)]
pub struct Gaps {
    /// Since when each subject has been interrupted, and why.
    open: BTreeMap<String, (Nanos, String)>,
    harmless: Option<Past>,
    lossy: Option<Past>,
    missed_objects: usize,
    /// The permissions that the user lacks.
    forbidden: BTreeSet<String>,
    /// Why some groups have never told their kinds.
    pub undiscovered: Vec<String>,
}

impl Gaps {
    pub fn open(&mut self, subject: String, cause: String, now: Nanos) {
        if self.open.is_empty() {
            say(now, &format!("the watch of {subject} is interrupted: {cause}"));
        }
        self.open.entry(subject).or_insert((now, cause));
    }

    /// Ends a subject's interruption, during which this many objects have changed unseen.
    pub fn close(&mut self, subject: String, missed_objects: usize, now: Nanos) {
        let Some(interruption) = self.open.remove(&subject) else { return };
        self.missed_objects += missed_objects;
        Past::add(if missed_objects > 0 { &mut self.lossy } else { &mut self.harmless }, subject, interruption, now);
        if self.open.is_empty() {
            say(now, "the watch is in step again");
        }
    }

    pub fn forbid(&mut self, permission: String, now: Nanos) {
        if self.forbidden.len() < MOST_NAMED {
            say(now, &format!("this user may not {permission}"));
        }
        self.forbidden.insert(permission);
    }

    /// Says what was not read.
    pub fn errors(&self, now: Nanos) -> Vec<String> {
        let mut still_open = None;
        for (subject, interruption) in &self.open {
            Past::add(&mut still_open, subject.clone(), interruption.clone(), now);
        }
        let forbidden = (!self.forbidden.is_empty()).then(|| {
            format!(
                "some kinds were not watched, as this user may not {}. Grant list and watch on them, or leave them out \
                 with --kinds or --exclude-kinds.",
                listed(&self.forbidden)
            )
        });
        let lossy = self.lossy.as_ref().map(|past| {
            format!("{}, and the changes to {} were not seen.", past.words(), count(self.missed_objects, "object"))
        });
        let undiscovered = self.undiscovered.iter().map(|cause| format!("some kinds are not known, as {cause}."));
        let still_open = still_open.map(|past| format!("{}, and it did not resume.", past.words()));
        [forbidden, still_open, lossy].into_iter().flatten().chain(undiscovered).collect()
    }

    /// Says which interruptions have left every stored object as it was.
    pub fn not_checked(&self) -> Option<Words> {
        let problem =
            format!("{}, so a fault that came and went meanwhile may be missing", self.harmless.as_ref()?.words());
        Some((problem, "Watch again.".into()))
    }
}

fn listed(names: &BTreeSet<String>) -> String {
    let named = names.iter().take(MOST_NAMED).map(String::as_str).collect::<Vec<_>>().join(", ");
    match names.len().saturating_sub(MOST_NAMED) {
        0 => named,
        more => format!("{named} and {more} more"),
    }
}
