//! The program that envtest starts in place of kube-apiserver. It sends its arguments to the run, receives more flags,
//! and then execs the real server, so that envtest's signals and pipes work as usual.

use std::env;
use std::ffi::OsString;
use std::io::{BufRead, BufReader, Write};
use std::net::TcpStream;
use std::os::fd::OwnedFd;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use super::folder::Contact;

/// The environment variable that tells envtest which program to start as kube-apiserver.
pub const VARIABLE: &str = "TEST_ASSET_KUBE_APISERVER";
/// The environment variable that names the folder with envtest's binaries.
pub const ASSETS: &str = "KUBEBUILDER_ASSETS";
/// The name of the link to this program, in the run's folder.
const PROGRAM: &str = "kube-apiserver";
/// The name of the link, in the same folder, to the program that `VARIABLE` named before the run.
const ORIGINAL: &str = "original";

/// The one line of JSON that a stand-in sends to the run. The run answers with a line that has the flags to add.
#[derive(Serialize, Deserialize)]
pub enum Greeting {
    Starting { folder: PathBuf, arguments: Vec<String> },
    Failed(String),
}

/// Puts the stand-in into the run's folder, and gives the value for `VARIABLE`.
pub fn install(folder: &Path) -> Result<PathBuf> {
    if let Some(original) = env::var_os(VARIABLE).filter(|original| !original.is_empty()) {
        std::os::unix::fs::symlink(original, folder.join(ORIGINAL))?;
    }
    std::os::unix::fs::symlink(env::current_exe()?, folder.join(PROGRAM))?;
    Ok(folder.join(PROGRAM))
}

/// Execs the real server if this process was started as the stand-in, and returns the error if that fails. Any other
/// process gets `None` at once.
pub fn become_server() -> Option<anyhow::Error> {
    let program = PathBuf::from(env::args_os().next()?);
    let run_folder = program.parent().filter(|_| program.ends_with(PROGRAM))?;
    let Err(error) = exec(run_folder, env::args_os().skip(1).collect());
    // envtest discards the server's output, so the run has to report the error.
    let _ = greet(run_folder, &Greeting::Failed(format!("{error:#}")));
    Some(error)
}

fn exec(run_folder: &Path, arguments: Vec<OsString>) -> Result<std::convert::Infallible> {
    let server = real_server(run_folder)?;
    let mut command = Command::new(&server);
    command.args(&arguments);
    let arguments: Vec<String> = arguments.iter().map(|argument| argument.to_string_lossy().into_owned()).collect();
    // envtest first asks for `--help`.
    if arguments.iter().any(|argument| argument.starts_with("--etcd-servers")) {
        let stream = greet(run_folder, &Greeting::Starting { folder: env::current_dir()?, arguments })?;
        let mut answer = String::new();
        BufReader::new(&stream).read_line(&mut answer)?;
        let flags: Vec<String> = serde_json::from_str(&answer).context("the run did not answer")?;
        // The server inherits the socket, so the run sees it close when the server ends.
        command.args(flags).stdin(OwnedFd::from(stream));
    }
    Err(command.exec()).with_context(|| format!("cannot start {}", server.display()))
}

fn greet(run_folder: &Path, greeting: &Greeting) -> Result<TcpStream> {
    let Contact { address, key } = Contact::in_folder(run_folder).context("the run has ended")?;
    let mut stream = TcpStream::connect(address).context("the run has ended")?;
    writeln!(stream, "{key}{}", serde_json::to_string(greeting)?)?;
    Ok(stream)
}

/// Finds kube-apiserver where envtest would have looked. A suite's `BinaryAssetsDirectory` is not visible from here,
/// but Kubebuilder's scaffold sets it to the first folder in the project's `bin/k8s`.
fn real_server(run_folder: &Path) -> Result<PathBuf> {
    if let Ok(original) = run_folder.join(ORIGINAL).read_link() {
        return Ok(original);
    }
    if let Some(assets) = env::var_os(ASSETS) {
        return Ok(Path::new(&assets).join(PROGRAM));
    }
    let first_in = |project: &Path| {
        let releases = project.join("bin/k8s").read_dir().ok()?.flatten();
        releases.map(|release| release.path().join(PROGRAM)).filter(|server| server.is_file()).min()
    };
    let default = Path::new("/usr/local/kubebuilder/bin").join(PROGRAM);
    (env::current_dir()?.ancestors().find_map(first_in).or(default.is_file().then_some(default)))
        .with_context(|| format!("cannot find kube-apiserver: set {ASSETS} to its folder"))
}
