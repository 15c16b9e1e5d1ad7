//! One file for each subcommand.

pub mod check;
pub mod completions;
pub mod diff;
pub mod explain;
#[cfg(unix)]
pub mod run;
pub mod scaffold;
pub mod summary;
