//! `run`: judges every write that a test suite makes.
//!
//! Each API server gets a [`watcher`]: a webhook, which shows the rules each write as admission sees it, and a
//! [`proxy`], which sees the server's warnings about pruned fields. [`kubeconfig`] and [`envtest`] put the two in place.

mod crds;
mod envtest;
mod flights;
mod folder;
mod https;
mod judge;
mod kubeconfig;
mod processes;
mod proxy;
mod pruned;
mod registration;
pub mod stand_in;
mod tally;
mod upstream;
mod watcher;

use std::env;
use std::ffi::OsString;
use std::fs;
use std::io::Write;
use std::net::Ipv4Addr;
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use anyhow::{Context, Result};
use futures_util::FutureExt;
use serde_json::{Value, json};
use tokio::net::TcpListener;
use tokio::process::Command;
use write_guard_policy::internal::value::text::printable;
use write_guard_policy::internal::value::url::without_passwords;

use self::folder::{Contact, RunFolder};
use self::processes::{Interruptions, Suite};
use self::registration::Host;
use self::watcher::Session;
use crate::args::Format;
use crate::cluster::connect::Access;
use crate::input::Error;
use crate::output::{Outcome, count};
use crate::verdict::{FailOn, VerdictArgs};

#[derive(clap::Args)]
pub struct Args {
    /// The test suite, with its arguments
    #[arg(required = true, trailing_var_arg = true, value_name = "COMMAND")]
    command: Vec<OsString>,
    /// The policy's settings, as YAML or JSON
    #[arg(long, value_name = "FILE")]
    settings: Option<PathBuf>,
    /// Write the report here, apart from the suite's output
    #[arg(long, value_name = "FILE")]
    report: Option<PathBuf>,
    /// The form of the report
    #[arg(long, short, value_enum, default_value_t = Format::Text)]
    output: Format,
    /// Make anything that was not checked an error
    #[arg(long)]
    strict: bool,
    /// How the API server reaches this machine, if not on loopback (kind, minikube)
    #[arg(long, value_name = "HOST", value_parser = Host::parse)]
    advertise: Option<Host>,
    /// Watch only the API servers that envtest starts, and leave the kubeconfig's cluster alone
    #[arg(long, conflicts_with_all = ["advertise", "kubeconfig", "context"])]
    envtest: bool,
    #[command(flatten)]
    access: Access,
}

impl Args {
    /// Whether the suite may bring its own API server, so that it can run without a usable cluster.
    fn may_use_envtest(&self) -> bool {
        let names_cluster =
            self.advertise.is_some() || self.access.kubeconfig.is_some() || self.access.context.is_some();
        let has_assets = [stand_in::ASSETS, stand_in::VARIABLE].iter().any(|name| env::var_os(name).is_some());
        let is_go = self.command.first().is_some_and(|program| Path::new(program).ends_with("go"))
            || env::current_dir().is_ok_and(|here| here.ancestors().any(|folder| folder.join("go.mod").is_file()));
        !names_cluster && (has_assets || is_go)
    }
}

/// Gives what `conclude` does: the report, the errors and the exit status. With `--report` the text goes there.
pub fn run(args: &Args, conclude: impl Fn(Outcome, Format) -> (String, Vec<Error>, u8)) -> (String, Vec<Error>, u8) {
    let save = |text: &str| {
        let Some(path) = &args.report else { return Ok(()) };
        fs::write(path, anstream::adapter::strip_str(text).to_string())
            .map_err(|error| Error::in_file(&path.display().to_string(), None, error.to_string()))
    };
    // Before the suite, so that a wrong path wastes no run, and an earlier report cannot pass for this one's.
    let (mut outcome, suites_status) = match save("").and_then(|()| crate::run::read_settings(args.settings.as_deref()))
    {
        Ok((settings, _crds)) => watch(args, settings),
        Err(error) => (Outcome::failed(error), None),
    };
    VerdictArgs { baseline: None, fail_on: FailOn::Any, strict: args.strict }.apply(&mut outcome);
    let (findings, (text, mut errors, status)) = (outcome.findings.len(), conclude(outcome, args.output));
    let status = suites_status.unwrap_or(status);
    match (&args.report, save(&text)) {
        (None, _) => (text, errors, status),
        (Some(path), Ok(())) => {
            let _ = writeln!(std::io::stderr(), "write-guard: {} in {}", count(findings, "finding"), path.display());
            (String::new(), errors, status)
        }
        // The report is then printed rather than lost.
        (Some(_), Err(error)) => {
            errors.extend((!errors.contains(&error)).then_some(error));
            (text, errors, suites_status.unwrap_or(crate::ERROR))
        }
    }
}

/// The outcome, and the exit status if it is the suite's.
fn watch(args: &Args, settings: Value) -> (Outcome, Option<u8>) {
    let tally = Arc::new(tally::Tally::default());
    let session = Session { settings: Arc::new(settings), tally: Arc::clone(&tally) };
    // The rules recurse as deep as objects nest.
    let runtime = tokio::runtime::Builder::new_multi_thread().enable_all().thread_stack_size(32 << 20).build();
    let status = runtime.map_err(Into::into).and_then(|runtime| {
        let status = runtime.block_on(watch_suite(args, &session));
        runtime.shutdown_timeout(Duration::from_secs(2));
        status
    });
    let status = status.inspect_err(|error| tally.fail(format!("{error:#}"))).ok();
    (tally.outcome(), status.filter(|status| *status != 0))
}

async fn watch_suite(args: &Args, session: &Session) -> Result<u8> {
    let mut interruptions = Interruptions::listen()?;
    let stand_ins = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await.context("cannot listen on loopback")?;
    let contact = Contact { address: stand_ins.local_addr()?, key: https::secret()? };
    let folder = RunFolder::new(&contact).context("cannot make a temporary folder")?;
    tokio::spawn(envtest::serve(stand_ins, contact.key, folder.path().into(), session.clone()));

    // Registering is not cut short by a signal, which could leave the webhook behind.
    let (cluster, no_cluster) = match args.envtest {
        true => (None, Some(anyhow::anyhow!("--envtest is set"))),
        false => match kubeconfig::watch(args, session).await {
            Ok(cluster) => (Some(cluster), None),
            Err(cause) if args.may_use_envtest() => (None, Some(cause)),
            Err(cause) => return Err(cause),
        },
    };
    // Without a watched cluster the suite gets none, lest it write unwatched to one that was refused.
    let nothing = json!({"apiVersion": "v1", "kind": "Config"});
    let kubeconfig = cluster.as_ref().map_or(&nothing, |cluster| &cluster.kubeconfig);
    let unregister = async || {
        if let Some(cluster) = &cluster
            && let Err(error) = cluster.webhook.unregister().await
        {
            session.tally.fail(error.to_string());
        }
    };
    if let Some(interruption) = interruptions.next().now_or_never() {
        unregister().await;
        return Ok(interruption.status);
    }
    let mut suite = match start_suite(&args.command, folder.path(), &kubeconfig.to_string()) {
        Ok(suite) => suite,
        Err(error) => {
            unregister().await;
            return Err(error);
        }
    };
    let status = tokio::select! {
        status = suite.wait() => {
            tokio::join!(unregister(), suite.end());
            status?
        }
        interruption = interruptions.next() => {
            // The webhook goes first: whoever sent the signal may soon follow it with SIGKILL.
            tokio::join!(unregister(), suite.interrupt(interruption, &mut interruptions));
            suite.end().await;
            return Ok(interruption.status);
        }
        () = session.tally.abandoned() => {
            // The servers close their connections first, which frees the file descriptors that the clean-up needs.
            tokio::time::sleep(Duration::from_millis(200)).await;
            tokio::join!(unregister(), suite.end());
            return Ok(crate::ERROR);
        }
    };
    match no_cluster {
        Some(cause) if session.tally.servers() == 0 => {
            Err(cause.context("no API server was watched: envtest started none, and there is no cluster to use"))
        }
        Some(cause) if status != 0 && !args.envtest => {
            let cause = printable(&without_passwords(format!("{cause:#}")));
            let _ =
                writeln!(std::io::stderr(), "write-guard: the suite was given no cluster beside envtest's: {cause}");
            Ok(status)
        }
        _ => Ok(status),
    }
}

fn start_suite(command_line: &[OsString], folder: &Path, kubeconfig: &str) -> Result<Suite> {
    let path = folder.join("kubeconfig");
    fs::File::options().write(true).create_new(true).mode(0o600).open(&path)?.write_all(kubeconfig.as_bytes())?;
    let (program, arguments) = command_line.split_first().context("no command is given")?;
    Suite::start(
        Command::new(program)
            .args(arguments)
            .env("KUBECONFIG", path)
            .env(stand_in::VARIABLE, stand_in::install(folder)?),
    )
}

/// What these locks guard stays sound if a holder panics.
fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
