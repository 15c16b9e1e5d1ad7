//! Builds a whole tree with `serde_json`, which checks all of the text.

use std::fmt;

use serde::de::{DeserializeSeed, Deserializer, Error, MapAccess, SeqAccess, Visitor};

use super::{Arena, Json, MAX_DEPTH, Member, budget};

impl Arena {
    /// Parses the whole of a text.
    pub fn read<'a>(&'a self, text: &'a str) -> serde_json::Result<Json<'a>> {
        budget::charge(1_000 + 30 * text.len());
        let mut deserializer = serde_json::Deserializer::from_str(text);
        deserializer.disable_recursion_limit();
        let mut builder = Builder { arena: self, members: Vec::new(), items: Vec::new(), depth: 0 };
        let tree = (&mut builder).deserialize(&mut deserializer)?;
        deserializer.end().map(|()| tree)
    }
}

/// Builds a tree. All open objects share one stack of members, and all open arrays one stack of items.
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

impl<'a> DeserializeSeed<'a> for &mut Builder<'a> {
    type Value = Json<'a>;

    fn deserialize<D: Deserializer<'a>>(self, deserializer: D) -> Result<Json<'a>, D::Error> {
        if !budget::charge(200) {
            return Err(D::Error::custom("too much work"));
        }
        deserializer.deserialize_any(self)
    }
}

impl<'a> Visitor<'a> for &mut Builder<'a> {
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
        Ok(Json::Text(self.arena.text(text)))
    }

    fn visit_seq<A: SeqAccess<'a>>(self, mut seq: A) -> Result<Json<'a>, A::Error> {
        self.enter()?;
        let start = self.items.len();
        while let Some(item) = seq.next_element_seed(&mut *self)? {
            self.items.push(item);
        }
        let list = Json::List(self.arena.slice(self.items.get(start..).unwrap_or_default()));
        self.items.truncate(start);
        self.depth -= 1;
        Ok(list)
    }

    fn visit_map<A: MapAccess<'a>>(self, mut map: A) -> Result<Json<'a>, A::Error> {
        self.enter()?;
        let start = self.members.len();
        while let Some(key) = map.next_key_seed(&mut *self)? {
            let key = key.text();
            let value = map.next_value_seed(&mut *self)?;
            self.members.push((key, value));
        }
        let members = self.members.get(start..).unwrap_or_default();
        let map = if members.is_sorted_by(|a, b| a.0.bytes().lt(b.0.bytes())) {
            Json::Map(self.arena.slice(members))
        } else {
            self.arena.map(members.iter().copied())
        };
        self.members.truncate(start);
        self.depth -= 1;
        Ok(map)
    }
}
