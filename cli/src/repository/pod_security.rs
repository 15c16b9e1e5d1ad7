//! Gives a unit what other units have for Pod Security: the Namespaces of its workloads, and the workloads of its
//! Namespaces.

use std::collections::{BTreeSet, HashSet};

use write_guard_forecast::pod_security::{changes_policy, makes_pods};

use super::case::Case;
use super::change::Change;
use super::judge::Judge;
use super::neighbours::Neighbours;
use super::references::Reference;
use crate::input::Object;

/// The names of the Namespaces whose policy a case changes.
fn relabelled(case: &Case) -> Vec<&str> {
    let changed = case.changed_objects().into_iter().filter(|(new, _)| new.is_namespace());
    changed.filter(|(new, old)| changes_policy(old.map(|old| &old.model), new)).map(|(new, _)| &*new.name).collect()
}

impl Change<'_> {
    /// Renders the unchanged units that may have workloads in a namespace whose policy changes.
    pub fn add_tenants(&mut self, cases: &[Case], known: &HashSet<usize>, neighbours: &mut Neighbours) {
        let owners = cases.iter().filter_map(|case| Some((case.pair.new?, relabelled(case))));
        let changed: Vec<_> =
            owners.flat_map(|(owner, names)| names.into_iter().map(move |name| (owner, name))).collect();
        if changed.is_empty() {
            return;
        }
        let may_use = |change: &Self, index: usize| {
            changed.iter().any(|&(owner, name)| {
                change.may_share_cluster(owner, index)
                    && (change.new.namespace(index) == Some(name) || change.new.may_name(index, name))
            })
        };
        self.open_releases(may_use);
        self.render_where(known, neighbours, |index| may_use(self, index));
    }
}

impl Judge<'_, '_> {
    /// Whether two units are known to go to one cluster. Units that no tool deploys may be alternatives.
    fn are_deployed_together(&self, one: usize, other: usize) -> bool {
        let [first, second] = [one, other].map(|index| &self.change.new.units[index]);
        let is_deployed =
            |index: usize| self.change.new.units[index].definition().is_some() && !self.change.is_dormant(index);
        one != other
            && is_deployed(one)
            && is_deployed(other)
            && (&first.root, first.cluster()) == (&second.root, second.cluster())
    }

    /// The Namespaces that other units have for these objects' workloads.
    pub fn namespaces(&self, index: usize, objects: &[Object]) -> Vec<Object> {
        let estate = &self.change.new;
        let mut wanted: BTreeSet<_> =
            objects.iter().filter(|object| makes_pods(object)).map(|workload| &*workload.namespace).collect();
        for own in objects.iter().filter(|object| object.is_namespace()).map(|namespace| &*namespace.name).chain([""]) {
            wanted.remove(own);
        }
        let find = |name: &str| {
            let written = estate.providers(&Reference { kind: "Namespace", namespace: "", name });
            let is_placed = estate.units[index].definition().is_some();
            let is_beside = |other: &usize| match is_placed {
                true => self.are_deployed_together(index, *other) || estate.units[index].parent == Some(*other),
                false => *other != index && self.change.may_share_cluster(index, *other),
            };
            let outputs =
                written.iter().copied().filter(is_beside).filter_map(|other| estate.output(other).as_ref().ok());
            let all = outputs.flat_map(|output| output.objects());
            let mut found = all.filter(|object| object.is_namespace() && object.name == name);
            let first = found.next()?;
            found
                .all(|other| !changes_policy(Some(first), other) && !changes_policy(Some(other), first))
                .then(|| first.clone())
        };
        wanted.into_iter().filter_map(find).collect()
    }

    /// The workloads that other units have in the namespaces whose policy a case changes. One that changes too is judged
    /// in its own unit.
    pub fn tenants(&self, case: &Case, index: usize) -> Vec<Object> {
        let names = if self.change.old.is_some() { relabelled(case) } else { Vec::new() };
        let mut tenants = Vec::new();
        for (&other, output) in self.neighbours.0.iter().filter(|_| !names.is_empty()) {
            if !self.are_deployed_together(index, other) {
                continue;
            }
            let own_case = self.cases.iter().find(|case| case.pair.new == Some(other));
            let changed: HashSet<_> =
                own_case.iter().flat_map(|case| case.changed_objects()).map(|(object, _)| object.identity()).collect();
            for workload in output.objects().iter().filter(|object| makes_pods(object) && !object.is_hook) {
                let stated = Some(&*workload.namespace).filter(|name| !name.is_empty());
                let Some(name) = stated.or(self.change.new.namespace(other)) else { continue };
                if names.contains(&name) && !changed.contains(&workload.identity()) {
                    let mut tenant = workload.clone();
                    tenant.namespace = name.into();
                    tenants.push(tenant);
                }
            }
        }
        tenants
    }
}
