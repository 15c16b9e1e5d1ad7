//! Counts a suite's findings, so that one that recurs on every retry is reported once.

use std::collections::BTreeMap;
use std::sync::Mutex;

use tokio::sync::watch;
use write_guard_policy::finding::Finding;
use write_guard_policy::settings::Settings;
use write_guard_server::write::Write;

use super::mutex::locked;
use crate::diagnose;
use crate::error::Error;
use crate::output::{Diagnostic, Outcome, Writes, count};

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
    /// The remedy of a `not-checked` finding, whose path seldom tells one cause from another. It is empty for other
    /// rules.
    cause: String,
}

/// All that was found in one write.
#[derive(Default)]
pub struct Verdict {
    /// Whether it counts as one more of the suite's writes.
    pub is_counted: bool,
    pub findings: Vec<(Key, Diagnostic)>,
}

impl Verdict {
    /// `manager` is the writer's name as a field manager, if that is known.
    pub fn new(findings: Vec<Finding>, write: &Write<'_>, manager: Option<&str>) -> Self {
        let writer = match (manager, write.user()) {
            (Some(manager), "") => manager.into(),
            (Some(manager), user) => format!("{manager} (user {user})"),
            (None, user) => format!("user {user}"),
        };
        let with_key = |finding: Finding| {
            let key = Key {
                rule: finding.rule().id,
                group: write.group.into(),
                kind: write.kind.into(),
                path: finding.path().to_string(),
                writer: String::clone(&writer),
                is_note: finding.is_note(),
                lock: finding.lock().map(String::from),
                cause: if finding.is_not_checked() { finding.remedy().into() } else { String::new() },
            };
            (key, Diagnostic::new(finding, write.kind, write.namespace, write.name))
        };
        Self { is_counted: false, findings: findings.into_iter().map(with_key).collect() }
    }

    /// Adds the findings of `more`, which replace equal ones. A pruned field may show both in the last-applied
    /// annotation and in the server's warning.
    pub fn merge(&mut self, more: Self) {
        self.is_counted |= more.is_counted;
        self.findings.retain(|(known, _)| more.findings.iter().all(|(other, _)| other != known));
        self.findings.extend(more.findings);
    }
}

/// The findings and errors of a whole run, shared by all of its servers.
#[derive(Default)]
pub struct Tally {
    counts: Mutex<Counts>,
    is_abandoned: watch::Sender<bool>,
}

#[derive(Default)]
struct Counts {
    /// For each finding, the diagnostic of the first write that had it, and the number of such writes.
    by_key: BTreeMap<Key, (Diagnostic, usize)>,
    writes: usize,
    servers: usize,
    errors: Vec<String>,
}

impl Tally {
    pub fn add(&self, verdict: Verdict) {
        let mut counts = locked(&self.counts);
        counts.writes += usize::from(verdict.is_counted);
        for (key, diagnostic) in verdict.findings {
            let (_, count) = counts.by_key.entry(key).or_insert((diagnostic, 0));
            *count += 1;
        }
    }

    pub fn add_server(&self) {
        locked(&self.counts).servers += 1;
    }

    /// How many API servers have been watched.
    pub fn servers(&self) -> usize {
        locked(&self.counts).servers
    }

    /// Records an error, unless the same one has been recorded already.
    pub fn fail(&self, message: String) {
        let errors = &mut locked(&self.counts).errors;
        if !errors.contains(&message) {
            errors.push(message);
        }
    }

    /// Records an error after which the suite cannot go on, and ends the run.
    pub fn abandon(&self, message: String) {
        self.fail(message);
        self.is_abandoned.send_replace(true);
    }

    /// Returns once the run has been abandoned.
    pub async fn abandoned(&self) {
        let _ = self.is_abandoned.subscribe().wait_for(|is_abandoned| *is_abandoned).await;
    }

    pub fn outcome(&self) -> Outcome {
        let Counts { by_key, writes, servers, errors } = std::mem::take(&mut *locked(&self.counts));
        let on_servers = if servers > 1 { format!(" to {servers} API servers") } else { String::new() };
        let mut outcome = Outcome {
            checked: count(writes, "write") + &on_servers,
            objects: writes,
            errors: errors.into_iter().map(Error::general).collect(),
            ..Outcome::default()
        };
        for (Key { writer, .. }, (diagnostic, count)) in by_key {
            outcome.extend([Diagnostic { writes: Some(Writes { writer, count }), ..diagnostic }]);
        }
        if writes == 0 && outcome.errors.is_empty() {
            outcome.extend(no_writes());
        }
        outcome
    }
}

/// Says that the suite wrote nothing. It uses the default settings, so that no setting can hide this.
fn no_writes() -> Option<Diagnostic> {
    let problem = "the suite made no write to a watched API server";
    let remedy = "It must use the KUBECONFIG or the TEST_ASSET_KUBE_APISERVER that it is given. A fake client reaches no server.";
    diagnose::whole_run(&Settings::default(), (problem.into(), remedy.into()))
}
