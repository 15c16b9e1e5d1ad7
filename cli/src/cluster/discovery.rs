//! Finds out which resources a server serves.
//!
//! Each version of a group is asked for on its own. kube's `Discovery` fails as a whole if one aggregated API is down.

use std::collections::{BTreeMap, BTreeSet};

use hyper::StatusCode;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::{APIGroup, APIResource};
use kube::Client;
use kube::core::GroupVersion;
use kube::discovery::{Scope, verbs};
use write_guard_server::kinds::is_builtin_group;

use super::connect::{Failure, unexpected};
use super::reader::{Answer, ReadFailure, Reader, each};
use super::resource::{Resource, escaped};
use crate::input::Object;

/// Returns the server's groups, without the core group. Each has its preferred version first.
async fn groups(reader: &Reader) -> Answer<&[APIGroup]> {
    let fetch = async || match reader.fetch("", "get /apis", Client::list_api_groups).await? {
        Ok(Some(list)) if !list.groups.is_empty() => Ok(Ok(list.groups)),
        // Every API server has groups, but any JSON object passes for a list without them.
        Ok(_) => Err(unexpected("/apis")),
        Err(failure) => Ok(Err(failure)),
    };
    let groups = reader.discovery.groups.get_or_try_init(fetch).await?;
    Ok(groups.as_deref().map_err(ReadFailure::clone))
}

async fn versions_of<'r>(reader: &'r Reader, group: &str) -> Answer<Vec<&'r str>> {
    let versions = |groups: &'r [APIGroup]| {
        let listed = groups.iter().filter(|listed| listed.name == group).flat_map(|listed| &listed.versions);
        listed.map(|listed| listed.version.as_str()).collect()
    };
    Ok(groups(reader).await?.map(versions))
}

/// What one version of a group serves. It is empty if the server does not have the version.
struct ServedVersion {
    id: GroupVersion,
    /// These include subresources, with names such as `pods/status`.
    listed: Vec<APIResource>,
}

impl ServedVersion {
    async fn read(reader: &Reader, group: &str, version: &str) -> Answer<Self> {
        let id = GroupVersion::gv(group, version);
        let cached = reader.discovery.resources.lock().await.get(&id).cloned();
        let listed = match cached {
            Some(listed) => listed,
            None => {
                let listed = fetch_resources(reader, group, version).await?;
                reader.discovery.resources.lock().await.insert(id.clone(), listed.clone());
                listed
            }
        };
        Ok(listed.map(|listed| Self { id, listed }))
    }

    /// Returns the resources, without subresources, that allow all of these verbs.
    fn resources_that_allow(&self, verbs: &[&str]) -> impl Iterator<Item = Resource> {
        let is_wanted = move |listed: &&APIResource| {
            !listed.name.contains('/') && verbs.iter().all(|verb| listed.verbs.iter().any(|allowed| allowed == verb))
        };
        self.listed.iter().filter(is_wanted).map(|listed| {
            let scope = if listed.namespaced { Scope::Namespaced } else { Scope::Cluster };
            Resource::new([&self.id.group, &self.id.version, &listed.kind, &listed.name], scope)
        })
    }

    fn has_status(&self, resource: &Resource) -> bool {
        self.listed.iter().any(|listed| listed.name.strip_suffix("/status") == Some(&resource.plural))
    }
}

async fn fetch_resources(reader: &Reader, group: &str, version: &str) -> Answer<Vec<APIResource>> {
    let api_version = GroupVersion::gv(&escaped(group), &escaped(version)).api_version();
    let path = if group.is_empty() { format!("/api/{api_version}") } else { format!("/apis/{api_version}") };
    let request = async |client: &Client| {
        if group.is_empty() {
            client.list_core_api_resources(&api_version).await
        } else {
            client.list_api_group_resources(&api_version).await
        }
    };
    match reader.fetch(group, &format!("get {path}"), request).await {
        // Any JSON object passes for an empty list, but a real one names its version.
        Ok(Ok(Some(list))) if list.resources.is_empty() && list.group_version.is_empty() => Err(unexpected(&path)),
        Ok(Ok(Some(list))) => Ok(Ok(list.resources)),
        Ok(Ok(None)) => Ok(Ok(Vec::new())),
        Ok(Err(failure)) => Ok(Err(failure)),
        // The server's 404 for an unknown version looks like a gateway's. Only its list of groups tells them apart.
        Err(failure @ Failure::Foreign(StatusCode::NOT_FOUND)) => match versions_of(reader, group).await? {
            Ok(versions) if versions.contains(&version) || api_version == "v1" => Err(failure),
            Ok(_) => Ok(Ok(Vec::new())),
            Err(failure) => Ok(Err(failure)),
        },
        Err(failure) => Err(failure),
    }
}

/// The resource of each group, version and kind among some objects.
pub struct Served(BTreeMap<[String; 3], Result<Option<Resource>, ReadFailure>>);

impl Served {
    pub async fn discover<'o>(reader: &Reader, objects: impl Iterator<Item = &'o Object>) -> Result<Self, Failure> {
        let mut wanted: BTreeMap<(&str, &str), BTreeSet<&str>> = BTreeMap::new();
        for object in objects {
            wanted.entry((&object.group, &object.version)).or_default().insert(&object.kind);
        }
        let read =
            async |((group, version), kinds): (&(&str, &str), _)| candidates(reader, group, version, kinds).await;
        let answers = each(&wanted, read).await?;
        let mut served = BTreeMap::new();
        for (((group, version), kinds), answer) in wanted.into_iter().zip(answers) {
            for kind in kinds {
                let resource = match &answer {
                    Ok(resources) => Ok(resources.iter().find(|resource| resource.kind == kind).cloned()),
                    Err(failure) => Err(failure.clone()),
                };
                served.insert([group, version, kind].map(String::from), resource);
            }
        }
        Ok(Self(served))
    }

    pub fn resources(&self) -> impl Iterator<Item = &Resource> {
        self.0.values().flatten().flatten()
    }

    /// Returns an object's resource, or `None` if the server does not serve its kind.
    pub fn of(&self, object: &Object) -> Result<Option<&Resource>, &ReadFailure> {
        let key = [&object.group, &object.version, &object.kind].map(String::clone);
        self.0.get(&key).map_or(Ok(None), |found| found.as_ref().map(Option::as_ref))
    }
}

/// Returns the resources among which to look for some kinds, beginning with those of the given version.
///
/// If that version lacks a custom kind, the group's other versions follow. The deployment may bring the new version
/// with it, and its objects are then stored under an old one.
async fn candidates(reader: &Reader, group: &str, version: &str, kinds: &BTreeSet<&str>) -> Answer<Vec<Resource>> {
    let mut resources = match readable_resources(reader, group, version).await? {
        Ok(resources) => resources,
        Err(failure) => return Ok(Err(failure)),
    };
    let has_every_kind = kinds.iter().all(|kind| resources.iter().any(|resource| resource.kind == *kind));
    if has_every_kind || is_builtin_group(group) {
        return Ok(Ok(resources));
    }
    let versions = match versions_of(reader, group).await? {
        Ok(versions) => versions,
        Err(failure) => return Ok(Err(failure)),
    };
    for other in versions.into_iter().filter(|other| *other != version) {
        match readable_resources(reader, group, other).await? {
            Ok(more) => resources.extend(more),
            Err(failure) => return Ok(Err(failure)),
        }
    }
    Ok(Ok(resources))
}

async fn readable_resources(reader: &Reader, group: &str, version: &str) -> Answer<Vec<Resource>> {
    let served = ServedVersion::read(reader, group, version).await?;
    Ok(served.map(|served| served.resources_that_allow(&[verbs::GET]).collect()))
}

/// Returns the resource of one kind in one version, or `None` if the server does not serve it.
pub async fn resource(reader: &Reader, group: &str, version: &str, kind: &str) -> Answer<Option<Resource>> {
    let resources = readable_resources(reader, group, version).await?;
    Ok(resources.map(|resources| resources.into_iter().find(|resource| resource.kind == kind)))
}

/// Reads every version of every group, each group's preferred version first. Also returns why some could not be read.
async fn all_versions(reader: &Reader) -> Result<(Vec<ServedVersion>, Vec<ReadFailure>), Failure> {
    let groups = groups(reader).await?.map_err(|failure| Failure::Connection(failure.cause))?;
    let mut wanted = vec![("", "v1")];
    for group in groups {
        wanted.extend(group.versions.iter().map(|listed| (group.name.as_str(), listed.version.as_str())));
    }
    let (mut versions, mut failures) = (Vec::new(), Vec::new());
    for answer in each(wanted, async |(group, version)| ServedVersion::read(reader, group, version).await).await? {
        match answer {
            Ok(served) => versions.push(served),
            Err(failure) => failures.push(failure),
        }
    }
    Ok((versions, failures))
}

/// Returns each group, version and kind that is served.
pub async fn kinds(reader: &Reader) -> Result<(Vec<[String; 3]>, Vec<ReadFailure>), Failure> {
    let (versions, failures) = all_versions(reader).await?;
    let mut kinds = Vec::new();
    for ServedVersion { id, listed } in versions {
        kinds.extend(listed.into_iter().map(|listed| [id.group.clone(), id.version.clone(), listed.kind]));
    }
    Ok((kinds, failures))
}

/// Returns the resources in whose stored objects a rule can find something: custom ones, and those with a status.
/// Each comes once, in its preferred version.
pub async fn worth_an_audit(reader: &Reader) -> Result<(Vec<Resource>, Vec<ReadFailure>), Failure> {
    // What cannot be updated, such as metrics, is computed and not stored.
    each_once(reader, verbs::UPDATE, |served, resource| {
        served.has_status(resource) || !is_builtin_group(&resource.group)
    })
    .await
}

/// Returns each resource that can be listed and watched, in its preferred version.
pub async fn watchable(reader: &Reader) -> Result<(Vec<Resource>, Vec<ReadFailure>), Failure> {
    each_once(reader, verbs::WATCH, |_, _| true).await
}

/// Returns the wanted resources among those that allow a list and another verb, each in its preferred version.
async fn each_once(
    reader: &Reader,
    verb: &str,
    is_wanted: impl Fn(&ServedVersion, &Resource) -> bool,
) -> Result<(Vec<Resource>, Vec<ReadFailure>), Failure> {
    let (versions, failures) = all_versions(reader).await?;
    let mut resources: Vec<Resource> = Vec::new();
    for served in versions {
        for resource in served.resources_that_allow(&[verbs::LIST, verb]) {
            let is_known =
                resources.iter().any(|known| known.group == resource.group && known.plural == resource.plural);
            if !is_known && is_wanted(&served, &resource) {
                resources.push(resource);
            }
        }
    }
    Ok((resources, failures))
}
