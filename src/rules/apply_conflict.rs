//! `apply-conflict`: an unforced apply that meets another owner, or an object that Helm will not adopt.
//!
//! It never runs on a real request, so its check is in the forecast crate.

use crate::rule::{Page, Rule, Strictness};

/// The rule.
pub static RULE: Rule = Rule {
    id: "apply-conflict",
    strictness: Strictness::Warns,
    page: Page {
        summary: "An unforced apply that meets another owner, or an object that Helm will not adopt.",
        server: "The upgrade fails, often with part of the release already changed.",
        details: "Only in `diff`, with Helm as the [applier](appliers.md). Helm 4 is refused where the manifest changes a \
            value that another manager holds, as after `kubectl scale` or `kubectl edit`. Both releases of Helm refuse \
            an object that exists without their release's marks, such as a CRD that came from `crds/`, or a former hook. \
            Helm 3 cannot create a hook whose last run is still there. A HelmRelease forces conflicts, and by default adopts.",
        example: "apply-conflict: Deployment shop: Helm 4 will be refused spec.replicas (5 -> 2), which \"kubectl\" holds. \
            Upgrade with --force-conflicts, or leave the field out of the chart.",
        remedy: "Decide who owns the field or the object. `--force-conflicts` and `--take-ownership` cover the whole \
            release, and a controller that owns a field will set it again.",
    },
};
