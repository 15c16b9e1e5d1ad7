//! A finding that has outlived its arena.

use write_guard_policy::internal::review::findings::Finding;
use write_guard_policy::internal::review::rule::{Action, Rule};
use write_guard_policy::internal::value::path::{Path, Step};

pub struct Remark {
    pub rule: &'static Rule,
    pub action: Action,
    pub is_note: bool,
    /// Whether it says that the object's CRD was not given.
    pub lacks_crd: bool,
    pub pointer: String,
    pub problem: String,
    /// It may end in a command, on a line of its own.
    pub remedy: String,
    /// The part of the path that is in the manifest.
    in_manifest: Vec<OwnedStep>,
}

enum OwnedStep {
    Key(String),
    Index(usize),
}

impl Remark {
    /// `in_manifest` is the place to show: lists that the server sees may hold others' items among the manifest's.
    pub fn new(finding: Finding<'_>, in_manifest: &Path<'_>) -> Self {
        let owned = |step: &Step<'_>| match *step {
            Step::Key(key) => Some(OwnedStep::Key(key.to_owned())),
            Step::Index(index) => Some(OwnedStep::Index(index)),
            Step::Removed(_) | Step::Named(_) => None,
        };
        let Finding { rule, action, is_note, path, problem, remedy } = finding;
        let in_manifest = in_manifest.0.iter().map_while(owned).collect();
        Self { rule, action, is_note, lacks_crd: false, pointer: path.pointer(), problem, remedy, in_manifest }
    }

    pub fn for_want_of_crd(self) -> Self {
        Self { lacks_crd: true, ..self }
    }

    pub fn steps(&self) -> Vec<Step<'_>> {
        let steps = self.in_manifest.iter().map(|step| match step {
            OwnedStep::Key(key) => Step::Key(key),
            OwnedStep::Index(index) => Step::Index(*index),
        });
        steps.collect()
    }
}
