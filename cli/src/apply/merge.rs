//! The two halves of an apply: take away what the applier no longer sets, and merge in what it does.

use std::collections::{HashMap, HashSet};

use serde_json::Value;
use write_guard_policy::path::{Path, Step};

use super::shape::Identity;
use super::{SERVER_METADATA, Shape};

/// Removes what is in `mine` but neither in the manifest nor in `others`.
pub fn withdraw(value: &mut Value, manifest: &Value, mine: &Value, others: &[&Value], shape: Shape<'_>, name: &str) {
    let keeps = |member: &str, value: &mut Value, applied: Option<&Value>, shape, name: &str| {
        let Some(mine) = mine.get(member) else { return true };
        let others: Vec<_> = others.iter().filter_map(|fields| fields.get(member)).collect();
        withdraw(value, applied.unwrap_or(&Value::Null), mine, &others, shape, name);
        applied.is_some() || !others.is_empty()
    };
    match value {
        // Raw JSON, as in a ControllerRevision, is owned and replaced as one value.
        Value::Object(members)
            if name == "data" && others.is_empty() && mine.as_object().is_some_and(|inner| inner.is_empty()) =>
        {
            members.clear();
        }
        Value::Object(members) => members.retain(|key, value| {
            let is_kept = keeps(
                &format!("f:{key}"),
                value,
                manifest.get(key).filter(|applied| !applied.is_null()),
                shape.member(name, key),
                key,
            );
            // What the server put into metadata's maps stays when the applier's own keys go.
            is_kept || name == "metadata" && value.as_object().is_some_and(|rest| !rest.is_empty())
        }),
        Value::Array(items) => {
            let Some(identity) = shape.identity(name, items.first()) else { return };
            let applied: HashMap<_, _> =
                manifest.as_array().into_iter().flatten().map(|item| (identity.of(item), item)).collect();
            let keys: Vec<&str> =
                if let Identity::Keys(keys) = &identity { keys.iter().map(|key| key.0).collect() } else { Vec::new() };
            items.retain_mut(|item| {
                let (id, whole) =
                    (identity.of(item), keys.iter().map(|key| item.get(key).cloned()).collect::<Vec<_>>());
                let is_kept = keeps(&id, item, applied.get(&id).copied(), shape.items(), name);
                // An item that others still hold keeps the members that identify it.
                keys.iter()
                    .zip(whole)
                    .filter_map(|(key, value)| Some((key, value?)))
                    .for_each(|(key, value)| item[*key] = value);
                is_kept
            });
        }
        _ => {}
    }
}

pub fn merge(value: &mut Value, applied: &Value, shape: Shape<'_>, name: &str) {
    match (&mut *value, applied) {
        (Value::Object(members), Value::Object(applied)) if !shape.is_atomic_map(name) => {
            for (key, applied) in applied {
                merge(members.entry(key).or_insert(Value::Null), applied, shape.member(name, key), key);
            }
        }
        (Value::Object(_), Value::Null) if !shape.is_atomic_map(name) => {}
        (Value::Array(items), Value::Array(_) | Value::Null) => {
            match shape.identity(name, items.first().or(applied.get(0))) {
                Some(identity) => {
                    *items = merge_items(
                        std::mem::take(items),
                        applied.as_array().map_or(&[], Vec::as_slice),
                        &identity,
                        shape,
                        name,
                    )
                }
                None => *value = applied.clone(),
            }
        }
        _ => *value = applied.clone(),
    }
}

/// The manifest's items in its order, with the others' items where they stood among them.
fn merge_items(
    stored: Vec<Value>,
    applied: &[Value],
    identity: &Identity<'_>,
    shape: Shape<'_>,
    name: &str,
) -> Vec<Value> {
    let applied_ids: Vec<_> = applied.iter().map(|item| identity.of(item)).collect();
    let wanted: HashSet<_> = applied_ids.iter().collect();
    let (mut shared, mut foreign_after, mut merged) =
        (HashMap::new(), HashMap::<String, Vec<Value>>::new(), Vec::new());
    let mut last_shared: Option<String> = None;
    for item in stored {
        match (identity.of(&item), &last_shared) {
            (id, _) if wanted.contains(&id) => {
                shared.insert(id.clone(), item);
                last_shared = Some(id);
            }
            (_, Some(last)) => foreign_after.entry(last.clone()).or_default().push(item),
            (_, None) => merged.push(item),
        }
    }
    for (id, applied) in applied_ids.iter().zip(applied) {
        let mut item = shared.remove(id).unwrap_or_default();
        merge(&mut item, applied, shape.items(), name);
        merged.push(item);
        merged.extend(foreign_after.remove(id).unwrap_or_default());
    }
    merged
}

/// The first field of `result` that the manifest leaves out, other than what is the server's anyway.
pub fn first_omitted(result: &Value, manifest: &Value) -> Option<String> {
    fn search<'v>(path: Path<'v>, result: &'v Value, manifest: &Value) -> Option<Path<'v>> {
        let is_servers = |key: &str| match path.0.as_slice() {
            [] => key == "status",
            [Step::Key("metadata")] => key == "namespace" || SERVER_METADATA.contains(&key),
            _ => false,
        };
        let within = |step, result, manifest| search(Path([path.0.as_slice(), &[step]].concat()), result, manifest);
        match result {
            Value::Object(members) => members
                .iter()
                .filter(|member| !is_servers(member.0))
                .find_map(|(key, value)| within(Step::Key(key), value, &manifest[key])),
            Value::Array(items) => {
                items.iter().enumerate().find_map(|(index, item)| within(Step::Index(index), item, &manifest[index]))
            }
            _ => (manifest.is_null() && !result.is_null()).then_some(path),
        }
    }
    search(Path::default(), result, manifest).map(|path| path.to_string())
}
