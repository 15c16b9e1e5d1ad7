//! Models the admission plug-in that lets a PersistentVolumeClaim grow only if its StorageClass allows expansion.

use write_guard_value::json::Json;
use write_guard_value::quantity::Quantity;

use super::plan::Side;

pub(crate) const SIZE: &str = "spec.resources.requests.storage";

/// Why a claim may not grow, or why that is not known.
pub(crate) enum Obstacle<'a> {
    NoClass,
    NotAllowed(&'a str),
    /// The StorageClass is not in the input. `None` stands for the cluster's default class.
    UnknownClass(Option<&'a str>),
}

pub(crate) fn grows(old: Json<'_>, new: Json<'_>) -> bool {
    Quantity::of(old.at(SIZE)).zip(Quantity::of(new.at(SIZE))).is_some_and(|(old, new)| new > old)
}

/// Returns what keeps the claim from growing from `old` to `new`, if it grows.
///
/// `old` is the stored form of `old_side`. `class` finds a StorageClass by its name, or the default one for `None`.
pub(crate) fn obstacle<'a>(
    old_side: Side<'a>,
    old: Json<'a>,
    new: Json<'a>,
    class: impl FnOnce(Option<&str>) -> Option<Json<'a>>,
) -> Option<Obstacle<'a>> {
    if !grows(old, new) || old.at("status.phase").text() != "Bound" {
        return None;
    }
    let annotation = |object: Json<'a>, key| object.at("metadata.annotations").get(key).as_text();
    let name = annotation(old, "volume.beta.kubernetes.io/storage-class").or(old.at("spec.storageClassName").as_text());
    // A claim that was read from a cluster would name the default class, if it had one.
    if name == Some("") || name.is_none() && old_side.is_stored {
        return Some(Obstacle::NoClass);
    }
    match class(name) {
        Some(class) if class.get("allowVolumeExpansion").is_true() => None,
        Some(class) => Some(Obstacle::NotAllowed(class.at("metadata.name").text())),
        None => Some(Obstacle::UnknownClass(name)),
    }
}
