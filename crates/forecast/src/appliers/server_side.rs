//! Models a server-side apply. It merges the manifest in, and removes what only the applier owned and no longer sets.

use rustc_hash::{FxHashMap, FxHashSet};
use write_guard_server::field_set::{Keys, OwnedFields};
use write_guard_server::ownership::ManagedFieldsEntry;
use write_guard_server::shape::{Shape, Type};
use write_guard_value::json::{Arena, Json, zip_members};
use write_guard_value::path::{Path, Step};

/// The value at one path in the three objects that an apply reads. `None` means absent, which differs from `null`.
#[derive(Clone, Copy)]
pub(super) struct MergeInputs<'a> {
    pub stored: Json<'a>,
    /// What the applier set last time.
    pub previous: Option<Json<'a>>,
    pub manifest: Option<Json<'a>>,
}

/// Returns the value after the apply, or `Null` if it is removed. `others` are the other managers that own some of it.
pub(super) fn merged<'a>(
    arena: &'a Arena,
    shape: Shape<'a>,
    value: MergeInputs<'a>,
    others: &[OwnedFields<'a>],
) -> Json<'a> {
    let MergeInputs { stored, previous, manifest } = value;
    match (previous, manifest) {
        (None, None) => return stored,
        // Applying an empty keyed list owns nothing, so omitting it later removes nothing.
        (Some(previous), None) if previous == Json::List(&[]) && Keys::of(arena, shape).is_some() => return stored,
        // The defaults inside the value are removed with it, because they have no owner.
        (Some(_), None) if others.is_empty() => return Json::Null,
        _ => {}
    }
    match (stored.read(), manifest.unwrap_or_default().read()) {
        (Json::Map([_, ..]), Json::Map(_) | Json::Null) if !shape.is_atomic() => {
            merged_members(arena, shape, value, others)
        }
        (Json::List([_, ..]), Json::List(_) | Json::Null) => match Keys::of(arena, shape) {
            Some(keys) => merged_items(arena, shape, &keys, value, others),
            None => manifest.unwrap_or(stored),
        },
        _ => manifest.unwrap_or(stored),
    }
}

fn merged_members<'a>(
    arena: &'a Arena,
    shape: Shape<'a>,
    value: MergeInputs<'a>,
    others: &[OwnedFields<'a>],
) -> Json<'a> {
    let [previous, manifest] = [value.previous, value.manifest].map(Option::unwrap_or_default);
    let mut members = Vec::new();
    for (key, stored, _) in zip_members(value.stored, manifest) {
        let member = MergeInputs { stored, previous: previous.member(key), manifest: manifest.member(key) };
        let result = match member.manifest.map(Json::read) {
            None if member.previous.is_none() => stored,
            Some(scalar @ (Json::Text(_) | Json::Int(_) | Json::Bool(_))) => scalar,
            _ => {
                let others: Vec<_> = others.iter().filter_map(|held| held.member(key)).collect();
                merged(arena, shape.member(key).unwrap_or_default(), member, &others)
            }
        };
        // A member that the apply empties stays as a null, unless it is a list that the applier no longer owns.
        let stays = match member.manifest.map(Json::read) {
            Some(Json::List([])) => member.previous.is_none(),
            Some(_) => true,
            None => member.previous.is_none(),
        };
        if result.is_set() || stays {
            members.push((key, result));
        }
    }
    if members.is_empty() { Json::Null } else { arena.map(members) }
}

fn merged_items<'a>(
    arena: &'a Arena,
    shape: Shape<'a>,
    keys: &Keys<'a>,
    value: MergeInputs<'a>,
    others: &[OwnedFields<'a>],
) -> Json<'a> {
    let manifest = value.manifest.unwrap_or_default();
    let previous = keys.index(value.previous.unwrap_or_default());
    let holders = holders_by_item(keys, others);
    let mut items = Vec::new();
    for ItemPair { identity, stored, manifest } in paired_items(keys, value.stored.items(), manifest.items()) {
        let item = MergeInputs { stored, previous: previous.get(&identity).copied(), manifest };
        let others = holders.get(&identity).map_or(&[][..], Vec::as_slice);
        // Another manager keeps an item alive only by owning the item itself, not just a field of it.
        if manifest.is_none() && item.previous.is_some() && !others.iter().any(|held| held.is_whole()) {
            continue;
        }
        let result = merged(arena, shape.items(), item, others);
        let with_key = |item, (key, _): &(&'a str, _)| {
            if manifest.is_none() { arena.with(item, key, stored.get(key)) } else { item }
        };
        items.push(keys.members.iter().fold(result, with_key));
    }
    if items.is_empty() { Json::Null } else { arena.list(items) }
}

fn holders_by_item<'a>(keys: &Keys<'a>, others: &[OwnedFields<'a>]) -> FxHashMap<Json<'a>, Vec<OwnedFields<'a>>> {
    let mut holders = FxHashMap::<_, Vec<_>>::default();
    for (identity, held) in others.iter().flat_map(|held| held.items(keys)) {
        holders.entry(identity).or_default().push(held);
    }
    holders
}

/// A stored item and the manifest's item with the same key. Either may be missing.
struct ItemPair<'a> {
    identity: Json<'a>,
    stored: Json<'a>,
    manifest: Option<Json<'a>>,
}

/// Pairs the items of two lists by key, in the manifest's order. An item that only the stored list has follows the
/// shared item that it followed there.
fn paired_items<'a>(keys: &Keys<'a>, stored: &[Json<'a>], manifest: &[Json<'a>]) -> Vec<ItemPair<'a>> {
    let wanted: Vec<_> = manifest.iter().map(|item| keys.identity(*item)).collect();
    let is_wanted: FxHashSet<_> = wanted.iter().copied().collect();
    let mut shared = FxHashMap::default();
    let mut followers = FxHashMap::<_, Vec<_>>::default();
    let mut last_shared = None;
    for item in stored {
        let identity = keys.identity(*item);
        if is_wanted.contains(&identity) {
            // If the stored list repeats a key, the manifest's item replaces all of those items and merges with none.
            shared.entry(identity).and_modify(|earlier| *earlier = Json::Null).or_insert(*item);
            last_shared = Some(identity);
        } else {
            followers.entry(last_shared).or_default().push(ItemPair { identity, stored: *item, manifest: None });
        }
    }
    let mut items = followers.remove(&None).unwrap_or_default();
    for (identity, item) in wanted.into_iter().zip(manifest) {
        items.push(ItemPair { identity, stored: shared.remove(&identity).unwrap_or_default(), manifest: Some(*item) });
        items.extend(followers.remove(&Some(identity)).unwrap_or_default());
    }
    items
}

/// Extracts the parts of a stored value that one manager owns, in the form of a manifest.
pub(super) fn extract<'a>(arena: &'a Arena, shape: Shape<'a>, stored: Json<'a>, held: OwnedFields<'a>) -> Json<'a> {
    match (stored.read(), Keys::of(arena, shape)) {
        (Json::Map(members), _) if !shape.is_atomic() => arena.map(members.iter().filter_map(|(key, value)| {
            Some((*key, extract(arena, shape.member(key).unwrap_or_default(), *value, held.member(key)?)))
        })),
        (Json::List(items), Some(keys)) => {
            let mine: FxHashMap<_, _> = held.items(&keys).collect();
            arena.list(items.iter().filter_map(|item| {
                let held = mine.get(&keys.identity(*item)).filter(|held| held.is_whole())?;
                let part = extract(arena, shape.items(), *item, *held);
                Some(keys.members.iter().fold(part, |part, (key, _)| arena.fill(part, key, item.get(key))))
            }))
        }
        _ => stored,
    }
}

/// A value that the manifest would change, and that somebody else holds.
pub(crate) struct Conflict<'a> {
    /// The value's path in the manifest.
    pub path: Path<'a>,
    pub holder: ManagedFieldsEntry<'a>,
    /// The stored value, and the manifest's.
    pub change: [Json<'a>; 2],
}

/// Collects the conflicts of an unforced apply. The server compares values as written, so `1000m` differs from `1`.
pub(super) fn conflicts<'a>(
    arena: &'a Arena,
    shape: Shape<'a>,
    path: &mut Path<'a>,
    stored: Json<'a>,
    manifest: Json<'a>,
    others: &[OwnedFields<'a>],
    found: &mut Vec<Conflict<'a>>,
) {
    let Some(first) = others.first() else { return };
    match (manifest.read(), Keys::of(arena, shape)) {
        (Json::Map(_) | Json::Null, _) if !shape.is_atomic() && (manifest.is_map() || stored.is_map()) => {
            for (key, value) in manifest.members() {
                let others: Vec<_> = others.iter().filter_map(|held| held.member(key)).collect();
                let shape = shape.member(key).unwrap_or_default();
                path.within(Step::Key(key), |path| {
                    conflicts(arena, shape, path, stored.get(key), *value, &others, found)
                });
            }
        }
        (Json::List(_) | Json::Null, Some(keys)) => {
            let stored = keys.index(stored);
            let holders = holders_by_item(&keys, others);
            for (index, item) in manifest.items().iter().enumerate() {
                let identity = keys.identity(*item);
                let (Some(stored), Some(others)) = (stored.get(&identity), holders.get(&identity)) else { continue };
                path.within(Step::Index(index), |path| {
                    conflicts(arena, shape.items(), path, *stored, *item, others, found)
                });
            }
        }
        // Without a schema, only the holder's entry shows that a list has keys.
        (Json::List(_), None) if shape.value_type() == Type::Any && !first.fields.members().is_empty() => {}
        _ if stored != manifest => {
            found.push(Conflict { path: path.clone(), holder: first.entry, change: [stored, manifest] })
        }
        _ => {}
    }
}

/// An item whose keys an earlier item of its list has too.
pub(crate) struct Repeat<'a> {
    /// The item's path in the manifest.
    pub path: Path<'a>,
    /// The names of the list's keys. A set has none.
    pub keys: Vec<&'a str>,
}

/// Collects list items with a repeated key, which make the server refuse any apply of the manifest.
pub(super) fn repeats<'a>(
    arena: &'a Arena,
    shape: Shape<'a>,
    path: &mut Path<'a>,
    manifest: Json<'a>,
    found: &mut Vec<Repeat<'a>>,
) {
    for (key, value) in
        manifest.members().iter().filter(|(_, value)| matches!(value.read(), Json::Map(_) | Json::List(_)))
    {
        let Some(shape) = shape.member(key).filter(|shape| shape.value_type() != Type::Any) else { continue };
        path.within(Step::Key(key), |path| repeats(arena, shape, path, *value, found));
    }
    let items = manifest.items();
    let keys = if items.len() > 1 { Keys::of(arena, shape) } else { None };
    let mut seen = FxHashSet::default();
    for (index, item) in items.iter().enumerate() {
        path.within(Step::Index(index), |path| {
            if let Some(keys) = keys.as_ref().filter(|keys| !seen.insert(keys.identity(*item))) {
                found.push(Repeat { path: path.clone(), keys: keys.members.iter().map(|(name, _)| *name).collect() });
            }
            repeats(arena, shape.items(), path, *item, found);
        });
    }
}

/// Collects the nulls in a custom resource that its schema refuses. Every other way of writing it drops them first.
pub(super) fn nulls<'a>(
    arena: &'a Arena,
    shape: Shape<'a>,
    path: &mut Path<'a>,
    value: Json<'a>,
    found: &mut Vec<Path<'a>>,
) {
    for (key, value) in value.members() {
        let is_checked = |member: &Shape<'_>| !member.is_built_in() && (!path.0.is_empty() || *key != "status");
        let Some(member) = shape.member(key).filter(is_checked) else { continue };
        let is_allowed = || {
            member.value_type() == Type::Any
                || member.keyword("nullable").is_true()
                || member.default_value(arena).is_set()
        };
        path.within(Step::Key(key), |path| match value {
            Json::Null if !is_allowed() => found.push(path.clone()),
            _ => nulls(arena, member, path, *value, found),
        });
    }
    for (index, item) in value.items().iter().enumerate() {
        path.within(Step::Index(index), |path| nulls(arena, shape.items(), path, *item, found));
    }
}
