//! The rules, one to a file: its page, its check and its words. To add one, name its file in a list below.

use crate::review::context::Review;
use crate::review::findings::Report;
use crate::review::rule::{NOT_CHECKED, Rule};

/// Looks at one write, and reports what it finds.
pub(crate) type Check = for<'a> fn(&Review<'_, 'a>, &mut Report<'_, 'a>);

macro_rules! rules {
    (on_a_write: [$($checked:ident),* $(,)?], on_a_deployment: [$($other:ident),* $(,)?] $(,)?) => {
        $(pub mod $checked;)*
        $(pub mod $other;)*

        /// Every rule, in the order in which findings are shown.
        pub static ALL: &[&Rule] = &[$(&$checked::RULE,)* $(&$other::RULE,)* &NOT_CHECKED];

        pub(crate) static CHECKS: &[(&Rule, Check)] = &[$((&$checked::RULE, $checked::check)),*];
    };
}

rules! {
    // Each has `RULE` and `check`.
    on_a_write: [
        immutable_field,
        locked_field,
        status_overwrites_metadata,
        dropped_write,
        pruned_field,
        lossy_crd,
        stalled_controller,
        empty_write,
        early_delete,
        clashing_fields,
        kept_value,
        breaking_crd,
        invalid_value,
        unserved_api,
        erased_value,
    ],
    // Each has `RULE`. It needs more than one write to decide, so the command calls it.
    on_a_deployment: [
        apply_conflict,
        destructive_removal,
    ],
}

/// The rule with this id.
pub fn find(id: &str) -> Option<&'static Rule> {
    ALL.iter().copied().find(|rule| rule.id == id)
}

/// A rule's place in [`ALL`].
pub fn position(rule: &Rule) -> usize {
    ALL.iter().position(|other| *other == rule).unwrap_or(ALL.len())
}
