//! The patch that a client works out, and what the server makes of it. With a built-in kind's shape it is a strategic
//! merge patch; with `Shape::default()` it is a JSON merge patch.

use rustc_hash::FxHashMap;

use super::server_side::Repeat;
use write_guard_server::shape::Shape;
use write_guard_value::json::{Arena, Json, zip_members};
use write_guard_value::path::{Path, Step};

/// A patch, as the values that it is worked out from.
#[derive(Clone, Copy)]
pub(super) struct Patch<'a> {
    /// What this has and the manifest lacks is deleted.
    pub previous: Json<'a>,
    pub manifest: Json<'a>,
    /// What the manifest has and this lacks is set.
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

/// The items that share one value of a list's merge key.
#[derive(Clone, Default)]
struct Namesakes<'a> {
    previous: Vec<Json<'a>>,
    manifest: Vec<Json<'a>>,
    base: Vec<Json<'a>>,
    /// With their places in the list.
    target: Vec<(usize, Json<'a>)>,
    /// How many entries of the patch set something in them.
    entries: usize,
}

impl Namesakes<'_> {
    /// Each way in which the client may have sorted them; `None` for more than three. `is_long` says which of the three
    /// lists have no known order, and `sorted_like` which earlier list each one follows.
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
                // Turning and rotating reach every order of three items.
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

pub(super) struct Patcher<'a> {
    arena: &'a Arena,
    path: Path<'a>,
    /// Repeats with which the patch contradicts its own order of items, so that it is refused.
    pub disordered: Vec<Repeat<'a>>,
    /// Lists whose outcome depends on how the client happens to sort their namesakes.
    pub undecided: Vec<Path<'a>>,
}

/// Up to this length Go sorts by insertion, which leaves namesakes in a known order.
const LONGEST_PREDICTABLE_LIST: usize = 12;

impl<'a> Patcher<'a> {
    pub fn new(arena: &'a Arena) -> Self {
        Self { arena, path: Path::default(), disordered: Vec::new(), undecided: Vec::new() }
    }

    /// `target` after the patch; `Null` if it goes.
    pub fn apply(&mut self, shape: Shape<'a>, patch: Patch<'a>, target: Json<'a>) -> Json<'a> {
        match (patch.manifest.read(), patch.base.read()) {
            (Json::Map(_), Json::Map(_)) if !shape.patch_replaces() => {
                self.members(shape, patch, target, shape.retains_keys())
            }
            (Json::List(_), Json::List([_, ..])) if shape.patch_merges() => self.items(shape, patch, target),
            _ if patch.manifest == patch.base => target,
            // A patch that sets an object whole still merges into one that is there.
            (Json::Map(_), _) if target.is_map() && !shape.patch_replaces() => {
                self.members(shape, Patch { base: Json::Map(&[]), ..patch }, target, false)
            }
            _ => patch.manifest,
        }
    }

    fn members(&mut self, shape: Shape<'a>, patch: Patch<'a>, target: Json<'a>, retains_keys: bool) -> Json<'a> {
        let keeps_strangers = !retains_keys || patch.manifest.members().iter().all(|member| !member.1.is_set());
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
                    (None, None) if keeps_strangers => stored,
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
        // The client sorts each list by its key in a way that reverses namesakes, and then pairs them off.
        patch
            .previous
            .items()
            .iter()
            .rev()
            .for_each(|item| groups.entry(key_of(item)).or_default().previous.push(*item));
        patch
            .manifest
            .items()
            .iter()
            .rev()
            .for_each(|item| groups.entry(key_of(item)).or_default().manifest.push(*item));
        patch.base.items().iter().rev().for_each(|item| groups.entry(key_of(item)).or_default().base.push(*item));
        for (place, item) in target.items().iter().enumerate() {
            groups.entry(key_of(item)).or_default().target.push((place, *item));
        }

        let mut is_patched = !patch.manifest.items().iter().map(key_of).eq(patch.base.items().iter().map(key_of));
        if merge_key.is_some() && self.depends_on_sorting(shape, patch, &groups) {
            self.undecided.push(self.path.clone());
        }
        let (mut ordered, mut sent) = (Vec::new(), Vec::new());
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
        let mut strangers: Vec<_> =
            groups.into_values().filter(|group| group.previous.is_empty()).flat_map(|group| group.target).collect();
        strangers.sort_by_key(|item| item.0);
        if !is_patched && ordered.len() + strangers.len() == target.items().len() {
            return target;
        }

        let mut order = patch.manifest.items().iter().map(key_of);
        if let (Some(key), false) = (merge_key, sent.iter().all(|key| order.any(|listed| listed == *key))) {
            let repeated = sent.windows(2).find(|pair| pair.first() == pair.last()).and_then(|pair| pair.first());
            let index =
                patch.manifest.items().iter().rposition(|item| Some(&key_of(item)) == repeated).unwrap_or_default();
            self.disordered.push(Repeat { path: self.path.join(&[Step::Index(index)]), keys: vec![key] });
        }
        self.arena.list(interleaved(ordered, strangers))
    }

    /// Whether a long list may or may not come out as written, depending on how the client sorts its namesakes.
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
            // These go wrong in any order, which decides it for the whole list.
            if !outcomes.is_empty() && outcomes.iter().all(|(target, _)| !self.holds_all(list, target, &group.manifest))
            {
                return false;
            }
            depends |= outcomes.iter().any(|outcome| Some(outcome) != outcomes.first());
        }
        depends
    }

    /// Whether patched namesakes have all that the manifest's say. Those are in reverse, as in [`Namesakes`].
    fn holds_all(&self, list: Shape<'a>, target: &[(usize, Json<'a>)], manifest: &[Json<'a>]) -> bool {
        let holds = |((_, item), stated): (&(usize, Json<'a>), &Json<'a>)| {
            Patcher::new(self.arena).members(list.items(), Patch::changes(*item, *stated), *item, false) == *item
        };
        target.len() == manifest.len() && target.iter().zip(manifest.iter().rev()).all(holds)
    }

    /// Every entry of the patch lands on the first of the namesakes, and a deletion takes them all.
    fn patch_namesakes(&mut self, list: Shape<'a>, group: &mut Namesakes<'a>) {
        let (shape, retains_keys) = (list.items(), list.retains_keys());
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
            let before = std::mem::replace(target, self.members(shape, patch, *target, retains_keys));
            group.entries = usize::from(before != *target);
            return;
        }

        let changes = |patch, item| Patcher::new(self.arena).members(shape, patch, item, retains_keys) != item;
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
                *first = self.members(shape, patch, *first, retains_keys && !patch.base.members().is_empty());
            }
        }
    }
}

/// The place of an item that the stored list lacks.
const NEW: usize = usize::MAX;

/// The manifest's items in its order, each stranger before the first of them that it stood before.
fn interleaved<'a>(ordered: Vec<(usize, Json<'a>)>, strangers: Vec<(usize, Json<'a>)>) -> Vec<Json<'a>> {
    let mut strangers = strangers.into_iter().peekable();
    let mut items = Vec::new();
    for (place, item) in ordered {
        while let Some((_, stranger)) = strangers.next_if(|stranger| place != NEW && stranger.0 < place) {
            items.push(stranger);
        }
        items.push(item);
    }
    items.extend(strangers.map(|stranger| stranger.1));
    items
}
