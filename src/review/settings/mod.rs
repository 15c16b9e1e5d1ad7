//! The policy's settings, and the action that they give a finding.

mod read;

use crate::review::rules::Rule;
use crate::server::versions::Versions;
use crate::server::write::Write;
use crate::value::glob;
use crate::value::json::Json;
use crate::value::path::Path;
use crate::value::pattern::Pattern;
use crate::value::time::{Nanos, SECOND};

pub use read::SettingsError;

/// What is done about a finding.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Action {
    /// Nothing.
    Off,
    /// The write goes through with a warning.
    Warn,
    /// The write goes through with the damage undone.
    Repair,
    /// The write is refused.
    Deny,
}

impl Action {
    /// As settings and findings spell it.
    pub fn id(self) -> &'static str {
        match self {
            Self::Off => "off",
            Self::Warn => "warn",
            Self::Repair => "repair",
            Self::Deny => "deny",
        }
    }
}

/// A starting point for every rule's action.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Preset {
    /// Refuses only what a lock forbids.
    Advise,
    /// Also refuses writes that are doomed or lose data.
    Enforce,
    /// Only locks.
    None,
}

impl Preset {
    /// The action for a rule that the settings do not name.
    pub fn action(self, rule: Rule, is_unconditional: bool) -> Action {
        match (self, rule) {
            (_, Rule::LockedField) => Action::Deny,
            (Self::None, _) | (_, Rule::EmptyWrite | Rule::EarlyDelete) => Action::Off,
            (_, Rule::StatusOverwritesMetadata) if is_unconditional => Action::Repair,
            (Self::Advise, _) | (_, Rule::StalledController | Rule::NotChecked) => Action::Warn,
            (Self::Enforce, _) => Action::Deny,
        }
    }
}

/// Settings that have been read and found valid.
pub struct Settings<'a> {
    preset: Preset,
    rules: Vec<(Rule, Action)>,
    overrides: Vec<Override<'a>>,
    pub(crate) locks: Vec<Lock<'a>>,
    /// Whole CRDs, which spare a look-up.
    pub crds: &'a [Json<'a>],
    /// The Kubernetes releases in all of which a finding must hold.
    pub versions: Versions,
    pub(crate) stalled_after: Nanos,
    pub(crate) min_pod_age: Nanos,
}

struct Override<'a> {
    scope: Match<'a>,
    rules: Vec<(Rule, Action)>,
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
    users: Vec<&'a str>,
    groups: Vec<&'a str>,
    namespaces: Vec<&'a str>,
    api_groups: Vec<&'a str>,
    pub kinds: Vec<&'a str>,
    paths: Vec<Pattern<'a>>,
}

impl Match<'_> {
    /// An empty `kind` is one that could not be found out, and may be any.
    pub fn admits(&self, write: &Write<'_>, kind: &str) -> bool {
        let any = |globs: &[&str], text| globs.iter().any(|glob| glob::matches(glob, text));
        let holds = |globs: &[&str], text| globs.is_empty() || any(globs, text);
        (kind.is_empty() || holds(&self.kinds, kind))
            && holds(&self.api_groups, write.group)
            && holds(&self.namespaces, write.namespace)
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
        }
    }
}

/// The settings narrowed to one write.
pub(crate) struct Actions<'s, 'a> {
    settings: &'s Settings<'a>,
    overrides: Vec<&'s Override<'a>>,
    is_unconditional: bool,
}

impl<'s, 'a> Actions<'s, 'a> {
    pub fn new(settings: &'s Settings<'a>, write: &Write<'_>, kind: &str) -> Self {
        // An exemption for certain kinds must not reach a write whose kind is unknown.
        let applies = |entry: &&Override<'_>| {
            entry.scope.admits(write, kind) && (!kind.is_empty() || entry.scope.kinds.is_empty())
        };
        let overrides = settings.overrides.iter().rev().filter(applies).collect();
        Self { settings, overrides, is_unconditional: write.is_unconditional() }
    }

    pub fn at(&self, rule: Rule, path: &Path<'_>) -> Action {
        (self.overrides.iter())
            .find_map(|entry| named(&entry.rules, rule).filter(|_| entry.scope.admits_path(path)))
            .or_else(|| named(&self.settings.rules, rule))
            .unwrap_or_else(|| self.settings.preset.action(rule, self.is_unconditional))
    }

    /// The strongest action that the rule has for any path.
    pub fn anywhere(&self, rule: Rule) -> Action {
        let overrides = self
            .overrides
            .iter()
            .take_while(|entry| !entry.scope.paths.is_empty() || named(&entry.rules, rule).is_none());
        overrides.filter_map(|entry| named(&entry.rules, rule)).fold(self.at(rule, &Path::default()), Action::max)
    }
}

fn named(rules: &[(Rule, Action)], rule: Rule) -> Option<Action> {
    rules.iter().find(|entry| entry.0 == rule).map(|entry| entry.1)
}
