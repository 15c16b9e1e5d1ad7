//! What decoding and defaulting make of a built-in object. Plain defaults are in the policy's table; these depend on
//! other fields.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::{Value, json};
use write_guard_policy::builtin::defaults::{each_at, fill};
use write_guard_policy::builtin::{Kind, types};

use super::remove;

pub fn complete(kind: Option<&Kind>, object: &mut Value) {
    drop_zeros(object, "");
    let Some(kind) = kind else { return };
    let has = |object: &Value, pointer: &str| object.pointer(pointer).is_some();
    let is_work_queue = kind.name == "Job" && has(object, "/spec/parallelism") && !has(object, "/spec/completions");
    match kind.name {
        "Job" => each_at(object, "spec", &mut job),
        "Secret" => secret(object),
        "ConfigMap" => unfold_base64(object, "binaryData"),
        "Service" => each_at(object, "spec", &mut service),
        "Node" => each_at(object, "spec", &mut node),
        "StatefulSet" => each_at(object, "spec.volumeClaimTemplates[*]", &mut |claim| {
            // The server writes its own.
            remove(claim, "apiVersion");
            remove(claim, "kind");
        }),
        "PersistentVolumeClaim" => each_at(object, "spec", &mut data_sources),
        "Pod" => each_at(object, "spec", &mut pod),
        _ => {}
    }
    kind.fill_defaults(object);
    if is_work_queue {
        remove(&mut object["spec"], "completions");
    }
    if let Some(at) = kind.pod_spec {
        each_at(object, at, &mut pod_spec);
    }
}

/// Decoding into Go's types loses nulls, empty lists and most zero values.
fn drop_zeros(value: &mut Value, name: &str) {
    match value {
        Value::Object(members) if !types::is_verbatim(name) => members.retain(|key, value| {
            drop_zeros(value, key);
            match value {
                Value::Null => false,
                Value::Array(items) => !items.is_empty(),
                Value::Object(_) => true,
                _ => types::keeps_zero(name, key) || !(*value == false || *value == 0 || *value == ""),
            }
        }),
        // A null among labels or data is decoded as an empty string.
        Value::Object(members) if name != "openAPIV3Schema" => {
            members.values_mut().for_each(|value| fill(value, "".into()))
        }
        Value::Array(items) => items.iter_mut().for_each(|item| drop_zeros(item, name)),
        _ => {}
    }
}

fn job(spec: &mut Value) {
    if spec.get("backoffLimitPerIndex").is_some() {
        fill(spec, json!({"backoffLimit": i32::MAX}));
    }
    if spec.get("podFailurePolicy").is_some() {
        fill(spec, json!({"podReplacementPolicy": "Failed"}));
    }
}

fn secret(secret: &mut Value) {
    unfold_base64(secret, "data");
    if let Some(Value::Object(plain)) = remove(secret, "stringData") {
        fill(secret, json!({"data": {}}));
        let encoded = plain
            .into_iter()
            .map(|(key, text)| (key, BASE64_STANDARD.encode(text.as_str().unwrap_or_default()).into()));
        if let Some(data) = secret["data"].as_object_mut() {
            data.extend(encoded);
        }
    }
}

fn unfold_base64(object: &mut Value, member: &str) {
    for value in object.get_mut(member).and_then(Value::as_object_mut).into_iter().flat_map(|data| data.values_mut()) {
        if let Value::String(text) = value {
            text.retain(|c| c != '\n' && c != '\r');
        }
    }
}

fn service(spec: &mut Value) {
    in_step(spec, "clusterIP", "clusterIPs");
    each_at(spec, "ports[*]", &mut |port| fill(port, json!({"targetPort": port["port"]})));
    if spec["sessionAffinity"] == "ClientIP" {
        fill(spec, json!({"sessionAffinityConfig": {"clientIP": {"timeoutSeconds": 10800}}}));
    }
}

fn node(spec: &mut Value) {
    if spec.get("podCIDR").is_some_and(|range| *range != spec["podCIDRs"][0]) {
        remove(spec, "podCIDRs");
    }
    in_step(spec, "podCIDR", "podCIDRs");
}

/// A field and the list that begins with it.
fn in_step(spec: &mut Value, single: &str, list: &str) {
    match (spec.get(single).cloned(), spec.get(list).and_then(|list| list.get(0)).cloned()) {
        (Some(value), None) => spec[list] = json!([value]),
        (None, Some(first)) => spec[single] = first,
        _ => {}
    }
}

fn data_sources(spec: &mut Value) {
    let is_copied = matches!(
        spec.pointer("/dataSource/kind").and_then(Value::as_str),
        Some("PersistentVolumeClaim" | "VolumeSnapshot")
    );
    for (from, to) in
        is_copied.then_some(("dataSource", "dataSourceRef")).into_iter().chain([("dataSourceRef", "dataSource")])
    {
        if let Some(source) =
            spec.get(from).filter(|source| spec.get(to).is_none() && source.get("namespace").is_none())
        {
            spec[to] = source.clone();
        }
    }
}

/// Defaults that a pod gets and a template does not.
fn pod(spec: &mut Value) {
    each_at(spec, "*ontainers[*].resources", &mut |resources| {
        if let Some(limits) = resources.get("limits").cloned() {
            fill(resources, json!({"requests": limits}));
        }
    });
    if spec["hostNetwork"] == true {
        each_at(spec, "*ontainers[*].ports[*]", &mut |port| fill(port, json!({"hostPort": port["containerPort"]})));
    }
}

fn pod_spec(spec: &mut Value) {
    if let Some(account) = spec.get("serviceAccountName").or(spec.get("serviceAccount")).cloned() {
        (spec["serviceAccountName"], spec["serviceAccount"]) = (account.clone(), account);
    }
    each_at(spec, "*ontainers[*]", &mut |container| {
        fill(container, json!({"imagePullPolicy": pull_policy(&container["image"])}))
    });
    each_at(spec, "volumes[*].image", &mut |image| {
        fill(image, json!({"pullPolicy": pull_policy(&image["reference"])}))
    });
    each_at(spec, "volumes[*]", &mut |volume| {
        if volume.as_object().is_some_and(|members| members.keys().all(|key| key == "name")) {
            volume["emptyDir"] = json!({});
        }
    });
}

fn pull_policy(image: &Value) -> &'static str {
    let image = image.as_str().unwrap_or_default();
    let (name, digest) = image.split_once('@').map_or((image, None), |(name, digest)| (name, Some(digest)));
    match (name.rsplit('/').next().and_then(|last| last.split_once(':')), digest) {
        (Some((_, "latest")), _) | (None, None) => "Always",
        _ => "IfNotPresent",
    }
}
