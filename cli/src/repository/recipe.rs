//! All that one unit is rendered from. A unit whose recipe has not changed cannot have changed.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde_json::Value;

use super::checkout::Checkout;
use crate::render::chart::{Chart, ChartJob, Values};
use crate::render::kustomization::Build;
use crate::render::pull::Published;
use crate::render::{Content, Gap, Miss, Obstacle, missed};

pub const CHECK_IT_THERE: &str = "Run write-guard in the repository that it comes from.";

pub enum Part {
    Kustomization(Arc<Build>),
    Chart(Arc<ChartJob>),
    /// Manifests that are deployed as they are.
    Files(Vec<(PathBuf, Content)>),
}

/// An object of some unit that a recipe was made from, such as a chart's source or a ConfigMap of values.
pub struct Consulted {
    pub unit: usize,
    pub object: Value,
}

/// How sure it is that a chart has all of its values.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Completeness {
    #[default]
    Complete,
    /// An optional source of values is not in the repository.
    MayLackValues,
    /// Some values hold a placeholder in place of what is not known.
    HasPlaceholders,
    /// A source of values is not in the repository, and could set anything.
    LacksValues,
}

#[derive(Default)]
pub struct Recipe {
    pub parts: Vec<Part>,
    pub obstacle: Option<Obstacle>,
    /// What has been left out. The unit may have more objects than its rendering.
    pub gaps: Vec<Gap>,
    pub completeness: Completeness,
    pub consulted: Vec<Consulted>,
    /// The Applications of an ApplicationSet.
    pub generated: Vec<Value>,
    /// Files that belong to the unit, though no part renders them.
    pub other_files: Vec<(PathBuf, Content)>,
    /// The content of files that it depends on through a program that is not run here.
    pub watched: Vec<Content>,
    /// The git sources in which a path of the unit was found here, and the revisions that it asks of them.
    pub sources_here: Vec<(String, BTreeSet<String>)>,
    /// A git source and a path that it lacks here, if nothing tells whether that source is this repository.
    pub absent: Option<(String, String)>,
}

/// A git repository that a unit names.
pub struct GitSource {
    /// Its URL, or else its name.
    pub name: String,
    /// The branch, tag or commit. Several clusters may each have a source of this name.
    pub revisions: BTreeSet<String>,
    /// Whether it is this repository, if that is known.
    pub is_here: Option<bool>,
}

impl Recipe {
    pub fn of(part: Part) -> Self {
        Self { parts: vec![part], ..Self::default() }
    }

    /// Makes a recipe with a function that may be stopped halfway.
    pub fn made_by(make: impl FnOnce(&mut Self) -> Result<(), Obstacle>) -> Self {
        let mut recipe = Self::default();
        recipe.obstacle = make(&mut recipe).err();
        recipe
    }

    /// Makes the unit count as changed when a file under a folder changes.
    pub fn watch(&mut self, checkout: &Checkout<'_>, folder: &Path) {
        let entries = checkout.tree.files_under(folder, &|_, _| true).unwrap_or_default();
        self.watched.extend(entries.into_iter().filter_map(|entry| checkout.tree.content(&entry.path.ok()?).ok()));
    }

    /// Finds a path of a git source in this repository.
    pub fn locate(&mut self, checkout: &Checkout<'_>, source: &GitSource, path: &str) -> Result<PathBuf, Obstacle> {
        let elsewhere =
            || Obstacle::Unknown((format!("its source {} is another repository", source.name), CHECK_IT_THERE));
        if path.contains("${") {
            return Err(Obstacle::Unknown((
                format!("its path {path} holds a variable that is not known"),
                "Set it in the repository.",
            )));
        }
        match (source.is_here, checkout.locate(path)) {
            (Some(false), found) => {
                // The URL may be that of a mirror, or the remote that of a fork, so a change here is worth a word.
                found.iter().filter(|folder| folder.parent().is_some()).for_each(|folder| self.watch(checkout, folder));
                Err(elsewhere())
            }
            (_, Ok(found)) => {
                self.sources_here.push((source.name.clone(), source.revisions.clone()));
                Ok(found)
            }
            (None, Err(Miss::Absent)) => {
                self.absent = Some((source.name.clone(), path.into()));
                Err(elsewhere())
            }
            (_, Err(miss)) => Err(missing_path(path, miss)),
        }
    }

    pub fn builds(&self) -> impl Iterator<Item = &Arc<Build>> {
        self.parts.iter().filter_map(|part| if let Part::Kustomization(build) = part { Some(build) } else { None })
    }

    /// Its charts, also those in a kustomization.
    pub fn charts(&self) -> impl Iterator<Item = &Arc<ChartJob>> {
        let own = self.parts.iter().filter_map(|part| if let Part::Chart(job) = part { Some(job) } else { None });
        own.chain(self.builds().flat_map(|build| &build.charts).map(|(_, job)| job))
    }

    /// The charts and dependencies that have to be pulled for it.
    pub fn published(&self) -> impl Iterator<Item = &Published> {
        self.charts().flat_map(|job| match &job.chart {
            Chart::Published(chart) => vec![chart],
            Chart::Local(chart) => chart.to_pull.iter().map(|(_, dependency)| dependency).collect(),
        })
    }

    /// Its plain files.
    pub fn files(&self) -> impl Iterator<Item = &(PathBuf, Content)> {
        self.parts.iter().flat_map(|part| if let Part::Files(files) = part { files.as_slice() } else { &[] })
    }

    /// The files that are deployed, after whatever Kustomize does to them.
    pub fn manifests(&self) -> impl Iterator<Item = &PathBuf> {
        self.builds().flat_map(|build| &build.resources).chain(self.files().map(|(path, _)| path))
    }

    /// Every file of the repository that it reads.
    pub fn origins(&self) -> BTreeSet<&Path> {
        let of_builds = self.builds().flat_map(|build| &build.stage.origins);
        let plain = self.files().chain(&self.other_files).map(|(path, _)| path);
        of_builds.chain(self.charts().flat_map(|job| job.all_origins())).chain(plain).map(PathBuf::as_path).collect()
    }

    /// The files that are no unit of their own because of it. A chart's folder may also hold an Application or a
    /// kustomization, which the chart does not deploy.
    pub fn claims(&self) -> BTreeSet<&Path> {
        let of_charts: BTreeSet<_> =
            self.charts().filter_map(|job| job.local()).flat_map(|chart| &chart.stage.origins).collect();
        let mut claims = self.origins();
        claims.retain(|file| file.ends_with("Chart.yaml") || !of_charts.contains(&file.to_path_buf()));
        claims.extend(self.builds().flat_map(|build| &build.stage.origins).map(PathBuf::as_path));
        claims
    }

    /// All of its text that is at hand without a pull.
    pub fn contents(&self) -> Vec<Content> {
        let mut contents: Vec<_> = self.files().map(|(_, content)| Arc::clone(content)).collect();
        contents.extend(self.builds().flat_map(|build| build.stage.unpacked()));
        for job in self.charts() {
            contents.extend(job.local().map(|chart| chart.stage.unpacked()).unwrap_or_default());
            contents.extend(
                job.values.iter().filter_map(|values| {
                    if let Values::Given(given) = values { Some(Arc::clone(given)) } else { None }
                }),
            );
        }
        contents
    }

    pub fn all_gaps(&self) -> Vec<Gap> {
        self.gaps.iter().chain(self.builds().flat_map(|build| &build.gaps)).cloned().collect()
    }

    /// The obstacle that is known before anything is run.
    pub fn known_obstacle(&self) -> Option<&Obstacle> {
        let of_charts = self.charts().filter_map(|job| job.local()?.obstacle.as_ref());
        self.obstacle.iter().chain(self.builds().filter_map(|build| build.obstacle.as_ref())).chain(of_charts).next()
    }

    /// Whether both give the same rendering, wherever their files lie.
    pub fn renders_like(&self, other: &Self) -> bool {
        let same_files = |one: &[(PathBuf, Content)], other: &[(PathBuf, Content)]| {
            one.iter().map(|(_, content)| content).eq(other.iter().map(|(_, content)| content))
        };
        let same_part = |parts: (&Part, &Part)| match parts {
            (Part::Kustomization(one), Part::Kustomization(other)) => one == other,
            (Part::Chart(one), Part::Chart(other)) => one == other,
            (Part::Files(one), Part::Files(other)) => same_files(one, other),
            _ => false,
        };
        self.parts.len() == other.parts.len()
            && self.parts.iter().zip(&other.parts).all(same_part)
            && self.consulted.iter().map(|read| &read.object).eq(other.consulted.iter().map(|read| &read.object))
            && self.watched == other.watched
            && same_files(&self.other_files, &other.other_files)
            && (&self.obstacle, &self.gaps) == (&other.obstacle, &other.gaps)
            && !self.is_repointed_in(other)
    }

    /// Whether a later recipe asks for another revision of this repository.
    pub fn is_repointed_in(&self, later: &Self) -> bool {
        let mut pairs = self.sources_here.iter().zip(&later.sources_here);
        pairs.any(|((name, was), (same, is))| name == same && !was.is_subset(is) && !is.is_subset(was))
    }
}

pub fn missing_path(path: &str, miss: Miss) -> Obstacle {
    match missed(Path::new(path), miss) {
        Obstacle::Fault(words) => Obstacle::Fault(format!("its path {words}")),
        other => other,
    }
}
