//! Tells a folder that is to be searched for units from one that is a single chart or kustomization.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use write_guard_forecast::units::{Definition, Fields, Kind};

use super::checkout::Checkout;
use super::recipe::{Part, Recipe};
use crate::args::{Exclusions, Options};
use crate::input::files;
use crate::render::kustomization::{Build, Reach};
use crate::sides::Renderable;

/// Whether `--render` is to look for units in these paths, rather than render the chart or kustomization that they name.
pub fn is_asked_for(paths: &[PathBuf], options: &Options) -> bool {
    let is_repository = |path: &PathBuf| match Renderable::at(path) {
        None => path.is_dir(),
        Some(Renderable::Kustomization(_)) => path.is_dir() && has_other_units(path, options),
        Some(Renderable::Chart(_)) => false,
    };
    options.input.render && !paths.is_empty() && paths.iter().all(is_repository)
}

/// A repository may have a kustomization at its top, which then is only one of its units.
fn has_other_units(path: &Path, options: &Options) -> bool {
    let is_top_of_git = path.join(".git").exists();
    let is_in_git = path.canonicalize().is_ok_and(|real| files::repository_of(&real).is_some());
    if options.cluster.cluster || is_in_git && !is_top_of_git {
        return false;
    }
    let Ok(checkout) = Checkout::of_folder(path, false, Exclusions(&options.input.exclude)) else { return false };
    let written = |kind: Kind| {
        checkout.files.iter().flat_map(|file| checkout.values_in(file, kind.names().1)).collect::<Vec<_>>()
    };
    let mut definitions = Kind::ALL.into_iter().flat_map(written).filter_map(|object| Definition::of(object, ""));
    let read = Build::gather(&checkout.tree, Path::new(""), Reach::default());
    let read = Recipe::of(Part::Kustomization(Arc::new(read)));
    let claimed = read.claims();
    let mut main_files = checkout
        .charts
        .iter()
        .map(|chart| chart.join("Chart.yaml"))
        .chain(checkout.files.iter().filter(|file| checkout.is_kustomization(file)).cloned());
    is_top_of_git && main_files.any(|file| !claimed.contains(&*file))
        || definitions.any(|definition| {
            let named = definition.spec().first_text(&["path", "source.path", "chart.spec.chart"]);
            is_top_of_git || !named.is_empty() && path.join(named).is_dir()
        })
}
