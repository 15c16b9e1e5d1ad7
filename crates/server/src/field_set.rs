//! Finds the same value in several copies of an object, and in `fieldsV1`. List items are matched by their keys.

use rustc_hash::FxHashMap;
use write_guard_value::json::{Arena, Json};
use write_guard_value::path::{Path, Step};

use crate::ownership::{self, ManagedFieldsEntry};
use crate::shape::{ListType, Shape};

/// The keys by which a server-side apply identifies the items of one list.
pub struct Keys<'a> {
    arena: &'a Arena,
    /// Each key with its default. A set has none.
    pub members: Vec<(&'a str, Json<'a>)>,
}

impl<'a> Keys<'a> {
    /// Returns the keys of a list, or `None` if the list is atomic.
    pub fn of(arena: &'a Arena, list: Shape<'a>) -> Option<Self> {
        let with_default = |key| (key, list.items().member(key).unwrap_or_default().default_value(arena));
        let members = match list.list_type() {
            ListType::Atomic => return None,
            ListType::Set => Vec::new(),
            ListType::Map => list.list_keys().into_iter().map(with_default).collect(),
        };
        Some(Self { arena, members })
    }

    /// Returns the value that identifies an item: its key, a list of its keys, or in a set the item itself.
    pub fn identity(&self, item: Json<'a>) -> Json<'a> {
        let value = |key| key_of(item, key);
        match self.members.as_slice() {
            [] => item,
            [key] => value(key),
            keys => self.arena.list(keys.iter().map(value)),
        }
    }

    /// Maps each identity to its item. If two items share an identity, the first one wins.
    pub fn index(&self, list: Json<'a>) -> FxHashMap<Json<'a>, Json<'a>> {
        list.items().iter().rev().map(|item| (self.identity(*item), *item)).collect()
    }
}

fn key_of<'a>(item: Json<'a>, (key, default): &(&str, Json<'a>)) -> Json<'a> {
    Some(item.get(key)).filter(|value| value.is_set()).unwrap_or(*default)
}

/// A position in one manager's `fieldsV1`.
#[derive(Clone, Copy)]
pub struct OwnedFields<'a> {
    /// The manager's entry in `managedFields`.
    pub entry: ManagedFieldsEntry<'a>,
    /// The part of its `fieldsV1` at this position.
    pub fields: Json<'a>,
}

impl<'a> OwnedFields<'a> {
    /// Starts at the root of the object.
    pub fn root(entry: ManagedFieldsEntry<'a>) -> Self {
        Self { entry, fields: entry.fields() }
    }

    /// Steps into a member. Returns `None` unless the manager owns the member or something in it.
    pub fn member(self, key: &str) -> Option<Self> {
        let members = self.fields.members();
        let found = members.binary_search_by(|(name, _)| name.bytes().cmp("f:".bytes().chain(key.bytes())));
        let &(_, fields) = members.get(found.ok()?)?;
        Some(Self { fields, ..self })
    }

    /// Yields each item that the manager owns wholly or in part, with its identity.
    pub fn items(self, keys: &Keys<'a>) -> impl Iterator<Item = (Json<'a>, Self)> {
        self.fields.members().iter().filter_map(move |(name, fields)| {
            let item = keys.arena.read(name.strip_prefix("k:").or_else(|| name.strip_prefix("v:"))?).ok()?;
            Some((keys.identity(item), Self { fields: *fields, ..self }))
        })
    }

    /// Whether the manager owns this value itself, and not only parts of it.
    pub fn is_whole(self) -> bool {
        self.fields.members().first().is_none_or(|&(name, _)| name == ".")
    }
}

/// An object with its shape. It translates its own paths into those of other copies, whose lists may be in another
/// order.
#[derive(Clone, Copy)]
pub struct Cursor<'a> {
    /// The arena in which the identities of items are built.
    pub arena: &'a Arena,
    /// The shape of `object`.
    pub shape: Shape<'a>,
    /// The value that paths start from.
    pub object: Json<'a>,
}

impl<'a> Cursor<'a> {
    /// Returns the longest start of `path` that exists in `other`, with the indices that the items have there.
    pub fn trace_in(self, other: Json<'a>, path: &Path<'a>) -> Path<'a> {
        Tracer::new(self, other).trace(path)
    }

    /// The path of the same value in `other`, if it is set there.
    pub fn find_in(self, other: Json<'a>, path: &Path<'a>) -> Option<Path<'a>> {
        Some(self.trace_in(other, path)).filter(|found| found.0.len() == path.0.len() && found.find(other).is_set())
    }

    /// Returns the same value in `other`, or `Null` if it is not there.
    pub fn value_in(self, other: Json<'a>, path: &Path<'a>) -> Json<'a> {
        self.find_in(other, path).map_or(Json::Null, |path| path.find(other))
    }

    /// Yields the `managedFields` entries of `stored` that own the value or something in it.
    pub fn holders(self, stored: Json<'a>, path: &Path<'a>) -> impl Iterator<Item = ManagedFieldsEntry<'a>> {
        let holds = move |entry: &ManagedFieldsEntry<'a>| {
            let mut here = self;
            let mut held = OwnedFields::root(*entry);
            for step in &path.0 {
                held = match (*step, Keys::of(self.arena, here.shape)) {
                    (Step::Key(key), _) if !here.shape.is_atomic() => held.member(key)?,
                    (Step::Index(index), Some(keys)) => {
                        let identity = keys.identity(here.object.item(index));
                        let (_, item) = held.items(&keys).find(|(other, _)| *other == identity)?;
                        item
                    }
                    _ => break,
                };
                here = here.enter(*step);
            }
            Some(())
        };
        ownership::entries(stored).filter(move |entry| holds(entry).is_some())
    }

    /// Moves one step into the object.
    pub fn enter(self, step: Step<'a>) -> Self {
        let object = match step {
            Step::Key(key) => self.object.get(key),
            Step::Index(index) => self.object.item(index),
            _ => Json::Null,
        };
        Self { shape: self.shape.step(step), object, ..self }
    }
}

/// Does the work of [`Cursor::trace_in`] for many paths, and indexes each list only once.
pub struct Tracer<'a> {
    cursor: Cursor<'a>,
    other: Json<'a>,
    /// For each list of `other` that has been searched, the index of each item by its identity.
    places: FxHashMap<*const Json<'a>, FxHashMap<Json<'a>, usize>>,
}

impl<'a> Tracer<'a> {
    /// Prepares to translate paths from the cursor's object to `other`.
    pub fn new(cursor: Cursor<'a>, other: Json<'a>) -> Self {
        Self { cursor, other, places: FxHashMap::default() }
    }

    /// Translates one path; see [`Cursor::trace_in`].
    pub fn trace(&mut self, path: &Path<'a>) -> Path<'a> {
        let mut here = self.cursor;
        let mut there = self.other;
        let mut found = Path::default();
        for step in &path.0 {
            let next = match *step {
                Step::Key(key) => there.member(key).map(|member| (*step, member)),
                Step::Index(index) => {
                    let items = there.items();
                    self.place(here, index, items).and_then(|place| Some((Step::Index(place), *items.get(place)?)))
                }
                Step::Removed(_) | Step::Named(_) => None,
            };
            let Some((step_there, value)) = next else { break };
            here = here.enter(*step);
            there = value;
            found.0.push(step_there);
        }
        found
    }

    fn place(&mut self, list: Cursor<'a>, index: usize, items: &'a [Json<'a>]) -> Option<usize> {
        let Some(keys) = Keys::of(list.arena, list.shape) else { return Some(index) };
        let identity = keys.identity(list.object.item(index));
        if items.get(index).is_some_and(|item| keys.identity(*item) == identity) {
            return Some(index);
        }
        let places = || items.iter().enumerate().rev().map(|(place, item)| (keys.identity(*item), place)).collect();
        self.places.entry(items.as_ptr()).or_insert_with(places).get(&identity).copied()
    }
}
