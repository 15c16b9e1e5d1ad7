//! Validation of the `autoscaling` API group.

use write_guard_server::shape::GoStruct;

use crate::built_in::need::Need::{Among, Set, Within};
use crate::built_in::need::{COUNT, FieldTable, LABEL, POSITIVE};
use crate::built_in::site::Site;

#[rustfmt::skip]
pub(super) const FIELDS: FieldTable = &[
    (GoStruct::AutoscalingV1CrossVersionObjectReference, &[("kind", Set), ("name", Set)]),
    (GoStruct::AutoscalingV1HorizontalPodAutoscalerSpec, &[
        ("maxReplicas", Set), ("maxReplicas", POSITIVE),
        ("minReplicas", COUNT),
        ("targetCPUUtilizationPercentage", POSITIVE),
    ]),
    (GoStruct::AutoscalingV2ContainerResourceMetricSource, &[("container", Set), ("container", LABEL), ("name", Set)]),
    (GoStruct::AutoscalingV2CrossVersionObjectReference, &[("kind", Set), ("name", Set)]),
    (GoStruct::AutoscalingV2HPAScalingPolicy, &[
        ("periodSeconds", Set), ("periodSeconds", Within(1, 1800)),
        ("type", Set), ("type", Among(&["Percent", "Pods"])),
        ("value", Set), ("value", POSITIVE),
    ]),
    (GoStruct::AutoscalingV2HPAScalingRules, &[
        ("selectPolicy", Among(&["Disabled", "Max", "Min"])),
        ("stabilizationWindowSeconds", Within(0, 3600)),
    ]),
    (GoStruct::AutoscalingV2HorizontalPodAutoscalerSpec, &[
        ("maxReplicas", Set), ("maxReplicas", POSITIVE),
        ("minReplicas", COUNT),
    ]),
    (GoStruct::AutoscalingV2MetricIdentifier, &[("name", Set)]),
    (GoStruct::AutoscalingV2MetricSpec, &[
        ("type", Set), ("type", Among(&["ContainerResource", "External", "Object", "Pods", "Resource"])),
    ]),
    (GoStruct::AutoscalingV2MetricTarget, &[
        ("averageUtilization", POSITIVE),
        ("type", Set), ("type", Among(&["AverageValue", "Utilization", "Value"])),
    ]),
    (GoStruct::AutoscalingV2ResourceMetricSource, &[("name", Set)]),
];

pub(super) fn check_relations(site: &mut Site<'_, '_>) {
    if matches!(
        site.shape.go_struct(),
        GoStruct::AutoscalingV1HorizontalPodAutoscalerSpec | GoStruct::AutoscalingV2HorizontalPodAutoscalerSpec
    ) {
        replicas(site);
    }
}

fn replicas(site: &mut Site<'_, '_>) {
    if let Some(least) = site.value.get("minReplicas").int()
        && let Some(most) = site.value.get("maxReplicas").int()
        && 0 < most
        && most < least
    {
        site.must_be("maxReplicas", "at least minReplicas", &["minReplicas"]);
    }
}
