//! `--render`: a chart or a kustomization, through the user's own helm or kubectl.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;
use write_guard_policy::internal::server::shape;
use write_guard_policy::internal::server::versions::Versions;

use super::program;
use crate::input::{self, Error, kustomize};

pub enum Renderable {
    /// A folder or an archive.
    Chart(PathBuf),
    /// A folder.
    Kustomization(PathBuf),
}

impl Renderable {
    pub fn at(path: &Path) -> Option<Self> {
        // A bare name could be taken for a repository's chart, or for a flag.
        let path = Path::new(".").join(path);
        let is_entry =
            |folder: &Path| path.ends_with("Chart.yaml") || kustomize::file_in(folder).is_some_and(|file| file == path);
        let path = path.parent().filter(|folder| is_entry(folder)).unwrap_or(&path);
        if path.join("Chart.yaml").is_file() || path.is_file() && path.extension().is_some_and(|end| end == "tgz") {
            Some(Self::Chart(path.into()))
        } else {
            kustomize::file_in(path).map(|_| Self::Kustomization(path.into()))
        }
    }
}

pub fn kustomize(folder: &Path) -> Result<String, Error> {
    program::text(Command::new("kubectl").arg("kustomize").arg(folder))
}

/// How a chart is to be installed.
pub struct Release<'r> {
    pub name: &'r str,
    pub namespace: Option<&'r str>,
    pub kubernetes_version: Option<Versions>,
    pub values: Vec<PathBuf>,
}

impl Release<'_> {
    pub fn render(&self, chart: &Path) -> Result<String, Error> {
        let mut helm = Command::new("helm");
        helm.args(["template", "--include-crds"]);
        helm.args(self.namespace.map(|namespace| format!("--namespace={namespace}")));
        helm.args(self.kubernetes_version.map(|version| format!("--kube-version={version}")));
        helm.arg(format!("--api-versions={}", stable_apis(self.kubernetes_version.unwrap_or(Versions::ALL))));
        for file in &self.values {
            helm.arg("--values").arg(file);
        }
        program::text(helm.args(["--", self.name]).arg(chart))
    }

    /// Renders a temporary copy of an earlier revision. Git seldom holds its dependencies, so they are supplied here.
    pub fn render_copy(&self, copy: &Path, current: &Path) -> Result<String, Error> {
        match self.render(copy) {
            Err(error) if error.message.contains("missing in charts/") => {
                if !(has_same_archives(copy, current) && copy_archives(current, copy).is_ok()) {
                    program::output(Command::new("helm").args(["dependency", "build"]).arg(copy))?;
                }
                self.render(copy)
            }
            result => result,
        }
    }
}

/// What a cluster would tell a chart that it serves. Untold, many fall back on an API that is long gone.
fn stable_apis(versions: Versions) -> String {
    let is_stable = |version: &str| !version.contains("alpha") && !version.contains("beta");
    let served =
        shape::resources().filter(|resource| is_stable(resource.version) && resource.releases.include(versions));
    let mut names = BTreeSet::new();
    for resource in served {
        let api = format!("{}/{}", resource.group, resource.version).trim_start_matches('/').to_owned();
        names.extend([format!("{api}/{}", resource.kind), api]);
    }
    Vec::from_iter(names).join(",")
}

/// Whether two charts depend on the same published charts. One from a `file://` folder may differ at the same version.
fn has_same_archives(a: &Path, b: &Path) -> bool {
    let dependencies = |chart: &Path| {
        let list =
            |file| input::read_single(&chart.join(file)).ok().and_then(|value| value.get("dependencies").cloned());
        list("Chart.lock").or_else(|| list("Chart.yaml"))
    };
    dependencies(a).is_some_and(|own| !own.to_string().contains("\"file://") && Some(own) == dependencies(b))
}

fn copy_archives(from: &Path, to: &Path) -> std::io::Result<()> {
    fs::create_dir_all(to.join("charts"))?;
    for entry in fs::read_dir(from.join("charts"))? {
        let entry = entry?;
        if entry.path().extension().is_some_and(|end| end == "tgz") {
            fs::copy(entry.path(), to.join("charts").join(entry.file_name()))?;
        }
    }
    Ok(())
}

pub fn chart_name(chart: &Path) -> Option<String> {
    input::read_single(&chart.join("Chart.yaml")).ok()?.get("name").and_then(Value::as_str).map(String::from)
}

/// The namespace of a release for which none is named.
pub fn default_namespace() -> Option<String> {
    Some(program::text(Command::new("helm").args(["env", "HELM_NAMESPACE"])).ok()?.trim().into())
}

pub fn is_helm_3() -> Result<bool, Error> {
    Ok(program::text(Command::new("helm").args(["version", "--short"]))?.trim_start_matches('v').starts_with("3."))
}
