//! Why the server refuses a text in a language of its own, such as CEL or a regular expression.

use write_guard_server::validation::{Cause, Violation};
use write_guard_server::versions::Versions;
use write_guard_value::json::Json;
use write_guard_value::path::Path;

/// A violation that does not know its place yet.
#[derive(Clone, Debug)]
pub(crate) struct Refusal {
    pub cause: Cause,
    pub demand: String,
    pub remedy: String,
    pub releases: Versions,
}

impl Refusal {
    pub fn new(demand: impl Into<String>, remedy: impl Into<String>) -> Self {
        Self { cause: Cause::Value, demand: demand.into(), remedy: remedy.into(), releases: Versions::ALL }
    }

    /// Says that write-guard cannot tell what the server does.
    pub fn undecided(why: &str) -> Self {
        Self { cause: Cause::Unknown, ..Self::new(format!("the expression was not compiled: {why}"), "") }
    }

    pub fn only_in(self, releases: Versions) -> Self {
        Self { releases, ..self }
    }

    pub fn at<'a>(self, path: &Path<'a>, value: Json<'a>) -> Violation<'a> {
        Violation::new(self.cause, path, value, self.demand).advising(self.remedy).only_in(self.releases)
    }
}
