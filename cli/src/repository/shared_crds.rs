//! Finds the units that have the CRDs which an affected unit needs, and those that have objects of a CRD which changes.

use std::collections::{BTreeSet, HashSet};
use std::sync::Arc;

use write_guard_forecast::catalog::served_by;
use write_guard_server::kinds::is_builtin_group;

use super::case::Case;
use super::change::Change;
use super::neighbours::Neighbours;
use super::words::Words;
use crate::input::Object;
use crate::render::chart::Chart;

pub const CRD: &str = "CustomResourceDefinition";

/// A group and a kind.
pub type GroupKind = [String; 2];

pub fn defined_by(crd: &Object) -> Option<GroupKind> {
    served_by(&crd.json).into_iter().next().map(|[group, _, kind]| [group, kind])
}

pub fn is_custom(object: &Object) -> bool {
    !is_builtin_group(&object.group) && object.group.contains('.')
}

impl Change<'_> {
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

    pub fn add_users_of_changed_crds(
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
                cases.push(Case { old, new, only_kinds: Some(kinds), ..Case::of(*pair) });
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

    pub fn add_providers(&mut self, cases: &[Case], known: &HashSet<usize>, neighbours: &mut Neighbours) {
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
}
