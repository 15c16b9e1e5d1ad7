//! Tests the GitHub action, the pre-commit hook and the documented download, against a release in a local folder.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use anyhow::Result;
use e2e_tests::process::output_of;
use e2e_tests::{in_project, read_value};
use tempfile::TempDir;

/// Stands in for the command. It prints its arguments, and exits with status 1 unless it is asked for its version.
const PROGRAM: &str = "#!/bin/sh\nprintf '[%s]' \"$@\"\n[ \"$1\" = --version ]\n";

/// A folder that is laid out as GitHub serves the releases of OWNER/write-guard.
struct ReleaseSite(TempDir);

impl ReleaseSite {
    fn with_release() -> Result<Self> {
        let site = Self(TempDir::new()?);
        fs::create_dir(site.path("built"))?;
        fs::write(site.path("built/write-guard"), PROGRAM)?;
        let script = r#"chmod +x built/write-guard && "$0" built/write-guard "$1" && cd "$1" && shasum -a 256 *.tar.gz >SHA256SUMS"#;
        output_of(site.shell(script).arg(in_project("scripts/archive-command")).arg(site.release()))?;
        Ok(site)
    }

    fn path(&self, path: &str) -> PathBuf {
        self.0.path().join(path)
    }

    fn url(&self) -> String {
        format!("file://{}", self.0.path().display())
    }

    fn release(&self) -> PathBuf {
        self.path(concat!("OWNER/write-guard/releases/download/v", env!("CARGO_PKG_VERSION")))
    }

    fn shell(&self, script: &str) -> Command {
        let mut shell = Command::new("bash");
        shell.args(["-eo", "pipefail", "-c", script]).current_dir(&self.0).env("PATH", "/usr/bin:/bin");
        shell
    }

    /// Runs the action's steps with the variables that a GitHub runner provides.
    fn run_action(&self, args: &str) -> Result<Output> {
        let action = read_value(&in_project("action.yml"))?;
        let steps = action["runs"]["steps"].as_array().unwrap().iter().map(|step| step["run"].as_str().unwrap());
        let mut shell = self.shell(&steps.collect::<String>());
        shell.env("GITHUB_ACTION_PATH", in_project("")).env("GITHUB_SERVER_URL", self.url());
        shell.env("RUNNER_TEMP", self.path("temp")).env("GITHUB_PATH", self.path("path"));
        Ok(shell.env("REPOSITORY", "OWNER/write-guard").env("ARGS", args).output()?)
    }
}

fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into()
}

#[test]
fn the_action_installs_the_release_and_passes_its_arguments_as_text() -> Result<()> {
    let site = ReleaseSite::with_release()?;
    let output = site.run_action("check\n  --exclude * $(date)")?;
    assert_eq!((output.status.code(), text(&output.stdout).as_str()), (Some(1), "[check][--exclude][*][$(date)]"));
    assert!(Path::new(fs::read_to_string(site.path("path"))?.trim()).join("write-guard").is_file());
    Ok(())
}

#[test]
fn a_damaged_or_missing_release_is_an_error() -> Result<()> {
    let site = ReleaseSite::with_release()?;
    let archive = site.release().join(output_of(&mut Command::new(in_project("scripts/archive-name")))?.trim());
    fs::write(&archive, "cut short")?;
    let damaged = site.run_action("check .")?;
    fs::remove_file(archive)?;
    for (output, cause) in [(damaged, "does not have the checksum"), (site.run_action("check .")?, "cannot download")] {
        assert!(output.status.code() == Some(2) && text(&output.stderr).contains(cause), "{output:?}");
    }
    assert!(!site.path("temp").exists());
    Ok(())
}

#[test]
fn the_hook_downloads_the_release_of_its_repository_once() -> Result<()> {
    let site = ReleaseSite::with_release()?;
    let clone =
        r#"git init -q hook && git -C hook remote add origin "$0" && cp -R "$1/scripts" "$1/metadata.yml" hook"#;
    output_of(site.shell(clone).arg(format!("{}/OWNER/write-guard.git", site.url())).arg(in_project("")))?;
    let hooks = read_value(&in_project(".pre-commit-hooks.yaml"))?;
    let run = || site.shell(&format!("hook/{} 'a b.yaml'", hooks[0]["entry"].as_str().unwrap())).output();
    assert_eq!(text(&run()?.stdout), "[check][--allow-empty][a b.yaml]");
    fs::remove_dir_all(site.release())?;
    assert_eq!(run()?.status.code(), Some(1));
    Ok(())
}

#[test]
fn the_documented_download_works() -> Result<()> {
    let site = ReleaseSite::with_release()?;
    let page = fs::read_to_string(in_project("docs/install.md"))?;
    let archive = output_of(&mut Command::new(in_project("scripts/archive-name")))?;
    let script = page.split("```sh\n").nth(1).unwrap().split("```").next().unwrap();
    let script =
        script.replace("https://github.com", &site.url()).replace("write-guard-linux-x86_64.tar.gz", archive.trim());
    assert!(output_of(&mut site.shell(&script))?.ends_with("OK\n[--version]"));
    Ok(())
}
