//! Reads `metadata.managedFields`: who owns what, and who is writing.

use std::collections::HashMap;

use write_guard_value::budget;
use write_guard_value::json::{Json, zip_members};
use write_guard_value::path::Step;
use write_guard_value::time::{Nanos, parse_timestamp};

use crate::write::Write;

/// One entry of `managedFields`: the fields that one manager owns through one operation and one endpoint.
#[derive(Clone, Copy)]
pub struct ManagedFieldsEntry<'a>(pub Json<'a>);

/// Yields the entries of an object's `managedFields`.
pub fn entries(object: Json<'_>) -> impl Iterator<Item = ManagedFieldsEntry<'_>> + Clone {
    object.at("metadata.managedFields").items().iter().copied().map(ManagedFieldsEntry)
}

impl<'a> ManagedFieldsEntry<'a> {
    /// The manager's name.
    pub fn manager(self) -> &'a str {
        self.0.get("manager").text()
    }

    /// The subresource that was written to, which is empty for the main endpoint.
    pub fn subresource(self) -> &'a str {
        self.0.get("subresource").text()
    }

    /// Whether a server-side apply made it, rather than a patch or a PUT.
    pub fn is_apply(self) -> bool {
        self.0.get("operation").text() == "Apply"
    }

    /// When the manager last changed a field.
    pub fn time(self) -> Option<Nanos> {
        parse_timestamp(self.0.get("time").text())
    }

    /// The fields that the manager owns, as `fieldsV1`.
    pub fn fields(self) -> Json<'a> {
        self.0.get("fieldsV1")
    }

    /// The values by which the server identifies an entry. They include the API version, except for an apply.
    pub fn identity(self) -> [&'a str; 4] {
        let operation = self.0.get("operation").text();
        budget::charge(1_000 + 20 * self.manager().len());
        [
            self.manager(),
            operation,
            self.subresource(),
            if operation == "Apply" { "" } else { self.0.get("apiVersion").text() },
        ]
    }

    /// Whether the entry lists this field. A step into a list matches any of its items.
    pub fn names(self, steps: &[Step<'_>]) -> bool {
        fn follow(fields: Json<'_>, steps: &[Step<'_>]) -> bool {
            match steps.split_first() {
                None => fields.is_set(),
                Some((Step::Key(key), rest)) => fields.is_set() && follow(fields.get(&["f:", key].concat()), rest),
                Some((_, rest)) => fields.members().iter().take(64).any(|&(_, item)| follow(item, rest)),
            }
        }
        follow(self.fields(), steps)
    }
}

/// Returns the field manager of a write: the one in the request's options, or else the one whose entry is new, has a
/// later time or has gained fields. A write that only removes fields, or that changes values within a second of the
/// manager's last write, leaves no such trace.
pub fn writer<'a>(write: &Write<'a>) -> Option<&'a str> {
    write.request.at("options.fieldManager").as_text().filter(|manager| !manager.is_empty()).or_else(|| {
        let stored: HashMap<_, _> = entries(write.old).map(|entry| (entry.identity(), entry)).collect();
        let has_written = |entry: &ManagedFieldsEntry<'a>| {
            let before = stored.get(&entry.identity());
            before.is_none_or(|before| entry.time() > before.time() || gained(before.fields(), entry.fields()))
        };
        // The main endpoint accepts `managedFields` as sent, so a stale copy can bring back other managers' old
        // entries. An entry older than the latest stored one is therefore not the writer's.
        let latest = write.subresource.is_empty().then(|| stored.values().map(|entry| entry.time()).max()).flatten();
        entries(write.new)
            .filter(|entry| entry.subresource() == write.subresource && Some(entry.time()) >= latest)
            .find(has_written)
            .map(ManagedFieldsEntry::manager)
    })
}

fn gained<'a>(old: Json<'a>, new: Json<'a>) -> bool {
    zip_members(old, new).any(|(_, old, new)| new.is_set() && (!old.is_set() || gained(old, new)))
}
