//! Works out which units a change can affect. For `check`, that is all of them.

use std::collections::{BTreeSet, HashSet};
use std::path::PathBuf;

use write_guard_forecast::units::{Fields, Kind};

use super::estate::Estate;
use super::pairing::{self, Distinct, Pair, Party};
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
        let strays = old.as_ref().map(|old| [strays(old, &new), strays(&new, old)]).unwrap_or_default();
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

    pub fn sides(&self, pair: Pair) -> impl Iterator<Item = (&Estate<'e>, usize)> {
        self.old.as_ref().zip(pair.old).into_iter().chain(pair.new.map(|index| (&self.new, index)))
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
                Some(index) => !new.is_stray(index) || !new.estate.lineage(index).last().is_some_and(is_as_before),
                None => pair.old.is_some_and(|index| !old.is_stray(index)),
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

    /// Whether a file of NEW has other content than in OLD.
    pub fn has_changed(&self, file: &std::path::Path) -> bool {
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
        let hides_one = |pair: &Pair| {
            let Some(index) = pair.new else { return false };
            let releases = self.new.written_definitions(self.new.recipe(index), Kind::HelmRelease);
            releases.iter().any(|release| !old.recipe_of(release).renders_like(&self.new.recipe_of(release)))
                || names.iter().any(|name| self.new.may_name(index, name))
        };
        let verdicts = self.new.workers.map("Comparing", &closed, hides_one);
        closed.into_iter().zip(verdicts).filter(|(_, hides)| *hides).map(|(pair, _)| pair).collect()
    }

    pub fn holds_releases(&self, pair: Pair) -> bool {
        pair.new.is_some_and(|index| self.new.words(index).has("HelmRelease"))
    }

    /// The names of what has changed in a unit and may be read by a HelmRelease: a chart's folder, or some objects.
    fn changed_names(&self, pair: Pair) -> Vec<String> {
        let mut units = self.sides(pair).map(|(estate, index)| &estate.units[index]);
        if let Some(chart) = units.find(|unit| matches!(unit.role, Role::Chart { .. })) {
            return vec![chart.root.file_name().unwrap_or_default().to_string_lossy().into()];
        }
        let of_side = |(estate, index): (&Estate<'_>, usize)| -> HashSet<(String, String)> {
            let unit = &estate.units[index];
            let has_kind = |kind: &&str| estate.words(index).has(kind);
            if unit.is(Kind::HelmRelease)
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

/// The roots of one side whose files some unit of another sort includes on the other side.
fn strays(own: &Estate<'_>, other: &Estate<'_>) -> HashSet<usize> {
    let includes = |index: &usize| !matches!(other.units[*index].role, Role::Manifests);
    let mut included = HashSet::<(PathBuf, bool)>::new();
    for index in other.indices().filter(includes) {
        let unit = &other.units[index];
        let is_own = |file: &PathBuf| {
            unit.definition().is_none()
                && (file.parent() == Some(&unit.root)
                    || matches!(unit.role, Role::Chart { .. }) && file.starts_with(&unit.root))
        };
        included.extend(other.claims(index).iter().map(|file| (other.checkout.key(file), is_own(file))));
    }
    let is_stray = |index: &usize| {
        let unit = &own.units[*index];
        let is_manifests = matches!(unit.role, Role::Manifests);
        let mut main_files = own.recipe(*index).origins().into_iter().filter(|file| {
            file.parent() == Some(&unit.root)
                && (is_manifests
                    || file.ends_with("Chart.yaml")
                    || file.file_name()
                        == own.checkout.tree.kustomization_in(&unit.root).as_deref().map(std::path::Path::as_os_str))
        });
        // A file that its own folder's kustomization no longer lists is a stray too, if that kustomization is still there.
        let is_unlisted = is_manifests && own.checkout.tree.kustomization_in(&unit.root).is_some();
        main_files.any(|file| {
            included.contains(&(own.checkout.key(file), false))
                || is_unlisted && included.contains(&(own.checkout.key(file), true))
        })
    };
    let is_root = |index: &usize| own.units[*index].parent.is_none() && !own.units[*index].is_superseded;
    (0..own.units.len()).filter(is_root).filter(is_stray).collect()
}
