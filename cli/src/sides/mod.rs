//! Reads the two sides of a comparison, OLD and NEW, from files, from git, or by rendering.

mod dependencies;
mod renderable;
pub mod revision;
mod unrendered;
mod values;

use std::path::{Path, PathBuf};

use crate::args::{Exclusions, Options};
use crate::error::Error;
use crate::input::files::{self, File};
use crate::input::{Input, Origin, Source, kustomize};
use crate::render::helm::{self, Apis, Occasion, Release, Rendering, chart_name};
use crate::render::{Gap, Obstacle, chart, schemas};
pub use renderable::Renderable;
use revision::{Extent, Revision};
use unrendered::{Found, Unrendered};
use values::Values;

/// Where the deployed objects come from.
#[derive(Clone, Copy)]
pub enum Old<'o> {
    Path(&'o Path),
    /// NEW's path, at this git revision.
    Revision(&'o str),
    /// The cluster's stored objects. NEW has to be read first, to know which of them to fetch.
    Cluster,
}

/// OLD or NEW.
#[derive(Default)]
pub struct Side {
    pub input: Input,
    /// What had to be assumed in order to read it, as whole sentences.
    pub assumptions: Vec<String>,
    /// Why it does not render, if it is OLD. It was never deployed like that.
    pub failure: Option<Error>,
    /// The files of its chart that Helm stores with a release.
    pub chart_files: Vec<(String, Vec<u8>)>,
    unrendered: Unrendered,
}

impl Side {
    pub fn of(input: Input) -> Self {
        Self { input, ..Self::default() }
    }

    fn rendered(self) -> Result<Self, Error> {
        self.failure.clone().map_or(Ok(self), Err)
    }

    /// Whether it holds nothing that could be deployed.
    pub fn is_empty(&self) -> bool {
        self.input.objects.is_empty() && self.unrendered.is_empty()
    }

    /// An error for each kustomization, chart or template that was not rendered, and that NEW changes.
    pub fn unread_changes(old: &Self, new: &Self) -> Vec<Error> {
        Unrendered::changes(&old.unrendered, &new.unrendered)
    }
}

/// What a chart is told about its cluster.
#[derive(Clone, Copy)]
pub struct Target<'t> {
    pub apis: &'t Apis,
    pub occasion: Option<Occasion<'t>>,
}

/// Reads OLD and NEW as the flags ask.
pub struct Sides<'s> {
    new: &'s [PathBuf],
    options: &'s Options,
    /// `None` without `--values`.
    values: Option<Values>,
}

/// The path that a side is read from, and the path that reports show. They differ for a copy of a git revision.
#[derive(Clone, Copy)]
struct Root<'r> {
    actual: &'r Path,
    shown: &'r Path,
    revision: Option<&'r Revision>,
}

impl<'r> Root<'r> {
    fn at(path: &'r Path) -> Self {
        Self { actual: path, shown: path, revision: None }
    }

    /// The top of the copy, if it is one.
    fn top(self) -> Option<&'r Path> {
        self.revision.map(Revision::top)
    }

    fn shown(self, path: &Path) -> PathBuf {
        if self.revision.is_none() {
            return path.into();
        }
        let inside = path.strip_prefix(self.actual).unwrap_or(path);
        self.shown.components().chain(inside.components()).collect()
    }

    fn name(self, shown: &Path) -> String {
        self.revision.map(|revision| format!("{}:", revision.name)).unwrap_or_default() + &files::name(shown)
    }
}

impl<'s> Sides<'s> {
    pub fn new(new: &'s [PathBuf], options: &'s Options) -> Result<Self, Error> {
        let sides = Self { new, options, values: None };
        let values = &options.input.values;
        if options.input.render && !new.iter().any(|path| Renderable::at(path).is_some()) {
            let names = names(new);
            let problem =
                format!("--render finds no Chart.yaml and no kustomization.yaml in {names}, and no folder to search");
            return Err(Error::general(problem));
        }
        let for_a_chart = [("--values", values.is_empty()), ("--set", options.input.set.is_empty())];
        if let Some((flag, _)) = for_a_chart.iter().find(|(_, is_empty)| !is_empty && sides.chart().is_none()) {
            return Err(Error::general(format!("{flag} is for a chart, and there is none")));
        }
        Ok(Self { values: (!values.is_empty()).then(|| Values::read(values)).transpose()?, ..sides })
    }

    /// The chart that NEW is rendered from.
    pub fn chart(&self) -> Option<PathBuf> {
        let chart = |path: &PathBuf| {
            if let Some(Renderable::Chart(chart)) = self.renderable(path) { Some(chart) } else { None }
        };
        self.new.iter().find_map(chart)
    }

    fn renderable(&self, path: &Path) -> Option<Renderable> {
        self.options.input.render.then(|| Renderable::at(path))?
    }

    fn exclusions(&self) -> Exclusions<'s> {
        Exclusions(&self.options.input.exclude)
    }

    /// Reads the input of `check`.
    pub fn read_all(&self, target: Target<'_>) -> Result<Input, Error> {
        let (rendered, plain): (Vec<_>, Vec<_>) =
            self.new.iter().cloned().partition(|path| self.renderable(path).is_some());
        let (files, errors) = files::find(&plain, |path| self.exclusions().cover(path));
        let mut input = Input::from_files(&files, File::read);
        input.errors.extend(errors);
        for path in &rendered {
            input = input.joined(self.read(Root::at(path), target)?.rendered()?.input);
        }
        if !self.options.input.allow_empty {
            input.expect_objects(&names(self.new), "");
        }
        Ok(input)
    }

    /// Reads the NEW of `diff`, which is one path.
    pub fn read_new(&self, target: Target<'_>) -> Result<Side, Error> {
        let path = self.only_path()?;
        let mut side = self.read(Root::at(path), target)?.rendered()?;
        // A rendering that succeeds is empty on purpose, but an empty file may come from a command that has failed.
        if self.renderable(path).is_none() {
            side.input.expect_objects(&names(self.new), "");
        } else if !self.options.input.allow_empty {
            side.input.expect_objects(&names(self.new), ": if its last object is retired, add --allow-empty");
        }
        Ok(side)
    }

    /// Reads OLD. A chart is rendered as for its first install.
    pub fn read_old(&self, old: Old<'_>, apis: &Apis) -> Result<Side, Error> {
        let target = Target { apis, occasion: None };
        let (mut side, name) = match old {
            Old::Cluster => return Ok(Side::default()),
            Old::Path(path) => (self.read(Root::at(path), target)?, files::name(path)),
            Old::Revision(name) => (self.read_revision(name, target)?, format!("{name}:{}", names(self.new))),
        };
        if !self.options.input.allow_empty && side.failure.is_none() {
            side.input.expect_objects(&name, ": for a new application, add --allow-empty");
        }
        Ok(side)
    }

    fn only_path(&self) -> Result<&'s Path, Error> {
        let [path] = self.new else { return Err(Error::general("diff takes one path for NEW".into())) };
        Ok(path)
    }

    fn read_revision(&self, name: &str, target: Target<'_>) -> Result<Side, Error> {
        let path = self.only_path()?;
        let extent = if self.options.input.render { Extent::AllFiles } else { Extent::PathAndManifests };
        let revision = Revision::export(name, path, extent)?;
        let Some(copy) = revision.place_of(path) else { return Ok(Side::default()) };
        let root = Root { actual: &copy, shown: path, revision: Some(&revision) };
        let holes = revision.holes_in(&copy, |path| self.exclusions().cover(&root.shown(path)));
        let mut side = if copy.exists() { self.read(root, target)? } else { Side::default() };
        let error = |(hole, why): (PathBuf, &str)| Error::in_file(&root.name(&root.shown(&hole)), None, why.into());
        side.input.errors.extend(holes.into_iter().map(error));
        Ok(side)
    }

    /// Clears Helm's default namespace from both renderings. They are the same release, so a template that begins to
    /// spell out its namespace has not moved its object.
    pub fn forget_release_namespace(&self, old: &mut Input, new: &mut Input) {
        let is_rendered = |input: &Input| {
            input.objects.first().is_some_and(|object| matches!(object.source.origin, Origin::Chart(_)))
        };
        if self.options.namespace.is_none() && is_rendered(old) && is_rendered(new) {
            let default = helm::default_namespace().unwrap_or_default();
            let objects = old.objects.iter_mut().chain(&mut new.objects);
            objects.filter(|object| object.namespace == default).for_each(|object| object.namespace.clear());
        }
    }

    fn read(&self, root: Root<'_>, target: Target<'_>) -> Result<Side, Error> {
        let Some(renderable) = self.renderable(root.actual) else { return Ok(self.read_files(root)) };
        let shown = if root.shown.is_file() && root.shown.extension().is_none_or(|end| end != "tgz") {
            root.shown.parent().unwrap_or(root.shown)
        } else {
            root.shown
        };
        let name = root.name(shown);
        let mut side = Side::default();
        let (rendering, origin) = match renderable {
            Renderable::Chart(chart) => {
                let values = self.release_values(&chart, root, &mut side.assumptions)?;
                if root.revision.is_some() {
                    dependencies::supply(&chart, shown).map_err(|error| Error::in_file(&name, None, error.message))?;
                }
                let rendering = renderable::chart_files(&chart, root.top()).and_then(|files| {
                    side.chart_files = chart::stored_files(&files);
                    let mut release = self.release(&chart, values, target);
                    // Helm would read a file that a schema names, and might quote it.
                    let reads_files = schemas::refer_elsewhere(&files, true);
                    release.flags.extend(reads_files.then(|| "--skip-schema-validation".into()));
                    Ok(release.render(&chart)?)
                });
                (rendering, Origin::Chart(shown.into()))
            }
            Renderable::Kustomization(folder) => {
                let file = kustomize::file_in(shown).unwrap_or(shown.into());
                let built = renderable::kustomize(&folder, root.top(), self.options, target.apis);
                let rendering = built.map(|text| Rendering { text, second: None });
                (rendering, Origin::Kustomization(file))
            }
        };
        let Rendering { text, second } = match rendering {
            Ok(rendering) => rendering,
            // Neither of these tells anything about what was deployed.
            Err(Obstacle::Unpulled(message) | Obstacle::Unknown((message, _))) => {
                return Err(Error::in_file(&name, None, message));
            }
            Err(Obstacle::Fault(message)) if message.contains("missing in charts/") => {
                return Err(Error::in_file(&name, None, message));
            }
            Err(Obstacle::Fault(message)) => {
                return Ok(Side { failure: Some(Error::in_file(&name, None, message)), ..side });
            }
        };
        side.input = Input::from_sources([Source::new(format!("{name} (rendered)"), text, origin)]);
        let is_excluded = |template: &String| {
            let inside = template.split_once('/').map_or("", |(_, inside)| inside);
            self.exclusions().cover(&shown.join(inside))
        };
        side.input.objects.retain(|object| !object.helm_source.as_ref().is_some_and(is_excluded));
        side.input.add_second_rendering(second);
        Ok(side)
    }

    fn release_values(
        &self,
        chart: &Path,
        root: Root<'_>,
        assumptions: &mut Vec<String>,
    ) -> Result<Vec<PathBuf>, Error> {
        let Some(values) = &self.values else { return Ok(Vec::new()) };
        let Some(revision) = root.revision else { return Ok(values.files.clone()) };
        let (files, left_out) = values.at(revision, self.chart().as_deref().unwrap_or(chart))?;
        assumptions.extend(left_out);
        Ok(files)
    }

    fn release<'r>(&'r self, chart: &Path, values: Vec<PathBuf>, target: Target<'r>) -> Release<'r> {
        // Both sides are one release, whatever their folders and charts are called.
        let new_chart = self.chart().filter(|_| self.new.len() == 1);
        let name = self.options.input.release.clone().or_else(|| chart_name(new_chart.as_deref().unwrap_or(chart)));
        Release {
            name: name.unwrap_or("release-name".into()),
            namespace: self.options.namespace.as_deref(),
            kubernetes_version: self.options.kubernetes_version.map(|version| version.to_string()),
            values,
            flags: self.options.input.set.iter().map(|assignment| format!("--set={assignment}")).collect(),
            apis: target.apis.clone(),
            occasion: target.occasion,
        }
    }

    fn read_files(&self, root: Root<'_>) -> Side {
        let is_excluded = |path: &Path| self.exclusions().cover(&root.shown(path));
        let (files, errors) = files::find(&[root.actual.into()], is_excluded);
        let name = |path: &Path| root.name(&root.shown(path));
        let read = |file: &File| {
            let mut source = file.read()?;
            if root.revision.is_some() {
                source.name = name(&file.path);
                source.origin = Origin::Revision(root.shown(&file.path));
            }
            Ok(source)
        };
        let mut input = Input::from_files(&files, read);
        input.errors.extend(errors);
        let unrendered =
            Unrendered::of(&Found { root: root.actual, files: &files, name: &name, is_excluded: &is_excluded }, &input);
        Side { input, unrendered, ..Side::default() }
    }
}

/// Says that NEW is not compared, because OLD gives this message.
pub fn unrendered_base(message: &str) -> Gap {
    (
        format!("NEW is checked alone, as OLD does not render: {message}"),
        "If an earlier revision is deployed, compare with that.",
    )
}

fn names(paths: &[PathBuf]) -> String {
    paths.iter().map(|path| files::name(path)).collect::<Vec<_>>().join(", ")
}
