//! The CRDs that the command knows.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use write_guard_policy::internal::server::apply::tool::is_in_crds_folder;
use write_guard_policy::internal::server::{crd, kinds};
use write_guard_policy::internal::value::json::Arena;

use crate::input::{Error, Object};

#[derive(Clone)]
struct Entry {
    json: Arc<str>,
    is_cluster_scoped: bool,
    file: PathBuf,
}

impl Entry {
    /// With the group and kind that it defines.
    fn read(json: &str, file: &str) -> Result<([String; 2], Self), String> {
        let arena = Arena::default();
        let crd = arena.read(json).map_err(|error| error.to_string())?;
        crd::check(crd).map_err(|error| error.to_string())?;
        let entry =
            Self { json: json.into(), is_cluster_scoped: crd.at("spec.scope").text() == "Cluster", file: file.into() };
        Ok((["spec.group", "spec.names.kind"].map(|name| crd.at(name).text().into()), entry))
    }
}

/// By group and kind. The CRDs of a later call replace those of an earlier one.
#[derive(Clone, Default)]
pub struct Catalog(HashMap<String, HashMap<String, Vec<Entry>>>);

impl Catalog {
    /// Adds a CRD, as JSON.
    pub fn add(&mut self, json: &str) -> Result<(), String> {
        let ([group, kind], entry) = Entry::read(json, "")?;
        self.0.entry(group).or_default().insert(kind, vec![entry]);
        Ok(())
    }

    /// Adds the CRDs among `objects`, and gives an error for each that is malformed.
    pub fn add_from(&mut self, objects: &[Object]) -> Vec<Error> {
        self.add_deployed(objects, false)
    }

    /// Like [`Self::add_from`], for those that are deployed. Helm leaves a CRD in `crds/` as it is installed.
    pub fn add_deployed(&mut self, objects: &[Object], by_helm: bool) -> Vec<Error> {
        let (mut added, mut errors) = (HashMap::<_, Vec<_>>::new(), Vec::new());
        for object in objects.iter().filter(|object| object.is_crd()) {
            let is_left = by_helm && object.helm_source.as_deref().is_some_and(is_in_crds_folder);
            match Entry::read(&object.json, &object.source.name) {
                Ok(([group, kind], _)) if is_left && self.entries(&group, &kind).is_some() => {}
                Ok((names, entry)) => added.entry(names).or_default().push(entry),
                Err(cause) => errors.push(object.error(format!("CRD {}: {cause}", object.name))),
            }
        }
        for ([group, kind], entries) in added {
            self.0.entry(group).or_default().insert(kind, entries);
        }
        errors
    }

    fn entries(&self, group: &str, kind: &str) -> Option<&Vec<Entry>> {
        self.0.get(group)?.get(kind)
    }

    /// A repository may hold a CRD once for each environment. The one in the nearest folder counts, else the later.
    fn entry(&self, object: &Object) -> Option<&Entry> {
        let shared_steps =
            |entry: &&Entry| entry.file.iter().zip(Path::new(&object.source.name)).take_while(|(a, b)| a == b).count();
        self.entries(&object.group, &object.kind)?.iter().max_by_key(shared_steps)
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
