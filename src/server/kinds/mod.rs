//! What the API server does with each built-in kind, beyond what its shape tells. The facts are in `table/`.

mod describe;
mod entry;
mod table;
mod transitions;

pub use entry::Kind;
pub(crate) use entry::{Cause, Endpoint, Field, Site, Unstored, When};
pub(crate) use table::{CUSTOM_WITH_STATUS, METADATA, STATUS_MAINTAINED_KEYS};
pub use table::{is_builtin_group, kinds};

use crate::server::shape;
use crate::server::write::Write;

/// The namespaces that every cluster has.
pub const SYSTEM_NAMESPACES: [&str; 4] = ["default", "kube-node-lease", "kube-public", "kube-system"];

/// The table's entry for a kind.
pub fn find(group: &str, name: &str) -> Option<&'static Kind> {
    kinds().find(|kind| kind.name == name && kind.group == group)
}

/// The entry for the object that is written to, if its kind is built in and has one.
pub fn of(write: &Write<'_>) -> Option<&'static Kind> {
    match write.subresource {
        "scale" => kinds().find(|kind| kind.scales_as == Some(write.resource) && kind.group == write.group),
        _ => find(write.group, write.kind),
    }
}

/// The kind of the object that is written to; empty for the `Scale` of a custom resource.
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
