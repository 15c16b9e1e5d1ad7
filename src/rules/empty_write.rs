//! `empty-write`: an update that changes nothing.

use write_guard_server::metadata::SERVER_METADATA;
use write_guard_value::json::{Json, zip_members};
use write_guard_value::path::Path;

use crate::report::Report;
use crate::review::Review;
use crate::rule::{Page, Rule, Strictness};

/// The rule.
pub static RULE: Rule = Rule {
    id: "empty-write",
    strictness: Strictness::OptIn,
    page: Page {
        summary: "An update that changes nothing: the only live trace of a wholly pruned patch.",
        server: "A patch of undeclared fields is pruned to nothing before admission, and answered with 200.",
        details: "When the object equals the stored one, apart from `managedFields` and the other metadata that the server \
            keeps, and from a custom resource's status that turns from absent into `{}`. Many clients send such updates on \
            purpose, so turn the rule on only for the operator that you are debugging, with `overrides`.",
        example: "empty-write: Chore a: this update changes nothing. If it carried a change, that was pruned: declare its fields in the CRD.",
        remedy: "Compare the patch with the CRD's schema, or send it with `fieldValidation=Strict`.",
    },
};

pub(super) fn check<'a>(review: &Review<'_, 'a>, report: &mut Report<'_, 'a>) {
    let write = review.write;
    let is_unchanged = |(key, old, new)| match key {
        "metadata" => zip_members(old, new).all(|(key, old, new)| SERVER_METADATA.contains(&key) || old == new),
        // If all of a first status has been pruned, an empty map is left.
        _ if review.is_custom && !old.is_set() => matches!(new.read(), Json::Null | Json::Map([])),
        _ => old == new,
    };
    if zip_members(write.old, write.new).all(is_unchanged) {
        let remedy = if review.is_custom {
            "If it carried a change, that was pruned: declare its fields in the CRD."
        } else {
            "If it carried a change, check its field names with fieldValidation=Strict."
        };
        report.add(&RULE, &Path::default(), || ("this update changes nothing".into(), remedy.into()));
    }
}
