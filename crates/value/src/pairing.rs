//! Pairs each item of a new list with the item of the old list that has the same identity.

use std::collections::HashMap;
use std::hash::Hash;

use super::budget;
use super::json::Json;
use super::path::Step;

/// The cost of hashing an item's identity, and of inserting it or looking it up.
const UNITS_PER_ITEM: usize = 500;

/// An item's position, its old value and its new value. The old value of an added item is `Null`, and so is the new
/// value of a removed one.
pub type Pair<'a> = (Step<'a>, Json<'a>, Json<'a>);

/// Pairs the items of two lists by the members `keys`, or by index if there are none.
pub fn pair_items<'a>(old: Json<'a>, new: Json<'a>, keys: &[&str]) -> Vec<Pair<'a>> {
    match keys {
        [] => pair_items_by(old, new, |index, _| index),
        [key] => pair_items_by(old, new, |_, item| item.get(key)),
        _ => pair_items_by(old, new, |_, item| keys.iter().map(|key| item.get(key)).collect::<Vec<_>>()),
    }
}

/// Pairs each new item, in order, with the old item of the same identity. The old items that have no partner follow.
pub fn pair_items_by<'a, K: Hash + Eq>(
    old: Json<'a>,
    new: Json<'a>,
    identity: impl Fn(usize, Json<'a>) -> K,
) -> Vec<Pair<'a>> {
    let new = new.items();
    let mut pairs = Vec::with_capacity(new.len());
    each_pair(old.items(), new, identity, |step, old, new| pairs.push((step, old, new)));
    pairs
}

/// Like [`pair_items_by`], but visits the pairs instead of collecting them. Items that share an identity are paired in
/// their order.
pub fn each_pair<'a, K: Hash + Eq>(
    old: &[Json<'a>],
    new: &[Json<'a>],
    identity: impl Fn(usize, Json<'a>) -> K,
    mut visit: impl FnMut(Step<'a>, Json<'a>, Json<'a>),
) {
    let mut start = 0;
    for (old, new) in old.iter().zip(new) {
        if budget::is_spent() || identity(start, *old) != identity(start, *new) {
            break;
        }
        visit(Step::Index(start), *old, *new);
        start += 1;
    }
    if !budget::charge_each(old.len() + new.len() - 2 * start, UNITS_PER_ITEM) {
        return;
    }
    // `first` maps each identity to its first unpaired old item. `next` links each old item to the following one with
    // the same identity.
    let mut first = HashMap::with_capacity(old.len() - start);
    let mut next = vec![None; old.len()];
    for ((at, item), next) in old.iter().enumerate().zip(&mut next).skip(start).rev().take_while(has_budget) {
        *next = first.insert(identity(at, *item), Some(at)).flatten();
    }
    let mut is_paired = vec![false; old.len()];
    for (at, item) in new.iter().enumerate().skip(start).take_while(has_budget) {
        let partner = first.get_mut(&identity(at, *item)).and_then(|slot| {
            let partner = (*slot)?;
            *slot = *next.get(partner)?;
            *is_paired.get_mut(partner)? = true;
            old.get(partner).copied()
        });
        visit(Step::Index(at), partner.unwrap_or_default(), *item);
    }
    for (at, (item, is_paired)) in old.iter().zip(is_paired).enumerate().skip(start) {
        if !is_paired {
            visit(Step::Removed(at), *item, Json::Null);
        }
    }
}

/// Stops a loop once the budget is spent, because computing an identity can be expensive.
fn has_budget<T>(_: &T) -> bool {
    !budget::is_spent()
}
