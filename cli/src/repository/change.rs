//! Works out which units a change can affect. For `check`, that is all of them.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use write_guard_forecast::units::{Fields, Kind};

use super::estate::Estate;
use super::pairing::{self, Distinct, Pair, Party};
use super::strays;
use super::unit::Role;

/// The kinds of object that a HelmRelease may read from another unit.
const CONSULTED_KINDS: [&str; 5] = ["ConfigMap", "HelmChart", "HelmRepository", "OCIRepository", "Secret"];

pub struct Change<'e> {
    /// `None` for `check`.
    pub old: Option<Estate<'e>>,
    pub new: Estate<'e>,
    pub pairs: Vec<Pair>,
    pub distinct: Distinct,
    /// For OLD and for NEW: see [`Party::strays`].
    strays: [HashSet<usize>; 2],
}

impl<'e> Change<'e> {
    pub fn new(mut old: Option<Estate<'e>>, mut new: Estate<'e>) -> Self {
        old.iter_mut().chain([&mut new]).for_each(Estate::discover);
        let of_old = old.as_ref().map(|old| strays::of(old, Some(&new))).unwrap_or_default();
        let strays = [of_old, strays::of(&new, old.as_ref())];
        let mut change = Self { old, new, pairs: Vec::new(), distinct: Distinct::of(&[]), strays };
        change.open(&[]);
        change
    }

    pub fn old_party(&self) -> Option<Party<'_, 'e>> {
        Some(Party { estate: self.old.as_ref()?, strays: &self.strays[0] })
    }

    pub fn new_party(&self) -> Party<'_, 'e> {
        Party { estate: &self.new, strays: &self.strays[1] }
    }

    /// Adds the units that these define, and pairs anew. Both units of a pair are always open, or neither is.
    pub fn open(&mut self, pairs: &[Pair]) {
        let mut pairs = pairs.to_vec();
        loop {
            self.new.open(pairs.iter().filter_map(|pair| pair.new).collect());
            self.old.iter_mut().for_each(|old| old.open(pairs.iter().filter_map(|pair| pair.old).collect()));
            self.distinct = Distinct::of(&self.old.iter().chain([&self.new]).collect::<Vec<_>>());
            self.pairs = match self.old_party() {
                Some(old) => pairing::pairs(&old, &self.new_party(), &self.distinct),
                None => self.new.indices().map(|index| Pair { old: None, new: Some(index) }).collect(),
            };
            pairs = self
                .pairs
                .iter()
                .copied()
                .filter(|pair| {
                    self.sides(*pair).any(|(estate, index)| estate.units[index].is_open) && !self.is_open(*pair)
                })
                .collect();
            if pairs.is_empty() {
                return;
            }
        }
    }

    /// OLD and the index of a pair's unit in it, if it has that unit.
    pub fn old_unit(&self, pair: Pair) -> Option<(&Estate<'e>, usize)> {
        self.old.as_ref().zip(pair.old)
    }

    pub fn sides(&self, pair: Pair) -> impl Iterator<Item = (&Estate<'e>, usize)> {
        self.old_unit(pair).into_iter().chain(pair.new.map(|index| (&self.new, index)))
    }

    pub fn is_open(&self, pair: Pair) -> bool {
        self.sides(pair).all(|(estate, index)| estate.units[index].is_open)
    }

    /// Opens whatever hides an affected unit, and returns the affected units.
    pub fn affected(&mut self) -> Vec<Pair> {
        loop {
            let verdicts = self.new.workers.map("Comparing", &self.pairs, |pair| self.is_affected(*pair));
            let affected: Vec<_> = self
                .pairs
                .iter()
                .zip(verdicts)
                .filter(|(_, is_affected)| *is_affected)
                .map(|(pair, _)| *pair)
                .collect();
            let mut closed: Vec<_> = affected.iter().copied().filter(|pair| !self.is_open(*pair)).collect();
            if closed.is_empty() {
                closed = self.hiding_affected_releases(&affected);
            }
            if closed.is_empty() {
                return affected;
            }
            self.open(&closed);
        }
    }

    fn is_affected(&self, pair: Pair) -> bool {
        if self.sides(pair).all(|(estate, index)| estate.is_excluded(index)) {
            return false;
        }
        let Some(old) = self.old_party() else { return true };
        let new = self.new_party();
        let (Some(before), Some(after)) = (pair.old, pair.new) else {
            // What has merely dropped out of another unit is deployed nowhere, and matters only if it was edited too.
            let is_as_before = |index| self.new.recipe(index).origins().into_iter().all(|file| !self.has_changed(file));
            return match pair.new {
                Some(index) if self.was_hidden(index) => {
                    self.new.spots(index).iter().any(|spot| self.has_changed(&spot.file))
                }
                Some(index) => !new.is_stray(index) || !new.estate.lineage(index).last().is_some_and(is_as_before),
                None => pair.old.is_some_and(|index| {
                    !old.is_stray(index) || matches!(old.estate.units[index].role, Role::Kustomization)
                }),
            };
        };
        let (old, new) = (old.estate, new.estate);
        if old.units[before].definition() != new.units[after].definition()
            || !old.recipe(before).renders_like(new.recipe(after))
        {
            return true;
        }
        let (was, is) = (old.variables(before), new.variables(after));
        let mut changed =
            was.values.keys().chain(is.values.keys()).filter(|name| was.values.get(*name) != is.values.get(*name));
        was != is
            && (was.has_unknown_source != is.has_unknown_source
                || was.is_empty() != is.is_empty()
                || changed.any(|name| new.words(after).has(name)))
    }

    /// Whether OLD may have had a unit of NEW, under a unit that it could not render.
    pub fn was_hidden(&self, index: usize) -> bool {
        let Some(old) = &self.old else { return false };
        let before = |above: usize| self.pairs.iter().find(|pair| pair.new == Some(above))?.old;
        self.new.lineage(index).skip(1).find_map(before).is_some_and(|before| old.known_obstacle(before).is_some())
    }

    /// Whether a unit of NEW comes from a file that the kustomization around it leaves out, and so is likely not deployed.
    pub fn is_dormant(&self, index: usize) -> bool {
        let root = self.new.lineage(index).last().unwrap_or(index);
        if root == index {
            self.new.is_unlisted(root)
        } else {
            self.strays[1].contains(&root) && self.new.is_left_out(root)
        }
    }

    /// Whether a file of NEW has other content than in OLD.
    pub fn has_changed(&self, file: &Path) -> bool {
        let before = self
            .old
            .as_ref()
            .and_then(|old| old.checkout.tree.content(&old.checkout.with_key(&self.new.checkout.key(file))?).ok());
        before != self.new.checkout.tree.content(file).ok()
    }

    /// The unchanged units that have not been rendered, and that have a HelmRelease which reads something changed.
    fn hiding_affected_releases(&self, affected: &[Pair]) -> Vec<Pair> {
        let Some(old) = &self.old else { return Vec::new() };
        let closed: Vec<_> =
            self.pairs.iter().copied().filter(|pair| !self.is_open(*pair) && self.holds_releases(*pair)).collect();
        if closed.is_empty() {
            return closed;
        }
        let names: BTreeSet<_> = self
            .new
            .workers
            .map("Rendering", affected, |pair| self.changed_names(*pair))
            .into_iter()
            .flatten()
            .collect();
        let (charts, values) = self.changed_charts_and_values(old);
        let hides_one = |pair: &Pair| {
            let Some(index) = pair.new else { return false };
            let releases = self.new.written_definitions(self.new.recipe(index), Kind::HelmRelease);
            releases.iter().any(|release| !old.recipe_of(release).renders_like(&self.new.recipe_of(release)))
                || names.iter().chain(&charts).any(|name| self.new.may_name(index, name))
                || ["valuesFile", "valuesFiles"].iter().any(|key| self.new.words(index).has(key))
                    && values.iter().any(|name| self.new.may_name(index, name))
                || self.new.words(index).has("HelmChart") && !(charts.is_empty() && values.is_empty())
        };
        let verdicts = self.new.workers.map("Comparing", &closed, hides_one);
        closed.into_iter().zip(verdicts).filter(|(_, hides)| *hides).map(|(pair, _)| pair).collect()
    }

    /// The names of the charts' folders, and of the files other than manifests, that have changed. A patch or a variable
    /// may give a HelmRelease any of them.
    fn changed_charts_and_values(&self, old: &Estate<'_>) -> (Vec<String>, Vec<String>) {
        let (was, is) = (&old.checkout, &self.new.checkout);
        let name = |path: &PathBuf| path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
        let is_changed_chart =
            |chart: &&PathBuf| was.with_key(&is.key(chart)).is_none_or(|before| was.chart(&before) != is.chart(chart));
        let is_changed_values = |file: &&PathBuf| {
            self.has_changed(file)
                && !is.tree.text(file).unwrap_or_default().lines().any(|line| line.starts_with("apiVersion:"))
        };
        let gone = was.files.iter().filter(|file| is.with_key(&was.key(file)).is_none());
        (
            is.charts.iter().filter(is_changed_chart).map(name).collect(),
            is.files.iter().filter(is_changed_values).chain(gone).map(name).collect(),
        )
    }

    pub fn holds_releases(&self, pair: Pair) -> bool {
        pair.new.is_some_and(|index| self.new.words(index).has("HelmRelease"))
    }

    /// The names of the objects that have changed in a unit, and that a HelmRelease may read.
    fn changed_names(&self, pair: Pair) -> Vec<String> {
        let of_side = |(estate, index): (&Estate<'_>, usize)| -> HashSet<(String, String)> {
            let unit = &estate.units[index];
            let has_kind = |kind: &&str| estate.words(index).has(kind);
            if unit.is(Kind::HelmRelease)
                || matches!(unit.role, Role::Chart { .. })
                || !CONSULTED_KINDS.iter().chain(&["configMapGenerator", "secretGenerator"]).any(has_kind)
            {
                return HashSet::new();
            }
            let objects = estate.output(index).iter().flat_map(|output| output.objects());
            let consulted = objects.filter(|object| CONSULTED_KINDS.contains(&&*object.kind));
            consulted.map(|object| (object.name.clone(), object.json.clone())).collect()
        };
        let mut sides = self.sides(pair).map(of_side);
        let (one, other) = (sides.next().unwrap_or_default(), sides.next().unwrap_or_default());
        one.symmetric_difference(&other).map(|(name, _)| name.clone()).collect()
    }

    /// How many HelmReleases are written in the units that have not been rendered.
    pub fn unopened_releases(&self) -> usize {
        let closed = self
            .new
            .indices()
            .filter(|index| !self.new.units[*index].is_open && !self.new.units[*index].is(Kind::HelmRelease));
        closed.map(|index| self.new.written_definitions(self.new.recipe(index), Kind::HelmRelease).len()).sum()
    }
}

impl Estate<'_> {
    /// Whether `--exclude` covers the path that a unit's definition names.
    pub fn is_excluded(&self, index: usize) -> bool {
        let Some(definition) = self.units[index].definition().filter(|_| !self.options.input.exclude.is_empty()) else {
            return false;
        };
        let path = definition.spec().first_text(&["path", "source.path", "chart.spec.chart"]);
        let is_in_git = definition.kind != Kind::HelmRelease
            || definition.spec().text("chart.spec.sourceRef.kind") == "GitRepository";
        let place = self.checkout.locate(path).unwrap_or_else(|_| path.into());
        !path.is_empty() && is_in_git && self.checkout.is_excluded(&place)
    }
}
