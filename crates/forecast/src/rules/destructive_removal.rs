//! `destructive-removal`: a deployment that deletes or abandons data.

use std::fmt;

use rustc_hash::FxHashMap;
use write_guard_policy::report::Report;
use write_guard_policy::rules::destructive_removal::RULE;
use write_guard_server::kinds;
use write_guard_server::shape::GoStruct;
use write_guard_server::write::Write;
use write_guard_value::path::{Path, Step};

use super::not_checked::NAME_THE_APPLIER;
use crate::appliers::forecast::Forecast;
use crate::appliers::plan::{Fate, Recreation, Side};
use crate::appliers::tool::{Applier, Tool};

const KEEP_IN_HELM: &str = "Keep it among the templates, or first deploy it with helm.sh/resource-policy: keep.";
const ARGO_EXEMPTION: &str = "argocd.argoproj.io/sync-options: Prune=false";
const FLUX_EXEMPTION: &str = "kustomize.toolkit.fluxcd.io/prune: disabled";

/// The data that is lost when an object is deleted.
#[derive(Clone, Copy)]
enum Loss {
    CustomResources,
    Claims,
    NamespaceContents,
    VolumeData,
    AbandonedClaims,
}

/// Writes the clause that follows "will delete it" in a message.
impl fmt::Display for Loss {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::CustomResources => "and with it every object of its kind",
            Self::Claims => "and with it its claims",
            Self::NamespaceContents => "and with it everything in it",
            Self::VolumeData => "and with it the volume's data unless the reclaim policy is Retain",
            Self::AbandonedClaims => "and abandon its claims, which one of another name does not take over",
        })
    }
}

/// Returns what is lost when an object is deleted, even if one of the same name takes its place.
fn loss(old: Side<'_>) -> Option<Loss> {
    let deletes_claims = old.object.at("spec.persistentVolumeClaimRetentionPolicy.whenDeleted").text() == "Delete";
    match old.shape.go_struct() {
        GoStruct::ApiextensionsV1CustomResourceDefinition => Some(Loss::CustomResources),
        GoStruct::AppsV1StatefulSet if has_claim_templates(old) && deletes_claims => Some(Loss::Claims),
        GoStruct::CoreV1Namespace => Some(Loss::NamespaceContents),
        GoStruct::CoreV1PersistentVolumeClaim => Some(Loss::VolumeData),
        _ => None,
    }
}

pub fn holds_data(old: Side<'_>) -> bool {
    loss(old).is_some()
}

/// Returns what is lost when an object is deleted and not created again.
fn final_loss(old: Side<'_>) -> Option<Loss> {
    let abandons_claims = old.shape.go_struct() == GoStruct::AppsV1StatefulSet && has_claim_templates(old);
    loss(old).or(abandons_claims.then_some(Loss::AbandonedClaims))
}

fn has_claim_templates(stateful_set: Side<'_>) -> bool {
    !stateful_set.object.at("spec.volumeClaimTemplates").items().is_empty()
}

fn keep_from_pruning(tool: Tool<'_>) -> String {
    let exemption = match tool.applier {
        Some(Applier::ArgoCd) => ARGO_EXEMPTION.into(),
        Some(Applier::Flux) => FLUX_EXEMPTION.into(),
        _ => format!("{ARGO_EXEMPTION} or {FLUX_EXEMPTION}"),
    };
    format!("Keep it, or first deploy it with {exemption}.")
}

/// Reports an object that the new manifests lack.
pub fn report_removed(report: &mut Report<'_, '_>, tool: Tool<'_>, old: Side<'_>, fate: Fate) {
    let Some(loss) = final_loss(old) else { return };
    let whole = Path::default();
    match fate {
        Fate::Deleted if tool.is_retired => report.add(&RULE, &whole, || {
            let (cause, exemption) = match tool.applier {
                Some(Applier::ArgoCd) => {
                    ("its Application goes, so Argo CD", "argocd.argoproj.io/sync-options: Delete=false")
                }
                Some(Applier::Flux) => ("its Kustomization goes, so Flux", FLUX_EXEMPTION),
                _ => ("its release is uninstalled, so Helm", "helm.sh/resource-policy: keep"),
            };
            (format!("{cause} will delete it, {loss}"), format!("If it is to stay, first deploy it with {exemption}."))
        }),
        Fate::Deleted if tool.is_helm() => {
            report
                .add(&RULE, &whole, || (format!("NEW lacks it, so Helm will delete it, {loss}"), KEEP_IN_HELM.into()));
        }
        Fate::Deleted => report.add(&RULE, &whole, || {
            (format!("NEW lacks it, so pruning will delete it, {loss}"), keep_from_pruning(tool))
        }),
        Fate::Undecided => report.not_checked(&whole, || {
            (format!("NEW lacks it, and Helm would delete it, {loss}"), NAME_THE_APPLIER.into())
        }),
        Fate::Exempt | Fate::Untouched => {}
    }
}

/// Reports an object that Helm deletes because it has moved from the templates into `crds/`.
pub fn report_moved_to_crds_folder(report: &mut Report<'_, '_>, old: Side<'_>) {
    let Some(loss) = final_loss(old) else { return };
    let problem = format!("it moves into crds/ and so out of the release: Helm will delete it, {loss}");
    report.add(&RULE, &Path::default(), || (problem, KEEP_IN_HELM.into()));
}

/// Reports an object that its tool deletes, in order to create it again.
pub fn report_recreated(report: &mut Report<'_, '_>, tool: Tool<'_>, old: Side<'_>, cause: Recreation) {
    let Some(loss) = loss(old) else { return };
    let is_argo = tool.applier == Some(Applier::ArgoCd);
    let deletion = match cause {
        Recreation::BecomesHelmHook => "Helm, as it becomes a hook, will delete it",
        Recreation::BeforeHelmHook => "Helm, which deletes a hook before it runs, will delete it",
        Recreation::AfterHelmHook => "Helm, once the hook has run, will delete it",
        Recreation::BecomesArgoHook => "Argo CD, which prunes it as it becomes a hook, will delete it",
        Recreation::ArgoRebinding => "Argo CD, to bind another role, will delete it",
        Recreation::BeforeHook if is_argo => "Argo CD, which deletes a hook before every sync, will delete it",
        Recreation::AfterHook if is_argo => "Argo CD, once the hook has run, will delete it",
        Recreation::BeforeHook => "the tool, which deletes a hook before it runs, will delete it",
        Recreation::AfterHook => "the tool, once the hook has run, will delete it",
        Recreation::ArgoForcedReplace => "Argo CD, with Force=true,Replace=true, will delete it",
        Recreation::ArgoForce => "the server will refuse the update, so Argo CD, with Force=true, will delete it",
        Recreation::FluxForce => "the server will refuse the update, so Flux will delete it",
        Recreation::KustomizationForce => {
            "the server will refuse the update, so Flux, with force: true, will delete it"
        }
    };
    let remedy = match cause {
        Recreation::KustomizationForce => "Keep the stored values, or unset the Kustomization's spec.force.",
        // Both tools also read the order to force from the stored object.
        Recreation::ArgoForcedReplace | Recreation::ArgoForce | Recreation::FluxForce
            if !tool.heeds_both_gitops_tools() =>
        {
            "Remove the annotation that forces from the manifest, and with kubectl annotate from the stored object."
        }
        _ => "Deploy it as an ordinary object, without the annotation that has it recreated.",
    };
    report.add(&RULE, &Path::default(), || (format!("{deletion}, {loss}"), remedy.into()));
}

/// Says that a hook was not checked, because whether it is deleted depends on the tool, and none was named.
pub fn report_perhaps_recreated(report: &mut Report<'_, '_>, old: Side<'_>) {
    let Some(loss) = loss(old) else { return };
    let problem = format!("Helm keeps this hook, but Argo CD would delete it, {loss}");
    report.not_checked(&Path::default(), || (problem, NAME_THE_APPLIER.into()));
}

/// Notes each volume of a workload that keeps its name but no longer uses the same claim.
pub fn note_swapped_volumes<'a>(report: &mut Report<'_, 'a>, write: &Write<'a>, forecast: &Forecast<'a>) {
    const CLAIM: &str = "persistentVolumeClaim.claimName";
    let Some(pod_spec) = kinds::find(write.group, write.kind).and_then(|kind| kind.pod_spec) else { return };
    let volumes = Path::of(pod_spec).join(&[Step::Key("volumes")]);
    if !volumes.find(forecast.stored).items().iter().any(|volume| volume.at(CLAIM).is_set()) {
        return;
    }
    let stored: FxHashMap<_, _> =
        volumes.find(forecast.stored).items().iter().map(|volume| (volume.get("name"), volume.at(CLAIM))).collect();
    for (index, volume) in volumes.find(forecast.result.object).items().iter().enumerate() {
        let Some(claim) = stored.get(&volume.get("name")).filter(|claim| claim.is_set() && **claim != volume.at(CLAIM))
        else {
            continue;
        };
        let path = volumes.join(&[Step::Index(index)]);
        report.note(&RULE, &path, || {
            (
                format!("{path} will leave the claim {:?}, and the pods its data", claim.text()),
                "Keep the claim, or copy the data.".into(),
            )
        });
    }
}
