//! Deploys to a real API server with kubectl, Helm 3 or Helm 4.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use crate::cluster::Cluster;
use crate::{documented, read_value};

/// A folder with `base/chart` and `head/chart`, from which one tool deploys to one namespace.
pub struct Site<'c> {
    pub cluster: &'c Cluster,
    pub applier: &'static str,
    pub namespace: String,
    pub folder: PathBuf,
}

impl<'c> Site<'c> {
    pub fn new(cluster: &'c Cluster, applier: &'static str, name: &str) -> Result<Self> {
        let namespace = format!("{applier}-{name}");
        cluster.admin.create("/api/v1/namespaces", &json!({"metadata": {"name": namespace}}))?;
        let site = Self { cluster, applier, folder: cluster.workspace.path().join(&namespace), namespace };
        for tree in ["base", "head"] {
            site.write(&format!("{tree}/chart/Chart.yaml"), "{apiVersion: v2, name: shop, version: 1.0.0}")?;
        }
        Ok(site)
    }

    pub fn write(&self, name: &str, text: &str) -> Result<()> {
        let path = self.folder.join(name);
        std::fs::create_dir_all(path.parent().context("a folder")?)?;
        Ok(std::fs::write(path, text)?)
    }

    pub fn is_helm(&self) -> bool {
        self.applier.starts_with("helm")
    }

    /// Runs shell in which `helm` is this site's release of Helm.
    pub fn shell(&self, script: &str) -> Result<(Option<i32>, String)> {
        let kubeconfig = self.cluster.kubeconfig("admin")?;
        let mut prelude = format!("export KUBECONFIG='{}' HELM_QPS=500", kubeconfig.display());
        if self.applier == "helm3" {
            prelude += r#"; mkdir -p bin3; ln -sf "$(command -v helm3)" bin3/helm; PATH="$PWD/bin3:$PATH""#;
        }
        documented::shell(&format!("{prelude}\n{script}"), &self.folder)
    }

    /// The JSON report of shell that ends in a call of the command, which must have no error.
    pub fn report(&self, script: &str) -> Result<Value> {
        let (status, said) = self.shell(&format!("{script} --output json > report.json"))?;
        ensure!(matches!(status, Some(0 | 1)), "{script}: {said}");
        read_value(&self.folder.join("report.json"))
    }

    /// Whether the tool succeeded, and what it said. Each tool carries on past a refused object.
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
