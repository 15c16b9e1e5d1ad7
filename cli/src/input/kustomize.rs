//! What the kustomizations around some files say of them: which are patches, and which are changed before use.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use serde_json::Value;

use super::object::Draft;

const FILE_NAMES: [&str; 3] = ["kustomization.yaml", "kustomization.yml", "Kustomization"];
/// How far above a file its kustomization is looked for.
const MOST_LEVELS: usize = 4;
/// The keys that can complete or correct a resource.
const CHANGES: [&str; 9] = [
    "commonLabels",
    "components",
    "labels",
    "patches",
    "patchesJson6902",
    "patchesStrategicMerge",
    "replacements",
    "transformers",
    "vars",
];

pub fn file_in(folder: &Path) -> Option<PathBuf> {
    FILE_NAMES.iter().map(|name| folder.join(name)).find(|file| file.is_file())
}

/// Paths have their links resolved.
struct Kustomization {
    resources: Vec<PathBuf>,
    patches: Vec<PathBuf>,
    makes_changes: bool,
    renames: bool,
}

impl Kustomization {
    fn in_folder(folder: &Path) -> Option<Self> {
        let value = super::read_single(&file_in(folder)?).ok()?;
        let paths = |keys: &[&str]| {
            let entries = keys.iter().filter_map(|key| value[key].as_array()).flatten();
            let names = entries.filter_map(|entry| entry.as_str().or(entry["path"].as_str()));
            names.filter_map(|name| folder.join(name).canonicalize().ok()).collect()
        };
        let is_filled = |value: &Value| !value.is_null() && value.as_array().is_none_or(|items| !items.is_empty());
        Some(Self {
            resources: paths(&["resources", "bases", "components"]),
            patches: paths(&["patches", "patchesStrategicMerge"]),
            makes_changes: CHANGES.iter().any(|key| is_filled(&value[key])) || value["kind"] == "Component",
            renames: ["namespace", "namePrefix", "nameSuffix"].iter().any(|key| is_filled(&value[key])),
        })
    }
}

pub struct Drafts {
    /// The folders that have a kustomization.
    folders: HashSet<PathBuf>,
    resources: HashSet<PathBuf>,
    patches: HashSet<PathBuf>,
    changed: HashSet<PathBuf>,
    renamed: HashSet<PathBuf>,
}

impl Drafts {
    pub fn around<'f>(files: impl Iterator<Item = &'f Path>) -> Self {
        let folders: HashSet<_> = files.flat_map(folders_above).collect();
        let read = |folder: &Path| Some((folder.to_owned(), Kustomization::in_folder(folder)?));
        let kustomizations: HashMap<_, _> = folders.into_iter().filter_map(read).collect();
        let all = || kustomizations.values();
        Self {
            folders: kustomizations.keys().cloned().collect(),
            resources: all().flat_map(|kustomization| kustomization.resources.clone()).collect(),
            patches: all().flat_map(|kustomization| kustomization.patches.clone()).collect(),
            changed: reached(&kustomizations, |kustomization| kustomization.makes_changes),
            renamed: reached(&kustomizations, |kustomization| kustomization.renames),
        }
    }

    pub fn of(&self, file: &Path) -> Option<Draft> {
        if self.changed.contains(file) {
            Some(Draft::Base)
        } else if self.resources.contains(file) {
            self.renamed.contains(file).then_some(Draft::Renamed)
        } else if self.patches.contains(file) {
            Some(Draft::Patch)
        } else {
            self.is_spare_patch(file).then_some(Draft::SparePatch)
        }
    }

    /// Scaffolds such as Kubebuilder's keep patches that are commented out until they are needed.
    fn is_spare_patch(&self, file: &Path) -> bool {
        let folder = folders_above(file).find(|folder| self.folders.contains(*folder));
        folder.and_then(|folder| file.strip_prefix(folder).ok()).is_some_and(|inside| {
            inside.to_string_lossy().split(|c: char| !c.is_alphabetic()).any(|word| matches!(word, "patch" | "patches"))
        })
    }
}

/// The resources of the chosen kustomizations, and of those that they build on.
fn reached(all: &HashMap<PathBuf, Kustomization>, is_chosen: fn(&&Kustomization) -> bool) -> HashSet<PathBuf> {
    let mut pending: Vec<_> = all.values().filter(is_chosen).flat_map(|chosen| &chosen.resources).collect();
    let mut reached = HashSet::new();
    while let Some(path) = pending.pop() {
        if reached.insert(path.clone()) {
            pending.extend(all.get(path).into_iter().flat_map(|base| &base.resources));
        }
    }
    reached
}

fn folders_above(file: &Path) -> impl Iterator<Item = &Path> {
    file.ancestors().skip(1).take(MOST_LEVELS)
}
