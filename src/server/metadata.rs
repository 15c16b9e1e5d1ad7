//! What the server does with any object's metadata.

use crate::value::json::Json;

/// The members that the server keeps itself, whatever an update says.
pub const SERVER_METADATA: [&str; 8] = [
    "creationTimestamp",
    "deletionGracePeriodSeconds",
    "deletionTimestamp",
    "generation",
    "managedFields",
    "resourceVersion",
    "selfLink",
    "uid",
];

/// The members that people and controllers share.
pub const SECTIONS: [&str; 4] = ["labels", "annotations", "finalizers", "ownerReferences"];

/// The most bytes in all the keys and values of the annotations.
pub const ANNOTATION_BYTES: usize = 256 << 10;

/// The finalizers that exclude one another.
pub const DELETION_FINALIZERS: [&str; 2] = ["orphan", "foregroundDeletion"];

/// An object's version as the server reads it: a number, so that `"069"` is 69, and zero where it is absent.
/// `None` for a text that is no number.
pub fn resource_version(object: Json<'_>) -> Option<u64> {
    match object.get("metadata").get("resourceVersion").text() {
        "" => Some(0),
        text if text.starts_with('+') => None,
        text => text.parse().ok(),
    }
}
