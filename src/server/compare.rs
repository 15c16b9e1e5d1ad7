//! Finds the leaves in which two values differ, comparing as the API server does.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use crate::server::kinds::types;
use crate::value::json::{Json, zip_members};
use crate::value::path::{Path, Step};
use crate::value::pattern::{Visit, each_pair};
use crate::value::quantity::Quantity;

/// Visits each changed leaf under `path`. A list that appears, vanishes or is reordered is one change, and so is an
/// item that comes or goes. Empty equals absent, and quantities compare by amount.
pub(crate) fn changes<'a>(path: &mut Path<'a>, old: Json<'a>, new: Json<'a>, visit: &mut Visit<'_, 'a>) {
    // A parsed map is walked instead: comparing at every level would pass over deep values again and again.
    if !matches!(old, Json::Map(_)) && old == new {
        return;
    }
    match (old.read(), new.read()) {
        (Json::Map(_) | Json::Null, Json::Map(_) | Json::Null) => map_changes(path, old, new, visit),
        (Json::List([]) | Json::Null, Json::List([]) | Json::Null) => {}
        (Json::List([_, ..]), Json::List([_, ..])) => list_changes(path, old, new, visit),
        _ if types::is_quantity(path) && Quantity::of(old).is_some_and(|old| Some(old) == Quantity::of(new)) => {}
        _ => visit(path, old, new),
    }
}

fn map_changes<'a>(path: &mut Path<'a>, old: Json<'a>, new: Json<'a>, visit: &mut Visit<'_, 'a>) {
    let mut found = false;
    for (key, before, after) in zip_members(old, new).filter(|(_, old, new)| matches!(old, Json::Map(_)) || old != new)
    {
        if types::mirrored_field(key).is_some_and(|source| old.get(source) != new.get(source)) {
            continue;
        }
        path.within(Step::Key(key), |path| {
            changes(path, before, after, &mut |path, old, new| {
                found = true;
                visit(path, old, new);
            });
        });
    }
    if !found && old.is_set() != new.is_set() && types::counts_when_empty(path) {
        visit(path, old, new);
    }
}

fn list_changes<'a>(path: &mut Path<'a>, old: Json<'a>, new: Json<'a>, visit: &mut Visit<'_, 'a>) {
    let (before, after) = (old.items(), new.items());
    if before.len() == after.len() {
        let moved = || before.iter().zip(after).enumerate().filter(|(_, (old, new))| old != new);
        let hash = |item| BuildHasherDefault::<DefaultHasher>::default().hash_one(item);
        let balance = || moved().fold(0u64, |sum, (_, (old, new))| sum.wrapping_add(hash(old)).wrapping_sub(hash(new)));
        if moved().nth(1).is_some() && balance() == 0 {
            return visit(path, old, new);
        }
        for (index, (old, new)) in moved() {
            path.within(Step::Index(index), |path| changes(path, *old, *new, visit));
        }
        return;
    }
    let identity =
        |_, item: Json<'a>| [item.get("name"), item.get("type")].into_iter().find(|id| id.is_set()).unwrap_or(item);
    let mut found = false;
    // The items that both lists end with need no pairing.
    let same_end = before.iter().rev().zip(after.iter().rev()).take_while(|(old, new)| old == new).count();
    let [before, after] = [before, after].map(|items| items.get(..items.len() - same_end).unwrap_or_default());
    each_pair(before, after, identity, |step, old, new| {
        let is_paired = old.is_set() == new.is_set();
        found |= !is_paired;
        path.within(step, |path| if is_paired { changes(path, old, new, visit) } else { visit(path, old, new) });
    });
    if !found {
        visit(path, old, new);
    }
}
