//! `locked-field`, for the objects that a deployment creates or deletes. The policy itself judges the updates.

use write_guard_policy::report::Report;
use write_guard_policy::review::Review;
use write_guard_policy::rules::locked_field::{Doubt, enforce};

use super::not_checked::NAME_THE_APPLIER;

/// Whether the tool will make a write.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Chance {
    Certain,
    /// Only some tools would, and none was named.
    DependsOnTool,
}

/// Holds a create or a deletion to the locks.
pub fn report<'a>(report: &mut Report<'_, 'a>, review: &Review<'_, 'a>, chance: Chance) {
    let doubt = Doubt { cause: "only some tools would delete it", remedy: NAME_THE_APPLIER };
    enforce(review, report, Some(doubt).filter(|_| chance == Chance::DependsOnTool));
}
