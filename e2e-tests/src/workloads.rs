//! Requests of any size, for the benchmarks and the tests of the limits.

use serde_json::{Map, Value, json};

use crate::meter::Work;
use crate::{payload, recorded, widget_crd};

const SPEC_SCHEMA: &str = "/spec/versions/0/schema/openAPIV3Schema/properties/spec";

pub fn work(request: &Value, settings: &Value, crd: Option<&Value>) -> Work {
    Work { payload: payload(request, settings), crd: crd.map(|crd| crd.to_string().into()), now: 0.0 }
}

fn numbered(count: usize, prefix: &str, value: &Value) -> Value {
    (0..count).map(|index| (format!("{prefix}{index}"), value.clone())).collect::<Map<_, _>>().into()
}

/// A stale status write that is repaired: it loses one in ten of the pod's labels.
pub fn labels(count: usize) -> Work {
    let mut request = recorded("pod-stale-status");
    request["object"]["metadata"]["labels"] = numbered(count - count / 10, "example.com/label-", &json!("value"));
    request["oldObject"]["metadata"]["labels"] = numbered(count, "example.com/label-", &json!("value"));
    for (side, owned) in [("object", count - count / 10), ("oldObject", count)] {
        request[side]["metadata"]["managedFields"][0]["fieldsV1"]["f:metadata"]["f:labels"] =
            numbered(owned, "f:example.com/label-", &json!({}));
    }
    work(&request, &json!({}), None)
}

fn pod_update(edit: impl Fn(&mut Value, bool)) -> Value {
    let mut request = recorded("ordinary/pod-status");
    (request["subResource"], request["object"]) = (Value::Null, request["oldObject"].clone());
    edit(&mut request["oldObject"], false);
    edit(&mut request["object"], true);
    request
}

/// A pod update that drops one of many environment variables.
pub fn list_items(count: usize) -> Work {
    let variable = |index| json!({"name": format!("VARIABLE_{index}"), "value": "x"});
    let request = pod_update(|pod, is_new| {
        pod["spec"]["containers"][0]["env"] = (usize::from(is_new)..count).map(variable).collect()
    });
    work(&request, &json!({}), None)
}

/// A pod update in which each of many values is refused.
pub fn findings(count: usize) -> Work {
    let request =
        pod_update(|pod, is_new| pod["spec"]["nodeSelector"] = numbered(count, "key-", &json!(is_new.to_string())));
    work(&request, &json!({}), None)
}

pub fn locks(count: usize) -> Work {
    let lock = |index| json!({"match": {"kinds": ["Deployment"]}, "paths": [format!("metadata.labels.key-{index}"), "spec.template.spec.containers[*].name"]});
    work(&recorded("ordinary/deployment-image"), &json!({"locks": (0..count).map(lock).collect::<Value>()}), None)
}

/// The Widget CRD with more fields, each about 1 KB of nested schema and descriptions, as in published CRDs.
pub fn large_crd(fields: usize) -> Value {
    let description = "What this field is for, in the words of a generated reference.\nIt goes on for a second line.";
    let leaves = numbered(6, "leaf", &json!({"type": "string", "description": description}));
    let field = json!({"type": "object", "description": description, "properties": leaves});
    let mut crd = widget_crd();
    let properties = crd
        .pointer_mut(&format!("{SPEC_SCHEMA}/properties"))
        .and_then(Value::as_object_mut)
        .expect("spec's properties");
    properties.extend((0..fields).map(|index| (format!("field{index}"), field.clone())));
    crd
}

pub fn schema(fields: usize) -> Work {
    work(&recorded("widget-resize"), &json!({}), Some(&large_crd(fields)))
}

/// An update of `spec.value`, whose schema is `schema` with one transition rule.
pub fn transition(rule: &str, mut schema: Value, old: Value, new: Value) -> Work {
    let (mut request, mut crd) = (recorded("widget-resize"), widget_crd());
    schema["x-kubernetes-validations"] = json!([{"rule": rule}]);
    crd.pointer_mut(SPEC_SCHEMA).expect("spec's schema")["properties"]["value"] = schema;
    (request["oldObject"]["spec"]["value"], request["object"]["spec"]["value"]) = (old, new);
    work(&request, &json!({}), Some(&crd))
}

/// A custom resource with a long list of objects under a transition rule.
pub fn custom_items(count: usize) -> Work {
    let schema = json!({"type": "array", "items": {"type": "object", "properties": {"name": {"type": "string"}}}});
    let items = |first| (first..count).map(|index| json!({"name": format!("item-{index}")})).collect();
    transition("self == oldSelf", schema, items(0), items(1))
}

/// The size at which a workload's payload is about `bytes`.
pub fn of_size(workload: fn(usize) -> Work, bytes: usize) -> Work {
    const PROBE: usize = 20_000;
    workload(PROBE * bytes / workload(PROBE).payload.len())
}
