//! The CRDs that are known, from files, the settings and the cluster.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use write_guard_server::{crd, kinds};
use write_guard_value::json::Arena;

use crate::appliers::tool::Applier;
use crate::object::Object;

#[derive(Clone)]
struct Crd {
    json: Arc<str>,
    is_cluster_scoped: bool,
}

impl Crd {
    /// Parses and checks a CRD. Returns the group and the kind that it defines, and the CRD.
    fn read(json: &str) -> Result<([String; 2], Self), String> {
        let arena = Arena::default();
        let root = arena.read(json).map_err(|error| error.to_string())?;
        crd::check(root).map_err(|error| error.to_string())?;
        let names = ["spec.group", "spec.names.kind"].map(|name| root.at(name).text().into());
        Ok((names, Self { json: json.into(), is_cluster_scoped: root.at("spec.scope").text() == "Cluster" }))
    }
}

/// The CRDs of one kind. A repository may hold one for each environment.
#[derive(Clone, Default)]
struct Copies {
    /// Maps each file and folder to the last CRD that was read from it. The empty path maps to the last CRD of all.
    by_place: HashMap<PathBuf, Crd>,
}

impl Copies {
    fn add(&mut self, crd: &Crd, file: &str) {
        let places = Path::new(file).ancestors().chain([Path::new("")]);
        self.by_place.extend(places.map(|place| (place.to_owned(), crd.clone())));
    }

    /// Returns the CRD that shares the longest path with `file`. Among several, the last one read wins.
    fn nearest(&self, file: &str) -> Option<&Crd> {
        Path::new(file).ancestors().chain([Path::new("")]).find_map(|place| self.by_place.get(place))
    }
}

/// The known CRDs, by group and kind. A CRD that is added later replaces those that its kind had before.
#[derive(Clone, Default)]
pub struct Catalog(HashMap<String, HashMap<String, Copies>>);

impl Catalog {
    /// Adds a CRD, as JSON.
    pub fn add(&mut self, json: &str) -> Result<(), String> {
        let ([group, kind], crd) = Crd::read(json)?;
        let mut copies = Copies::default();
        copies.add(&crd, "");
        self.0.entry(group).or_default().insert(kind, copies);
        Ok(())
    }

    /// Adds the CRDs among some objects. Returns the index of each that is malformed, with the cause.
    pub fn add_from<'o>(&mut self, objects: impl IntoIterator<Item = &'o Object>) -> Vec<(usize, String)> {
        self.add_deployed(objects, None)
    }

    /// Like [`Self::add_from`], for objects that a tool deploys. Helm never upgrades an installed CRD from `crds/`.
    /// Flux's may, so its CRDs are added, and a deployment sets aside those that its HelmRelease does not upgrade.
    pub fn add_deployed<'o>(
        &mut self,
        objects: impl IntoIterator<Item = &'o Object>,
        applier: Option<Applier>,
    ) -> Vec<(usize, String)> {
        let mut added = HashMap::<_, Copies>::new();
        let mut malformed = Vec::new();
        for (index, object) in objects.into_iter().enumerate().filter(|(_, object)| object.is_crd()) {
            let is_never_upgraded =
                matches!(applier, Some(Applier::Helm3 | Applier::Helm4)) && object.is_from_crds_folder();
            match Crd::read(&object.json) {
                Ok(([group, kind], _)) if is_never_upgraded && self.has(&group, &kind) => {}
                Ok((names, crd)) => added.entry(names).or_default().add(&crd, &object.file),
                Err(cause) => malformed.push((index, cause)),
            }
        }
        for ([group, kind], copies) in added {
            self.0.entry(group).or_default().insert(kind, copies);
        }
        malformed
    }

    /// These CRDs, with those of another catalog in place of any for the same kinds.
    pub fn with(&self, other: &Self) -> Self {
        let mut both = self.clone();
        for (group, kinds) in &other.0 {
            both.0.entry(group.clone()).or_default().extend(kinds.clone());
        }
        both
    }

    fn copies(&self, group: &str, kind: &str) -> Option<&Copies> {
        self.0.get(group)?.get(kind)
    }

    pub(crate) fn has(&self, group: &str, kind: &str) -> bool {
        self.copies(group, kind).is_some()
    }

    fn crd_of(&self, object: &Object) -> Option<&Crd> {
        self.copies(&object.group, &object.kind)?.nearest(&object.file)
    }

    /// The last CRD of each kind, as JSON.
    pub(crate) fn all(&self) -> impl Iterator<Item = &str> {
        self.0.values().flat_map(HashMap::values).filter_map(|copies| copies.nearest("")).map(|crd| &*crd.json)
    }

    /// The object's CRD, as JSON.
    pub(crate) fn of(&self, object: &Object) -> Option<&str> {
        self.crd_of(object).map(|crd| &*crd.json)
    }

    pub(crate) fn is_cluster_scoped(&self, object: &Object) -> bool {
        kinds::is_cluster_scoped(&object.group, &object.kind)
            || self.crd_of(object).is_some_and(|crd| crd.is_cluster_scoped)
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
