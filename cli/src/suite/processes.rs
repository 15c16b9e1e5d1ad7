//! The suite's processes, and the signals that end them.
//!
//! The suite stays in this process's group, so that a debugger in it can use the terminal. A group of its own would not
//! contain all of it anyway, because envtest starts etcd and the API server in new groups.

use std::collections::HashSet;
use std::ffi::OsString;
use std::io::{self, IsTerminal};
use std::os::unix::process::ExitStatusExt;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use futures_util::future::select_all;
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use sysinfo::{Pid, Process, ProcessRefreshKind, ProcessStatus, ProcessesToUpdate, Signal, System, UpdateKind};
use tokio::process::{Child, Command};
use tokio::signal::unix::{self, SignalKind};

/// An environment variable that every process of the suite inherits. It identifies them even after their parent has
/// ended.
const MARK: &str = "WRITE_GUARD_RUN";
/// How long an interrupted suite has for its own teardown.
const TEARDOWN: Duration = Duration::from_secs(10);
/// How long the remaining processes have between SIGTERM and SIGKILL.
const GRACE_PERIOD: Duration = Duration::from_secs(3);

#[derive(Clone, Copy)]
pub struct Interruption {
    signal: Signal,
    /// The exit status that a shell would report for this signal.
    pub status: u8,
}

/// The signals with which people and programs end a process.
const TERMINATING_SIGNALS: [(Signal, SignalKind); 7] = [
    (Signal::Hangup, SignalKind::hangup()),
    (Signal::Interrupt, SignalKind::interrupt()),
    (Signal::Quit, SignalKind::quit()),
    (Signal::Term, SignalKind::terminate()),
    (Signal::Alarm, SignalKind::alarm()),
    (Signal::User1, SignalKind::user_defined1()),
    (Signal::User2, SignalKind::user_defined2()),
];

/// Listens for the terminating signals. Once it has been created, they no longer end this process.
pub struct Interruptions(Vec<unix::Signal>);

impl Interruptions {
    pub fn listen() -> io::Result<Self> {
        TERMINATING_SIGNALS.into_iter().map(|(_, kind)| unix::signal(kind)).collect::<io::Result<_>>().map(Self)
    }

    pub async fn next(&mut self) -> Interruption {
        let (_, index, _) = select_all(self.0.iter_mut().map(|listener| Box::pin(listener.recv()))).await;
        let (signal, kind) = TERMINATING_SIGNALS[index];
        Interruption { signal, status: 128 + kind.as_raw_value() as u8 }
    }
}

pub struct Suite {
    child: Child,
    /// The [`MARK`] variable, as `NAME=value`.
    mark: OsString,
    system: System,
    /// Each process that has been seen in the suite, with its start time, since ids are reused.
    members: HashSet<(Pid, u64)>,
}

impl Suite {
    pub fn start(command: &mut Command) -> Result<Self> {
        let id = format!("{:016x}", getrandom::u64()?);
        let program = command.as_std().get_program().to_owned();
        let child = command.env(MARK, &id).spawn().with_context(|| format!("cannot start {}", program.display()))?;
        // The limit is raised after the spawn, so that the suite does not inherit it.
        allow_more_connections();
        Ok(Self { child, mark: format!("{MARK}={id}").into(), system: System::new(), members: HashSet::new() })
    }

    /// Waits for the suite's command, and returns its exit status as a shell would report it.
    pub async fn wait(&mut self) -> io::Result<u8> {
        let status = self.child.wait().await?;
        Ok(status
            .code()
            .or(status.signal().map(|signal| 128 + signal))
            .and_then(|code| code.try_into().ok())
            .unwrap_or(u8::MAX))
    }

    /// Passes a signal on as a terminal would, and waits for the suite's teardown, or for a second signal.
    pub async fn interrupt(&mut self, interruption: Interruption, interruptions: &mut Interruptions) {
        // A key such as Ctrl-C has reached the suite already, and a second one would make pytest skip its teardown.
        let is_from_terminal = matches!(interruption.signal, Signal::Interrupt | Signal::Quit)
            && (io::stdin().is_terminal() || io::stderr().is_terminal());
        for process in self.processes() {
            if !is_from_terminal && is_in_own_group(process) {
                process.kill_with(interruption.signal);
            }
        }
        let deadline = Instant::now() + TEARDOWN;
        let has_ended = async {
            // `make` or a shell may end before the tests under it.
            while Instant::now() < deadline && self.processes().any(is_in_own_group) {
                tokio::time::sleep(Duration::from_millis(100)).await;
            }
        };
        let second_signal = async {
            // `timeout` and CI runners signal the process and then its group, which is still one interruption.
            let _ = tokio::time::timeout(Duration::from_millis(200), async {
                loop {
                    interruptions.next().await;
                }
            })
            .await;
            interruptions.next().await
        };
        tokio::select! {
            () = has_ended => {}
            _ = second_signal => {}
        }
    }

    /// Ends whatever the suite has left running.
    pub async fn end(&mut self) {
        for signal in [Signal::Term, Signal::Kill] {
            self.processes().for_each(|process| _ = process.kill_with(signal));
            let deadline = Instant::now() + GRACE_PERIOD;
            while self.processes().next().is_some() {
                if Instant::now() > deadline {
                    break;
                }
                tokio::time::sleep(Duration::from_millis(20)).await;
            }
        }
    }

    /// Returns the suite's live processes: the command, those with the mark, and the descendants of either.
    fn processes(&mut self) -> impl Iterator<Item = &Process> {
        let wanted = ProcessRefreshKind::nothing().without_tasks().with_environ(UpdateKind::OnlyIfNotSet);
        self.system.refresh_processes_specifics(ProcessesToUpdate::All, true, wanted);
        let system = &self.system;
        let command = self.child.id().map(Pid::from_u32);
        let identity = |process: &Process| (process.pid(), process.start_time());
        let is_root = |process: &Process| {
            Some(process.pid()) == command
                || self.members.contains(&identity(process))
                || process.environ().contains(&self.mark)
        };
        let is_member = |process: &&Process| {
            let lineage = std::iter::successors(Some(*process), |child| system.process(child.parent()?));
            process.status() != ProcessStatus::Zombie && lineage.take(system.processes().len()).any(is_root)
        };
        let found: Vec<_> = system.processes().values().filter(is_member).collect();
        self.members.extend(found.iter().copied().map(identity));
        found.into_iter()
    }
}

/// Whether a process is in the same process group as this one.
fn is_in_own_group(process: &Process) -> bool {
    let pid = rustix::process::Pid::from_raw(process.pid().as_u32().cast_signed());
    rustix::process::getpgid(pid).ok() == Some(rustix::process::getpgrp())
}

/// Raises the limit on open files. Each of the suite's watches takes two file descriptors in the proxy, and a Go suite
/// may open many, because Go raises its own limit.
fn allow_more_connections() {
    // macOS has no hard limit, and refuses a soft one above this.
    const MOST_ON_MACOS: u64 = 10_240;
    let Rlimit { current, maximum } = getrlimit(Resource::Nofile);
    let wanted = maximum.or(current.max(Some(MOST_ON_MACOS)));
    if current.is_some() {
        let _ = setrlimit(Resource::Nofile, Rlimit { current: wanted, maximum });
    }
}
