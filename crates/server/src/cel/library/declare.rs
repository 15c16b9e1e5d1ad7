//! Helpers for declaring the library's functions, and for reading their arguments.

use std::cmp::Ordering;

use cel::common::functions::Function;
use cel::common::types::{CelBool, CelInt, CelList, CelOptional, CelString};
use cel::common::value::{CowVal, Val};

use crate::cel::budget;
use crate::cel::collection::items;
use crate::cel::error::{Result, fails, mistyped};
use crate::cel::scalar::Scalar;

pub(super) type Declaration = (&'static str, Form, Function);

/// Whether a function is global or a method, and how many arguments it takes, not counting a method's target.
#[derive(Clone, Copy)]
pub(super) enum Form {
    Global(usize),
    Method(usize),
}

/// Builds a library function from an expression over its [`Args`]. A `?` in the expression ends the call with an error.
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

/// A Rust value that a library function may return.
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

/// The arguments of a call. A method's target is the first of them.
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

    /// Parses a string argument. The server also fails if it cannot be parsed.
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

    /// Reads an optional count. An absent or negative one means that there is no limit.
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
