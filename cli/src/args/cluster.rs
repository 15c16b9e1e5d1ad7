//! The flags that name a cluster.

use std::path::PathBuf;
use std::time::Duration;

use write_guard_value::time::parse_duration;

/// Which cluster.
#[derive(clap::Args)]
pub struct Access {
    /// The kubeconfig [default: $KUBECONFIG, else ~/.kube/config]
    #[arg(long, value_name = "FILE")]
    pub kubeconfig: Option<PathBuf>,
    /// The kubeconfig's context [default: its current one]
    #[arg(long, value_name = "NAME")]
    pub context: Option<String>,
}

#[derive(clap::Args)]
#[group(id = "cluster-flags")]
#[command(next_help_heading = "Cluster")]
#[command(mut_arg("kubeconfig", |flag| flag.requires("cluster")), mut_arg("context", |flag| flag.requires("cluster")))]
pub struct ClusterArgs {
    /// Read stored objects, CRDs and the server's version from the kubeconfig's cluster
    #[arg(long)]
    pub cluster: bool,
    #[command(flatten)]
    pub access: Access,
    /// How long to wait for each of the cluster's answers
    #[arg(long, value_name = "DURATION", default_value = "30s", value_parser = duration, requires = "cluster")]
    pub timeout: Duration,
}

pub(super) fn duration(text: &str) -> Result<Duration, &'static str> {
    let nanos = parse_duration(text).and_then(|nanos| u64::try_from(nanos).ok()).filter(|nanos| *nanos > 0);
    nanos.map(Duration::from_nanos).ok_or("give a duration such as 30s or 2m")
}
