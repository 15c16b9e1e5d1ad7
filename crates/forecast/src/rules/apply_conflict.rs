//! `apply-conflict`: an unforced apply that meets another owner, or an object that Helm will not adopt.

use write_guard_policy::claim::{Claim, Evidence};
use write_guard_policy::report::Report;
use write_guard_policy::rules::apply_conflict::RULE;
use write_guard_server::privacy;
use write_guard_value::json::Json;
use write_guard_value::path::Path;

use super::not_checked::NAME_THE_APPLIER;
use crate::appliers::forecast::Forecast;
use crate::appliers::hooks::HelmHook;
use crate::appliers::method::Method;
use crate::appliers::plan::{AdoptionFailure, Upgrade};
use crate::appliers::server_side::Conflict;
use crate::appliers::tool::{Applier, Marks, RELEASE_NAME, is_helms};
use crate::deployment::Deployment;

/// Reports the values that Helm 4 would change, and that another manager holds.
pub fn report_conflicts<'a>(report: &mut Report<'_, 'a>, upgrade: &Upgrade<'a>, forecast: &Forecast<'a>) {
    // The stored object shows Helm 4, but Flux, which also uses it, would force the apply.
    let may_be_helm4 = upgrade.tool.applier.is_none() && Marks(upgrade.old.object).appliers().any(is_helms);
    if forecast.method.applier != Applier::Helm4 && !may_be_helm4 {
        return;
    }
    for Conflict { path, holder, change: [stored, wanted] } in forecast.conflicts() {
        let change = privacy::change(report.kind, &path, stored, wanted);
        let problem = format!("Helm 4 will be refused {path} ({change}), which {:?} holds", holder.manager());
        if may_be_helm4 {
            report.not_checked(&path, || (format!("unless it is forced, {problem}"), NAME_THE_APPLIER.into()));
        } else {
            let remedy = "Upgrade with --force-conflicts, or leave the field out of the chart.";
            report.submit(Claim::certain(&RULE, &path).on(Evidence::Change([stored, wanted])), || {
                (problem, remedy.into())
            });
        }
    }
}

pub fn report_not_adopted(
    report: &mut Report<'_, '_>,
    deployment: &Deployment<'_>,
    failure: AdoptionFailure,
    old: Json<'_>,
) {
    let cause = match failure {
        AdoptionFailure::Unmarked => "exists without a release's label and annotations".into(),
        AdoptionFailure::OtherRelease => {
            format!("belongs to a release {:?}, which is not this one", Marks(old).annotation(RELEASE_NAME))
        }
        AdoptionFailure::WasInCrdsFolder => "was installed from crds/, and so belongs to no release".into(),
        AdoptionFailure::WasHook => "is left from a hook, and so belongs to no release".into(),
    };
    let action =
        deployment.helm_release().map(|release| format!("Unset spec.{}.disableTakeOwnership", release.action()));
    let action = action.as_deref().unwrap_or("Upgrade with --take-ownership");
    let remedy = format!("{action} if this release is to own it, and so to delete it on uninstall.");
    report.add(&RULE, &Path::default(), || (format!("Helm will refuse the upgrade: the object {cause}"), remedy));
}

pub fn report_hook_in_the_way(report: &mut Report<'_, '_>, method: Method, hook: Json<'_>) {
    let problem = format!("{} will fail to create this hook, as an object of its name is still there", method.title());
    let remedy = if HelmHook::of(Marks(hook)).is_some_and(HelmHook::may_be_deleted) {
        "Add before-hook-creation to its helm.sh/hook-delete-policy."
    } else {
        "Helm deletes no hook that is a CRD: make it a hook of pre-install alone, and apply its changes yourself."
    };
    report.add(&RULE, &Path::of("metadata.annotations"), || (problem, remedy.into()));
}
