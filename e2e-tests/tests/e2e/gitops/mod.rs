//! Holds the cases of test_data/gitops.yaml to the engines of Argo CD and Flux. The command's own tests hold the model
//! to the same cases.

mod cases;
mod flux;
mod needs_network_namespace;

use anyhow::Result;
use e2e_tests::{in_project, read_value};
use serde_json::{Value, json};

use self::cases::Case;

fn cases_of(applier: &str) -> Result<Vec<Case>> {
    let mut cases = Case::all(&read_value(&in_project("test_data/gitops.yaml"))?, applier);
    cases.retain(|case| case.row["unrun"].is_null());
    Ok(cases)
}

/// A CRD that keeps whatever is written, which is all that the engines need of their own kinds.
fn open_crd(group: &str, version: &str, kind: &str) -> Value {
    let plural = format!("{}s", kind.to_lowercase());
    let schema = json!({"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": true}});
    json!({
        "apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition", "metadata": {"name": format!("{plural}.{group}")},
        "spec": {
            "group": group, "scope": "Namespaced", "names": {"kind": kind, "plural": plural},
            "versions": [{"name": version, "served": true, "storage": true, "schema": schema}],
        },
    })
}

/// The path of an object on the server. `namespace` is that of a namespaced object which has none.
fn path_of(object: &Value, namespace: &str) -> String {
    let text = |pointer| object.pointer(pointer).and_then(Value::as_str);
    let (version, kind) = (text("/apiVersion").unwrap_or_default(), text("/kind").unwrap_or_default());
    let scope = match kind {
        "CustomResourceDefinition" | "Namespace" => String::new(),
        _ => format!("/namespaces/{}", text("/metadata/namespace").unwrap_or(namespace)),
    };
    let root = if version.contains('/') { "apis" } else { "api" };
    format!("/{root}/{version}{scope}/{}s/{}", kind.to_lowercase(), text("/metadata/name").unwrap_or_default())
}

/// Returns a line if an engine's error, or what became of the first old object, is not what the case expects.
fn disagreement(case: &Case, error: Option<&str>, becomes: &str) -> Option<String> {
    let fails_as_expected = match (case.row["fails"].as_str(), error) {
        (Some(words), Some(error)) => error.contains(words),
        (expected, error) => expected == error,
    };
    let expected = case.row["becomes"].as_str().unwrap_or("same");
    let agrees = fails_as_expected && (becomes == expected || expected == "deleted" && becomes != "same");
    (!agrees).then(|| format!("{}: the object is {becomes}, and the error is {error:?}", case.name))
}
