//! Reads `metadata.managedFields`: who owns what, and who is writing.

use crate::server::write::Write;
use crate::value::json::{Json, zip_members};
use crate::value::path::Step;
use crate::value::time::{Nanos, parse_timestamp};

/// One manager's claim, made by one operation through one endpoint.
#[derive(Clone, Copy)]
pub(crate) struct Entry<'a>(pub Json<'a>);

pub(crate) fn entries(object: Json<'_>) -> impl Iterator<Item = Entry<'_>> + Clone {
    object.at("metadata.managedFields").items().iter().copied().map(Entry)
}

impl<'a> Entry<'a> {
    pub fn manager(self) -> &'a str {
        self.0.get("manager").text()
    }

    pub fn subresource(self) -> &'a str {
        self.0.get("subresource").text()
    }

    pub fn time(self) -> Option<Nanos> {
        parse_timestamp(self.0.get("time").text())
    }

    pub fn fields(self) -> Json<'a> {
        self.0.get("fieldsV1")
    }

    /// What the server tells entries apart by. An applier has one entry for all API versions.
    pub fn identity(self) -> [&'a str; 4] {
        let operation = self.0.get("operation").text();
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
                Some((Step::Key(key), rest)) => {
                    let found =
                        fields.members().binary_search_by(|field| field.0.bytes().cmp("f:".bytes().chain(key.bytes())));
                    found.ok().and_then(|at| fields.members().get(at)).is_some_and(|field| follow(field.1, rest))
                }
                Some((_, rest)) => fields.members().iter().take(64).any(|item| follow(item.1, rest)),
            }
        }
        follow(self.fields(), steps)
    }
}

/// The manager behind a write: as given, or the one whose entry is new, newer or gained fields.
/// Within one second, and for a write that only removes, nothing tells.
pub(crate) fn writer<'a>(write: &Write<'a>) -> Option<&'a str> {
    write.request.at("options.fieldManager").as_text().filter(|manager| !manager.is_empty()).or_else(|| {
        let stored: std::collections::HashMap<_, _> =
            entries(write.old).map(|entry| (entry.identity(), entry)).collect();
        let has_written = |entry: &Entry<'a>| {
            let before = stored.get(&entry.identity());
            before.is_none_or(|before| entry.time() > before.time() || gained(before.fields(), entry.fields()))
        };
        entries(write.new)
            .filter(|entry| entry.subresource() == write.subresource)
            .find(has_written)
            .map(Entry::manager)
    })
}

fn gained<'a>(old: Json<'a>, new: Json<'a>) -> bool {
    zip_members(old, new).any(|(_, old, new)| new.is_set() && (!old.is_set() || gained(old, new)))
}
