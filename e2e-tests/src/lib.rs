//! Runs the built module: in Kubewarden's engine, under a meter, and behind a real API server.

pub mod cluster;
pub mod command;
pub mod differential;
pub mod documented;
pub mod engine;
pub mod meter;
pub mod process;
pub mod registry;
pub mod site;
pub mod webhooks;
pub mod workloads;

use std::io::Write;
use std::path::PathBuf;

pub use runner::host::payload;
pub use runner::{in_project, module, read_request, read_value};
use serde_json::Value;

/// The folder of recorded writes, if there is one.
pub fn corpus() -> Option<PathBuf> {
    std::env::var_os("WRITE_GUARD_CORPUS").map(PathBuf::from).filter(|folder| folder.is_dir())
}

/// One of the project's recorded requests.
pub fn recorded(name: &str) -> Value {
    read_request(&in_project(&format!("test_data/{name}.json"))).expect("a recorded request")
}

/// The CRD of the recorded custom resources.
pub fn widget_crd() -> Value {
    read_value(&in_project("test_data/widget-crd.yaml")).expect("the Widget CRD")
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
