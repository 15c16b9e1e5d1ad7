//! `destructive-removal`: a deployment that deletes or abandons data.
//!
//! It never runs on a real request, so its check is in the forecast crate.

use crate::rule::{Page, Rule, Strictness};

/// The rule.
pub static RULE: Rule = Rule {
    id: "destructive-removal",
    strictness: Strictness::Warns,
    page: Page {
        summary: "A deployment that deletes or abandons data: a CRD, a Namespace, a claim, a StatefulSet with claim templates.",
        server: "The deployment succeeds. A CRD takes all its objects with it, a Namespace all that is in it, and a claim \
            usually its volume. A renamed StatefulSet starts on new, empty claims.",
        details: "Only in `diff`. With Helm as the [applier](appliers.md), or with `--prune`, when NEW lacks such an object \
            and no annotation keeps it; a CRD that moves into `crds/` counts as removed. Also when a tool deletes such an \
            object to create it again. Also for a renamed Kustomization, HelmRelease or Application that takes \
            what it has deployed with it, an object that is left absent as it becomes a Helm hook, and a hook that is the \
            account of running pods. A pod's volume that leaves its claim is a note.",
        example: "destructive-removal: PersistentVolumeClaim photos: Helm will delete it, and with it the volume's data unless \
            the reclaim policy is Retain. Keep it in the chart, or first deploy it with helm.sh/resource-policy: keep.",
        remedy: "Keep the object, or exempt it in a deployment of its own before you remove it: the tools read the \
            annotation from the stored object. If the loss is meant, accept the finding in the settings' `overrides`.",
    },
};
