//! Models what the server does to an object before admission: it decodes it and fills in defaults.

mod dependent;
pub mod service;

use std::cell::RefCell;

use rustc_hash::FxHashMap;
use write_guard_value::json::{Arena, Json, zip_members};

use crate::shape::GoStruct;
use crate::shape::{Shape, Type};

/// Fills in defaults. It caches those of each Go struct, so reuse one for many objects.
pub struct Defaults<'a> {
    /// The arena that holds the results.
    pub arena: &'a Arena,
    constants: RefCell<FxHashMap<GoStruct, Json<'a>>>,
}

impl<'a> Defaults<'a> {
    /// Starts with an empty cache.
    pub fn new(arena: &'a Arena) -> Self {
        Self { arena, constants: RefCell::default() }
    }

    /// Decodes an object and fills in its defaults, which gives the object that admission sees.
    pub fn complete(&self, shape: Shape<'a>, object: Json<'a>) -> Json<'a> {
        let decoded = shape.decoded(self.arena, object);
        // Decoding has filled in a CRD's defaults.
        if shape.is_built_in() { self.filled(shape, decoded) } else { decoded }
    }

    /// Fills in the defaults of every built-in struct in a value that is already decoded.
    pub fn filled(&self, shape: Shape<'a>, value: Json<'a>) -> Json<'a> {
        match (value.read(), shape.value_type()) {
            (Json::List(items), Type::List) if shape.items().value_type() == Type::Struct => {
                self.arena.list(items.iter().map(|item| self.filled(shape.items(), *item)))
            }
            (Json::Map(_), Type::Struct) if !is_schema(shape) => {
                let value = dependent::fill(self.arena, shape.go_struct(), value);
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

    /// Returns the defaults of a struct that do not depend on its other fields.
    fn constants_of(&self, shape: Shape<'a>) -> Json<'a> {
        let default = |field: Shape<'a>| match field.default_value(self.arena) {
            // A struct field that is not a pointer always exists, so its own defaults apply too.
            Json::Null if field.value_type() == Type::Struct && !field.keeps_zero() => Json::Map(&[]),
            default => default,
        };
        let constants = || {
            let all = shape.fields().map(|(name, field)| (name, default(field)));
            self.arena.map(all.filter(|(_, default)| default.is_set()))
        };
        *self.constants.borrow_mut().entry(shape.go_struct()).or_insert_with(constants)
    }
}

/// Whether this is the Go struct of a CRD's schema. Walks skip it, as it is large and has no defaults or unions.
pub(crate) fn is_schema(shape: Shape<'_>) -> bool {
    shape.go_struct() == GoStruct::ApiextensionsV1JSONSchemaProps
}
