//! Runs the built module: in Kubewarden's engine, under a meter, and behind a real API server.

pub mod cluster;
pub mod engine;
pub mod meter;
pub mod process;
pub mod webhooks;
pub mod workloads;

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde_json::{Value, json};

/// A path from the project's root.
pub fn in_project(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("a workspace around this crate").join(path)
}

/// The module as it is shipped.
pub fn module() -> PathBuf {
    in_project("annotated-policy.wasm")
}

/// The folder of recorded writes, if there is one.
pub fn corpus() -> Option<PathBuf> {
    std::env::var_os("WRITE_GUARD_CORPUS").map(PathBuf::from).filter(|folder| folder.is_dir())
}

/// A JSON or YAML file.
pub fn read_value(path: &Path) -> Result<Value> {
    let bytes = std::fs::read(path).with_context(|| format!("cannot read {}", path.display()))?;
    let text = encoding_rs::UTF_8.decode(&bytes).0;
    let context = || format!("{} is neither JSON nor YAML", path.display());
    serde_json::from_str(&text).or_else(|_| serde_saphyr::from_str(&text)).with_context(context)
}

/// The request in a file, which may hold a whole AdmissionReview.
pub fn read_request(path: &Path) -> Result<Value> {
    read_value(path).map(|mut review| review.get_mut("request").map(Value::take).unwrap_or(review))
}

/// One of the project's recorded requests.
pub fn recorded(name: &str) -> Value {
    read_request(&in_project(&format!("test_data/{name}.json"))).expect("a recorded request")
}

/// The CRD of the recorded custom resources.
pub fn widget_crd() -> Value {
    read_value(&in_project("test_data/widget-crd.yaml")).expect("the Widget CRD")
}

/// What Kubewarden passes to `validate`: keys sorted, and no member that is null.
pub fn payload(request: &Value, settings: &Value) -> Vec<u8> {
    let mut request = request.clone();
    if let Some(members) = request.as_object_mut() {
        members.retain(|_, value| !value.is_null());
    }
    json!({"request": request, "settings": settings}).to_string().into()
}

/// A response's findings, each as `rule path action`.
pub fn findings(response: &Value) -> Vec<String> {
    let findings: Vec<Value> =
        serde_json::from_str(response["audit_annotations"]["findings"].as_str().unwrap_or("[]")).unwrap_or_default();
    findings
        .iter()
        .map(|finding| ["rule", "path", "action"].map(|key| finding[key].as_str().unwrap_or_default()).join(" "))
        .collect()
}

/// Says so past the test runner's capture.
pub fn skip_aloud(reason: &str) {
    let _ = writeln!(std::io::stderr(), "SKIPPED: {reason}");
}
