//! Defines the command line. These modules import nothing from the rest of the command.

mod cluster;
mod exclusions;
mod manifests;
mod report;
#[cfg(unix)]
mod run;
mod scaffold;
mod summary;
mod watch;

use clap::{Parser, Subcommand};

pub use cluster::{Access, ClusterArgs};
pub use exclusions::Exclusions;
pub use manifests::{CheckArgs, DiffArgs, Options, ToolArgs};
pub use report::{FailOn, Format, ReportArgs, VerdictArgs};
#[cfg(unix)]
pub use run::{Host, RunArgs};
pub use scaffold::ScaffoldArgs;
pub use summary::{SummaryArgs, SummaryFormat};
pub use watch::WatchArgs;

const EXIT_STATUS: &str = "Exit status: 0 clean, or only notes and not-checked, 1 findings, 2 error.";

/// Tells before a deployment which writes Kubernetes will refuse or discard.
#[derive(Parser)]
#[command(name = "write-guard", version, after_help = format!("Examples:
  write-guard check manifests/
  write-guard diff --base main --render .
  helm template shop ./chart | write-guard diff deployed.yaml -
  write-guard run -- pytest
  write-guard watch --for 10m
  write-guard explain StatefulSet

{EXIT_STATUS}"))]
pub struct Args {
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Subcommand)]
pub enum Command {
    /// Find what the server would refuse, prune or drop, lossy CRDs and stalled controllers
    #[command(after_help = format!("Examples:
  write-guard check . --exclude vendor
  write-guard check config/samples --crds config/crd --strict
  write-guard check --cluster config/samples
  kubectl get deployments -A -o yaml --show-managed-fields | write-guard check -

{EXIT_STATUS}"))]
    Check(CheckArgs),
    /// Foretell what deploying NEW over OLD would meet
    #[command(after_help = format!("Examples:
  write-guard diff --base main --render .
  write-guard diff --base main --render charts/shop
  write-guard diff base/ head/ --output github
  helm template shop ./chart | write-guard diff deployed.yaml - --namespace shop
  write-guard diff --cluster new.yaml --namespace shop

{EXIT_STATUS}"))]
    Diff(DiffArgs),
    /// Watch a cluster, read-only, and report the controllers that never settle
    Watch(WatchArgs),
    /// Rank what the policy has found in a cluster, and what the writes in an audit log show
    Summary(SummaryArgs),
    /// Run a test suite, and report the writes that it loses and the controllers that never settle
    #[cfg(unix)]
    #[command(after_help = "Examples:
  write-guard run -- pytest          against the cluster in KUBECONFIG
  write-guard run -- go test ./...   with envtest

Exit status: the suite's if that failed, else 0 clean, 1 findings, 2 error.")]
    Run(RunArgs),
    /// Print the policy that registers a file's locks, and the RBAC for its look-ups
    Scaffold(ScaffoldArgs),
    /// Show a rule's page, or what cannot be changed in a kind
    #[command(after_help = "Examples:\n  write-guard explain dropped-write\n  write-guard explain Job")]
    Explain {
        /// A rule or a built-in kind; without one, both are listed
        #[arg(value_name = "RULE|KIND")]
        topic: Option<String>,
    },
    /// Print a completion script for a shell
    #[command(after_help = "Example:\n  source <(write-guard completions bash)")]
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
}
