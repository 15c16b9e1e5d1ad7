//! `not-checked`: what OLD and the flags do not tell about an update.

use write_guard_policy::report::Report;
use write_guard_value::path::Path;

use crate::appliers::forecast::Doubt;
use crate::appliers::method::{Mechanism, Method};

/// The remedy when the outcome depends on a tool that the user has not named.
pub const NAME_THE_APPLIER: &str = "Name the tool with --applier.";
const GIVE_STORED: &str = "Give the stored object as OLD.";

pub fn report_crds_folder(report: &mut Report<'_, '_>) {
    let problem = "it is judged as if it were applied, but Helm neither upgrades nor owns what is in crds/";
    report.not_checked(&Path::default(), || (problem.into(), NAME_THE_APPLIER.into()));
}

/// Says that a change was passed over, because an ignore rule names a part of it that cannot be worked out.
pub fn report_partly_ignored<'a>(report: &mut Report<'_, 'a>, path: &Path<'a>) {
    let place = if path.0.is_empty() { "the object".into() } else { path.to_string() };
    let problem = format!("a change in {place} is not judged, as ignoreDifferences keeps an unknown part of it");
    report.not_checked(path, || (problem, "Try the sync with argocd app diff.".into()));
}

pub fn report_doubt<'a>(report: &mut Report<'_, 'a>, method: Method, doubt: &Doubt<'a>) {
    let (path, problem, remedy) = match doubt {
        Doubt::Assigned(path) => (
            Path::of(path),
            format!("{path} is taken to be what the cluster assigned; another value would be refused"),
            GIVE_STORED,
        ),
        Doubt::Additions => (
            Path::of("spec"),
            "a replace is refused once the cluster has given the object a volume or a node".into(),
            GIVE_STORED,
        ),
        Doubt::Pairing(list) => (
            list.clone(),
            format!(
                "{list} has more than twelve items, some with the same key, and which of those {} confuses is not known",
                method.title()
            ),
            "Give each item its own key, or deploy with a server-side apply or a replace.",
        ),
        Doubt::Omitted(path) => (
            Path::default(),
            format!("NEW omits {path}, and OLD does not tell whether the apply would remove it"),
            match method.mechanism {
                Mechanism::HelmPatch => "Give the release's manifest with --previous: helm get manifest prints it.",
                Mechanism::ClientSide => "Give the last manifest with --previous.",
                _ => "Read OLD with --show-managed-fields, and name the --field-manager or the --applier.",
            },
        ),
    };
    report.not_checked(&path, || (problem, remedy.into()));
}
