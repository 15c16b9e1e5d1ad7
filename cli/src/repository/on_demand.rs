//! What is worked out about a unit when it is first asked for: its recipe, its text, its variables and its output.

use std::collections::BTreeSet;
use std::sync::Arc;

use write_guard_forecast::units::substitution::Variables;
use write_guard_forecast::units::{Definition, Kind};

use super::estate::Estate;
use super::output::Rendered;
use super::recipe::Recipe;
use super::words::{Words, parts_of};
use super::{argo, flux, generators, helm_release, variables};
use crate::render::Obstacle;

impl Estate<'_> {
    pub fn recipe(&self, index: usize) -> &Arc<Recipe> {
        let unit = &self.units[index];
        unit.recipe.get_or_init(|| {
            Arc::new(match unit.definition() {
                Some(release) if release.kind == Kind::HelmRelease => helm_release::recipe(self, index, release),
                definition => definition.map(|definition| self.recipe_of(definition)).unwrap_or_default(),
            })
        })
    }

    /// The recipe of a definition, as far as that needs no other unit. For a HelmRelease, that is its local chart.
    pub fn recipe_of(&self, definition: &Definition) -> Recipe {
        match definition.kind {
            Kind::Kustomization => flux::recipe(&self.checkout, definition),
            Kind::HelmRelease => helm_release::local_recipe(&self.checkout, definition),
            Kind::Application => argo::recipe(&self.checkout, definition),
            Kind::ApplicationSet => generators::recipe(&self.checkout, definition),
        }
    }

    pub fn words(&self, index: usize) -> &Words {
        self.units[index].words.get_or_init(|| {
            let definition =
                self.units[index].definition().map(|definition| definition.object.to_string().as_bytes().into());
            let recipe = self.recipe(index);
            let releases = self.written_definitions(recipe, Kind::HelmRelease);
            let of_charts = releases.iter().flat_map(|release| self.recipe_of(release).contents());
            Words::of(recipe.contents().into_iter().chain(definition).chain(of_charts).collect())
        })
    }

    /// Whether a unit's text or variables have all the parts of a name.
    pub fn may_name(&self, index: usize, name: &str) -> bool {
        let is_in_variables = |part| self.variables(index).values.values().flatten().any(|value| value.contains(part));
        parts_of(name).all(|part| self.words(index).has(part) || is_in_variables(part))
    }

    pub fn variables(&self, index: usize) -> &Variables {
        self.units[index].variables.get_or_init(|| variables::of(self, index, variables::DEEPEST))
    }

    /// A unit as it is first installed.
    pub fn output(&self, index: usize) -> &Rendered {
        let unit = &self.units[index];
        unit.output.get_or_init(|| match variables::sources(unit) {
            [] => self.bare(index).clone(),
            _ => self.render(index, self.variables(index), None),
        })
    }

    pub fn bare(&self, index: usize) -> &Rendered {
        self.units[index].bare.get_or_init(|| self.render(index, &variables::of(self, index, 0), None))
    }

    /// The names of the git sources that are known to be this repository, because a path of theirs is here.
    pub fn sources_here(&self) -> BTreeSet<String> {
        let recipes = self.units.iter().filter_map(|unit| unit.recipe.get());
        recipes.flat_map(|recipe| &recipe.sources_here).map(|(name, _)| name.clone()).collect()
    }

    /// Why a unit cannot be rendered, if that is known without rendering it again.
    pub fn known_obstacle(&self, index: usize) -> Option<&Obstacle> {
        let unit = &self.units[index];
        unit.recipe.get()?.known_obstacle().or(unit.output.get().and_then(|output| output.as_ref().err()))
    }
}
