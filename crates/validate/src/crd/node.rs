//! The part of a CRD that a check looks at, and what checks find.

use std::borrow::Cow;

use write_guard_server::validation::{Cause, Violation};
use write_guard_value::json::Json;
use write_guard_value::path::{Path, Step};

/// How a fault is treated on an update.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Sort {
    Plain,
    /// `breaking-crd` reports it too.
    Breaking,
    TypeName,
    SetItem,
    ListKey,
    UnprunedDefault,
}

impl Sort {
    /// Whether the server skips this check altogether if the stored CRD fails it anywhere.
    pub fn may_stand(self) -> bool {
        !matches!(self, Self::Plain | Self::Breaking)
    }

    pub fn is_breaking(self) -> bool {
        matches!(self, Self::Breaking | Self::ListKey | Self::UnprunedDefault)
    }
}

pub(super) struct Finding<'a> {
    pub violation: Violation<'a>,
    pub sort: Sort,
    /// How many steps of the violation's path lead to the node that has the fault.
    pub node_depth: usize,
}

/// A value in a CRD, which is usually one node of a schema.
pub(super) struct Node<'n, 'a> {
    pub path: &'n mut Path<'a>,
    pub value: Json<'a>,
    pub found: &'n mut Vec<Finding<'a>>,
}

/// Whether a keyword has a value that the server can tell from its absence.
pub(super) fn is_given(keyword: &str, value: Json<'_>) -> bool {
    match value.read() {
        Json::Null => false,
        Json::Bool(false) | Json::Text("") | Json::List([]) | Json::Map([]) => matches!(
            keyword,
            "$ref"
                | "additionalItems"
                | "additionalProperties"
                | "default"
                | "dependencies"
                | "items"
                | "not"
                | "x-kubernetes-list-type"
                | "x-kubernetes-map-type"
        ),
        _ => true,
    }
}

impl<'a> Node<'_, 'a> {
    pub fn get(&self, keyword: &str) -> Json<'a> {
        self.value.get(keyword)
    }

    pub fn has(&self, keyword: &str) -> bool {
        is_given(keyword, self.get(keyword))
    }

    /// The keywords that the server sees, with their values.
    pub fn keywords(&self) -> impl Iterator<Item = (&'a str, Json<'a>)> + use<'a> {
        self.value.members().iter().copied().filter(|(keyword, value)| is_given(keyword, *value))
    }

    pub fn within(&mut self, steps: &[Step<'a>], value: Json<'a>, check: impl FnOnce(&mut Node<'_, 'a>)) {
        let depth = self.path.0.len();
        self.path.0.extend(steps);
        check(&mut Node { path: self.path, value, found: self.found });
        self.path.0.truncate(depth);
    }

    /// The path of a keyword of this node, or of one of a node in it.
    pub fn path_to(&self, keys: &[&'a str]) -> Path<'a> {
        Path(self.path.0.iter().copied().chain(keys.iter().map(|key| Step::Key(key))).collect())
    }

    pub fn report(&mut self, sort: Sort, violation: Violation<'a>) {
        self.found.push(Finding { violation, sort, node_depth: self.path.0.len() });
    }

    pub fn refuse_as(
        &mut self,
        sort: Sort,
        keys: &[&'a str],
        demand: impl Into<String>,
        remedy: impl Into<Cow<'static, str>>,
    ) {
        let value = keys.iter().fold(self.value, |value, key| value.get(key));
        self.report(sort, Violation::new(Cause::Value, &self.path_to(keys), value, demand).advising(remedy));
    }

    pub fn refuse(&mut self, keys: &[&'a str], demand: impl Into<String>, remedy: impl Into<Cow<'static, str>>) {
        self.refuse_as(Sort::Plain, keys, demand, remedy);
    }

    /// Reports a keyword unless it has this one text. `when` follows "it must be" and the text.
    pub fn require(&mut self, sort: Sort, keys: &[&'a str], text: &'static str, when: &str) {
        if keys.iter().fold(self.value, |value, key| value.get(key)).text() != text {
            let remedy = format!("Set {}: {text}.", keys.last().unwrap_or(&""));
            self.refuse_as(sort, keys, format!("it must be \"{text}\" {when}"), remedy);
        }
    }

    /// Reports a keyword that is a string, but none of these.
    pub fn among(&mut self, keyword: &'a str, allowed: &[&'a str]) {
        if self.get(keyword).as_text().is_some_and(|text| !allowed.contains(&text)) {
            let allowed = allowed.iter().map(|text| Json::Text(text));
            self.report(Sort::Plain, Violation::not_among(&self.path_to(&[keyword]), self.get(keyword), allowed));
        }
    }
}
