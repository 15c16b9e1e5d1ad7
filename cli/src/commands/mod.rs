//! One file for each subcommand.

pub mod check;
pub mod completions;
pub mod diff;
pub mod explain;
mod reporting;
#[cfg(unix)]
pub mod run;
pub mod scaffold;
pub mod summary;
pub mod watch;
