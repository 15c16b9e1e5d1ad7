//! The suite's processes, and the signals that end them.
//!
//! The suite stays in our process group, so that a debugger in it can use the terminal. A group would not hold it
//! anyway: envtest gives etcd and the API server groups of their own.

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

/// Every process of the suite inherits it, and so is recognised after its parent has gone.
const MARK: &str = "WRITE_GUARD_RUN";
/// How long an interrupted suite has for its own teardown.
const TEARDOWN: Duration = Duration::from_secs(10);
/// How long what is left then has between SIGTERM and SIGKILL.
const LAST_WORDS: Duration = Duration::from_secs(3);

#[derive(Clone, Copy)]
pub struct Interruption {
    signal: Signal,
    /// As a shell would report it.
    pub status: u8,
}

/// The signals with which people and programs end a process.
const ENDING: [(Signal, SignalKind); 7] = [
    (Signal::Hangup, SignalKind::hangup()),
    (Signal::Interrupt, SignalKind::interrupt()),
    (Signal::Quit, SignalKind::quit()),
    (Signal::Term, SignalKind::terminate()),
    (Signal::Alarm, SignalKind::alarm()),
    (Signal::User1, SignalKind::user_defined1()),
    (Signal::User2, SignalKind::user_defined2()),
];

/// From its creation on, those signals no longer end this process.
pub struct Interruptions(Vec<unix::Signal>);

impl Interruptions {
    pub fn listen() -> io::Result<Self> {
        ENDING.into_iter().map(|(_, kind)| unix::signal(kind)).collect::<io::Result<_>>().map(Self)
    }

    pub async fn next(&mut self) -> Interruption {
        let (_, index, _) = select_all(self.0.iter_mut().map(|listener| Box::pin(listener.recv()))).await;
        let (signal, kind) = ENDING[index];
        Interruption { signal, status: 128 + kind.as_raw_value() as u8 }
    }
}

pub struct Suite {
    child: Child,
    /// As it stands in a process's environment.
    mark: OsString,
    system: System,
    /// Each process that has been seen in the suite, with its start time, since ids are reused.
    members: HashSet<(Pid, u64)>,
}

impl Suite {
    pub fn start(command: &mut Command) -> Result<Self> {
        let (id, program) = (format!("{:016x}", getrandom::u64()?), command.as_std().get_program().to_owned());
        let child = command.env(MARK, &id).spawn().with_context(|| format!("cannot start {}", program.display()))?;
        // Only now, so that the suite keeps the limit that it was given.
        allow_more_connections();
        Ok(Self { child, mark: format!("{MARK}={id}").into(), system: System::new(), members: HashSet::new() })
    }

    /// Its exit status, as a shell would report it.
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
        let group =
            |pid: Pid| rustix::process::getpgid(rustix::process::Pid::from_raw(pid.as_u32().cast_signed())).ok();
        for process in self.processes() {
            if !is_from_terminal && group(process.pid()) == Some(rustix::process::getpgrp()) {
                process.kill_with(interruption.signal);
            }
        }
        let deadline = Instant::now() + TEARDOWN;
        let has_ended = async {
            // `make` or a shell may end before the tests under it.
            while Instant::now() < deadline
                && self.processes().any(|process| group(process.pid()) == Some(rustix::process::getpgrp()))
            {
                tokio::time::sleep(Duration::from_millis(100)).await;
            }
        };
        let insists = async {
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
            _ = insists => {}
        }
    }

    /// Ends whatever the suite has left running.
    pub async fn end(&mut self) {
        for signal in [Signal::Term, Signal::Kill] {
            self.processes().for_each(|process| _ = process.kill_with(signal));
            let deadline = Instant::now() + LAST_WORDS;
            while self.processes().next().is_some() {
                if Instant::now() > deadline {
                    break;
                }
                tokio::time::sleep(Duration::from_millis(20)).await;
            }
        }
    }

    /// The live processes that bear the mark, or descend from one that does or from the command.
    fn processes(&mut self) -> impl Iterator<Item = &Process> {
        let wanted = ProcessRefreshKind::nothing().without_tasks().with_environ(UpdateKind::OnlyIfNotSet);
        self.system.refresh_processes_specifics(ProcessesToUpdate::All, true, wanted);
        let (system, command) = (&self.system, self.child.id().map(Pid::from_u32));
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

/// Each of the suite's watches takes two file descriptors here, and Go raises its own limit as it starts.
fn allow_more_connections() {
    // macOS has no hard limit, and refuses a soft one above this.
    const MOST_ON_MACOS: u64 = 10_240;
    let Rlimit { current, maximum } = getrlimit(Resource::Nofile);
    let wanted = maximum.or(current.max(Some(MOST_ON_MACOS)));
    if current.is_some() {
        let _ = setrlimit(Resource::Nofile, Rlimit { current: wanted, maximum });
    }
}
