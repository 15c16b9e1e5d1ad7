//! Which resources a server serves.

use std::collections::{BTreeMap, BTreeSet};

use hyper::StatusCode;
use serde::Deserialize;
use serde_json::Value;
use write_guard_server::kinds::is_builtin_group;

use super::connect::{Failure, parse, unexpected};
use super::reader::{Answer, Reader, Resource, Unread, api_path, each};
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

/// The server's groups, each with its versions.
async fn groups(reader: &Reader) -> Answer<&[Value]> {
    let read = async || match reader.fetch("/apis", || "get /apis".into()).await? {
        Ok(body) => {
            let listing: Value = body.map(|body| parse(&body)).transpose()?.unwrap_or_default();
            if listing["groups"].is_array() { Ok(Ok(listing)) } else { Err(unexpected("/apis")) }
        }
        Err(why) => Ok(Err(why)),
    };
    let listing = reader.groups.get_or_try_init(read).await?.as_ref().map_err(Unread::clone);
    Ok(listing.map(|listing| listing["groups"].as_array().map_or(&[][..], Vec::as_slice)))
}

async fn versions_of<'r>(reader: &'r Reader, group: &str) -> Answer<Vec<&'r str>> {
    Ok(groups(reader)
        .await?
        .map(|all| all.iter().filter(|listed| listed["name"] == group).flat_map(versions).collect()))
}

/// None if the server does not serve the version.
async fn entries(reader: &Reader, group: &str, version: &str) -> Answer<Vec<Entry>> {
    let path = api_path(group, version);
    match reader.fetch(&path, || format!("get {path}")).await {
        Ok(Ok(Some(body))) => {
            let document: Value = parse(&body)?;
            let listed = Option::<Vec<Entry>>::deserialize(&document["resources"])
                .ok()
                .filter(|_| document.get("resources").is_some());
            Ok(Ok(listed.ok_or_else(|| unexpected(&path))?.unwrap_or_default()))
        }
        // For a version that it does not know, the server's 404 is as bare as a gateway's. Its listing tells them apart.
        Err(failure @ Failure::Foreign(StatusCode::NOT_FOUND)) => match versions_of(reader, group).await? {
            Ok(listed) if listed.contains(&version) || (group, version) == ("", "v1") => Err(failure),
            listed => Ok(listed.map(|_| Vec::new())),
        },
        other => Ok(other?.map(|_| Vec::new())),
    }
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
        let others = match versions_of(reader, group).await? {
            Ok(others) => others,
            Err(why) => return Ok(Err(why)),
        };
        for other in others.into_iter().filter(|other| *other != version) {
            match in_version(other).await? {
                Ok(more) => served.extend(more),
                unread => return Ok(unread),
            }
        }
    }
    Ok(Ok(served))
}

/// The resource behind one kind in one version.
pub async fn resource(reader: &Reader, group: &str, version: &str, kind: &str) -> Answer<Option<Resource>> {
    let find = |entries: Vec<Entry>| {
        entries
            .iter()
            .find(|entry| entry.kind == kind && entry.allows("get"))
            .map(|entry| entry.resource(group, version))
    };
    Ok(entries(reader, group, version).await?.map(find))
}

/// The entries of every version of every group, the preferred versions first, and why some were not read.
async fn everything(reader: &Reader) -> Result<(Vec<(&str, &str, Vec<Entry>)>, Vec<Unread>), Failure> {
    let groups = groups(reader).await?.map_err(|why| Failure::Connection(why.cause))?.iter();
    let named =
        groups.flat_map(|group| versions(group).map(|version| (group["name"].as_str().unwrap_or_default(), version)));
    let read = async |(group, version)| Ok((group, version, entries(reader, group, version).await?));
    let (mut all, mut unread) = (Vec::new(), Vec::new());
    for (group, version, entries) in each([("", "v1")].into_iter().chain(named), read).await? {
        all.push((group, version, entries.map_err(|why| unread.push(why)).unwrap_or_default()));
    }
    Ok((all, unread))
}

/// Each group, version and kind that is served.
pub async fn kinds(reader: &Reader) -> Result<(Vec<[String; 3]>, Vec<Unread>), Failure> {
    let (all, unread) = everything(reader).await?;
    let kinds = all.iter().flat_map(|(group, version, entries)| {
        entries.iter().map(|entry| [*group, *version, &entry.kind].map(String::from))
    });
    Ok((kinds.collect(), unread))
}

/// The resources in whose stored objects a rule can find something: those with a controller's status, and custom ones.
/// Each comes once, in its preferred version.
pub async fn worth_an_audit(reader: &Reader) -> Result<(Vec<Resource>, Vec<Unread>), Failure> {
    let ((all, unread), mut resources) = (everything(reader).await?, Vec::<Resource>::new());
    for (group, version, entries) in all {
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
