//! The CRDs that the command knows.

use std::collections::HashMap;

use serde_json::Value;
use write_guard_policy::json::Arena;
use write_guard_policy::{builtin, crd};

use crate::input::{Error, Object};

/// By group and kind. A CRD that is added later replaces an earlier one.
#[derive(Clone, Default)]
pub struct Catalog(HashMap<String, HashMap<String, Value>>);

impl Catalog {
    pub fn add(&mut self, crd: Value) {
        let [group, kind] = [&crd["spec"]["group"], &crd["spec"]["names"]["kind"]]
            .map(|name| name.as_str().unwrap_or_default().to_owned());
        self.0.entry(group).or_default().insert(kind, crd);
    }

    /// Adds the CRDs among `objects`, and gives an error for each that is malformed.
    pub fn add_from(&mut self, objects: &[Object]) -> Vec<Error> {
        let add = |object: &Object| {
            let (arena, value) = (Arena::default(), object.value());
            let cause = crd::check(arena.copy(&value)).map(|()| self.add(value)).err()?;
            Some(object.error(format!("CRD {}: {cause}", object.name)))
        };
        objects.iter().filter(|object| object.is_crd()).filter_map(add).collect()
    }

    pub fn of(&self, object: &Object) -> Option<&Value> {
        self.0.get(&object.group)?.get(&object.kind)
    }

    pub fn is_cluster_scoped(&self, object: &Object) -> bool {
        builtin::is_cluster_scoped(&object.group, &object.kind)
            || self.of(object).is_some_and(|crd| crd["spec"]["scope"] == "Cluster")
    }
}
