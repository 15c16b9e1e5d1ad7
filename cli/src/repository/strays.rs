//! Finds the roots that are units only because nothing includes them any more, or not yet. Nothing deploys them, so an
//! object that turns up in one has not moved there, and one that leaves is not deleted.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use super::estate::Estate;
use super::unit::Role;

/// The roots of one side that the other side includes in a unit, or that a deployed kustomization leaves out.
pub fn of(own: &Estate<'_>, other: Option<&Estate<'_>>) -> HashSet<usize> {
    let included = other.map(included_by).unwrap_or_default();
    let is_included = |index: usize| {
        // Where a folder's manifests become a kustomization, they are still the same unit.
        let counts_own = own.is_unlisted(index);
        let is_it = |file: &Path, is_own| included.contains(&(own.checkout.key(file), is_own));
        own.main_files(index).into_iter().any(|file| is_it(file, false) || counts_own && is_it(file, true))
    };
    let roots = own.indices().filter(|index| own.units[*index].parent.is_none());
    roots.filter(|index| is_included(*index) || own.is_left_out(*index)).collect()
}

/// Each file that a unit includes, and whether it merely lies in that unit's own folder.
fn included_by(estate: &Estate<'_>) -> HashSet<(PathBuf, bool)> {
    let mut included = HashSet::new();
    for index in estate.indices() {
        let unit = &estate.units[index];
        let is_own = |file: &Path| match unit.role {
            Role::Chart { .. } => file.starts_with(&unit.root),
            Role::Kustomization => file.parent() == Some(&unit.root),
            Role::Defined(_) | Role::Manifests => false,
        };
        let files = if matches!(unit.role, Role::Manifests) { Vec::new() } else { estate.claims(index) };
        included.extend(files.iter().map(|file| (estate.checkout.key(file), is_own(file))));
    }
    included
}

impl Estate<'_> {
    /// The files that make a root a unit.
    pub fn main_files(&self, root: usize) -> Vec<&Path> {
        let unit = &self.units[root];
        let main_file = match unit.role {
            Role::Chart { .. } => Some("Chart.yaml".into()),
            Role::Kustomization => self.checkout.tree.kustomization_in(&unit.root),
            Role::Defined(_) | Role::Manifests => None,
        };
        let is_main = |file: &&Path| main_file.as_ref().is_none_or(|name| *file == unit.root.join(name));
        self.recipe(root).claims().into_iter().filter(is_main).collect()
    }

    /// The kustomizations in and above a root's folder, none of which lists it.
    fn kustomizations_around(&self, root: usize) -> Vec<PathBuf> {
        let unit = &self.units[root];
        let folders = unit.root.ancestors().skip(usize::from(!matches!(unit.role, Role::Manifests)));
        folders.filter_map(|folder| Some(folder.join(self.checkout.tree.kustomization_in(folder)?))).collect()
    }

    pub fn is_unlisted(&self, index: usize) -> bool {
        matches!(self.units[index].role, Role::Manifests) && !self.kustomizations_around(index).is_empty()
    }

    /// Whether a root that defines units is commented out of a kustomization, or lies under one that another root's unit
    /// deploys. One that its own unit deploys says nothing, as the root may be what is applied by hand to begin with.
    pub fn is_left_out(&self, root: usize) -> bool {
        let around = if self.units[root].is_open { self.kustomizations_around(root) } else { Vec::new() };
        let deploys_one = |index: usize| {
            let unit = &self.units[index];
            let mut builds = unit.recipe.get().into_iter().flat_map(|recipe| recipe.builds());
            unit.definition().is_some()
                && builds.any(|build| around.iter().any(|file| build.stage.origins.contains(file)))
        };
        let is_commented_out = |file: &&Path| {
            let name = file.file_name().unwrap_or_default().to_string_lossy();
            let has_it = |line: &str| {
                line.trim_start()
                    .strip_prefix('#')
                    .is_some_and(|rest| rest.trim_start().starts_with('-') && rest.trim_end().ends_with(&*name))
            };
            around
                .iter()
                .any(|kustomization| self.checkout.tree.text(kustomization).is_ok_and(|text| text.lines().any(has_it)))
        };
        let mut others = self.indices().filter(|index| self.lineage(*index).last() != Some(root));
        !around.is_empty() && (self.main_files(root).iter().any(is_commented_out) || others.any(deploys_one))
    }
}
