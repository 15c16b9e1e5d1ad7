//! What the units beside an affected unit have that bears on it: CRDs, objects of a changed CRD, and objects that collide.
//!
//! An unchanged unit is rendered only if its text suggests that it has such a thing.

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;

use super::case::Case;
use super::change::Change;
use super::output::Output;
use super::pairing::Pair;

/// The units of NEW that have been rendered, by their indices.
pub struct Neighbours(pub BTreeMap<usize, Arc<Output>>);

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
            self.add_tenants(cases, &known, &mut neighbours);
        }
        neighbours
    }

    /// Renders the units, other than the `known` ones, that `is_wanted` picks. Returns those that could not be rendered.
    pub fn render_where(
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
    pub fn open_releases(&mut self, is_wanted: impl Fn(&Self, usize) -> bool) {
        let is_closed = |pair: &Pair| {
            !self.is_open(*pair) && self.holds_releases(*pair) && pair.new.is_some_and(|index| is_wanted(self, index))
        };
        let closed: Vec<_> = self.pairs.iter().copied().filter(is_closed).collect();
        if !closed.is_empty() {
            self.open(&closed);
        }
    }
}
