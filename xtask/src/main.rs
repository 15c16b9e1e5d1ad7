//! Build steps: the module's metadata section, and the files that are generated from the source.

mod artifacthub;
mod reference;

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use clap::Parser;
use serde_json::{Value, json};
use wasm_encoder::{CustomSection, Section};

#[derive(Parser)]
enum Task {
    /// Add Kubewarden's metadata section to a module, as `kwctl annotate` does
    Annotate { module: PathBuf, output: PathBuf },
    /// Write artifacthub-pkg.yml and the reference pages
    Generate {
        /// Only fail if one of them is stale
        #[arg(long)]
        check: bool,
    },
    /// Print the annotations of the OCI manifest, as `oras push --annotation-file` takes them
    OciAnnotations,
}

fn in_project(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(path)
}

fn read(path: &str) -> Result<String> {
    fs::read_to_string(in_project(path)).with_context(|| format!("cannot read {path}"))
}

fn main() -> Result<()> {
    let mut metadata: Value =
        serde_saphyr::from_str(&read("metadata.yml")?).context("metadata.yml is not valid YAML")?;
    let version = &metadata["annotations"]["io.kubewarden.policy.version"];
    ensure!(
        version == env!("CARGO_PKG_VERSION"),
        "metadata.yml has version {version}, but Cargo.toml has {}",
        env!("CARGO_PKG_VERSION")
    );
    match Task::parse() {
        Task::Annotate { module, output } => {
            metadata["protocolVersion"] = "v1".into();
            metadata["annotations"]["io.kubewarden.policy.usage"] = read("README.md")?.into();
            let mut bytes = fs::read(&module).with_context(|| format!("cannot read {}", module.display()))?;
            CustomSection { name: "io.kubewarden.metadata".into(), data: serde_json::to_vec(&metadata)?.into() }
                .append_to(&mut bytes);
            fs::write(&output, bytes).with_context(|| format!("cannot write {}", output.display()))
        }
        Task::Generate { check } => {
            // The package keeps the time at which its version was first generated.
            let package = artifacthub::package(
                &metadata,
                &read("questions-ui.yml")?,
                read("artifacthub-pkg.yml").ok().as_deref(),
            )?;
            for (path, text) in [
                ("artifacthub-pkg.yml", package),
                ("docs/rules.md", reference::rules()),
                ("docs/kinds.md", reference::kinds()),
            ] {
                if check {
                    ensure!(read(path)? == text, "{path} is stale: run `make generate`");
                } else {
                    fs::write(in_project(path), text).with_context(|| format!("cannot write {path}"))?;
                }
            }
            Ok(())
        }
        Task::OciAnnotations => {
            println!("{}", json!({"$manifest": metadata["annotations"]}));
            Ok(())
        }
    }
}
