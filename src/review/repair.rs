//! What a status write takes from an object's metadata, and how to put it back.

use std::collections::BTreeMap;

use rustc_hash::FxHashSet;

use crate::server::ownership::{Entry, entries};
use crate::value::json::{Arena, Json, zip_members};
use crate::value::path::{Path, Step};
use crate::value::pattern::pair_items_by;

/// The parts of metadata that people and controllers share.
pub(crate) const SECTIONS: [&str; 4] = ["labels", "annotations", "finalizers", "ownerReferences"];

/// A label, annotation, finalizer or owner reference that a write changes or removes.
#[derive(Clone, Copy)]
pub(crate) struct Loss<'a> {
    pub section: &'static str,
    /// The key, the finalizer, or the owner's uid.
    pub id: &'a str,
    pub old: Json<'a>,
    pub new: Json<'a>,
    /// Its name in `managedFields`.
    member: &'a str,
}

fn is_list(section: &str) -> bool {
    matches!(section, "finalizers" | "ownerReferences")
}

fn item_id(item: Json<'_>) -> &str {
    item.as_text().unwrap_or_else(|| item.get("uid").text())
}

/// The stored members of a section that the write does not keep as they are.
pub(crate) fn losses<'a>(arena: &'a Arena, section: &'static str, old: Json<'a>, new: Json<'a>) -> Vec<Loss<'a>> {
    let (old, new) = (old.get("metadata").get(section), new.get("metadata").get(section));
    if old.is_plainly(new) {
        return Vec::new();
    }
    let pairs: Vec<_> = if is_list(section) {
        let pairs = pair_items_by(old, new, |_, item| item_id(item));
        pairs.into_iter().map(|(_, old, new)| (item_id(old), old, new)).collect()
    } else {
        zip_members(old, new).filter(|(_, old, new)| old != new).collect()
    };
    let loss = |(id, old, new)| {
        let member = match section {
            "finalizers" => format!("v:{}", Json::Text(id)),
            "ownerReferences" => format!("k:{{\"uid\":{}}}", Json::Text(id)),
            _ => ["f:", id].concat(),
        };
        Loss { section, id, old, new, member: arena.text(&member) }
    };
    pairs.into_iter().filter(|(_, old, new)| old.is_set() && old != new).map(loss).collect()
}

fn field_name(section: &str) -> &'static str {
    let names = ["f:labels", "f:annotations", "f:finalizers", "f:ownerReferences"];
    names.into_iter().find(|name| name.ends_with(section)).unwrap_or_default()
}

fn claims<'a>(entry: Entry<'a>, section: &str) -> Json<'a> {
    entry.fields().get("f:metadata").get(field_name(section))
}

impl<'a> Loss<'a> {
    pub fn path(&self) -> Path<'a> {
        let name = self.old.get("name").as_text().unwrap_or(self.id);
        let last = if is_list(self.section) { Step::Named(name) } else { Step::Key(self.id) };
        Path(vec![Step::Key("metadata"), Step::Key(self.section), last])
    }
}

/// Who owns each member of one section of the stored object.
pub(crate) struct Owners<'a>(Vec<(&'a str, Entry<'a>)>);

impl<'a> Owners<'a> {
    pub fn new(stored: Json<'a>, section: &str) -> Self {
        let claimed = |entry| claims(entry, section).members().iter().map(move |member| (member.0, entry));
        let mut owners: Vec<_> = entries(stored).flat_map(claimed).collect();
        owners.sort_by_key(|claim| claim.0);
        Self(owners)
    }

    pub fn of(&self, loss: &Loss<'a>) -> impl Iterator<Item = Entry<'a>> {
        let (member, first) = (loss.member, self.0.partition_point(|claim| claim.0 < loss.member));
        self.0.iter().skip(first).take_while(move |claim| claim.0 == member).map(|claim| claim.1)
    }
}

/// `new` with the losses undone, and their ownership as it was: without that, the owner's next server-side apply
/// would meet a conflict with the writer.
pub(crate) fn restore<'a>(arena: &'a Arena, old: Json<'a>, new: Json<'a>, losses: &[Loss<'a>]) -> Json<'a> {
    let mut metadata = new.get("metadata");
    let mut managers = paired_entries(arena, old, new);
    for section in SECTIONS {
        let lost: Vec<_> = losses.iter().filter(|loss| loss.section == section).collect();
        if lost.is_empty() {
            continue;
        }
        let (stored, sent) = (old.get("metadata").get(section), metadata.get(section));
        metadata = arena.with(metadata, section, restore_values(arena, section, stored, sent, &lost));
        // "." is the claim to the section itself, which goes when its last member does.
        let members: FxHashSet<&str> =
            lost.iter().map(|loss| loss.member).chain((!sent.is_set()).then_some(".")).collect();
        for (before, after) in &mut managers {
            let kept = claims(*after, section).members().iter().filter(|claim| !members.contains(claim.0));
            let returned = claims(*before, section).members().iter().filter(|claim| members.contains(claim.0));
            *after = with_claims(arena, *after, section, arena.map(kept.chain(returned).copied()));
        }
    }
    let managers: Vec<_> =
        managers.into_iter().map(|pair| pair.1).filter(|entry| !entry.fields().members().is_empty()).collect();
    if !managers.is_empty() {
        metadata = arena.with(metadata, "managedFields", arena.list(managers.into_iter().map(|entry| entry.0)));
    }
    arena.with(new, "metadata", metadata)
}

/// Each manager's entry before and after the write. One that lost everything stands with no fields.
fn paired_entries<'a>(arena: &'a Arena, old: Json<'a>, new: Json<'a>) -> Vec<(Entry<'a>, Entry<'a>)> {
    let managed = |object: Json<'a>| object.at("metadata.managedFields");
    let pairs = pair_items_by(managed(old), managed(new), |_, entry| Entry(entry).identity());
    let emptied = |entry| arena.with(entry, "fieldsV1", Json::Map(&[]));
    pairs.into_iter().map(|(_, old, new)| (Entry(old), Entry(if new.is_set() { new } else { emptied(old) }))).collect()
}

fn with_claims<'a>(arena: &'a Arena, entry: Entry<'a>, section: &str, claims: Json<'a>) -> Entry<'a> {
    let unless_empty = |map: Json<'a>| if map.members().is_empty() { Json::Null } else { map };
    let metadata = arena.with(entry.fields().get("f:metadata"), field_name(section), unless_empty(claims));
    Entry(arena.with(entry.0, "fieldsV1", arena.with(entry.fields(), "f:metadata", unless_empty(metadata))))
}

fn restore_values<'a>(
    arena: &'a Arena,
    section: &str,
    stored: Json<'a>,
    sent: Json<'a>,
    lost: &[&Loss<'a>],
) -> Json<'a> {
    let restored = lost.iter().map(|loss| (loss.id, loss.old));
    if !is_list(section) {
        return arena.map(sent.members().iter().copied().chain(restored));
    }
    let mut items: BTreeMap<_, _> = sent.items().iter().map(|item| (item_id(*item), *item)).chain(restored).collect();
    // The stored order, then what the write adds.
    arena.list(stored.items().iter().chain(sent.items()).filter_map(|item| items.remove(item_id(*item))))
}
