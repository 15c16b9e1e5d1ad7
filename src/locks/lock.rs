//! One lock, as the settings give it.

use std::borrow::Cow;

use write_guard_server::write::{Operation, Write};
use write_guard_value::pattern::Pattern;
use write_guard_value::text::shorten;

use crate::rule::Action;
use crate::scope::Match;

#[derive(Clone)]
pub struct Lock<'a> {
    /// It is empty if the lock has no name.
    pub name: &'a str,
    pub scope: Match<'a>,
    /// A condition in CEL. It is compiled only for a write that would otherwise break the lock.
    pub when: Option<&'a str>,
    pub operations: Vec<Operation>,
    pub paths: Vec<LockedPath<'a>>,
    pub mode: Mode<'a>,
    pub except: Vec<Match<'a>>,
    pub action: Action,
    pub message: &'a str,
}

#[derive(Clone)]
pub struct LockedPath<'a> {
    pub pattern: Pattern<'a>,
    /// The path as the user wrote it.
    pub text: &'a str,
}

/// The changes that a lock allows.
#[derive(Clone, PartialEq, Eq)]
pub enum Mode<'a> {
    Fixed,
    OnceSet,
    GrowOnly,
    AppendOnly,
    Transitions(Vec<Transition<'a>>),
}

/// A value, and those that may follow it. All are text, because a key in JSON can be nothing else.
#[derive(Clone, PartialEq, Eq)]
pub struct Transition<'a> {
    pub from: &'a str,
    /// `None` allows the value to be removed.
    pub to: Vec<Option<Cow<'a, str>>>,
}

/// What a write does to an object, as locks see it. A binding updates its pod, and other creates of a subresource, such
/// as an eviction, store nothing.
pub fn operation_of(write: &Write<'_>) -> Option<Operation> {
    match write.operation {
        Operation::Create if write.is_binding() => Some(Operation::Update),
        Operation::Create if !write.subresource.is_empty() => None,
        Operation::Connect | Operation::Audit => None,
        operation => Some(operation),
    }
}

impl<'a> Lock<'a> {
    /// How a message refers to it.
    pub fn title(&self) -> String {
        if self.name.is_empty() { "a lock".into() } else { format!("the lock {}", shorten(self.name, 63)) }
    }

    pub fn patterns(&self) -> impl Iterator<Item = &Pattern<'a>> + Clone {
        self.paths.iter().map(|path| &path.pattern)
    }

    /// Whether it asks about the object itself, which a Scale or a Binding does not show.
    pub fn reads_parent(&self) -> bool {
        self.when.is_some() || self.except.iter().chain([&self.scope]).any(|scope| !scope.labels.is_empty())
    }
}
