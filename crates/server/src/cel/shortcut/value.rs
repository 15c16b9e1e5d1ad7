//! The values that a shortcut knows. Everywhere here, `None` means that the shortcut gives up.

use std::rc::Rc;

use write_guard_value::json::Json;

use crate::cel::values::TYPED_FORMATS;
use crate::shape::Shape;

/// More members than this are not worth reading in advance, as the rules name only a few.
const MOST_MEMBERS: usize = 8;

#[derive(Clone)]
pub(super) enum Value<'t, 'a> {
    Bool(bool),
    Int(i64),
    Text(&'t str),
    /// A list or an object of the input, with its shape.
    Input(Shape<'a>, Json<'a>),
    /// A list that the rule has built.
    List(Rc<[Value<'t, 'a>]>),
}

impl<'t, 'a: 't> Value<'t, 'a> {
    /// Takes only a value that is in CEL what it is in JSON.
    fn of(shape: Shape<'a>, value: Json<'a>) -> Option<Self> {
        match (value.read(), shape.keyword("type").text()) {
            (Json::Bool(value), "boolean" | "") => Some(Self::Bool(value)),
            (Json::Int(number), "integer" | "") => Some(Self::Int(number)),
            (Json::Text(text), "string" | "") if !TYPED_FORMATS.contains(&shape.keyword("format").text()) => {
                Some(Self::Text(text))
            }
            (read @ Json::List(_), "array" | "") | (read @ Json::Map(_), "object" | "") => {
                Some(Self::Input(shape, read))
            }
            _ => None,
        }
    }

    pub fn member(&self, key: &str) -> Option<Self> {
        let Self::Input(shape, object) = self else { return None };
        Self::of(shape.member(key)?, object.member(key)?)
    }

    pub fn has(&self, key: &str) -> Option<bool> {
        let Self::Input(shape, object @ Json::Map(_)) = self else { return None };
        // Whether a rule can see a null or an undeclared member depends on the schema.
        object
            .member(key)
            .map_or(Some(false), |member| (member.is_set() && shape.member(key).is_some()).then_some(true))
    }

    pub fn size(&self) -> Option<usize> {
        match self {
            Self::Text(text) if text.is_ascii() => Some(text.len()),
            Self::Input(_, Json::List(items)) => Some(items.len()),
            Self::Input(shape, Json::Map(members)) if is_map(*shape) => Some(members.len()),
            Self::List(items) => Some(items.len()),
            _ => None,
        }
    }

    /// What a loop visits at this position: a list's item, or a map's key.
    pub fn element(&self, index: usize) -> Option<Self> {
        match self {
            Self::Input(shape, Json::List(items)) => Self::of(shape.items(), *items.get(index)?),
            Self::Input(_, Json::Map(members)) => Some(Self::Text(members.get(index)?.0)),
            Self::List(items) => items.get(index).cloned(),
            _ => None,
        }
    }

    pub fn element_count(&self) -> Option<usize> {
        self.size().filter(|_| !matches!(self, Self::Text(_)))
    }

    pub fn equals(&self, other: &Self) -> Option<bool> {
        match (self, other) {
            (Self::Bool(left), Self::Bool(right)) => Some(left == right),
            (Self::Int(left), Self::Int(right)) => Some(left == right),
            (Self::Text(left), Self::Text(right)) => Some(left == right),
            _ => None,
        }
    }
}

/// Whether a rule sees every key of an object of this shape.
fn is_map(shape: Shape<'_>) -> bool {
    shape.keyword("additionalProperties").is_map() && !shape.keyword("properties").is_set()
}

/// The value of `self`. Its members are read once, because several rules usually name the same few.
pub(super) struct Subject<'a> {
    pub value: Option<Value<'a, 'a>>,
    members: Vec<(&'a str, Value<'a, 'a>)>,
}

impl<'a> Subject<'a> {
    pub fn new(shape: Shape<'a>, value: Json<'a>) -> Self {
        let read = |&(key, member): &(&'a str, Json<'a>)| Some((key, Value::of(shape.member(key)?, member)?));
        let members = value.members().iter().take(MOST_MEMBERS).filter_map(read).collect();
        Self { value: Value::of(shape, value), members }
    }

    pub fn member(&self, key: &str) -> Option<Value<'a, 'a>> {
        let own = self.value.as_ref()?;
        self.members.iter().find(|(name, _)| *name == key).map(|(_, member)| member.clone()).or_else(|| own.member(key))
    }
}
