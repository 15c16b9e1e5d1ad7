//! `fought-field`: two writers that undo each other's change without end.
//!
//! No single write shows it, so its check is in the history crate.

use crate::rule::{Page, Rule, Strictness};

/// The rule.
pub static RULE: Rule = Rule {
    id: "fought-field",
    strictness: Strictness::Warns,
    page: Page {
        summary: "Two writers take turns to put back one field's previous value.",
        server: "Every write gets 200 and wakes the other writer. The field never holds still, and what depends on it, \
            such as a rollout, starts again each time.",
        details: "After 16 turns within an hour. A test of drift repair takes a few turns, and eight rounds in an hour \
            still catch a tool that syncs every five minutes. A write to `/scale` counts for the object's replicas, and \
            times inside a value are ignored. The count starts again when either writer brings the object a new value, \
            or answers a label or an annotation that it takes away, because that is a request and its reply. One of the \
            two may be Kubernetes itself. Under `watch`, a writer that only removes has no name, and the field is then \
            `not-checked`. An override that matches either writer exempts the field.",
        example: "fought-field: Deployment shop/web: autoscaler and operator take turns at spec.replicas (4 -> 1). Let one \
            of them own the field: the other must leave it out of an apply or a patch, or keep the stored value in an update.",
        remedy: "Decide who owns the field. The other writer leaves it out of its apply or patch. In an update it must \
            copy the stored value, because an omitted field is removed or gets its default.",
    },
};
