//! The command line.

use std::path::PathBuf;

use clap::{Parser, Subcommand, ValueEnum};
use write_guard_policy::internal::server::versions::Versions;

use crate::sides::InputArgs;
use crate::verdict::VerdictArgs;

const EXIT_STATUS: &str = "Exit status: 0 clean, or only notes and not-checked, 1 findings, 2 error.";

/// Tells before a deployment which writes Kubernetes will refuse or discard.
#[derive(Parser)]
#[command(name = "write-guard", version, after_help = format!("Examples:
  write-guard check manifests/
  write-guard diff --base main --render charts/shop
  helm template shop ./chart | write-guard diff deployed.yaml -
  write-guard run -- pytest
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
    Check {
        /// Files or folders of YAML or JSON; - is standard input [default with --cluster: its stored objects]
        #[arg(required_unless_present = "cluster", value_name = "PATH")]
        paths: Vec<PathBuf>,
        #[command(flatten)]
        options: Options,
    },
    /// Foretell what deploying NEW over OLD would meet
    #[command(after_help = format!("Examples:
  write-guard diff --base main --render charts/shop
  write-guard diff base/ head/ --output github
  helm template shop ./chart | write-guard diff deployed.yaml - --namespace shop
  write-guard diff --cluster new.yaml --namespace shop

{EXIT_STATUS}"))]
    Diff {
        /// What is deployed, as manifests or stored objects: a file, a folder or -. With --base or --cluster, this is NEW
        old: PathBuf,
        /// The manifests to apply: a file, a folder or -
        #[arg(required_unless_present_any = ["base", "cluster"], conflicts_with = "cluster")]
        new: Option<PathBuf>,
        /// Take OLD from this git revision of the one path that is given
        #[arg(long, value_name = "REF", conflicts_with_all = ["new", "cluster"])]
        base: Option<String>,
        #[command(flatten)]
        tool: crate::tool::ToolArgs,
        #[command(flatten)]
        options: Options,
    },
    /// Rank what the policy has found in a cluster, from policy-server's log or an audit log
    Summary(crate::summary::Options),
    /// Run a test suite, and report the writes that it loses
    #[cfg(unix)]
    #[command(after_help = "Examples:
  write-guard run -- pytest          against the cluster in KUBECONFIG
  write-guard run -- go test ./...   with envtest

Exit status: the suite's if that failed, else 0 clean, 1 findings, 2 error.")]
    Run(crate::suite::Args),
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

#[derive(clap::Args)]
pub struct Options {
    /// CRDs for the custom resources; those in the input count too (repeatable)
    #[arg(long, value_name = "PATH")]
    pub crds: Vec<PathBuf>,
    /// The policy's settings, as YAML or JSON
    #[arg(long, value_name = "FILE")]
    pub settings: Option<PathBuf>,
    /// The namespace of namespaced objects that have none
    #[arg(long, short)]
    pub namespace: Option<String>,
    /// Who applies NEW [default: the one manager that has applied to the stored object]
    #[arg(long, value_name = "NAME")]
    pub field_manager: Option<String>,
    /// 1.32 to 1.37 [default: only what holds in all of them]
    #[arg(long, value_name = "VERSION", value_parser = version)]
    pub kubernetes_version: Option<Versions>,
    /// The form of the report
    #[arg(long, short, value_enum, default_value_t = Format::Text)]
    pub output: Format,
    #[command(flatten)]
    pub input: InputArgs,
    #[command(flatten)]
    pub verdict: VerdictArgs,
    #[command(flatten)]
    pub cluster: crate::cluster::Args,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Format {
    Text,
    Json,
    Github,
    Sarif,
}

fn version(text: &str) -> Result<Versions, String> {
    Versions::parse(text).ok_or_else(|| format!("the supported versions are {}", Versions::ALL))
}
