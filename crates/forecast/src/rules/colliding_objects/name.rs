//! One name twice in one deployment.

use write_guard_policy::claim::Claim;
use write_guard_policy::finding::Certainty::{Certain, Possible};
use write_guard_policy::report::Report;
use write_guard_policy::rules::colliding_objects::RULE;
use write_guard_value::json::Arena;
use write_guard_value::path::Path;

use crate::appliers::method::Method;
use crate::appliers::tool::Applier;
use crate::deployment::Deployment;
use crate::object::Object;

/// Reports the later of two objects.
pub fn report(report: &mut Report<'_, '_>, deployment: &Deployment<'_>, object: &Object, method: Method) {
    let Some(earlier) = deployment.neighbours.overwritten_by(object) else { return };
    let old = deployment.old.get(object);
    let was_twice = old.is_some_and(|old| deployment.old_neighbours.overwritten_by(old).is_some());
    let arena = Arena::default();
    let [first, second] = [earlier, object].map(|copy| arena.read(&copy.json).unwrap_or_default());
    // Only one of the two may name the namespace that both are in.
    let is_written_alike = ["apiVersion", "metadata.namespace"].iter().all(|part| first.at(part) == second.at(part));
    let [first, second] = [first, second].map(|copy| arena.drop_members(copy, "metadata", |key| key == "namespace"));
    let is_in_crds_folder = object.is_from_crds_folder() || earlier.is_from_crds_folder();
    let (certainty, effect) = match method.applier {
        // What is in `crds/` is sent apart from the release.
        _ if is_in_crds_folder && first == second => return,
        _ if is_in_crds_folder => (Possible, "only one of the two will be stored"),
        // Flux passes every chart, as well as every kustomization, through Kustomize.
        Applier::Flux | Applier::FluxHelm if is_written_alike => {
            (Certain, "Flux will fail, as Kustomize takes each name only once")
        }
        Applier::Helm3 if old.is_none() => (Certain, "Helm 3 will fail, as it creates both"),
        _ if first == second => return,
        _ => (if was_twice { Possible } else { Certain }, "the two differ, so the earlier one's content will be lost"),
    };
    let place = earlier.helm_source.as_deref().unwrap_or(&earlier.file);
    let path = Path::of("metadata.name");
    report.submit(Claim { certainty, ..Claim::certain(&RULE, &path) }, || {
        (format!("an earlier {} in {place} has the same name: {effect}", object.kind), remedy(object).into())
    });
}

fn remedy(object: &Object) -> &'static str {
    // Charts cut their names to this length.
    if matches!(object.name.len(), 62 | 63) {
        "Give each its own name. This one may have been cut to 63 characters: shorten what comes first in it."
    } else {
        "Give each its own name, or keep one of the two."
    }
}
