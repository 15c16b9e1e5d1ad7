//! The `write-guard` command: the policy's rules, before a deployment and without a cluster.

mod args;
mod baseline;
mod catalog;
mod cluster;
mod explain;
mod fingerprint;
mod input;
mod inspect;
mod neighbours;
mod output;
mod pairing;
mod placeholders;
mod progress;
mod remark;
mod reports;
mod run;
mod screen;
mod sides;
#[cfg(unix)]
mod suite;
mod summary;
mod tool;
mod upgrade;
mod verdict;

use std::io::{self, Write};
use std::process::ExitCode;

use clap::{CommandFactory, Parser};

use crate::args::{Args, Command, Format};
use crate::input::Error;
use crate::output::Outcome;
use crate::sides::Old;

const CLEAN: u8 = 0;
const FINDINGS: u8 = 1;
const ERROR: u8 = 2;

fn main() -> ExitCode {
    #[cfg(unix)]
    if let Some(error) = suite::stand_in::become_server() {
        eprintln!("write-guard: {error:#}");
        return ExitCode::from(ERROR);
    }
    input::silence_parser_panics();
    let (text, errors, status) = match Args::parse().command {
        Command::Check { paths, mut options } => report(run::check(&paths, &mut options), options.output),
        Command::Diff { old, new, base, tool, mut options } => {
            let (old, new) = match &base {
                Some(revision) => (Old::Revision(revision), old),
                None if options.cluster.cluster => (Old::Cluster, old),
                None => (Old::Path(&old), new.unwrap_or_default()),
            };
            report(run::diff(old, new, &tool, &mut options), options.output)
        }
        Command::Summary(options) => {
            let summary::Summary { text, errors, has_findings } = summary::run(&options);
            let status = if has_findings { FINDINGS } else { CLEAN };
            let status = if errors.is_empty() { status } else { ERROR };
            (text, errors, status)
        }
        #[cfg(unix)]
        Command::Run(args) => suite::run(&args, report),
        Command::Explain { topic } => match explain::page(topic.as_deref()) {
            Ok(page) => (page, Vec::new(), CLEAN),
            Err(message) => (String::new(), vec![Error::general(message)], ERROR),
        },
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Args::command(), "write-guard", &mut script);
            (String::from_utf8_lossy(&script).into(), Vec::new(), CLEAN)
        }
    };
    // A reader that has seen enough, such as `head`, changes nothing about the verdict.
    let mut stdout = anstream::stdout();
    let failure = stdout.write_all(text.as_bytes()).and_then(|()| stdout.flush()).err();
    let failure = failure.filter(|error| error.kind() != io::ErrorKind::BrokenPipe);
    let failure = failure.map(|error| Error::general(format!("cannot write the report: {error}")));
    for error in errors.iter().chain(&failure) {
        let _ = writeln!(anstream::stderr(), "{}", output::error_line(error));
    }
    ExitCode::from(if failure.is_some() { ERROR } else { status })
}

fn report(outcome: Outcome, format: Format) -> (String, Vec<Error>, u8) {
    let status = match (outcome.errors.is_empty(), outcome.has_failing_finding()) {
        (false, _) => ERROR,
        (true, true) => FINDINGS,
        (true, false) => CLEAN,
    };
    (output::render(&outcome, format), outcome.errors, status)
}
