//! Follows one value through several copies of an object, and through `fieldsV1`. List items go by their keys.

use rustc_hash::FxHashMap;

use crate::server::ownership::{self, Entry};
use crate::server::shape::{ListType, Shape};
use crate::value::json::{Arena, Json};
use crate::value::path::{Path, Step};

/// What tells the items of one list apart for a server-side apply.
pub(crate) struct Keys<'a> {
    arena: &'a Arena,
    /// Each key with its default. A set has none.
    pub members: Vec<(&'a str, Json<'a>)>,
}

impl<'a> Keys<'a> {
    /// `None` for a list that is replaced whole.
    pub fn of(arena: &'a Arena, list: Shape<'a>) -> Option<Self> {
        let with_default = |key| (key, list.items().member(key).unwrap_or_default().default_value(arena));
        let members = match list.list_type() {
            ListType::Atomic => return None,
            ListType::Set => Vec::new(),
            ListType::Map => list.list_keys().into_iter().map(with_default).collect(),
        };
        Some(Self { arena, members })
    }

    pub fn identity(&self, item: Json<'a>) -> Json<'a> {
        let value = |key| key_of(item, key);
        match self.members.as_slice() {
            [] => item,
            [key] => value(key),
            keys => self.arena.list(keys.iter().map(value)),
        }
    }

    /// The items by identity. Of two with one identity, the first counts.
    pub fn index(&self, list: Json<'a>) -> FxHashMap<Json<'a>, Json<'a>> {
        list.items().iter().rev().map(|item| (self.identity(*item), *item)).collect()
    }
}

fn key_of<'a>(item: Json<'a>, (key, default): &(&str, Json<'a>)) -> Json<'a> {
    Some(item.get(key)).filter(|value| value.is_set()).unwrap_or(*default)
}

/// A place in one manager's `fieldsV1`.
#[derive(Clone, Copy)]
pub(crate) struct Held<'a> {
    pub entry: Entry<'a>,
    pub fields: Json<'a>,
}

impl<'a> Held<'a> {
    pub fn root(entry: Entry<'a>) -> Self {
        Self { entry, fields: entry.fields() }
    }

    /// `None` unless the manager holds the member, or something in it.
    pub fn member(self, key: &str) -> Option<Self> {
        let members = self.fields.members();
        let found = members.binary_search_by(|field| field.0.bytes().cmp("f:".bytes().chain(key.bytes())));
        Some(Self { fields: members.get(found.ok()?)?.1, ..self })
    }

    /// The items that the manager holds, or holds something in, each with its identity.
    pub fn items(self, keys: &Keys<'a>) -> impl Iterator<Item = (Json<'a>, Self)> {
        self.fields.members().iter().filter_map(move |(name, fields)| {
            let item = keys.arena.read(name.strip_prefix("k:").or_else(|| name.strip_prefix("v:"))?).ok()?;
            Some((keys.identity(item), Self { fields: *fields, ..self }))
        })
    }

    /// Whether it holds this very value, and not only parts of it.
    pub fn is_whole(self) -> bool {
        self.fields.members().first().is_none_or(|first| first.0 == ".")
    }
}

/// One object, for finding in others what a path names in it.
#[derive(Clone, Copy)]
pub(crate) struct Guide<'a> {
    pub arena: &'a Arena,
    pub shape: Shape<'a>,
    pub object: Json<'a>,
}

impl<'a> Guide<'a> {
    /// As much of the path as `other` has, with the items' places there.
    pub fn trace_in(self, other: Json<'a>, path: &Path<'a>) -> Path<'a> {
        Tracer::new(self, other).trace(path)
    }

    /// The path of the same value in `other`, if it is set there.
    pub fn find_in(self, other: Json<'a>, path: &Path<'a>) -> Option<Path<'a>> {
        Some(self.trace_in(other, path)).filter(|found| found.0.len() == path.0.len() && found.find(other).is_set())
    }

    /// The same value in `other`, or `Null`.
    pub fn value_in(self, other: Json<'a>, path: &Path<'a>) -> Json<'a> {
        self.find_in(other, path).map_or(Json::Null, |path| path.find(other))
    }

    /// The entries of `stored` that hold the value, or something in it.
    pub fn holders(self, stored: Json<'a>, path: &Path<'a>) -> impl Iterator<Item = Entry<'a>> {
        let holds = move |entry: &Entry<'a>| {
            let (mut here, mut held) = (self, Held::root(*entry));
            for step in &path.0 {
                held = match (*step, Keys::of(self.arena, here.shape)) {
                    (Step::Key(key), _) if !here.shape.is_atomic() => held.member(key)?,
                    (Step::Index(index), Some(keys)) => {
                        let identity = keys.identity(here.object.item(index));
                        held.items(&keys).find(|item| item.0 == identity)?.1
                    }
                    _ => break,
                };
                here = here.enter(*step);
            }
            Some(())
        };
        ownership::entries(stored).filter(move |entry| holds(entry).is_some())
    }

    pub fn enter(self, step: Step<'a>) -> Self {
        let object = match step {
            Step::Key(key) => self.object.get(key),
            Step::Index(index) => self.object.item(index),
            _ => Json::Null,
        };
        Self { shape: self.shape.step(step), object, ..self }
    }
}

/// Does [`Guide::trace_in`] for many paths, with one pass over each list.
pub(crate) struct Tracer<'a> {
    guide: Guide<'a>,
    other: Json<'a>,
    /// For each list of `other` that has been searched, its items' places by identity.
    places: FxHashMap<*const Json<'a>, FxHashMap<Json<'a>, usize>>,
}

impl<'a> Tracer<'a> {
    pub fn new(guide: Guide<'a>, other: Json<'a>) -> Self {
        Self { guide, other, places: FxHashMap::default() }
    }

    pub fn trace(&mut self, path: &Path<'a>) -> Path<'a> {
        let (mut here, mut there, mut found) = (self.guide, self.other, Path::default());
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
            (here, there) = (here.enter(*step), value);
            found.0.push(step_there);
        }
        found
    }

    fn place(&mut self, list: Guide<'a>, index: usize, items: &'a [Json<'a>]) -> Option<usize> {
        let Some(keys) = Keys::of(list.arena, list.shape) else { return Some(index) };
        let identity = keys.identity(list.object.item(index));
        if items.get(index).is_some_and(|item| keys.identity(*item) == identity) {
            return Some(index);
        }
        let places = || items.iter().enumerate().rev().map(|(place, item)| (keys.identity(*item), place)).collect();
        self.places.entry(items.as_ptr()).or_insert_with(places).get(&identity).copied()
    }
}
