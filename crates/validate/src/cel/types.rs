//! CEL's types.

use std::collections::BTreeMap;
use std::fmt;
use std::rc::Rc;

#[derive(Clone, Default)]
pub(crate) enum Type {
    /// Known only when the expression runs.
    #[default]
    Dyn,
    /// The same, but a device selector may have it as its result.
    Any,
    Null,
    Bool,
    Int,
    Uint,
    Double,
    String,
    Bytes,
    Duration,
    Timestamp,
    List(Rc<Self>),
    Map(Rc<Self>, Rc<Self>),
    Optional(Rc<Self>),
    /// The type of a type, such as that of the name `int`.
    Of(Rc<Self>),
    /// A type of one of Kubernetes' libraries, such as a quantity. It has no fields.
    Library(&'static str),
    /// An object with declared fields. Each place in a schema is a type of its own.
    Object(Rc<Declared>),
    /// `JSONPatch`, `Object` or a part of one, as a mutation builds them.
    Patch(Rc<str>),
    /// A type that the checker has yet to infer, by its number.
    Variable(usize),
}

/// What a schema tells CEL about a value: its type, and how large it can be.
#[derive(Clone, Default)]
pub(crate) struct Declared {
    pub contents: Contents,
    /// The most items, entries or bytes.
    pub most: u64,
    /// The length of the shortest JSON text.
    pub least_bytes: u64,
    /// The keyword that would change `most`.
    pub limit: Option<Limit>,
}

#[derive(Clone)]
pub(crate) enum Contents {
    Plain(Type),
    List(Rc<Declared>),
    Map(Rc<Declared>, Rc<Declared>),
    /// The fields by their escaped names. One that is declared without a type has `None`, and CEL cannot read it.
    Fields(BTreeMap<String, Option<Rc<Declared>>>),
}

impl Default for Contents {
    fn default() -> Self {
        Self::Plain(Type::Dyn)
    }
}

/// A keyword that bounds a value's size.
#[derive(Clone, Copy)]
pub(crate) struct Limit {
    pub keyword: &'static str,
    /// The keyword's value, if the schema has it.
    pub given: Option<u64>,
    /// What each unit of the keyword adds to the size: a character counts as four bytes.
    pub unit: u64,
}

impl Type {
    pub fn list(item: Self) -> Self {
        Self::List(item.into())
    }

    pub fn map(key: Self, value: Self) -> Self {
        Self::Map(key.into(), value.into())
    }

    pub fn optional(value: Self) -> Self {
        Self::Optional(value.into())
    }

    pub fn is_dynamic(&self) -> bool {
        matches!(self, Self::Dyn | Self::Any)
    }

    pub fn is_scalar(&self) -> bool {
        matches!(self, Self::Bool | Self::Int | Self::Uint | Self::Double | Self::Duration | Self::Timestamp)
    }

    /// The types that this one is made of.
    pub fn parts(&self) -> impl Iterator<Item = &Self> {
        let parts = match self {
            Self::List(part) | Self::Optional(part) | Self::Of(part) => [Some(&**part), None],
            Self::Map(key, value) => [Some(&**key), Some(&**value)],
            _ => [None, None],
        };
        parts.into_iter().flatten()
    }

    /// Returns this type with each of its parts replaced.
    pub fn with_parts(&self, mut replace: impl FnMut(&Self) -> Self) -> Self {
        match self {
            Self::List(item) => Self::list(replace(item)),
            Self::Map(key, value) => Self::map(replace(key), replace(value)),
            Self::Optional(value) => Self::optional(replace(value)),
            Self::Of(named) => Self::Of(replace(named).into()),
            other => other.clone(),
        }
    }

    /// Whether two types are the same, apart from their parts.
    pub fn is_same_kind(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Library(a), Self::Library(b)) => a == b,
            (Self::Object(a), Self::Object(b)) => Rc::ptr_eq(a, b),
            (Self::Patch(a), Self::Patch(b)) => a == b,
            (Self::Variable(a), Self::Variable(b)) => a == b,
            _ => std::mem::discriminant(self) == std::mem::discriminant(other),
        }
    }

    /// The number of types that this one is written with.
    pub fn size(&self) -> usize {
        1 + self.parts().map(Self::size).sum::<usize>()
    }
}

impl PartialEq for Type {
    fn eq(&self, other: &Self) -> bool {
        self.is_same_kind(other) && self.parts().eq(other.parts())
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::List(item) => return write!(f, "list({item})"),
            Self::Map(key, value) => return write!(f, "map({key}, {value})"),
            Self::Optional(value) => return write!(f, "optional({value})"),
            Self::Dyn | Self::Any | Self::Variable(_) => "dyn",
            Self::Null => "null",
            Self::Bool => "bool",
            Self::Int => "int",
            Self::Uint => "uint",
            Self::Double => "double",
            Self::String => "string",
            Self::Bytes => "bytes",
            Self::Duration => "duration",
            Self::Timestamp => "timestamp",
            Self::Of(_) => "type",
            Self::Object(_) => "object",
            Self::Library(name) => name,
            Self::Patch(name) => name,
        })
    }
}
