//! The result of a failed validation.

use std::borrow::Cow;
use std::fmt;

use write_guard_value::json::Json;
use write_guard_value::path::Path;
use write_guard_value::text::{nearest, shorten};

use crate::formats::Format;
use crate::versions::Versions;

/// One thing that the server refuses.
#[derive(Clone)]
pub struct Violation<'a> {
    /// The path of the invalid value.
    pub path: Path<'a>,
    /// The invalid value. It may be private.
    pub value: Json<'a>,
    /// What the server demands, as a clause such as "it must be at most 5". It contains no private value.
    pub demand: String,
    /// What sort of fault it is.
    pub cause: Cause,
    /// The Kubernetes releases that refuse the value.
    pub releases: Versions,
    /// What the value, or its key, should have looked like.
    pub form: Form,
    /// The paths of the other values that the failed check reads. A key that follows a list applies to each of its
    /// items.
    pub also_reads: Vec<Path<'a>>,
    /// The valid value that is nearest to the invalid one, as JSON, if the check knows one.
    pub nearest: Option<String>,
    /// What to do about it, as a sentence. If this is empty, the remedy follows from the other fields.
    pub remedy: Cow<'static, str>,
}

/// What a value should have looked like, in a form that can be tested on another text.
#[derive(Clone, Copy)]
pub enum Form {
    /// Nothing is known.
    Any,
    /// A value of this type.
    Type(Expected),
    /// Text that passes this test.
    Text(fn(&str) -> bool),
    /// Any value, under a key that passes this test.
    Key(fn(&str) -> bool),
}

/// The type that a mistyped value should have had. It displays as the words that follow "must be".
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Expected {
    /// A boolean.
    Bool,
    /// An integer.
    Integer,
    /// An integer that fits in 32 bits.
    Int32,
    /// Any number.
    Number,
    /// A string.
    Text,
    /// A string in base64.
    Base64,
    /// A CRD's `x-kubernetes-int-or-string`.
    IntegerOrText,
    /// Go's `IntOrString`, whose integer has 32 bits.
    Int32OrText,
    /// A resource quantity.
    Quantity,
    /// An RFC 3339 timestamp.
    Time,
    /// An RFC 3339 timestamp with six decimals.
    MicroTime,
    /// An array.
    List,
    /// An object.
    Map,
}

impl fmt::Display for Expected {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Bool => "true or false",
            Self::Integer => "a whole number",
            Self::Int32 => "a whole number of 32 bits",
            Self::Number => "a number",
            Self::Text => "a string",
            Self::Base64 => "a string in base64",
            Self::IntegerOrText => "a whole number or a string",
            Self::Int32OrText => "a whole number of 32 bits or a string",
            Self::Quantity => "a quantity such as 500m, 2 or 1Gi",
            Self::Time => "a time such as 2030-01-31T12:00:00Z",
            Self::MicroTime => "a time such as 2030-01-31T12:00:00.000000Z",
            Self::List => "a list",
            Self::Map => "a map",
        })
    }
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
    /// write-guard cannot tell whether the value is valid, and `demand` says why.
    Unknown,
    /// A server refuses the value unless it was started with other flags, and `demand` says which.
    ByDefault,
}

impl Cause {
    /// Whether the value has the wrong type. The server cannot even decode a built-in kind that has such a value.
    pub fn is_of_type(self) -> bool {
        matches!(self, Self::Unquoted | Self::Type)
    }

    /// Whether every server of the violation's releases refuses the value.
    pub fn is_certain(self) -> bool {
        !matches!(self, Self::Unknown | Self::ByDefault)
    }
}

impl<'a> Violation<'a> {
    /// A violation that every supported release refuses.
    pub fn new(cause: Cause, path: &Path<'a>, value: Json<'a>, demand: impl Into<String>) -> Self {
        Self {
            path: path.clone(),
            value,
            demand: demand.into(),
            cause,
            releases: Versions::ALL,
            form: Form::Any,
            also_reads: Vec::new(),
            nearest: None,
            remedy: Cow::Borrowed(""),
        }
    }

    /// A value that breaks a constraint. `what` completes the clause "it must be".
    pub fn must_be(path: &Path<'a>, value: Json<'a>, what: impl fmt::Display) -> Self {
        Self::new(Cause::Value, path, value, format!("it must be {what}"))
    }

    /// A required member that is absent.
    pub fn missing(path: &Path<'a>) -> Self {
        Self::new(Cause::Missing, path, Json::Null, "it is required")
    }

    /// A value of the wrong type.
    pub fn mistyped(path: &Path<'a>, value: Json<'a>, expected: Expected) -> Self {
        let is_scalar = matches!(value.read(), Json::Bool(_) | Json::Int(_) | Json::Float(_));
        let cause = if is_scalar && expected == Expected::Text { Cause::Unquoted } else { Cause::Type };
        Self { cause, form: Form::Type(expected), ..Self::must_be(path, value, expected) }
    }

    /// Returns a violation if the text is not in the format.
    pub fn unless_in(format: &Format, path: &Path<'a>, text: &'a str) -> Option<Self> {
        let violation =
            || Self { form: Form::Text(format.holds), ..Self::must_be(path, Json::Text(text), format.words) };
        (!(format.holds)(text)).then(violation)
    }

    /// Sets [`Self::also_reads`].
    pub fn reading(self, places: impl IntoIterator<Item = Path<'a>>) -> Self {
        Self { also_reads: places.into_iter().collect(), ..self }
    }

    /// A value that is not one of those allowed. The message lists the first few.
    pub fn not_among(path: &Path<'a>, value: Json<'a>, allowed: impl Iterator<Item = Json<'a>>) -> Self {
        const SHOWN: usize = 12;
        let allowed: Vec<_> = allowed.collect();
        let mut shown: Vec<_> = allowed.iter().take(SHOWN + 1).map(|value| value.to_string()).collect();
        if let Some(last) = shown.get_mut(SHOWN) {
            *last = "...".into();
        }
        let texts = allowed.iter().filter_map(|value| value.as_text());
        let nearest = match allowed.as_slice() {
            [only] => Some(*only),
            _ => nearest(value.text(), texts, (value.text().len() / 3).min(3)).map(|(_, text)| Json::Text(text)),
        };
        let violation = Self::must_be(path, value, format_args!("one of {}", shorten(&shown.join(", "), 400)));
        Self { nearest: nearest.map(|value| value.to_string()), remedy: "Use one of those values.".into(), ..violation }
    }

    /// Sets [`Self::nearest`].
    pub fn near(self, valid: Json<'_>) -> Self {
        Self { nearest: Some(valid.to_string()), ..self }
    }

    /// Sets [`Self::remedy`].
    pub fn advising(self, remedy: impl Into<Cow<'static, str>>) -> Self {
        Self { remedy: remedy.into(), ..self }
    }

    /// Sets the releases that refuse the value.
    pub fn only_in(self, releases: Versions) -> Self {
        Self { releases, ..self }
    }
}
