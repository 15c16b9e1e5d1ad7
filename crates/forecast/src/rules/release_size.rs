//! `invalid-value` for a Helm release that is too large for the Secret in which Helm stores it.

use write_guard_policy::report::Report;
use write_guard_policy::rules::invalid_value::RULE;
use write_guard_value::path::Path;

use crate::deployment::Inputs;
use crate::release::{NEAR_THE_LIMIT, Release, SECRET_BYTES};

/// The estimate leaves parts out, and uses another compressor than Helm. Near the limit it cannot decide.
const SURELY_TOO_LARGE: usize = SECRET_BYTES / 100 * 105;

pub fn report(report: &mut Report<'_, '_>, inputs: &Inputs<'_>) {
    let bytes = inputs.release().and_then(Release::stored_bytes).unwrap_or_default();
    let words = |will| {
        let problem = format!(
            "Helm {will} fail to store the release, of which this is the largest object: compressed, it has about {} KiB or more, \
             and its Secret holds 1024",
            bytes >> 10
        );
        (problem, "Split the chart, or list the files that it does not need in .helmignore.".into())
    };
    if bytes > SURELY_TOO_LARGE && inputs.tool.is_helm() {
        report.add(&RULE, &Path::default(), || words("will"));
    } else if bytes > NEAR_THE_LIMIT {
        report.note(&RULE, &Path::default(), || words("may"));
    }
}
