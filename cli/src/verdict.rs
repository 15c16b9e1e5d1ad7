//! Applies `--baseline`, `--fail-on` and `--strict`, and ends a run with its report.

use crate::args::{Format, VerdictArgs};
use crate::baseline::Baseline;
use crate::error::Error;
use crate::exit::{CLEAN, Exit, FINDINGS};
use crate::output::{self, Outcome};

pub fn apply(flags: &VerdictArgs, outcome: &mut Outcome) {
    outcome.fail_on = flags.fail_on;
    match flags.baseline.as_deref().map(Baseline::read) {
        Some(Ok(baseline)) => baseline.accept(outcome),
        Some(Err(error)) => outcome.errors.push(error),
        None => {}
    }
    if flags.strict && !outcome.not_checked.is_empty() {
        let count = outcome.not_checked.len();
        outcome.errors.push(Error::general(format!("{count} not checked, and --strict is set")));
    }
}

pub fn conclude(outcome: Outcome, format: Format) -> Exit {
    let status = if outcome.has_failing_finding() { FINDINGS } else { CLEAN };
    Exit::new(output::render(&outcome, format), outcome.errors, status)
}
