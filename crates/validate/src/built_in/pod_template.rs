//! The checks of a pod template that workloads in several API groups share. Each site here is a workload's spec.

use write_guard_server::validation::{Cause, Violation};
use write_guard_value::json::Json;
use write_guard_value::path::Step;

use crate::built_in::selector;
use crate::built_in::site::Site;

/// Checks that the template's labels match a selector, given as its `matchLabels` and `matchExpressions`.
pub(super) fn check_labels<'a>(site: &mut Site<'_, 'a>, pairs: Json<'a>, expressions: Json<'a>) {
    let labels = site.get("template.metadata.labels");
    let missed_pairs =
        pairs.members().iter().filter(|(key, wanted)| labels.member(key).map(Json::text) != Some(wanted.text()));
    let missed_expressions = expressions.items().iter().filter(|expression| !selector::is_met(**expression, labels));
    let by_pair = missed_pairs.map(|&(key, wanted)| (key, Some(wanted)));
    for (key, wanted) in by_pair.chain(missed_expressions.map(|missed| (missed.get("key").text(), None))) {
        let label = site.path_to("template.metadata.labels").join(&[Step::Key(key)]);
        let reads = [
            site.path_to("selector.matchLabels").join(&[Step::Key(key)]),
            site.path_to("selector.matchExpressions"),
            // A ReplicationController's selector is a plain map of labels.
            site.path_to("selector").join(&[Step::Key(key)]),
        ];
        let violation = Violation::new(Cause::Value, &label, labels.get(key), "it must match the selector");
        let fault = site.report(violation.reading(reads)).advising("Make it meet the selector's matchExpressions.");
        wanted.map(|wanted| fault.near(Json::Text(wanted.text())));
    }
}

/// Checks the template of a workload whose pods are meant to run for ever.
pub(super) fn check_long_running(site: &mut Site<'_, '_>) {
    if !matches!(site.text("template.spec.restartPolicy"), "" | "Always") {
        site.must_be_among("template.spec.restartPolicy", &["Always"], &[]);
    }
    site.forbid("template.spec.activeDeadlineSeconds", "in the pods of this kind", &[])
        .advising("Remove it, or use a Job.");
}
