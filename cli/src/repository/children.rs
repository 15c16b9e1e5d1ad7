//! Adds the units that a unit defines, and finds the cycles among them.

use std::collections::{HashMap, HashSet};

use write_guard_forecast::units::{Definition, Fields, Kind};

use super::checkout::may_be_same_namespace;
use super::estate::{Estate, PARENT_KINDS};
use super::recipe::Recipe;
use super::unit::{Role, Unit};
use super::words::Words;

/// Units may define units to this depth.
const DEEPEST: usize = 12;
const MOST_UNITS: usize = 20_000;

impl Estate<'_> {
    /// The definitions of one kind in a recipe's manifests, as they are written.
    pub fn written_definitions(&self, recipe: &Recipe, kind: Kind) -> Vec<Definition> {
        let objects = recipe.manifests().flat_map(|file| self.checkout.values_in(file, kind.names().1));
        objects.filter_map(|object| Definition::of(object, "")).collect()
    }

    /// Whether rendering a recipe may give a definition of one of these kinds.
    pub fn may_define(&self, recipe: &Recipe, kinds: &[Kind]) -> bool {
        if !recipe.generated.is_empty() || kinds.iter().any(|kind| !self.written_definitions(recipe, *kind).is_empty())
        {
            return true;
        }
        let releases = self.written_definitions(recipe, Kind::HelmRelease);
        if releases.iter().any(|release| self.may_define(&self.recipe_of(release), kinds)) {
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
            let added: Vec<_> = (first_new..self.units.len()).collect();
            let is_parent =
                |index: &usize| match self.units[*index].definition().filter(|own| own.kind == Kind::HelmRelease) {
                    // Its whole recipe may need units that have not been found yet.
                    Some(release) => self.may_define(&self.recipe_of(release), &PARENT_KINDS),
                    None => self.may_define(self.recipe(*index), &PARENT_KINDS),
                };
            let are_parents = self.workers.map("Finding units", &added, is_parent);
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
                is_same(known)
                    && known.definition().is_some_and(|known| {
                        (&known.namespace, known.spec()) == (&definition.namespace, definition.spec())
                    })
            }) => {}
            None => self.units.push(Unit { parent: Some(parent), home, ..Unit::new(Role::Defined(definition), root) }),
        }
    }

    /// Records each cycle of `dependsOn`. Flux would wait for ever, and deploy none of those units.
    pub fn find_waiting_cycles(&mut self) {
        let mut by_name = HashMap::<_, Vec<_>>::new();
        for (index, definition) in self.indices().filter_map(|index| Some((index, self.units[index].definition()?))) {
            by_name.entry(definition.name()).or_default().push(index);
        }
        let awaited = |index: usize| -> Vec<usize> {
            let unit = &self.units[index];
            let Some(definition) = unit.definition() else { return Vec::new() };
            let find = |entry: &serde_json::Value| {
                let (namespace, name) =
                    (entry.at("namespace").as_str().unwrap_or(&definition.namespace), entry.text("name"));
                let is_it = |other: &Unit| {
                    other.root == unit.root && other.identity() == Some((definition.kind, &unit.home, namespace, name))
                };
                by_name.get(name)?.iter().copied().find(|other| is_it(&self.units[*other]))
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
}
