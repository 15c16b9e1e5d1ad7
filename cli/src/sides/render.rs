//! Finds what `--render` can render, and renders a kustomization with the user's own kubectl.

use std::path::{Path, PathBuf};
use std::process::Command;

use super::chart_copy::is_archive;
use super::program;
use super::redact::PrivateValues;
use crate::error::Error;
use crate::input::kustomize;

pub enum Renderable {
    /// A chart's folder or archive.
    Chart(PathBuf),
    /// The folder that holds a kustomization.
    Kustomization(PathBuf),
}

impl Renderable {
    pub fn at(path: &Path) -> Option<Self> {
        // A bare name could be taken for a repository's chart, or for a flag.
        let path = Path::new(".").join(path);
        // The user may name the Chart.yaml or the kustomization's file in place of its folder.
        let is_main_file_of =
            |folder: &Path| path.ends_with("Chart.yaml") || kustomize::file_in(folder).is_some_and(|file| file == path);
        let path = path.parent().filter(|folder| is_main_file_of(folder)).unwrap_or(&path);
        if path.join("Chart.yaml").is_file() || (path.is_file() && is_archive(path)) {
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
        failure.into_error(|stderr| private.redact(stderr))
    })?;
    Ok(String::from_utf8_lossy(&output).into_owned())
}
