//! Gets OLD and NEW: from files, from git, or by rendering.

pub mod git;
mod program;
mod render;
mod revision;

use std::path::{Path, PathBuf};

use glob::Pattern;

use crate::args::Options;
use crate::input::files::{self, File};
use crate::input::{Error, Exclusions, Input, Origin, Source, kustomize};
use render::{Release, Renderable};
pub use render::{chart_name, is_helm_3};
use revision::Revision;

#[derive(clap::Args)]
pub struct InputArgs {
    /// Leave out files and folders that fit, as in .gitignore (repeatable)
    #[arg(long, value_name = "GLOB", value_parser = exclusion)]
    pub exclude: Vec<Pattern>,
    /// Render a chart with helm, or a kustomization with kubectl
    #[arg(long)]
    pub render: bool,
    /// A values file for the chart (repeatable)
    #[arg(long, value_name = "FILE", requires = "render")]
    pub values: Vec<PathBuf>,
    /// The Helm release [default with --render: the chart's name]
    #[arg(long, value_name = "NAME")]
    pub release: Option<String>,
    /// Let OLD, or the input of check, hold no object
    #[arg(long)]
    pub allow_empty: bool,
}

fn exclusion(text: &str) -> Result<Pattern, glob::PatternError> {
    Pattern::new(text.trim_start_matches("./").trim_end_matches('/'))
}

/// Where the deployed objects come from.
#[derive(Clone, Copy)]
pub enum Old<'o> {
    Path(&'o Path),
    /// NEW's path, at this git revision.
    Revision(&'o str),
    /// The stored selves of NEW's objects, which can be read only after those.
    Cluster,
}

pub struct Sides<'s> {
    new: &'s [PathBuf],
    options: &'s Options,
}

/// Where something is read, and what reports call it.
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

    fn shown(self, path: &Path) -> PathBuf {
        let inside = path.strip_prefix(self.actual).unwrap_or(path);
        self.shown.components().chain(inside.components()).collect()
    }

    fn name(self, shown: &Path) -> String {
        self.revision.map(|revision| format!("{}:", revision.name)).unwrap_or_default() + &files::name(shown)
    }
}

impl<'s> Sides<'s> {
    pub fn new(new: &'s [PathBuf], options: &'s Options) -> Result<Self, Error> {
        let sides = Self { new, options };
        if options.input.render && !new.iter().any(|path| Renderable::at(path).is_some()) {
            let names = names(new);
            return Err(Error::general(format!("--render finds no Chart.yaml and no kustomization.yaml in {names}")));
        }
        if !options.input.values.is_empty() && sides.chart().is_none() {
            return Err(Error::general("--values is for a chart, and there is none".into()));
        }
        Ok(sides)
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

    pub fn read_new(&self, may_be_empty: bool) -> Result<Input, Error> {
        let (rendered, plain): (Vec<_>, Vec<_>) =
            self.new.iter().cloned().partition(|path| self.renderable(path).is_some());
        let (files, errors) = files::find(&plain, |path| self.exclusions().cover(path));
        let mut input = Input::from_files(&files, File::read);
        input.errors.extend(errors);
        for path in &rendered {
            input = input.joined(self.read(Root::at(path))?);
        }
        if !may_be_empty {
            input.expect_objects(&names(self.new), "");
        }
        Ok(input)
    }

    pub fn read_old(&self, old: Old<'_>) -> Result<Input, Error> {
        let (mut input, name) = match old {
            Old::Cluster => return Ok(Input::default()),
            Old::Path(path) => (self.read(Root::at(path))?, files::name(path)),
            Old::Revision(name) => {
                let [path] = self.new else { return Err(Error::general("--base takes one path".into())) };
                let revision = Revision::export(name, path, self.options.input.render)?;
                let read = |copy: PathBuf| self.read(Root { actual: &copy, shown: path, revision: Some(&revision) });
                (
                    revision.copy_of(path).map(read).transpose()?.unwrap_or_default(),
                    format!("{name}:{}", files::name(path)),
                )
            }
        };
        if !self.options.input.allow_empty {
            input.expect_objects(&name, ": for a new application, add --allow-empty");
        }
        Ok(input)
    }

    /// Two renderings are one release, so a template that spells out its namespace changes nothing by that.
    pub fn forget_release_namespace(&self, old: &mut Input, new: &mut Input) {
        let is_rendered = |input: &Input| {
            input.objects.first().is_some_and(|object| matches!(object.source.origin, Origin::Chart(_)))
        };
        if self.options.namespace.is_none() && is_rendered(old) && is_rendered(new) {
            let default = render::default_namespace().unwrap_or_default();
            let objects = old.objects.iter_mut().chain(&mut new.objects);
            objects.filter(|object| object.namespace == default).for_each(|object| object.namespace.clear());
        }
    }

    fn read(&self, root: Root<'_>) -> Result<Input, Error> {
        let Some(renderable) = self.renderable(root.actual) else { return Ok(self.read_files(root)) };
        let shown = if root.shown.is_file() && root.shown.extension().is_none_or(|end| end != "tgz") {
            root.shown.parent().unwrap_or(root.shown)
        } else {
            root.shown
        };
        let name = root.name(shown);
        let (text, origin) = match renderable {
            Renderable::Chart(chart) => (self.render_chart(&chart, shown, root.revision), Origin::Chart(shown.into())),
            Renderable::Kustomization(folder) => {
                let file = kustomize::file_in(shown).unwrap_or(shown.into());
                (render::kustomize(&folder), Origin::Kustomization(file))
            }
        };
        let text = text.map_err(|error| Error::in_file(&name, None, error.message))?;
        let mut input = Input::from_sources([Source::new(format!("{name} (rendered)"), text, origin)]);
        let is_excluded = |template: &String| {
            let inside = template.split_once('/').map_or("", |(_, inside)| inside);
            self.exclusions().cover(&shown.join(inside))
        };
        input.objects.retain(|object| !object.helm_source.as_ref().is_some_and(is_excluded));
        Ok(input)
    }

    fn render_chart(&self, chart: &Path, current: &Path, revision: Option<&Revision>) -> Result<String, Error> {
        let InputArgs { values, release, .. } = &self.options.input;
        // Both sides are one release, whatever their folders and charts are called.
        let new_chart = self.chart().filter(|_| self.new.len() == 1);
        let name = release.clone().or_else(|| chart_name(new_chart.as_deref().unwrap_or(chart)));
        let release = Release {
            name: name.as_deref().unwrap_or("release-name"),
            namespace: self.options.namespace.as_deref(),
            kubernetes_version: self.options.kubernetes_version,
            values: values
                .iter()
                .filter_map(|file| revision.map_or(Some(file.clone()), |revision| revision.values(file)))
                .collect(),
        };
        if revision.is_some() { release.render_copy(chart, current) } else { release.render(chart) }
    }

    fn read_files(&self, root: Root<'_>) -> Input {
        let (files, errors) = files::find(&[root.actual.into()], |path| self.exclusions().cover(&root.shown(path)));
        let read = |file: &File| {
            let mut source = file.read()?;
            if root.revision.is_some() {
                let shown = root.shown(&file.path);
                (source.name, source.origin) = (root.name(&shown), Origin::Revision(shown));
            }
            Ok(source)
        };
        Input::from_files(&files, read).joined(Input { errors, ..Input::default() })
    }
}

fn names(paths: &[PathBuf]) -> String {
    paths.iter().map(|path| files::name(path)).collect::<Vec<_>>().join(", ")
}
