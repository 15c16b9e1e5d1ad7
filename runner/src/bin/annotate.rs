//! Adds Kubewarden's metadata section to a module, as `kwctl annotate` does.

use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};
use runner::{in_project, read_module, read_value};
use wasm_encoder::{CustomSection, Section};

fn main() -> Result<()> {
    let paths: Vec<PathBuf> = std::env::args_os().skip(1).map(PathBuf::from).collect();
    let [module, output] = paths.as_slice() else { bail!("usage: annotate MODULE OUTPUT") };

    let mut metadata = read_value(&in_project("metadata.yml"))?;
    let version = &metadata["annotations"]["io.kubewarden.policy.version"];
    let cargo_version = env!("CARGO_PKG_VERSION");
    ensure!(version == cargo_version, "metadata.yml has version {version}, but Cargo.toml has {cargo_version}");
    let usage = fs::read_to_string(in_project("README.md")).context("cannot read README.md")?;
    metadata["protocolVersion"] = "v1".into();
    metadata["annotations"]["io.kubewarden.policy.usage"] = usage.into();

    let mut bytes = read_module(module)?;
    CustomSection { name: "io.kubewarden.metadata".into(), data: serde_json::to_vec(&metadata)?.into() }
        .append_to(&mut bytes);
    fs::write(output, bytes).with_context(|| format!("cannot write {}", output.display()))
}
