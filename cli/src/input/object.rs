//! One Kubernetes object, and the text that it was read from.

use std::ops::{Deref, DerefMut, Range, RangeInclusive};
use std::sync::Arc;

use super::source::Source;
use crate::error::Error;

/// An object as a forecast knows it, with its place in a source.
#[derive(Clone)]
pub struct Object {
    pub model: write_guard_forecast::Object,
    pub source: Arc<Source>,
    /// The part of the source's text that holds it.
    pub(super) span: Range<usize>,
    /// Its index in the `items` of each `List` that lies between the root of that text and the object.
    pub(super) within: Vec<usize>,
    pub(super) generate_name: String,
}

impl Deref for Object {
    type Target = write_guard_forecast::Object;

    fn deref(&self) -> &Self::Target {
        &self.model
    }
}

impl DerefMut for Object {
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.model
    }
}

/// A group, a kind, a namespace and a name.
pub type Identity = [String; 4];

impl Object {
    pub fn identity(&self) -> Identity {
        [&self.group, &self.kind, &self.namespace, &self.name].map(String::clone)
    }

    /// The lines of its source that hold it.
    pub fn lines(&self) -> RangeInclusive<usize> {
        self.source.line_of(self.span.start)..=self.source.line_of(self.span.end)
    }

    /// Its name, or what the server's name for it will begin with.
    pub fn shown_name(&self) -> &str {
        if self.name.is_empty() { &self.generate_name } else { &self.name }
    }

    /// The offset at which it begins, or the `List` around it if that is all that is known.
    pub fn start(&self) -> usize {
        self.span.start
    }

    /// Whether both lie in one piece of text, as the items of a nested `List` do.
    pub fn shares_text_with(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.source, &other.source) && self.span == other.span
    }

    /// An error at the place where the object begins.
    pub fn error(&self, message: String) -> Error {
        self.source.error_at(self.start(), message)
    }
}
