//! Runs the built module without Kubewarden. `host` plays Kubewarden's part, for any waPC engine; `interpreter` is an
//! engine that compiles in a fraction of wasmtime's time.

pub mod host;
pub mod interpreter;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde_json::Value;

/// A path from the project's root.
pub fn in_project(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("a workspace around this crate").join(path)
}

/// The module as it is shipped.
pub fn module() -> PathBuf {
    in_project("annotated-policy.wasm")
}

/// A built module's bytes.
pub fn read_module(path: &Path) -> Result<Vec<u8>> {
    std::fs::read(path).with_context(|| format!("cannot read {}: run `make annotated-policy.wasm`", path.display()))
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
