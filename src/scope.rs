//! The `match` of a lock or an override, which says what writes it is for.

use write_guard_server::kinds;
use write_guard_server::origin::Origin;
use write_guard_value::path::Path;
use write_guard_value::pattern::Pattern;
use write_guard_value::{budget, glob};

use crate::subject::Subject;

/// Each list holds globs, and an empty list matches everything.
#[derive(Clone, Default)]
pub(crate) struct Match<'a> {
    pub users: Vec<&'a str>,
    pub groups: Vec<&'a str>,
    pub namespaces: Vec<&'a str>,
    pub api_groups: Vec<&'a str>,
    pub kinds: Vec<&'a str>,
    pub names: Vec<&'a str>,
    /// Each label's key, and a glob for its value. All of them must hold.
    pub labels: Vec<(&'a str, &'a str)>,
    pub paths: Vec<Pattern<'a>>,
}

/// Whether a match holds of a subject.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Fit {
    Yes,
    No,
    /// It holds as far as the subject is known, but it also asks for this.
    Unknown(Gap),
}

/// What may be unknown about a subject.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Gap {
    /// The request does not show the object, as with a Scale.
    Labels,
    /// The manifest has no namespace.
    Namespace,
    /// A forecast does not know who will deploy.
    Writer,
    /// The Scale of a custom resource does not name its kind.
    Kind,
}

/// Whether a text is one that a list of globs asks for.
pub(crate) fn is_listed(globs: &[&str], text: &str) -> bool {
    globs.is_empty() || globs.iter().any(|glob| glob::matches(glob, text))
}

impl Match<'_> {
    pub fn fit(&self, subject: &Subject<'_>) -> Fit {
        budget::charge(200);
        let Subject { group, kind, namespace, name, labelled, .. } = *subject;
        let has_kind = is_listed(&self.kinds, kind);
        if !has_kind && !kind.is_empty() || !is_listed(&self.api_groups, group) || !is_listed(&self.names, name) {
            return Fit::No;
        }
        let is_forecast = subject.origin == Origin::Forecast;
        let has_label = |&(key, value): &(&str, &str)| {
            labelled.at("metadata.labels").get(key).as_text().is_some_and(|text| glob::matches(value, text))
        };
        let has_writer = (self.users.is_empty() || is_listed(&self.users, subject.user()))
            && (self.groups.is_empty() || subject.user_groups().any(|group| is_listed(&self.groups, group)));
        let lacks_namespace = is_forecast && namespace.is_empty() && !kinds::is_cluster_scoped(group, kind);
        // Each test, whether the subject leaves it open, and what is missing then.
        let tests = [
            (self.labels.iter().all(has_label), !labelled.is_set(), Gap::Labels),
            (is_listed(&self.namespaces, namespace), lacks_namespace, Gap::Namespace),
            (has_writer, is_forecast, Gap::Writer),
            (has_kind, true, Gap::Kind),
        ];
        let mut unmet = tests.into_iter().filter(|(holds, ..)| !holds);
        if unmet.clone().any(|(_, is_open, _)| !is_open) {
            return Fit::No;
        }
        unmet.next().map_or(Fit::Yes, |(.., gap)| Fit::Unknown(gap))
    }

    /// Whether it may hold of objects of this kind.
    pub fn is_for(&self, group: &str, kind: &str) -> bool {
        is_listed(&self.api_groups, group) && is_listed(&self.kinds, kind)
    }

    /// Whether it asks for nothing, and so holds of every write.
    pub fn is_empty(&self) -> bool {
        let globs = [&self.users, &self.groups, &self.namespaces, &self.api_groups, &self.kinds, &self.names];
        globs.iter().all(|list| list.is_empty()) && self.labels.is_empty() && self.paths.is_empty()
    }

    pub fn admits_path(&self, path: &Path<'_>) -> bool {
        self.paths.is_empty() || self.paths.iter().any(|pattern| pattern.covers(path))
    }
}
