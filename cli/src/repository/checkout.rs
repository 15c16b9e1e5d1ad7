//! One side of a repository: its files, what reports call them, and which git sources are this repository.

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use serde_json::Value;
use write_guard_forecast::units::{Fields, Kind};

use super::remotes::Remotes;
use crate::args::Exclusions;
use crate::error::Error;
use crate::git;
use crate::input::{Input, Object, Origin, Source, files};
use crate::render::chart::LocalChart;
use crate::render::kustomization::relative;
use crate::render::{Memo, Miss, Tree};
use crate::sides::revision::{Extent, Revision, refuse_escape};

pub struct Checkout<'c> {
    pub tree: Arc<Tree>,
    /// The folder of the tree that the user has named, and how they named it.
    root: PathBuf,
    given: PathBuf,
    revision: Option<Revision>,
    /// The folders that a unit's path may begin at, the likeliest first.
    bases: Vec<PathBuf>,
    pub remotes: Remotes,
    exclusions: Exclusions<'c>,
    /// The folders of the charts under the root. What lies in one belongs to it.
    pub charts: Vec<PathBuf>,
    /// The other YAML and JSON files and kustomizations under the root.
    pub files: Vec<PathBuf>,
    /// What could not be listed, with its path.
    pub errors: Vec<(PathBuf, Error)>,
    gathered_charts: Memo<PathBuf, Arc<LocalChart>>,
    objects: Memo<PathBuf, Arc<[Object]>>,
    git_sources: OnceLock<Vec<Value>>,
}

impl<'c> Checkout<'c> {
    /// `is_one_of_two` says that the other side is another folder, so that the top of a git repository around both is
    /// not where either begins.
    pub fn of_folder(given: &Path, is_one_of_two: bool, exclusions: Exclusions<'c>) -> Result<Self, Error> {
        let real = given.canonicalize();
        let real =
            real.map_err(|error| Error::in_file(&files::name(given), None, format!("cannot be read: {error}")))?;
        refuse_escape(given)?;
        let in_git = files::repository_of(&real);
        let top = in_git.map_or_else(|| files::outermost_named(&real), PathBuf::from);
        let root = real.strip_prefix(&top).unwrap_or(&real).to_owned();
        let remotes = in_git.map(Remotes::of).transpose()?.unwrap_or_default();
        let tree = if in_git.is_some() { Tree::new(top).without_ignored(&root)? } else { Tree::new(top) };
        let mut bases: Vec<_> = root.ancestors().map(PathBuf::from).collect();
        if in_git.is_some() && !is_one_of_two {
            bases.reverse();
        }
        Ok(Self::new(tree, root, given, bases, remotes, exclusions).listed())
    }

    /// The same folder, at an earlier revision.
    pub fn at_revision(&mut self, name: &str) -> Result<Self, Error> {
        let revision = Revision::export(name, &self.given, Extent::AllFiles)?;
        let top = revision.place_of(self.tree.top()).unwrap_or(revision.top().into());
        let tree = Tree::new(top.clone());
        let mut old =
            Self::new(tree, self.root.clone(), &self.given, self.bases.clone(), self.remotes.clone(), self.exclusions);
        let inside = |path: &Path| path.strip_prefix(&top).unwrap_or(path).to_owned();
        let holes = revision.holes_in(&top.join(&self.root), |path| self.is_excluded(&inside(path)));
        old.revision = Some(revision);
        old.errors = holes
            .into_iter()
            .map(|(hole, why)| (inside(&hole), Error::in_file(&old.name(&inside(&hole)), None, why.into())))
            .collect();
        let mut old = if old.tree.is_folder(&old.root) { old.listed() } else { old };
        // The change is not in a link or a submodule that is as it was.
        let top = self.tree.top();
        for errors in [&mut old.errors, &mut self.errors] {
            errors.retain(|(path, _)| !git::is_unchanged(top, path, name));
        }
        Ok(old)
    }

    fn new(
        tree: Tree,
        root: PathBuf,
        given: &Path,
        bases: Vec<PathBuf>,
        remotes: Remotes,
        exclusions: Exclusions<'c>,
    ) -> Self {
        Self {
            tree: Arc::new(tree),
            root,
            given: given.into(),
            revision: None,
            bases,
            remotes,
            exclusions,
            charts: Vec::new(),
            files: Vec::new(),
            errors: Vec::new(),
            gathered_charts: Memo::default(),
            objects: Memo::default(),
            git_sources: OnceLock::new(),
        }
    }

    fn listed(mut self) -> Self {
        if self.tree.is_chart(&self.root) {
            self.charts.push(self.root.clone());
            return self;
        }
        let is_wanted = |name: &Path| !files::is_hidden(name) && !self.is_excluded(&self.root.join(name));
        let entries = self.tree.files_under(&self.root, &|name, path| is_wanted(name) && !self.tree.is_chart(path));
        let (mut charts, mut found, mut errors) = (
            Vec::new(),
            Vec::new(),
            Vec::from_iter(entries.as_ref().err().map(|error| (PathBuf::new(), error.clone()))),
        );
        for entry in entries.unwrap_or_default().into_iter().filter(|entry| is_wanted(&entry.name)) {
            let is_of_interest = files::is_manifest(&entry.name) || entry.name.ends_with("Kustomization");
            let named = self.root.join(&entry.name);
            match entry.path {
                Ok(path) if self.tree.is_folder(&path) => charts.push(path),
                Ok(path) if is_of_interest => found.push(path),
                Err(miss) if is_of_interest || miss == Miss::Outside && self.tree.is_folder(&named) => {
                    errors.push((
                        named.clone(),
                        Error::in_file(&self.name(&named), None, format!("what this link names {miss}")),
                    ));
                }
                _ => {}
            }
        }
        found.extend(charts.iter().flat_map(|chart| self.beside_chart(chart)));
        for list in [&mut charts, &mut found] {
            list.sort();
            list.dedup();
        }
        self.errors.extend(errors);
        Self { charts, files: found, ..self }
    }

    /// The kustomizations and the definitions of units in a chart's folder, other than in the chart's own parts.
    fn beside_chart(&self, chart: &Path) -> Vec<PathBuf> {
        let is_wanted = |name: &Path| !files::is_hidden(name) && !self.is_excluded(&chart.join(name));
        let is_own = |name: &Path| {
            ["templates", "crds", "charts", "ci", "files", "tests"].iter().any(|part| name == Path::new(part))
        };
        let entries = self.tree.files_under(chart, &|name, _| is_wanted(name) && !is_own(name)).unwrap_or_default();
        let is_unit = |file: &PathBuf| {
            let defines =
                |kind: &Kind| self.written_in(file, kind.names().1).iter().any(|object| Kind::of(object).is_some());
            self.is_kustomization(file)
                || files::is_manifest(file) && !file.ends_with("values.yaml") && Kind::ALL.iter().any(defines)
        };
        entries
            .into_iter()
            .filter(|entry| is_wanted(&entry.name))
            .filter_map(|entry| entry.path.ok())
            .filter(is_unit)
            .collect()
    }

    /// The path by which the user reaches a path of the tree.
    pub fn shown(&self, path: &Path) -> PathBuf {
        self.given.join(relative(&self.root, path)).components().collect()
    }

    /// What reports call a path of the tree.
    pub fn name(&self, path: &Path) -> String {
        let prefix = self.revision.as_ref().map(|revision| format!("{}:", revision.name)).unwrap_or_default();
        prefix + &files::name(&self.shown(path))
    }

    /// A path from the folder that the user has named, which is the same on both sides.
    pub fn key(&self, path: &Path) -> PathBuf {
        relative(&self.root, path).into()
    }

    /// The path of the tree that has this key, if it exists.
    pub fn with_key(&self, key: &Path) -> Option<PathBuf> {
        self.tree.resolve(&self.root, key).ok()
    }

    pub fn is_excluded(&self, path: &Path) -> bool {
        !self.exclusions.0.is_empty() && self.exclusions.cover(&self.shown(path))
    }

    pub fn source(&self, file: &Path) -> Result<Source, Error> {
        let text = self.tree.text(file).map_err(|error| Error::in_file(&self.name(file), None, error.message))?;
        let origin = if self.revision.is_some() { Origin::Revision } else { Origin::Found };
        Ok(Source::new(self.name(file), text, origin(self.shown(file))))
    }

    /// Whether a file is the kustomization of its folder.
    pub fn is_kustomization(&self, file: &Path) -> bool {
        file.parent().and_then(|folder| self.tree.kustomization_in(folder)).is_some_and(|name| file.ends_with(name))
    }

    /// Follows a path that begins at the top of the repository.
    pub fn locate(&self, path: &str) -> Result<PathBuf, Miss> {
        self.base_of(path).and_then(|base| self.tree.resolve(base, path.trim_start_matches('/')))
    }

    /// The folder at which such a path begins.
    pub fn base_of(&self, path: &str) -> Result<&Path, Miss> {
        let outcome = |base| self.tree.resolve(base, path.trim_start_matches('/')).map(|_| base);
        let mut outcomes = self.bases.iter().map(|base| outcome(base.as_path()));
        outcomes.find(|outcome| *outcome != Err(Miss::Absent)).unwrap_or(Err(Miss::Absent))
    }

    pub fn chart(&self, path: &Path) -> Arc<LocalChart> {
        self.gathered_charts.get(path.into(), || Arc::new(LocalChart::gather(&self.tree, path)))
    }

    /// The objects and patches of one kind in a file, as they are written. Most files need not be parsed for that.
    pub fn written_in(&self, file: &Path, kind: &str) -> Vec<Object> {
        let has_word = |content: &[u8]| memchr::memmem::find(content, kind.as_bytes()).is_some();
        // In UTF-16 the word has other bytes.
        let may_hold = self
            .tree
            .content(file)
            .is_ok_and(|content| has_word(&content) || content.get(..4).is_some_and(|start| start.contains(&0)));
        let read = || {
            let Input { objects, patches, .. } = Input::from_sources(self.source(file));
            objects.into_iter().chain(patches).collect()
        };
        let objects = if may_hold { self.objects.get(file.into(), read) } else { Arc::default() };
        objects.iter().filter(|object| object.kind == kind).cloned().collect()
    }

    /// The same objects, as values.
    pub fn values_in(&self, file: &Path, kind: &str) -> Vec<Value> {
        self.written_in(file, kind).iter().filter_map(|object| serde_json::from_str(&object.json).ok()).collect()
    }

    /// Flux's GitRepositories of this name, as they are written anywhere under the root.
    pub fn git_sources(&self, name: &str, namespace: &str) -> Vec<&Value> {
        let all = self
            .git_sources
            .get_or_init(|| self.files.iter().flat_map(|file| self.values_in(file, "GitRepository")).collect());
        let is_it = |source: &&Value| {
            source.text("metadata.name") == name && may_be_same_namespace(source.text("metadata.namespace"), namespace)
        };
        all.iter().filter(is_it).collect()
    }
}

/// An empty namespace is one that is not known.
pub fn may_be_same_namespace(one: &str, other: &str) -> bool {
    one == other || one.is_empty() || other.is_empty()
}
