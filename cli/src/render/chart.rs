//! Gathers a chart of a repository, and describes one rendering of a chart.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use ignore::gitignore::{Gitignore, GitignoreBuilder};
use serde_json::Value;
use write_guard_forecast::units::Fields;

use super::chart_copy::is_archive;
use super::obstacle::Obstacle;
use super::pull::Published;
use super::stage::{Content, Stage};
use super::tree::{Miss, Tree, missed};
use crate::input::{self, files};

/// A chart may depend on the same folder many times over, so the number of subcharts that are gathered is limited.
const MOST_SUBCHARTS: usize = 200;
const HELMIGNORE: &str = ".helmignore";

/// A chart of a repository, with the dependencies that are in the repository too.
#[derive(Default, PartialEq, Eq, Hash)]
pub struct LocalChart {
    /// Its folder, or its archive.
    pub path: PathBuf,
    pub stage: Stage,
    /// The dependencies that have to be pulled, each with its place in the stage.
    pub to_pull: Vec<(PathBuf, Published)>,
    pub obstacle: Option<Obstacle>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Chart {
    Local(Arc<LocalChart>),
    Published(Published),
}

/// A file of values.
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Values {
    Given(Content),
    /// A file of the chart itself.
    InChart {
        name: String,
        is_optional: bool,
    },
}

impl Values {
    pub fn of(values: &Value) -> Option<Self> {
        values.is_object().then(|| Self::Given(values.to_string().as_bytes().into()))
    }
}

/// All that one rendering of a chart depends on.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct ChartJob {
    pub chart: Chart,
    pub release: String,
    pub namespace: String,
    /// Later files win.
    pub values: Vec<Values>,
    /// If there are any, they are merged and take the place of the chart's own `values.yaml`.
    pub defaults: Vec<Values>,
    /// Build metadata that the chart's version gets.
    pub version_suffix: &'static str,
    /// Further flags for Helm, such as `--set`.
    pub flags: Vec<String>,
    /// The keys for `--set-file`, with the files' contents.
    pub files_to_set: Vec<(String, Values)>,
    pub apis: Vec<String>,
    pub kubernetes_version: Option<String>,
    pub skips_crds: bool,
    /// The `kustomize` of each of a HelmRelease's post-renderers.
    pub post_renderers: Vec<Value>,
    /// The files of the repository that the values come from.
    pub origins: BTreeSet<PathBuf>,
}

impl ChartJob {
    pub fn new(chart: Chart, release: &str, namespace: &str) -> Self {
        Self {
            chart,
            release: release.into(),
            namespace: if namespace.is_empty() { "default" } else { namespace }.into(),
            values: Vec::new(),
            defaults: Vec::new(),
            version_suffix: "",
            flags: Vec::new(),
            files_to_set: Vec::new(),
            apis: Vec::new(),
            kubernetes_version: None,
            skips_crds: false,
            post_renderers: Vec::new(),
            origins: BTreeSet::new(),
        }
    }

    /// Reads a file of the repository as values, and records that the rendering depends on it.
    pub fn read(&mut self, tree: &Tree, folder: &Path, name: &str) -> Result<Values, Obstacle> {
        if name.contains("://") {
            let remedy = "Keep the values in a plain file of the repository.";
            return Err(Obstacle::Unknown((format!("the values {name} are at a URL or need a plugin"), remedy)));
        }
        let (path, content) = tree.file(folder, name)?;
        self.origins.insert(path);
        Ok(Values::Given(content))
    }

    pub fn local(&self) -> Option<&LocalChart> {
        if let Chart::Local(chart) = &self.chart { Some(chart) } else { None }
    }

    /// The files of the repository that the rendering reads.
    pub fn all_origins(&self) -> impl Iterator<Item = &PathBuf> {
        self.origins.iter().chain(self.local().into_iter().flat_map(|chart| &chart.stage.origins))
    }
}

impl LocalChart {
    pub fn gather(tree: &Tree, path: &Path) -> Self {
        let mut chart = Self { path: path.into(), ..Self::default() };
        chart.obstacle = chart.add(tree, path, Path::new(""), &mut 0).err();
        chart
    }

    /// Gathers only what lies in a chart's folder or archive.
    pub fn without_dependencies(tree: &Tree, path: &Path) -> Self {
        let mut chart = Self { path: path.into(), ..Self::default() };
        chart.obstacle = chart.add_files(tree, path, Path::new("")).err();
        chart
    }

    /// Its `Chart.yaml`, or null.
    pub fn metadata(&self) -> Value {
        metadata_of(&self.stage)
    }

    /// Puts the chart at `path` of the tree into the folder `place` of the stage.
    fn add(&mut self, tree: &Tree, path: &Path, place: &Path, subcharts: &mut usize) -> Result<(), Obstacle> {
        self.add_files(tree, path, place).and(self.add_dependencies(tree, path, place, subcharts))
    }

    fn add_files(&mut self, tree: &Tree, path: &Path, place: &Path) -> Result<(), Obstacle> {
        if !tree.is_folder(path) {
            self.stage.origins.insert(path.into());
            let unpacked = Stage::of_archive(&tree.content(path)?);
            let unpacked = unpacked.map_err(|_| Obstacle::Fault(format!("{} is no chart", files::name(path))))?;
            self.stage.include(place, &unpacked);
            return Ok(());
        }
        let mut outcome = Ok(());
        let ignore = tree.file(path, HELMIGNORE).map(|(_, content)| files::decode(&content)).unwrap_or_default();
        let ignore = surely_ignored(&ignore);
        let is_ignored =
            |name: &Path, is_folder| name != Path::new(HELMIGNORE) && ignore.matched(name, is_folder).is_ignore();
        for entry in tree.files_under(path, &|name, _| !is_ignored(name, true))? {
            match entry.path {
                _ if is_ignored(&entry.name, tree.is_folder(&path.join(&entry.name))) => {}
                // Each of these makes a unit of its own, and leaves the others unchanged.
                Ok(_) if is_ci_values(&entry.name) => {}
                Ok(file) => {
                    self.stage.files.insert(place.join(&entry.name), tree.content(&file)?);
                    self.stage.origins.insert(file);
                }
                Err(Miss::Absent) => {}
                Err(miss) => outcome = Err(missed(&path.join(&entry.name), miss)),
            }
        }
        outcome
    }

    fn add_dependencies(
        &mut self,
        tree: &Tree,
        folder: &Path,
        place: &Path,
        subcharts: &mut usize,
    ) -> Result<(), Obstacle> {
        let listed = |names: [&str; 2]| {
            let lists = names.map(|name| document(&self.stage, &place.join(name)).items("dependencies").to_vec());
            lists.into_iter().find(|list| !list.is_empty()).unwrap_or_default()
        };
        let (declared, locked) =
            (listed(["requirements.yaml", "Chart.yaml"]), listed(["requirements.lock", "Chart.lock"]));
        let present = subchart_names(&self.stage, place);
        let mut added = BTreeSet::new();
        for dependency in declared.iter().filter(|dependency| !present.contains(dependency.text("name"))) {
            let [name, repository, version] = ["name", "repository", "version"].map(|key| dependency.text(key));
            if repository.is_empty() || !added.insert([name, repository, version]) {
                continue;
            }
            *subcharts += 1;
            if *subcharts > MOST_SUBCHARTS {
                return Err(Obstacle::Fault(format!(
                    "the chart has more than {MOST_SUBCHARTS} dependencies, or a cycle of them"
                )));
            }
            let plain: String = name.chars().filter(|c| c.is_ascii_alphanumeric() || *c == '-').collect();
            let inner = place.join("charts").join(format!("{plain}-{}", added.len()));
            if let Some(name) = repository.strip_prefix("file://") {
                let path = tree.resolve(folder, name).map_err(|miss| missed(&folder.join(name), miss))?;
                self.add(tree, &path, &inner, subcharts)?;
                continue;
            }
            let mut published = Published::new(repository, name, version);
            let lock = locked.iter().find(|lock| lock.text("name") == name && lock.text("repository") == repository);
            if let Some(lock) = lock.filter(|_| !published.is_pinned()) {
                published.version = lock.text("version").into();
            }
            self.to_pull.push((inner, published));
        }
        Ok(())
    }
}

/// The rules of a `.helmignore` that mean the same as in a `.gitignore`. Helm reads the others, and any negation, its own way.
fn surely_ignored(helmignore: &str) -> Gitignore {
    let mut rules = GitignoreBuilder::new("");
    let lines = helmignore.lines().map(str::trim);
    let is_plain =
        |line: &&str| !line.contains("**") && line.chars().all(|c| c.is_ascii_alphanumeric() || "._*/-".contains(c));
    if !lines.clone().any(|line| line.starts_with('!')) {
        for line in lines.filter(is_plain) {
            let _ = rules.add_line(None, line);
        }
    }
    rules.build().unwrap_or_else(|_| Gitignore::empty())
}

/// Whether a file of a chart is one of those with which chart-testing installs it.
pub fn is_ci_values(name: &Path) -> bool {
    name.parent() == Some(Path::new("ci")) && name.to_string_lossy().ends_with("-values.yaml")
}

/// The `Chart.yaml` among a chart's files, or null.
pub fn metadata_of(chart: &Stage) -> Value {
    document(chart, Path::new("Chart.yaml"))
}

fn document(stage: &Stage, file: &Path) -> Value {
    let documents =
        stage.files.get(file).and_then(|content| input::values_in(String::new(), files::decode(content)).ok());
    documents.unwrap_or_default().into_iter().next().unwrap_or_default()
}

/// The names of the charts in the `charts/` of the chart at `place`.
fn subchart_names(stage: &Stage, place: &Path) -> BTreeSet<String> {
    let charts = place.join("charts");
    let metadata = |(path, content): (&PathBuf, &Content)| {
        let depth = path.strip_prefix(&charts).ok()?.iter().count();
        if depth == 1 && is_archive(path) {
            return Some(metadata_of(&Stage::of_archive(content).ok()?));
        }
        (depth == 2 && path.ends_with("Chart.yaml")).then(|| document(stage, path))
    };
    stage.files.iter().filter_map(metadata).map(|metadata| metadata.text("name").into()).collect()
}

/// The files of a chart that Helm stores with a release.
pub fn stored_files(chart: &Stage) -> Vec<(String, Vec<u8>)> {
    let mut rules = GitignoreBuilder::new("");
    let helmignore = chart.files.get(Path::new(HELMIGNORE)).map(|content| files::decode(content)).unwrap_or_default();
    for line in helmignore.lines().chain(["templates/.?*"]) {
        let _ = rules.add_line(None, line);
    }
    let Ok(rules) = rules.build() else { return Vec::new() };
    let is_stored =
        |path: &Path| !path.starts_with("charts") && !rules.matched_path_or_any_parents(path, false).is_ignore();
    let stored = chart.files.iter().filter(|(path, _)| is_stored(path));
    stored.map(|(path, content)| (path.to_string_lossy().replace('\\', "/"), content.to_vec())).collect()
}
