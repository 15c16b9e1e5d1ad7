//! Finds the objects that two units of Flux or Argo CD both want: the same object, or the same node port.

use std::collections::{HashMap, HashSet};

use write_guard_forecast::units::Kind;
use write_guard_forecast::units::claims::{self, Rival};
use write_guard_policy::finding::Finding;
use write_guard_policy::settings::Settings;

use super::case::Case;
use super::change::Change;
use super::neighbours::Neighbours;
use super::words::parts_of;
use crate::input::{Identity, Object};

/// What an object takes up in a cluster.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Slot {
    Name(Identity),
    NodePort(String),
}

fn slots(object: &Object) -> Vec<Slot> {
    let ports = claims::node_ports(object).into_iter().map(|(_, port)| Slot::NodePort(port));
    let is_lasting = !object.is_hook && !object.name.is_empty();
    [Slot::Name(object.identity())].into_iter().chain(ports).filter(|_| is_lasting).collect()
}

struct Collision<'c> {
    own: &'c Object,
    unit: String,
    object: &'c Object,
    shares_the_cluster: bool,
}

/// The collisions that the change brings, by the position of a case and the kind and name of its object.
pub struct Rivals<'r>(HashMap<(usize, [String; 2]), Vec<Collision<'r>>>);

impl<'r> Rivals<'r> {
    pub fn of(change: &Change<'_>, cases: &'r [Case], neighbours: &'r Neighbours) -> Self {
        let party = change.new_party();
        let is_deployed = |index: usize| change.new.units[index].definition().is_some() && !party.is_stray(index);
        let mut holders = HashMap::<_, Vec<_>>::new();
        for (index, output) in neighbours.0.iter().filter(|(index, _)| is_deployed(**index)) {
            for object in output.objects() {
                slots(object).into_iter().for_each(|slot| holders.entry(slot).or_default().push((*index, object)));
            }
        }
        let (mut collisions, mut reported) = (HashMap::<_, Vec<_>>::new(), HashSet::new());
        for (position, case) in cases.iter().enumerate().rev() {
            let Some(index) = case.pair.new.filter(|index| is_deployed(*index)) else { continue };
            for (object, old) in case.changed_objects() {
                let held = old.map(slots).unwrap_or_default();
                for slot in slots(object).into_iter().filter(|slot| !held.contains(slot)) {
                    let is_rival = |(other, theirs): &&(usize, &Object)| {
                        let is_said_by_name =
                            matches!(slot, Slot::NodePort(_)) && theirs.identity() == object.identity();
                        *other != index
                            && !is_said_by_name
                            && change.may_share_cluster(index, *other)
                            && !reported.contains(&(*other, slot.clone()))
                    };
                    let is_near = |other: usize| change.new.units[other].root == change.new.units[index].root;
                    let rivals = holders.get(&slot).into_iter().flatten().filter(is_rival);
                    let Some(&(other, theirs)) = rivals.max_by_key(|(other, _)| is_near(*other)) else { continue };
                    // A cluster that both name by its address is one cluster, wherever their definitions lie.
                    let shares_the_cluster = is_near(other) || change.new.units[index].cluster().contains("://");
                    let collision =
                        Collision { own: object, unit: change.new.title(other), object: theirs, shares_the_cluster };
                    collisions
                        .entry((position, [object.kind.clone(), object.name.clone()]))
                        .or_default()
                        .push(collision);
                    reported.insert((index, slot));
                }
            }
        }
        Self(collisions)
    }

    pub fn findings(&self, settings: &Settings<'_>, position: usize, object: &Object) -> Vec<Finding> {
        let collisions = self.0.get(&(position, [object.kind.clone(), object.name.clone()])).into_iter().flatten();
        let mut seen = HashSet::new();
        let own = collisions
            .filter(|collision| collision.own.json == object.json && seen.insert(std::ptr::from_ref(collision.object)));
        let findings = |Collision { own, unit, object, shares_the_cluster }: &Collision<'_>| {
            claims::findings(settings, own, &Rival { unit, object, shares_the_cluster: *shares_the_cluster })
        };
        own.flat_map(findings).collect()
    }
}

impl Change<'_> {
    /// Renders the unchanged units that may have an object or a node port which an affected unit newly claims.
    pub fn add_rivals(&mut self, cases: &[Case], known: &HashSet<usize>, neighbours: &mut Neighbours) {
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
