//! The CRDs that the command knows.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use write_guard_policy::internal::server::{crd, kinds};
use write_guard_policy::internal::value::json::Arena;

use crate::input::{Error, Object};

#[derive(Clone)]
struct Entry {
    json: Arc<str>,
    is_cluster_scoped: bool,
}

impl Entry {
    /// With the group and kind that it defines.
    fn read(json: &str) -> Result<([String; 2], Self), String> {
        let arena = Arena::default();
        let crd = arena.read(json).map_err(|error| error.to_string())?;
        crd::check(crd).map_err(|error| error.to_string())?;
        let entry = Self { json: json.into(), is_cluster_scoped: crd.at("spec.scope").text() == "Cluster" };
        Ok((["spec.group", "spec.names.kind"].map(|name| crd.at(name).text().into()), entry))
    }
}

/// The CRDs of one kind. A repository may hold one for each environment.
#[derive(Clone, Default)]
struct Copies {
    /// For each folder and file, the last CRD that lies in it. The empty path has the last of all.
    by_place: HashMap<PathBuf, Entry>,
}

impl Copies {
    fn add(&mut self, entry: &Entry, file: &str) {
        let places = Path::new(file).ancestors().chain([Path::new("")]);
        self.by_place.extend(places.map(|place| (place.to_owned(), entry.clone())));
    }

    /// The one in the nearest folder counts, else the later.
    fn nearest(&self, file: &str) -> Option<&Entry> {
        Path::new(file).ancestors().chain([Path::new("")]).find_map(|place| self.by_place.get(place))
    }
}

/// By group and kind. The CRDs of a later call replace those of an earlier one.
#[derive(Clone, Default)]
pub struct Catalog(HashMap<String, HashMap<String, Copies>>);

impl Catalog {
    /// Adds a CRD, as JSON.
    pub fn add(&mut self, json: &str) -> Result<(), String> {
        let ([group, kind], entry) = Entry::read(json)?;
        let mut copies = Copies::default();
        copies.add(&entry, "");
        self.0.entry(group).or_default().insert(kind, copies);
        Ok(())
    }

    /// Adds the CRDs among `objects`, and gives an error for each that is malformed.
    pub fn add_from(&mut self, objects: &[Object]) -> Vec<Error> {
        self.add_deployed(objects, false)
    }

    /// Like [`Self::add_from`], for those that are deployed. Helm leaves a CRD in `crds/` as it is installed.
    pub fn add_deployed(&mut self, objects: &[Object], by_helm: bool) -> Vec<Error> {
        let (mut added, mut errors) = (HashMap::<_, Copies>::new(), Vec::new());
        for object in objects.iter().filter(|object| object.is_crd()) {
            let is_left = by_helm && object.is_from_crds_folder();
            match Entry::read(&object.json) {
                Ok(([group, kind], _)) if is_left && self.has(&group, &kind) => {}
                Ok((names, entry)) => added.entry(names).or_default().add(&entry, &object.source.name),
                Err(cause) => errors.push(object.error(format!("CRD {}: {cause}", object.name))),
            }
        }
        for ([group, kind], copies) in added {
            self.0.entry(group).or_default().insert(kind, copies);
        }
        errors
    }

    fn copies(&self, group: &str, kind: &str) -> Option<&Copies> {
        self.0.get(group)?.get(kind)
    }

    pub fn has(&self, group: &str, kind: &str) -> bool {
        self.copies(group, kind).is_some()
    }

    fn entry(&self, object: &Object) -> Option<&Entry> {
        self.copies(&object.group, &object.kind)?.nearest(&object.source.name)
    }

    /// The last CRD of each kind, as JSON.
    pub fn all(&self) -> impl Iterator<Item = &str> {
        self.0.values().flat_map(HashMap::values).filter_map(|copies| copies.nearest("")).map(|entry| &*entry.json)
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

/// The group, version and kind of each version that a CRD serves.
pub fn served_by(crd: &str) -> Vec<[String; 3]> {
    let arena = Arena::default();
    let spec = arena.skim(crd).map(|crd| crd.root.get("spec")).unwrap_or_default();
    let served = spec.get("versions").items().iter().filter(|version| version.get("served").is_true());
    served
        .map(|version| [spec.get("group"), version.get("name"), spec.at("names.kind")].map(|name| name.text().into()))
        .collect()
}
