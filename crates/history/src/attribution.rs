//! Works out from `managedFields` who has made a change. A watch shows nothing else of a writer.

use write_guard_server::ownership::{ManagedFieldsEntry, entries};
use write_guard_value::json::{Arena, Json};
use write_guard_value::path::{Path, Step};

use crate::changes::Change;
use crate::writer::is_own_manager;

/// Returns the manager that has changed `old` into `new`, if only one can have.
///
/// A manager takes over each field that it sets. One that only removes, or only reorders a list, leaves no trace.
pub fn manager<'a>(arena: &'a Arena, old: Json<'a>, new: Json<'a>, changes: &[Change<'a>]) -> Option<&'a str> {
    let owner_of = |change: &Change<'a>| {
        let owners = entries(new).filter(|entry| owns(arena, *entry, new, &change.path));
        only(owners.map(ManagedFieldsEntry::manager))
    };
    let has_written = |entry: &ManagedFieldsEntry<'a>| {
        entries(old)
            .find(|before| before.identity() == entry.identity())
            .is_none_or(|before| entry.time() > before.time())
    };
    let by_field = changes.iter().filter(|change| change.new.is_set()).take(8).find_map(owner_of);
    by_field.or_else(|| only(entries(new).filter(has_written).map(ManagedFieldsEntry::manager)))
}

/// Returns the manager that has last written an object, as far as times in whole seconds tell. Where one of Kubernetes'
/// own has written in the same second as another, it is the other.
pub fn latest_manager(object: Json<'_>) -> Option<&str> {
    let latest = entries(object).max_by_key(|entry| (entry.time(), !is_own_manager(entry.manager())));
    latest.map(ManagedFieldsEntry::manager)
}

/// Whether an entry holds the value at `path`, or an atomic value around it.
pub fn owns<'a>(arena: &'a Arena, entry: ManagedFieldsEntry<'a>, object: Json<'a>, path: &Path<'a>) -> bool {
    let (mut fields, mut value) = (entry.fields(), object);
    for (depth, step) in path.0.iter().enumerate() {
        // A claim to a map such as `annotations`, and to none of its keys, is only left over from its making.
        if fields.members().is_empty() {
            return depth > 1 && !path.is_under("metadata") || depth > 0 && value.is_list();
        }
        value = Path(vec![*step]).find(value);
        fields = match step {
            Step::Key(key) => fields.get(&format!("f:{key}")),
            Step::Index(_) => {
                let is_item = |name: &'a str| {
                    let keys = name.strip_prefix("k:").and_then(|keys| arena.read(keys).ok());
                    keys.is_some_and(|keys| keys.members().iter().all(|(key, wanted)| value.get(key) == *wanted))
                };
                fields.members().iter().find(|(name, _)| is_item(name)).map_or(Json::Null, |(_, fields)| *fields)
            }
            Step::Removed(_) | Step::Named(_) => Json::Null,
        };
        if !fields.is_set() {
            return false;
        }
    }
    // Several managers may each hold some items of a list, and none of them the list.
    fields.members().is_empty() || !value.is_list()
}

fn only<'a>(mut managers: impl Iterator<Item = &'a str>) -> Option<&'a str> {
    let first = managers.next()?;
    managers.all(|other| other == first).then_some(first)
}
