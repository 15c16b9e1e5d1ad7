//! Validates names, namespaces, labels, annotations and finalizers.

use write_guard_server::formats::{DNS_1035_LABEL, DNS_LABEL, DNS_SUBDOMAIN, Format, completed};
use write_guard_server::metadata::ANNOTATION_BYTES;
use write_guard_server::shape::Resource;
use write_guard_server::validation::Violation;
use write_guard_server::versions::Versions;
use write_guard_value::json::Json;
use write_guard_value::path::Path;

use super::need::Need;
use super::site::Site;
use super::syntax::addresses::CANONICAL_ADDRESS;
use super::syntax::names::{FINALIZER, PATH_SEGMENT, QUALIFIED_IN_ANY_CASE, generated_from};

/// The kinds whose names only have to be valid in a URL, or have a format of their own that their group checks.
#[rustfmt::skip]
const FREELY_NAMED: [&str; 10] = [
    "APIService", "CertificateSigningRequest", "ClusterRole", "ClusterRoleBinding", "ClusterTrustBundle",
    "LeaseCandidate", "PodDisruptionBudget", "Role", "RoleBinding", "StorageVersion",
];

/// The groups whose kinds take a finalizer without a prefix.
const LAX_GROUPS: [&str; 5] = [
    "admissionregistration.k8s.io",
    "apiextensions.k8s.io",
    "apiregistration.k8s.io",
    "coordination.k8s.io",
    "node.k8s.io",
];

/// Validates the metadata of a whole object of a built-in kind.
pub(super) fn of_object(site: &mut Site<'_, '_>, resource: &Resource) {
    // A review is not stored, and needs no name.
    if resource.kind.ends_with("Review") {
        return;
    }
    of_name(site, resource);
    let is_lax = LAX_GROUPS.contains(&resource.group)
        || matches!((resource.group, resource.kind), ("", "Event") | (_, "CSIDriver" | "PodDisruptionBudget"));
    site.within("metadata", &mut |metadata| {
        of_labels_and_annotations(metadata);
        if !is_lax {
            metadata.need("finalizers", Need::In(&FINALIZER));
        }
    });
}

fn of_name(site: &mut Site<'_, '_>, resource: &Resource) {
    let (kind, metadata) = (resource.kind, site.get("metadata"));
    let format = match kind {
        "Namespace" | "Service" | "StatefulSet" => &DNS_LABEL,

        "IPAddress" => &CANONICAL_ADDRESS,
        "Event" if resource.group.is_empty() => &PATH_SEGMENT,
        _ if FREELY_NAMED.contains(&kind) => &PATH_SEGMENT,
        _ => &DNS_SUBDOMAIN,
    };
    site.found.extend(name_in(format, metadata));
    match kind {
        // Its controller adds 11 characters for the name of a Job.
        "CronJob" => {
            site.within("metadata", &mut |metadata| metadata.need("name", Need::Longest(52)));
            if site.lacks("metadata.name") {
                site.within("metadata", &mut |metadata| metadata.need("generateName", Need::Longest(52 - 5)));
            }
        }
        // The name becomes a label's value.
        "Job" if !site.is_true("spec.manualSelector") => {
            site.within("metadata", &mut |metadata| metadata.need("name", Need::Longest(63)));
        }
        "Service" => {
            site.found.extend(name_in(&DNS_1035_LABEL, metadata).map(|found| found.only_in(Versions::until(35))))
        }
        _ => {}
    }
}

pub(super) fn name_in<'a>(format: &Format, metadata: Json<'a>) -> Option<Violation<'a>> {
    let (name, prefix) = (metadata.get("name").text(), metadata.get("generateName").text());
    // The server checks the prefix itself, and then the name that it makes of it.
    let makes_name = || !name.is_empty() || (format.holds)(&generated_from(prefix));
    let is_valid = || prefix.is_empty() || (format.holds)(&completed(prefix)) && makes_name();
    let of_prefix = || {
        (!is_valid()).then(|| Violation::must_be(&Path::of("metadata.generateName"), Json::Text(prefix), format.words))
    };
    Violation::unless_in(format, &Path::of("metadata.name"), name).filter(|_| !name.is_empty()).or_else(of_prefix)
}

/// Validates the labels and annotations of the metadata that is the site.
pub(super) fn of_labels_and_annotations(metadata: &mut Site<'_, '_>) {
    metadata.need("labels", Need::Labels);
    metadata.need("annotations", Need::KeysIn(&QUALIFIED_IN_ANY_CASE));
    let sizes = metadata.get("annotations").members().iter().map(|(key, value)| key.len() + value.text().len());
    if sizes.sum::<usize>() > ANNOTATION_BYTES {
        metadata
            .refuse("annotations", "its keys and values must be at most 256 KiB together")
            .advising("Move the largest into a ConfigMap.");
    }
}

/// Validates the namespace of a namespaced object. The server clears that of a cluster-scoped one instead.
pub fn of_namespace(object: Json<'_>) -> Option<Violation<'_>> {
    let namespace = object.at("metadata.namespace").as_text().filter(|namespace| !namespace.is_empty())?;
    Violation::unless_in(&DNS_LABEL, &Path::of("metadata.namespace"), namespace)
}
