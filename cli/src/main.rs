//! The `write-guard` command: the policy's rules before a deployment, around a test suite, and over a cluster's history.

mod args;
mod baseline;
mod catalogs;
mod cluster;
mod commands;
mod diagnose;
mod error;
mod exit;
mod gate;
mod git;
mod given;
mod input;
mod inspect;
mod output;
mod program;
mod progress;
mod recurring;
mod render;
mod repository;
mod settings;
mod sides;
#[cfg(unix)]
mod suite;
mod summary;
mod verdict;
mod watch;

use std::io::{self, Write};
use std::process::ExitCode;

use clap::Parser;

use crate::args::{Args, Command};
use crate::error::Error;
use crate::exit::{ERROR, Exit};

fn main() -> ExitCode {
    #[cfg(unix)]
    if let Some(error) = suite::stand_in::become_server() {
        eprintln!("write-guard: {error:#}");
        return ExitCode::from(ERROR);
    }
    let Exit { text, mut errors, mut status } = match Args::parse().command {
        Command::Check(args) => commands::check::execute(args),
        Command::Diff(args) => commands::diff::execute(args),
        Command::Watch(args) => commands::watch::execute(&args),
        Command::Summary(args) => commands::summary::execute(&args),
        #[cfg(unix)]
        Command::Run(args) => commands::run::execute(&args),
        Command::Scaffold(args) => commands::scaffold::execute(&args),
        Command::Explain { topic } => commands::explain::execute(topic.as_deref()),
        Command::Completions { shell } => commands::completions::execute(shell),
    };
    let mut stdout = anstream::stdout();
    // A reader that has seen enough, such as `head`, changes nothing about the verdict.
    if let Err(error) = stdout.write_all(text.as_bytes()).and_then(|()| stdout.flush())
        && error.kind() != io::ErrorKind::BrokenPipe
    {
        errors.push(Error::general(format!("cannot write the report: {error}")));
        status = ERROR;
    }
    for error in &errors {
        let _ = writeln!(anstream::stderr(), "{}", output::error_line(error));
    }
    ExitCode::from(status)
}
