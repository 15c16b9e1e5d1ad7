//! Which fields the applier set last time, and which others hold, in the form of `fieldsV1`.

use serde_json::{Map, Value};
use write_guard_policy::text::LAST_APPLIED;

use super::Shape;

const CLIENT_SIDE_APPLY: &str = "kubectl-client-side-apply";

pub struct Owned {
    pub mine: Value,
    pub others: Vec<Value>,
}

pub fn of_manifest(manifest: &Value, shape: Shape<'_>) -> Owned {
    let mut mine = fields(manifest, shape, "");
    if let Some(metadata) = mine.get_mut("f:metadata") {
        super::remove(metadata, "f:namespace");
    }
    Owned { mine, others: Vec::new() }
}

/// `None` where the object does not tell.
pub fn of_stored(stored: &Value, field_manager: Option<&str>, shape: Shape<'_>) -> Option<Owned> {
    let entries = stored["metadata"]["managedFields"].as_array().map_or(&[][..], Vec::as_slice);
    let is_mine = |entry: &Value| {
        let is_main_apply = entry["operation"] == "Apply" && entry["subresource"].as_str().is_none_or(str::is_empty);
        is_main_apply && field_manager.is_none_or(|manager| entry["manager"] == manager)
    };
    let others = |is_mine: &dyn Fn(&Value) -> bool| {
        entries.iter().filter(|entry| !is_mine(entry)).map(|entry| entry["fieldsV1"].clone()).collect()
    };
    let last_applied = || {
        let manifest = serde_json::from_str(stored["metadata"]["annotations"][LAST_APPLIED].as_str()?).ok()?;
        Some(Owned { others: others(&|entry| entry["manager"] == CLIENT_SIDE_APPLY), ..of_manifest(&manifest, shape) })
    };
    let nothing = || Owned { mine: Value::Null, others: Vec::new() };
    match (entries.iter().filter(|entry| is_mine(entry)).collect::<Vec<_>>().as_slice(), field_manager) {
        ([entry], _) => Some(Owned { mine: entry["fieldsV1"].clone(), others: others(&is_mine) }),
        (_, None) => last_applied(),
        _ if entries.is_empty() => last_applied(),
        // kubectl takes over the fields of its own client-side applies.
        (_, Some("kubectl" | CLIENT_SIDE_APPLY)) => last_applied().or_else(|| Some(nothing())),
        (_, Some(_)) => Some(nothing()),
    }
}

fn fields(value: &Value, shape: Shape<'_>, name: &str) -> Value {
    let members: Map<_, _> = match value {
        Value::Object(members) if !shape.is_atomic_map(name) => members
            .iter()
            .map(|(key, value)| (format!("f:{key}"), fields(value, shape.member(name, key), key)))
            .collect(),
        Value::Array(items) => (shape.identity(name, items.first()).iter())
            .flat_map(|identity| items.iter().map(|item| (identity.of(item), fields(item, shape.items(), name))))
            .collect(),
        _ => Map::new(),
    };
    members.into()
}
