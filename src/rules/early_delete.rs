//! `early-delete`: a controller's pod, deleted before its controller can be expected to have seen it.

use write_guard_value::path::Path;
use write_guard_value::text::shorten;
use write_guard_value::time::{parse_timestamp, roughly};

use crate::report::Report;
use crate::review::Review;
use crate::rule::{Page, Rule, Strictness};

/// The rule.
pub static RULE: Rule = Rule {
    id: "early-delete",
    strictness: Strictness::OptIn,
    page: Page {
        summary: "A controller's pod is deleted before `minPodAge`, other than by a node or a built-in controller.",
        server: "The pod comes and goes so quickly that its controller may miss both events, and wait for it without end.",
        details: "On a DELETE of a pod that has a controlling owner. The policy must be registered for DELETE on pods, which those in `deploy/` are not. An eviction is no DELETE \
            and is not seen. `creationTimestamp` is in whole seconds, so the age can be a second too high.",
        example: "early-delete: Pod shop-1: it is deleted 1s after its creation, so CloneSet shop may miss it and wait without \
            end. Retry once it is 5s old.",
        remedy: "Wait and delete again. With `deny`, a client that does not retry leaves the pod running.",
    },
};

pub(super) fn check<'a>(review: &Review<'_, 'a>, report: &mut Report<'_, 'a>) {
    let (write, least) = (review.write, review.settings.min_pod_age);
    let metadata = write.old.get("metadata");
    if (write.group, write.kind) != ("", "Pod") || write.is_by_kubernetes() {
        return;
    }
    let controller = metadata.get("ownerReferences").items().iter().find(|owner| owner.get("controller").is_true());
    let age = review
        .host
        .now()
        .zip(parse_timestamp(metadata.get("creationTimestamp").text()))
        .map(|(now, created)| now - created);
    if let Some((owner, age)) = controller.zip(age).filter(|(_, age)| *age < least) {
        report.add(&RULE, &Path::default(), || {
            let owner = shorten(&format!("{} {}", owner.get("kind").text(), owner.get("name").text()), 60);
            let problem = format!(
                "it is deleted {} after its creation, so {owner} may miss it and wait without end",
                roughly(age)
            );
            (problem, format!("Retry once it is {} old.", roughly(least)))
        });
    }
}
