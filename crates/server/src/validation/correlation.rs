//! Matches a new value with the stored one, as the server does for `oldSelf` and for ratcheting, which lets an invalid
//! value pass if it is unchanged.

use std::collections::HashMap;

use write_guard_value::json::Json;

use crate::shape::{ListType, Shape};

/// Returns a member's schema as the CRD declares it. [`Shape::member`] would give a resource's metadata its Go type.
pub fn member_schema<'a>(shape: Shape<'a>, key: &str) -> Option<Shape<'a>> {
    let values = || Some(shape.keyword("additionalProperties")).filter(|values| values.is_map());
    shape.keyword("properties").member(key).or_else(values).map(Shape::of_schema)
}

/// Returns, for each new item, the old item with the same keys. Only the items of a map list can be matched.
pub fn old_items<'a>(shape: Shape<'a>, old: Option<Json<'a>>, new: Json<'a>) -> Vec<Option<Json<'a>>> {
    let Some(old) = old.filter(|_| shape.list_type() == ListType::Map) else { return vec![None; new.items().len()] };
    let keys = shape.list_keys();
    let identity = |item: &Json<'a>| keys.iter().map(|key| item.member(key)).collect::<Option<Vec<_>>>();
    let by_identity: HashMap<_, _> =
        old.items().iter().rev().filter_map(|item| Some((identity(item)?, *item))).collect();
    new.items().iter().map(|item| by_identity.get(&identity(item)?).copied()).collect()
}

/// Whether the server considers the value unchanged, and so lets a fault in it pass. An undeclared member, or an item
/// without its keys, makes everything that contains it count as changed.
pub fn is_unchanged<'a>(shape: Shape<'a>, old: Option<Json<'a>>, new: Json<'a>) -> bool {
    let Some(old) = old else { return false };
    match (old.read(), new.read()) {
        (Json::Map(before), Json::Map(members)) => {
            let is_same = |&(key, value): &(&str, Json<'a>)| {
                member_schema(shape, key).is_some_and(|member| is_unchanged(member, old.member(key), value))
            };
            before.len() == members.len() && members.iter().all(is_same)
        }
        (Json::List(before), Json::List(items)) if shape.list_type() == ListType::Map => {
            let mut pairs = old_items(shape, Some(old), new).into_iter().zip(items);
            before.len() == items.len() && pairs.all(|(old, new)| is_unchanged(shape.items(), old, *new))
        }
        _ => old == new,
    }
}
