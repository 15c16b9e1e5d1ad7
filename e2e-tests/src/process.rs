//! Starts the programs that a test needs, waits for them, and ends them with the test.

use std::fs::File;
use std::net::{TcpListener, TcpStream};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Output, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};

/// A program that runs until this value is dropped.
pub struct Server {
    child: Child,
    log: PathBuf,
}

impl Server {
    /// Starts the program in `folder`, and sends its output to a log file there.
    pub fn start(command: &mut Command, folder: &Path) -> Result<Self> {
        let name = command.get_program().to_string_lossy().into_owned();
        let log = folder.join(format!("{name}.log"));
        let file = File::create(&log)?;
        let child = command.current_dir(folder).stdin(Stdio::null()).stdout(file.try_clone()?).stderr(file).spawn();
        Ok(Self { child: child.with_context(|| format!("cannot start {name}: `make e2e-tests` installs it"))?, log })
    }

    pub fn log(&self) -> String {
        std::fs::read_to_string(&self.log).unwrap_or_default()
    }

    /// Waits until the server is ready. If it exits first, the error holds its log.
    pub fn wait_until(&mut self, mut is_ready: impl FnMut() -> bool) -> Result<()> {
        let waited = wait_until(|| has_exited(&mut self.child) || is_ready());
        ensure!(waited.is_ok() && !has_exited(&mut self.child), "the server did not come up:\n{}", self.log());
        Ok(())
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

pub fn has_exited(child: &mut Child) -> bool {
    !matches!(child.try_wait(), Ok(None))
}

/// Tells whether the process whose id is in the file is running. A zombie counts as ended.
pub fn is_running(pid_file: &Path) -> Result<bool> {
    let pid = std::fs::read_to_string(pid_file)?;
    let stat = std::fs::read_to_string(format!("/proc/{}/stat", pid.trim()));
    Ok(stat.is_ok_and(|stat| !stat.contains(") Z ")))
}

/// Tries the condition ten times a second until it holds.
pub fn wait_until(mut holds: impl FnMut() -> bool) -> Result<()> {
    let deadline = Instant::now() + Duration::from_secs(180);
    while !holds() {
        if Instant::now() > deadline {
            bail!("still waiting after three minutes");
        }
        std::thread::sleep(Duration::from_millis(100));
    }
    Ok(())
}

/// Reserves a port on loopback for a server that is about to start.
///
/// A port that is merely closed again could go to another test before the server binds it. A closed connection keeps
/// the port in TIME_WAIT for a minute. In that time the kernel hands it to nobody, but a server may still ask for it.
pub fn free_port() -> Result<u16> {
    let listener = TcpListener::bind("127.0.0.1:0")?;
    let address = listener.local_addr()?;
    let client = TcpStream::connect(address)?;
    // The side that closes first is the one that enters TIME_WAIT.
    drop(listener.accept()?);
    drop(client);
    Ok(address.port())
}

pub fn is_on_path(program: &str) -> bool {
    std::env::split_paths(&std::env::var_os("PATH").unwrap_or_default()).any(|folder| folder.join(program).is_file())
}

/// Runs a command, and returns its exit status with its standard output followed by its standard error.
pub fn status_and_output(command: &mut Command) -> Result<(Option<i32>, String)> {
    let Output { status, stdout, stderr } = command.output().with_context(|| format!("cannot run {command:?}"))?;
    Ok((status.code(), String::from_utf8([stdout, stderr].concat())?))
}

/// Runs a command that must succeed, and returns its standard output.
pub fn output_of(command: &mut Command) -> Result<String> {
    let Output { status, stdout, stderr } = command.output().with_context(|| format!("cannot run {command:?}"))?;
    ensure!(
        status.success(),
        "{command:?} failed:\n{}{}",
        String::from_utf8_lossy(&stdout),
        String::from_utf8_lossy(&stderr)
    );
    Ok(String::from_utf8(stdout)?)
}
