//! Models what the server holds of a value after it has decoded it.

use write_guard_value::json::{Arena, Json, Member};
use write_guard_value::quantity::Quantity;

use crate::shape::{Shape, Type};

impl<'a> Shape<'a> {
    /// Returns `value` without undeclared members, and without the nulls and zeros that the server treats as absent. A
    /// CRD's defaults are filled in, but those of built-in types are not. A value of the wrong type is left unchanged.
    pub fn decoded(self, arena: &'a Arena, value: Json<'a>) -> Json<'a> {
        if !self.schema().is_set() && self.keeps_unknown() && !self.is_resource() {
            return value;
        }
        match value.read() {
            Json::List(_) => {
                let items = self.items();
                arena.list(value.items().iter().map(|item| items.decoded_element(arena, *item)))
            }
            Json::Map(_) => {
                let sent = value.members().iter().filter_map(|member| self.decoded_member(arena, *member));
                arena.map(self.schema_defaults(arena, value).chain(sent))
            }
            // Go's base64 decoder skips line breaks.
            Json::Text(text)
                if self.is_built_in() && self.value_type() == Type::Bytes && text.contains(['\n', '\r']) =>
            {
                Json::Text(arena.text(&text.replace(['\n', '\r'], "")))
            }
            scalar => scalar,
        }
    }

    /// Whether the server treats this value as absent.
    pub fn is_nothing(self, value: Json<'a>) -> bool {
        if self.keeps_zero() {
            return !value.is_set();
        }
        match (self.value_type(), value.read()) {
            (_, Json::Null)
            | (Type::Bool, Json::Bool(false))
            | (Type::Int32 | Type::Int64 | Type::Number | Type::IntOrText, Json::Int(0))
            | (Type::Text | Type::Bytes, Json::Text(""))
            | (Type::List, Json::List([]))
            | (Type::Map, Json::Map([])) => true,
            (Type::Quantity, _) => Quantity::of(value).is_some_and(|amount| amount.0 == 0),
            _ => false,
        }
    }

    fn decoded_member(self, arena: &'a Arena, (key, value): Member<'a>) -> Option<Member<'a>> {
        let Some(member) = self.member(key) else {
            let is_kept = self.keeps_unknown() || self.is_built_in() && self.value_type() != Type::Struct;
            return is_kept.then_some((key, value));
        };
        if self.is_built_in() && self.value_type() == Type::Map {
            return Some((key, member.decoded_element(arena, value)));
        }
        let keeps_null =
            || !member.is_built_in() && (!member.schema().is_set() || member.keyword("nullable").is_true());
        (!member.is_nothing(value) || !value.is_set() && keeps_null()).then(|| (key, member.decoded(arena, value)))
    }

    /// Decodes a list's item or a map's value. A `null` becomes the Go type's zero value, or the schema's default.
    fn decoded_element(self, arena: &'a Arena, value: Json<'a>) -> Json<'a> {
        if value.is_set() {
            return self.decoded(arena, value);
        }
        match self.value_type() {
            _ if self.keyword("nullable").is_true() => value,
            _ if !self.is_built_in() => self.decoded(arena, self.default_value(arena)),
            Type::Text | Type::Bytes => Json::Text(""),
            Type::Int32 | Type::Int64 => Json::Int(0),
            Type::Quantity => Json::Text("0"),
            Type::Struct => Json::Map(&[]),
            _ => value,
        }
    }

    fn schema_defaults(self, arena: &'a Arena, object: Json<'a>) -> impl Iterator<Item = Member<'a>> {
        let fields = (!self.is_built_in()).then(|| self.fields()).into_iter().flatten();
        fields.filter(move |(key, _)| !object.get(key).is_set()).filter_map(move |(key, field)| {
            let default = field.default_value(arena);
            default.is_set().then(|| (key, field.decoded(arena, default)))
        })
    }
}
