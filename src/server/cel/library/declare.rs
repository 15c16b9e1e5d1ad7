//! How a function of the library is written down, and how it reads its arguments.

use std::cmp::Ordering;

use cel::common::functions::Function;
use cel::common::types::{CelBool, CelInt, CelList, CelOptional, CelString};
use cel::common::value::{CowVal, Val};

use crate::server::cel::budget;
use crate::server::cel::collection::items;
use crate::server::cel::error::{Result, fails, mistyped};
use crate::server::cel::scalar::Scalar;

pub(super) type Declaration = (&'static str, Form, Function);

/// With the number of arguments.
#[derive(Clone, Copy)]
pub(super) enum Form {
    Global(usize),
    Method(usize),
}

/// A function from an expression over its [`Args`], in which `?` ends the call with an error.
macro_rules! function {
    (|$args:ident| $body:expr) => {
        |args| {
            let $args = super::declare::Args(args);
            let value = super::declare::Returned::boxed($body);
            Ok(cel::common::value::CowVal::Owned(value))
        }
    };
}
pub(super) use function;

/// What a function may return.
pub(super) trait Returned<'v> {
    fn boxed(self) -> Box<dyn Val + 'v>;
}

macro_rules! returned {
    ($($rust:ty => $cel:ty),*) => {$(
        impl<'v> Returned<'v> for $rust {
            fn boxed(self) -> Box<dyn Val + 'v> {
                Box::new(<$cel>::from(self))
            }
        }
    )*};
}
returned!(bool => CelBool, i64 => CelInt, f64 => cel::common::types::CelDouble, String => CelString<'v>);
returned!(Scalar => Scalar, cel::common::types::CelMap<'v> => cel::common::types::CelMap<'v>);

impl<'v> Returned<'v> for Box<dyn Val + 'v> {
    fn boxed(self) -> Self {
        self
    }
}

impl<'v, T: Returned<'v>> Returned<'v> for Vec<T> {
    fn boxed(self) -> Box<dyn Val + 'v> {
        Box::new(CelList::from(self.into_iter().map(T::boxed).collect::<Vec<_>>()))
    }
}

impl<'v, T: Returned<'v>> Returned<'v> for Option<T> {
    fn boxed(self) -> Box<dyn Val + 'v> {
        Box::new(self.map_or_else(CelOptional::none, |value| CelOptional::of(value.boxed())))
    }
}

/// A method's target is the first.
pub(super) struct Args<'b, 'v>(pub Vec<CowVal<'b, 'v>>);

impl<'v> Args<'_, 'v> {
    pub fn get(&self, index: usize) -> Result<&(dyn Val + 'v)> {
        self.0.get(index).map(CowVal::as_ref).ok_or_else(mistyped)
    }

    pub fn has(&self, index: usize) -> bool {
        index < self.0.len()
    }

    pub fn as_text(&self, index: usize) -> Option<&str> {
        self.0.get(index)?.as_ref().downcast_ref::<CelString>().map(CelString::inner)
    }

    pub fn text(&self, index: usize) -> Result<&str> {
        self.as_text(index).ok_or_else(mistyped)
    }

    /// A text, read by `parse`. The server fails on one that cannot be read.
    pub fn parsed<T>(&self, index: usize, parse: impl FnOnce(&str) -> Option<T>) -> Result<T> {
        let text = self.text(index)?;
        budget::charge(text.len() / 4)?;
        parse(text).ok_or_else(fails)
    }

    pub fn as_int(&self, index: usize) -> Option<i64> {
        self.0.get(index)?.as_ref().downcast_ref::<CelInt>().map(|number| *number.inner())
    }

    pub fn int(&self, index: usize) -> Result<i64> {
        self.as_int(index).ok_or_else(mistyped)
    }

    /// An optional count, of which a negative one means no limit.
    pub fn limit(&self, index: usize) -> Result<usize> {
        let count = if self.has(index) { self.int(index)? } else { -1 };
        Ok(usize::try_from(count).unwrap_or(usize::MAX))
    }

    pub fn flag(&self, index: usize) -> Result<bool> {
        self.get(index)?.downcast_ref::<CelBool>().map(|flag| *flag.inner()).ok_or_else(mistyped)
    }

    pub fn list(&self, index: usize) -> Result<&[Box<dyn Val + 'v>]> {
        items(self.get(index)?).ok_or_else(mistyped)
    }

    pub fn scalar(&self, index: usize) -> Result<&Scalar> {
        self.get(index)?.downcast_ref().ok_or_else(mistyped)
    }
}

pub(super) fn order(a: &dyn Val, b: &dyn Val) -> Result<Ordering> {
    a.as_comparer().ok_or_else(mistyped)?.compare(b)
}
