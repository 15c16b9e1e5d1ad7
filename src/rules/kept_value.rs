//! `kept-value`: a deployment that succeeds, and stores something other than a fresh install would.

use write_guard_value::path::Path;

use crate::report::{Report, Words};
use crate::review::Review;
use crate::rule::{Page, Rule, Strictness};

/// The rule.
pub static RULE: Rule = Rule {
    id: "kept-value",
    strictness: Strictness::Warns,
    page: Page {
        summary: "A deployment that succeeds and stores something other than a fresh install would.",
        server: "The server answers 200. A value that was removed from the manifest stays in force, or an item that is \
            in the manifest is missing, until the object is next created.",
        details: "In the policy, when an update leaves `clusterIP` out of a headless Service, which stays headless. The \
            command compares the result of each [applier](appliers.md) with a fresh install. It finds a service account \
            that its deprecated alias restores, a key of `stringData` that stays in `data`, a value that an earlier tool \
            still holds, a default that no longer fits, items that a strategic patch confuses, and a CRD in Helm's `crds/`. \
            What others have set, what the server allocates, and defaults that do nothing are not reported.",
        example: "kept-value: Service orders: the server will keep spec.clusterIP \"None\", so the Service stays headless. \
            Delete the Service and create it again, or state clusterIP: None.",
        remedy: "State the value that you want, or run the patch that the command prints.",
    },
};

const CLUSTER_IP: &str = "spec.clusterIP";

pub(super) fn check<'a>(review: &Review<'_, 'a>, report: &mut Report<'_, 'a>) {
    let write = review.write;
    if (write.kind, write.group, write.subresource) != ("Service", "", "") {
        return;
    }
    let wants_address =
        write.new.at(CLUSTER_IP).is_zero() && matches!(write.new.at("spec.type").text(), "" | "ClusterIP");
    if wants_address && write.old.at(CLUSTER_IP).text() == "None" {
        report.add(&RULE, &Path::of(CLUSTER_IP), headless);
    }
}

/// The words for a Service that stays headless.
pub fn headless() -> Words {
    let problem = format!("the server will keep {CLUSTER_IP} \"None\", so the Service stays headless");
    (problem, "Delete the Service and create it again, or state clusterIP: None.".into())
}
