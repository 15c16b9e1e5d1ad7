//! `unserved-api`: an `apiVersion` that the release or the CRD does not serve.

use crate::review::context::Review;
use crate::review::findings::Report;
use crate::review::rule::{Page, Rule, Strictness};

/// The rule.
pub static RULE: Rule = Rule {
    id: "unserved-api",
    strictness: Strictness::Warns,
    page: Page {
        summary: "An `apiVersion` that the release or the CRD does not serve, with its successor.",
        server: "The server answers 404, and kubectl and Helm say \"no matches for kind\".",
        details: "In the command only: such a write never reaches admission. With `kubernetesVersion` unset, a version \
            that any supported release serves passes. An alpha or beta version that a release has, but serves only \
            where it is turned on, is a note. A kind that no supported release has is `not-checked`, unless it is a \
            retired one or one letter away from a real one. With Helm, `diff` also reports an object whose CRD comes \
            only with the same upgrade, as Helm looks every kind up before it applies anything.",
        example: "unserved-api: PodDisruptionBudget a: the server does not serve PodDisruptionBudget in policy/v1beta1. Use policy/v1.",
        remedy: "Change `apiVersion`, and then check again: the successor's fields may differ.",
    },
};

#[cfg(target_arch = "wasm32")]
pub(super) fn check<'a>(_: &Review<'_, 'a>, _: &mut Report<'_, 'a>) {}

#[cfg(not(target_arch = "wasm32"))]
pub(super) fn check<'a>(review: &Review<'_, 'a>, report: &mut Report<'_, 'a>) {
    use crate::server::crd;
    use crate::server::served::{self, Unserved};
    use crate::server::write::Operation;
    use crate::value::path::Path;

    let write = review.write;
    if !review.is_modelled() || write.operation != Operation::Create {
        return;
    }
    let unserved = match crd::defining(review.settings.crds, review.write) {
        Some(crd) => served::of_custom(crd, write.version),
        // A CRD's group has a dot.
        None if review.is_custom && write.group.contains('.') => None,
        None => served::of_built_in(write.group, write.version, write.kind, review.settings.versions),
    };
    let Some(unserved) = unserved else { return };
    let named = format!("{} in {}", write.kind, write.new.get("apiVersion").text());
    let (version, kind) = (Path::of("apiVersion"), Path::of("kind"));
    let (path, remedy) = match unserved {
        Unserved::Elsewhere(successor) => (version, format!("Use {successor}.")),
        Unserved::InOtherReleases(releases) => (version, format!("It needs one of Kubernetes {releases}.")),
        Unserved::Retired(successor) => (kind, format!("The kind is gone; use {successor}.")),
        Unserved::Misspelt(known) => (kind, format!("Did you mean {known}?")),
        Unserved::Nowhere => (version, "Set served: true on a version of the CRD.".into()),
        Unserved::OffByDefault(stable) => {
            let remedy =
                stable.map_or("See the API server's --runtime-config.".into(), |stable| format!("Use {stable}."));
            return report
                .note(&RULE, &version, || (format!("the server serves {named} only where that is turned on"), remedy));
        }
        Unserved::Unknown => {
            let remedy = "Correct the kind, or leave the file out.".into();
            return report.not_checked(&kind, || (format!("no supported release has {named}"), remedy));
        }
    };
    report.add(&RULE, &path, || (format!("the server does not serve {named}"), remedy));
}
