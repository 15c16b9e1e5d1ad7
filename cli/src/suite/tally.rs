//! The findings and errors of a test suite's run.

use std::sync::Mutex;

use tokio::sync::watch;
use write_guard_history::Ending;
use write_guard_policy::finding::Finding;
use write_guard_policy::report::Words;
use write_guard_policy::rule::Rule;
use write_guard_policy::settings::Settings;
use write_guard_server::write::Write;

use super::mutex::locked;
use crate::diagnose;
use crate::error::Error;
use crate::output::writes::Writes;
use crate::output::{Diagnostic, Outcome, count};
use crate::recurring::{Recurring, Sighting, now};

/// All that was found in one write.
#[derive(Default)]
pub struct Verdict {
    /// Whether it counts as one more of the suite's writes.
    pub is_counted: bool,
    pub findings: Vec<Sighting>,
}

impl Verdict {
    /// `manager` is the writer's name as a field manager, if that is known.
    pub fn new(findings: Vec<Finding>, write: &Write<'_>, manager: Option<&str>) -> Self {
        let writer = match (manager, write.user()) {
            (Some(manager), "") => manager.into(),
            (Some(manager), user) => format!("{manager} (user {user})"),
            (None, user) => format!("user {user}"),
        };
        let sighting = |finding| {
            let (first, writer) = (now(), String::clone(&writer));
            let writes = Writes { writer, count: 1, first, last: first, request: None, objects: Vec::new() };
            Sighting::new(finding, [write.group, write.kind, write.namespace, write.name], writes)
        };
        Self { is_counted: false, findings: findings.into_iter().map(sighting).collect() }
    }

    /// The rules that have found something.
    pub fn rules(&self) -> Vec<&'static Rule> {
        self.findings.iter().map(|sighting| sighting.diagnostic.finding.rule()).collect()
    }

    /// Names the request that the findings are about.
    pub fn with_request(mut self, verb: &'static str, url: &str) -> Self {
        for writes in self.findings.iter_mut().filter_map(|sighting| sighting.diagnostic.writes.as_mut()) {
            writes.request = Some((verb, url.into()));
        }
        self
    }

    /// Adds the findings of `more`, which replace equal ones. A pruned field may show both in the last-applied
    /// annotation and in the server's warning.
    pub fn merge(&mut self, more: Self) {
        self.is_counted |= more.is_counted;
        self.findings.retain(|known| more.findings.iter().all(|other| other.key != known.key));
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
    findings: Recurring,
    writes: usize,
    /// Whether the suite has sent any write. Some never reach admission, and so are not among `writes`.
    has_written: bool,
    servers: usize,
    /// What the histories have dropped at their limits.
    dropped: Vec<Words>,
    errors: Vec<String>,
}

impl Tally {
    pub fn add(&self, verdict: Verdict) {
        let mut counts = locked(&self.counts);
        counts.writes += usize::from(verdict.is_counted);
        counts.findings.add_and_announce(verdict.findings);
    }

    /// Adds what the history of one API server has shown.
    pub fn add_history(&self, ending: Ending) {
        let mut counts = locked(&self.counts);
        counts.dropped.extend(ending.dropped);
        ending.incidents.into_iter().for_each(|incident| counts.findings.add(incident.into()));
    }

    pub fn note_write(&self) {
        locked(&self.counts).has_written = true;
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
        let Counts { findings, writes, has_written, servers, dropped, errors } =
            std::mem::take(&mut *locked(&self.counts));
        let on_servers = if servers > 1 { format!(" to {servers} API servers") } else { String::new() };
        let mut outcome = Outcome {
            checked: count(writes, "write") + &on_servers,
            objects: writes,
            errors: errors.into_iter().map(Error::general).collect(),
            ..Outcome::default()
        };
        outcome.extend(findings.into_diagnostics());
        outcome.extend(dropped.into_iter().filter_map(|words| diagnose::whole_run(&Settings::default(), words)));
        if writes == 0 && !has_written && outcome.errors.is_empty() {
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
