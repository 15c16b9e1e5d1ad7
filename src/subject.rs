//! The object and the writer that a report is about.

use write_guard_server::origin::Origin;
use write_guard_server::write::{Operation, Write};
use write_guard_value::json::Json;

/// What the settings' `match` looks at, to decide which locks and overrides apply.
#[derive(Clone, Copy)]
pub struct Subject<'a> {
    /// Where the write comes from.
    pub origin: Origin,
    /// The API group, which is empty for the core group.
    pub group: &'a str,
    /// The kind that is written to. It is empty if it could not be found out, and may then be any kind.
    pub kind: &'a str,
    /// The object's namespace, if it has one.
    pub namespace: &'a str,
    /// The object's name.
    pub name: &'a str,
    /// The object whose labels count: the stored one, or on a create the new one. It is `Null` if it is not known.
    pub labelled: Json<'a>,
    /// The AdmissionRequest, which names the writer. A forecast has none.
    pub(crate) request: Json<'a>,
    /// Whether the server skips its check that the writer has seen the stored object.
    pub(crate) is_unconditional: bool,
}

impl<'a> Subject<'a> {
    /// The subject of a write. `kind` differs from the write's own for a Scale or a Binding.
    pub fn of_write(write: &Write<'a>, kind: &'a str) -> Self {
        let Write { origin, group, namespace, name, request, .. } = *write;
        let labelled = match write.operation {
            _ if write.is_indirect() => Json::Null,
            Operation::Create | Operation::Audit => write.new,
            _ => write.old,
        };
        // A request for a Namespace has that namespace, and a forecast follows suit.
        let namespace = if namespace.is_empty() && kind == "Namespace" && group.is_empty() { name } else { namespace };
        Self { origin, group, kind, namespace, name, labelled, request, is_unconditional: write.is_unconditional() }
    }

    /// The subject of a report that is about no object, such as one about a file or about a whole run of the command.
    pub fn without_object(origin: Origin) -> Self {
        let (labelled, request) = (Json::Null, Json::Null);
        Self { origin, group: "", kind: "", namespace: "", name: "", labelled, request, is_unconditional: false }
    }

    pub(crate) fn user(&self) -> &'a str {
        self.request.at("userInfo.username").text()
    }

    pub(crate) fn user_groups(&self) -> impl Iterator<Item = &'a str> {
        self.request.at("userInfo.groups").items().iter().map(|group| group.text())
    }
}
