//! Finds the code blocks in the docs, and runs them with the built command.

use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result};

use crate::command::programs_folder;
use crate::process::status_and_output;

/// Returns the code blocks of one language in the section of a page that has this second-level heading.
pub fn blocks(page: &str, heading: &str, language: &str) -> Result<Vec<String>> {
    let text = std::fs::read_to_string(crate::in_project(page))?;
    let (_, rest) = text.split_once(&format!("\n## {heading}\n")).with_context(|| format!("{page} lacks {heading}"))?;
    let section = rest.split("\n## ").next().unwrap_or_default();
    let fence = format!("```{language}\n");
    Ok(section.split(&fence).skip(1).filter_map(|block| block.split("```").next()).map(String::from).collect())
}

/// Runs a shell script in a folder, with the command on PATH and no cluster. Returns its exit status and all its
/// output.
pub fn shell(script: &str, folder: &Path) -> Result<(Option<i32>, String)> {
    let path = format!("{}:{}", programs_folder().display(), std::env::var("PATH")?);
    let mut bash = Command::new("bash");
    bash.args(["-eo", "pipefail", "-c", script]).current_dir(folder);
    status_and_output(bash.env("PATH", path).env("HOME", folder).env("KUBECONFIG", "/dev/null"))
}
