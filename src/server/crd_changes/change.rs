//! One difference between two CRDs, and its effect.

use std::borrow::Cow;
use std::fmt;

use crate::server::crd::Edge;
use crate::value::budget;
use crate::value::path::{Path, Step};
use crate::value::text::shorten;

/// A node of a schema, by the way from its root.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct Field<'a>(pub Vec<Edge<'a>>);

/// One difference between two CRDs.
#[derive(Clone)]
pub struct Change<'a> {
    /// The version that it is in; empty for the whole CRD.
    pub version: &'a str,
    /// `None` where it is about no field.
    pub field: Option<Field<'a>>,
    /// What the server then does.
    pub effect: Effect,
    /// What follows the field's or the version's name, in a clause.
    pub problem: Cow<'static, str>,
    /// Whole sentences.
    pub remedy: &'static str,
}

/// What the server does after a change.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    /// It prunes all that is put into an object that must be meant to hold something.
    Hole,
    /// The same, for an object that may be empty on purpose.
    PossibleHole,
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
    /// That depends on the stored objects, or on a webhook.
    Risk,
    /// write-guard cannot tell.
    Unknown,
}

impl Effect {
    /// Whether it is a finding from the two CRDs alone.
    pub fn is_certain(self) -> bool {
        !matches!(self, Self::PossibleHole | Self::Risk | Self::Unknown)
    }
}

impl<'a> Field<'a> {
    /// As an override's `paths` see it.
    pub fn in_object(&self) -> Path<'a> {
        let step = |edge: &Edge<'a>| match *edge {
            Edge::Property(name) => Step::Key(name),
            Edge::Values => Step::Key("*"),
            Edge::Items => Step::Index(0),
        };
        Path(self.0.iter().map(step).collect())
    }
}

/// In the syntax of an override's `paths`.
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
pub(super) struct Trail<'t, 'a> {
    pub version: &'a str,
    pub edges: Vec<Edge<'a>>,
    pub changes: &'t mut Vec<Change<'a>>,
}

impl<'t, 'a> Trail<'t, 'a> {
    pub fn new(version: &'a str, changes: &'t mut Vec<Change<'a>>) -> Self {
        Self { version, edges: Vec::new(), changes }
    }

    pub fn within(&mut self, edge: Edge<'a>, visit: impl FnOnce(&mut Self)) {
        self.edges.push(edge);
        visit(self);
        self.edges.pop();
    }

    pub fn add(&mut self, effect: Effect, problem: impl Into<Cow<'static, str>>, remedy: &'static str) {
        if budget::charge_each(self.edges.len(), 2_000) {
            let field = Some(Field(self.edges.clone()));
            self.changes.push(Change { version: self.version, field, effect, problem: problem.into(), remedy });
        }
    }
}
