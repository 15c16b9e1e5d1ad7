//! The admission plug-in that lets a claim grow only where its storage class allows it.

use write_guard_value::json::Json;
use write_guard_value::quantity::Quantity;

pub(crate) const SIZE: &str = "spec.resources.requests.storage";

/// Why a claim may not grow, or why that is not known.
pub(crate) enum Hindrance<'a> {
    NoClass,
    NotAllowed(&'a str),
    /// The class is not among those given. Without a name, it is the cluster's default.
    UnknownClass(Option<&'a str>),
}

/// `is_stored` says that `old` has had its default class filled in. `class` finds one by name, or else the default one.
pub(crate) fn hindrance<'a>(
    old: Json<'a>,
    is_stored: bool,
    new: Json<'a>,
    class: impl FnOnce(Option<&str>) -> Option<Json<'a>>,
) -> Option<Hindrance<'a>> {
    if Quantity::of(new.at(SIZE))? <= Quantity::of(old.at(SIZE))? || old.at("status.phase").text() != "Bound" {
        return None;
    }
    let annotation = |object: Json<'a>, key| object.at("metadata.annotations").get(key).as_text();
    let name = annotation(old, "volume.beta.kubernetes.io/storage-class").or(old.at("spec.storageClassName").as_text());
    if name == Some("") || name.is_none() && is_stored {
        return Some(Hindrance::NoClass);
    }
    match class(name) {
        Some(class) if class.get("allowVolumeExpansion").is_true() => None,
        Some(class) => Some(Hindrance::NotAllowed(class.at("metadata.name").text())),
        None => Some(Hindrance::UnknownClass(name)),
    }
}
