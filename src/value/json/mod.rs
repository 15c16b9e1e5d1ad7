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

use super::budget;
use index::Extent;

/// The deepest nesting that is read.
pub const MAX_DEPTH: usize = 128;

/// What the budget is charged: for looking at one value, for each that a loop may then pass over, and for each byte
/// that is compared, hashed or searched.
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

/// JSON text, and its tree once somebody has needed it.
pub struct Unread<'a> {
    text: &'a str,
    arena: &'a Arena,
    tree: Cell<Option<Json<'a>>>,
    /// The objects and arrays inside an indexed one.
    extents: Option<&'a [Extent]>,
}

impl Arena {
    /// Whether a part that was read late turned out to be unreadable. It then stood as `Null`.
    pub(crate) fn met_unreadable(&self) -> bool {
        self.unreadable.get()
    }

    #[inline(always)]
    fn unread<'a>(&'a self, text: &'a str, extents: Option<&'a [Extent]>) -> Json<'a> {
        Json::Unread(self.bump.alloc(Unread { text, arena: self, tree: Cell::new(None), extents }))
    }

    /// A copy of a string.
    pub fn text(&self, text: &str) -> &str {
        budget::charge(UNITS_PER_LOOK + text.len());
        self.bump.alloc_str(text)
    }

    pub(crate) fn slice<T: Copy>(&self, items: &[T]) -> &[T] {
        budget::charge_each(items.len(), UNITS_PER_LOOK);
        self.bump.alloc_slice_copy(items)
    }

    /// An array of these items.
    pub fn list<'a>(&'a self, items: impl IntoIterator<Item = Json<'a>>) -> Json<'a> {
        Json::List(self.slice(&within_budget(items)))
    }

    /// An object of these members. Of two with one key, the later wins.
    pub fn map<'a>(&'a self, members: impl IntoIterator<Item = Member<'a>>) -> Json<'a> {
        let mut members = within_budget(members);
        let comparisons = 1 + members.len().max(1).ilog2() as usize;
        let weight: usize = members.iter().map(|member| UNITS_PER_LOOK + UNITS_PER_BYTE * member.0.len()).sum();
        if !budget::charge_each(comparisons, weight) {
            members.clear();
        }
        members.sort_by_key(|member| member.0);
        members.dedup_by(|later, kept| {
            let is_repeat = later.0 == kept.0;
            *kept = if is_repeat { *later } else { *kept };
            is_repeat
        });
        Json::Map(self.slice(&members))
    }

    /// `map` with one member replaced; `Null` removes it.
    pub fn with<'a>(&'a self, map: Json<'a>, key: &'a str, value: Json<'a>) -> Json<'a> {
        let others = map.members().iter().copied().filter(|member| member.0 != key);
        self.map(others.chain(value.is_set().then_some((key, value))))
    }

    /// A copy of a `serde_json` tree.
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
    /// To the server, `1.0` is `1`.
    fn number(number: f64) -> Self {
        let whole = number as i64;
        if whole as f64 == number { Self::Int(whole) } else { Self::Float(number) }
    }

    /// The same value, parsed: never `Unread`.
    #[inline]
    pub fn read(self) -> Self {
        match self {
            Self::Unread(unread) => unread.tree.get().unwrap_or_else(|| unread.parse()),
            other => other,
        }
    }

    /// The value's text, if it was set aside unparsed.
    pub(crate) fn source(self) -> Option<&'a str> {
        match self {
            Self::Unread(unread) => Some(unread.text),
            _ => None,
        }
    }

    /// False only if `word` is in no key or string. It parses nothing.
    pub fn may_mention(self, word: &str) -> bool {
        let is_paid = |text: &str| text.len() >= word.len() && budget::charge(4 * UNITS_PER_LOOK + 4 * text.len());
        // Setting up a fast search takes longer than a plain one through a key.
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

    /// True only for equal values. It parses nothing, and so may miss that two spellings are equal.
    pub fn is_plainly(self, other: Self) -> bool {
        match (self, other) {
            (Self::Unread(a), Self::Unread(b)) => same_text(a.text, b.text),
            (Self::Map(a), Self::Map(b)) => {
                a.len() == b.len() && a.iter().zip(b).all(|(a, b)| a.1.is_plainly(b.1) && same_text(a.0, b.0))
            }
            _ => self == other,
        }
    }

    /// A member, which may be an explicit `null`.
    pub fn member(self, key: &str) -> Option<Self> {
        const SHORT: usize = 24;
        let Self::Map(members) = self.read() else { return None };
        budget::charge(UNITS_PER_LOOK + members.len().min(SHORT) * (20 + 4 * key.len().min(1 << 20))).then_some(())?;
        let found = if members.len() <= SHORT {
            // Most keys of one length differ in their first byte, and then need no call to `memcmp`.
            let first = key.as_bytes().first();
            members
                .iter()
                .find(|member| member.0.len() == key.len() && member.0.as_bytes().first() == first && member.0 == key)
        } else {
            members.get(members.binary_search_by(|member| member.0.cmp(key)).ok()?)
        };
        found.map(|member| member.1)
    }

    /// A member, or `Null`.
    pub fn get(self, key: &str) -> Self {
        self.member(key).unwrap_or_default()
    }

    /// The value at a path of keys joined by dots.
    pub fn at(self, path: &str) -> Self {
        keys(path).fold(self, Self::get)
    }

    /// An object's members; none for any other value.
    pub fn members(self) -> &'a [Member<'a>] {
        match self.read() {
            Self::Map(members) if budget::charge_each(members.len(), UNITS_PER_ELEMENT) => members,
            _ => &[],
        }
    }

    /// An array's items; none for any other value.
    pub fn items(self) -> &'a [Self] {
        match self.read() {
            Self::List(items) if budget::charge_each(items.len(), UNITS_PER_ELEMENT) => items,
            _ => &[],
        }
    }

    /// An item, or `Null`.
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

    /// Neither absent nor `null`.
    pub fn is_set(self) -> bool {
        !matches!(self, Self::Null)
    }

    /// Whether it is an object. It parses nothing.
    pub fn is_map(self) -> bool {
        matches!(self, Self::Map(_)) || self.source().is_some_and(|text| text.starts_with('{'))
    }

    /// Whether it is an array. It parses nothing.
    pub fn is_list(self) -> bool {
        matches!(self, Self::List(_)) || self.source().is_some_and(|text| text.starts_with('['))
    }

    /// Whether a typed client would send this value for a field that it never filled in.
    pub fn is_zero(self) -> bool {
        match self.read() {
            Self::Null | Self::Bool(false) | Self::Int(0) | Self::Text("") | Self::List([]) => true,
            Self::Float(number) => number == 0.0,
            Self::Map(_) => self.members().iter().all(|member| member.1.is_zero()),
            _ => false,
        }
    }

    /// About how long it is as JSON. It parses nothing.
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

    /// A copy as a `serde_json` tree.
    pub fn to_value(self) -> Value {
        serde_json::to_value(self).unwrap_or_default()
    }
}

/// Like `split('.')`, whose set-up costs more than these short paths do.
pub(crate) fn keys(path: &str) -> impl Iterator<Item = &str> {
    let mut rest = Some(path);
    std::iter::from_fn(move || {
        let path = rest?;
        let end = path.bytes().position(|byte| byte == b'.').unwrap_or(path.len());
        rest = path.get(end + 1..);
        path.get(..end)
    })
}

/// The members of two objects side by side, in key order.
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
        let (before, after) = (old.next_if(|_| order.is_le()), new.next_if(|_| order.is_ge()));
        let value = |member: Option<&Member<'a>>| member.map_or(Json::Null, |member| member.1);
        Some((before.or(after)?.0, value(before), value(after)))
    })
}

/// On this target `memcmp` goes byte by byte.
fn same_text(a: &str, b: &str) -> bool {
    let ((a_blocks, a_rest), (b_blocks, b_rest)) = (a.as_bytes().as_chunks(), b.as_bytes().as_chunks());
    a.len() == b.len()
        && budget::charge(UNITS_PER_LOOK + 2 * a.len())
        && a_blocks.iter().zip(b_blocks).all(|(a, b)| u128::from_ne_bytes(*a) == u128::from_ne_bytes(*b))
        && a_rest == b_rest
}

/// Exact equality. The host writes keys sorted, so equal parts are equal text and need no parsing.
impl PartialEq for Json<'_> {
    fn eq(&self, other: &Self) -> bool {
        // To be equal ends a search.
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
                a.len() == b.len() && a.iter().zip(b).all(|(a, b)| same_text(a.0, b.0) && a.1 == b.1)
            }
            _ => false,
        }
    }
}

impl Eq for Json<'_> {}

impl Hash for Json<'_> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        let bytes = self.text().len() + self.members().iter().map(|member| 16 + member.0.len()).sum::<usize>();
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
