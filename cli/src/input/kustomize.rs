//! Reads the kustomizations near some files, to learn which files are patches and which are changed before they are
//! deployed.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde_json::Value;
use write_guard_forecast::Draft;
use write_guard_forecast::kustomize::{Edit, edits_of};

use super::files::read_text;
use super::values::{read_single, values_in};

const FILE_NAMES: [&str; 3] = ["kustomization.yaml", "kustomization.yml", "Kustomization"];
/// How many folders above a file are searched for its kustomization.
const MOST_LEVELS: usize = 4;

pub fn file_in(folder: &Path) -> Option<PathBuf> {
    files_in(folder).next()
}

pub fn files_in(folder: &Path) -> impl Iterator<Item = PathBuf> {
    FILE_NAMES.iter().map(|name| folder.join(name)).filter(|file| file.is_file())
}

/// The parts of a kustomization that matter here. Its paths are canonical.
struct Kustomization {
    /// Its resources, bases and components.
    resources: Vec<PathBuf>,
    components: Vec<PathBuf>,
    patches: Vec<PathBuf>,
    edits: Arc<[Edit]>,
}

impl Kustomization {
    fn in_folder(folder: &Path) -> Option<Self> {
        let value = read_single(&file_in(folder)?).ok()?;
        let paths = |keys: &[&str]| {
            let entries = keys.iter().filter_map(|key| value[key].as_array()).flatten();
            let names = entries.filter_map(|entry| entry.as_str().or(entry["path"].as_str()));
            names.filter_map(|name| folder.join(name).canonicalize().ok()).collect()
        };
        Some(Self {
            resources: paths(&["resources", "bases", "components"]),
            components: paths(&["components"]),
            patches: paths(&["patches", "patchesStrategicMerge"]),
            edits: edits_of(&value, &|path_or_text| documents(path_or_text, folder)).into(),
        })
    }
}

/// The documents of the file that a kustomization names, or else those of the given text itself.
fn documents(path_or_text: &str, folder: &Path) -> Option<Vec<Value>> {
    let file = folder.join(path_or_text);
    let text = if file.is_file() { read_text(&file).ok()? } else { path_or_text.into() };
    values_in(String::new(), text).ok()
}

type Kustomizations = HashMap<PathBuf, Kustomization>;

/// Tells which files are drafts: patches, or bases that a kustomization changes.
pub struct Drafts {
    /// The folders that have a kustomization.
    folders: HashSet<PathBuf>,
    resources: HashSet<PathBuf>,
    patches: HashSet<PathBuf>,
    edits: HashMap<PathBuf, Vec<Arc<[Edit]>>>,
}

impl Drafts {
    pub fn around<'f>(files: impl Iterator<Item = &'f Path>) -> Self {
        let kustomizations = read_with_components(files.flat_map(folders_above).collect());
        let mut edits = HashMap::<_, Vec<_>>::new();
        for kustomization in kustomizations.values() {
            let components = reached(&kustomizations, kustomization, |outer| &outer.components);
            let editors = components.iter().filter_map(|folder| kustomizations.get(*folder)).chain([kustomization]);
            let made: Vec<_> = editors.map(|editor| &editor.edits).filter(|edits| !edits.is_empty()).collect();
            if made.is_empty() {
                continue;
            }
            for resource in reached(&kustomizations, kustomization, |outer| &outer.resources) {
                edits.entry(resource.clone()).or_default().extend(made.iter().copied().cloned());
            }
        }
        Self {
            folders: kustomizations.keys().cloned().collect(),
            resources: kustomizations.values().flat_map(|kustomization| kustomization.resources.clone()).collect(),
            patches: kustomizations.values().flat_map(|kustomization| kustomization.patches.clone()).collect(),
            edits,
        }
    }

    pub fn of(&self, file: &Path) -> Option<Draft> {
        if self.resources.contains(file) {
            self.edits.contains_key(file).then_some(Draft::Base)
        } else if self.patches.contains(file) {
            Some(Draft::Patch)
        } else {
            self.is_spare_patch(file).then_some(Draft::SparePatch)
        }
    }

    pub fn edits_of(&self, file: &Path) -> Vec<Arc<[Edit]>> {
        self.edits.get(file).cloned().unwrap_or_default()
    }

    /// Whether a file that no kustomization lists is named like a patch. Scaffolds such as Kubebuilder's ship patches
    /// whose entries are commented out.
    fn is_spare_patch(&self, file: &Path) -> bool {
        let folder = folders_above(file).find(|folder| self.folders.contains(*folder));
        folder.and_then(|folder| file.strip_prefix(folder).ok()).is_some_and(|inside| {
            inside.to_string_lossy().split(|c: char| !c.is_alphabetic()).any(|word| matches!(word, "patch" | "patches"))
        })
    }
}

/// The kustomizations in these folders, and their components wherever those lie.
fn read_with_components(folders: HashSet<&Path>) -> Kustomizations {
    let mut pending: Vec<PathBuf> = folders.into_iter().map(Into::into).collect();
    let mut found = HashMap::new();
    while let Some(folder) = pending.pop() {
        if !found.contains_key(&folder)
            && let Some(kustomization) = Kustomization::in_folder(&folder)
        {
            pending.extend(kustomization.components.iter().cloned());
            found.insert(folder, kustomization);
        }
    }
    found
}

/// Returns the paths that a kustomization lists, directly or through other kustomizations.
fn reached<'k>(
    all: &'k Kustomizations,
    start: &'k Kustomization,
    listed: fn(&Kustomization) -> &Vec<PathBuf>,
) -> HashSet<&'k PathBuf> {
    let mut pending = Vec::from_iter(listed(start));
    let mut reached = HashSet::new();
    while let Some(path) = pending.pop() {
        if reached.insert(path) {
            pending.extend(all.get(path).into_iter().flat_map(listed));
        }
    }
    reached
}

fn folders_above(file: &Path) -> impl Iterator<Item = &Path> {
    file.ancestors().skip(1).take(MOST_LEVELS)
}
