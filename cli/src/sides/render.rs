//! `--render`: what can be rendered, and a kustomization through the user's own kubectl.

use std::path::{Path, PathBuf};
use std::process::Command;

use super::program;
use super::redact::PrivateValues;
use crate::error::Error;
use crate::input::kustomize;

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
    let output = program::attempt(Command::new("kubectl").arg("kustomize").arg(folder)).map_err(|failure| {
        let mut private = PrivateValues::default();
        private.add_kustomization(folder);
        failure.with(|complaint| private.hidden_in(complaint))
    })?;
    Ok(String::from_utf8_lossy(&output).into_owned())
}
