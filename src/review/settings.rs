//! The policy's settings, and the action that they give a finding.

use crate::review::rule::{Action, Preset, Rule};
use crate::server::versions::Versions;
use crate::server::write::Write;
use crate::value::json::Json;
use crate::value::path::Path;
use crate::value::pattern::Pattern;
use crate::value::time::{Nanos, SECOND};
use crate::value::{budget, glob};

/// The actions that the user has given rules.
pub(super) type Choices = Vec<(&'static Rule, Action)>;

/// Settings that have been read and found valid.
pub struct Settings<'a> {
    pub(super) preset: Preset,
    pub(super) rules: Choices,
    pub(super) overrides: Vec<Override<'a>>,
    pub(crate) locks: Vec<Lock<'a>>,
    /// Whole CRDs, which spare a look-up.
    pub crds: &'a [Json<'a>],
    /// The Kubernetes releases in all of which a finding must hold.
    pub versions: Versions,
    pub(crate) stalled_after: Nanos,
    pub(crate) min_pod_age: Nanos,
    /// The writes are those of a test suite. No key sets it.
    #[doc(hidden)]
    pub is_test_suite: bool,
}

pub(super) struct Override<'a> {
    pub(super) scope: Match<'a>,
    pub(super) rules: Choices,
}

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

/// An empty list matches everything.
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
    /// An empty `kind` is one that could not be found out, and may be any.
    pub fn admits(&self, write: &Write<'_>, kind: &str) -> bool {
        let any = |globs: &[&str], text| globs.iter().any(|glob| glob::matches(glob, text));
        let holds = |globs: &[&str], text| globs.is_empty() || any(globs, text);
        budget::charge(200);
        (kind.is_empty() || holds(&self.kinds, kind))
            && holds(&self.api_groups, write.group)
            && holds(&self.namespaces, write.namespace)
            && holds(&self.names, write.name)
            && (self.users.is_empty() || any(&self.users, write.user()))
            && (self.groups.is_empty() || write.user_groups().any(|group| any(&self.groups, group)))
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
            crds: &[],
            versions: Versions::ALL,
            stalled_after: 300 * SECOND,
            min_pod_age: 5 * SECOND,
            is_test_suite: false,
        }
    }
}

/// The settings narrowed to one write.
pub struct Actions<'s, 'a> {
    settings: &'s Settings<'a>,
    overrides: Vec<&'s Override<'a>>,
    is_unconditional: bool,
}

impl<'s, 'a> Actions<'s, 'a> {
    pub(crate) fn new(settings: &'s Settings<'a>, write: &Write<'_>, kind: &str) -> Self {
        // An exemption for certain kinds must not reach a write whose kind is unknown.
        let applies = |entry: &&Override<'_>| {
            entry.scope.admits(write, kind) && (!kind.is_empty() || entry.scope.kinds.is_empty())
        };
        let overrides = settings.overrides.iter().rev().filter(applies).collect();
        Self { settings, overrides, is_unconditional: write.is_unconditional() }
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
        self.chosen(rule, path).unwrap_or_else(|| rule.action(self.settings.preset, self.is_unconditional))
    }

    /// The strongest action that the rule has for any path.
    pub fn anywhere(&self, rule: &Rule) -> Action {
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
