//! Gathers what a kustomization reads, and builds it with the user's own kubectl.
//!
//! Kustomize runs on the copy with its load restrictor on, so it reads no file that has not been gathered. A file above
//! a kustomization, which Flux allows, is copied below it.

mod helm_charts;
mod places;

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;

use serde_json::Value;
use write_guard_forecast::units::Fields;
use write_guard_forecast::units::edits::Kustomization;

use super::chart::ChartJob;
use super::obstacle::{Gap, Obstacle};
use super::redact::PrivateValues;
use super::stage::{Stage, without_folder};
use super::tree::{Miss, Tree, missed};
use crate::input::{self, files, kustomize};
use crate::program;
use places::Role;

pub const FILE_NAME: &str = "kustomization.yaml";
/// The folder of a stage that holds the files from above a kustomization, and the output of its charts.
const ADDED: &str = ".write-guard";
const DEEPEST: usize = 100;
const BUILD_IT: &str = "Build the kustomization yourself, and check its output.";
const COPY_IT: &str = "Keep a copy of it in the repository.";

/// All that one build of a kustomization depends on.
#[derive(Default, PartialEq, Eq, Hash)]
pub struct Build {
    pub folder: PathBuf,
    pub stage: Stage,
    /// The charts of `helmCharts`, each with the file of the stage that its output goes to.
    pub charts: Vec<(PathBuf, Arc<ChartJob>)>,
    /// The files of the repository that are listed as resources.
    pub resources: Vec<PathBuf>,
    /// What has been left out of it.
    pub gaps: Vec<Gap>,
    pub obstacle: Option<Obstacle>,
}

/// What a kustomization may reach for.
#[derive(Clone, Copy)]
pub struct Reach<'r> {
    /// Whether Kustomize may fetch what is at a URL. Otherwise that is left out.
    pub fetches: bool,
    /// A file that is above its kustomization must be under this folder of the tree.
    pub files_within: &'r Path,
}

impl Default for Reach<'_> {
    fn default() -> Self {
        Self { fetches: false, files_within: Path::new("") }
    }
}

impl Build {
    /// Gathers the kustomization of a folder.
    pub fn gather(tree: &Tree, folder: &Path, reach: Reach<'_>) -> Self {
        Self::gather_edited(tree, folder, reach, None, |_| {})
    }

    /// Gathers a kustomization that a tool edits first. `generated` stands in for a folder that has none.
    pub fn gather_edited(
        tree: &Tree,
        folder: &Path,
        reach: Reach<'_>,
        generated: Option<Kustomization>,
        edit: impl FnOnce(&mut Kustomization),
    ) -> Self {
        let build = Self { folder: folder.into(), ..Self::default() };
        let mut gatherer = Gatherer { tree, reach, build, open: Vec::new(), done: HashSet::new(), editors: 0 };
        if let Some(mut kustomization) = generated.or_else(|| gatherer.read(folder)) {
            edit(&mut kustomization);
            gatherer.add(folder, kustomization);
        }
        gatherer.build
    }
}

struct Gatherer<'g> {
    tree: &'g Tree,
    reach: Reach<'g>,
    build: Build,
    /// The folders whose kustomizations are being gathered, from the outermost.
    open: Vec<PathBuf>,
    done: HashSet<PathBuf>,
    /// How many of the gathered kustomizations do more than list resources.
    editors: usize,
}

impl Gatherer<'_> {
    /// Keeps the first obstacle. The gathering goes on, so that it is known which files belong to the build.
    fn note<T>(&mut self, result: Result<T, impl Into<Obstacle>>) -> Option<T> {
        result.map_err(|obstacle| self.build.obstacle.get_or_insert(obstacle.into())).ok()
    }

    fn fail<T>(&mut self, message: String) -> Option<T> {
        self.note(Err(Obstacle::Fault(message)))
    }

    fn read(&mut self, folder: &Path) -> Option<Kustomization> {
        let Some(name) = self.tree.kustomization_in(folder) else {
            return self.fail(format!("the folder {} has no {FILE_NAME}", files::name(&Path::new(".").join(folder))));
        };
        let (file, _) = self.note(self.tree.file(folder, &name.to_string_lossy()))?;
        if kustomize::files_in(&self.tree.top().join(folder)).count() > 1 {
            self.fail::<()>(format!("{} is not the only kustomization in its folder", files::name(&file)));
        }
        self.build.stage.origins.insert(file.clone());
        match self.note(self.tree.documents(&file))?.first() {
            None => Some(Kustomization::new()),
            Some(Value::Object(members)) => Some(members.clone()),
            Some(_) => self.fail(format!("{} is no kustomization", files::name(&file))),
        }
    }

    fn add(&mut self, folder: &Path, kustomization: Kustomization) {
        self.open.push(folder.into());
        let mut kustomization = places::with_plain_keys(kustomization);
        self.editors += usize::from(
            kustomization.keys().any(|key| !["apiVersion", "kind", "metadata", "resources"].contains(&key.as_str())),
        );
        let charts = self.note(helm_charts::take(self.tree, folder, &mut kustomization)).unwrap_or_default();
        let mut kustomization = Value::from(kustomization);
        places::in_kustomization(&mut kustomization, &mut |role, entry| self.follow(folder, role, entry));
        let mut resources = kustomization.items("resources").to_vec();
        for job in charts {
            let name = format!("{ADDED}/chart-{}.yaml", self.build.charts.len());
            self.build.charts.push((folder.join(&name), Arc::new(job)));
            resources.push(name.into());
        }
        if !resources.is_empty() {
            kustomization["resources"] = resources.into();
        }
        self.build.stage.files.insert(folder.join(FILE_NAME), kustomization.to_string().as_bytes().into());
        self.done.extend(self.open.pop());
    }

    /// Gathers what an entry names. Returns the entry for the copy, or `None` if it is to be left out.
    fn follow(&mut self, folder: &Path, role: Role, entry: &str) -> Option<String> {
        let is_text = entry.contains('\n') || entry.trim_start().starts_with('{');
        match role {
            Role::FileOrText if is_text => Some(entry.into()),
            Role::Plugin(_) if is_text => self.plugins_in(folder, role, entry.into()),
            Role::KeyedFile => {
                let (key, name) = entry.split_once('=').unwrap_or((entry.rsplit('/').next().unwrap_or(entry), entry));
                Some(format!("{key}={}", self.follow(folder, Role::File, name)?))
            }
            _ if entry.is_empty() => Some(String::new()),
            _ => match self.tree.resolve(folder, entry) {
                Err(Miss::Absent) if places::is_remote(entry) => self.remote(role, entry),
                Err(miss) => self.note(Err(missed(&folder.join(entry), miss))),
                Ok(path) if self.tree.is_folder(&path) => self.add_folder(folder, role, &path),
                Ok(path) => self.add_file(folder, role, path),
            },
        }
    }

    fn remote(&mut self, role: Role, url: &str) -> Option<String> {
        if url.to_lowercase().contains("file://") {
            return self.note(Err(missed(Path::new(url), Miss::Outside)));
        }
        if self.reach.fetches {
            return Some(url.into());
        }
        let gap = (format!("{url} is outside the repository, and is not fetched"), COPY_IT);
        if role == Role::Resource {
            self.build.gaps.push(gap);
            return None;
        }
        self.note(Err(Obstacle::Unknown(gap)))
    }

    fn add_folder(&mut self, from: &Path, role: Role, folder: &Path) -> Option<String> {
        if self.open.iter().any(|open| open == folder) || self.open.len() > DEEPEST {
            let names = self.open.iter().map(PathBuf::as_path).skip_while(|open| *open != folder).chain([folder]);
            let names: Vec<_> = names.map(|folder| files::name(&Path::new(".").join(folder))).collect();
            return self.fail(format!("its kustomizations include one another in a cycle: {}", names.join(" -> ")));
        }
        if matches!(role, Role::Plugin(_)) {
            let mut configurations = self.add_plugin_folder(folder)?;
            if !self.admit_plugins(from, role, &mut configurations) {
                return None;
            }
        } else if !self.done.contains(folder) {
            let kustomization = self.read(folder)?;
            self.add(folder, kustomization);
        }
        Some(relative(from, folder))
    }

    /// Gathers a kustomization whose output configures plugins, and returns those configurations.
    fn add_plugin_folder(&mut self, folder: &Path) -> Option<Vec<Value>> {
        let (resources, editors, done) = (self.build.resources.len(), self.editors, std::mem::take(&mut self.done));
        if let Some(kustomization) = self.read(folder) {
            self.add(folder, kustomization);
        }
        self.done.extend(done);
        let files = self.build.resources.split_off(resources);
        // A patch could give a plugin any URL to fetch.
        if self.editors > editors {
            let problem = format!("the kustomization {} changes the configuration of plugins", files::name(folder));
            return self.note(Err(Obstacle::Unknown((problem, BUILD_IT))));
        }
        let documents = files.iter().map(|file| self.tree.documents(file)).collect::<Result<Vec<_>, _>>();
        Some(self.note(documents)?.iter().flat_map(|documents| documents.to_vec()).collect())
    }

    fn add_file(&mut self, folder: &Path, role: Role, file: PathBuf) -> Option<String> {
        let place = match file.strip_prefix(folder) {
            Ok(inside) => inside.to_owned(),
            Err(_) if file.starts_with(self.reach.files_within) => Path::new(ADDED).join(&file),
            Err(_) => return self.note(Err(missed(&file, Miss::Outside))),
        };
        self.build.stage.origins.insert(file.clone());
        let mut content = self.note(self.tree.content(&file))?;
        if matches!(role, Role::Plugin(_)) {
            content = self.plugins_in(folder, role, self.tree.text(&file).unwrap_or_default())?.as_bytes().into();
        }
        self.build.stage.files.insert(folder.join(&place), content);
        self.build.resources.extend((role == Role::Resource).then_some(file));
        Some(format!("./{}", place.display()))
    }

    /// Returns the text that configures some plugins, as the copy is to have it.
    fn plugins_in(&mut self, folder: &Path, role: Role, text: String) -> Option<String> {
        let mut configurations = self.note(input::values_in("a plugin's configuration".into(), text))?;
        let is_admitted = self.admit_plugins(folder, role, &mut configurations);
        is_admitted.then(|| configurations.iter().map(|configuration| format!("---\n{configuration}\n")).collect())
    }

    /// Whether these generators or transformers are all Kustomize's own. If so, the files that they name are gathered.
    fn admit_plugins(&mut self, folder: &Path, role: Role, configurations: &mut [Value]) -> bool {
        let Role::Plugin(purpose) = role else { return true };
        let is_foreign =
            |plugin: &&Value| plugin.text("apiVersion") != "builtin" || plugin.text("kind").starts_with("HelmChart");
        if let Some(plugin) = configurations.iter().find(is_foreign) {
            let problem = format!("the Kustomize plugin {} is not run", plugin.text("kind"));
            let gap = (problem, BUILD_IT);
            if purpose == places::Purpose::Transforms {
                self.note::<()>(Err(Obstacle::Unknown(gap)));
            } else {
                self.build.gaps.push(gap);
            }
            return false;
        }
        for configuration in configurations {
            places::in_plugin(configuration, &mut |role, entry| self.follow(folder, role, entry));
        }
        true
    }
}

/// The name by which one folder of a tree reaches another.
pub fn relative(from: &Path, to: &Path) -> String {
    let shared = from.iter().zip(to).take_while(|(one, other)| one == other).count();
    let path: PathBuf = from.iter().skip(shared).map(|_| "..".as_ref()).chain(to.iter().skip(shared)).collect();
    format!("./{}", path.display())
}

/// Builds the kustomization in a folder of a stage.
pub fn run(stage: &Stage, folder: &Path) -> Result<String, Obstacle> {
    let copy = stage.write()?;
    let folder = copy.path().join(folder);
    let output = program::attempt(Command::new("kubectl").arg("kustomize").arg(&folder)).map_err(|failure| {
        let mut private = PrivateValues::default();
        private.add_kustomization(&folder);
        failure.into_error(|stderr| private.redact(&with_own_names(&without_folder(stderr, copy.path()))))
    })?;
    Ok(String::from_utf8_lossy(&output).into_owned())
}

/// Gives each file that was copied below a kustomization its own name again, in a message.
fn with_own_names(message: &str) -> String {
    let own = |word: &'_ str| word.split_once(&format!("{ADDED}/")).map_or(word, |(_, own)| own).to_owned();
    message.split_inclusive(['\'', '"', ' ']).map(own).collect()
}
