//! `write-guard run`: runs a test suite, and reports the writes that it loses.

use super::reporting;
use crate::args::RunArgs;
use crate::exit::Exit;
use crate::output::Outcome;
use crate::suite;

pub fn execute(args: &RunArgs) -> Exit {
    let (mut outcome, suite_status) = match reporting::begin(&args.report) {
        Ok(settings) => suite::watch(args, settings),
        Err(error) => (Outcome::failed(error), None),
    };
    reporting::apply_strict(&args.report, &mut outcome);
    let exit = reporting::conclude(&args.report, outcome);
    Exit { status: suite_status.unwrap_or(exit.status), ..exit }
}
