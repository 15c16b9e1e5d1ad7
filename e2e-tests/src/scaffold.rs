//! Runs `write-guard scaffold`, and installs what it prints.

use anyhow::Result;
use serde_json::Value;
use tempfile::NamedTempFile;

use crate::cluster::Cluster;
use crate::command::{program, with_kubeconfig};
use crate::process::output_of;
use crate::webhooks::Webhooks;

/// Scaffolds settings with the cluster's CRDs, and applies the RBAC. Returns the ClusterAdmissionPolicy.
pub fn policy(cluster: &Cluster, name: &str, settings: &str) -> Result<Value> {
    let file = NamedTempFile::new()?;
    std::fs::write(&file, settings)?;
    let mut command = with_kubeconfig(&program(), &cluster.kubeconfig("admin")?);
    command
        .args(["scaffold", "--module=example.com/module:1", "--cluster", "--name", name, "--settings"])
        .arg(file.path());
    let mut objects: Vec<Value> = serde_saphyr::from_multiple(&output_of(&mut command)?)?;
    let policy = objects.remove(0);
    if !objects.is_empty() {
        cluster.apply(&objects)?;
    }
    Ok(policy)
}

/// Scaffolds settings, and serves the policy to the cluster. The server takes it up a moment later.
pub fn install(cluster: &Cluster, settings: &str) -> Result<Webhooks> {
    Webhooks::for_policies(cluster, &[policy(cluster, "locks", settings)?])
}
