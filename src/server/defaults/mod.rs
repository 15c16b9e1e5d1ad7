//! What the server makes of an object before admission: it decodes it, and fills in defaults.

mod dependent;
pub mod service;

use std::cell::RefCell;

use rustc_hash::FxHashMap;

use crate::server::shape::{Shape, Type};
use crate::value::json::{Arena, Json, zip_members};

/// Fills in defaults. It remembers each Go type's, so keep one for many objects.
pub struct Defaults<'a> {
    /// Holds the results.
    pub arena: &'a Arena,
    constants: RefCell<FxHashMap<&'a str, Json<'a>>>,
}

impl<'a> Defaults<'a> {
    /// For trees in `arena`.
    pub fn new(arena: &'a Arena) -> Self {
        Self { arena, constants: RefCell::default() }
    }

    /// The object as admission sees it.
    pub fn complete(&self, shape: Shape<'a>, object: Json<'a>) -> Json<'a> {
        let decoded = shape.decoded(self.arena, object);
        // Decoding has filled in a CRD's defaults.
        if shape.is_built_in() { self.filled(shape, decoded) } else { decoded }
    }

    /// A decoded value with the defaults of every built-in struct in it.
    pub fn filled(&self, shape: Shape<'a>, value: Json<'a>) -> Json<'a> {
        match (value.read(), shape.value_type()) {
            (Json::List(items), Type::List) if shape.items().value_type() == Type::Struct => {
                self.arena.list(items.iter().map(|item| self.filled(shape.items(), *item)))
            }
            (Json::Map(_), Type::Struct) if !is_schema(shape) => {
                let value = dependent::fill(self.arena, shape.go_type(), value);
                self.arena.map(zip_members(value, self.constants_of(shape)).map(|(key, stated, default)| {
                    let value = if stated.is_set() { stated } else { default };
                    match value.read() {
                        Json::Map(_) | Json::List(_) => {
                            (key, self.filled(shape.member(key).unwrap_or_default(), value))
                        }
                        _ => (key, value),
                    }
                }))
            }
            _ => value,
        }
    }

    /// The members that a struct gets whatever else it holds.
    fn constants_of(&self, shape: Shape<'a>) -> Json<'a> {
        let default = |field: Shape<'a>| match field.default_value(self.arena) {
            // A struct that is no pointer is always there, and so are the defaults in it.
            Json::Null if field.value_type() == Type::Struct && !field.keeps_zero() => Json::Map(&[]),
            default => default,
        };
        let constants = || {
            let all = shape.fields().map(|(name, field)| (name, default(field)));
            self.arena.map(all.filter(|member| member.1.is_set()))
        };
        *self.constants.borrow_mut().entry(shape.go_type()).or_insert_with(constants)
    }
}

/// A CRD's schema, which is large and has neither defaults nor unions of its own.
pub(crate) fn is_schema(shape: Shape<'_>) -> bool {
    shape.go_type() == "apiextensions/v1.JSONSchemaProps"
}
