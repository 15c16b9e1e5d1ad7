//! Validation of the `apps` API group.

use write_guard_server::shape::GoStruct as Go;
use write_guard_server::unions::STATEFUL_SET_TEMPLATES;
use write_guard_server::versions::Versions;
use write_guard_value::json::Json;
use write_guard_value::path::Step;

use crate::built_in::amounts;
use crate::built_in::need::Need::{Among, CountOrPercent, Declared, Only, Set};
use crate::built_in::need::{COUNT, FieldTable, LABEL, SET_LABEL};
use crate::built_in::pod_template;
use crate::built_in::site::{Site, is_empty};

#[rustfmt::skip]
pub(super) const FIELDS: FieldTable = &[
    (Go::AppsV1ControllerRevision, &[("data", Set), ("revision", COUNT)]),
    (Go::AppsV1DaemonSetSpec, &[("minReadySeconds", COUNT), ("revisionHistoryLimit", COUNT), ("selector", Set)]),
    (Go::AppsV1DaemonSetUpdateStrategy, &[("type", Declared)]),
    (Go::AppsV1DeploymentSpec, &[
        ("minReadySeconds", COUNT),
        ("replicas", COUNT),
        ("revisionHistoryLimit", COUNT),
        ("selector", Set),
    ]),
    (Go::AppsV1DeploymentStrategy, &[("type", Declared)]),
    (Go::AppsV1ReplicaSetSpec, &[("minReadySeconds", COUNT), ("replicas", COUNT), ("selector", Set)]),
    (Go::AppsV1RollingUpdateDeployment, &[("maxSurge", CountOrPercent(u64::MAX)), ("maxUnavailable", CountOrPercent(100))]),
    (Go::AppsV1RollingUpdateStatefulSetStrategy, &[("maxUnavailable", CountOrPercent(100)), ("partition", COUNT)]),
    (Go::AppsV1StatefulSetOrdinals, &[("start", COUNT)]),
    (Go::AppsV1StatefulSetPersistentVolumeClaimRetentionPolicy, &[
        ("whenDeleted", Among(&["Retain", "Delete"])),
        ("whenScaled", Among(&["Retain", "Delete"])),
    ]),
    (Go::AppsV1StatefulSetSpec, &[
        ("minReadySeconds", COUNT),
        ("podManagementPolicy", Declared),
        ("replicas", COUNT),
        ("selector", Set),
        ("serviceName", Only(Versions::since(33), &LABEL)),
    ]),
    // `Recreate` is behind a feature gate that no supported release turns on.
    (Go::AppsV1StatefulSetUpdateStrategy, &[("type", Among(&["OnDelete", "RollingUpdate"]))]),
];

pub(super) fn check_relations(site: &mut Site<'_, '_>) {
    match site.shape.go_struct() {
        Go::AppsV1ControllerRevision if site.has("data") && !site.get("data").is_map() => {
            _ = site.must_be("data", "a map", &[])
        }
        Go::AppsV1DaemonSetSpec | Go::AppsV1ReplicaSetSpec => workload(site),
        Go::AppsV1DaemonSetUpdateStrategy if site.text("type") != "OnDelete" => {
            site.within("rollingUpdate", &mut daemon_rollout)
        }
        Go::AppsV1DeploymentSpec => {
            workload(site);
            progress_deadline(site);
        }
        Go::AppsV1RollingUpdateDeployment if is_zero(site, "maxSurge") && is_zero(site, "maxUnavailable") => {
            no_room(site)
        }
        Go::AppsV1RollingUpdateStatefulSetStrategy if is_zero(site, "maxUnavailable") => {
            site.must_be("maxUnavailable", "more than 0", &[]).near(Json::Int(1));
        }
        Go::AppsV1StatefulSetSpec => {
            workload(site);
            // Each claim template becomes a volume of the same name.
            site.only_in(STATEFUL_SET_TEMPLATES, |site| {
                site.each("volumeClaimTemplates", |claim| {
                    claim.step(Step::Key("metadata"), claim.get("metadata"), |metadata| {
                        metadata.need("name", SET_LABEL)
                    });
                });
            });
        }
        _ => {}
    }
}

fn workload(site: &mut Site<'_, '_>) {
    let selector = site.get("selector");
    if selector.is_map() && ["matchLabels", "matchExpressions"].iter().all(|key| is_empty(selector.get(key))) {
        site.refuse("selector", "it must not be empty").advising("Put the template's labels under matchLabels.");
    }
    pod_template::check_labels(site, selector.get("matchLabels"), selector.get("matchExpressions"));
    pod_template::check_long_running(site);
}

fn is_zero(site: &Site<'_, '_>, key: &str) -> bool {
    amounts::is_zero(site.get(key))
}

fn no_room(site: &mut Site<'_, '_>) {
    site.must_be("maxUnavailable", "more than 0 where maxSurge is 0", &["maxSurge"])
        .advising("Set one of the two to 1.");
}

/// A DaemonSet either surges or takes pods away. By default it takes one away.
fn daemon_rollout(site: &mut Site<'_, '_>) {
    site.need("maxSurge", CountOrPercent(100));
    site.need("maxUnavailable", CountOrPercent(100));
    match (site.has("maxSurge") && !is_zero(site, "maxSurge"), !is_zero(site, "maxUnavailable")) {
        (true, true) => {
            site.must_be("maxSurge", "0 unless maxUnavailable is 0, whose default is 1", &["maxUnavailable"])
                .advising("Set maxUnavailable to 0, or remove maxSurge.");
        }
        (false, false) => no_room(site),
        _ => {}
    }
}

fn progress_deadline(site: &mut Site<'_, '_>) {
    let ready = if site.has("minReadySeconds") { site.int("minReadySeconds") } else { Some(0) };
    let deadline = if site.has("progressDeadlineSeconds") { site.int("progressDeadlineSeconds") } else { Some(600) };
    if let Some((ready, _)) = ready.zip(deadline).filter(|(ready, deadline)| deadline <= ready) {
        site.must_be(
            "progressDeadlineSeconds",
            format_args!("more than minReadySeconds, {ready}, and its default is 600"),
            &["minReadySeconds"],
        )
        .advising(format!("Set it to more than {ready}."));
    }
}
