//! `apply-conflict`: an unforced apply that meets another owner, or an object that Helm will not adopt.
#![cfg_attr(target_arch = "wasm32", allow(dead_code, reason = "only the command knows of deployments"))]

use crate::review::findings::{Report, Words};
use crate::review::rule::{Page, Rule, Strictness};
use crate::server::apply::course::Stranger;
use crate::server::apply::hooks::HelmHook;
use crate::server::apply::server_side::Conflict;
use crate::server::apply::tool::{Marks, RELEASE_NAME};
use crate::server::privacy;
use crate::value::json::Json;
use crate::value::path::Path;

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
            Helm 3 cannot create a hook whose last run is still there.",
        example: "apply-conflict: Deployment shop: Helm 4 will be refused spec.replicas (5 -> 2), which \"kubectl\" holds. \
            Upgrade with --force-conflicts, or leave the field out of the chart.",
        remedy: "Decide who owns the field or the object. `--force-conflicts` and `--take-ownership` cover the whole \
            release, and a controller that owns a field will set it again.",
    },
};

pub(crate) fn conflict(kind: &str, Conflict { path, holder, change: [stored, wanted] }: &Conflict<'_>) -> Words {
    let change = privacy::change(kind, path, *stored, *wanted);
    let problem = format!("Helm 4 will be refused {path} ({change}), which {:?} holds", holder.manager());
    (problem, "Upgrade with --force-conflicts, or leave the field out of the chart.".into())
}

pub(crate) fn report_not_adopted(report: &mut Report<'_, '_>, stranger: Stranger, old: Json<'_>) {
    let cause = match stranger {
        Stranger::Unmarked => "exists without a release's label and annotations".into(),
        Stranger::OtherRelease => {
            format!("belongs to a release {:?}, which is not this one", Marks(old).annotation(RELEASE_NAME))
        }
        Stranger::WasInCrdsFolder => "was installed from crds/, and so belongs to no release".into(),
        Stranger::WasHook => "is left from a hook, and so belongs to no release".into(),
    };
    let remedy = "Upgrade with --take-ownership if this release is to own it, and so to delete it on uninstall.";
    report
        .add(&RULE, &Path::default(), || (format!("Helm will refuse the upgrade: the object {cause}"), remedy.into()));
}

pub(crate) fn report_hook_in_the_way(report: &mut Report<'_, '_>, hook: Json<'_>) {
    let problem = "Helm 3 will fail to create this hook, as the one from its last run is still there";
    let remedy = if HelmHook::of(Marks(hook)).is_some_and(HelmHook::may_be_deleted) {
        "Add before-hook-creation to its helm.sh/hook-delete-policy."
    } else {
        "Helm deletes no hook that is a CRD: make it a hook of pre-install alone, and apply its changes yourself."
    };
    report.add(&RULE, &Path::of("metadata.annotations"), || (problem.into(), remedy.into()));
}
