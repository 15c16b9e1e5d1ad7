//! The units of one side. A unit is rendered only when something about it has to be known.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::PathBuf;
use std::sync::Arc;

use write_guard_forecast::units::substitution::Variables;
use write_guard_forecast::units::{Definition, Fields, Kind};

use super::checkout::{Checkout, may_be_same_namespace};
use super::output::Rendered;
use super::recipe::Recipe;
use super::unit::{Role, Unit};
use super::words::{Words, parts_of};
use super::workers::Workers;
use super::{argo, flux, generators, helm_release};
use crate::args::Options;
use crate::input::files;
use crate::render::{Memo, Obstacle, Renderer};

/// Units may define units to this depth.
const DEEPEST: usize = 12;
const MOST_UNITS: usize = 20_000;

pub struct Estate<'e> {
    pub checkout: Checkout<'e>,
    pub renderer: &'e Renderer,
    pub options: &'e Options,
    pub workers: &'e Workers,
    pub units: Vec<Unit>,
    /// The units that may have an object, by its kind and name, and by how many units were known then.
    pub providers: Memo<(String, String, usize), Arc<[usize]>>,
    /// What is wrong with how units refer to one another, by the unit that is to be named for it.
    pub faults: HashMap<usize, String>,
}

impl<'e> Estate<'e> {
    pub fn new(checkout: Checkout<'e>, renderer: &'e Renderer, options: &'e Options, workers: &'e Workers) -> Self {
        Self {
            checkout,
            renderer,
            options,
            workers,
            units: Vec::new(),
            providers: Memo::default(),
            faults: HashMap::new(),
        }
    }

    /// The units that are deployed, as far as they are known.
    pub fn indices(&self) -> impl Iterator<Item = usize> {
        (0..self.units.len()).filter(|index| !self.units[*index].is_superseded)
    }

    /// A unit and those above it, from the nearest.
    pub fn lineage(&self, index: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(index), |index| self.units[*index].parent)
    }

    /// What reports call a unit.
    pub fn title(&self, index: usize) -> String {
        let unit = &self.units[index];
        let folder = files::name(&self.checkout.shown(&unit.root));
        match &unit.role {
            Role::Defined(definition) => definition.to_string(),
            Role::Chart { values: Some(values), .. } => format!("chart {folder} with {}", values.display()),
            Role::Chart { values: None, .. } => format!("chart {folder}"),
            Role::Kustomization => format!("kustomization {folder}"),
            Role::Manifests => format!("manifests in {folder}"),
        }
    }

    /// The title, with the root if another unit has the same one, as in each of several clusters.
    pub fn full_title(&self, index: usize) -> String {
        let unit = &self.units[index];
        let has_namesake =
            |other: &Unit| !other.is_superseded && other.root != unit.root && other.identity() == unit.identity();
        match unit.identity().is_some() && self.units.iter().any(has_namesake) {
            true => format!("{} of {}", self.title(index), files::name(&self.checkout.shown(&unit.root))),
            false => self.title(index),
        }
    }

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
            Words::of(self.recipe(index).contents().into_iter().chain(definition).collect())
        })
    }

    /// Whether a unit's text or variables have all the parts of a name.
    pub fn may_name(&self, index: usize, name: &str) -> bool {
        let is_in_variables = |part| self.variables(index).values.values().flatten().any(|value| value.contains(part));
        parts_of(name).all(|part| self.words(index).has(part) || is_in_variables(part))
    }

    pub fn variables(&self, index: usize) -> &Variables {
        self.units[index].variables.get_or_init(|| flux::variables(self, index, true))
    }

    /// A unit as it is first installed.
    pub fn output(&self, index: usize) -> &Rendered {
        let unit = &self.units[index];
        unit.output.get_or_init(|| match flux::variable_sources(unit) {
            [] => self.bare(index).clone(),
            _ => self.render(index, self.variables(index), None),
        })
    }

    pub fn bare(&self, index: usize) -> &Rendered {
        self.units[index].bare.get_or_init(|| self.render(index, &flux::variables(self, index, false), None))
    }

    /// The definitions of one kind in a recipe's manifests, as they are written.
    pub fn written_definitions(&self, recipe: &Recipe, kind: Kind) -> Vec<Definition> {
        let objects = recipe.manifests().flat_map(|file| self.checkout.written_in(file, kind.names().1));
        objects.filter_map(|object| Definition::of(object, "")).collect()
    }

    /// Whether rendering a recipe may give a definition of one of these kinds.
    pub fn may_define(&self, recipe: &Recipe, kinds: &[Kind]) -> bool {
        if !recipe.generated.is_empty() || kinds.iter().any(|kind| !self.written_definitions(recipe, *kind).is_empty())
        {
            return true;
        }
        let Some(words) = recipe.charts().next().map(|_| Words::of(recipe.contents())) else { return false };
        // A published chart cannot be searched without a pull, but its values show what it is for.
        let is_told_to =
            recipe.charts().any(|job| job.local().is_none()) && (words.has("repoURL") || words.has("sourceRef"));
        is_told_to || Kind::ALL.iter().any(|kind| words.has_kind(kind.names().1) && words.has(kind.names().0))
    }

    /// Adds the units that these define. It goes on with those that define more than HelmReleases, since nothing but
    /// rendering them tells what their units are made of.
    pub fn open(&mut self, mut wave: Vec<usize>) {
        while !wave.is_empty() {
            wave.retain(|index| !std::mem::replace(&mut self.units[*index].is_open, true));
            let first_new = self.units.len();
            let found = self.workers.map("Finding units", &wave, |index| self.definitions(*index));
            for (parent, definitions) in wave.into_iter().zip(found) {
                definitions.into_iter().for_each(|definition| self.adopt(parent, definition));
            }
            let added: Vec<_> =
                (first_new..self.units.len()).filter(|index| !self.units[*index].is(Kind::HelmRelease)).collect();
            let are_parents =
                self.workers.map("Finding units", &added, |index| self.may_define(self.recipe(*index), &PARENT_KINDS));
            wave = added
                .into_iter()
                .zip(are_parents)
                .filter(|(_, is_parent)| *is_parent)
                .map(|(index, _)| index)
                .collect();
        }
    }

    fn definitions(&self, index: usize) -> Vec<Definition> {
        let (unit, recipe) = (&self.units[index], self.recipe(index));
        if let Some(set) = unit.definition().filter(|definition| definition.kind == Kind::ApplicationSet) {
            return recipe
                .generated
                .iter()
                .filter_map(|application| Definition::of(application.clone(), &set.namespace))
                .collect();
        }
        // A chart's test values are deployed nowhere.
        if matches!(unit.role, Role::Chart { values: Some(_), .. }) || !self.may_define(recipe, &Kind::ALL) {
            return Vec::new();
        }
        let objects = self.output(index).iter().flat_map(|output| output.objects());
        objects.filter(|object| !object.is_stored).filter_map(|object| Definition::in_object(object)).collect()
    }

    fn adopt(&mut self, parent: usize, definition: Definition) {
        let (root, home) = (self.units[parent].root.clone(), self.units[parent].cluster());
        let is_same = |other: &Unit| {
            other.definition().is_some_and(|known| {
                (known.kind, known.name()) == (definition.kind, definition.name())
                    && may_be_same_namespace(&known.namespace, &definition.namespace)
            }) && (&other.root, &other.home) == (&root, &home)
        };
        let lineage: Vec<_> = self.lineage(parent).collect();
        // A unit may deploy its own definition, as one that was bootstrapped does.
        match lineage.iter().position(|above| is_same(&self.units[*above])) {
            Some(distance @ 1..) if definition.kind == Kind::Kustomization => {
                let names: Vec<_> = lineage[..=distance].iter().rev().map(|index| self.title(*index)).collect();
                let cycle = format!("{} -> {definition}", names.join(" -> "));
                self.faults.insert(parent, format!("Kustomizations deploy one another in a cycle: {cycle}"));
            }
            Some(_) => {}
            None if lineage.len() > DEEPEST || self.units.len() >= MOST_UNITS => {
                let limits = format!("more than {DEEPEST} levels deep, or more than {MOST_UNITS} in all");
                self.faults.insert(parent, format!("it defines units {limits}, which looks like a cycle"));
            }
            None if self.units.iter().any(|known| {
                is_same(known) && known.identity().is_some_and(|known| known.2 == definition.namespace)
            }) => {}
            None => self.units.push(Unit { parent: Some(parent), home, ..Unit::new(Role::Defined(definition), root) }),
        }
    }

    /// Records each cycle of `dependsOn`. Flux would wait for ever, and deploy none of those units.
    pub fn find_waiting_cycles(&mut self) {
        let by_identity: HashMap<_, _> = self
            .indices()
            .filter_map(|index| Some(((&self.units[index].root, self.units[index].identity()?), index)))
            .collect();
        let awaited = |index: usize| -> Vec<usize> {
            let unit = &self.units[index];
            let Some(definition) = unit.definition() else { return Vec::new() };
            let find = |entry: &serde_json::Value| {
                let namespace = entry.at("namespace").as_str().unwrap_or(&definition.namespace);
                let by_identity: &HashMap<(&PathBuf, (Kind, &str, &str, &str)), usize> = &by_identity;
                by_identity.get(&(&unit.root, (definition.kind, &*unit.home, namespace, entry.text("name")))).copied()
            };
            definition.spec().items("dependsOn").iter().filter_map(find).collect()
        };
        let awaited: Vec<_> = (0..self.units.len()).map(awaited).collect();
        let mut faults = Vec::new();
        for index in self.indices() {
            let (mut pending, mut reached) = (awaited[index].clone(), HashSet::new());
            while let Some(next) = pending.pop() {
                pending.extend(reached.insert(next).then(|| &awaited[next]).into_iter().flatten());
            }
            if reached.contains(&index) {
                let names: Vec<_> = awaited[index].iter().map(|other| self.title(*other)).collect();
                faults.push((
                    index,
                    format!("its dependsOn is a cycle, so it waits for itself through {}", names.join(" or ")),
                ));
            }
        }
        self.faults.extend(faults);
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

/// The kinds of unit whose files are known only from their definitions.
pub const PARENT_KINDS: [Kind; 3] = [Kind::Kustomization, Kind::Application, Kind::ApplicationSet];
