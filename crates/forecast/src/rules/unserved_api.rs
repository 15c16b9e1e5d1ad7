//! `unserved-api`: an `apiVersion` that the release or the CRD does not serve.

use write_guard_policy::report::Report;
use write_guard_policy::review::Review;
use write_guard_policy::rules::unserved_api::RULE;
use write_guard_server::crd;
use write_guard_validate::served::{self, Unserved};
use write_guard_value::path::Path;

/// Reports a create whose kind or version the server does not serve.
pub fn report<'a>(report: &mut Report<'_, 'a>, review: &Review<'_, 'a>) {
    if !report.is_on(&RULE) {
        return;
    }
    let write = review.write;
    let unserved = match crd::defining(review.given_crds, review.write) {
        Some(crd) => served::of_custom(crd, write.version),
        // A group with a dot may belong to a CRD that was not given.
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
