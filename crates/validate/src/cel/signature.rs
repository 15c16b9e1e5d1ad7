//! One way to call a function: its types, its price, and the releases that have it.

use write_guard_server::versions::Versions;

use super::types::Type;

pub(super) struct Signature {
    /// Whether the first parameter stands before the function's name.
    pub is_method: bool,
    pub parameters: &'static [Pattern],
    pub result: Pattern,
    pub price: Price,
    /// The first release that accepts it in a new expression.
    pub since: u32,
}

pub(super) const fn function(parameters: &'static [Pattern], result: Pattern) -> Signature {
    Signature { is_method: false, parameters, result, price: Price::Fixed(1), since: Versions::OLDEST }
}

pub(super) const fn method(parameters: &'static [Pattern], result: Pattern) -> Signature {
    Signature { is_method: true, ..function(parameters, result) }
}

impl Signature {
    pub const fn at(self, price: Price) -> Self {
        Self { price, ..self }
    }

    pub const fn since(self, since: u32) -> Self {
        Self { since, ..self }
    }
}

/// A type in a signature. `A` and `B` each stand for any one type.
#[derive(Clone, Copy)]
pub(super) enum Pattern {
    A,
    B,
    Dyn,
    Bool,
    Int,
    Uint,
    Double,
    Text,
    Bytes,
    Duration,
    Time,
    List(&'static Self),
    Map(&'static Self, &'static Self),
    Optional(&'static Self),
    TypeOf(&'static Self),
    Library(&'static str),
}

impl Pattern {
    pub fn with(self, open @ [a, b]: &[Type; 2]) -> Type {
        match self {
            Self::A => a.clone(),
            Self::B => b.clone(),
            Self::Dyn => Type::Dyn,
            Self::Bool => Type::Bool,
            Self::Int => Type::Int,
            Self::Uint => Type::Uint,
            Self::Double => Type::Double,
            Self::Text => Type::String,
            Self::Bytes => Type::Bytes,
            Self::Duration => Type::Duration,
            Self::Time => Type::Timestamp,
            Self::List(item) => Type::list(item.with(open)),
            Self::Map(key, value) => Type::map(key.with(open), value.with(open)),
            Self::Optional(value) => Type::optional(value.with(open)),
            Self::TypeOf(value) => Type::Of(value.with(open).into()),
            Self::Library(name) => Type::Library(name),
        }
    }
}

/// How the server estimates the cost of a call. `prices.rs` has the formulas.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Price {
    Fixed(u64),
    Choice,
    AsDyn,
    Equality,
    Comparison,
    JoinedTexts,
    JoinedLists,
    /// An index, which takes this step in the schema.
    Index(&'static str),
    Membership,
    /// This many passes over the text in the operand at this position, and then a fixed cost.
    Reading {
        operand: usize,
        passes: f64,
        more: u64,
    },
    /// One pass over the first operand, for a result of its size.
    Copying,
    Encoding,
    Decoding,
    Quoting,
    Substring,
    Matching,
    Finding,
    Replacing,
    Splitting,
    Joining,
    Validating,
    Scanning,
    /// This many comparisons of each item of one list with each of another.
    SetComparison(u64),
    Slicing,
    Counting,
    Reversing,
    Flattening,
    /// This much for each pair of items in the last operand.
    Pairing(f64),
}
