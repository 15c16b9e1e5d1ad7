//! Counts what was found, so that a refusal that is retried for ever is one entry.

use std::collections::BTreeMap;
use std::sync::Mutex;

use tokio::sync::watch;
use write_guard_policy::internal::review::findings::{Evidence, Finding};
use write_guard_policy::internal::review::rule::{Action, NOT_CHECKED};
use write_guard_policy::internal::server::write::Write;
use write_guard_policy::internal::value::path::Path;

use super::locked;
use crate::input::Error;
use crate::output::{Outcome, Report, Writes, count};
use crate::remark::Remark;

/// What makes two sightings the same.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Key {
    rule: &'static str,
    group: String,
    kind: String,
    path: String,
    writer: String,
    is_note: bool,
    /// For `not-checked`, whose path seldom tells one cause from another.
    cause: String,
}

/// One finding in one write.
pub struct Sighting {
    key: Key,
    report: Report,
}

impl Sighting {
    pub fn new<'a>(finding: Finding<'a>, write: &Write<'a>, manager: Option<&str>) -> Self {
        let writer = match (manager, write.user()) {
            (Some(manager), "") => manager.into(),
            (Some(manager), user) => format!("{manager} (user {user})"),
            (None, user) => format!("user {user}"),
        };
        let key = Key {
            rule: finding.rule.id,
            group: write.group.into(),
            kind: write.kind.into(),
            path: finding.path.to_string(),
            writer,
            is_note: finding.is_note,
            cause: if finding.rule == &NOT_CHECKED { finding.remedy.clone() } else { String::new() },
        };
        Self {
            key,
            report: Report::new(Remark::new(finding, &Path::default()), write.kind, write.namespace, write.name),
        }
    }
}

/// All that was found in one write.
#[derive(Default)]
pub struct Verdict {
    /// It is one more write of the suite's.
    pub is_counted: bool,
    pub sightings: Vec<Sighting>,
}

impl Verdict {
    /// A pruned field may show both in the last-applied annotation and in the server's warning.
    pub fn merge(&mut self, more: Self) {
        self.is_counted |= more.is_counted;
        self.sightings.retain(|known| more.sightings.iter().all(|other| other.key != known.key));
        self.sightings.extend(more.sightings);
    }
}

#[derive(Default)]
pub struct Tally {
    counts: Mutex<Counts>,
    is_abandoned: watch::Sender<bool>,
}

#[derive(Default)]
struct Counts {
    /// The first write's report stands for all.
    entries: BTreeMap<Key, (Report, usize)>,
    writes: usize,
    servers: usize,
    errors: Vec<String>,
}

impl Tally {
    pub fn add(&self, verdict: Verdict) {
        let mut counts = locked(&self.counts);
        counts.writes += usize::from(verdict.is_counted);
        for Sighting { key, report } in verdict.sightings {
            counts.entries.entry(key).or_insert((report, 0)).1 += 1;
        }
    }

    pub fn add_server(&self) {
        locked(&self.counts).servers += 1;
    }

    /// How many API servers have been watched.
    pub fn servers(&self) -> usize {
        locked(&self.counts).servers
    }

    pub fn fail(&self, message: String) {
        let errors = &mut locked(&self.counts).errors;
        if !errors.contains(&message) {
            errors.push(message);
        }
    }

    /// For a failure after which the suite cannot go on.
    pub fn abandon(&self, message: String) {
        self.fail(message);
        self.is_abandoned.send_replace(true);
    }

    /// Returns once the run has been abandoned.
    pub async fn abandoned(&self) {
        let _ = self.is_abandoned.subscribe().wait_for(|is_abandoned| *is_abandoned).await;
    }

    pub fn outcome(&self) -> Outcome {
        let Counts { entries, writes, servers, errors } = std::mem::take(&mut *locked(&self.counts));
        let on_servers = if servers > 1 { format!(" to {servers} API servers") } else { String::new() };
        let mut outcome = Outcome {
            checked: count(writes, "write") + &on_servers,
            objects: writes,
            errors: errors.into_iter().map(Error::general).collect(),
            ..Outcome::default()
        };
        for (Key { writer, .. }, (report, count)) in entries {
            outcome.add(Report { writes: Some(Writes { writer, count }), ..report });
        }
        if writes == 0 && outcome.errors.is_empty() {
            outcome.add(no_writes());
        }
        outcome
    }
}

fn no_writes() -> Report {
    let finding = Finding {
        rule: &NOT_CHECKED,
        action: Action::Warn,
        path: Path::default(),
        problem: "the suite made no write to a watched API server".into(),
        remedy: "It must use the KUBECONFIG or the TEST_ASSET_KUBE_APISERVER that it is given. A fake client reaches no server.".into(),
        is_note: false,
        evidence: Evidence::None,
    };
    Report::new(Remark::new(finding, &Path::default()), "", "", "")
}
