//! Builds requests of any size, for the benchmarks and for the tests of the limits.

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

/// Builds a stale status write that would lose one in ten of a pod's labels, and that the policy repairs.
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

/// Builds an update of a pod that changes nothing yet.
fn pod_update() -> Value {
    let mut request = recorded("ordinary/pod-status");
    request["subResource"] = Value::Null;
    request["object"] = request["oldObject"].clone();
    request
}

/// Builds a pod update that drops the first of many environment variables.
pub fn list_items(count: usize) -> Work {
    let variable = |index| json!({"name": format!("VARIABLE_{index}"), "value": "x"});
    let mut request = pod_update();
    request["oldObject"]["spec"]["containers"][0]["env"] = (0..count).map(variable).collect();
    request["object"]["spec"]["containers"][0]["env"] = (1..count).map(variable).collect();
    work(&request, &json!({}), None)
}

/// Builds a pod update in which each of many values is refused.
pub fn findings(count: usize) -> Work {
    let mut request = pod_update();
    request["oldObject"]["spec"]["nodeSelector"] = numbered(count, "key-", &json!("false"));
    request["object"]["spec"]["nodeSelector"] = numbered(count, "key-", &json!("true"));
    work(&request, &json!({}), None)
}

/// Builds an ordinary update under settings with many locks.
pub fn locks(count: usize) -> Work {
    let lock = |index| json!({"match": {"kinds": ["Deployment"]}, "paths": [format!("metadata.labels.key-{index}"), "spec.template.spec.containers[*].name"]});
    work(&recorded("ordinary/deployment-image"), &json!({"locks": (0..count).map(lock).collect::<Value>()}), None)
}

/// Adds fields to the Widget CRD. Each has about 1 KB of nested schema and descriptions, as in published CRDs.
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

/// Builds an ordinary update of a custom resource whose CRD has this many extra fields.
pub fn schema(fields: usize) -> Work {
    work(&recorded("widget-resize"), &json!({}), Some(&large_crd(fields)))
}

/// Builds an update of `spec.value`, whose schema is `schema` with one transition rule.
pub fn transition(rule: &str, mut schema: Value, old: Value, new: Value) -> Work {
    let mut request = recorded("widget-resize");
    let mut crd = widget_crd();
    schema["x-kubernetes-validations"] = json!([{"rule": rule}]);
    crd.pointer_mut(SPEC_SCHEMA).expect("spec's schema")["properties"]["value"] = schema;
    request["oldObject"]["spec"]["value"] = old;
    request["object"]["spec"]["value"] = new;
    work(&request, &json!({}), Some(&crd))
}

/// Builds an update of a custom resource with a long list of objects under a transition rule.
pub fn custom_items(count: usize) -> Work {
    let schema = json!({"type": "array", "items": {"type": "object", "properties": {"name": {"type": "string"}}}});
    let items = |first| (first..count).map(|index| json!({"name": format!("item-{index}")})).collect();
    transition("self == oldSelf", schema, items(0), items(1))
}

/// Builds a workload at the size where its payload has about this many bytes.
pub fn of_size(workload: fn(usize) -> Work, bytes: usize) -> Work {
    const PROBE: usize = 20_000;
    workload(PROBE * bytes / workload(PROBE).payload.len())
}
