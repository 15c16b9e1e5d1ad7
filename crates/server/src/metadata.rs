//! What the server does with any object's metadata.

use write_guard_value::json::Json;

/// The old annotation that names a pod's seccomp profile.
pub const SECCOMP_OF_POD: &str = "seccomp.security.alpha.kubernetes.io/pod";
/// Starts the old annotation that names a container's seccomp profile. The container's name follows.
pub const SECCOMP_PREFIX: &str = "container.seccomp.security.alpha.kubernetes.io/";
/// Starts the old annotation that names a container's AppArmor profile. The container's name follows.
pub const APP_ARMOR_PREFIX: &str = "container.apparmor.security.beta.kubernetes.io/";

/// The members of `metadata` that the server maintains itself, whatever an update says.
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

/// The members of `metadata` that both people and controllers write.
pub const SECTIONS: [&str; 4] = ["labels", "annotations", "finalizers", "ownerReferences"];

/// The limit on the total size of an object's annotations, keys and values together.
pub const ANNOTATION_BYTES: usize = 256 << 10;

/// The finalizers that exclude one another.
pub const DELETION_FINALIZERS: [&str; 2] = ["orphan", "foregroundDeletion"];

/// Reads an object's `resourceVersion` as a number, as the server does: `"069"` is 69, and an absent one is zero.
/// Returns `None` if it is not a number.
pub(crate) fn resource_version(object: Json<'_>) -> Option<u64> {
    match object.get("metadata").get("resourceVersion").text() {
        "" => Some(0),
        text if text.starts_with('+') => None,
        text => text.parse().ok(),
    }
}
