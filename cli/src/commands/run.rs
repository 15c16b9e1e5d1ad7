//! `write-guard run`: runs a test suite, and reports the writes that it loses.

use std::fs;
use std::io::{self, Write};
use std::path::Path;

use crate::args::{FailOn, RunArgs, VerdictArgs};
use crate::error::Error;
use crate::exit::{ERROR, Exit};
use crate::output::{Outcome, count};
use crate::{settings, suite, verdict};

pub fn execute(args: &RunArgs) -> Exit {
    // The report is emptied before the suite starts, so that a wrong path wastes no run, and so that an earlier report
    // cannot pass for this one.
    let emptied = args.report.as_deref().map_or(Ok(()), |path| save(path, ""));
    let (mut outcome, suite_status) = match emptied.and_then(|()| settings::load(args.settings.as_deref())) {
        Ok(loaded) => suite::watch(args, loaded.settings),
        Err(error) => (Outcome::failed(error), None),
    };
    verdict::apply(&VerdictArgs { baseline: None, fail_on: FailOn::Any, strict: args.strict }, &mut outcome);
    let findings = count(outcome.findings.len(), "finding");
    let mut exit = verdict::conclude(outcome, args.output);
    if let Some(path) = &args.report {
        match save(path, &exit.text) {
            Ok(()) => {
                let _ = writeln!(io::stderr(), "write-guard: {findings} in {}", path.display());
                exit.text.clear();
            }
            // The report could not be saved, so it goes to standard output.
            Err(error) => {
                if !exit.errors.contains(&error) {
                    exit.errors.push(error);
                }
                exit.status = ERROR;
            }
        }
    }
    Exit { status: suite_status.unwrap_or(exit.status), ..exit }
}

fn save(path: &Path, report: &str) -> Result<(), Error> {
    fs::write(path, anstream::adapter::strip_str(report).to_string())
        .map_err(|error| Error::in_file(&path.display().to_string(), None, error.to_string()))
}
