//! The flags that choose a report's form, and what fails a run.

use std::path::PathBuf;

use clap::ValueEnum;

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Format {
    Text,
    Json,
    Github,
    Sarif,
}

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
    Any,
    /// Those whose action in the settings is deny
    Deny,
}

/// The flags that `run` and `watch` share.
#[derive(clap::Args)]
pub struct ReportArgs {
    /// The policy's settings, as YAML or JSON
    #[arg(long, value_name = "FILE")]
    pub settings: Option<PathBuf>,
    /// Write the report here, apart from all other output
    #[arg(long = "report", value_name = "FILE")]
    pub file: Option<PathBuf>,
    /// The form of the report
    #[arg(long, short, value_enum, default_value_t = Format::Text)]
    pub output: Format,
    /// Make anything that was not checked an error
    #[arg(long)]
    pub strict: bool,
}
