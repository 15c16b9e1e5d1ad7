//! What becomes of the objects that leave a unit: they move to another one, are deleted, or stay behind.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use write_guard_forecast::units::Kind;

use super::case::Case;
use super::change::Change;
use super::estate::Estate;
use super::output::Output;
use super::pairing::Party;
use super::unit::Role;
use crate::input::Identity;

/// What becomes of the objects that OLD's unit has and NEW's has not.
#[derive(Clone, PartialEq, Eq)]
pub enum Departure {
    /// The unit goes on, and its tool prunes them or does not.
    Pruned,
    /// The unit is deleted, with all that it has.
    Deleted,
    /// That happens only if somebody deletes its definition, which no unit deploys.
    MayBeDeleted,
    /// They stay, or nothing can be said of them.
    Stay,
}

/// The objects that go from one case to another, by the cases' positions.
#[derive(Default)]
pub struct Moves {
    /// For a case, the objects that it takes over from another, and that are stored when it does.
    pub arrivals: HashMap<usize, Vec<(usize, Identity)>>,
    /// Where an object of a case goes.
    pub destinations: HashMap<(usize, Identity), usize>,
    /// The cases with a new object that may be the one that has left another, or may not.
    pub in_doubt: HashSet<usize>,
}

impl Change<'_> {
    pub fn departure(&self, case: &Case, prunes: bool) -> Departure {
        let Some((party, before)) = self.old_party().zip(case.pair.old) else { return Departure::Stay };
        let (old, unit) = (party.estate, &party.estate.units[before]);
        let is_unlisted = old.is_unlisted(before) && case.pair.new.is_none_or(|after| self.new.is_unlisted(after));
        match case.pair.new {
            _ if party.is_stray(before) && case.pair.new.is_none() || is_unlisted => Departure::Stay,
            // An object that NEW seems to lack may be in the part that was not rendered.
            Some(after)
                if case.new.as_ref().is_none_or(|new| !new.input.errors.is_empty()) || !self.is_whole(after) =>
            {
                Departure::Stay
            }
            Some(_) if self.is_resettled(case.pair) => Departure::Stay,
            Some(_) if case.starts_anew => Departure::Deleted,
            Some(_) => Departure::Pruned,
            None if unit.definition().is_none() => Departure::Pruned,
            None => self.retirement(old, before, prunes),
        }
    }

    /// Whether a unit of NEW was rendered without leaving a part out.
    fn is_whole(&self, index: usize) -> bool {
        let recipe = self.new.recipe(index);
        let lacks_only_values = self.new.units[index].is(Kind::HelmRelease);
        let has_errors = self.new.units[index]
            .output
            .get()
            .is_some_and(|output| output.as_ref().is_ok_and(|output| !output.input.errors.is_empty()));
        self.new.known_obstacle(index).is_none() && !has_errors && (lacks_only_values || recipe.all_gaps().is_empty())
    }

    /// Whether a unit that NEW lacks may be one of several new ones of its name, as when two clusters' folders are renamed.
    fn may_have_moved(&self, old: &Estate<'_>, index: usize) -> bool {
        let is_root_gone = self.new.checkout.with_key(&old.checkout.key(&old.units[index].root)).is_none();
        let mut added = self.pairs.iter().filter(|pair| pair.old.is_none()).filter_map(|pair| pair.new);
        is_root_gone
            && added.any(|other| {
                self.new.units[other].identity() == old.units[index].identity() && !self.new_party().is_stray(other)
            })
    }

    /// What happens to a defined unit that NEW lacks.
    fn retirement(&self, old: &Estate<'_>, index: usize, prunes: bool) -> Departure {
        let Some((definition, parent)) = old.units[index].definition().zip(old.units[index].parent) else {
            return Departure::Stay;
        };
        let successor = self.pairs.iter().find(|pair| pair.old == Some(parent)).and_then(|pair| pair.new);
        let deleted_if = |is_deleted: bool| if is_deleted { Departure::Deleted } else { Departure::Stay };
        match (old.units[parent].definition(), successor) {
            _ if !definition.cascades() || self.may_have_moved(old, index) => Departure::Stay,
            (_, Some(successor)) if !self.is_whole(successor) => Departure::Stay,
            (None, _) if prunes => Departure::Deleted,
            (None, _) => Departure::MayBeDeleted,
            (Some(_), Some(successor)) => {
                let above = self.new.units[successor].definition();
                deleted_if(above.is_some_and(|above| {
                    (above.prunes() || prunes && above.kind == Kind::Application) && !above.spares(&definition.object)
                }))
            }
            (Some(above), None) if above.leaves_behind(&definition.object) => Departure::Stay,
            (Some(_), None) => self.retirement(old, parent, prunes),
        }
    }

    /// Finds each object that leaves one unit and is new in exactly one other of the same cluster.
    pub fn moves(&self, cases: &[Case], departures: &[Departure]) -> Moves {
        let mut moves = Moves::default();
        let Some(old) = self.old_party() else { return moves };
        let new = self.new_party();
        let identities = |output: &Option<Arc<Output>>| -> HashSet<Identity> {
            output
                .iter()
                .flat_map(|output| output.objects())
                .filter(|object| !object.is_hook)
                .map(|object| object.identity())
                .collect()
        };
        let is_placed = |party: &Party<'_, '_>, index: &usize| {
            !party.is_stray(*index) && !matches!(party.estate.units[*index].role, Role::Chart { .. })
        };
        // A kustomization that gets its first overlay may have been deployed as it was, or not at all.
        let is_base =
            |index: &usize| old.is_stray(*index) && matches!(old.estate.units[*index].role, Role::Kustomization);
        let (mut left, mut arrived) = (HashMap::<_, Vec<_>>::new(), HashMap::<_, Vec<_>>::new());
        for (position, case) in cases.iter().enumerate() {
            let (before, after) = (identities(&case.old), identities(&case.new));
            if let Some(index) = case.pair.old.filter(|index| {
                (is_placed(&old, index) || is_base(index)) && (case.new.is_some() || case.pair.new.is_none())
            }) {
                before
                    .difference(&after)
                    .for_each(|object| left.entry(object.clone()).or_default().push((position, index)));
            }
            if let Some(index) =
                case.pair.new.filter(|index| is_placed(&new, index) && (case.old.is_some() || case.pair.old.is_none()))
            {
                after
                    .difference(&before)
                    .for_each(|object| arrived.entry(object.clone()).or_default().push((position, index)));
            }
        }
        let is_one_cluster = |before: usize, after: usize| {
            let (was, is) = (&old.estate.units[before], &new.estate.units[after]);
            (was.definition().is_none() || is.definition().is_some() && was.cluster() == is.cluster())
                && !self.distinct.separates(old.root_key(before), new.root_key(after))
        };
        for (object, sources) in &left {
            let targets = arrived.get(object).map_or(&[][..], Vec::as_slice);
            for &(from, before) in sources {
                let fitting: Vec<_> = targets.iter().filter(|(_, after)| is_one_cluster(before, *after)).collect();
                let Some(&&(to, after)) = fitting.first() else { continue };
                moves.destinations.insert((from, object.clone()), to);
                if is_base(&before)
                    || fitting.len() > 1
                    || sources.iter().filter(|(_, other)| is_one_cluster(*other, after)).count() > 1
                {
                    moves.in_doubt.extend(fitting.iter().map(|(to, _)| *to));
                } else if !is_deleted(old.estate, &cases[from], &departures[from], object) {
                    moves.arrivals.entry(to).or_default().push((from, object.clone()));
                }
            }
        }
        moves
    }
}

/// Whether an object that leaves a unit is deleted, whoever else wants it.
fn is_deleted(old: &Estate<'_>, case: &Case, departure: &Departure, identity: &Identity) -> bool {
    let object = case.old.iter().flat_map(|output| output.objects()).find(|object| object.identity() == *identity);
    let object = object.and_then(|object| serde_json::from_str(&object.json).ok()).unwrap_or_default();
    let Some(definition) = case.pair.old.and_then(|index| old.units[index].definition()) else { return false };
    let is_certain =
        *departure == Departure::Deleted || *departure == Departure::Pruned && definition.kind == Kind::HelmRelease;
    is_certain && !definition.leaves_behind(&object)
}
