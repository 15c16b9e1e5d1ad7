//! The checks of a pod template that workloads in several API groups share. Each site here is a workload's spec.

use std::collections::HashSet;

use write_guard_server::validation::{Cause, Violation};
use write_guard_value::json::Json;
use write_guard_value::path::{Path, Step};

use crate::built_in::selector;
use crate::built_in::site::Site;

/// Checks that the template's labels match a selector, given as its `matchLabels` and `matchExpressions`.
pub(super) fn check_labels<'a>(site: &mut Site<'_, 'a>, pairs: Json<'a>, expressions: Json<'a>) {
    let labels = site.value.at("template.metadata.labels");
    let missed_pairs =
        pairs.members().iter().filter(|(key, wanted)| labels.member(key).map(Json::text) != Some(wanted.text()));
    let missed_expressions = expressions.items().iter().filter(|expression| !selector::is_met(**expression, labels));
    for key in missed_pairs.map(|&(key, _)| key).chain(missed_expressions.map(|missed| missed.get("key").text())) {
        let label = site.path_to("template.metadata.labels").join(&[Step::Key(key)]);
        let reads = [
            site.path_to("selector.matchLabels").join(&[Step::Key(key)]),
            site.path_to("selector.matchExpressions"),
            // A ReplicationController's selector is a plain map of labels.
            site.path_to("selector").join(&[Step::Key(key)]),
        ];
        site.found
            .push(Violation::new(Cause::Value, &label, labels.get(key), "it must match the selector").reading(reads));
    }
}

/// Checks the template's `restartPolicy`. An empty string among `allowed` lets it be left out.
pub(super) fn check_restart_policy(site: &mut Site<'_, '_>, allowed: &[&'static str]) {
    const KEY: &str = "template.spec.restartPolicy";
    if site.value.at("template.spec").is_set() && !allowed.contains(&site.text(KEY)) {
        let named = allowed.iter().filter(|policy| !policy.is_empty()).map(|policy| Json::Text(policy));
        site.found.push(Violation::not_among(&site.path_to(KEY), site.value.at(KEY), named));
    }
}

/// Finds the template's volume mounts that name neither a volume nor a claim template.
pub(super) fn unknown_mounts<'a>(site: &Site<'_, 'a>) -> Vec<Violation<'a>> {
    unknown_mounts_in(
        &site.path_to("template.spec"),
        site.value.at("template.spec"),
        site.value.get("volumeClaimTemplates"),
    )
}

/// Finds the volume mounts in the pod spec at `path` that name neither one of its volumes nor one of `claims`.
pub(super) fn unknown_mounts_in<'a>(path: &Path<'a>, pod: Json<'a>, claims: Json<'a>) -> Vec<Violation<'a>> {
    let claimed = claims.items().iter().map(|claim| claim.at("metadata.name"));
    let volumes: HashSet<_> =
        pod.get("volumes").items().iter().map(|volume| volume.get("name")).chain(claimed).collect();
    let mut found = Vec::new();
    for list in ["initContainers", "containers"] {
        for (index, container) in pod.get(list).items().iter().enumerate() {
            let names = container.get("volumeMounts").items().iter().map(|mount| mount.get("name")).enumerate();
            for (mount, name) in names.filter(|(_, name)| !name.text().is_empty() && !volumes.contains(name)) {
                let steps = [Step::Key(list), Step::Index(index), Step::Key("volumeMounts"), Step::Index(mount)];
                let at = path.join(&steps).join(&[Step::Key("name")]);
                let reads =
                    [path.join(&Path::of("volumes.name").0), Path::of("spec.volumeClaimTemplates.metadata.name")];
                found.push(Violation::must_be(&at, name, "the name of a volume").reading(reads));
            }
        }
    }
    found
}
