//! What the end-to-end tests and the benchmarks share. It runs the built module in Kubewarden's engine, and both the
//! module and the built command against a real API server.

pub mod cluster;
pub mod command;
pub mod differential;
pub mod documented;
pub mod engine;
pub mod meter;
pub mod near_misses;
pub mod process;
pub mod registry;
pub mod scaffold;
pub mod shared;
pub mod site;
pub mod webhooks;
pub mod workloads;

use std::io::Write;
use std::path::{Path, PathBuf};

pub use runner::host::payload;
pub use runner::{in_project, module, read_request, read_value};
use serde_json::Value;

/// Returns the folder of the corpus, a set of recorded writes that is kept outside the repository, if it is there.
pub fn corpus() -> Option<PathBuf> {
    std::env::var_os("WRITE_GUARD_CORPUS").map(PathBuf::from).filter(|folder| folder.is_dir())
}

/// Reads one of the recorded admission requests in test_data.
pub fn recorded(name: &str) -> Value {
    read_request(&in_project(&format!("test_data/{name}.json"))).expect("a recorded request")
}

/// Reads the CRD of the custom resources in the recorded requests.
pub fn widget_crd() -> Value {
    read_value(&in_project("test_data/widget-crd.yaml")).expect("the Widget CRD")
}

/// Lists the findings in a response of the policy, each as `rule path action`.
pub fn findings(response: &Value) -> Vec<String> {
    let findings: Vec<Value> =
        serde_json::from_str(response["audit_annotations"]["findings"].as_str().unwrap_or("[]")).unwrap_or_default();
    findings
        .iter()
        .map(|finding| ["rule", "path", "action"].map(|key| finding[key].as_str().unwrap_or_default()).join(" "))
        .collect()
}

/// Writes a file, and creates the folders above it.
pub fn write_file(path: &Path, text: &str) -> std::io::Result<()> {
    if let Some(folder) = path.parent() {
        std::fs::create_dir_all(folder)?;
    }
    std::fs::write(path, text)
}

/// Prints a line that shows even when the test passes. The test runner hides what `println!` and `eprintln!` print.
pub fn say_aloud(line: &str) {
    let _ = std::io::stderr().write_all(format!("{line}\n").as_bytes());
}
