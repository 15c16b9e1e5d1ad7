//! Workloads other than Jobs, and the objects that control them, such as autoscalers.

use write_guard_value::pairing::pair_items_by;
use write_guard_value::path::Path;

use super::build::{MAIN, STATUS_STORES_METADATA, endpoint, field, fixed, gated, kind};
use crate::compare;
use crate::kinds::kind::{Field, Kind, Remedy, Unstored};
use crate::kinds::transitions::NEVER_DECREASES;
use crate::versions::Versions;
use crate::write::Write;

const ORPHAN: &str = "Keep the stored value, or delete with --cascade=orphan and create again.";
/// Orphaned pods would not match the new selector, so nothing would ever adopt or remove them.
const WITH_PODS: &str = "Keep the stored selector, or delete the set with its pods and create it again.";
const COLLISION_COUNT: Field =
    field("status.collisionCount", NEVER_DECREASES).remedy("Keep the stored count, or raise it.");
const TERMINATING_REPLICAS: &[Unstored] =
    &[gated("status.terminatingReplicas", "DeploymentReplicaSetTerminatingReplicas", 34)];

const fn workload(group: &'static str, name: &'static str, scales_as: Option<&'static str>) -> Kind {
    Kind {
        scales_as,
        endpoints: STATUS_STORES_METADATA,
        observes_generation: true,
        remedy: WITH_PODS,
        unstored_in_pod: super::pod_spec::UNSTORED,
        pod_spec: Some("spec.template.spec"),
        ..kind(group, name)
    }
}

pub(super) const KINDS: &[Kind] = &[
    Kind {
        endpoints: &[MAIN, endpoint("status", &["spec", "metadata.labels"])],
        fields: &[fixed("spec.selector"), COLLISION_COUNT],
        remedy: "Keep the stored value, or create a Deployment under a new name and then delete this one.",
        unstored: TERMINATING_REPLICAS,
        ..workload("apps", "Deployment", Some("deployments"))
    },
    Kind {
        fields: &[fixed("spec.selector")],
        unstored: TERMINATING_REPLICAS,
        ..workload("apps", "ReplicaSet", Some("replicasets"))
    },
    Kind {
        fields: &[
            fixed("spec.selector"),
            fixed("spec.serviceName"),
            fixed("spec.podManagementPolicy"),
            fixed("spec.volumeClaimTemplates"),
            fixed("spec.volumeClaimTemplates[*].spec")
                .remedy("Keep it, or delete with --cascade=orphan and create again; existing claims stay as they are."),
            fixed("spec.volumeClaimTemplates[*].spec.resources.requests.storage")
                .remedy("Resize each claim, then delete with --cascade=orphan and create again."),
            fixed("spec.revisionHistoryLimit").until(32),
            COLLISION_COUNT,
        ],
        remedy: ORPHAN,
        special_remedies: BEYOND_ORPHANING,
        unstored: &[Unstored {
            // In 1.35 the gate's default depends on the patch release.
            versions: Versions::until(36).without(Versions::range(35, 35)),
            ..gated("spec.updateStrategy.rollingUpdate.maxUnavailable", "MaxUnavailableStatefulSet", 36)
        }],
        ..workload("apps", "StatefulSet", Some("statefulsets"))
    },
    Kind { fields: &[fixed("spec.selector"), COLLISION_COUNT], ..workload("apps", "DaemonSet", None) },
    workload("", "ReplicationController", Some("replicationcontrollers")),
    Kind {
        fields: &[fixed("data")],
        remedy: "Keep the stored value, and record a new revision.",
        ..kind("apps", "ControllerRevision")
    },
    Kind { unstored_in_pod: super::pod_spec::UNSTORED, pod_spec: Some("template.spec"), ..kind("", "PodTemplate") },
    Kind {
        endpoints: STATUS_STORES_METADATA,
        unstored: &[gated("spec.behavior.scale*.tolerance", "HPAConfigurableTolerance", 34)],
        ..kind("autoscaling", "HorizontalPodAutoscaler")
    },
    Kind { endpoints: STATUS_STORES_METADATA, observes_generation: true, ..kind("policy", "PodDisruptionBudget") },
];

/// Advice for the changes to a StatefulSet that orphaned pods cannot follow. If a write has one, this advice applies to
/// every refusal in its spec.
const BEYOND_ORPHANING: &[Remedy] = &[
    Remedy {
        when: "if the selector changes and the set deletes its claims",
        applies: |write, path| {
            changes_selector(write, path)
                && write.old.at("spec.persistentVolumeClaimRetentionPolicy.whenDeleted").text() == "Delete"
        },
        text: "Keep the selector, or set whenDeleted to Retain, delete the set with its pods and create again.",
    },
    Remedy { when: "if the selector changes", applies: changes_selector, text: WITH_PODS },
    Remedy {
        when: "for a new claim template or serviceName",
        applies: needs_new_pods,
        text: "Keep it, or delete with --cascade=orphan, create again, then delete each pod.",
    },
];

fn changes_selector<'a>(write: &Write<'a>, path: &Path<'a>) -> bool {
    let selector = Path::of("spec.selector");
    path.is_under("spec")
        && compare::differ(write.shape().at(&selector), selector.find(write.old), selector.find(write.new))
}

/// Whether the write changes `serviceName` or adds a claim template. A pod's subdomain and volumes cannot change, so
/// the controller could never update an adopted pod.
fn needs_new_pods<'a>(write: &Write<'a>, path: &Path<'a>) -> bool {
    let (old, new) = (write.old.get("spec"), write.new.get("spec"));
    let claims = pair_items_by(old.get("volumeClaimTemplates"), new.get("volumeClaimTemplates"), |_, claim| {
        claim.at("metadata.name").text()
    });
    path.is_under("spec")
        && (old.get("serviceName").text() != new.get("serviceName").text()
            || claims.iter().any(|(_, old, _)| !old.is_set()))
}
