//! Deploys to a real API server with kubectl, Helm 3 or Helm 4.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use serde_json::Value;

use crate::cluster::Cluster;
use crate::{documented, read_value, write_file};

/// A namespace, the tool that deploys to it, and a folder with the old chart in `base/chart` and the new in
/// `head/chart`.
pub struct Site<'c> {
    pub cluster: &'c Cluster,
    /// The tool, named as in the command's `--applier` flag.
    pub applier: &'static str,
    pub namespace: String,
    pub folder: PathBuf,
}

impl<'c> Site<'c> {
    pub fn new(cluster: &'c Cluster, applier: &'static str, name: &str) -> Result<Self> {
        let namespace = format!("{applier}-{name}");
        cluster.create_namespace(&namespace)?;
        let site = Self { cluster, applier, folder: cluster.workspace.path().join(&namespace), namespace };
        for tree in ["base", "head"] {
            site.write(&format!("{tree}/chart/Chart.yaml"), "{apiVersion: v2, name: shop, version: 1.0.0}")?;
        }
        Ok(site)
    }

    pub fn write(&self, name: &str, text: &str) -> Result<()> {
        Ok(write_file(&self.folder.join(name), text)?)
    }

    pub fn is_helm(&self) -> bool {
        self.applier.starts_with("helm")
    }

    /// Runs a shell script against the cluster. In it, `helm` is the version of Helm that this site deploys with.
    pub fn shell(&self, script: &str) -> Result<(Option<i32>, String)> {
        let kubeconfig = self.cluster.kubeconfig("admin")?;
        let mut prelude = format!("export KUBECONFIG='{}' HELM_QPS=500", kubeconfig.display());
        if self.applier == "helm3" {
            prelude += r#"; mkdir -p bin3; ln -sf "$(command -v helm3)" bin3/helm; PATH="$PWD/bin3:$PATH""#;
        }
        documented::shell(&format!("{prelude}\n{script}"), &self.folder)
    }

    /// Runs a shell script that must succeed.
    pub fn must_run(&self, script: &str) -> Result<()> {
        let (status, said) = self.shell(script)?;
        ensure!(status == Some(0), "{script}: {said}");
        Ok(())
    }

    /// Runs a shell script that ends in a call of the command, and returns the JSON report. The call must have no
    /// error.
    pub fn report(&self, script: &str) -> Result<Value> {
        let (status, said) = self.shell(&format!("{script} --output json > report.json"))?;
        ensure!(matches!(status, Some(0 | 1)), "{script}: {said}");
        read_value(&self.folder.join("report.json"))
    }

    /// Deploys the old chart, which must succeed.
    pub fn install_base(&self) -> Result<()> {
        let (has_succeeded, said) = self.deploy("base")?;
        ensure!(has_succeeded, "{said}");
        Ok(())
    }

    /// Deploys `base` or `head`, and returns whether the tool succeeded and what it printed. Every tool carries on
    /// with the other objects when one is refused.
    pub fn deploy(&self, tree: &str) -> Result<(bool, String)> {
        let files = format!("--validate=ignore -f {tree}/chart/templates");
        let command = match (self.applier, tree) {
            ("server-side", _) => format!("kubectl apply --server-side --force-conflicts {files}"),
            ("client-side", _) => format!("kubectl apply {files}"),
            ("replace", "base") => format!("kubectl create {files}"),
            ("replace", _) => format!("kubectl replace {files}"),
            _ => format!("helm upgrade --install shop {tree}/chart"),
        };
        let (status, said) = self.shell(&format!("{command} --namespace {}", self.namespace))?;
        Ok((status == Some(0), said))
    }
}
