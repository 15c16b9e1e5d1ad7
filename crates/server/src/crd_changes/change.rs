//! One difference between two CRDs, and its effect.

use std::borrow::Cow;
use std::fmt;

use write_guard_value::budget;
use write_guard_value::path::{Path, Step};
use write_guard_value::text::shorten;

use crate::crd::Edge;

/// A node of a schema, identified by the edges that lead to it from the root.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct Field<'a>(pub Vec<Edge<'a>>);

/// One difference between two CRDs.
#[derive(Clone)]
pub struct Change<'a> {
    /// The version that changes, or an empty string if the change is to the whole CRD.
    pub version: &'a str,
    /// The field that changes, if the change is to a field.
    pub field: Option<Field<'a>>,
    /// What the server then does.
    pub effect: Effect,
    /// The problem, as a clause that follows the name of the field or the version.
    pub problem: Cow<'static, str>,
    /// What to do about it, in whole sentences.
    pub remedy: &'static str,
}

/// What the server does after a change.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    /// It prunes everything in an object that declares no properties but is clearly meant to hold some, such as `spec`.
    EmptySchema,
    /// It prunes everything in an object that declares no properties and may be empty on purpose.
    PossiblyEmptySchema,
    /// It prunes stored values, as they are no longer declared or preserved.
    Pruned,
    /// It loses stored values in another way.
    Lost,
    /// It answers 404 for the version.
    Unserved,
    /// It refuses the CRD.
    Refused,
    /// It refuses or discards writes to a stored object.
    Blocked,
    /// The outcome depends on the stored objects, or on a webhook.
    Risk,
    /// write-guard cannot tell.
    Unknown,
}

impl Effect {
    /// Whether the two CRDs alone prove that there is a problem.
    pub fn is_certain(self) -> bool {
        !matches!(self, Self::PossiblyEmptySchema | Self::Risk | Self::Unknown)
    }
}

impl<'a> Field<'a> {
    /// Returns the field's path in an object, for matching against an override's `paths`.
    pub fn in_object(&self) -> Path<'a> {
        let step = |edge: &Edge<'a>| match *edge {
            Edge::Property(name) => Step::Key(name),
            Edge::Values => Step::Key("*"),
            Edge::Items => Step::Index(0),
        };
        Path(self.0.iter().map(step).collect())
    }
}

/// Writes the field in the syntax of an override's `paths`.
impl fmt::Display for Field<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let is_plain =
            |name: &str| !name.is_empty() && name.bytes().all(|c| c.is_ascii_alphanumeric() || b"_-".contains(&c));
        for (depth, edge) in self.0.iter().enumerate() {
            match edge {
                Edge::Property(name) if is_plain(name) => {
                    write!(f, "{}{}", if depth > 0 { "." } else { "" }, shorten(name, 400))?
                }
                Edge::Property(name) => write!(f, "[{:?}]", shorten(name, 400))?,
                Edge::Values | Edge::Items => f.write_str("[*]")?,
            }
        }
        if self.0.is_empty() { f.write_str("the root") } else { Ok(()) }
    }
}

impl fmt::Display for Change<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let version = shorten(self.version, 63);
        match &self.field {
            Some(field) => write!(f, "in {version}, {field} {}", self.problem),
            None if version.is_empty() => f.write_str(&self.problem),
            None => write!(f, "{version} {}", self.problem),
        }
    }
}

/// Collects the changes during a walk through one version's schema.
pub(super) struct Collector<'t, 'a> {
    pub version: &'a str,
    pub edges: Vec<Edge<'a>>,
    pub changes: &'t mut Vec<Change<'a>>,
}

impl<'t, 'a> Collector<'t, 'a> {
    pub fn new(version: &'a str, changes: &'t mut Vec<Change<'a>>) -> Self {
        Self { version, edges: Vec::new(), changes }
    }

    pub fn within<T>(&mut self, edge: Edge<'a>, visit: impl FnOnce(&mut Self) -> T) -> T {
        self.edges.push(edge);
        let result = visit(self);
        self.edges.pop();
        result
    }

    pub fn add(&mut self, effect: Effect, problem: impl Into<Cow<'static, str>>, remedy: &'static str) {
        if budget::charge_each(self.edges.len(), 2_000) {
            let field = Some(Field(self.edges.clone()));
            self.changes.push(Change { version: self.version, field, effect, problem: problem.into(), remedy });
        }
    }
}
