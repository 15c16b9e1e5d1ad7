//! Builds the tree with `serde_json`, in one pass, as deep as a plan asks.

use std::cell::Cell;
use std::fmt;

use serde::de::{DeserializeSeed, Deserializer, Error, IgnoredAny, MapAccess, SeqAccess, Visitor};

use super::{Arena, Json, Member, Unread};

/// The deepest nesting that is read.
pub const MAX_DEPTH: usize = 128;

/// A longer string is not searched for escapes until it is needed.
const LONG_TEXT: usize = 256;

/// Says which parts of a value to parse now. `None` leaves a part as text.
pub(crate) trait Plan: Copy {
    fn member(self, key: &str) -> Option<Self>;
    fn item(self) -> Option<Self>;
}

#[derive(Clone, Copy)]
struct Everything;

impl Plan for Everything {
    fn member(self, _: &str) -> Option<Self> {
        Some(self)
    }

    fn item(self) -> Option<Self> {
        Some(self)
    }
}

#[derive(Clone, Copy)]
pub(super) struct OneLevel;

impl Plan for OneLevel {
    fn member(self, _: &str) -> Option<Self> {
        None
    }

    fn item(self) -> Option<Self> {
        None
    }
}

impl Arena {
    /// Parses the whole of a text.
    pub fn read<'a>(&'a self, text: &'a str) -> serde_json::Result<Json<'a>> {
        self.parse(text, Everything)
    }

    pub(crate) fn parse<'a>(&'a self, text: &'a str, plan: impl Plan) -> serde_json::Result<Json<'a>> {
        crate::value::budget::charge_each(text.len(), 30);
        let mut deserializer = serde_json::Deserializer::from_str(text);
        deserializer.disable_recursion_limit();
        let mut builder = Builder { arena: self, members: Vec::with_capacity(64), items: Vec::new(), depth: 0 };
        let tree = Part { builder: &mut builder, plan: Some(plan) }.deserialize(&mut deserializer)?;
        deserializer.end().map(|()| tree)
    }

    /// `value`, parsed by `plan` if it is still text.
    pub(crate) fn read_by<'a>(&'a self, value: Json<'a>, plan: impl Plan) -> serde_json::Result<Json<'a>> {
        value.source().map_or(Ok(value), |text| self.parse(text, plan))
    }

    /// Well-formed text without space around it, to be parsed once somebody looks inside.
    pub(crate) fn lazy<'a>(&'a self, text: &'a str) -> Json<'a> {
        match text.as_bytes() {
            [b'n', ..] => Json::Null,
            [b't', ..] => Json::Bool(true),
            [b'f', ..] => Json::Bool(false),
            [b'"', inner @ .., b'"'] if inner.len() <= LONG_TEXT && !inner.contains(&b'\\') => {
                Json::Text(text.get(1..=inner.len()).unwrap_or_default())
            }
            digits if digits.len() < 19 && digits.iter().all(u8::is_ascii_digit) => {
                Json::Int(text.parse().unwrap_or_default())
            }
            _ => Json::Unread(self.bump.alloc(Unread {
                text,
                arena: self,
                tree: Cell::new(None),
                default: Cell::new(None),
            })),
        }
    }
}

/// Whether well-formed `text` nests deeper than [`MAX_DEPTH`], also in parts that no rule reads.
pub(crate) fn is_too_deep(text: &str) -> bool {
    // Counting brackets a block at a time clears almost every request. Those in strings can mislead it: too high a
    // count is settled by parsing, and after too low a one the parser still stops if a rule reads that part.
    let mut depth = 0usize;
    let suspect = text.as_bytes().chunks(240).any(|block| {
        let (opened, closed) = count_brackets(block);
        let most = depth + opened;
        depth = most.saturating_sub(closed);
        most > MAX_DEPTH
    });
    suspect && Arena::default().read(text).is_err()
}

/// For at most 255 bytes. This form compiles to SIMD.
#[inline(never)]
fn count_brackets(block: &[u8]) -> (usize, usize) {
    // `[` and `{` differ in one bit, as do `]` and `}`.
    let count = |sum: u8, byte: u8, bracket| sum.wrapping_add(u8::from(byte | 0x20 == bracket));
    let (opened, closed) =
        block.iter().fold((0, 0), |sums, byte| (count(sums.0, *byte, b'{'), count(sums.1, *byte, b'}')));
    (opened.into(), closed.into())
}

/// The members and items of all open containers share two stacks.
struct Builder<'a> {
    arena: &'a Arena,
    members: Vec<Member<'a>>,
    items: Vec<Json<'a>>,
    depth: usize,
}

impl Builder<'_> {
    fn enter<E: Error>(&mut self) -> Result<(), E> {
        self.depth += 1;
        if self.depth > MAX_DEPTH { Err(E::custom("too deeply nested")) } else { Ok(()) }
    }
}

struct Part<'b, 'a, P> {
    builder: &'b mut Builder<'a>,
    plan: Option<P>,
}

impl<'a, P: Plan> DeserializeSeed<'a> for Part<'_, 'a, P> {
    type Value = Json<'a>;

    fn deserialize<D: Deserializer<'a>>(self, deserializer: D) -> Result<Json<'a>, D::Error> {
        match self.plan {
            Some(_) => deserializer.deserialize_any(self),
            None => {
                deserializer.deserialize_newtype_struct(RAW_VALUE, Skipped).map(|text| self.builder.arena.lazy(text))
            }
        }
    }
}

impl<'a, P: Plan> Visitor<'a> for Part<'_, 'a, P> {
    type Value = Json<'a>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("JSON")
    }

    fn visit_unit<E>(self) -> Result<Json<'a>, E> {
        Ok(Json::Null)
    }

    fn visit_bool<E>(self, value: bool) -> Result<Json<'a>, E> {
        Ok(Json::Bool(value))
    }

    fn visit_i64<E>(self, number: i64) -> Result<Json<'a>, E> {
        Ok(Json::Int(number))
    }

    fn visit_u64<E>(self, number: u64) -> Result<Json<'a>, E> {
        Ok(i64::try_from(number).map_or(Json::Float(number as f64), Json::Int))
    }

    fn visit_f64<E>(self, number: f64) -> Result<Json<'a>, E> {
        Ok(Json::number(number))
    }

    fn visit_borrowed_str<E>(self, text: &'a str) -> Result<Json<'a>, E> {
        Ok(Json::Text(text))
    }

    fn visit_str<E>(self, text: &str) -> Result<Json<'a>, E> {
        Ok(Json::Text(self.builder.arena.text(text)))
    }

    fn visit_seq<A: SeqAccess<'a>>(self, mut seq: A) -> Result<Json<'a>, A::Error> {
        let (builder, plan) = (self.builder, self.plan.and_then(P::item));
        builder.enter()?;
        let start = builder.items.len();
        while let Some(item) = seq.next_element_seed(Part { builder, plan })? {
            builder.items.push(item);
        }
        let list = Json::List(builder.arena.slice(builder.items.get(start..).unwrap_or_default()));
        builder.items.truncate(start);
        builder.depth -= 1;
        Ok(list)
    }

    fn visit_map<A: MapAccess<'a>>(self, mut map: A) -> Result<Json<'a>, A::Error> {
        let builder = self.builder;
        builder.enter()?;
        let start = builder.members.len();
        while let Some(key) = map.next_key_seed(Part { builder, plan: Some(Everything) })? {
            let key = key.text();
            let value = map.next_value_seed(Part { builder, plan: self.plan.and_then(|plan| plan.member(key)) })?;
            builder.members.push((key, value));
        }
        let members = builder.members.get(start..).unwrap_or_default();
        let map = if members.is_sorted_by(|a, b| a.0.bytes().lt(b.0.bytes())) {
            Json::Map(builder.arena.slice(members))
        } else {
            builder.arena.map(members.iter().copied())
        };
        builder.members.truncate(start);
        builder.depth -= 1;
        Ok(map)
    }
}

/// The name by which `RawValue` asks `serde_json` to skip a value and hand over its text. `RawValue` itself then
/// scans that text a second time, which would double the cost of an ordinary request.
const RAW_VALUE: &str = "$serde_json::private::RawValue";

struct Skipped;

impl<'a> Visitor<'a> for Skipped {
    type Value = &'a str;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a value's text")
    }

    fn visit_map<A: MapAccess<'a>>(self, mut map: A) -> Result<&'a str, A::Error> {
        map.next_key::<IgnoredAny>()?;
        map.next_value()
    }
}
