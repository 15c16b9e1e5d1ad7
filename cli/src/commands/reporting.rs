//! How `run` and `watch` begin and end: with the settings, and with a report that may go to a file.

use std::fs;
use std::io::{self, Write};
use std::path::Path;

use write_guard_policy::settings::Settings;

use crate::args::{FailOn, ReportArgs, VerdictArgs};
use crate::error::Error;
use crate::exit::{ERROR, Exit};
use crate::output::{Outcome, count};
use crate::{settings, verdict};

/// Reads the settings. It also empties the report, so that a wrong path wastes no run, and so that an earlier report
/// cannot pass for this one.
pub fn begin(args: &ReportArgs) -> Result<Settings<'static>, Error> {
    args.file.as_deref().map_or(Ok(()), |path| save(path, ""))?;
    Ok(settings::load(args.settings.as_deref())?.settings)
}

pub fn apply_strict(args: &ReportArgs, outcome: &mut Outcome) {
    verdict::apply(&VerdictArgs { baseline: None, fail_on: FailOn::Any, strict: args.strict }, outcome);
}

pub fn conclude(args: &ReportArgs, outcome: Outcome) -> Exit {
    let findings = count(outcome.findings.len(), "finding");
    let mut exit = verdict::conclude(outcome, args.output);
    if let Some(path) = &args.file {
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
    exit
}

fn save(path: &Path, report: &str) -> Result<(), Error> {
    fs::write(path, anstream::adapter::strip_str(report).to_string())
        .map_err(|error| Error::in_file(&path.display().to_string(), None, error.to_string()))
}
