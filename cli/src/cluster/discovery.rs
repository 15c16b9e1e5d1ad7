//! Which resources a server serves.

use std::collections::{BTreeMap, BTreeSet};

use serde::Deserialize;
use serde_json::Value;
use write_guard_policy::internal::server::kinds::is_builtin_group;

use super::connect::{Failure, parse};
use super::reader::{Answer, Reader, Resource, Unread, api_path, each, escaped};
use crate::input::Object;

/// One entry of a discovery document.
#[derive(Deserialize)]
struct Entry {
    /// The plural, followed for a subresource by a slash and its name.
    name: String,
    kind: String,
    namespaced: bool,
    verbs: Option<Vec<String>>,
}

async fn document(reader: &Reader, path: &str) -> Answer<Value> {
    match reader.fetch(path, || format!("get {path}")).await? {
        Ok(Some(body)) => Ok(Ok(parse(&body)?)),
        other => Ok(other.map(|_| Value::Null)),
    }
}

async fn entries(reader: &Reader, group: &str, version: &str) -> Answer<Vec<Entry>> {
    let entries = |document: Value| Vec::deserialize(&document["resources"]).unwrap_or_default();
    Ok(document(reader, &api_path(group, version)).await?.map(entries))
}

/// A group's versions, the preferred one first.
fn versions(group: &Value) -> impl Iterator<Item = &str> {
    group["versions"].as_array().into_iter().flatten().filter_map(|version| version["version"].as_str())
}

impl Entry {
    fn resource(&self, group: &str, version: &str) -> Resource {
        Resource::new([group, version, &self.kind, &self.name], self.namespaced)
    }

    fn allows(&self, verb: &str) -> bool {
        !self.name.contains('/') && self.verbs.iter().flatten().any(|allowed| allowed == verb)
    }
}

/// The resources behind some objects' kinds.
pub struct Served(BTreeMap<[String; 3], Result<Option<Resource>, Unread>>);

impl Served {
    pub async fn discover<'o>(reader: &Reader, objects: impl Iterator<Item = &'o Object>) -> Result<Self, Failure> {
        let mut kinds: BTreeMap<(&str, &str), BTreeSet<&str>> = BTreeMap::new();
        for object in objects {
            kinds.entry((&object.group, &object.version)).or_default().insert(&object.kind);
        }
        let find = async |((group, version), kinds): ((&str, &str), BTreeSet<&str>)| {
            let served = served_for(reader, group, version, &kinds).await?;
            let resource = |kind| {
                served
                    .as_ref()
                    .map(|all| all.iter().find(|resource| resource.kind == kind).cloned())
                    .map_err(Unread::clone)
            };
            Ok(kinds
                .into_iter()
                .map(|kind| ([group, version, kind].map(String::from), resource(kind)))
                .collect::<Vec<_>>())
        };
        Ok(Self(each(kinds, find).await?.into_iter().flatten().collect()))
    }

    pub fn resources(&self) -> impl Iterator<Item = &Resource> {
        self.0.values().flatten().flatten()
    }

    /// `None` if the server does not serve the kind.
    pub fn of(&self, object: &Object) -> Result<Option<&Resource>, &Unread> {
        let key = [&object.group, &object.version, &object.kind].map(String::clone);
        self.0.get(&key).map_or(Ok(None), |found| found.as_ref().map(Option::as_ref))
    }
}

/// What a version serves; then, if a custom kind is not among that, what the group's other versions do. The deployment
/// may bring the new version with it, and the stored object is still its predecessor.
async fn served_for(reader: &Reader, group: &str, version: &str, kinds: &BTreeSet<&str>) -> Answer<Vec<Resource>> {
    let in_version = async |version: &str| -> Answer<Vec<Resource>> {
        let resources = |entries: Vec<Entry>| {
            entries.iter().filter(|entry| entry.allows("get")).map(|entry| entry.resource(group, version)).collect()
        };
        Ok(entries(reader, group, version).await?.map(resources))
    };
    let mut served = match in_version(version).await? {
        Ok(served) => served,
        unread => return Ok(unread),
    };
    if !is_builtin_group(group) && !kinds.iter().all(|kind| served.iter().any(|resource| resource.kind == *kind)) {
        let listing = document(reader, &format!("/apis/{}", escaped(group))).await?.unwrap_or_default();
        for other in versions(&listing).filter(|other| *other != version) {
            served.extend(in_version(other).await?.unwrap_or_default());
        }
    }
    Ok(Ok(served))
}

/// The resources in whose stored objects a rule can find something: those with a controller's status, and custom ones.
/// Each comes once, in its preferred version.
pub async fn worth_an_audit(reader: &Reader) -> Result<(Vec<Resource>, Vec<Unread>), Failure> {
    let (mut resources, mut unread) = (Vec::<Resource>::new(), Vec::new());
    let listing = document(reader, "/apis").await?.map_err(|why| unread.push(why)).unwrap_or_default();
    let groups = listing["groups"].as_array().into_iter().flatten();
    let named =
        groups.flat_map(|group| versions(group).map(|version| (group["name"].as_str().unwrap_or_default(), version)));
    let read = async |(group, version)| Ok((group, version, entries(reader, group, version).await?));
    for (group, version, entries) in each([("", "v1")].into_iter().chain(named), read).await? {
        let entries = entries.map_err(|why| unread.push(why)).unwrap_or_default();
        let has_status =
            |entry: &Entry| entries.iter().any(|other| other.name.strip_suffix("/status") == Some(&entry.name));
        // What cannot be updated, such as metrics, is computed rather than stored.
        for entry in entries.iter().filter(|entry| entry.allows("list") && entry.allows("update")) {
            let is_known = resources.iter().any(|known| known.group == group && known.plural == entry.name);
            if !is_known && (has_status(entry) || !is_builtin_group(group)) {
                resources.push(entry.resource(group, version));
            }
        }
    }
    Ok((resources, unread))
}
