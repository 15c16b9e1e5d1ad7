//! The CRDs that the command knows.

use std::collections::HashMap;
use std::sync::Arc;

use write_guard_policy::internal::server::apply::tool::is_in_crds_folder;
use write_guard_policy::internal::server::{crd, kinds};
use write_guard_policy::internal::value::json::Arena;

use crate::input::{Error, Object};

#[derive(Clone)]
struct Entry {
    json: Arc<str>,
    is_cluster_scoped: bool,
}

/// By group and kind. A CRD that is added later replaces an earlier one.
#[derive(Clone, Default)]
pub struct Catalog(HashMap<String, HashMap<String, Entry>>);

impl Catalog {
    /// Adds a CRD, as JSON.
    pub fn add(&mut self, json: &str) -> Result<(), String> {
        self.insert(json, true)
    }

    fn insert(&mut self, json: &str, replaces: bool) -> Result<(), String> {
        let arena = Arena::default();
        let crd = arena.read(json).map_err(|error| error.to_string())?;
        crd::check(crd).map_err(|error| error.to_string())?;
        let kinds = self.0.entry(crd.at("spec.group").text().into()).or_default();
        let kind = crd.at("spec.names.kind").text();
        if replaces || !kinds.contains_key(kind) {
            kinds.insert(
                kind.into(),
                Entry { json: json.into(), is_cluster_scoped: crd.at("spec.scope").text() == "Cluster" },
            );
        }
        Ok(())
    }

    /// Adds the CRDs among `objects`, and gives an error for each that is malformed.
    pub fn add_from(&mut self, objects: &[Object]) -> Vec<Error> {
        self.add_deployed(objects, false)
    }

    /// Like [`Self::add_from`], for those that are deployed. Helm leaves a CRD in `crds/` as it is installed.
    pub fn add_deployed(&mut self, objects: &[Object], by_helm: bool) -> Vec<Error> {
        let add = |object: &Object| {
            let is_left = by_helm && object.helm_source.as_deref().is_some_and(is_in_crds_folder);
            let cause = self.insert(&object.json, !is_left).err()?;
            Some(object.error(format!("CRD {}: {cause}", object.name)))
        };
        objects.iter().filter(|object| object.is_crd()).filter_map(add).collect()
    }

    fn entry(&self, object: &Object) -> Option<&Entry> {
        self.0.get(&object.group)?.get(&object.kind)
    }

    /// The object's CRD, as JSON.
    pub fn of(&self, object: &Object) -> Option<&str> {
        self.entry(object).map(|entry| &*entry.json)
    }

    pub fn is_cluster_scoped(&self, object: &Object) -> bool {
        kinds::is_cluster_scoped(&object.group, &object.kind)
            || self.entry(object).is_some_and(|entry| entry.is_cluster_scoped)
    }
}
