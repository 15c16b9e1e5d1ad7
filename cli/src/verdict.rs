//! What fails a run: `--baseline`, `--fail-on` and `--strict`.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use clap::ValueEnum;
use serde::Deserialize;
use write_guard_policy::internal::review::rule::Action;

use crate::input::{self, Error};
use crate::output::{Outcome, Report};

#[derive(clap::Args)]
pub struct VerdictArgs {
    /// An earlier JSON report, whose findings become notes
    #[arg(long, value_name = "FILE")]
    pub baseline: Option<PathBuf>,
    /// Which findings fail the run
    #[arg(long, value_enum, default_value_t = FailOn::Any, value_name = "WHICH")]
    pub fail_on: FailOn,
    /// Make anything that was not checked an error
    #[arg(long)]
    pub strict: bool,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, ValueEnum)]
pub enum FailOn {
    /// Every finding
    #[default]
    #[value(alias = "warn")]
    Any,
    /// Those whose action in the settings is deny
    Deny,
}

impl FailOn {
    pub fn covers(self, finding: &Report) -> bool {
        self == Self::Any || finding.remark.action == Action::Deny
    }
}

impl VerdictArgs {
    pub fn apply(&self, outcome: &mut Outcome) {
        outcome.fail_on = self.fail_on;
        match self.baseline.as_deref().map(read_baseline) {
            Some(Ok(accepted)) => accept(outcome, &accepted),
            Some(Err(error)) => outcome.errors.push(error),
            None => {}
        }
        if self.strict && !outcome.not_checked.is_empty() {
            let count = outcome.not_checked.len();
            outcome.errors.push(Error::general(format!("{count} not checked, and --strict is set")));
        }
    }
}

/// What makes two findings the same. Files, lines and words come and go.
#[derive(Deserialize, PartialEq, Eq, Hash)]
struct Identity {
    rule: String,
    kind: String,
    #[serde(default)]
    namespace: String,
    name: String,
    path: String,
}

#[derive(Deserialize)]
struct Baseline {
    findings: Vec<Identity>,
    #[serde(default)]
    notes: Vec<Note>,
}

#[derive(Deserialize)]
struct Note {
    #[serde(flatten)]
    identity: Identity,
    #[serde(default)]
    accepted: bool,
}

/// A report that was itself made with a baseline keeps what that one accepted.
fn read_baseline(path: &Path) -> Result<HashSet<Identity>, Error> {
    // The parser's own words could quote a value, if a manifest is given by mistake.
    let message = "it is no report of write-guard: make one with --output json";
    let baseline: Baseline = serde_json::from_value(input::read_single(path)?)
        .map_err(|_| Error::in_file(&input::files::name(path), None, message.into()))?;
    let accepted = baseline.notes.into_iter().filter(|note| note.accepted).map(|note| note.identity);
    Ok(baseline.findings.into_iter().chain(accepted).collect())
}

fn accept(outcome: &mut Outcome, accepted: &HashSet<Identity>) {
    let is_accepted = |report: &mut Report| {
        accepted.contains(&Identity {
            rule: report.remark.rule.id.into(),
            kind: report.kind.clone(),
            namespace: report.namespace.clone(),
            name: report.name.clone(),
            path: report.remark.pointer.clone(),
        })
    };
    let findings = outcome.findings.extract_if(.., is_accepted);
    outcome.notes.extend(findings.map(|report| Report { is_accepted: true, ..report }));
}
