//! What could not be read from the cluster. It is an error if the verdict depends on it, and otherwise `not-checked`.

use std::collections::BTreeMap;

use write_guard_policy::report::Words;

use super::reader::ReadFailure;
use crate::error::Error;
use crate::input::Object;
use crate::output::count;

/// Something that the cluster would not give, and what is unknown because of that.
pub struct MissingInput<'o> {
    /// The manifest that it affects, or `None` if it affects the whole run.
    pub object: Option<&'o Object>,
    problem: String,
    remedy: String,
    is_error: bool,
}

impl<'o> MissingInput<'o> {
    /// A missing input that leaves one check undecided. `effect` is a clause that says which.
    pub(super) fn new(object: Option<&'o Object>, effect: &str, why: ReadFailure) -> Self {
        Self { object, problem: format!("{effect}, as {}", why.cause), remedy: why.remedy, is_error: false }
    }

    /// A missing input that the whole verdict depends on, and that is therefore an error.
    pub(super) fn essential(object: Option<&'o Object>, effect: &str, why: ReadFailure) -> Self {
        Self { is_error: true, ..Self::new(object, effect, why) }
    }

    /// A Secret that the verdict depends on. The documented role cannot read Secrets, so a 403 is not an error.
    pub(super) fn of_secret(object: Option<&'o Object>, effect: &str, why: ReadFailure) -> Self {
        Self { is_error: !why.is_forbidden, ..Self::new(object, effect, why) }
    }

    pub fn is_error(&self) -> bool {
        self.is_error
    }

    pub fn into_words(self) -> Words {
        (self.problem, self.remedy)
    }
}

/// Returns one error for each cause, which names the first object that it affects.
pub fn errors_of(missing: Vec<MissingInput<'_>>) -> Vec<Error> {
    let mut by_cause = BTreeMap::<_, Vec<_>>::new();
    for MissingInput { object, problem, remedy, .. } in missing {
        by_cause.entry(format!("{problem}. {}", remedy.trim_end_matches('.'))).or_default().extend(object);
    }
    let error = |(cause, mut objects): (String, Vec<&Object>)| {
        objects.sort_by_key(|object| (&object.source.name, object.start()));
        let Some((first, others)) = objects.split_first() else { return Error::general(cause) };
        let more =
            if others.is_empty() { String::new() } else { format!(" and {}", count(others.len(), "more object")) };
        first.error(format!("{} {}{more}: {cause}", first.kind, first.name))
    };
    by_cause.into_iter().map(error).collect()
}
