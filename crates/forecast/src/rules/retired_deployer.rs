//! `destructive-removal` for an object of Argo CD or Flux, which takes all that it has deployed with it when it goes.

use write_guard_policy::claim::{Claim, Evidence};
use write_guard_policy::report::Report;
use write_guard_policy::rules::destructive_removal::RULE;
use write_guard_value::json::Json;
use write_guard_value::path::Path;

use crate::deployment::Deployment;
use crate::object::Object;
use crate::units::{Definition, Fields, Kind};

/// Whether a new object deploys the same things to the same place as an old one. One chart or folder often serves many
/// applications, so what tells those apart must agree too.
fn succeeds(old: &Definition, new: &Definition) -> bool {
    let agree = |parts: &[&str]| parts.iter().all(|part| old.spec().at(part) == new.spec().at(part));
    match old.kind {
        _ if new.kind != old.kind => false,
        Kind::Kustomization => {
            let [before, after] =
                [old, new].map(|side| side.spec().text("path").trim_start_matches("./").trim_end_matches('/'));
            before == after
                && agree(&["sourceRef.name", "targetNamespace", "kubeConfig", "postBuild", "namePrefix", "nameSuffix"])
        }
        Kind::HelmRelease => {
            old.target_namespace() == new.target_namespace()
                && agree(&["kubeConfig"])
                && (old.release_name() == new.release_name()
                    || agree(&["chart.spec.chart", "chartRef.name", "values", "valuesFrom"]))
        }
        Kind::Application => agree(&[
            "destination",
            "sources",
            "source.repoURL",
            "source.path",
            "source.chart",
            "source.helm",
            "source.kustomize",
        ]),
        Kind::ApplicationSet => agree(&["generators", "template.spec"]),
    }
}

fn remedy(kind: Kind) -> &'static str {
    match kind {
        Kind::Kustomization => "First deploy it with spec.deletionPolicy: Orphan, and rename it afterwards.",
        Kind::HelmRelease => {
            "First deploy it with spec.suspend: true. Then rename and resume it, with its present release's name in spec.releaseName."
        }
        Kind::Application => "First deploy it without Argo CD's resources-finalizer, and rename it afterwards.",
        Kind::ApplicationSet => {
            "First deploy it with spec.syncPolicy.preserveResourcesOnDeletion: true, and rename it afterwards."
        }
    }
}

/// Reports an object that NEW lacks, and that its tool deletes. Without a successor, that may well be meant.
pub fn report_deleted(report: &mut Report<'_, '_>, deployment: &Deployment<'_>, old: &Object) {
    let Some(retired) = Definition::in_object(old).filter(Definition::cascades) else { return };
    let is_successor = |new: &&&Object| {
        !deployment.has_old(new) && Definition::in_object(new).is_some_and(|new| succeeds(&retired, &new))
    };
    let whole = Path::default();
    let Some(successor) = deployment.new_deployers.iter().find(is_successor) else {
        let problem = "NEW lacks it, so it will be deleted, and with it what it has deployed";
        return report.note(&RULE, &whole, || (problem.into(), "Keep it, unless that is meant.".into()));
    };
    let name = if successor.namespace == old.namespace {
        successor.name.clone()
    } else {
        format!("{}/{}", successor.namespace, successor.name)
    };
    let problem = format!("it is renamed to {name}, so it will be deleted, and with it what it has deployed");
    report.add(&RULE, &whole, || (problem, remedy(retired.kind).into()));
}

/// Reports a HelmRelease that keeps its name but names another release, so that Flux uninstalls the present one.
pub fn report_retargeted<'a>(report: &mut Report<'_, 'a>, object: &Object, [old, new]: [Json<'a>; 2]) {
    if Kind::of(object) != Some(Kind::HelmRelease) {
        return;
    }
    let [Some(before), Some(after)] = [old, new].map(|side| Definition::of(side.to_value(), &object.namespace)) else {
        return;
    };
    let keys = ["spec.releaseName", "spec.targetNamespace", "spec.storageNamespace"];
    let Some(key) = keys.into_iter().find(|key| old.at(key) != new.at(key)) else { return };
    if before.names_another_release(&after) && before.cascades() && after.cascades() {
        let path = Path::of(key);
        report.submit(Claim::certain(&RULE, &path).on(Evidence::Change([old.at(key), new.at(key)])), || {
            let problem = format!(
                "{path} changes, so Flux will uninstall the release {:?} before it installs another",
                before.release_name()
            );
            (problem, "Keep the release's name and namespaces, or first save its data.".into())
        });
    }
}
