//! Finds where in the repository a unit, and each object of its rendering, is written.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use write_guard_forecast::units::Fields;

use super::estate::Estate;
use super::variables;
use super::words::may_become;
use crate::input::{Object, Origin, Source, files};

/// A file, or one object in it.
pub struct Spot {
    pub file: PathBuf,
    shown: PathBuf,
    name: String,
    pub object: Option<Object>,
}

impl Spot {
    pub fn covers(&self, file: &Path, line: usize) -> bool {
        self.file == file && self.object.as_ref().is_none_or(|object| object.lines().contains(&line))
    }

    /// A source that only names the file.
    pub fn source(&self) -> Arc<Source> {
        Arc::new(Source::new(self.name.clone(), String::new(), Origin::Found(self.shown.clone())))
    }
}

impl Estate<'_> {
    fn whole(&self, file: &Path) -> Spot {
        Spot { file: file.into(), shown: self.checkout.shown(file), name: self.checkout.name(file), object: None }
    }

    /// The objects and patches in a unit's files that may have become the object of this kind and name.
    fn written(&self, index: usize, kind: &str, name: &str) -> Vec<Spot> {
        let recipe = self.recipe(index);
        let patches = recipe.builds().flat_map(|build| &build.stage.origins).filter(|file| files::is_manifest(file));
        let mut seen = HashSet::new();
        let mut spots = Vec::new();
        for file in recipe.manifests().chain(patches).filter(|file| seen.insert(*file)) {
            let fitting =
                self.checkout.written_in(file, kind).into_iter().filter(|object| may_become(&object.name, name));
            spots.extend(fitting.map(|object| Spot { object: Some(object), ..self.whole(file) }));
        }
        let is_exact = |spot: &Spot| spot.object.as_ref().is_some_and(|object| object.name == name);
        if spots.iter().any(is_exact) {
            spots.retain(is_exact);
        }
        spots
    }

    /// Where a unit's object is written: in a manifest, or in a template of a chart of the repository.
    pub fn spot_of(&self, index: usize, object: &Object) -> Option<Spot> {
        let template =
            object.helm_source.as_deref().and_then(|source| source.split_once('/')).map(|(_, inside)| inside);
        let Some(template) = template else {
            return self.written(index, &object.kind, &object.name).into_iter().next();
        };
        let mut charts = self.recipe(index).charts().filter_map(|job| job.local());
        charts.find_map(|chart| self.checkout.tree.resolve(&chart.path, template).ok()).map(|file| self.whole(&file))
    }

    /// Whether `--exclude` covers the file that a unit's object is written in.
    pub fn is_excluded_object(&self, index: usize, object: &Object) -> bool {
        !self.options.input.exclude.is_empty()
            && self.spot_of(index, object).is_some_and(|spot| self.checkout.is_excluded(&spot.file))
    }

    /// Where a unit's definition is written, or else its main file.
    pub fn spot_of_unit(&self, index: usize) -> Option<Spot> {
        let unit = &self.units[index];
        if let Some((definition, parent)) = unit.definition().zip(unit.parent) {
            let written = self.written(parent, definition.kind.names().1, definition.name());
            return written.into_iter().next().or_else(|| self.spot_of_unit(parent));
        }
        self.main_files(index).first().map(|file| self.whole(file))
    }

    /// All that a unit is made from: its files, its definition, and the objects that its recipe has read.
    pub fn spots(&self, index: usize) -> Vec<Spot> {
        let (unit, recipe) = (&self.units[index], self.recipe(index));
        let mut spots = Vec::new();
        if let Some((definition, parent)) = unit.definition().zip(unit.parent) {
            spots.extend(self.written(parent, definition.kind.names().1, definition.name()));
        }
        for read in recipe.consulted.iter().chain(variables::found_sources(self, index).iter().flatten()) {
            let (kind, name) = (read.object.text("kind"), read.object.text("metadata.name"));
            let written = self.written(read.unit, kind, name);
            // A generator's input may be any file of its unit.
            let generated =
                written.is_empty().then(|| self.recipe(read.unit).origins().into_iter().map(|file| self.whole(file)));
            spots.extend(written.into_iter().chain(generated.into_iter().flatten()));
        }
        spots.extend(recipe.origins().into_iter().map(|file| self.whole(file)));
        spots
    }
}
