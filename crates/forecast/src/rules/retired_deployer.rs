//! `destructive-removal` for an object of Argo CD or Flux, which takes all that it has deployed with it when it goes.

use write_guard_policy::claim::{Claim, Evidence};
use write_guard_policy::report::Report;
use write_guard_policy::rules::destructive_removal::RULE;
use write_guard_value::json::{Arena, Json};
use write_guard_value::path::Path;

use crate::deployer::Deployer;
use crate::deployment::Deployment;
use crate::object::Object;

const ARGO_FINALIZER: &str = "resources-finalizer.argocd.argoproj.io";

/// Whether deleting the object deletes what it has deployed.
fn cascades(kind: Deployer, object: Json<'_>) -> bool {
    let spec = object.get("spec");
    match kind {
        Deployer::Kustomization | Deployer::HelmRelease if spec.get("suspend").is_true() => false,
        Deployer::Kustomization => match spec.get("deletionPolicy").text() {
            "" | "MirrorPrune" => spec.get("prune").is_true(),
            policy => policy != "Orphan",
        },
        Deployer::HelmRelease => true,
        Deployer::Application => {
            object.at("metadata.finalizers").items().iter().any(|name| name.text().starts_with(ARGO_FINALIZER))
                && !spec.at("syncPolicy.syncOptions").items().iter().any(|option| option.text() == "Delete=false")
        }
        Deployer::ApplicationSet => !spec.at("syncPolicy.preserveResourcesOnDeletion").is_true(),
    }
}

/// A HelmRelease's release: its name, its namespace, and the namespace of its records.
fn release_of(object: &Object, spec: Json<'_>) -> [String; 3] {
    let stated = |key| Some(spec.get(key).text()).filter(|text| !text.is_empty());
    let default_name =
        stated("targetNamespace").map_or(object.name.clone(), |target| format!("{target}-{}", object.name));
    let namespace = |key| stated(key).unwrap_or(&object.namespace).into();
    [
        stated("releaseName").map_or(default_name, String::from),
        namespace("targetNamespace"),
        namespace("storageNamespace"),
    ]
}

/// Whether a new object deploys the same things to the same place as an old one. One chart or folder often serves many
/// applications, so what tells those apart must agree too.
fn succeeds<'a>(kind: Deployer, [old, new]: [&Object; 2], [before, after]: [Json<'a>; 2]) -> bool {
    let agree = |parts: &[&str]| parts.iter().all(|part| before.at(part) == after.at(part));
    match kind {
        Deployer::Kustomization => {
            let folder = |spec: Json<'a>| spec.get("path").text().trim_start_matches("./").trim_end_matches('/');
            folder(before) == folder(after)
                && agree(&["sourceRef.name", "targetNamespace", "kubeConfig", "postBuild", "namePrefix", "nameSuffix"])
        }
        Deployer::HelmRelease => {
            let ([old_name, old_namespace, _], [new_name, new_namespace, _]) =
                (release_of(old, before), release_of(new, after));
            old_namespace == new_namespace
                && agree(&["kubeConfig"])
                && (old_name == new_name || agree(&["chart.spec.chart", "chartRef.name", "values", "valuesFrom"]))
        }
        Deployer::Application => agree(&[
            "destination",
            "sources",
            "source.repoURL",
            "source.path",
            "source.chart",
            "source.helm",
            "source.kustomize",
        ]),
        Deployer::ApplicationSet => agree(&["generators", "template.spec"]),
    }
}

fn remedy(kind: Deployer) -> &'static str {
    match kind {
        Deployer::Kustomization => "First deploy it with spec.deletionPolicy: Orphan, and rename it afterwards.",
        Deployer::HelmRelease => {
            "First deploy it with spec.suspend: true. Then rename and resume it, with its present release's name in spec.releaseName."
        }
        Deployer::Application => "First deploy it without Argo CD's resources-finalizer, and rename it afterwards.",
        Deployer::ApplicationSet => {
            "First deploy it with spec.syncPolicy.preserveResourcesOnDeletion: true, and rename it afterwards."
        }
    }
}

/// Reports an object that NEW lacks, and that its tool deletes. Without a successor, that may well be meant.
pub fn report_deleted(report: &mut Report<'_, '_>, deployment: &Deployment<'_>, old: &Object) {
    let arena = Arena::default();
    let object = arena.read(&old.json).unwrap_or_default();
    let Some(kind) = Deployer::of(old).filter(|kind| cascades(*kind, object)) else { return };
    let is_successor = |new: &&&Object| {
        let arena = Arena::default();
        let spec = |json| arena.read(json).unwrap_or_default().get("spec");
        Deployer::of(new) == Some(kind)
            && !deployment.has_old(new)
            && succeeds(kind, [old, new], [spec(&old.json), spec(&new.json)])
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
    report.add(&RULE, &whole, || (problem, remedy(kind).into()));
}

/// Reports a HelmRelease that keeps its name but names another release, so that Flux uninstalls the present one.
pub fn report_retargeted<'a>(report: &mut Report<'_, 'a>, object: &Object, [old, new]: [Json<'a>; 2]) {
    let [before, after] = [old, new].map(|side| side.get("spec"));
    if Deployer::of(object) != Some(Deployer::HelmRelease)
        || [before, after].iter().any(|spec| spec.get("suspend").is_true())
    {
        return;
    }
    let (present, wanted) = (release_of(object, before), release_of(object, after));
    // Without the object's own namespace, a namespace that is now stated may be that very one.
    let differs =
        |(present, wanted): (&String, &String)| present != wanted && !present.is_empty() && !wanted.is_empty();
    let keys = ["spec.releaseName", "spec.targetNamespace", "spec.storageNamespace"];
    let Some(key) = keys.into_iter().find(|key| old.at(key) != new.at(key)) else { return };
    if present.iter().zip(&wanted).any(differs) {
        let path = Path::of(key);
        report.submit(Claim::certain(&RULE, &path).on(Evidence::Change([old.at(key), new.at(key)])), || {
            let problem = format!(
                "{path} changes, so Flux will uninstall the release {:?} before it installs another",
                present[0]
            );
            (problem, "Keep the release's name and namespaces, or first save its data.".into())
        });
    }
}
