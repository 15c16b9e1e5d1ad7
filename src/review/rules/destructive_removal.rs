//! `destructive-removal`: a deployment that deletes or abandons data.
#![cfg_attr(target_arch = "wasm32", allow(dead_code, reason = "only the command knows of deployments"))]

use crate::review::findings::Report;
use crate::review::rule::{Page, Rule, Strictness};
use crate::server::apply::course::{Fate, Side};
use crate::server::apply::forecast::Forecast;
use crate::server::apply::tool::Tool;
use crate::server::kinds;
use crate::server::write::Write;
use crate::value::path::{Path, Step};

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
            object to create it again. A pod's volume that leaves its claim is a note.",
        example: "destructive-removal: PersistentVolumeClaim photos: Helm will delete it, and with it the volume's data unless \
            the reclaim policy is Retain. Keep it in the chart, or first deploy it with helm.sh/resource-policy: keep.",
        remedy: "Keep the object, or exempt it in a deployment of its own before you remove it: the tools read the \
            annotation from the stored object. If the loss is meant, accept the finding in the settings' `overrides`.",
    },
};

const KEEP_IN_HELM: &str = "Keep it among the templates, or first deploy it with helm.sh/resource-policy: keep.";
const KEEP_FROM_PRUNING: &str = "Keep it, or first deploy it with argocd.argoproj.io/sync-options: Prune=false or \
    kustomize.toolkit.fluxcd.io/prune: disabled.";

/// What is lost with an object. With `comes_back`, one of the same name takes its place.
fn loss(old: Side<'_>, comes_back: bool) -> Option<&'static str> {
    let spec = old.object.get("spec");
    let deletes_claims = spec.at("persistentVolumeClaimRetentionPolicy.whenDeleted").text() == "Delete";
    match old.shape.go_type() {
        "apiextensions/v1.CustomResourceDefinition" => Some("and with it every object of its kind"),
        "apps/v1.StatefulSet" if spec.get("volumeClaimTemplates").items().is_empty() => None,
        "apps/v1.StatefulSet" if deletes_claims => Some("and with it its claims"),
        "apps/v1.StatefulSet" if !comes_back => {
            Some("and abandon its claims, which one of another name does not take over")
        }
        "core/v1.Namespace" => Some("and with it everything in it"),
        "core/v1.PersistentVolumeClaim" => Some("and with it the volume's data unless the reclaim policy is Retain"),
        _ => None,
    }
}

/// Whether objects of a kind can hold data, so that their removal is worth a closer look.
pub fn may_hold_data(kind: &str) -> bool {
    matches!(kind, "CustomResourceDefinition" | "Namespace" | "PersistentVolumeClaim" | "StatefulSet")
}

/// For an object that the new manifests lack.
pub(crate) fn report_removed(report: &mut Report<'_, '_>, tool: Tool<'_>, old: Side<'_>, fate: Fate) {
    let (Some(loss), whole) = (loss(old, false), Path::default()) else { return };
    match fate {
        Fate::Deleted if tool.is_helm() => {
            report
                .add(&RULE, &whole, || (format!("NEW lacks it, so Helm will delete it, {loss}"), KEEP_IN_HELM.into()));
        }
        Fate::Deleted => report.add(&RULE, &whole, || {
            (format!("NEW lacks it, so pruning will delete it, {loss}"), KEEP_FROM_PRUNING.into())
        }),
        Fate::Undecided => report.not_checked(&whole, || {
            (format!("NEW lacks it, and Helm would delete it, {loss}"), "Name the tool with --applier.".into())
        }),
        Fate::Exempt | Fate::Untouched => {}
    }
}

pub(crate) fn report_moved_to_crds_folder(report: &mut Report<'_, '_>, old: Side<'_>) {
    let Some(loss) = loss(old, false) else { return };
    let problem = format!("it moves into crds/ and so out of the release: Helm will delete it, {loss}");
    report.add(&RULE, &Path::default(), || (problem, KEEP_IN_HELM.into()));
}

/// `tool` is the subject of the sentence.
pub(crate) fn report_recreated(report: &mut Report<'_, '_>, old: Side<'_>, tool: &str) {
    let Some(loss) = loss(old, true) else { return };
    let remedy = "Deploy it as an ordinary object, without the annotation that has it recreated.";
    report.add(&RULE, &Path::default(), || (format!("{tool} will delete it, {loss}"), remedy.into()));
}

pub(crate) fn report_perhaps_recreated(report: &mut Report<'_, '_>, old: Side<'_>) {
    let Some(loss) = loss(old, true) else { return };
    let problem = format!("Helm keeps this hook, but Argo CD would delete it, {loss}");
    report.not_checked(&Path::default(), || (problem, "Name the tool with --applier.".into()));
}

/// Notes each volume of a workload that keeps its name and leaves its claim.
pub(crate) fn note_swapped_volumes<'a>(report: &mut Report<'_, 'a>, write: &Write<'a>, forecast: &Forecast<'a>) {
    const CLAIM: &str = "persistentVolumeClaim.claimName";
    let Some(pod_spec) = kinds::find(write.group, write.kind).and_then(|kind| kind.pod_spec) else { return };
    let volumes = Path::of(pod_spec).join(&[Step::Key("volumes")]);
    if !volumes.find(forecast.stored).items().iter().any(|volume| volume.at(CLAIM).is_set()) {
        return;
    }
    let stored: rustc_hash::FxHashMap<_, _> =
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
