//! Validation of the `apps` API group.

use write_guard_server::shape::GoStruct;
use write_guard_server::validation::{Cause, Violation};
use write_guard_server::versions::Versions;
use write_guard_value::json::Json;

use crate::built_in::need::Need::{Among, Declared, Set};
use crate::built_in::need::{COUNT, FieldTable};
use crate::built_in::pod_template;
use crate::built_in::site::{Site, is_empty};

/// The releases that validate a StatefulSet's templates. Older ones store it anyway, and then cannot create its pods.
pub(in crate::built_in) const STATEFUL_SET_TEMPLATES: Versions = Versions::since(34);

#[rustfmt::skip]
pub(super) const FIELDS: FieldTable = &[
    (GoStruct::AppsV1DaemonSetSpec, &[("minReadySeconds", COUNT), ("revisionHistoryLimit", COUNT), ("selector", Set)]),
    (GoStruct::AppsV1DaemonSetUpdateStrategy, &[("type", Declared)]),
    (GoStruct::AppsV1DeploymentSpec, &[
        ("minReadySeconds", COUNT),
        ("progressDeadlineSeconds", COUNT),
        ("replicas", COUNT),
        ("revisionHistoryLimit", COUNT),
        ("selector", Set),
    ]),
    (GoStruct::AppsV1DeploymentStrategy, &[("type", Declared)]),
    (GoStruct::AppsV1ReplicaSetSpec, &[("minReadySeconds", COUNT), ("replicas", COUNT), ("selector", Set)]),
    (GoStruct::AppsV1RollingUpdateStatefulSetStrategy, &[("partition", COUNT)]),
    (GoStruct::AppsV1StatefulSetPersistentVolumeClaimRetentionPolicy, &[
        ("whenDeleted", Among(&["Retain", "Delete"])),
        ("whenScaled", Among(&["Retain", "Delete"])),
    ]),
    (GoStruct::AppsV1StatefulSetSpec, &[
        ("minReadySeconds", COUNT),
        ("podManagementPolicy", Declared),
        ("replicas", COUNT),
        ("selector", Set),
    ]),
    (GoStruct::AppsV1StatefulSetUpdateStrategy, &[("type", Declared)]),
];

pub(super) fn check_relations(site: &mut Site<'_, '_>) {
    match site.shape.go_struct() {
        GoStruct::AppsV1DaemonSetSpec | GoStruct::AppsV1DeploymentSpec | GoStruct::AppsV1ReplicaSetSpec => {
            workload(site, Versions::ALL)
        }
        GoStruct::AppsV1StatefulSetSpec => workload(site, STATEFUL_SET_TEMPLATES),
        _ => {}
    }
}

/// Checks the spec of a workload. Only `validating` releases check the volume mounts of its template.
fn workload(site: &mut Site<'_, '_>, validating: Versions) {
    let selector = site.value.get("selector");
    if selector.is_map() && selector.members().iter().all(|&(_, part)| is_empty(part) || part == Json::Map(&[])) {
        site.found.push(Violation::new(Cause::Value, &site.path_to("selector"), selector, "it must not be empty"));
    }
    pod_template::check_labels(site, selector.get("matchLabels"), selector.get("matchExpressions"));
    pod_template::check_restart_policy(site, &["Always", ""]);
    let mounts = pod_template::unknown_mounts(site);
    site.found.extend(mounts.into_iter().map(|violation| violation.only_in(validating)));
}
