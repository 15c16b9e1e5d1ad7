//! The policy's settings, and the action that they give a finding.

use write_guard_server::origin::Origin;
use write_guard_server::versions::Versions;
use write_guard_value::path::Path;
use write_guard_value::pattern::Pattern;
use write_guard_value::time::{Nanos, SECOND};
use write_guard_value::{budget, glob};

use crate::finding::Certainty;
use crate::rule::{Action, Preset, Rule, Strictness};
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

#[derive(Clone)]
pub(crate) struct Lock<'a> {
    pub scope: Match<'a>,
    pub paths: Vec<Pattern<'a>>,
    pub mode: LockMode,
    pub message: &'a str,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum LockMode {
    Fixed,
    OnceSet,
    GrowOnly,
    AppendOnly,
}

/// The `match` of a lock or an override. Each list holds globs, and an empty list matches everything.
#[derive(Clone)]
pub(crate) struct Match<'a> {
    pub(super) users: Vec<&'a str>,
    pub(super) groups: Vec<&'a str>,
    pub(super) namespaces: Vec<&'a str>,
    pub(super) api_groups: Vec<&'a str>,
    pub kinds: Vec<&'a str>,
    pub(super) names: Vec<&'a str>,
    pub(super) paths: Vec<Pattern<'a>>,
}

impl Match<'_> {
    pub fn admits(&self, subject: &Subject<'_>) -> bool {
        let any = |globs: &[&str], text| globs.iter().any(|glob| glob::matches(glob, text));
        let holds = |globs: &[&str], text| globs.is_empty() || any(globs, text);
        budget::charge(200);
        (subject.kind.is_empty() || holds(&self.kinds, subject.kind))
            && holds(&self.api_groups, subject.group)
            && holds(&self.namespaces, subject.namespace)
            && holds(&self.names, subject.name)
            && (self.users.is_empty() || any(&self.users, subject.user()))
            && (self.groups.is_empty() || subject.user_groups().any(|group| any(&self.groups, group)))
    }

    pub fn admits_path(&self, path: &Path<'_>) -> bool {
        self.paths.is_empty() || self.paths.iter().any(|pattern| pattern.covers(path))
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
    /// Whether the rules that are off by default run all the same, and give notes.
    notes_opt_in_rules: bool,
}

impl<'s, 'a> Actions<'s, 'a> {
    pub(crate) fn new(settings: &'s Settings<'a>, subject: &Subject<'_>) -> Self {
        // An exemption for certain kinds must not reach a write whose kind is unknown.
        let applies = |entry: &&Override<'_>| {
            entry.scope.admits(subject) && (!subject.kind.is_empty() || entry.scope.kinds.is_empty())
        };
        let overrides = settings.overrides.iter().rev().filter(applies).collect();
        // Those rules report what correct controllers do too. That is worth a note to a suite's author, and no more.
        let notes_opt_in_rules = subject.origin == Origin::TestSuite && settings.preset != Preset::None;
        Self { settings, overrides, is_unconditional: subject.is_unconditional, notes_opt_in_rules }
    }

    /// The action that the user has set for a path, in `overrides` or `rules`.
    pub fn chosen(&self, rule: &Rule, path: &Path<'_>) -> Option<Action> {
        budget::charge_each(self.overrides.len(), UNITS_PER_OVERRIDE).then_some(())?;
        (self.overrides.iter())
            .find_map(|entry| named(&entry.rules, rule).filter(|_| entry.scope.admits_path(path)))
            .or_else(|| named(&self.settings.rules, rule))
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
        match rule.strictness {
            Strictness::OptIn if self.notes_opt_in_rules => Action::Warn,
            _ if self.is_unconditional => rule.action_if_unconditional(self.settings.preset),
            _ => rule.action(self.settings.preset),
        }
    }

    /// The action for a claim. No preset denies what only may happen, but an action that the user has set applies.
    pub(crate) fn for_claim(&self, rule: &Rule, path: &Path<'_>, certainty: Certainty) -> Action {
        self.chosen(rule, path).unwrap_or_else(|| match certainty {
            Certainty::Certain => self.by_preset(rule),
            Certainty::Possible => self.by_preset(rule).min(Action::Warn),
        })
    }

    /// Whether the rule runs only because a test suite made the write, so that its findings are notes.
    pub(crate) fn is_only_noted(&self, rule: &Rule, path: &Path<'_>) -> bool {
        self.notes_opt_in_rules && rule.strictness == Strictness::OptIn && self.chosen(rule, path).is_none()
    }

    /// The strongest action that the rule has for any path.
    pub fn anywhere(&self, rule: &Rule) -> Action {
        // This is asked for every rule on every write, and most writes have no override.
        if self.overrides.is_empty() {
            return named(&self.settings.rules, rule).unwrap_or_else(|| self.by_preset(rule));
        }
        let overrides = self
            .overrides
            .iter()
            .take_while(|entry| !entry.scope.paths.is_empty() || named(&entry.rules, rule).is_none());
        overrides.filter_map(|entry| named(&entry.rules, rule)).fold(self.at(rule, &Path::default()), Action::max)
    }
}

const UNITS_PER_OVERRIDE: usize = 150;

fn named(choices: &Choices, rule: &Rule) -> Option<Action> {
    choices.iter().find(|choice| choice.0 == rule).map(|choice| choice.1)
}
