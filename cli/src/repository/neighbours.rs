//! What the units beside an affected unit have that bears on it: CRDs, objects of a changed CRD, and objects that collide.
//!
//! An unchanged unit is rendered only if its text suggests that it has such a thing.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::sync::Arc;

use write_guard_forecast::catalog::served_by;
use write_guard_forecast::units::{Kind, claims};
use write_guard_server::kinds::is_builtin_group;

use super::case::Case;
use super::change::Change;
use super::output::Output;
use super::pairing::Pair;
use super::words::{Words, parts_of};
use crate::input::Object;
use crate::render::chart::Chart;

pub const CRD: &str = "CustomResourceDefinition";

/// A group and a kind.
pub type GroupKind = [String; 2];

/// The units of NEW that have been rendered, by their indices.
pub struct Neighbours(pub BTreeMap<usize, Arc<Output>>);

pub fn defined_by(crd: &Object) -> Option<GroupKind> {
    served_by(&crd.json).into_iter().next().map(|[group, _, kind]| [group, kind])
}

pub fn is_custom(object: &Object) -> bool {
    !is_builtin_group(&object.group) && object.group.contains('.')
}

impl Case {
    /// The objects of NEW that OLD does not have just so, each with its self in OLD.
    pub fn changed_objects(&self) -> Vec<(&Object, Option<&Object>)> {
        let old = self.old.iter().flat_map(|old| old.objects()).map(|object| (object.identity(), object));
        let old: BTreeMap<_, _> = old.collect();
        let new = self.new.iter().flat_map(|new| new.objects()).filter(|_| self.only_kinds.is_none());
        let paired = new.map(|object| (object, old.get(&object.identity()).copied()));
        paired.filter(|(object, old)| old.is_none_or(|old| old.json != object.json)).collect()
    }
}

impl Change<'_> {
    /// Whether nothing says that two units of NEW go to different clusters.
    pub fn may_share_cluster(&self, one: usize, other: usize) -> bool {
        let party = self.new_party();
        let [first, second] = [one, other].map(|index| &self.new.units[index]);
        let is_placed = first.definition().is_some() && second.definition().is_some();
        (!is_placed || first.cluster() == second.cluster())
            && !self.distinct.separates(party.root_key(one), party.root_key(other))
    }

    /// Renders the neighbours that matter, and adds a case for each unit that has objects of a changed CRD.
    pub fn neighbours(&mut self, cases: &mut Vec<Case>) -> Neighbours {
        let mut neighbours = Neighbours(cases.iter().filter_map(|case| case.pair.new.zip(case.new.clone())).collect());
        if self.old.is_some() {
            let known: HashSet<_> = cases.iter().filter_map(|case| case.pair.new).collect();
            self.add_users_of_changed_crds(cases, &known, &mut neighbours);
            self.add_providers(cases, &known, &mut neighbours);
            self.add_rivals(cases, &known, &mut neighbours);
        }
        neighbours
    }

    /// Renders the units, other than the `known` ones, that `is_wanted` picks. Returns those that could not be rendered.
    fn render_where(
        &self,
        known: &HashSet<usize>,
        neighbours: &mut Neighbours,
        is_wanted: impl Fn(usize) -> bool + Sync,
    ) -> Vec<usize> {
        let is_unknown = |index: &usize| {
            !known.contains(index) && !neighbours.0.contains_key(index) && !self.new.is_excluded(*index)
        };
        let others: Vec<_> = self.new.indices().filter(is_unknown).collect();
        let outputs = self
            .new
            .workers
            .map("Looking at neighbours", &others, |index| is_wanted(*index).then(|| self.new.output(*index).clone()));
        let mut failed = Vec::new();
        for (index, output) in others.into_iter().zip(outputs) {
            match output {
                Some(Ok(output)) => drop(neighbours.0.insert(index, output)),
                Some(Err(_)) => failed.push(index),
                None => {}
            }
        }
        failed
    }

    /// Makes known the HelmReleases of the closed units that `is_wanted` picks.
    fn open_releases(&mut self, is_wanted: impl Fn(&Self, usize) -> bool) {
        let is_closed = |pair: &Pair| {
            !self.is_open(*pair) && self.holds_releases(*pair) && pair.new.is_some_and(|index| is_wanted(self, index))
        };
        let closed: Vec<_> = self.pairs.iter().copied().filter(is_closed).collect();
        if !closed.is_empty() {
            self.open(&closed);
        }
    }

    /// Searches a unit's text, and then that of the charts which have to be pulled for it. Returns `None` if a pull fails.
    fn search_deeply(&self, index: usize, test: impl Fn(&Words) -> bool) -> Option<bool> {
        if test(self.new.words(index)) {
            return Some(true);
        }
        let needs_pull = |chart: &&Chart| !matches!(chart, Chart::Local(local) if local.to_pull.is_empty());
        let charts = self.new.recipe(index).charts().map(|job| &job.chart).filter(needs_pull);
        let mut found = charts.map(|chart| Some(test(&Words::of(self.new.renderer.files_of(chart).ok()?.unpacked()))));
        found.find(|found| *found != Some(false)).unwrap_or(Some(false))
    }

    fn add_users_of_changed_crds(
        &mut self,
        cases: &mut Vec<Case>,
        known: &HashSet<usize>,
        neighbours: &mut Neighbours,
    ) {
        let spec = |crd: &Object| {
            serde_json::from_str::<serde_json::Value>(&crd.json)
                .ok()
                .and_then(|mut crd| Some(crd.get_mut("spec")?.take()))
        };
        let mut changed = Vec::new();
        for (position, case) in cases.iter().enumerate() {
            let crds = case
                .changed_objects()
                .into_iter()
                .filter(|(crd, old)| crd.is_crd() && old.is_some_and(|old| spec(old) != spec(crd)));
            changed.extend(crds.filter_map(|(crd, _)| Some((position, case.pair.new?, defined_by(crd)?))));
        }
        let Some(&(first_case, ..)) = changed.first() else { return };
        let kinds_near = |change: &Self, index: usize| -> Vec<&GroupKind> {
            changed
                .iter()
                .filter(|(_, owner, _)| change.may_share_cluster(*owner, index))
                .map(|(.., kind)| kind)
                .collect()
        };
        self.open_releases(|change, index| !kinds_near(change, index).is_empty());
        let failed = self.render_where(known, neighbours, |index| {
            let kinds = kinds_near(self, index);
            let uses_one = |words: &Words| kinds.iter().any(|[group, kind]| words.has_kind(kind) && words.has(group));
            // What is deployed nowhere in particular is not worth a pull.
            let is_deployed = self.new.units[index].definition().is_some();
            !kinds.is_empty()
                && if is_deployed {
                    self.search_deeply(index, uses_one) != Some(false)
                } else {
                    uses_one(self.new.words(index))
                }
        });
        if let Some(index) = failed.iter().find(|index| self.new.units[**index].definition().is_some()) {
            let others = if failed.len() > 1 { format!(" and {} more", failed.len() - 1) } else { String::new() };
            let problem = format!(
                "its CRDs change, and {}{others}, which may have objects of them, could not be rendered",
                self.new.title(*index)
            );
            cases[first_case].gaps.push((problem, "Run write-guard check --render, which says why."));
        }
        for pair in self.pairs.iter().filter(|pair| pair.new.is_some_and(|index| !known.contains(&index))) {
            let Some((index, output)) = pair.new.and_then(|index| neighbours.0.get_key_value(&index)) else { continue };
            let is_used = |[group, kind]: &&GroupKind| {
                output.objects().iter().any(|object| (&object.group, &object.kind) == (group, kind))
            };
            let kinds: BTreeSet<_> = kinds_near(self, *index).into_iter().filter(is_used).cloned().collect();
            if !kinds.is_empty() {
                let (old, new) = (Some(Arc::clone(output)), Some(Arc::clone(output)));
                cases.push(Case {
                    pair: *pair,
                    old,
                    new,
                    starts_anew: false,
                    gaps: Vec::new(),
                    errors: Vec::new(),
                    only_kinds: Some(kinds),
                });
            }
        }
    }

    /// The kinds that some of a case's objects have, and for which no rendered neighbour has a CRD.
    fn lacking<'c>(
        &self,
        cases: &'c [Case],
        neighbours: &Neighbours,
        objects: impl Fn(&'c Case) -> Vec<&'c Object>,
    ) -> BTreeSet<(usize, GroupKind)> {
        let crds = neighbours.0.iter().flat_map(|(index, output)| {
            output.objects().iter().filter(|object| object.is_crd()).map(move |crd| (*index, crd))
        });
        let defined: Vec<_> = crds.filter_map(|(index, crd)| Some((index, defined_by(crd)?))).collect();
        let mut lacking = BTreeSet::new();
        for (case, index) in cases.iter().filter_map(|case| Some((case, case.pair.new?))) {
            lacking.extend(
                objects(case)
                    .into_iter()
                    .filter(|object| is_custom(object))
                    .map(|object| (index, [object.group.clone(), object.kind.clone()])),
            );
        }
        lacking.retain(|(index, kind)| {
            !defined.iter().any(|(owner, known)| known == kind && self.may_share_cluster(*owner, *index))
        });
        lacking
    }

    fn add_providers(&mut self, cases: &[Case], known: &HashSet<usize>, neighbours: &mut Neighbours) {
        let defines_one = |change: &Self, lacking: &BTreeSet<(usize, GroupKind)>, index: usize, words: &Words| {
            let is_defined = |[group, kind]: &GroupKind| words.has(group) && words.has_kind(kind);
            words.has_kind(CRD)
                && lacking.iter().any(|(user, kind)| change.may_share_cluster(*user, index) && is_defined(kind))
        };
        let lacking = self.lacking(cases, neighbours, |case| case.new.iter().flat_map(|new| new.objects()).collect());
        if !lacking.is_empty() {
            self.open_releases(|change, index| defines_one(change, &lacking, index, change.new.words(index)));
            self.render_where(known, neighbours, |index| defines_one(self, &lacking, index, self.new.words(index)));
        }
        // Pulling every chart is worth it only for an object that has changed. The tools themselves are seldom a unit.
        let mut lacking = self
            .lacking(cases, neighbours, |case| case.changed_objects().into_iter().map(|(object, _)| object).collect());
        lacking.retain(|(user, [group, _])| {
            self.new.units[*user].definition().is_some() && !group.ends_with("fluxcd.io") && group != "argoproj.io"
        });
        if !lacking.is_empty() {
            let is_near =
                |change: &Self, index: usize| lacking.iter().any(|(user, _)| change.may_share_cluster(*user, index));
            self.open_releases(is_near);
            self.render_where(known, neighbours, |index| {
                let is_deployed = self.new.units[index].definition().is_some() && is_near(self, index);
                is_deployed
                    && self.search_deeply(index, |words| defines_one(self, &lacking, index, words)) == Some(true)
            });
        }
    }

    fn add_rivals(&mut self, cases: &[Case], known: &HashSet<usize>, neighbours: &mut Neighbours) {
        let defined = cases.iter().filter_map(|case| {
            Some((case, case.pair.new.filter(|index| self.new.units[*index].definition().is_some())?))
        });
        let (mut arrivals, mut ports) = (Vec::new(), Vec::new());
        for (case, index) in defined {
            for (object, old) in case.changed_objects().into_iter().filter(|(object, _)| !object.is_hook) {
                arrivals.extend(old.is_none().then_some((index, object)));
                let held = old.map(|old| claims::node_ports(old)).unwrap_or_default();
                ports.extend(
                    claims::node_ports(object)
                        .into_iter()
                        .filter(|port| !held.contains(port))
                        .map(|(_, port)| (index, port)),
                );
            }
        }
        if arrivals.is_empty() && ports.is_empty() {
            return;
        }
        let has_port = |change: &Self, index: usize| {
            ports
                .iter()
                .any(|(owner, port)| change.may_share_cluster(*owner, index) && change.new.may_name(index, port))
        };
        // A chart's objects are mostly named after its release, which its definition names.
        let may_release = |change: &Self, index: usize| {
            arrivals.iter().any(|(owner, object)| {
                let words = change.new.words(index);
                let is_named = |name: &str| {
                    object.name.contains(name)
                        && parts_of(name).all(|part| parts_of(&object.name).any(|own| own == part))
                };
                let releases = change.new.written_definitions(change.new.recipe(index), Kind::HelmRelease);
                let mut names = releases
                    .iter()
                    .map(|release| release.name().to_owned())
                    .chain(change.new.recipe(index).charts().map(|job| job.release.clone()));
                change.may_share_cluster(*owner, index)
                    && (names.any(|name| is_named(&name)) || words.has(&object.name))
            })
        };
        let may_have = |change: &Self, index: usize| {
            arrivals.iter().any(|(owner, object)| {
                change.may_share_cluster(*owner, index)
                    && change.new.words(index).has(&object.kind)
                    && change.new.may_name(index, &object.name)
            })
        };
        self.open_releases(|change, index| {
            has_port(change, index) || may_release(change, index) || may_have(change, index)
        });
        self.render_where(known, neighbours, |index| {
            let has_chart = self.new.recipe(index).charts().next().is_some();
            self.new.units[index].definition().is_some()
                && (has_port(self, index) || may_have(self, index) || has_chart && may_release(self, index))
        });
    }
}
