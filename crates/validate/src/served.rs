//! Decides whether the server serves a kind under an `apiVersion`, and what it serves instead.

use write_guard_server::kinds;
use write_guard_server::shape::{Resource, resources, versions_of};
use write_guard_server::versions::Versions;
use write_guard_server::write::Write;
use write_guard_value::json::Json;
use write_guard_value::text::nearest;

/// Why the server has no endpoint for an object.
pub enum Unserved {
    /// It serves the kind under this `apiVersion` instead.
    Elsewhere(String),
    /// It serves this alpha or beta version only if that is turned on. The value is a stable `apiVersion`, if there is
    /// one.
    OffByDefault(Option<String>),
    /// Only these releases have the kind.
    InOtherReleases(Versions),
    /// The kind was removed from Kubernetes. The value describes its replacement.
    Retired(&'static str),
    /// There is no such kind, but there is one with this similar name.
    Misspelt(&'static str),
    /// The CRD serves no version at all.
    Nowhere,
    /// No supported release has such a kind.
    Unknown,
}

const RETIRED: [(&str, &str); 4] = [
    ("AuditSink", "an audit webhook in the API server's own flags"),
    ("PodPreset", "a mutating admission policy or webhook"),
    ("PodSchedulingContext", "structured parameters in a ResourceClaim"),
    ("PodSecurityPolicy", "Pod Security admission or a policy engine"),
];

fn is_stable(version: &str) -> bool {
    !version.contains("alpha") && !version.contains("beta")
}

fn api_version(resource: &Resource) -> String {
    kinds::api_version(resource.group, resource.version)
}

/// The built-in kind that is written, if any of `releases` has it in that version.
pub fn resource(write: &Write<'_>, releases: Versions) -> Option<&'static Resource> {
    versions_of(write.group, write.kind)
        .find(|resource| resource.version == write.version && resource.releases.meet(releases))
}

/// Checks a kind in a built-in API group. Returns `None` if any of `releases` serves it by default.
pub fn of_built_in(group: &str, version: &str, kind: &str, releases: Versions) -> Option<Unserved> {
    let is_it = |resource: &Resource| resource.version == version && resource.releases.meet(releases);
    if is_stable(version) && versions_of(group, kind).any(is_it) {
        return None;
    }
    let of_kind = resources().filter(|resource| resource.kind == kind);
    let available = of_kind.clone().filter(|resource| resource.releases.meet(releases));
    let successor = || {
        let rank = |resource: &&Resource| (is_stable(resource.version), resource.group == group, resource.version);
        available.clone().max_by_key(rank)
    };
    if available.clone().any(|resource| (resource.group, resource.version) == (group, version)) {
        let stable = || successor().filter(|successor| is_stable(successor.version)).map(api_version);
        return Some(Unserved::OffByDefault(stable()));
    }
    let same_elsewhere = of_kind.clone().find(|resource| (resource.group, resource.version) == (group, version));
    let neighbours = resources().filter(|resource| resource.group == group).map(|resource| resource.kind);
    Some(match successor() {
        Some(successor) if is_stable(successor.version) || same_elsewhere.is_none() => {
            Unserved::Elsewhere(api_version(successor))
        }
        _ => (same_elsewhere.or(of_kind.clone().next()).map(|resource| Unserved::InOtherReleases(resource.releases)))
            .or_else(|| {
                RETIRED.iter().find(|(name, _)| *name == kind).map(|(_, replacement)| Unserved::Retired(replacement))
            })
            .or_else(|| nearest(kind.trim(), neighbours, 1).map(|(_, known)| Unserved::Misspelt(known)))
            .unwrap_or(Unserved::Unknown),
    })
}

/// Checks a version of a custom kind. Returns `None` if the CRD serves it.
pub fn of_custom(crd: Json<'_>, version: &str) -> Option<Unserved> {
    let served = crd.at("spec.versions").items().iter().filter(|version| version.get("served").is_true());
    if served.clone().any(|served| served.get("name").text() == version) {
        return None;
    }
    let best = served.max_by_key(|version| (!version.get("deprecated").is_true(), version.get("storage").is_true()));
    let api_version = |best: &Json<'_>| format!("{}/{}", crd.at("spec.group").text(), best.get("name").text());
    Some(best.map_or(Unserved::Nowhere, |best| Unserved::Elsewhere(api_version(best))))
}
