//! One thing that the server refuses.

use crate::server::formats::Format;
use crate::server::versions::Versions;
use crate::value::json::Json;
use crate::value::path::Path;

/// One thing that the server refuses.
#[derive(Clone)]
pub struct Violation<'a> {
    /// Where in the object.
    pub path: Path<'a>,
    /// What is there. It may be private.
    pub value: Json<'a>,
    /// A clause such as "it must be at most 5", which holds no private value.
    pub demand: String,
    /// What sort of fault it is.
    pub cause: Cause,
    /// Those that refuse it.
    pub releases: Versions,
    /// What the value, or its key, should have looked like.
    pub form: Form,
    /// The other places whose values make it a fault. A key that meets a list goes on in each of its items.
    pub also_reads: Vec<Path<'a>>,
}

/// What a value should have looked like, as far as that can be tried on other text.
#[derive(Clone, Copy)]
pub enum Form {
    /// Nothing is known.
    Any,
    /// A type, in the words that follow "must be".
    Type(&'static str),
    /// Text that passes this test.
    Text(fn(&str) -> bool),
    /// Any value, under a key that passes this test.
    Key(fn(&str) -> bool),
}

/// The sorts of fault that differ in their consequences.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cause {
    /// A number or a boolean where a string belongs.
    Unquoted,
    /// Any other value of the wrong type.
    Type,
    /// An item that a set or a map list already has.
    Repeat,
    /// A required member that is absent.
    Missing,
    /// Any other constraint.
    Value,
    /// No fault: write-guard cannot judge the value, and `demand` says why.
    Unknown,
}

impl<'a> Violation<'a> {
    pub(super) fn new(cause: Cause, path: &Path<'a>, value: Json<'a>, demand: impl Into<String>) -> Self {
        let (path, demand) = (path.clone(), demand.into());
        Self { path, value, demand, cause, releases: Versions::ALL, form: Form::Any, also_reads: Vec::new() }
    }

    pub(super) fn must_be(path: &Path<'a>, value: Json<'a>, what: impl std::fmt::Display) -> Self {
        Self::new(Cause::Value, path, value, format!("it must be {what}"))
    }

    pub(super) fn missing(path: &Path<'a>) -> Self {
        Self::new(Cause::Missing, path, Json::Null, "it is required")
    }

    pub(super) fn mistyped(path: &Path<'a>, value: Json<'a>, what: &'static str) -> Self {
        let is_scalar = matches!(value.read(), Json::Bool(_) | Json::Int(_) | Json::Float(_));
        let cause = if is_scalar && what == "a string" { Cause::Unquoted } else { Cause::Type };
        Self { cause, form: Form::Type(what), ..Self::must_be(path, value, what) }
    }

    pub(super) fn unless_in(format: &Format, path: &Path<'a>, text: &'a str) -> Option<Self> {
        let violation =
            || Self { form: Form::Text(format.holds), ..Self::must_be(path, Json::Text(text), format.words) };
        (!(format.holds)(text)).then(violation)
    }

    pub(super) fn reading(self, places: impl IntoIterator<Item = Path<'a>>) -> Self {
        Self { also_reads: places.into_iter().collect(), ..self }
    }

    pub(super) fn not_among(path: &Path<'a>, value: Json<'a>, allowed: impl Iterator<Item = Json<'a>>) -> Self {
        const SHOWN: usize = 12;
        let mut allowed: Vec<_> = allowed.take(SHOWN + 1).map(|value| value.to_string()).collect();
        if let Some(last) = allowed.get_mut(SHOWN) {
            *last = "...".into();
        }
        Self::must_be(path, value, format_args!("one of {}", crate::value::text::shorten(&allowed.join(", "), 400)))
    }

    pub(super) fn only_in(self, releases: Versions) -> Self {
        Self { releases, ..self }
    }
}
