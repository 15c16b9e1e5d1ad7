//! `write-guard watch`: follows a cluster, and reports the controllers that never settle.

use super::reporting;
use crate::args::WatchArgs;
use crate::error::Error;
use crate::exit::Exit;
use crate::output::Outcome;
use crate::{diagnose, watch};

pub fn execute(args: &WatchArgs) -> Exit {
    let watched = reporting::begin(&args.report).and_then(|settings| {
        let outcome = watch::cluster(args, &settings).map_err(|error| Error::general(format!("{error:#}")))?;
        Ok((outcome, settings))
    });
    let (mut outcome, settings) = match watched {
        Ok(watched) => watched,
        Err(error) => return reporting::conclude(&args.report, Outcome::failed(error)),
    };
    reporting::apply_strict(&args.report, &mut outcome);
    // This holds of every watch, so `--strict` does not count it.
    let problem = "a watch shows no refusal, idle write, read or Secret's value, so refused-write and erased-value did \
        not run, and write-loop and recreate-loop only in part";
    let remedy = "Give an audit log to write-guard summary, or run the controller's tests under write-guard run.";
    outcome.extend(diagnose::whole_run(&settings, (problem.into(), remedy.into())));
    reporting::conclude(&args.report, outcome)
}
