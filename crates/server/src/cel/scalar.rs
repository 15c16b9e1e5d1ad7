//! Kubernetes' scalar types in CEL. Times are among them because the `cel` crate's own would bring a time zone database
//! into the module.

use std::any::Any;
use std::cmp::Ordering;

use cel::common::traits::{Adder, Comparer, Subtractor};
use cel::common::types::{Kind, Type};
use cel::common::value::{CowVal, StaticVal, Val};
use write_guard_value::quantity::Quantity;
use write_guard_value::time::{Nanos, SECOND};

use super::error::{Result, fails, mistyped};
use crate::formats::Url;

#[derive(Clone, Debug)]
pub(super) enum Scalar {
    /// A moment, and the offset from UTC in seconds that it was written with.
    Timestamp(Nanos, i32),
    Duration(Nanos),
    /// `is_whole` says whether the server stores the amount as an integer, as it does `1k` but not `1000m`.
    Quantity {
        amount: Quantity,
        is_whole: bool,
    },
    Version(semver::Version),
    Address(std::net::IpAddr),
    Network(ipnet::IpNet),
    Url(Box<Url>),
    Format(&'static str),
    /// A value that does not match its schema. It is an error only if a rule uses it.
    Invalid,
}

pub(super) const TIMESTAMP_TYPE: Type = Type::simple_type(Kind::Opaque, "google.protobuf.Timestamp");
pub(super) const DURATION_TYPE: Type = Type::simple_type(Kind::Opaque, "google.protobuf.Duration");
pub(super) static OTHER_TYPE: Type = Type::simple_type(Kind::Opaque, "kubernetes");

impl Scalar {
    /// CEL's timestamps reach from the year 1 to 9999.
    pub fn timestamp(moment: Nanos, offset: i32) -> Result<Self> {
        let is_in_range = (-62_135_596_800 * SECOND..253_402_300_800 * SECOND).contains(&moment);
        is_in_range.then_some(Self::Timestamp(moment, offset)).ok_or_else(fails)
    }

    pub fn duration(span: Nanos) -> Result<Self> {
        i64::try_from(span).map(|_| Self::Duration(span)).map_err(|_| fails())
    }

    /// Computes `self + sign * other` for timestamps and durations.
    fn plus(&self, sign: i128, other: &dyn Val) -> Result<Self> {
        match (self, other.downcast_ref().ok_or_else(mistyped)?, sign) {
            (Self::Duration(a), Self::Duration(b), _) | (Self::Timestamp(a, _), Self::Timestamp(b, _), -1) => {
                Self::duration(a + sign * b)
            }
            (Self::Timestamp(a, offset), Self::Duration(b), _) | (Self::Duration(a), Self::Timestamp(b, offset), 1) => {
                Self::timestamp(a + sign * b, *offset)
            }
            _ => Err(mistyped()),
        }
    }

    fn order(&self, other: &Self) -> Option<Ordering> {
        match (self, other) {
            (Self::Timestamp(a, _), Self::Timestamp(b, _)) | (Self::Duration(a), Self::Duration(b)) => Some(a.cmp(b)),
            (Self::Quantity { amount: a, .. }, Self::Quantity { amount: b, .. }) => Some(a.cmp(b)),
            (Self::Version(a), Self::Version(b)) => Some(a.cmp_precedence(b)),
            _ => None,
        }
    }
}

impl PartialEq for Scalar {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Address(a), Self::Address(b)) => a == b,
            (Self::Network(a), Self::Network(b)) => a == b,
            (Self::Url(a), Self::Url(b)) => a == b,
            (Self::Format(a), Self::Format(b)) => a == b,
            _ => self.order(other) == Some(Ordering::Equal),
        }
    }
}

impl StaticVal for Scalar {}

impl Val for Scalar {
    fn get_type(&self) -> &Type {
        static TIMES: [Type; 2] = [TIMESTAMP_TYPE, DURATION_TYPE];
        match (self, &TIMES) {
            (Self::Timestamp(..), [own, _]) | (Self::Duration(_), [_, own]) => own,
            _ => &OTHER_TYPE,
        }
    }

    fn cel_type() -> &'static Type {
        &OTHER_TYPE
    }

    fn as_any(&self) -> Option<&dyn Any> {
        Some(self)
    }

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
    fn compare(&self, other: &dyn Val) -> Result<Ordering> {
        other.downcast_ref().and_then(|other| self.order(other)).ok_or_else(mistyped)
    }
}

impl Adder for Scalar {
    fn add<'b, 'v>(&'b self, other: &(dyn Val + 'v)) -> Result<CowVal<'b, 'v>>
    where
        Self: 'v,
    {
        self.plus(1, other).map(CowVal::owned)
    }
}

impl Subtractor for Scalar {
    fn sub<'b, 'v>(&'b self, other: &(dyn Val + 'v)) -> Result<CowVal<'b, 'v>>
    where
        Self: 'v,
    {
        self.plus(-1, other).map(CowVal::owned)
    }
}

/// Fails if the value does not match its schema.
pub(super) fn usable(value: &dyn Val) -> Result<()> {
    if matches!(value.downcast_ref(), Some(Scalar::Invalid)) { Err(fails()) } else { Ok(()) }
}
