//! Finds the stored value beside a new one, as the server does for ratcheting and for `oldSelf`.

use std::collections::HashMap;

use crate::server::shape::{ListType, Shape};
use crate::value::json::Json;

/// The schema of a member, without the Go type that `Shape` puts in for a resource's metadata.
pub(super) fn member_schema<'a>(shape: Shape<'a>, key: &str) -> Option<Shape<'a>> {
    let values = || Some(shape.keyword("additionalProperties")).filter(|values| values.is_map());
    shape.keyword("properties").member(key).or_else(values).map(Shape::of_schema)
}

/// For each new item, the old one with its keys. Only a map list's items have one.
pub(super) fn old_items<'a>(shape: Shape<'a>, old: Option<Json<'a>>, new: Json<'a>) -> Vec<Option<Json<'a>>> {
    let Some(old) = old.filter(|_| shape.list_type() == ListType::Map) else { return vec![None; new.items().len()] };
    let keys = shape.list_keys();
    let identity = |item: &Json<'a>| keys.iter().map(|key| item.member(key)).collect::<Option<Vec<_>>>();
    let by_identity: HashMap<_, _> =
        old.items().iter().rev().filter_map(|item| Some((identity(item)?, *item))).collect();
    new.items().iter().map(|item| by_identity.get(&identity(item)?).copied()).collect()
}

/// Whether the server lets a fault in this value pass. An undeclared member, or an item without its key, counts as a
/// change to all that is around it.
pub(super) fn is_unchanged<'a>(shape: Shape<'a>, old: Option<Json<'a>>, new: Json<'a>) -> bool {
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
