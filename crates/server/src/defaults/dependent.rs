//! The defaults that depend on other fields, by Go struct. Constant defaults are part of each `Shape`.

use base64::prelude::{BASE64_STANDARD, Engine as _};
use write_guard_value::json::{Arena, Json};

use crate::defaults::service;
use crate::shape::GoStruct;

/// Fills in the dependent defaults of one struct. `value` must not have its constant defaults yet.
pub(super) fn fill<'a>(arena: &'a Arena, go_struct: GoStruct, value: Json<'a>) -> Json<'a> {
    let text = |key| value.get(key).text();
    match go_struct {
        GoStruct::ApiextensionsV1CustomResourceDefinitionNames => crd_names(arena, value),
        GoStruct::AppsV1DaemonSetUpdateStrategy | GoStruct::AppsV1DeploymentStrategy
            if matches!(text("type"), "" | "RollingUpdate") =>
        {
            arena.fill(value, "rollingUpdate", Json::Map(&[]))
        }
        GoStruct::AppsV1StatefulSetUpdateStrategy if text("type").is_empty() => {
            arena.fill(value, "rollingUpdate", Json::Map(&[]))
        }
        GoStruct::AppsV1StatefulSetSpec => arena.change_items(value, "volumeClaimTemplates", |claim| {
            // The server overwrites the `apiVersion` and `kind` of a claim template.
            let claim = arena.with(claim, "apiVersion", Json::Text("v1"));
            arena.with(claim, "kind", Json::Text("PersistentVolumeClaim"))
        }),
        // The server converts it to v2, whose default metric comes back as this field.
        GoStruct::AutoscalingV1HorizontalPodAutoscaler
            if !value.at("metadata.annotations").get("autoscaling.alpha.kubernetes.io/metrics").is_set() =>
        {
            arena.fill(value, "spec.targetCPUUtilizationPercentage", Json::Int(80))
        }
        GoStruct::AutoscalingV2HorizontalPodAutoscalerBehavior => scaling_rules(arena, value),
        GoStruct::BatchV1Job => labels_from_template(arena, arena.change_at(value, "spec", |spec| job(arena, spec))),
        GoStruct::CoreV1Container | GoStruct::CoreV1EphemeralContainer => {
            arena.fill(value, "imagePullPolicy", pull_policy(text("image")))
        }
        GoStruct::CoreV1ImageVolumeSource => arena.fill(value, "pullPolicy", pull_policy(text("reference"))),
        GoStruct::CoreV1Namespace => {
            let name = arena.map([("kubernetes.io/metadata.name", value.at("metadata.name"))]);
            arena.with_at(value, "metadata.labels", arena.overlay(value.at("metadata.labels"), name))
        }
        GoStruct::CoreV1NodeSpec => node(arena, value),
        // These are on the whole volume because a VolumeAttachment's inline volume spec does not get them.
        GoStruct::CoreV1PersistentVolume => {
            let value = arena.fill(value, "spec.persistentVolumeReclaimPolicy", Json::Text("Retain"));
            arena.fill(value, "spec.volumeMode", Json::Text("Filesystem"))
        }
        GoStruct::CoreV1PersistentVolumeClaim => arena.change_at(value, "spec", |spec| data_sources(arena, spec)),
        GoStruct::CoreV1Pod => arena.change_at(value, "spec", |spec| pod(arena, spec)),
        GoStruct::CoreV1PodSpec => service_account(arena, value),
        GoStruct::CoreV1ReplicationController => {
            let value = arena.fill(value, "spec.selector", value.at("spec.template.metadata.labels"));
            labels_from_template(arena, value)
        }
        GoStruct::CoreV1Secret => secret(arena, value),
        GoStruct::CoreV1ServicePort if value.get("targetPort").is_zero() => {
            arena.with(value, "targetPort", value.get("port"))
        }
        GoStruct::CoreV1ServiceSpec => {
            service::defaults(arena, sync_with_list(arena, value, "clusterIP", "clusterIPs"))
        }
        GoStruct::CoreV1Volume if value.members().iter().all(|(key, _)| *key == "name") => {
            arena.with(value, "emptyDir", Json::Map(&[]))
        }
        GoStruct::NetworkingV1NetworkPolicySpec => {
            let directions = if value.get("egress").items().is_empty() { 1 } else { 2 };
            arena.fill(
                value,
                "policyTypes",
                arena.list(["Ingress", "Egress"].map(Json::Text).into_iter().take(directions)),
            )
        }
        GoStruct::ResourceV1DeviceSubRequest | GoStruct::ResourceV1ExactDeviceRequest
            if matches!(text("allocationMode"), "" | "ExactCount") =>
        {
            arena.fill(value, "count", Json::Int(1))
        }
        _ => value,
    }
}

fn crd_names<'a>(arena: &'a Arena, names: Json<'a>) -> Json<'a> {
    let kind = names.get("kind").text();
    let names = arena.fill(names, "singular", Json::Text(arena.text(&kind.to_lowercase())));
    arena.fill(names, "listKind", Json::Text(arena.text(&format!("{kind}List"))))
}

fn scaling_rules<'a>(arena: &'a Arena, behavior: Json<'a>) -> Json<'a> {
    const RULES: &str = r#"{
        "scaleDown": {"selectPolicy": "Max", "policies": [{"type": "Percent", "value": 100, "periodSeconds": 15}]},
        "scaleUp": {"selectPolicy": "Max", "stabilizationWindowSeconds": 0, "policies": [
            {"type": "Pods", "value": 4, "periodSeconds": 15}, {"type": "Percent", "value": 100, "periodSeconds": 15}]}}"#;
    let defaults = arena.read(RULES).unwrap_or_default().members();
    arena.map(defaults.iter().map(|(direction, rules)| (*direction, arena.overlay(*rules, behavior.get(direction)))))
}

/// Defaults that a Job gets and a CronJob's template does not.
fn job<'a>(arena: &'a Arena, spec: Json<'a>) -> Json<'a> {
    let has = |key| spec.get(key).is_set();
    let is_work_queue = has("parallelism") && !has("completions");
    let defaults = [
        ("backoffLimit", Json::Int(if has("backoffLimitPerIndex") { i32::MAX.into() } else { 6 })),
        ("completionMode", Json::Text("NonIndexed")),
        ("manualSelector", Json::Bool(false)),
        ("parallelism", Json::Int(1)),
        ("podReplacementPolicy", Json::Text(if has("podFailurePolicy") { "Failed" } else { "TerminatingOrFailed" })),
        ("suspend", Json::Bool(false)),
    ];
    let completions = (!is_work_queue).then_some(("completions", Json::Int(1)));
    arena.overlay(arena.map(defaults.into_iter().chain(completions)), spec)
}

fn labels_from_template<'a>(arena: &'a Arena, object: Json<'a>) -> Json<'a> {
    if object.at("metadata.labels").members().is_empty() {
        arena.with_at(object, "metadata.labels", object.at("spec.template.metadata.labels"))
    } else {
        object
    }
}

fn secret<'a>(arena: &'a Arena, secret: Json<'a>) -> Json<'a> {
    let plain = secret.get("stringData").members();
    if plain.is_empty() {
        return secret;
    }
    let encoded = plain.iter().map(|(key, text)| (*key, Json::Text(arena.text(&BASE64_STANDARD.encode(text.text())))));
    let data = arena.overlay(secret.get("data"), arena.map(encoded));
    arena.with(arena.with(secret, "stringData", Json::Null), "data", data)
}

fn node<'a>(arena: &'a Arena, spec: Json<'a>) -> Json<'a> {
    let range = spec.get("podCIDR");
    let disagrees = range.is_set() && range != spec.get("podCIDRs").item(0);
    let spec = if disagrees { arena.with(spec, "podCIDRs", Json::Null) } else { spec };
    sync_with_list(arena, spec, "podCIDR", "podCIDRs")
}

/// Fills in a field such as `clusterIP` from the first item of its list, `clusterIPs`, or the list from the field.
fn sync_with_list<'a>(arena: &'a Arena, spec: Json<'a>, single: &'static str, list: &'static str) -> Json<'a> {
    match spec.get(single) {
        Json::Null => arena.with(spec, single, spec.get(list).item(0)),
        value => arena.fill(spec, list, arena.list([value])),
    }
}

fn data_sources<'a>(arena: &'a Arena, spec: Json<'a>) -> Json<'a> {
    let source = spec.get("dataSource");
    let reference = spec.get("dataSourceRef");
    if matches!(source.get("kind").text(), "PersistentVolumeClaim" | "VolumeSnapshot") {
        arena.fill(spec, "dataSourceRef", source)
    } else if !reference.get("namespace").is_set() {
        arena.fill(spec, "dataSource", reference)
    } else {
        spec
    }
}

/// Defaults that a pod gets and a template does not.
fn pod<'a>(arena: &'a Arena, spec: Json<'a>) -> Json<'a> {
    let container = |container: Json<'a>| {
        let container = match container.at("resources.limits") {
            Json::Null => container,
            limits => arena.with_at(
                container,
                "resources.requests",
                arena.overlay(limits, container.at("resources.requests")),
            ),
        };
        if spec.get("hostNetwork").is_true() {
            arena.change_items(container, "ports", |port| arena.fill(port, "hostPort", port.get("containerPort")))
        } else {
            container
        }
    };
    let spec = arena.change_items(arena.change_items(spec, "containers", container), "initContainers", container);
    arena.fill(spec, "enableServiceLinks", Json::Bool(true))
}

/// `serviceAccount` is a deprecated alias, and the server keeps the two equal.
fn service_account<'a>(arena: &'a Arena, spec: Json<'a>) -> Json<'a> {
    match (spec.get("serviceAccountName"), spec.get("serviceAccount")) {
        (name, alias) if name == alias => spec,
        (Json::Null, alias) => arena.with(spec, "serviceAccountName", alias),
        (name, _) => arena.with(spec, "serviceAccount", name),
    }
}

fn pull_policy<'a>(image: &str) -> Json<'a> {
    let (name, digest) = image.split_once('@').map_or((image, None), |(name, digest)| (name, Some(digest)));
    match (name.rsplit('/').next().and_then(|last| last.split_once(':')), digest) {
        (Some((_, "latest")), _) | (None, None) => Json::Text("Always"),
        _ => Json::Text("IfNotPresent"),
    }
}
