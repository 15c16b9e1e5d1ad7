//! Parses one level of an indexed text. Nested objects and arrays, and scalars that need decoding, stay unparsed.

use smallvec::SmallVec;

use super::index::{Extent, LANE, index, lane_mask};
use super::{Arena, Json, Unread, budget};

const UNITS_PER_VALUE: usize = 300;

/// A JSON text that has been indexed for lazy parsing.
pub struct Skimmed<'a> {
    /// The top-level value, which is not parsed yet.
    pub root: Json<'a>,
    /// The deepest nesting in the text. Callers must check it before they recurse into `root`.
    pub depth: usize,
}

impl Arena {
    /// Indexes a text, so that each object or array is parsed only when it is first accessed.
    pub fn skim<'a>(&'a self, text: &'a str) -> serde_json::Result<Skimmed<'a>> {
        let indexed = index(text.as_bytes()).and_then(|index| {
            budget::charge(4 * text.len() + 100 * index.extents.len());
            let mut level = Level { arena: self, text, at: 0, extents: self.bump.alloc_slice_copy(&index.extents) };
            let root = level.value().filter(|root| root.is_map() && level.peek().is_none())?;
            Some(Skimmed { root, depth: index.depth })
        });
        // The text is malformed or is not an object. The full parser reports the error, or reads the other value.
        indexed.map_or_else(|| self.read(text).map(|root| Skimmed { root, depth: 0 }), Ok)
    }

    /// Wraps a text that is parsed when it is first accessed. It must be valid JSON without surrounding whitespace.
    pub fn lazy<'a>(&'a self, text: &'a str) -> Json<'a> {
        match text.as_bytes() {
            b"null" => Json::Null,
            b"true" => Json::Bool(true),
            b"false" => Json::Bool(false),
            [b'"', inner @ .., b'"'] if !inner.contains(&b'\\') => {
                Json::Text(text.get(1..=inner.len()).unwrap_or_default())
            }
            digits @ [_, ..] if digits.len() < 19 && digits.iter().all(u8::is_ascii_digit) => {
                Json::Int(digits.iter().fold(0, |number, digit| 10 * number + i64::from(digit - b'0')))
            }
            _ => self.unread(text, None),
        }
    }
}

impl<'a> Unread<'a> {
    #[inline(never)]
    pub(super) fn parse(&self) -> Json<'a> {
        let tree = match self.extents {
            Some(extents) => read(self, extents),
            None => self.arena.read(self.text).ok(),
        };
        if tree.is_none() && !budget::is_spent() {
            self.arena.unreadable.set(true);
        }
        self.tree.set(Some(tree.unwrap_or_default()).filter(|_| !budget::is_spent()));
        tree.unwrap_or_default()
    }
}

/// Parses one object or array, given the extents of those nested in it. Returns `None` if it is malformed.
fn read<'a>(unread: &Unread<'a>, extents: &'a [Extent]) -> Option<Json<'a>> {
    let mut level = Level { arena: unread.arena, text: unread.text, at: 1, extents };
    if unread.text.as_bytes().first() == Some(&b'[') {
        return level.sequence(b']', Level::value).map(Json::List);
    }
    let mut previous = None;
    let mut is_sorted = true;
    let members = level.sequence(b'}', |level| {
        let key = level.key()?;
        is_sorted &= previous.replace(key).is_none_or(|previous| precedes(previous.as_bytes(), key.as_bytes()));
        level.expect(b':')?;
        Some((key, level.value()?))
    })?;
    Some(if is_sorted { Json::Map(members) } else { unread.arena.map(members.iter().copied()) })
}

#[inline(always)]
fn precedes(a: &[u8], b: &[u8]) -> bool {
    // Most keys differ within two bytes, and then need no call to `memcmp`.
    match (a, b) {
        ([a, ..], [b, ..]) if a != b => a < b,
        ([_, a, ..], [_, b, ..]) if a != b => a < b,
        _ => a < b,
    }
}

/// Like `text.get(start..end)`, which is not inlined when the module is optimised for size.
#[inline(always)]
fn between(text: &str, start: usize, end: usize) -> Option<&str> {
    Some(text.split_at_checked(end)?.0.split_at_checked(start)?.1)
}

struct Level<'a> {
    arena: &'a Arena,
    text: &'a str,
    at: usize,
    /// The extents of the objects and arrays that begin at or after `at`.
    extents: &'a [Extent],
}

impl<'a> Level<'a> {
    /// Skips whitespace, and returns the next byte without consuming it.
    #[inline(always)]
    fn peek(&mut self) -> Option<u8> {
        loop {
            let byte = *self.text.as_bytes().get(self.at)?;
            if byte > b' ' || !byte.is_ascii_whitespace() {
                return Some(byte);
            }
            self.at += 1;
        }
    }

    #[inline(always)]
    fn expect(&mut self, byte: u8) -> Option<()> {
        (self.peek()? == byte).then(|| self.at += 1)
    }

    #[inline(always)]
    fn take(&mut self, bytes: usize) -> Option<&'a str> {
        let start = self.at;
        self.at += bytes;
        between(self.text, start, self.at)
    }

    fn sequence<T: Copy>(&mut self, end: u8, mut element: impl FnMut(&mut Self) -> Option<T>) -> Option<&'a [T]> {
        if self.expect(end).is_some() {
            return Some(&[]);
        }
        let mut elements = SmallVec::<[T; 16]>::new();
        loop {
            let start = self.at;
            let extents_before = self.extents.len();
            elements.push(element(self)?);
            // A nested object or array was skipped, so its bytes cost nothing.
            let bytes = if self.extents.len() == extents_before { self.at - start } else { 0 };
            if !budget::charge(UNITS_PER_VALUE + 12 * bytes) {
                return Some(&[]);
            }
            if self.expect(b',').is_none() {
                return self.expect(end).map(|()| &*self.arena.bump.alloc_slice_copy(&elements));
            }
        }
    }

    #[inline(always)]
    fn key(&mut self) -> Option<&'a str> {
        (self.peek()? == b'"').then_some(())?;
        match self.string()? {
            Json::Text(key) => Some(key),
            escaped => escaped.as_text(),
        }
    }

    #[inline(always)]
    fn value(&mut self) -> Option<Json<'a>> {
        match self.peek()? {
            b'"' => self.string(),
            b'{' | b'[' => {
                let (extent, rest) = self.extents.split_first()?;
                let (nested, after) = rest.split_at_checked(extent.nested as usize)?;
                self.extents = after;
                Some(match self.take(extent.bytes as usize)? {
                    "{}" => Json::Map(&[]),
                    "[]" => Json::List(&[]),
                    text => self.arena.unread(text, Some(nested)),
                })
            }
            _ => {
                let rest = self.text.as_bytes().get(self.at..)?;
                let bytes =
                    rest.iter().take_while(|byte| byte.is_ascii_alphanumeric() || b"+-.".contains(byte)).count();
                self.take(bytes).filter(|text| !text.is_empty()).map(|text| self.arena.lazy(text))
            }
        }
    }

    #[inline(always)]
    fn string(&mut self) -> Option<Json<'a>> {
        let bytes = self.text.as_bytes();
        let start = self.at;
        let mut end = start + 1;
        let mut is_plain = true;
        loop {
            if let Some(ahead) = bytes.get(end..)?.first_chunk::<LANE>() {
                let found = lane_mask(ahead, 0, *b"\"\\");
                end += found.trailing_zeros() as usize;
                if found == 0 {
                    continue;
                }
            }
            match bytes.get(end)? {
                b'"' => break,
                b'\\' => {
                    end += 2;
                    is_plain = false;
                }
                _ => end += 1,
            }
        }
        self.at = end + 1;
        Some(if is_plain {
            Json::Text(between(self.text, start + 1, end)?)
        } else {
            self.arena.unread(self.text.get(start..=end)?, None)
        })
    }
}
