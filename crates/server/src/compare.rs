//! Finds the leaves in which two values differ, comparing as the API server does.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use write_guard_value::budget;
use write_guard_value::json::{Json, zip_members};
use write_guard_value::pairing::each_pair;
use write_guard_value::path::{Path, Step};
use write_guard_value::pattern::Visit;
use write_guard_value::quantity::Quantity;
use write_guard_value::time::{SECOND, parse_timestamp};

use crate::shape::{Shape, Type};

/// Visits each changed leaf under `path`, whose shape is `shape`. A list that is added, removed or reordered counts as
/// one change, and so does an added or removed item. Two spellings that the server stores alike are not a change.
pub fn changes<'a>(path: &mut Path<'a>, shape: Shape<'a>, old: Json<'a>, new: Json<'a>, visit: &mut Visit<'_, 'a>) {
    if is_plainly_same(old, new) || budget::is_spent() {
        return;
    }
    match (old.read(), new.read()) {
        (Json::Map(_) | Json::Null, Json::Map(_) | Json::Null) => map_changes(path, shape, old, new, visit),
        (Json::List([_, ..]), Json::List([_, ..])) => list_changes(path, shape, old, new, visit),
        _ if is_stored_alike(shape, old, new) => {}
        _ => visit(path, old, new),
    }
}

/// Whether [`changes`] would find any change.
pub fn differ<'a>(shape: Shape<'a>, old: Json<'a>, new: Json<'a>) -> bool {
    let mut found = false;
    changes(&mut Path::default(), shape, old, new, &mut |_, _, _| found = true);
    found
}

/// A cheap test for equality. It is skipped for a parsed map, because comparing at every level of the walk would visit
/// deep values again and again.
fn is_plainly_same<'a>(old: Json<'a>, new: Json<'a>) -> bool {
    !matches!(old, Json::Map(_)) && old.is_plainly_equal(new)
}

fn is_stored_alike<'a>(shape: Shape<'a>, old: Json<'a>, new: Json<'a>) -> bool {
    let in_steps_of = |step, value: Json<'a>| parse_timestamp(value.text()).map(|moment| moment.div_euclid(step));
    let meaning = |value| match shape.value_type() {
        Type::Quantity => Quantity::of(value).map(|amount| amount.0),
        Type::Time => in_steps_of(SECOND, value),
        Type::MicroTime => in_steps_of(SECOND / 1_000_000, value),
        _ => None,
    };
    old == new
        || shape.is_nothing(old) && shape.is_nothing(new)
        || shape.is_built_in() && meaning(old).is_some_and(|old| Some(old) == meaning(new))
}

fn map_changes<'a>(path: &mut Path<'a>, shape: Shape<'a>, old: Json<'a>, new: Json<'a>, visit: &mut Visit<'_, 'a>) {
    if old.is_set() == new.is_set() || !shape.keeps_zero() {
        return member_changes(path, shape, old, new, visit);
    }
    // An object that is added or removed is a change, even if it is empty.
    let mut found = false;
    member_changes(path, shape, old, new, &mut |path, old, new| {
        found = true;
        visit(path, old, new);
    });
    if !found {
        visit(path, old, new);
    }
}

fn member_changes<'a>(path: &mut Path<'a>, shape: Shape<'a>, old: Json<'a>, new: Json<'a>, visit: &mut Visit<'_, 'a>) {
    for (key, before, after) in zip_members(old, new) {
        let follows_another = || shape.mirrored_from(key).is_some_and(|source| old.get(source) != new.get(source));
        if !is_plainly_same(before, after) && !follows_another() {
            let step = Step::Key(key);
            path.within(step, |path| changes(path, shape.step(step), before, after, visit));
        }
    }
}

fn list_changes<'a>(path: &mut Path<'a>, shape: Shape<'a>, old: Json<'a>, new: Json<'a>, visit: &mut Visit<'_, 'a>) {
    let before = old.items();
    let after = new.items();
    let items = shape.items();
    if before.len() == after.len() {
        let moved = || before.iter().zip(after).enumerate().filter(|(_, (old, new))| old != new);
        let hash = |item| BuildHasherDefault::<DefaultHasher>::default().hash_one(item);
        let balance = || moved().fold(0u64, |sum, (_, (old, new))| sum.wrapping_add(hash(old)).wrapping_sub(hash(new)));
        // If the hashes of the differing items cancel out, the list was only reordered.
        if moved().nth(1).is_some() && balance() == 0 {
            return visit(path, old, new);
        }
        for (index, (old, new)) in moved() {
            path.within(Step::Index(index), |path| changes(path, items, *old, *new, visit));
        }
        return;
    }
    // The lengths differ, so there is a change in any case. The pairing only decides which items are named, and so it
    // is safe to guess the keys.
    let mut keys = shape.list_keys();
    keys.extend(["name", "type"]);
    let identity = |_, item: Json<'a>| keys.iter().map(|key| item.get(key)).find(|id| id.is_set()).unwrap_or(item);
    // The items that both lists end with need no pairing.
    let same_end = before.iter().rev().zip(after.iter().rev()).take_while(|(old, new)| old == new).count();
    let [before, after] = [before, after].map(|items| items.get(..items.len() - same_end).unwrap_or_default());
    let mut found = false;
    each_pair(before, after, identity, |step, old, new| {
        let is_paired = old.is_set() == new.is_set();
        found |= !is_paired;
        path.within(step, |path| if is_paired { changes(path, items, old, new, visit) } else { visit(path, old, new) });
    });
    if !found {
        visit(path, old, new);
    }
}
