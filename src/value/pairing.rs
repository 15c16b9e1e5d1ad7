//! Finds each item of a new list its old self.

use std::collections::HashMap;
use std::hash::Hash;

use super::budget;
use super::json::Json;
use super::path::Step;

/// Hashing an item's identity, and entering or finding it.
const UNITS_PER_ITEM: usize = 500;

/// Where an item stands, its old self and its new one. One that comes or goes is `Null` on the other side.
pub type Pair<'a> = (Step<'a>, Json<'a>, Json<'a>);

/// Pairs the items of two lists by the members `keys`, or by index if there are none.
pub fn pair_items<'a>(old: Json<'a>, new: Json<'a>, keys: &[&str]) -> Vec<Pair<'a>> {
    match keys {
        [] => pair_items_by(old, new, |index, _| index),
        [key] => pair_items_by(old, new, |_, item| item.get(key)),
        _ => pair_items_by(old, new, |_, item| keys.iter().map(|key| item.get(key)).collect::<Vec<_>>()),
    }
}

/// The new items in order, each beside the old one of the same identity; then the old items that are left.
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

/// Like [`pair_items_by`], without keeping the pairs. Items of one identity pair in their order.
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
    // For each identity the first old item that is still unpaired, and for each old item the next of its identity.
    let mut first = HashMap::with_capacity(old.len() - start);
    let mut next = vec![None; old.len()];
    for ((at, item), next) in old.iter().enumerate().zip(&mut next).skip(start).rev().take_while(goes_on) {
        *next = first.insert(identity(at, *item), Some(at)).flatten();
    }
    let mut is_paired = vec![false; old.len()];
    for (at, item) in new.iter().enumerate().skip(start).take_while(goes_on) {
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

/// An identity can be dear to make.
fn goes_on<T>(_: &T) -> bool {
    !budget::is_spent()
}
