//! The policy's settings, and the action that they give a finding.

use write_guard_server::versions::Versions;
use write_guard_server::write::Operation;
use write_guard_value::budget;
use write_guard_value::path::Path;
use write_guard_value::time::{Nanos, SECOND};

use crate::claim::Claim;
use crate::finding::Certainty;
use crate::locks::lock::Lock;
use crate::rule::{Action, Preset, Rule, Strictness};
use crate::scope::{Fit, Gap, Match};
use crate::subject::Subject;

/// The actions that the user has given rules.
pub(super) type Choices = Vec<(&'static Rule, Action)>;

/// Settings that have been read and found valid. They leave out `crds`, which a review gets beside them.
#[derive(Clone)]
pub struct Settings<'a> {
    pub(super) preset: Preset,
    pub(super) rules: Choices,
    pub(super) overrides: Vec<Override<'a>>,
    pub(crate) locks: Vec<Lock<'a>>,
    /// The Kubernetes releases in all of which a finding must hold.
    pub versions: Versions,
    pub(crate) stalled_after: Nanos,
    pub(crate) min_pod_age: Nanos,
}

#[derive(Clone)]
pub(super) struct Override<'a> {
    pub(super) scope: Match<'a>,
    pub(super) rules: Choices,
}

impl Settings<'_> {
    /// Whether any lock is for this operation.
    pub fn has_lock_on(&self, operation: Operation) -> bool {
        self.locks.iter().any(|lock| lock.operations.contains(&operation))
    }

    /// Whether an object's labels may decide what an override does about a lock.
    pub(crate) fn overrides_locks_by_label(&self) -> bool {
        self.overrides.iter().any(|entry| !entry.scope.labels.is_empty() && entry.for_locks().is_some())
    }
}

impl Override<'_> {
    /// The action that it gives to locks, if it gives them one.
    fn for_locks(&self) -> Option<Action> {
        self.rules.iter().find(|(rule, _)| rule.strictness == Strictness::Binding).map(|&(_, action)| action)
    }
}

impl Default for Settings<'_> {
    fn default() -> Self {
        Self {
            preset: Preset::Advise,
            rules: Vec::new(),
            overrides: Vec::new(),
            locks: Vec::new(),
            versions: Versions::ALL,
            stalled_after: 300 * SECOND,
            min_pod_age: 5 * SECOND,
        }
    }
}

/// The settings that apply to one subject.
pub struct Actions<'s, 'a> {
    settings: &'s Settings<'a>,
    overrides: Vec<&'s Override<'a>>,
    is_unconditional: bool,
}

impl<'s, 'a> Actions<'s, 'a> {
    pub(crate) fn new(settings: &'s Settings<'a>, subject: &Subject<'_>) -> Self {
        // An exemption must not reach a write that it may not be meant for. Nor may unknown labels get past a lock.
        let applies = |entry: &&Override<'_>| match entry.scope.fit(subject) {
            Fit::Unknown(Gap::Labels) => entry.for_locks() == Some(Action::Deny) && !subject.kind.is_empty(),
            fit => fit == Fit::Yes,
        };
        let overrides = settings.overrides.iter().rev().filter(applies).collect();
        Self { settings, overrides, is_unconditional: subject.is_unconditional }
    }

    /// The same settings, as they apply to a subject of which more has become known.
    pub(crate) fn for_subject(&self, subject: &Subject<'_>) -> Self {
        Self::new(self.settings, subject)
    }

    /// The action that the user has set for a path, in `overrides` or `rules`.
    pub fn chosen(&self, rule: &Rule, path: &Path<'_>) -> Option<Action> {
        self.overridden(rule, path).or_else(|| named(&self.settings.rules, rule))
    }

    fn overridden(&self, rule: &Rule, path: &Path<'_>) -> Option<Action> {
        budget::charge_each(self.overrides.len(), UNITS_PER_OVERRIDE).then_some(())?;
        self.overrides.iter().find_map(|entry| named(&entry.rules, rule).filter(|_| entry.scope.admits_path(path)))
    }

    /// The action for a lock's finding. An override wins. Otherwise it is the milder of the rule's and the lock's own.
    pub(crate) fn for_lock(&self, rule: &Rule, lock: &Lock<'_>, path: &Path<'_>) -> Action {
        self.overridden(rule, path).unwrap_or_else(|| self.at(rule, path).min(lock.action))
    }

    /// The strongest action that a lock has for any path.
    pub(crate) fn for_lock_anywhere(&self, rule: &Rule, lock: &Lock<'_>) -> Action {
        self.by_paths(rule).fold(self.for_lock(rule, lock, &Path::default()), Action::max)
    }

    /// Whether the user has set an action for any path.
    pub fn is_chosen_anywhere(&self, rule: &Rule) -> bool {
        let all = self.overrides.iter().map(|entry| &entry.rules).chain([&self.settings.rules]);
        all.into_iter().any(|choices| named(choices, rule).is_some())
    }

    /// The action for a finding at a path.
    pub fn at(&self, rule: &Rule, path: &Path<'_>) -> Action {
        self.chosen(rule, path).unwrap_or_else(|| self.by_preset(rule))
    }

    fn by_preset(&self, rule: &Rule) -> Action {
        let preset = self.settings.preset;
        if self.is_unconditional { rule.action_if_unconditional(preset) } else { rule.action(preset) }
    }

    /// The action for a claim. A preset denies only harm that is certain, but an action that the user has set applies.
    pub(crate) fn for_claim(&self, claim: &Claim<'_, '_>) -> Action {
        let may_deny = claim.certainty == Certainty::Certain && !claim.is_tolerable;
        let by_preset = || self.by_preset(claim.rule).min(if may_deny { Action::Deny } else { Action::Warn });
        claim.action.or_else(|| self.chosen(claim.rule, claim.path)).unwrap_or_else(by_preset)
    }

    /// The strongest action that the rule has for any path.
    pub fn anywhere(&self, rule: &Rule) -> Action {
        // This is asked for every rule on every write, and most writes have no override.
        if self.overrides.is_empty() {
            return named(&self.settings.rules, rule).unwrap_or_else(|| self.by_preset(rule));
        }
        self.by_paths(rule).fold(self.at(rule, &Path::default()), Action::max)
    }

    /// The actions that overrides give a rule for some paths only, unless a later override gives one for all paths.
    fn by_paths(&self, rule: &Rule) -> impl Iterator<Item = Action> {
        let is_partial = |entry: &&&Override<'_>| !entry.scope.paths.is_empty() || named(&entry.rules, rule).is_none();
        self.overrides.iter().take_while(is_partial).filter_map(|entry| named(&entry.rules, rule))
    }
}

const UNITS_PER_OVERRIDE: usize = 150;

fn named(choices: &Choices, rule: &Rule) -> Option<Action> {
    choices.iter().find(|choice| choice.0 == rule).map(|choice| choice.1)
}
