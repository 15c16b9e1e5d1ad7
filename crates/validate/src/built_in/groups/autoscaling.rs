//! Validation of the `autoscaling` API group.

use write_guard_server::shape::GoStruct as Go;
use write_guard_server::versions::Versions;
use write_guard_value::json::Json;
use write_guard_value::path::Step;

use super::core::resources::Holder;
use crate::built_in::need::Need::{All, Among, Amount, Set, Within};
use crate::built_in::need::{COUNT, FieldTable, Need, POSITIVE, SET_LABEL, SET_SEGMENT};
use crate::built_in::site::Site;

const REFERENCE: &[(&str, Need)] = &[("kind", SET_SEGMENT), ("name", SET_SEGMENT)];
/// Each type of metric, with the member that describes it.
const SOURCES: [(&str, &str); 5] = [
    ("ContainerResource", "containerResource"),
    ("External", "external"),
    ("Object", "object"),
    ("Pods", "pods"),
    ("Resource", "resource"),
];

#[rustfmt::skip]
pub(super) const FIELDS: FieldTable = &[
    (Go::AutoscalingV1CrossVersionObjectReference, REFERENCE),
    (Go::AutoscalingV1HorizontalPodAutoscalerSpec, &[
        ("maxReplicas", All(&[Set, POSITIVE])),
        ("minReplicas", COUNT),
        ("targetCPUUtilizationPercentage", POSITIVE),
    ]),
    (Go::AutoscalingV2ContainerResourceMetricSource, &[("container", SET_LABEL), ("name", Set)]),
    (Go::AutoscalingV2CrossVersionObjectReference, REFERENCE),
    (Go::AutoscalingV2HPAScalingPolicy, &[
        ("periodSeconds", All(&[Set, Within(1, 1800)])),
        ("type", All(&[Set, Among(&["Percent", "Pods"])])),
        ("value", All(&[Set, POSITIVE])),
    ]),
    (Go::AutoscalingV2HPAScalingRules, &[
        ("selectPolicy", Among(&["Disabled", "Max", "Min"])),
        ("stabilizationWindowSeconds", Within(0, 3600)),
        ("tolerance", Amount(0)),
    ]),
    (Go::AutoscalingV2HorizontalPodAutoscalerSpec, &[("maxReplicas", All(&[Set, POSITIVE])), ("minReplicas", COUNT)]),
    (Go::AutoscalingV2MetricIdentifier, &[("name", SET_SEGMENT)]),
    (Go::AutoscalingV2MetricSpec, &[
        ("type", All(&[Set, Among(&["ContainerResource", "External", "Object", "Pods", "Resource"])])),
    ]),
    (Go::AutoscalingV2MetricTarget, &[
        ("averageUtilization", POSITIVE),
        ("averageValue", Amount(1)),
        ("type", All(&[Set, Among(&["AverageValue", "Utilization", "Value"])])),
        ("value", Amount(1)),
    ]),
    (Go::AutoscalingV2ResourceMetricSource, &[("name", Set)]),
];

pub(super) fn check_relations(site: &mut Site<'_, '_>) {
    match site.shape.go_struct() {
        Go::AutoscalingV1CrossVersionObjectReference | Go::AutoscalingV2CrossVersionObjectReference => {
            api_version(site)
        }
        Go::AutoscalingV1HorizontalPodAutoscalerSpec | Go::AutoscalingV2HorizontalPodAutoscalerSpec => replicas(site),
        Go::AutoscalingV2ContainerResourceMetricSource => {
            target(site, &["averageUtilization", "averageValue"], true);
            let name = site.text("name");
            if !name.is_empty() && !Holder::Container.takes(name) {
                let (allowed, nearest) = Holder::Container.demand(name);
                let fault = site.must_be("name", allowed, &[]);
                nearest.map(|nearest| fault.near(Json::Text(nearest)));
            }
        }
        Go::AutoscalingV2ExternalMetricSource => target(site, &["averageValue", "value"], true),
        Go::AutoscalingV2HPAScalingRules if site.get("policies") == Json::List(&[]) => {
            site.refuse("policies", "it must not be empty").advising("Remove it to get the default policies.");
        }
        Go::AutoscalingV2MetricSpec => {
            if let Some((kind, key)) = SOURCES.iter().find(|(kind, _)| *kind == site.text("type")) {
                site.require(key, format_args!("where type is {kind}"), &["type"]);
            }
        }
        Go::AutoscalingV2ObjectMetricSource => target(site, &["averageValue", "value"], false),
        Go::AutoscalingV2PodsMetricSource => target(site, &["averageValue"], false),
        Go::AutoscalingV2ResourceMetricSource => target(site, &["averageUtilization", "averageValue"], true),
        _ => {}
    }
}

fn api_version(site: &mut Site<'_, '_>) {
    let text = site.text("apiVersion");
    let needs_group =
        site.path.0.last() == Some(&Step::Key("scaleTargetRef")) && site.text("kind") != "ReplicationController";
    let has_group = text.split_once('/').is_some_and(|(group, _)| !group.is_empty());
    if text.matches('/').count() > 1 || needs_group && !has_group {
        let is_of_apps = matches!(site.text("kind"), "Deployment" | "ReplicaSet" | "StatefulSet");
        let fault = site
            .must_be("apiVersion", "a group and a version, such as apps/v1", &["kind"])
            .only_in(Versions::since(34));
        is_of_apps.then(|| fault.near(Json::Text("apps/v1")));
    }
}

fn replicas(site: &mut Site<'_, '_>) {
    let (least, most) = (site.int("minReplicas"), site.int("maxReplicas"));
    if let Some((least, _)) = least.zip(most).filter(|(least, most)| 0 < *most && most < least) {
        site.must_be("maxReplicas", "at least minReplicas", &["minReplicas"]).near(Json::Int(least));
    }
    // An autoscaler that is stored with 0 shows that its server has the feature gate on.
    if least == Some(0) && site.root.stored.at("spec.minReplicas").int() != Some(0) {
        let is_outside_pods = |metric: &Json<'_>| matches!(metric.get("type").text(), "External" | "Object");
        let has_annotated_metrics =
            site.root.object.at("metadata.annotations").get("autoscaling.alpha.kubernetes.io/metrics").is_set();
        let can_wake = has_annotated_metrics || site.get("metrics").items().iter().any(is_outside_pods);
        let demand = if can_wake { "at least 1, unless the feature gate HPAScaleToZero is on" } else { "at least 1" };
        site.must_be("minReplicas", demand, &["metrics.type"]).near(Json::Int(1)).only_in(if can_wake {
            Versions::until(36)
        } else {
            Versions::ALL
        });
    }
}

/// Checks that a metric's target has one of the values that its source can be compared with.
fn target(site: &mut Site<'_, '_>, values: &[&'static str], only_one: bool) {
    site.within("target", &mut |target| {
        target.require_one_of(values);
        if let ([first, second], true) = (values, only_one)
            && target.has(first)
        {
            target.forbid(second, format_args!("beside {first}"), &[]).advising("Remove one of the two.");
        }
    });
}
