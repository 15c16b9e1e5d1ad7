//! Runs the built module without Kubewarden. `host` plays Kubewarden's part for any waPC engine, and `interpreter` is
//! an engine that compiles in a fraction of wasmtime's time.

pub mod host;
pub mod interpreter;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde_json::Value;

/// Resolves a path that is relative to the project's root.
pub fn in_project(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("a workspace around this crate").join(path)
}

/// Returns the path of the module as it is shipped, with Kubewarden's metadata.
pub fn module() -> PathBuf {
    in_project("annotated-policy.wasm")
}

/// Reads a built module. If it is missing, the error says how to build it.
pub fn read_module(path: &Path) -> Result<Vec<u8>> {
    std::fs::read(path).with_context(|| format!("cannot read {}: run `make annotated-policy.wasm`", path.display()))
}

/// Reads a JSON or YAML file.
pub fn read_value(path: &Path) -> Result<Value> {
    let bytes = std::fs::read(path).with_context(|| format!("cannot read {}", path.display()))?;
    // This also reads UTF-16 with a byte order mark, which PowerShell writes.
    let text = encoding_rs::UTF_8.decode(&bytes).0;
    let context = || format!("{} is neither JSON nor YAML", path.display());
    serde_json::from_str(&text).or_else(|_| serde_saphyr::from_str(&text)).with_context(context)
}

/// Reads an AdmissionRequest from a file that holds either the request or a whole AdmissionReview.
pub fn read_request(path: &Path) -> Result<Value> {
    let mut document = read_value(path)?;
    match document.get_mut("request") {
        Some(request) => Ok(request.take()),
        None => Ok(document),
    }
}
