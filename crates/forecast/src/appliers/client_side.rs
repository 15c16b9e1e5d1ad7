//! Models the patch that a client computes, and the result of applying it on the server.
//!
//! With a built-in kind's shape it is a strategic merge patch. With `Shape::default()` it is a JSON merge patch.

use rustc_hash::FxHashMap;
use write_guard_server::shape::Shape;
use write_guard_value::json::{Arena, Json, zip_members};
use write_guard_value::path::{Path, Step};

use super::server_side::Repeat;

/// The three values from which a client computes its patch. The patch itself is never built.
#[derive(Clone, Copy)]
pub(super) struct Patch<'a> {
    /// The last manifest. The patch deletes what this has and `manifest` lacks.
    pub previous: Json<'a>,
    pub manifest: Json<'a>,
    /// The value that `manifest` is compared with. The patch sets whatever differs from it.
    pub base: Json<'a>,
}

impl<'a> Patch<'a> {
    fn deletions(previous: Json<'a>, manifest: Json<'a>) -> Self {
        Self { previous, manifest, base: manifest }
    }

    fn changes(base: Json<'a>, manifest: Json<'a>) -> Self {
        Self { previous: manifest, manifest, base }
    }
}

/// The items of each list that have the same value for the merge key, such as a TCP and a UDP port of one number.
///
/// `previous`, `manifest` and `base` are in reverse order, as the client's sort leaves them.
#[derive(Clone, Default)]
struct Namesakes<'a> {
    previous: Vec<Json<'a>>,
    manifest: Vec<Json<'a>>,
    base: Vec<Json<'a>>,
    /// The items of the list that is being patched, each with its index in that list.
    target: Vec<(usize, Json<'a>)>,
    /// How many entries of the patch set something in them.
    entries: usize,
}

impl Namesakes<'_> {
    /// Returns every order in which the client may have sorted these items, or `None` if a list has more than three.
    ///
    /// Both arrays describe `previous`, `manifest` and `base`. `is_long` says which are too long to be sorted
    /// predictably. `sorted_like` gives the index of the first list with the same keys, which is sorted the same way.
    fn orders(&self, is_long: [bool; 3], sorted_like: [usize; 3]) -> Option<Vec<Self>> {
        let counts = [&self.previous, &self.manifest, &self.base].map(Vec::len);
        let ways = match counts.into_iter().max()? {
            ..=1 => return Some(Vec::new()),
            2 => 2,
            3 => 6,
            _ => return None,
        };
        let order = |choice: usize| {
            let mut group = self.clone();
            let lists = [&mut group.previous, &mut group.manifest, &mut group.base];
            for ((items, is_long), like) in lists.into_iter().zip(is_long).zip(sorted_like) {
                // Reversing and rotating are enough to reach every order of three items.
                let way = if is_long { choice / usize::pow(ways, like as u32) % ways } else { 0 };
                if way % 2 == 1 {
                    items.reverse();
                }
                let rotation = way / 2 % items.len().max(1);
                items.rotate_left(rotation);
            }
            group
        };
        Some((0..ways * ways * ways).map(order).collect())
    }
}

/// Applies a [`Patch`], and records the lists for which that fails or cannot be predicted.
pub(super) struct Patcher<'a> {
    arena: &'a Arena,
    path: Path<'a>,
    /// Repeated merge keys that make the patch contradict its own `$setElementOrder`, so that the server refuses it.
    pub disordered: Vec<Repeat<'a>>,
    /// Lists whose result depends on how the client happens to sort items with the same key.
    pub undecided: Vec<Path<'a>>,
}

/// Up to this length Go uses insertion sort, which leaves items with the same key in a known order.
const LONGEST_PREDICTABLE_LIST: usize = 12;

/// What a patch does to the stored members of a map that the manifest does not mention.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Unmentioned {
    Kept,
    /// The patch has a `$retainKeys` directive.
    Cleared,
}

impl Unmentioned {
    fn in_shape(shape: Shape<'_>) -> Self {
        if shape.retains_keys() { Self::Cleared } else { Self::Kept }
    }
}

impl<'a> Patcher<'a> {
    pub fn new(arena: &'a Arena) -> Self {
        Self { arena, path: Path::default(), disordered: Vec::new(), undecided: Vec::new() }
    }

    /// Returns `target` after the patch, or `Null` if the patch removes it.
    pub fn apply(&mut self, shape: Shape<'a>, patch: Patch<'a>, target: Json<'a>) -> Json<'a> {
        match (patch.manifest.read(), patch.base.read()) {
            (Json::Map(_), Json::Map(_)) if !shape.patch_replaces() => {
                self.members(shape, patch, target, Unmentioned::in_shape(shape))
            }
            (Json::List(_), Json::List([_, ..])) if shape.patch_merges() => self.items(shape, patch, target),
            _ if patch.manifest == patch.base => target,
            // A patch that sets an object whole still merges into one that is there.
            (Json::Map(_), _) if target.is_map() && !shape.patch_replaces() => {
                self.members(shape, Patch { base: Json::Map(&[]), ..patch }, target, Unmentioned::Kept)
            }
            _ => patch.manifest,
        }
    }

    fn members(&mut self, shape: Shape<'a>, patch: Patch<'a>, target: Json<'a>, unmentioned: Unmentioned) -> Json<'a> {
        let keeps_unmentioned =
            unmentioned == Unmentioned::Kept || patch.manifest.members().iter().all(|(_, value)| !value.is_set());
        let mut members = Vec::new();
        for (key, stored, manifest) in zip_members(target, patch.manifest) {
            let value = if manifest.is_set() {
                let member = Patch { previous: patch.previous.get(key), manifest, base: patch.base.get(key) };
                self.path.0.push(Step::Key(key));
                let value = self.apply(shape.member(key).unwrap_or_default(), member, stored);
                self.path.0.pop();
                value
            } else {
                match (patch.previous.member(key), patch.manifest.member(key)) {
                    (None, None) if keeps_unmentioned => stored,
                    // A JSON merge patch sends a null only the first time.
                    (Some(Json::Null), Some(_)) if !shape.is_built_in() => stored,
                    _ => Json::Null,
                }
            };
            if value.is_set() {
                members.push((key, value));
            }
        }
        if members.is_empty() && !target.is_set() { Json::Null } else { self.arena.map(members) }
    }

    fn items(&mut self, shape: Shape<'a>, patch: Patch<'a>, target: Json<'a>) -> Json<'a> {
        let merge_key = shape.patch_merge_key();
        let key_of = |item: &Json<'a>| merge_key.map_or(*item, |key| item.get(key));
        let mut groups = FxHashMap::<Json<'a>, Namesakes<'a>>::default();
        // The client's sort reverses items with the same key, and it then pairs them by position.
        for item in patch.previous.items().iter().rev() {
            groups.entry(key_of(item)).or_default().previous.push(*item);
        }
        for item in patch.manifest.items().iter().rev() {
            groups.entry(key_of(item)).or_default().manifest.push(*item);
        }
        for item in patch.base.items().iter().rev() {
            groups.entry(key_of(item)).or_default().base.push(*item);
        }
        for (place, item) in target.items().iter().enumerate() {
            groups.entry(key_of(item)).or_default().target.push((place, *item));
        }

        let mut is_patched = !patch.manifest.items().iter().map(key_of).eq(patch.base.items().iter().map(key_of));
        if merge_key.is_some() && self.depends_on_sorting(shape, patch, &groups) {
            self.undecided.push(self.path.clone());
        }
        let mut ordered = Vec::new();
        let mut sent = Vec::new();
        for (index, item) in patch.manifest.items().iter().enumerate() {
            let Some(mut group) = groups.remove(&key_of(item)) else { continue };
            let before = group.target.clone();
            self.path.0.push(Step::Index(index));
            self.patch_namesakes(shape, &mut group);
            self.path.0.pop();
            is_patched |= group.entries > 0 || group.target != before;
            sent.extend(std::iter::repeat_n(key_of(item), group.entries));
            ordered.extend(group.target);
        }
        let mut stored_only: Vec<_> =
            groups.into_values().filter(|group| group.previous.is_empty()).flat_map(|group| group.target).collect();
        stored_only.sort_by_key(|(place, _)| *place);
        if !is_patched && ordered.len() + stored_only.len() == target.items().len() {
            return target;
        }

        let mut order = patch.manifest.items().iter().map(key_of);
        let is_in_order = sent.iter().all(|key| order.any(|listed| listed == *key));
        if !is_in_order && let Some(key) = merge_key {
            let repeated = sent.windows(2).find(|pair| pair.first() == pair.last()).and_then(|pair| pair.first());
            let index =
                patch.manifest.items().iter().rposition(|item| Some(&key_of(item)) == repeated).unwrap_or_default();
            self.disordered.push(Repeat { path: self.path.join(&[Step::Index(index)]), keys: vec![key] });
        }
        self.arena.list(interleaved(ordered, stored_only))
    }

    /// Whether the result for a long list depends on how the client sorts items with the same key.
    fn depends_on_sorting(
        &self,
        list: Shape<'a>,
        patch: Patch<'a>,
        groups: &FxHashMap<Json<'a>, Namesakes<'a>>,
    ) -> bool {
        let lists = [patch.previous, patch.manifest, patch.base].map(Json::items);
        let is_long = lists.map(|items| items.len() > LONGEST_PREDICTABLE_LIST);
        if !is_long.contains(&true) {
            return false;
        }
        // Lists with the same keys in the same order are sorted alike.
        let key = list.patch_merge_key().unwrap_or_default();
        let keys = lists.map(|items| items.iter().map(|item| item.get(key)).collect::<Vec<_>>());
        let sorted_like = keys.each_ref().map(|own| keys.iter().position(|other| other == own).unwrap_or_default());
        let mut depends = false;
        for group in groups.values().filter(|group| !group.manifest.is_empty()) {
            let Some(orders) = group.orders(is_long, sorted_like) else {
                depends |= group.previous != group.manifest || sorted_like != [0; 3];
                continue;
            };
            let patched = |mut order: Namesakes<'a>| {
                Patcher::new(self.arena).patch_namesakes(list, &mut order);
                (order.target, order.entries)
            };
            let outcomes: Vec<_> = orders.into_iter().map(patched).collect();
            // These items are damaged in every order, so the list is certain to come out wrong.
            if !outcomes.is_empty() && outcomes.iter().all(|(target, _)| !self.holds_all(list, target, &group.manifest))
            {
                return false;
            }
            depends |= outcomes.iter().any(|outcome| Some(outcome) != outcomes.first());
        }
        depends
    }

    /// Whether the patched items hold every value that the manifest's items set. `manifest` is in reverse order.
    fn holds_all(&self, list: Shape<'a>, target: &[(usize, Json<'a>)], manifest: &[Json<'a>]) -> bool {
        let holds = |((_, item), stated): (&(usize, Json<'a>), &Json<'a>)| {
            Patcher::new(self.arena).members(list.items(), Patch::changes(*item, *stated), *item, Unmentioned::Kept)
                == *item
        };
        target.len() == manifest.len() && target.iter().zip(manifest.iter().rev()).all(holds)
    }

    /// Patches items with the same key. The server applies every entry to the first of them, and a deletion removes
    /// all.
    fn patch_namesakes(&mut self, list: Shape<'a>, group: &mut Namesakes<'a>) {
        let shape = list.items();
        let unmentioned = Unmentioned::in_shape(list);
        let Some(merge_key) = list.patch_merge_key() else {
            if group.previous.len() > group.manifest.len() {
                group.target.clear();
            } else if group.target.is_empty() {
                group.target.extend(group.manifest.first().map(|item| (NEW, *item)));
            }
            return;
        };
        if let ([] | [_], [manifest], [base], [(_, target)]) =
            (&*group.previous, &*group.manifest, &*group.base, &mut *group.target)
        {
            let patch = Patch {
                previous: group.previous.first().copied().unwrap_or_default(),
                manifest: *manifest,
                base: *base,
            };
            let before = std::mem::replace(target, self.members(shape, patch, *target, unmentioned));
            group.entries = usize::from(before != *target);
            return;
        }

        let changes = |patch, item| Patcher::new(self.arena).members(shape, patch, item, unmentioned) != item;
        let deletions = group
            .previous
            .iter()
            .zip(&group.manifest)
            .map(|(previous, manifest)| Patch::deletions(*previous, *manifest));
        let mut patches: Vec<_> = deletions.filter(|patch| changes(*patch, patch.previous)).collect();
        let is_deleted = group.previous.len() > group.manifest.len();
        // Unless another entry comes before the deletion, what the manifest sets is merged into it and lost.
        let is_lost = is_deleted && patches.is_empty();
        for (index, manifest) in group.manifest.iter().enumerate() {
            let patch = Patch::changes(group.base.get(index).copied().unwrap_or(Json::Map(&[])), *manifest);
            if changes(patch, patch.base) {
                patches.push(patch);
                group.entries += 1;
            }
        }
        if is_deleted {
            group.target.clear();
        }
        if is_lost {
            return;
        }
        for patch in patches {
            if group.target.is_empty() {
                group.target.push((NEW, self.arena.map([(merge_key, patch.manifest.get(merge_key))])));
            }
            if let Some((_, first)) = group.target.first_mut() {
                let is_new_item = patch.base.members().is_empty();
                let unmentioned = if is_new_item { Unmentioned::Kept } else { unmentioned };
                *first = self.members(shape, patch, *first, unmentioned);
            }
        }
    }
}

/// Used as the index of an item that is not in the stored list.
const NEW: usize = usize::MAX;

/// Merges the manifest's items, in its order, with those that only the stored list has. Each of the latter goes before
/// the first manifest item that it preceded in the stored list.
fn interleaved<'a>(ordered: Vec<(usize, Json<'a>)>, stored_only: Vec<(usize, Json<'a>)>) -> Vec<Json<'a>> {
    let mut stored_only = stored_only.into_iter().peekable();
    let mut items = Vec::new();
    for (place, item) in ordered {
        while let Some((_, stored_item)) = stored_only.next_if(|(stored_at, _)| place != NEW && *stored_at < place) {
            items.push(stored_item);
        }
        items.push(item);
    }
    items.extend(stored_only.map(|(_, item)| item));
    items
}
