//! Reads the objects of Flux and Argo CD, of which only a few members matter.

use serde_json::Value;

/// Reads the members of a value by their keys, joined with dots. What is missing reads as empty.
pub trait Fields {
    /// The member, or null.
    fn at(&self, keys: &str) -> &Value;

    /// The member, if it is a string.
    fn text(&self, keys: &str) -> &str {
        self.at(keys).as_str().unwrap_or_default()
    }

    /// The member, if it is a list.
    fn items(&self, keys: &str) -> &[Value] {
        self.at(keys).as_array().map_or(&[], Vec::as_slice)
    }

    /// The strings in the member, if it is a list.
    fn texts(&self, keys: &str) -> Vec<&str> {
        self.items(keys).iter().filter_map(Value::as_str).collect()
    }

    /// Whether the member is true.
    fn is_on(&self, keys: &str) -> bool {
        self.at(keys) == true
    }

    /// The first of some members that is a string and is not empty.
    fn first_text(&self, choices: &[&str]) -> &str {
        choices.iter().map(|keys| self.text(keys)).find(|text| !text.is_empty()).unwrap_or_default()
    }
}

impl Fields for Value {
    fn at(&self, keys: &str) -> &Value {
        keys.split('.').try_fold(self, |value, key| value.get(key)).unwrap_or(&Value::Null)
    }
}

/// Whether an object has a label or an annotation with which Flux is told not to do something.
pub fn is_disabled_in_flux(object: &Value, setting: &str) -> bool {
    let key = format!("kustomize.toolkit.fluxcd.io/{setting}");
    let states = |map: &&str| object.at(map).get(&key).and_then(Value::as_str).is_some_and(|value| value == "disabled");
    ["metadata.labels", "metadata.annotations"].iter().any(states)
}

/// Lays the members of one map over those of another, at every depth. A null changes nothing.
pub fn overlay(base: &mut Value, over: &Value) {
    match (base, over) {
        (_, Value::Null) => {}
        (Value::Object(members), Value::Object(others)) => {
            for (key, other) in others {
                overlay(members.entry(key).or_insert(Value::Null), other);
            }
        }
        (base, over) => *base = over.clone(),
    }
}

/// Whether Go takes a value for one that is not set: it is empty, false, or has only such members.
pub fn is_zero(value: &Value) -> bool {
    match value {
        Value::Object(members) => members.values().all(is_zero),
        Value::Array(items) => items.is_empty(),
        other => other.is_null() || other == false || other == "",
    }
}
