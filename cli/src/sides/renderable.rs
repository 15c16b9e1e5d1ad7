//! Finds the one chart or kustomization that a path names, and keeps its rendering inside its repository.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::revision;
use crate::args::Options;
use crate::input::{files, kustomize};
use crate::render::chart::LocalChart;
use crate::render::chart_copy::is_archive;
use crate::render::helm::Apis;
use crate::render::kustomization::{Build, Reach};
use crate::render::{Obstacle, Renderer, Stage, Tree};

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

/// Returns the tree around a path, and the path in it. `top` is that of a revision's copy. Outside git, the tree is the
/// whole file system.
fn tree_around(path: &Path, top: Option<&Path>) -> Result<(Tree, PathBuf), Obstacle> {
    let real = path.canonicalize().map_err(|error| Obstacle::Fault(format!("cannot be read: {error}")))?;
    revision::refuse_escape(path)?;
    let top = top.or_else(|| repository_around(&real)).or(real.ancestors().last()).unwrap_or(&real);
    Ok((Tree::new(top.into()), real.strip_prefix(top).unwrap_or(&real).into()))
}

/// A submodule counts as a part of the repository around it.
fn repository_around(real: &Path) -> Option<&Path> {
    real.ancestors().find(|folder| folder.join(".git").is_dir()).or_else(|| files::repository_of(real))
}

/// Returns a chart's own files. It fails if one of them is a link that leaves the repository.
pub fn chart_files(chart: &Path, top: Option<&Path>) -> Result<Stage, Obstacle> {
    let (tree, path) = tree_around(chart, top)?;
    let chart = LocalChart::without_dependencies(&tree, &path);
    chart.obstacle.map_or(Ok(chart.stage), Err)
}

pub fn kustomize(folder: &Path, top: Option<&Path>, options: &Options, apis: &Apis) -> Result<String, Obstacle> {
    let (tree, path) = tree_around(folder, top)?;
    let named = files::outermost_named(&tree.top().join(&path));
    let files_within =
        if tree.top().parent().is_none() { named.strip_prefix(tree.top()).unwrap_or(&path) } else { Path::new("") };
    let build = Build::gather(&tree, &path, Reach { fetches: !options.input.offline, files_within });
    if let Some(gap) = build.gaps.first() {
        return Err(Obstacle::Unknown(gap.clone()));
    }
    Ok(Renderer::new(options, apis.clone(), Box::new(|_| false)).build(&Arc::new(build))?.to_string())
}
