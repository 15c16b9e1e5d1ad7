//! A finding that has outlived its arena.

use write_guard_policy::internal::review::findings::{Evidence, Finding};
use write_guard_policy::internal::review::rule::{Action, Rule};
use write_guard_policy::internal::value::path::{Path, Step};
use write_guard_policy::internal::value::url::HIDDEN;

use crate::fingerprint::Fingerprint;
use crate::placeholders;

pub struct Remark {
    pub rule: &'static Rule,
    pub action: Action,
    pub is_note: bool,
    /// Whether it says that the object's CRD was not given.
    pub lacks_crd: bool,
    pub pointer: String,
    /// The same, cut back to where it holds no private value.
    pub shown_pointer: String,
    pub problem: String,
    /// It may end in a command, on a line of its own.
    pub remedy: String,
    /// Of the values that it is about.
    pub fingerprint: Option<Fingerprint>,
    /// Whether filling in a placeholder could undo it.
    pub awaits_substitution: bool,
    /// For an invalid value, the places that make it so: its own, and any others.
    pub causes: Vec<OwnedPath>,
    /// The part of the path that is in the manifest.
    in_manifest: OwnedPath,
}

pub struct OwnedPath(Vec<OwnedStep>);

enum OwnedStep {
    Key(String),
    Index(usize),
}

impl OwnedPath {
    fn of(path: &Path<'_>) -> Self {
        let owned = |step: &Step<'_>| match *step {
            Step::Key(key) => Some(OwnedStep::Key(key.to_owned())),
            Step::Index(index) => Some(OwnedStep::Index(index)),
            Step::Removed(_) | Step::Named(_) => None,
        };
        Self(path.0.iter().map_while(owned).collect())
    }

    pub fn steps(&self) -> Vec<Step<'_>> {
        let steps = self.0.iter().map(|step| match step {
            OwnedStep::Key(key) => Step::Key(key),
            OwnedStep::Index(index) => Step::Index(*index),
        });
        steps.collect()
    }
}

impl Remark {
    /// `in_manifest` is the place to show: lists that the server sees may hold others' items among the manifest's.
    pub fn new(finding: Finding<'_>, in_manifest: &Path<'_>) -> Self {
        let Finding { rule, action, is_note, path, problem, remedy, evidence } = finding;
        let causes = match &evidence {
            Evidence::Invalid { also_reads, .. } => [&path].into_iter().chain(also_reads).map(OwnedPath::of).collect(),
            _ => Vec::new(),
        };
        Self {
            rule,
            action,
            is_note,
            lacks_crd: false,
            pointer: path.pointer(),
            shown_pointer: path.shown_pointer(),
            problem,
            remedy,
            fingerprint: Fingerprint::of(&path, &evidence),
            awaits_substitution: placeholders::could_undo(&evidence),
            causes,
            in_manifest: OwnedPath::of(in_manifest),
        }
    }

    pub fn for_want_of_crd(self) -> Self {
        Self { lacks_crd: true, ..self }
    }

    pub fn steps(&self) -> Vec<Step<'_>> {
        self.in_manifest.steps()
    }

    /// Takes the last key of its place in the manifest out of all that is shown.
    pub fn hide_last_key(&mut self) {
        let steps = self.in_manifest.steps();
        let Some((key, outer)) = steps.split_last() else { return };
        let (whole, outer) = (Path(steps.clone()).to_string(), Path(outer.to_vec()));
        let printed = whole.strip_prefix(&outer.to_string()).filter(|_| !outer.0.is_empty()).unwrap_or(&whole);
        self.problem = self.problem.replace(printed, &format!("[{HIDDEN}]"));
        if let Some(at) = self.pointer.rfind(&Path(vec![*key]).pointer()) {
            self.shown_pointer.truncate(at);
        }
        self.remedy = "The key may be part of a value: put that value in quotes, with a space after its colon.".into();
    }
}
