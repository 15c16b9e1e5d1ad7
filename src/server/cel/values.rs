//! Gives JSON the types that Kubernetes gives it in CEL.

use std::any::Any;
use std::cmp::Ordering;
use std::collections::HashMap;

use cel::ExecutionError;
use cel::common::traits::{Adder, Comparer, Subtractor};
use cel::common::types::{CelBool, CelDouble, CelInt, CelList, CelMap, CelMapKey, CelNull, CelString, Kind, Type};
use cel::common::value::{CowVal, StaticVal, Val};

use super::{budget, failure};
use crate::server::crd::{RESOURCE_MEMBERS, Schema};
use crate::value::json::{Arena, Json};
use crate::value::pattern::pair_items_by;
use crate::value::quantity::Quantity;
use crate::value::time::{Nanos, parse_duration, parse_timestamp};

/// A set or a map list: equal to a list with the same items in any order.
#[derive(Debug)]
pub(super) struct Unordered(pub CelList<'static>);

/// Kubernetes' scalar types. The crate's own times would bring in a time zone database.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Scalar {
    Timestamp(Nanos),
    Duration(Nanos),
    Quantity(Quantity),
    Version(semver::Version),
    Address(std::net::IpAddr),
    Network(ipnet::IpNet),
    /// Of `format: byte`, still in base64: good for equality only.
    Bytes(String),
}

/// Starts the key of a null or undeclared field, which counts in equality although no rule can select it.
pub(super) const HIDDEN: char = '\0';

static OWN_TYPE: Type = Type::simple_type(Kind::Opaque, "kubernetes");

macro_rules! own_type {
    () => {
        fn get_type(&self) -> &Type {
            &OWN_TYPE
        }

        fn cel_type() -> &'static Type {
            &OWN_TYPE
        }

        fn as_any(&self) -> Option<&dyn Any> {
            Some(self)
        }
    };
}

impl StaticVal for Unordered {}

impl Val for Unordered {
    own_type!();

    fn equals(&self, other: &dyn Val) -> bool {
        super::equality::equal(self, other).unwrap_or_default()
    }

    fn clone_as_boxed<'v>(&self) -> Box<dyn Val + 'v> {
        Box::new(Self(self.0.iter().map(|item| item.clone_as_boxed()).collect::<Vec<_>>().into()))
    }
}

impl StaticVal for Scalar {}

impl Val for Scalar {
    own_type!();

    fn equals(&self, other: &dyn Val) -> bool {
        other.downcast_ref() == Some(self)
    }

    fn clone_as_boxed<'v>(&self) -> Box<dyn Val + 'v> {
        Box::new(self.clone())
    }

    fn as_comparer(&self) -> Option<&dyn Comparer> {
        Some(self)
    }

    fn as_adder<'b, 'v>(&'b self) -> Option<&'b (dyn Adder + 'v)>
    where
        Self: 'v,
    {
        Some(self)
    }

    fn as_subtractor<'b, 'v>(&'b self) -> Option<&'b (dyn Subtractor + 'v)>
    where
        Self: 'v,
    {
        Some(self)
    }
}

impl Comparer for Scalar {
    fn compare(&self, other: &dyn Val) -> Result<Ordering, ExecutionError> {
        match (self, other.downcast_ref::<Self>().ok_or_else(failure)?) {
            (Self::Bytes(_), _) => Err(failure()),
            (a, b) if std::mem::discriminant(a) == std::mem::discriminant(b) => Ok(a.cmp(b)),
            _ => Err(failure()),
        }
    }
}

impl Scalar {
    /// `self + sign * other`.
    pub fn plus(&self, sign: i128, other: &dyn Val) -> Option<Self> {
        let sum = |a: i128, b: i128| a.checked_add(b.checked_mul(sign)?);
        let whole = other
            .downcast_ref::<CelInt>()
            .map(|number| Self::Quantity(Quantity(i128::from(*number.inner()) * Quantity::ONE)));
        match (self, other.downcast_ref().or(whole.as_ref())?, sign) {
            (Self::Duration(a), Self::Duration(b), _) | (Self::Timestamp(a), Self::Timestamp(b), -1) => {
                sum(*a, *b).map(Self::Duration)
            }
            (Self::Timestamp(a), Self::Duration(b), _) | (Self::Duration(a), Self::Timestamp(b), 1) => {
                sum(*a, *b).map(Self::Timestamp)
            }
            (Self::Quantity(a), Self::Quantity(b), _) => sum(a.0, b.0).map(|sum| Self::Quantity(Quantity(sum))),
            _ => None,
        }
    }
}

impl Adder for Scalar {
    fn add<'b, 'v>(&'b self, other: &(dyn Val + 'v)) -> Result<CowVal<'b, 'v>, ExecutionError>
    where
        Self: 'v,
    {
        self.plus(1, other).map(CowVal::owned).ok_or_else(failure)
    }
}

impl Subtractor for Scalar {
    fn sub<'b, 'v>(&'b self, other: &(dyn Val + 'v)) -> Result<CowVal<'b, 'v>, ExecutionError>
    where
        Self: 'v,
    {
        self.plus(-1, other).map(CowVal::owned).ok_or_else(failure)
    }
}

/// The items of a list of either sort.
pub(super) fn items<'b, 'v>(value: &'b (dyn Val + 'v)) -> Option<&'b [Box<dyn Val + 'v>]> {
    value
        .downcast_ref::<CelList>()
        .map(CelList::inner)
        .or_else(|| value.downcast_ref::<Unordered>().map(|list| list.0.inner()))
}

/// A string in a format that CEL knows; `Some(None)` if it does not keep to it.
fn formatted(schema: Schema<'_>, text: &str) -> Option<Option<Scalar>> {
    match schema.0.get("format").text() {
        "date-time" => Some(parse_timestamp(text).map(Scalar::Timestamp)),
        "date" => Some(parse_timestamp(&format!("{text}T00:00:00Z")).map(Scalar::Timestamp)),
        "duration" => Some(parse_duration(text).map(Scalar::Duration)),
        "byte" => Some(Some(Scalar::Bytes(text.into()))),
        _ => None,
    }
}

pub(super) fn typed<'a>(schema: Schema<'a>, value: Json<'a>) -> Result<Box<dyn Val>, ExecutionError> {
    budget::charge(value.text().len() / budget::BYTES_PER_UNIT)?;
    Ok(match value.read() {
        Json::Null | Json::Unread(_) => Box::new(CelNull),
        Json::Bool(value) => Box::new(CelBool::from(value)),
        Json::Int(number) if schema.type_name() == "number" => Box::new(CelDouble::from(number as f64)),
        Json::Int(number) => Box::new(CelInt::from(number)),
        Json::Float(number) => Box::new(CelDouble::from(number)),
        Json::Text(text) => match formatted(schema, text) {
            Some(scalar) => Box::new(scalar.ok_or_else(failure)?),
            None => Box::new(CelString::from(text.to_owned())),
        },
        Json::List(items) => {
            let list =
                CelList::from(items.iter().map(|item| typed(schema.items(), *item)).collect::<Result<Vec<_>, _>>()?);
            if schema.list_type() == "atomic" { Box::new(list) } else { Box::new(Unordered(list)) }
        }
        Json::Map(members) => {
            let is_object = schema.properties().next().is_some();
            let member = |&(key, value): &(&str, Json<'a>)| {
                budget::charge(key.len() / budget::BYTES_PER_UNIT)?;
                let is_unknown =
                    schema.type_name() == "object" && schema.member(key).is_none() && !RESOURCE_MEMBERS.contains(&key);
                let name =
                    if is_object && !value.is_set() || is_unknown { format!("{HIDDEN}{key}") } else { key.to_owned() };
                Ok((CelMapKey::from(name), typed(schema.member(key).unwrap_or_default(), value)?))
            };
            Box::new(CelMap::from(members.iter().map(member).collect::<Result<HashMap<_, _>, ExecutionError>>()?))
        }
    })
}

/// `old`, ordered and spelt like `new` wherever CEL sees no difference, so that a plain comparison finds the rest.
pub(crate) fn aligned<'a>(arena: &'a Arena, schema: Schema<'a>, old: Json<'a>, new: Json<'a>) -> Json<'a> {
    match (old.read(), new.read()) {
        _ if old == new => new,
        (Json::Text(a), Json::Text(b))
            if formatted(schema, a).flatten().is_some_and(|a| Some(Some(a)) == formatted(schema, b)) =>
        {
            new
        }
        (Json::Map(members), Json::Map(_)) => arena.map(
            members
                .iter()
                .map(|&(key, old)| (key, aligned(arena, schema.member(key).unwrap_or_default(), old, new.get(key)))),
        ),
        (Json::List(_), Json::List(_)) => {
            let keys = schema.list_keys();
            let pairs = pair_items_by(old, new, |index, item| match schema.list_type() {
                "map" => (0, keys.iter().map(|key| item.get(key)).collect()),
                "set" => (0, vec![item]),
                _ => (index, Vec::new()),
            });
            let mut left_over = pairs.iter().filter(|pair| !pair.2.is_set()).map(|pair| pair.1);
            let in_place = pairs.iter().filter(|pair| pair.2.is_set());
            let mut items: Vec<_> = in_place
                .filter_map(|&(_, old, new)| {
                    if old.is_set() { Some(aligned(arena, schema.items(), old, new)) } else { left_over.next() }
                })
                .collect();
            items.extend(left_over);
            arena.list(items)
        }
        _ => old,
    }
}
