//! Runs the built command, and the blocks of shell that the docs show.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};

fn programs() -> Result<PathBuf> {
    Ok(std::env::var_os("WRITE_GUARD_BIN").context("make e2e-tests sets WRITE_GUARD_BIN")?.into())
}

/// The blocks of one language under a heading of a page, up to the next heading of that level.
pub fn blocks(page: &str, heading: &str, language: &str) -> Result<Vec<String>> {
    let text = std::fs::read_to_string(crate::in_project(page))?;
    let (_, rest) = text.split_once(&format!("\n## {heading}\n")).with_context(|| format!("{page} lacks {heading}"))?;
    let (section, fence) = (rest.split("\n## ").next().unwrap_or_default(), format!("```{language}\n"));
    Ok(section.split(&fence).skip(1).filter_map(|block| block.split("```").next()).map(String::from).collect())
}

/// Runs shell in a folder, with the command on PATH and no cluster. Gives its status and all its output.
pub fn shell(script: &str, folder: &Path) -> Result<(Option<i32>, String)> {
    let path = format!("{}:{}", programs()?.display(), std::env::var("PATH")?);
    let mut bash = Command::new("bash");
    bash.args(["-eo", "pipefail", "-c", script]).current_dir(folder);
    let output = bash.env("PATH", path).env("HOME", folder).env("KUBECONFIG", "/dev/null").output()?;
    Ok((output.status.code(), String::from_utf8([output.stdout, output.stderr].concat())?))
}
