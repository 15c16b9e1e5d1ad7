//! Tracks the charts, kustomizations and templates that `diff` read without rendering. If one differs between OLD and
//! NEW, the effect is unknown, and so that is an error.

use std::collections::{BTreeMap, BTreeSet};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Component, Path, PathBuf};

use serde_json::Value;
use walkdir::WalkDir;

use crate::error::Error;
use crate::input::files::{self, File};
use crate::input::{self, Input, Reason, kustomize, templates};
use crate::render::references;

/// The unrendered parts of one side. Paths are relative to the side's root.
#[derive(Default)]
pub struct Unrendered {
    parts: BTreeMap<PathBuf, Part>,
    /// The files that were read, and the folders around them.
    present: BTreeSet<PathBuf>,
}

struct Part {
    /// The name that reports show for it.
    name: String,
    kind: PartKind,
    /// A hash of everything that it does besides listing files of the input, or `None` if it does nothing else.
    digest: Option<u64>,
    /// The files and folders of the input that a kustomization lists.
    listed: BTreeSet<PathBuf>,
}

#[derive(Clone, Copy)]
enum PartKind {
    Kustomization,
    Chart,
    Template,
    Encrypted,
    BareText,
}

/// One side's files, as they were found.
pub struct Found<'f> {
    pub root: &'f Path,
    pub files: &'f [File],
    /// What reports call a path.
    pub name: &'f dyn Fn(&Path) -> String,
    pub is_excluded: &'f dyn Fn(&Path) -> bool,
}

impl Unrendered {
    pub fn of(found: &Found<'_>, input: &Input) -> Self {
        let inside = |path: &Path| path.strip_prefix(found.root).unwrap_or(path).to_owned();
        let mut this = Self::default();
        for file in found.files {
            this.present.extend(inside(&file.path).ancestors().map(Path::to_owned));
        }
        let folders: BTreeSet<_> = found
            .files
            .iter()
            .filter(|file| file.is_found)
            .filter_map(|file| file.path.parent())
            .chain([found.root])
            .collect();
        for file in folders.into_iter().filter_map(kustomize::file_in).filter(|file| !(found.is_excluded)(file)) {
            let folder = inside(file.parent().unwrap_or(&file));
            let part = this.kustomization(&file, &folder, (found.name)(&file));
            this.parts.insert(folder.join("kustomization"), part);
        }
        let paths: BTreeMap<_, _> = found.files.iter().map(|file| ((found.name)(&file.path), &file.path)).collect();
        for unread in input.unread.iter().filter(|unread| unread.reason.hides_objects()) {
            let Some(path) = paths.get(&unread.source.name) else { continue };
            let chart = templates::chart_of(path).filter(|chart| chart.starts_with(found.root));
            let (path, kind) = match (chart, unread.reason) {
                (Some(chart), Reason::ChartTemplate) => (chart, PartKind::Chart),
                (_, Reason::Encrypted) => (path.as_path(), PartKind::Encrypted),
                (_, Reason::BareText) => (path.as_path(), PartKind::BareText),
                _ => (path.as_path(), PartKind::Template),
            };
            this.parts.entry(inside(path)).or_insert_with(|| {
                let digest = Some(digest(&Value::Null, files_under(path, found.is_excluded)));
                Part { name: (found.name)(path), kind, digest, listed: BTreeSet::new() }
            });
        }
        this
    }

    /// Describes the kustomization in `file`. `folder` is that file's folder, relative to the root.
    fn kustomization(&self, file: &Path, folder: &Path, name: String) -> Part {
        let mut settings = input::read_single(file).unwrap_or_default().as_object().cloned().unwrap_or_default();
        let is_empty = |value: &Value| value.is_null() || value.as_array().is_some_and(Vec::is_empty);
        settings.retain(|key, value| !["apiVersion", "kind", "metadata"].contains(&key.as_str()) && !is_empty(value));
        let mut listed = BTreeSet::new();
        for key in ["resources", "bases"] {
            let Some(entries) = settings.get_mut(key).and_then(Value::as_array_mut) else { continue };
            entries.retain(|entry| {
                let path = entry
                    .as_str()
                    .and_then(|entry| normalised(&folder.join(entry)))
                    .filter(|path| self.present.contains(path));
                listed.extend(path.clone());
                path.is_none()
            });
        }
        settings.retain(|_, value| !is_empty(value));
        let does_more = !settings.is_empty();
        let settings = Value::Object(settings);
        let named = references::named_in(&settings, file.parent().unwrap_or(file));
        let digest = does_more.then(|| digest(&settings, named.iter().flat_map(|path| references::files_of(path))));
        Part { name, kind: PartKind::Kustomization, digest, listed }
    }

    pub fn is_empty(&self) -> bool {
        self.parts.is_empty()
    }

    /// An error for each part that is not the same on both sides.
    pub fn changes(old: &Self, new: &Self) -> Vec<Error> {
        // Listing or unlisting a file matters only if the other side has that file too. One that is added or removed
        // together with its entry is compared like any other manifest.
        let relists = |own: &Part, other: &Part, other_side: &Self| {
            own.listed.difference(&other.listed).any(|path| other_side.present.contains(path))
        };
        let changed = |path: &PathBuf| match (old.parts.get(path), new.parts.get(path)) {
            (Some(before), Some(after)) => {
                (before.digest != after.digest || relists(before, after, new) || relists(after, before, old))
                    .then(|| after.error())
            }
            (Some(only), None) | (None, Some(only)) => only.digest.map(|_| only.error()),
            (None, None) => None,
        };
        old.parts.keys().chain(new.parts.keys()).collect::<BTreeSet<_>>().into_iter().filter_map(changed).collect()
    }
}

impl Part {
    fn error(&self) -> Error {
        let message = match self.kind {
            PartKind::Kustomization => {
                "this kustomization, or a file that it reads, is not the same in OLD and NEW, and only its rendering \
                 shows what that does: run diff with --render on its folder"
            }
            PartKind::Chart => {
                "this chart is not the same in OLD and NEW, and only its rendering shows what that does: run diff with \
                 --render on its folder, and leave it out here with --exclude"
            }
            PartKind::Template => {
                "this template is not the same in OLD and NEW, and is no YAML yet, so its objects were not compared: \
                 give its output, or leave it out with --exclude"
            }
            PartKind::Encrypted => {
                "this file is not the same in OLD and NEW, and SOPS has encrypted its kinds, so its objects were not \
                 compared: give the output of sops decrypt, or leave it out with --exclude"
            }
            PartKind::BareText => {
                "this file is not the same in OLD and NEW, and holds only plain text, so what it stands for was not \
                 compared: give that content, or leave it out with --exclude"
            }
        };
        Error::in_file(&self.name, None, message.into())
    }
}

/// Returns the file itself, or the files in a chart's folder that a template may read.
fn files_under(path: &Path, is_excluded: &dyn Fn(&Path) -> bool) -> Vec<PathBuf> {
    let entries = WalkDir::new(path).follow_links(true).sort_by_file_name().into_iter();
    let visible = entries
        .filter_entry(|entry| entry.depth() == 0 || !files::is_hidden(entry.path()) && !is_excluded(entry.path()));
    // Git seldom holds the archives of dependencies, and `Chart.yaml` names their versions.
    let is_read = |file: &PathBuf| {
        file.is_file() && file.extension().is_none_or(|end| end != "md" && end != "tgz" && end != "lock")
    };
    visible.flatten().map(walkdir::DirEntry::into_path).filter(is_read).collect()
}

fn digest(settings: &Value, files: impl IntoIterator<Item = PathBuf>) -> u64 {
    let mut hasher = DefaultHasher::new();
    settings.hash(&mut hasher);
    for file in files {
        // Git may check a file out with other line endings than an editor gave it.
        files::read_text(&file).unwrap_or_default().lines().for_each(|line| line.hash(&mut hasher));
        '\0'.hash(&mut hasher);
    }
    hasher.finish()
}

/// Resolves `.` and `..` in a relative path. Returns `None` if the path leaves the root.
fn normalised(path: &Path) -> Option<PathBuf> {
    path.components().try_fold(PathBuf::new(), |mut normal, part| match part {
        Component::CurDir => Some(normal),
        Component::ParentDir => normal.pop().then_some(normal),
        Component::Normal(name) => Some(normal.join(name)),
        _ => None,
    })
}
