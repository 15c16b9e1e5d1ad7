//! Looks into JSON text without building a tree of it.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fmt;

use serde::Deserialize;
use serde::de::{Deserializer, MapAccess, SeqAccess, Visitor};
use serde_json::value::RawValue;

/// A string that is borrowed unless it has escapes.
#[derive(Deserialize, PartialEq, Eq, PartialOrd, Ord)]
struct Text<'j>(#[serde(borrow)] Cow<'j, str>);

/// The members of an object, with their values still as text. A value that is not an object has no members.
#[derive(Default)]
pub struct Members<'j>(BTreeMap<Text<'j>, &'j RawValue>);

impl<'j> Members<'j> {
    pub fn of(json: &'j str) -> Self {
        Self(serde_json::from_str(json).unwrap_or_default())
    }

    /// Returns a member's JSON, which may be `null`.
    pub fn raw(&self, key: &'static str) -> Option<&'j str> {
        self.0.get(&Text(key.into())).map(|value| value.get())
    }

    pub fn keys(&self) -> impl Iterator<Item = &str> {
        self.0.keys().map(|key| &*key.0)
    }

    pub fn has(&self, key: &'static str) -> bool {
        self.raw(key).is_some_and(|value| value != "null")
    }

    /// Returns a member if it is a string.
    pub fn text(&self, key: &'static str) -> Option<String> {
        serde_json::from_str(self.raw(key)?).ok()
    }

    pub fn members(&self, key: &'static str) -> Self {
        self.raw(key).map(Self::of).unwrap_or_default()
    }
}

/// Returns the JSON of each item, or `None` if the text is not an array.
pub fn items(json: &str) -> Option<Vec<&str>> {
    let items: Vec<&RawValue> = serde_json::from_str(json).ok()?;
    Some(items.into_iter().map(RawValue::get).collect())
}

/// Checks that a text is valid JSON, and tells whether some object in it has a key twice.
pub fn has_repeated_key(json: &str) -> serde_json::Result<bool> {
    serde_json::from_str(json).map(|HasRepeatedKey(found)| found)
}

struct HasRepeatedKey(bool);

impl<'j> Deserialize<'j> for HasRepeatedKey {
    fn deserialize<D: Deserializer<'j>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Self(false))
    }
}

macro_rules! scalars {
    ($($visit:ident($($type:ty)?)),+) => {$(
        fn $visit<E>(self $(, _: $type)?) -> Result<Self, E> {
            Ok(self)
        }
    )+};
}

impl<'j> Visitor<'j> for HasRepeatedKey {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("JSON")
    }

    scalars!(visit_unit(), visit_bool(bool), visit_i64(i64), visit_u64(u64), visit_f64(f64), visit_str(&str));

    fn visit_seq<A: SeqAccess<'j>>(mut self, mut items: A) -> Result<Self, A::Error> {
        while let Some(Self(found)) = items.next_element()? {
            self.0 |= found;
        }
        Ok(self)
    }

    fn visit_map<A: MapAccess<'j>>(mut self, mut members: A) -> Result<Self, A::Error> {
        let mut keys = Vec::new();
        while let Some((key, Self(found))) = members.next_entry::<Text<'j>, Self>()? {
            keys.push(key);
            self.0 |= found;
        }
        keys.sort_unstable();
        self.0 |= keys.windows(2).any(|pair| pair[0] == pair[1]);
        Ok(self)
    }
}
