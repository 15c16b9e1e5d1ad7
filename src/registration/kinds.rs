//! The kinds that a lock names, whether built in or custom, with what a registration must know of each.

use write_guard_server::conversion::{Conversion, storage_version};
use write_guard_server::crd::Definition;
use write_guard_server::kinds::{self, Endpoint};
use write_guard_server::shape::{self, Shape};
use write_guard_server::versions::Versions;
use write_guard_value::glob::has_wildcard;
use write_guard_value::json::Json;
use write_guard_value::path::Path;
use write_guard_value::pattern::Pattern;
use write_guard_value::text::nearest;

use crate::locks::lock::{Lock, LockedPath};
use crate::locks::misses;

pub struct KnownKind<'a> {
    pub group: &'a str,
    pub name: &'a str,
    pub plural: &'a str,
    pub is_custom: bool,
    pub versions: Vec<Version<'a>>,
    /// The storage version, if a webhook converts between the versions.
    converted_to: Option<&'a str>,
}

pub struct Version<'a> {
    pub name: &'a str,
    pub shape: Shape<'a>,
    /// The endpoints that discard part of a write.
    endpoints: &'static [Endpoint],
    /// The field behind `/scale`, if there is that subresource.
    scaled_field: Option<Path<'a>>,
}

/// Lists the built-in kinds of these releases, and the kinds of these CRDs. Of two CRDs for a kind, the later counts.
pub fn all<'a>(releases: Versions, crds: &[Json<'a>]) -> Vec<KnownKind<'a>> {
    let mut known: Vec<KnownKind<'a>> = Vec::new();
    for resource in shape::resources().filter(|resource| resource.releases.meet(releases)) {
        let (group, name, tabled) = (resource.group, resource.kind, kinds::find(resource.group, resource.kind));
        let version = Version {
            name: resource.version,
            shape: resource.shape(),
            endpoints: tabled.map_or(&[], |kind| kind.endpoints),
            scaled_field: tabled.and_then(|kind| kind.scales_as).map(|_| Path::of("spec.replicas")),
        };
        match known.last_mut().filter(|last| (last.group, last.name) == (group, name)) {
            Some(last) => last.versions.push(version),
            None => {
                let (plural, versions) = (resource.plural, vec![version]);
                known.push(KnownKind { group, name, plural, is_custom: false, versions, converted_to: None });
            }
        }
    }
    for custom in crds.iter().copied().map(of_crd) {
        known.retain(|kind| (kind.group, kind.name) != (custom.group, custom.name));
        known.push(custom);
    }
    known
}

fn of_crd(crd: Json<'_>) -> KnownKind<'_> {
    let spec = crd.get("spec");
    let served = spec.get("versions").items().iter().filter(|version| version.get("served").is_true());
    let versions = served.filter_map(|version| Definition::new(crd, version.get("name").text())).map(|found| Version {
        name: found.version(),
        shape: if found.prunes() { found.shape() } else { Shape::of_any_kind() },
        endpoints: if found.has_status() { kinds::CUSTOM_WITH_STATUS.endpoints } else { &[] },
        scaled_field: found.replicas_path().map(Path::of),
    });
    KnownKind {
        group: spec.get("group").text(),
        name: spec.at("names.kind").text(),
        plural: spec.at("names.plural").text(),
        is_custom: true,
        versions: versions.collect(),
        converted_to: (Conversion::of(crd) == Conversion::Webhook).then(|| storage_version(spec)),
    }
}

/// Whether a lock is also for kinds that it does not name.
pub fn is_open(lock: &Lock<'_>) -> bool {
    lock.scope.kinds.is_empty() || lock.scope.kinds.iter().any(|kind| has_wildcard(kind))
}

/// Finds the known kinds that a lock is for. Unlike the policy, this refuses a lock of which any part names nothing,
/// because the writes that would show the slip would never reach the module.
pub fn of_lock<'k, 'a>(lock: &Lock<'a>, known: &'k [KnownKind<'a>]) -> Result<Vec<&'k KnownKind<'a>>, String> {
    if let Some((written, meant)) =
        lock.scope.api_groups.iter().find_map(|group| Some((group, misses::of_group(group)?)))
    {
        return Err(format!("{written:?} is no API group. Did you mean {meant:?}?"));
    }
    let found: Vec<_> = known.iter().filter(|kind| lock.scope.is_for(kind.group, kind.name)).collect();
    if is_open(lock) {
        return Ok(found);
    }
    if let Some(written) = lock.scope.kinds.iter().find(|name| found.iter().all(|kind| kind.name != **name)) {
        let names = || known.iter().map(|kind| kind.name);
        let near =
            names().find(|name| misses::respells(written, name)).or(nearest(written, names(), 2).map(|near| near.1));
        let meant = known.iter().find(|kind| Some(kind.name) == near);
        let hint = meant.map(|kind| format!(" Did you mean {} in the group {:?}?", kind.name, kind.group));
        return Err(format!(
            "the kind {written:?} is not known.{} For a custom kind, give its CRD with --crds or --cluster.",
            hint.unwrap_or_default()
        ));
    }
    let shapes = || found.iter().flat_map(|kind| &kind.versions).map(|version| version.shape);
    match lock.paths.iter().find_map(|path| Some((path, misses::of_path(path, shapes())?))) {
        Some((path, miss)) => Err(format!("{} is no field that a write can change. {}", path.text, miss.remedy(path))),
        None => Ok(found),
    }
}

impl<'a> KnownKind<'a> {
    /// Whether some version has the path. A lock for several kinds may have other paths for each.
    fn has(&self, path: &LockedPath<'_>) -> bool {
        misses::of_path(path, self.versions.iter().map(|version| version.shape)).is_none()
    }

    /// Those of a lock's paths that the kind has.
    pub fn own_patterns<'l>(&self, lock: &'l Lock<'a>) -> Vec<&'l Pattern<'a>> {
        lock.paths.iter().filter(|path| self.has(path)).map(|path| &path.pattern).collect()
    }

    /// The subresources that may store a change to one of these patterns. The main endpoint has the empty name.
    pub fn endpoints_storing(&self, patterns: &[&Pattern<'_>]) -> Vec<&'static str> {
        let stores = |endpoint: &Endpoint| patterns.iter().any(|pattern| endpoint.may_store(pattern));
        let of_version = |version: &Version<'a>| {
            let endpoints = version.endpoints;
            // An endpoint that is in the table only for some releases stores everything in the others.
            let has_open_main = !endpoints.iter().any(|main| main.name.is_empty() && main.versions == Versions::ALL);
            let storing = endpoints.iter().filter(|endpoint| stores(endpoint)).map(|endpoint| endpoint.name);
            storing.chain(has_open_main.then_some("")).collect::<Vec<_>>()
        };
        self.versions.iter().flat_map(of_version).collect()
    }

    /// Whether `/scale` can change what a lock covers.
    pub fn scales_into(&self, lock: &Lock<'_>) -> bool {
        let mut fields = self.versions.iter().filter_map(|version| version.scaled_field.as_ref());
        fields.any(|field| lock.patterns().any(|pattern| pattern.overlaps(field)))
    }
}

/// The API version in which to register a kind for one of these locks, or `*` for all of them.
///
/// The module cannot follow a conversion webhook, but the API server converts each write to the version that is
/// registered.
pub fn version_to_register<'a>(kind: &KnownKind<'a>, lock: &Lock<'a>, locks: &[Lock<'a>]) -> Result<&'a str, String> {
    let reads_content = |lock: &&Lock<'a>| {
        lock.when.is_some() || lock.patterns().any(|pattern| !pattern.leading_keys().is_under("metadata"))
    };
    let binding =
        locks.iter().filter(|lock| !is_open(lock) && lock.scope.is_for(kind.group, kind.name)).filter(reads_content);
    let Some(storage) = kind.converted_to.filter(|_| kind.versions.len() > 1 && binding.clone().next().is_some())
    else {
        return Ok("*");
    };
    if is_open(lock) {
        return Err(format!(
            "it is for any kind, and another lock needs {} in one version. Give each its own file.",
            kind.name
        ));
    }
    let paths = binding.flat_map(|lock| &lock.paths).filter(|path| kind.has(path));
    let has_all = |version: &&Version<'a>| paths.clone().all(|path| misses::of_path(path, [version.shape]).is_none());
    let chosen = kind.versions.iter().filter(has_all).max_by_key(|version| version.name == storage);
    chosen.map(|version| version.name).ok_or_else(|| {
        format!("no version of {} has all of its locked paths. Write them as one version has them.", kind.name)
    })
}
