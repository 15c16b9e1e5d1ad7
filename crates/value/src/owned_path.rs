//! A path that owns its keys, and so can outlive the object that it leads through.

use crate::path::{Path, Step};

/// A copy of a [`Path`] that borrows nothing.
#[derive(Clone, Debug)]
pub struct OwnedPath(Vec<OwnedStep>);

#[derive(Clone, Debug)]
enum OwnedStep {
    Key(Box<str>),
    Index(usize),
    Removed(usize),
    Named(Box<str>),
}

impl OwnedPath {
    /// Copies the steps of a path.
    pub fn new(steps: &[Step<'_>]) -> Self {
        let copy = |step: &Step<'_>| match *step {
            Step::Key(key) => OwnedStep::Key(key.into()),
            Step::Index(index) => OwnedStep::Index(index),
            Step::Removed(index) => OwnedStep::Removed(index),
            Step::Named(name) => OwnedStep::Named(name.into()),
        };
        Self(steps.iter().map(copy).collect())
    }

    /// Lends the path out in its borrowed form.
    pub fn as_path(&self) -> Path<'_> {
        let steps = self.0.iter().map(|step| match step {
            OwnedStep::Key(key) => Step::Key(key),
            OwnedStep::Index(index) => Step::Index(*index),
            OwnedStep::Removed(index) => Step::Removed(*index),
            OwnedStep::Named(name) => Step::Named(name),
        });
        Path(steps.collect())
    }
}
