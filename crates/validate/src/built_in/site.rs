//! The struct that a check looks at, with shorthands for common violations.

use write_guard_server::shape::Shape;
use write_guard_server::validation::{Cause, Violation};
use write_guard_value::json::Json;
use write_guard_value::path::Path;

/// One struct in the object being validated. A `key` in its methods is a member's name, or several joined by dots.
pub(super) struct Site<'s, 'a> {
    pub path: &'s mut Path<'a>,
    pub shape: Shape<'a>,
    pub value: Json<'a>,
    /// Receives the violations.
    pub found: &'s mut Vec<Violation<'a>>,
}

/// Whether a value is absent, an empty string or an empty list.
pub(super) fn is_empty(value: Json<'_>) -> bool {
    matches!(value.read(), Json::Null | Json::Text("") | Json::List([]))
}

impl<'a> Site<'_, 'a> {
    pub fn path_to(&self, key: &'static str) -> Path<'a> {
        self.path.join(&Path::of(key).0)
    }

    pub fn text(&self, key: &str) -> &'a str {
        self.value.at(key).text()
    }

    pub fn lacks(&self, key: &str) -> bool {
        is_empty(self.value.at(key))
    }

    /// Reports that the member `key` must be `what`, because of the values of the members `others`.
    pub fn must_be(&mut self, key: &'static str, what: &str, others: &[&'static str]) {
        let violation = Violation::must_be(&self.path_to(key), self.value.at(key), what);
        self.found.push(violation.reading(others.iter().map(|other| self.path_to(other))));
    }

    /// Reports the struct if it has none of these members.
    pub fn require_one_of(&mut self, keys: &[&str]) {
        if keys.iter().all(|key| self.lacks(key)) {
            let demand = format!("it must have one of {}", keys.join(", "));
            self.found.push(Violation::new(Cause::Missing, self.path, self.value, demand));
        }
    }
}
