//! Pairs the units of OLD with those of NEW, by what they are and not by where they lie.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::PathBuf;

use super::estate::Estate;
use super::unit::Role;

/// A unit of OLD, of NEW, or of both.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Pair {
    pub new: Option<usize>,
    pub old: Option<usize>,
}

/// The roots that are known to go to different clusters, because both define one and the same unit.
pub struct Distinct(HashSet<[PathBuf; 2]>);

impl Distinct {
    pub fn of(sides: &[&Estate<'_>]) -> Self {
        let mut pairs = HashSet::new();
        for estate in sides {
            let mut roots = HashMap::<_, HashSet<_>>::new();
            for unit in estate.indices().map(|index| &estate.units[index]).filter(|unit| unit.identity().is_some()) {
                roots.entry(unit.identity()).or_default().insert(estate.checkout.key(&unit.root));
            }
            let mut groups: Vec<Vec<_>> =
                roots.into_values().filter(|roots| roots.len() > 1).map(Vec::from_iter).collect();
            groups.iter_mut().for_each(|group| group.sort());
            for group in groups.into_iter().collect::<HashSet<_>>() {
                let others = |one: &PathBuf| {
                    group
                        .iter()
                        .filter(|other| *other != one)
                        .map(|other| [one.clone(), other.clone()])
                        .collect::<Vec<_>>()
                };
                pairs.extend(group.iter().flat_map(others));
            }
        }
        Self(pairs)
    }

    pub fn separates(&self, one: PathBuf, other: PathBuf) -> bool {
        self.0.contains(&[one, other])
    }
}

/// One side, for pairing.
pub struct Party<'p, 'e> {
    pub estate: &'p Estate<'e>,
    /// The roots that nothing deploys: see [`super::strays`].
    pub strays: &'p HashSet<usize>,
}

impl Party<'_, '_> {
    pub fn is_stray(&self, index: usize) -> bool {
        self.estate.lineage(index).last().is_some_and(|root| self.strays.contains(&root))
    }

    pub fn root_key(&self, index: usize) -> PathBuf {
        self.estate.checkout.key(&self.estate.units[index].root)
    }

    /// What a unit is, apart from its root. Only a definition or a chart has a name that can move with it.
    fn name(&self, index: usize) -> (String, bool) {
        let unit = &self.estate.units[index];
        match &unit.role {
            Role::Defined(_) => (format!("{:?}", unit.identity()), true),
            Role::Chart { name, values } => (format!("chart {name} {values:?}"), true),
            Role::Kustomization => ("kustomization".into(), false),
            Role::Manifests => ("manifests".into(), false),
        }
    }
}

pub fn pairs(old: &Party<'_, '_>, new: &Party<'_, '_>, distinct: &Distinct) -> Vec<Pair> {
    let mut matcher = Matcher { unpaired: [old, new].map(|side| side.estate.indices().collect()), pairs: Vec::new() };
    let in_place = |side: &Party<'_, '_>, index| Some((side.name(index).0, side.root_key(index)));
    let is_alike =
        |before: usize, after: usize| old.estate.units[before].definition() == new.estate.units[after].definition();
    matcher.pair_by([old, new], in_place, is_alike, false);
    matcher.pair_by([old, new], in_place, |_, _| true, false);

    // A definition may begin to state the namespace that it was given all along.
    let unplaced = |side: &Party<'_, '_>, index: usize| {
        let definition = side.estate.units[index].definition()?;
        Some((definition.kind, definition.name().to_owned(), side.root_key(index)))
    };
    let has_no_namespace = |side: &Party<'_, '_>, index: usize| {
        side.estate.units[index].definition().is_some_and(|own| own.namespace.is_empty())
    };
    matcher.pair_by(
        [old, new],
        unplaced,
        |before, after| has_no_namespace(old, before) || has_no_namespace(new, after),
        true,
    );

    let moved = |side: &Party<'_, '_>, index| {
        Some(side.name(index)).filter(|(_, moves)| *moves && !side.is_stray(index)).map(|(name, _)| name)
    };
    let may_be_one = |before, after| !distinct.separates(old.root_key(before), new.root_key(after));

    matcher.pair_by([old, new], moved, |before, after| may_be_one(before, after) && is_alike(before, after), true);
    matcher.pair_by([old, new], moved, may_be_one, true);
    // Several clusters or overlays that move at once mostly keep the ends of their paths.
    for length in (1..=3).rev() {
        let end_of_path = |side: &Party<'_, '_>, index: usize| {
            let end: Vec<_> = side.root_key(index).iter().rev().take(length).map(ToOwned::to_owned).collect();
            (!side.is_stray(index)).then(|| (side.name(index).0, end))
        };
        let is_gone = |before: usize| new.estate.checkout.with_key(&old.root_key(before)).is_none();
        matcher.pair_by([old, new], end_of_path, |before, after| is_gone(before) && may_be_one(before, after), true);
    }

    // A folder's manifests may become a kustomization, and a chart may change its name.
    let folder = |side: &Party<'_, '_>, index: usize| match &side.estate.units[index].role {
        Role::Defined(_) => None,
        Role::Chart { values, .. } => Some((side.root_key(index), Some(values.clone()))),
        Role::Kustomization | Role::Manifests => Some((side.root_key(index), None)),
    };
    matcher.pair_by([old, new], folder, |_, _| true, true);

    let Matcher { unpaired: [gone, added], mut pairs } = matcher;
    pairs.extend(gone.into_iter().map(|index| Pair { old: Some(index), new: None }));
    pairs.extend(added.into_iter().map(|index| Pair { old: None, new: Some(index) }));
    pairs.sort();
    pairs
}

struct Matcher {
    /// Of OLD, and of NEW.
    unpaired: [Vec<usize>; 2],
    pairs: Vec<Pair>,
}

impl Matcher {
    /// Pairs units that have the same key and fit. With `must_be_plain`, a unit that several fit is left unpaired.
    fn pair_by<K: Ord>(
        &mut self,
        sides: [&Party<'_, '_>; 2],
        key: impl Fn(&Party<'_, '_>, usize) -> Option<K>,
        fits: impl Fn(usize, usize) -> bool,
        must_be_plain: bool,
    ) {
        let mut groups = BTreeMap::<K, [Vec<usize>; 2]>::new();
        for (side, (party, indices)) in sides.into_iter().zip(&self.unpaired).enumerate() {
            for (key, index) in indices.iter().filter_map(|index| Some((key(party, *index)?, *index))) {
                groups.entry(key).or_default()[side].push(index);
            }
        }
        let mut taken = [HashSet::new(), HashSet::new()];
        for [olds, news] in groups.into_values() {
            for &before in &olds {
                let mut fitting =
                    news.iter().copied().filter(|after| !taken[1].contains(after) && fits(before, *after));
                let Some(after) = fitting.next() else { continue };
                let is_plain =
                    fitting.next().is_none() && olds.iter().filter(|other| fits(**other, after)).count() == 1;
                if is_plain || !must_be_plain {
                    taken[0].insert(before);
                    taken[1].insert(after);
                    self.pairs.push(Pair { old: Some(before), new: Some(after) });
                }
            }
        }
        for (indices, taken) in self.unpaired.iter_mut().zip(taken) {
            indices.retain(|index| !taken.contains(index));
        }
    }
}
