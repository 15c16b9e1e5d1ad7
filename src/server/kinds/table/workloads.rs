//! Workloads other than Jobs, and the objects that steer them.

use super::build::{MAIN, STATUS_STORES_METADATA, defaults, defaults_for_type, endpoint, field, fixed, gated, kind};
use crate::server::kinds::entry::{Field, Kind, Unstored};
use crate::server::kinds::transitions::NEVER_DECREASES;
use crate::server::versions::Versions;

const ORPHAN: &str = "Keep the stored value, or delete with --cascade=orphan and create again.";
const COLLISION_COUNT: Field =
    field("status.collisionCount", NEVER_DECREASES).remedy("Keep the stored count, or raise it.");
const TERMINATING_REPLICAS: &[Unstored] =
    &[gated("status.terminatingReplicas", "DeploymentReplicaSetTerminatingReplicas", 34)];

const fn workload(group: &'static str, name: &'static str, scales_as: Option<&'static str>) -> Kind {
    Kind {
        scales_as,
        endpoints: STATUS_STORES_METADATA,
        observes_generation: true,
        remedy: ORPHAN,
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
        defaults: &[
            defaults(
                "",
                r#"{"spec":{"replicas":1,"revisionHistoryLimit":10,"progressDeadlineSeconds":600,
                    "strategy":{"type":"RollingUpdate"},"template":{"spec":{}}}}"#,
            ),
            defaults_for_type(
                "spec.strategy",
                "RollingUpdate",
                r#"{"rollingUpdate":{"maxSurge":"25%","maxUnavailable":"25%"}}"#,
            ),
        ],
        ..workload("apps", "Deployment", Some("deployments"))
    },
    Kind {
        fields: &[fixed("spec.selector")],
        unstored: TERMINATING_REPLICAS,
        defaults: &[defaults("", r#"{"spec":{"replicas":1,"template":{"spec":{}}}}"#)],
        ..workload("apps", "ReplicaSet", Some("replicasets"))
    },
    Kind {
        fields: &[
            fixed("spec.selector"),
            fixed("spec.serviceName"),
            fixed("spec.podManagementPolicy"),
            fixed("spec.volumeClaimTemplates"),
            fixed("spec.volumeClaimTemplates[*].spec.resources.requests.storage")
                .remedy("Resize each claim, then delete with --cascade=orphan and create again."),
            fixed("spec.revisionHistoryLimit").until(32),
            COLLISION_COUNT,
        ],
        unstored: &[Unstored {
            // On or off in 1.35, by patch release.
            versions: Versions::ALL.without(Versions::range(35, 35)),
            ..gated("spec.updateStrategy.rollingUpdate.maxUnavailable", "MaxUnavailableStatefulSet", 36)
        }],
        defaults: &[
            defaults(
                "",
                r#"{"spec":{"replicas":1,"revisionHistoryLimit":10,"podManagementPolicy":"OrderedReady",
                    "persistentVolumeClaimRetentionPolicy":{"whenDeleted":"Retain","whenScaled":"Retain"},
                    "updateStrategy":{"type":"RollingUpdate"},"template":{"spec":{}}}}"#,
            ),
            defaults_for_type("spec.updateStrategy", "RollingUpdate", r#"{"rollingUpdate":{"partition":0}}"#),
            defaults(
                "spec.volumeClaimTemplates[*]",
                r#"{"apiVersion":"v1","kind":"PersistentVolumeClaim","status":{"phase":"Pending"}}"#,
            ),
            defaults("spec.volumeClaimTemplates[*].spec", super::storage::CLAIM_SPEC_DEFAULTS),
        ],
        ..workload("apps", "StatefulSet", Some("statefulsets"))
    },
    Kind {
        fields: &[fixed("spec.selector"), COLLISION_COUNT],
        defaults: &[
            defaults(
                "",
                r#"{"spec":{"revisionHistoryLimit":10,"updateStrategy":{"type":"RollingUpdate"},"template":{"spec":{}}}}"#,
            ),
            defaults_for_type(
                "spec.updateStrategy",
                "RollingUpdate",
                r#"{"rollingUpdate":{"maxSurge":0,"maxUnavailable":1}}"#,
            ),
        ],
        ..workload("apps", "DaemonSet", None)
    },
    Kind {
        defaults: &[defaults("", r#"{"spec":{"replicas":1}}"#)],
        ..workload("", "ReplicationController", Some("replicationcontrollers"))
    },
    Kind {
        fields: &[fixed("data")],
        remedy: "Keep the stored value, and record a new revision.",
        ..kind("apps", "ControllerRevision")
    },
    Kind { unstored_in_pod: super::pod_spec::UNSTORED, pod_spec: Some("template.spec"), ..kind("", "PodTemplate") },
    Kind {
        endpoints: STATUS_STORES_METADATA,
        unstored: &[gated("spec.behavior.scale*.tolerance", "HPAConfigurableTolerance", 34)],
        defaults: &[defaults(
            "",
            r#"{"spec":{"minReplicas":1,"metrics":[{"type":"Resource",
                "resource":{"name":"cpu","target":{"type":"Utilization","averageUtilization":80}}}]}}"#,
        )],
        ..kind("autoscaling", "HorizontalPodAutoscaler")
    },
    Kind { endpoints: STATUS_STORES_METADATA, observes_generation: true, ..kind("policy", "PodDisruptionBudget") },
];
