//! Validates names, namespaces, labels and annotations.

use write_guard_server::formats::{
    DNS_1035_LABEL, DNS_LABEL, DNS_SUBDOMAIN, Format, completed, format, is_qualified_name,
};
use write_guard_server::metadata::ANNOTATION_BYTES;
use write_guard_server::shape::Shape;
use write_guard_server::validation::{Cause, Violation};
use write_guard_server::versions::Versions;
use write_guard_value::json::Json;
use write_guard_value::path::{Path, Step};

use super::need::{Need, check};

static PATH_SEGMENT: Format =
    format("", |name| !matches!(name, "." | "..") && !name.contains(['/', '%']), "free of '/' and '%'");
static ANNOTATION_KEY: Format = format(
    "",
    |key| is_qualified_name(key) || is_qualified_name(&key.to_lowercase()),
    "at most 63 letters, digits and inner '-', '_' or '.', after an optional prefix such as example.com/",
);

/// The kinds whose names only have to be valid in a URL, or have a format of their own that is not checked here.
#[rustfmt::skip]
const FREELY_NAMED: [&str; 13] = [
    "APIService", "CertificateSigningRequest", "ClusterRole", "ClusterRoleBinding", "ClusterTrustBundle", "CSIDriver",
    "Event", "IPAddress", "LeaseCandidate", "PodDisruptionBudget", "Role", "RoleBinding", "StorageVersion",
];

pub(super) fn of_name<'a>(kind: &str, object: Json<'a>, found: &mut Vec<Violation<'a>>) {
    let metadata = object.get("metadata");
    let format = match kind {
        "Namespace" | "Service" | "StatefulSet" => &DNS_LABEL,
        // A review is not stored, and needs no name.
        _ if kind.ends_with("Review") => return,
        _ if FREELY_NAMED.contains(&kind) => &PATH_SEGMENT,
        _ => &DNS_SUBDOMAIN,
    };
    let longest = match kind {
        "CronJob" => 52,
        // The name becomes a label's value.
        "Job" if !object.at("spec.manualSelector").is_true() => 63,
        _ => usize::MAX,
    };
    let too_long = || {
        let name = metadata.get("name");
        let demand = format!("at most {longest} characters long");
        (name.text().len() > longest).then(|| Violation::must_be(&Path::of("metadata.name"), name, demand))
    };
    let from_digit = || name_in(&DNS_1035_LABEL, metadata).filter(|_| kind == "Service");
    found.extend(
        name_in(format, metadata).or_else(too_long).or_else(|| Some(from_digit()?.only_in(Versions::until(35)))),
    );
}

pub(super) fn name_in<'a>(format: &Format, metadata: Json<'a>) -> Option<Violation<'a>> {
    match (metadata.get("name").text(), metadata.get("generateName").text()) {
        ("", "") => None,
        ("", prefix) => (!(format.holds)(&completed(prefix)))
            .then(|| Violation::must_be(&Path::of("metadata.generateName"), Json::Text(prefix), format.words)),
        (name, _) => Violation::unless_in(format, &Path::of("metadata.name"), name),
    }
}

/// Validates the labels and annotations of the metadata at `path`.
pub(super) fn of_labels_and_annotations<'a>(path: &Path<'a>, metadata: Json<'a>, found: &mut Vec<Violation<'a>>) {
    for (key, need) in [("labels", Need::Labels), ("annotations", Need::KeysIn(&ANNOTATION_KEY))] {
        if metadata.get(key).is_set() {
            check(need, &path.join(&[Step::Key(key)]), Shape::default(), metadata.get(key), found);
        }
    }
    let annotations = metadata.get("annotations");
    if annotations.members().iter().map(|(key, value)| key.len() + value.text().len()).sum::<usize>() > ANNOTATION_BYTES
    {
        let demand = "its keys and values must be at most 256 KiB together";
        found.push(Violation::new(Cause::Value, &path.join(&[Step::Key("annotations")]), annotations, demand));
    }
}

/// Validates the namespace of a namespaced object. The server clears that of a cluster-scoped one instead.
pub fn of_namespace(object: Json<'_>) -> Option<Violation<'_>> {
    let namespace = object.at("metadata.namespace").as_text().filter(|namespace| !namespace.is_empty())?;
    Violation::unless_in(&DNS_LABEL, &Path::of("metadata.namespace"), namespace)
}
