//! Runs the built `write-guard` command, and reads its reports.

use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use anyhow::{Result, ensure};
use serde_json::Value;
use tempfile::TempDir;

use crate::process::{has_exited, output_of, wait_until};
use crate::read_value;

/// Returns the folder that holds the built programs.
pub fn programs_folder() -> PathBuf {
    std::env::var_os("WRITE_GUARD_BIN").expect("make sets WRITE_GUARD_BIN").into()
}

/// Returns the path of the built command.
pub fn program() -> PathBuf {
    programs_folder().join("write-guard")
}

/// Prepares a call of `program` that can reach no cluster but the one in `kubeconfig`.
pub fn with_kubeconfig(program: &Path, kubeconfig: &Path) -> Command {
    let mut command = Command::new(program);
    command.env("KUBECONFIG", kubeconfig).env_remove("KUBEBUILDER_ASSETS").env_remove("TEST_ASSET_KUBE_APISERVER");
    command.stdin(Stdio::null());
    command
}

/// Turns each entry in an array of a JSON report into a line that holds the values of `keys`.
pub fn entries(array: &Value, keys: &[&str]) -> Vec<String> {
    let text = |value: &Value| value.as_str().map_or_else(|| value.to_string(), Into::into);
    let line = |entry: &Value| keys.iter().map(|key| text(&entry[key])).collect::<Vec<_>>().join(" ");
    array.as_array().expect("an array in the report").iter().map(line).collect()
}

/// A call of `write-guard run` whose suite only waits, so that the test can send the suite's requests itself.
pub struct OpenRun {
    pub child: Child,
    folder: TempDir,
}

impl OpenRun {
    /// Starts the command in a folder of its own. The suite runs the shell commands in `prelude` before it waits.
    pub fn start(mut write_guard: Command, flags: &[&str], prelude: &str) -> Result<Self> {
        let folder = TempDir::new()?;
        let suite = format!("{prelude}\ncp \"$KUBECONFIG\" copy; mv copy kubeconfig; read -r line || true");
        write_guard.args(["run", "--output=json", "--report=report.json"]).args(flags).args(["--", "sh", "-c", &suite]);
        write_guard
            .current_dir(&folder)
            .stdin(Stdio::piped())
            .stderr(std::fs::File::create(folder.path().join("stderr"))?);
        let mut run = Self { child: write_guard.spawn()?, folder };
        let kubeconfig = run.file("kubeconfig");
        wait_until(|| kubeconfig.exists() || has_exited(&mut run.child))?;
        ensure!(kubeconfig.exists(), "the run did not start: {}", std::fs::read_to_string(run.file("stderr"))?);
        Ok(run)
    }

    /// Returns the path of a file in the suite's folder. The file `kubeconfig` is the one that the suite was given.
    pub fn file(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    /// Lets the suite end, and returns the command's exit status and report.
    pub fn finish(&mut self) -> Result<(Option<i32>, Value)> {
        Ok((self.child.wait()?.code(), read_value(&self.file("report.json"))?))
    }
}

impl Drop for OpenRun {
    fn drop(&mut self) {
        let _ = self.child.wait();
    }
}

/// A call of `write-guard watch` that has said that it is in step.
pub struct OpenWatch {
    pub child: Child,
    folder: TempDir,
}

impl OpenWatch {
    pub fn start(mut write_guard: Command, flags: &[&str]) -> Result<Self> {
        let folder = TempDir::new()?;
        let file = |name| std::fs::File::create(folder.path().join(name));
        let child = write_guard.arg("watch").args(flags).stdout(file("stdout")?).stderr(file("stderr")?).spawn()?;
        let mut watch = Self { child, folder };
        watch.wait_for("Watching ")?;
        Ok(watch)
    }

    /// Waits until the command has printed these words to standard error, and returns all that it has printed there.
    pub fn wait_for(&mut self, words: &str) -> Result<String> {
        let stderr = self.folder.path().join("stderr");
        let printed = || std::fs::read_to_string(&stderr).unwrap_or_default();
        let _ = wait_until(|| has_exited(&mut self.child) || printed().contains(words));
        ensure!(printed().contains(words), "no {words:?} in: {}", printed());
        Ok(printed())
    }

    /// Sends SIGTERM, and returns the command's exit status and report.
    pub fn finish(&mut self) -> Result<(Option<i32>, String)> {
        output_of(Command::new("sh").args(["-c", &format!("kill {}", self.child.id())]))?;
        Ok((self.child.wait()?.code(), std::fs::read_to_string(self.folder.path().join("stdout"))?))
    }
}

impl Drop for OpenWatch {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
