//! Makes a claim of `refused-pods` from a violation.

use write_guard_policy::claim::{Claim, Evidence};
use write_guard_policy::finding::Certainty;
use write_guard_policy::report::{Report, Words};
use write_guard_policy::rules::refused_pods::RULE;
use write_guard_server::validation::Violation;
use write_guard_value::json::Json;
use write_guard_value::path::Path;

/// Reports a violation in `object`. A `doubt` is a clause that ends the problem, and makes it a note.
pub(super) fn submit<'a>(
    report: &mut Report<'_, 'a>,
    violation: &Violation<'a>,
    object: Json<'a>,
    certainty: Certainty,
    doubt: Option<&str>,
    words: impl FnOnce() -> Words,
) {
    // A kustomization that moves the workload may move it out of the policy's reach.
    let also_reads = [Path::of("metadata.namespace")];
    let evidence = Evidence::Invalid {
        value: violation.value,
        also_reads: if violation.path.is_under("metadata.name") { &[] } else { &also_reads },
        awaits_substitution: write_guard_validate::awaits_substitution(violation, object),
    };
    let certainty = if doubt.is_some() { Certainty::Possible } else { certainty };
    report.submit(Claim { certainty, ..Claim::certain(&RULE, &violation.path).on(evidence) }, || {
        let (problem, remedy) = words();
        (doubt.into_iter().fold(problem, |problem, doubt| format!("{problem}, {doubt}")), remedy)
    });
}
