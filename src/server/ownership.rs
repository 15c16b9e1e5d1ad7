//! Reads `metadata.managedFields`: who owns what, and who is writing.

use crate::server::write::Write;
use crate::value::json::{Json, zip_members};
use crate::value::path::Step;
use crate::value::time::{Nanos, parse_timestamp};

/// One manager's claim, made by one operation through one endpoint.
#[derive(Clone, Copy)]
pub struct Entry<'a>(pub Json<'a>);

/// An object's `managedFields`.
pub fn entries(object: Json<'_>) -> impl Iterator<Item = Entry<'_>> + Clone {
    object.at("metadata.managedFields").items().iter().copied().map(Entry)
}

impl<'a> Entry<'a> {
    /// The manager's name.
    pub fn manager(self) -> &'a str {
        self.0.get("manager").text()
    }

    /// Empty for the main endpoint.
    pub fn subresource(self) -> &'a str {
        self.0.get("subresource").text()
    }

    /// Whether a server-side apply made it, rather than a patch or a PUT.
    pub fn is_apply(self) -> bool {
        self.0.get("operation").text() == "Apply"
    }

    /// When it last changed a field.
    pub fn time(self) -> Option<Nanos> {
        parse_timestamp(self.0.get("time").text())
    }

    /// What it owns, as `fieldsV1`.
    pub fn fields(self) -> Json<'a> {
        self.0.get("fieldsV1")
    }

    /// What the server tells entries apart by. An applier has one entry for all API versions.
    pub fn identity(self) -> [&'a str; 4] {
        let operation = self.0.get("operation").text();
        crate::value::budget::charge(1_000 + 20 * self.manager().len());
        [
            self.manager(),
            operation,
            self.subresource(),
            if operation == "Apply" { "" } else { self.0.get("apiVersion").text() },
        ]
    }

    /// Whether it names this very field. Any item of a list will do.
    pub fn names(self, steps: &[Step<'_>]) -> bool {
        fn follow(fields: Json<'_>, steps: &[Step<'_>]) -> bool {
            match steps.split_first() {
                None => fields.is_set(),
                Some((Step::Key(key), rest)) => fields.is_set() && follow(fields.get(&["f:", key].concat()), rest),
                Some((_, rest)) => fields.members().iter().take(64).any(|item| follow(item.1, rest)),
            }
        }
        follow(self.fields(), steps)
    }
}

/// The manager behind a write: as given, or the one whose entry is new, newer or gained fields.
/// Within one second, and for a write that only removes, nothing tells.
pub fn writer<'a>(write: &Write<'a>) -> Option<&'a str> {
    write.request.at("options.fieldManager").as_text().filter(|manager| !manager.is_empty()).or_else(|| {
        let stored: std::collections::HashMap<_, _> =
            entries(write.old).map(|entry| (entry.identity(), entry)).collect();
        let has_written = |entry: &Entry<'a>| {
            let before = stored.get(&entry.identity());
            before.is_none_or(|before| entry.time() > before.time() || gained(before.fields(), entry.fields()))
        };
        // The main endpoint takes `managedFields` as they are sent, so a stale copy brings back others' old entries.
        let latest = write.subresource.is_empty().then(|| stored.values().map(|entry| entry.time()).max()).flatten();
        entries(write.new)
            .filter(|entry| entry.subresource() == write.subresource && Some(entry.time()) >= latest)
            .find(has_written)
            .map(Entry::manager)
    })
}

fn gained<'a>(old: Json<'a>, new: Json<'a>) -> bool {
    zip_members(old, new).any(|(_, old, new)| new.is_set() && (!old.is_set() || gained(old, new)))
}
