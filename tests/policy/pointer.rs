//! Edits by JSON Pointer.

use serde_json::{Value, json};

/// Sets the value at a JSON Pointer, making the maps on the way. `null` removes, and `-` appends.
pub fn set(root: &mut Value, pointer: &str, value: Value) {
    let (parent, key) = pointer.rsplit_once('/').unwrap();
    if root.pointer(parent).is_none_or(Value::is_null) {
        set(root, parent, if key == "-" { json!([]) } else { json!({}) });
    }
    let key = key.replace("~1", "/");
    match (root.pointer_mut(parent).unwrap(), value) {
        (Value::Array(items), value) if key == "-" => items.push(value),
        (Value::Array(items), Value::Null) => drop(items.remove(key.parse().unwrap())),
        (Value::Array(items), value) => items[key.parse::<usize>().unwrap()] = value,
        (parent, Value::Null) => drop(parent.as_object_mut().unwrap().remove(&key)),
        (parent, value) => parent[key] = value,
    }
}
