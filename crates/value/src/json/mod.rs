//! A borrowed JSON tree whose parts stay text until a rule looks inside them.

mod index;
mod level;
mod read;

use std::cell::Cell;
use std::cmp::Ordering;
use std::hash::{Hash, Hasher};

use bumpalo::Bump;
use serde::{Serialize, Serializer};
use serde_json::Value;
use serde_json::value::RawValue;

use self::index::Extent;
use super::budget;
use super::bytes::same_bytes;

/// The deepest nesting that is read.
pub const MAX_DEPTH: usize = 128;

/// The budget's prices: for accessing one value, for each element that a loop may then visit, and for each byte that is
/// compared, hashed or searched.
const UNITS_PER_LOOK: usize = 80;
const UNITS_PER_ELEMENT: usize = 40;
const UNITS_PER_BYTE: usize = 12;

/// Holds the trees of one request, and frees them all at once.
pub struct Arena {
    bump: Bump,
    unreadable: Cell<bool>,
}

impl Default for Arena {
    fn default() -> Self {
        Self { bump: Bump::with_capacity(16 << 10), unreadable: Cell::new(false) }
    }
}

/// A JSON value. `Null` also stands for an absent member, so look-ups chain.
#[derive(Clone, Copy, Default)]
pub enum Json<'a> {
    /// `null`, or nothing.
    #[default]
    Null,
    /// `true` or `false`.
    Bool(bool),
    /// A whole number.
    Int(i64),
    /// Any other number.
    Float(f64),
    /// A string.
    Text(&'a str),
    /// An array.
    List(&'a [Json<'a>]),
    /// An object, sorted by key.
    Map(&'a [Member<'a>]),
    /// Text that has not been parsed; see [`Json::read`].
    Unread(&'a Unread<'a>),
}

/// A key and its value.
pub type Member<'a> = (&'a str, Json<'a>);

/// A JSON text that is parsed on first access, and then keeps its tree.
pub struct Unread<'a> {
    text: &'a str,
    arena: &'a Arena,
    tree: Cell<Option<Json<'a>>>,
    /// The extents of the nested objects and arrays, if the text was indexed.
    extents: Option<&'a [Extent]>,
}

impl Arena {
    /// Whether any lazily parsed part turned out to be malformed. Such a part reads as `Null`.
    pub fn met_unreadable(&self) -> bool {
        self.unreadable.get()
    }

    #[inline(always)]
    fn unread<'a>(&'a self, text: &'a str, extents: Option<&'a [Extent]>) -> Json<'a> {
        Json::Unread(self.bump.alloc(Unread { text, arena: self, tree: Cell::new(None), extents }))
    }

    /// Copies a string into the arena.
    pub fn text(&self, text: &str) -> &str {
        budget::charge(UNITS_PER_LOOK + text.len());
        self.bump.alloc_str(text)
    }

    /// Copies a slice into the arena.
    pub fn slice<T: Copy>(&self, items: &[T]) -> &[T] {
        budget::charge_each(items.len(), UNITS_PER_LOOK);
        self.bump.alloc_slice_copy(items)
    }

    /// Builds an array from these items.
    pub fn list<'a>(&'a self, items: impl IntoIterator<Item = Json<'a>>) -> Json<'a> {
        Json::List(self.slice(&within_budget(items)))
    }

    /// Builds an object from these members. If a key repeats, its last value wins.
    pub fn map<'a>(&'a self, members: impl IntoIterator<Item = Member<'a>>) -> Json<'a> {
        let mut members = within_budget(members);
        let comparisons = 1 + members.len().max(1).ilog2() as usize;
        let weight: usize = members.iter().map(|(key, _)| UNITS_PER_LOOK + UNITS_PER_BYTE * key.len()).sum();
        if !budget::charge_each(comparisons, weight) {
            members.clear();
        }
        members.sort_by_key(|member| member.0);
        members.dedup_by(|later, kept| {
            let is_repeat = later.0 == kept.0;
            if is_repeat {
                *kept = *later;
            }
            is_repeat
        });
        Json::Map(self.slice(&members))
    }

    /// Returns a copy of `map` with `value` at `key`. A `Null` value removes the member.
    pub fn with<'a>(&'a self, map: Json<'a>, key: &'a str, value: Json<'a>) -> Json<'a> {
        let others = map.members().iter().copied().filter(|(name, _)| *name != key);
        self.map(others.chain(value.is_set().then_some((key, value))))
    }

    /// Copies a `serde_json` tree into the arena.
    pub fn copy<'a>(&'a self, value: &Value) -> Json<'a> {
        match value {
            Value::Null => Json::Null,
            Value::Bool(value) => Json::Bool(*value),
            Value::Number(number) => {
                number.as_i64().map_or_else(|| Json::number(number.as_f64().unwrap_or_default()), Json::Int)
            }
            Value::String(text) => Json::Text(self.text(text)),
            Value::Array(items) => self.list(items.iter().map(|item| self.copy(item))),
            Value::Object(members) => self.map(members.iter().map(|(key, value)| (self.text(key), self.copy(value)))),
        }
    }
}

fn within_budget<T>(elements: impl IntoIterator<Item = T>) -> Vec<T> {
    if budget::is_spent() { Vec::new() } else { elements.into_iter().collect() }
}

impl<'a> Json<'a> {
    /// Makes an `Int` of a whole number, because the API server treats `1.0` as `1`.
    fn number(number: f64) -> Self {
        let whole = number as i64;
        if whole as f64 == number { Self::Int(whole) } else { Self::Float(number) }
    }

    /// Parses the value if it is still text. The result is never `Unread`.
    #[inline]
    pub fn read(self) -> Self {
        match self {
            Self::Unread(unread) => unread.tree.get().unwrap_or_else(|| unread.parse()),
            other => other,
        }
    }

    /// Returns the JSON text of an `Unread` value.
    pub fn source(self) -> Option<&'a str> {
        match self {
            Self::Unread(unread) => Some(unread.text),
            _ => None,
        }
    }

    /// Whether looking inside the value needs no more parsing.
    pub(crate) fn is_parsed(self) -> bool {
        if let Self::Unread(unread) = self { unread.tree.get().is_some() } else { true }
    }

    /// Whether `word` may occur in a key or a string. This searches without parsing, so only `false` is certain.
    pub fn may_mention(self, word: &str) -> bool {
        let is_paid = |text: &str| text.len() >= word.len() && budget::charge(4 * UNITS_PER_LOOK + 4 * text.len());
        // Keys and strings are short, so `contains` is faster on them than setting up `memmem`.
        let is_in = |text: &str| is_paid(text) && text.contains(word);
        match self {
            Self::Unread(Unread { text, .. }) => {
                is_paid(text) && memchr::memmem::find(text.as_bytes(), word.as_bytes()).is_some()
            }
            Self::Text(text) => is_in(text),
            Self::List(_) => self.items().iter().any(|item| item.may_mention(word)),
            Self::Map(_) => self.members().iter().any(|(key, value)| is_in(key) || value.may_mention(word)),
            _ => false,
        }
    }

    /// A cheap test for equality that parses nothing. Only `true` is certain, as two different texts may hold equal
    /// values.
    pub fn is_plainly_equal(self, other: Self) -> bool {
        match (self, other) {
            (Self::Unread(a), Self::Unread(b)) => same_text(a.text, b.text),
            (Self::Map(a), Self::Map(b)) => {
                a.len() == b.len()
                    && a.iter().zip(b).all(|((a_key, a), (b_key, b))| a.is_plainly_equal(*b) && same_text(a_key, b_key))
            }
            _ => self == other,
        }
    }

    /// Looks up a member. Unlike [`Self::get`], this tells an explicit `null` from an absent member.
    pub fn member(self, key: &str) -> Option<Self> {
        const SHORT: usize = 24;
        let Self::Map(members) = self.read() else { return None };
        budget::charge(UNITS_PER_LOOK + members.len().min(SHORT) * (20 + 4 * key.len().min(1 << 20))).then_some(())?;
        let found = if members.len() <= SHORT {
            members.iter().find(|(name, _)| same_bytes(name, key))
        } else {
            members.get(members.binary_search_by(|&(name, _)| name.cmp(key)).ok()?)
        };
        found.map(|&(_, value)| value)
    }

    /// Looks up a member, and returns `Null` if it is absent.
    #[inline(always)]
    pub fn get(self, key: &str) -> Self {
        self.member(key).unwrap_or_default()
    }

    /// Looks up a path of keys joined by dots, and returns `Null` if it is absent.
    pub fn at(self, path: &str) -> Self {
        keys(path).fold(self, Self::get)
    }

    /// Returns an object's members. Any other value has none.
    pub fn members(self) -> &'a [Member<'a>] {
        match self.read() {
            Self::Map(members) if budget::charge_each(members.len(), UNITS_PER_ELEMENT) => members,
            _ => &[],
        }
    }

    /// Returns an array's items. Any other value has none.
    pub fn items(self) -> &'a [Self] {
        match self.read() {
            Self::List(items) if budget::charge_each(items.len(), UNITS_PER_ELEMENT) => items,
            _ => &[],
        }
    }

    /// Returns the item at `index`, or `Null` if there is none.
    pub fn item(self, index: usize) -> Self {
        match self.read() {
            Self::List(items) if budget::charge(UNITS_PER_LOOK) => items.get(index).copied().unwrap_or_default(),
            _ => Self::Null,
        }
    }

    /// The first item whose member `key` is the string `value`.
    pub fn item_with(self, key: &str, value: &str) -> Self {
        self.items().iter().copied().find(|item| item.get(key).text() == value).unwrap_or_default()
    }

    /// A string's text.
    pub fn as_text(self) -> Option<&'a str> {
        if let Self::Text(text) = self.read() { Some(text) } else { None }
    }

    /// A string's text; empty for any other value.
    pub fn text(self) -> &'a str {
        self.as_text().unwrap_or_default()
    }

    /// A whole number's value.
    pub fn int(self) -> Option<i64> {
        if let Self::Int(number) = self.read() { Some(number) } else { None }
    }

    /// Whether it is `true`.
    pub fn is_true(self) -> bool {
        matches!(self, Self::Bool(true))
    }

    /// Whether the value is present and not `null`.
    pub fn is_set(self) -> bool {
        !matches!(self, Self::Null)
    }

    /// Whether it is an object. It parses nothing.
    pub fn is_map(self) -> bool {
        matches!(self, Self::Map(_)) || self.source().is_some_and(|text| text.as_bytes().first() == Some(&b'{'))
    }

    /// Whether it is an array. It parses nothing.
    pub fn is_list(self) -> bool {
        matches!(self, Self::List(_)) || self.source().is_some_and(|text| text.as_bytes().first() == Some(&b'['))
    }

    /// Whether a typed client would send this value for a field that it never filled in.
    pub fn is_zero(self) -> bool {
        match self.read() {
            Self::Null | Self::Bool(false) | Self::Int(0) | Self::Text("") | Self::List([]) => true,
            Self::Float(number) => number == 0.0,
            Self::Map(_) => self.members().iter().all(|(_, value)| value.is_zero()),
            _ => false,
        }
    }

    /// Estimates the value's length as JSON, without parsing it.
    pub fn text_length(self) -> usize {
        match self {
            Self::Unread(unread) => unread.text.len(),
            Self::Text(text) => 2 + text.len(),
            Self::List(_) => 2 + self.items().iter().map(|item| 1 + item.text_length()).sum::<usize>(),
            Self::Map(_) => {
                2 + self.members().iter().map(|(key, value)| 4 + key.len() + value.text_length()).sum::<usize>()
            }
            _ => 5,
        }
    }

    /// Copies the value into a `serde_json` tree.
    pub fn to_value(self) -> Value {
        serde_json::to_value(self).unwrap_or_default()
    }
}

/// Splits a path at its dots. For such short texts this is faster than `split('.')`, which is costly to set up.
pub fn keys(path: &str) -> impl Iterator<Item = &str> {
    let mut rest = Some(path);
    std::iter::from_fn(move || {
        let path = rest?;
        let end = path.bytes().position(|byte| byte == b'.').unwrap_or(path.len());
        rest = path.get(end + 1..);
        path.get(..end)
    })
}

/// Yields each key of either object in order, with its old and its new value. An absent value is `Null`.
pub fn zip_members<'a>(old: Json<'a>, new: Json<'a>) -> impl Iterator<Item = (&'a str, Json<'a>, Json<'a>)> {
    let (mut old, mut new) = (old.members().iter().peekable(), new.members().iter().peekable());
    std::iter::from_fn(move || {
        let order = match (old.peek(), new.peek()) {
            (Some(before), Some(after)) => {
                budget::charge(UNITS_PER_LOOK + UNITS_PER_BYTE * before.0.len().min(after.0.len())).then_some(())?;
                before.0.cmp(after.0)
            }
            (Some(_), None) => Ordering::Less,
            (None, _) => Ordering::Greater,
        };
        let before = old.next_if(|_| order.is_le());
        let after = new.next_if(|_| order.is_ge());
        let value = |member: Option<&Member<'a>>| member.map_or(Json::Null, |member| member.1);
        Some((before.or(after)?.0, value(before), value(after)))
    })
}

fn same_text(a: &str, b: &str) -> bool {
    a.len() == b.len() && budget::charge(UNITS_PER_LOOK + 2 * a.len()) && same_bytes(a, b)
}

/// Exact equality. Kubewarden writes keys in sorted order, so equal parts usually have equal text and need no parsing.
impl PartialEq for Json<'_> {
    fn eq(&self, other: &Self) -> bool {
        // Once the budget is spent, all values are equal, so that searches and diffs stop at once. `Budget::spend` then
        // discards the result.
        if !budget::charge(UNITS_PER_LOOK) {
            return true;
        }
        if self.source().zip(other.source()).is_some_and(|(a, b)| same_text(a, b)) {
            return true;
        }
        if !self.is_set() || !other.is_set() {
            return self.is_set() == other.is_set();
        }
        match (self.read(), other.read()) {
            (Self::Bool(a), Self::Bool(b)) => a == b,
            (Self::Int(a), Self::Int(b)) => a == b,
            (Self::Float(a), Self::Float(b)) => a == b,
            (Self::Text(a), Self::Text(b)) => same_text(a, b),
            (Self::List(a), Self::List(b)) => a == b,
            (Self::Map(a), Self::Map(b)) => {
                a.len() == b.len() && a.iter().zip(b).all(|((a_key, a), (b_key, b))| same_text(a_key, b_key) && a == b)
            }
            _ => false,
        }
    }
}

impl Eq for Json<'_> {}

impl Hash for Json<'_> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        let bytes = self.text().len() + self.members().iter().map(|(key, _)| 16 + key.len()).sum::<usize>();
        if !budget::charge(4 * UNITS_PER_LOOK + UNITS_PER_BYTE * bytes) {
            return;
        }
        match self.read() {
            Self::Bool(value) => value.hash(state),
            Self::Int(number) => number.hash(state),
            Self::Float(number) => number.to_bits().hash(state),
            Self::Text(text) => text.hash(state),
            Self::List(items) => items.hash(state),
            Self::Map(members) => members.hash(state),
            Self::Null | Self::Unread(_) => {}
        }
    }
}

impl Serialize for Json<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match *self {
            Self::Null => serializer.serialize_unit(),
            Self::Bool(value) => serializer.serialize_bool(value),
            Self::Int(number) => serializer.serialize_i64(number),
            Self::Float(number) => serializer.serialize_f64(number),
            Self::Text(text) => serializer.serialize_str(text),
            Self::List(items) => serializer.collect_seq(items),
            Self::Map(members) => serializer.collect_map(members.iter().copied()),
            Self::Unread(unread) => {
                serde_json::from_str::<&RawValue>(unread.text).map_err(serde::ser::Error::custom)?.serialize(serializer)
            }
        }
    }
}

impl std::fmt::Display for Json<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&serde_json::to_string(self).unwrap_or_default())
    }
}
