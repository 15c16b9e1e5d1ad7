//! What the API server does with each built-in kind, beyond what its shape tells. The facts are in `table/`.

mod describe;
mod kind;
mod table;
mod transitions;

use crate::shape;
use crate::write::Write;

pub use kind::{Cause, Endpoint, Field, Kind, Site, Unstored, When};
pub use table::{CUSTOM_WITH_STATUS, METADATA, STATUS_MAINTAINED_KEYS, is_builtin_group, kinds};

/// The namespaces that every cluster has.
pub const SYSTEM_NAMESPACES: [&str; 4] = ["default", "kube-node-lease", "kube-public", "kube-system"];

/// Joins an API group and a version, as in an object's `apiVersion`. The core group has the empty name.
pub fn api_version(group: &str, version: &str) -> String {
    if group.is_empty() { version.into() } else { format!("{group}/{version}") }
}

/// Looks up a kind in the table.
pub fn find(group: &str, name: &str) -> Option<&'static Kind> {
    kinds().find(|kind| kind.name == name && kind.group == group)
}

/// Looks up the kind of the object that is written to. A write to `/scale` finds the kind that is scaled.
pub fn of(write: &Write<'_>) -> Option<&'static Kind> {
    match write.subresource {
        "scale" => kinds().find(|kind| kind.scales_as == Some(write.resource) && kind.group == write.group),
        _ => find(write.group, write.kind),
    }
}

/// Returns the name of the kind that is written to. It is empty for the `Scale` of a custom resource.
pub fn target_kind<'a>(write: &Write<'a>) -> &'a str {
    match write.subresource {
        "scale" => of(write).map_or("", |kind| kind.name),
        _ if write.is_binding() => "Pod",
        _ => write.kind,
    }
}

/// Whether this is a built-in kind that lives in no namespace.
pub fn is_cluster_scoped(group: &str, kind: &str) -> bool {
    shape::versions_of(group, kind).any(|resource| !resource.is_namespaced)
}

/// Whether this group has only token and access reviews, which are POSTed but store nothing.
pub fn is_review_group(group: &str) -> bool {
    matches!(group, "authentication.k8s.io" | "authorization.k8s.io")
}

/// Whether this subresource opens a connection, so that a request to it writes nothing whatever its method.
pub fn is_connection(subresource: &str) -> bool {
    matches!(subresource, "exec" | "attach" | "portforward" | "proxy")
}
