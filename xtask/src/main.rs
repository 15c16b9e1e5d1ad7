//! Build steps: the files that are generated from the source.

mod artifacthub;
mod reference;
mod shapes;

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use clap::Parser;
use serde_json::{Value, json};

#[derive(Parser)]
enum Task {
    /// Write artifacthub-pkg.yml and the reference pages
    Generate {
        /// Only fail if one of them is stale
        #[arg(long)]
        check: bool,
    },
    /// Print the annotations of the OCI manifest, as `oras push --annotation-file` takes them
    OciAnnotations,
    /// Write the built-in shapes
    Shapes(shapes::Sources),
}

fn in_project(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(path)
}

fn read(path: &str) -> Result<String> {
    fs::read_to_string(in_project(path)).with_context(|| format!("cannot read {path}"))
}

fn main() -> Result<()> {
    let metadata: Value = serde_saphyr::from_str(&read("metadata.yml")?).context("metadata.yml is not valid YAML")?;
    match Task::parse() {
        Task::Generate { check } => {
            let questions = reference::questions(&read("questions-ui.yml")?).context("the form has no rules")?;
            // The package keeps the time at which its version was first generated.
            let package = artifacthub::package(&metadata, &questions, read("artifacthub-pkg.yml").ok().as_deref())?;
            for (path, text) in [
                ("artifacthub-pkg.yml", package),
                ("questions-ui.yml", questions),
                ("README.md", reference::readme(&read("README.md")?).context("the README has no table of rules")?),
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
        Task::Shapes(sources) => {
            let generated = shapes::generate(&sources)?;
            fs::write(in_project("crates/server/src/shape/generated.rs"), generated.table)?;
            Ok(fs::write(in_project("crates/server/src/shape/go_struct.rs"), generated.names)?)
        }
        Task::OciAnnotations => {
            println!("{}", json!({"$manifest": metadata["annotations"]}));
            Ok(())
        }
    }
}
