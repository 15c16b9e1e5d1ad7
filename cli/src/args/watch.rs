//! The flags of `watch`.

use std::time::Duration;

use super::cluster::{Access, duration};
use super::report::ReportArgs;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  write-guard watch --for 10m
  write-guard watch --namespace shop --kinds Deployment,caches.example.com

Exit status: 0 clean, or only notes and not-checked, 1 findings, 2 error.")]
pub struct WatchArgs {
    /// Report after watching for this long [default: on Ctrl-C or SIGTERM]
    #[arg(long = "for", value_name = "DURATION", value_parser = duration)]
    pub duration: Option<Duration>,
    /// Watch only this namespace [default: all, and the cluster-scoped kinds]
    #[arg(long, short, value_name = "NAME", value_parser = clap::builder::NonEmptyStringValueParser::new())]
    pub namespace: Option<String>,
    /// Watch only these kinds, such as Deployment or caches.example.com [default: all]
    #[arg(long, value_name = "KIND", value_delimiter = ',')]
    pub kinds: Vec<String>,
    /// Leave these kinds out
    #[arg(long, value_name = "KIND", value_delimiter = ',')]
    pub exclude_kinds: Vec<String>,
    #[command(flatten)]
    pub report: ReportArgs,
    #[command(flatten)]
    pub access: Access,
}
