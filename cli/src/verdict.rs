//! What fails a run: `--baseline`, `--fail-on` and `--strict`.

use std::path::PathBuf;

use clap::ValueEnum;
use write_guard_policy::internal::review::rule::Action;

use crate::baseline::Baseline;
use crate::input::Error;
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
        match self.baseline.as_deref().map(Baseline::read) {
            Some(Ok(baseline)) => baseline.accept(outcome),
            Some(Err(error)) => outcome.errors.push(error),
            None => {}
        }
        if self.strict && !outcome.not_checked.is_empty() {
            let count = outcome.not_checked.len();
            outcome.errors.push(Error::general(format!("{count} not checked, and --strict is set")));
        }
    }
}
