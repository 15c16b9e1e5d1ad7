//! What a status write takes from an object's metadata, and how to put it back.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashSet};

use write_guard_server::metadata::{ANNOTATION_BYTES, DELETION_FINALIZERS, SECTIONS};
use write_guard_server::ownership::{ManagedFieldsEntry, entries};
use write_guard_value::budget;
use write_guard_value::json::{Arena, Json, zip_members};
use write_guard_value::pairing::pair_items_by;
use write_guard_value::path::{Path, Step};

/// The cost of sorting one key among many and looking it up there. The bytes that are compared are charged apart.
const UNITS_PER_KEY: usize = 1_500;

/// A label, annotation, finalizer or owner reference that a write adds, changes or removes.
#[derive(Clone, Copy)]
pub(crate) struct Edit<'a> {
    pub section: &'static str,
    /// The key, the finalizer, or the owner's uid.
    pub id: &'a str,
    pub old: Json<'a>,
    pub new: Json<'a>,
    /// The name under which `managedFields` lists it.
    member: &'a str,
}

fn is_list(section: &str) -> bool {
    matches!(section, "finalizers" | "ownerReferences")
}

fn item_id(item: Json<'_>) -> &str {
    item.as_text().unwrap_or_else(|| item.get("uid").text())
}

/// A section of an object's metadata, as a map from each id to its value.
fn by_id<'a>(arena: &'a Arena, section: &str, object: Json<'a>) -> Json<'a> {
    let value = object.get("metadata").get(section);
    if is_list(section) { arena.map(value.items().iter().map(|item| (item_id(*item), *item))) } else { value }
}

/// The members of a section that the write does not leave as they are stored.
pub(crate) fn edits<'a>(arena: &'a Arena, section: &'static str, old: Json<'a>, new: Json<'a>) -> Vec<Edit<'a>> {
    if old.get("metadata").get(section).is_plainly_equal(new.get("metadata").get(section)) {
        return Vec::new();
    }
    let edit = |(id, old, new)| {
        let member = match section {
            "finalizers" => format!("v:{}", Json::Text(id)),
            "ownerReferences" => format!("k:{{\"uid\":{}}}", Json::Text(id)),
            _ => ["f:", id].concat(),
        };
        Edit { section, id, old, new, member: arena.text(&member) }
    };
    let pairs = zip_members(by_id(arena, section, old), by_id(arena, section, new));
    pairs.filter(|(id, old, new)| old != new && budget::charge(UNITS_PER_KEY + 200 * id.len())).map(edit).collect()
}

fn field_name(section: &str) -> &'static str {
    let names = ["f:labels", "f:annotations", "f:finalizers", "f:ownerReferences"];
    names.into_iter().find(|name| name.ends_with(section)).unwrap_or_default()
}

fn claims<'a>(entry: ManagedFieldsEntry<'a>, section: &str) -> Json<'a> {
    entry.fields().get("f:metadata").get(field_name(section))
}

impl<'a> Edit<'a> {
    pub fn path(&self) -> Path<'a> {
        let name = self.old.get("name").as_text().or(self.new.get("name").as_text()).unwrap_or(self.id);
        let last = if is_list(self.section) { Step::Named(name) } else { Step::Key(self.id) };
        Path(vec![Step::Key("metadata"), Step::Key(self.section), last])
    }

    /// How many bytes the edit adds to the annotations, as the server counts them.
    fn growth(&self) -> i64 {
        let bytes = |value: Json<'_>| value.as_text().map_or(0, |text| (self.id.len() + text.len()) as i64);
        bytes(self.new) - bytes(self.old)
    }
}

/// Who owns each member of one section of the stored object.
pub(crate) struct Owners<'a>(Vec<(&'a str, ManagedFieldsEntry<'a>)>);

impl<'a> Owners<'a> {
    pub fn new(stored: Json<'a>, section: &str) -> Self {
        let claimed = |entry| claims(entry, section).members().iter().map(move |member| (member.0, entry));
        let mut owners: Vec<_> = entries(stored).flat_map(claimed).collect();
        if budget::charge(owners.iter().map(|(member, _)| UNITS_PER_KEY + 100 * member.len()).sum()) {
            owners.sort_by_key(|(member, _)| *member);
        }
        Self(owners)
    }

    pub fn of(&self, edit: &Edit<'a>) -> impl Iterator<Item = ManagedFieldsEntry<'a>> {
        let (member, first) = (edit.member, self.0.partition_point(|(claimed, _)| *claimed < edit.member));
        self.0.iter().skip(first).take_while(move |(claimed, _)| *claimed == member).map(|(_, owner)| *owner)
    }
}

/// Finds the `kept` edits that the server would refuse beside the stored values that `undone` brings back. All the
/// edits are in one section. The stored object is valid, so undoing these as well is always enough.
pub(crate) fn displaced<'a>(sent: Json<'a>, undone: &[Edit<'a>], mut kept: Vec<Edit<'a>>) -> Vec<Edit<'a>> {
    let is_controller = |owner: Json<'_>| owner.get("controller").is_true();
    let is_deletion = |finalizer: Json<'_>| DELETION_FINALIZERS.contains(&finalizer.text());
    let mut only_one_may_be = |is_such: &dyn Fn(Json<'a>) -> bool| {
        let comes_back = undone.iter().any(|edit| is_such(edit.old));
        kept.retain(|edit| comes_back && is_such(edit.new));
    };
    match undone.first().map(|edit| edit.section) {
        Some("ownerReferences") => only_one_may_be(&is_controller),
        Some("finalizers") => only_one_may_be(&is_deletion),
        Some("annotations") => {
            let sizes =
                sent.at("metadata.annotations").members().iter().map(|(key, value)| key.len() + value.text().len());
            let total = sizes.sum::<usize>() as i64 - undone.iter().map(Edit::growth).sum::<i64>();
            let mut excess = total - ANNOTATION_BYTES as i64;
            kept.sort_by_cached_key(|edit| Reverse(edit.growth()));
            kept.retain(|edit| {
                let must_go = excess > 0 && edit.growth() > 0;
                excess -= edit.growth().max(0);
                must_go
            });
        }
        _ => kept.clear(),
    }
    kept
}

/// Undoes the edits in `new`, and gives each value back to its owner in `managedFields`. With the values alone, the
/// owner's next server-side apply would meet a conflict with the writer.
pub(crate) fn restore<'a>(arena: &'a Arena, old: Json<'a>, new: Json<'a>, edits: &[Edit<'a>]) -> Json<'a> {
    let mut metadata = new.get("metadata");
    let mut managers = paired_entries(arena, old, new);
    for section in SECTIONS {
        let undone: Vec<_> = edits.iter().filter(|edit| edit.section == section).collect();
        if undone.is_empty() {
            continue;
        }
        let (stored, sent) = (old.get("metadata").get(section), metadata.get(section));
        metadata = arena.with(metadata, section, restore_values(arena, section, stored, sent, &undone));
        // "." is the claim to the section itself, which goes when its last member does.
        let members: HashSet<&str> =
            undone.iter().map(|edit| edit.member).chain((!sent.is_set()).then_some(".")).collect();
        let is_undone = |member: &str| budget::charge(500 + 20 * member.len()) && members.contains(member);
        for (before, after) in &mut managers {
            let kept = claims(*after, section).members().iter().filter(|claim| !is_undone(claim.0));
            let returned = claims(*before, section).members().iter().filter(|claim| is_undone(claim.0));
            *after = with_claims(arena, *after, section, arena.map(kept.chain(returned).copied()));
        }
    }
    let managers: Vec<_> =
        managers.into_iter().map(|(_, after)| after).filter(|entry| !entry.fields().members().is_empty()).collect();
    if !managers.is_empty() {
        metadata = arena.with(metadata, "managedFields", arena.list(managers.into_iter().map(|entry| entry.0)));
    }
    arena.with(new, "metadata", metadata)
}

/// Pairs each manager's entry before the write with its entry after it. A manager that has lost all its fields gets an
/// empty entry.
fn paired_entries<'a>(
    arena: &'a Arena,
    old: Json<'a>,
    new: Json<'a>,
) -> Vec<(ManagedFieldsEntry<'a>, ManagedFieldsEntry<'a>)> {
    let managed = |object: Json<'a>| object.at("metadata.managedFields");
    let pairs = pair_items_by(managed(old), managed(new), |_, entry| ManagedFieldsEntry(entry).identity());
    let emptied = |entry| arena.with(entry, "fieldsV1", Json::Map(&[]));
    pairs
        .into_iter()
        .map(|(_, old, new)| {
            (ManagedFieldsEntry(old), ManagedFieldsEntry(if new.is_set() { new } else { emptied(old) }))
        })
        .collect()
}

fn with_claims<'a>(
    arena: &'a Arena,
    entry: ManagedFieldsEntry<'a>,
    section: &str,
    claims: Json<'a>,
) -> ManagedFieldsEntry<'a> {
    let unless_empty = |map: Json<'a>| if map.members().is_empty() { Json::Null } else { map };
    let metadata = arena.with(entry.fields().get("f:metadata"), field_name(section), unless_empty(claims));
    ManagedFieldsEntry(arena.with(
        entry.0,
        "fieldsV1",
        arena.with(entry.fields(), "f:metadata", unless_empty(metadata)),
    ))
}

fn restore_values<'a>(
    arena: &'a Arena,
    section: &str,
    stored: Json<'a>,
    sent: Json<'a>,
    undone: &[&Edit<'a>],
) -> Json<'a> {
    let restored = undone.iter().map(|edit| (edit.id, edit.old));
    if !is_list(section) {
        let merged = arena.map(sent.members().iter().copied().chain(restored));
        return arena.map(merged.members().iter().copied().filter(|member| member.1.is_set()));
    }
    let mut items: BTreeMap<_, _> = sent.items().iter().map(|item| (item_id(*item), *item)).chain(restored).collect();
    // The stored order, then what the write adds.
    let ids = stored.items().iter().chain(sent.items()).map(|item| item_id(*item));
    arena.list(ids.filter_map(|id| items.remove(id)).filter(|item| item.is_set()))
}
