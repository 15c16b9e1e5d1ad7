//! Judges every write that a test suite makes.
//!
//! Each API server gets a [`watcher`]: a webhook, which shows the rules each write as admission sees it, and a
//! [`proxy`], which sees the server's warnings about pruned fields. [`kubeconfig`] and [`envtest`] put the two in
//! place. The [`feed`] takes what both have seen to the server's [`history`].

mod crds;
mod envtest;
mod exchange;
mod feed;
mod folder;
mod history;
mod https;
mod judge;
mod kubeconfig;
mod mutex;
mod pending;
mod processes;
mod protobuf;
mod proxy;
mod pruned;
mod reading;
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
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use futures_util::FutureExt;
use serde_json::json;
use tokio::net::TcpListener;
use tokio::process::Command;
use write_guard_policy::settings::Settings;
use write_guard_value::text::printable;
use write_guard_value::url::without_passwords;

use self::folder::{Contact, RunFolder};
use self::processes::{Interruptions, Suite};
use self::watcher::Session;
use crate::args::RunArgs;
use crate::error::Error;
use crate::exit::ERROR;
use crate::output::Outcome;

/// Whether the suite may bring its own API server, so that it can run without a usable cluster.
fn may_use_envtest(args: &RunArgs) -> bool {
    let names_cluster = args.advertise.is_some() || args.access.kubeconfig.is_some() || args.access.context.is_some();
    let has_assets = [stand_in::ASSETS, stand_in::VARIABLE].iter().any(|name| env::var_os(name).is_some());
    let is_go = args.command.first().is_some_and(|program| Path::new(program).ends_with("go"))
        || env::current_dir().is_ok_and(|here| here.ancestors().any(|folder| folder.join("go.mod").is_file()));
    !names_cluster && (has_assets || is_go)
}

/// Runs the suite. Returns what was found, and the suite's exit status if it failed.
pub fn watch(args: &RunArgs, settings: Settings<'static>) -> (Outcome, Option<u8>) {
    let tally = Arc::new(tally::Tally::default());
    let historian = match feed::Historian::start(settings.clone(), Arc::clone(&tally)) {
        Ok(historian) => historian,
        Err(error) => return (Outcome::failed(Error::general(format!("cannot start a thread: {error}"))), None),
    };
    let session = Session { settings: Arc::new(settings), tally: Arc::clone(&tally), feeds: historian.feeds() };
    // The rules recurse as deep as objects nest.
    let runtime = tokio::runtime::Builder::new_multi_thread().enable_all().thread_stack_size(32 << 20).build();
    let status = runtime.map_err(Into::into).and_then(|runtime| {
        let status = runtime.block_on(watch_suite(args, &session));
        runtime.shutdown_timeout(Duration::from_secs(2));
        status
    });
    let status = status.inspect_err(|error| tally.fail(format!("{error:#}"))).ok();
    if !historian.finish() {
        tally.fail("the rules over the suite's history have failed".into());
    }
    (tally.outcome(), status.filter(|status| *status != 0))
}

async fn watch_suite(args: &RunArgs, session: &Session) -> Result<u8> {
    let mut interruptions = Interruptions::listen()?;
    let stand_ins = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await.context("cannot listen on loopback")?;
    let contact = Contact { address: stand_ins.local_addr()?, key: https::secret()? };
    let folder = RunFolder::new(&contact).context("cannot make a temporary folder")?;
    tokio::spawn(envtest::serve(stand_ins, contact.key, folder.path().into(), session.clone()));

    // A signal is not allowed to interrupt the registration, because that could leave the webhook behind.
    let (cluster, why_no_cluster) = if args.envtest {
        (None, Some(anyhow::anyhow!("--envtest is set")))
    } else {
        match kubeconfig::watch(args, session).await {
            Ok(cluster) => (Some(cluster), None),
            Err(cause) if may_use_envtest(args) => (None, Some(cause)),
            Err(cause) => return Err(cause),
        }
    };
    // If no cluster is watched, the suite gets an empty kubeconfig, so that it cannot write to the one that was
    // refused.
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
            // The clean-up takes time, which no deletion in the suite's history has had.
            cluster.iter().for_each(|cluster| cluster.webhook.watcher.feed.close());
            tokio::join!(unregister(), suite.end());
            status?
        }
        interruption = interruptions.next() => {
            // The webhook is removed at once, because whoever sent the signal may soon follow it with SIGKILL.
            tokio::join!(unregister(), suite.interrupt(interruption, &mut interruptions));
            suite.end().await;
            return Ok(interruption.status);
        }
        () = session.tally.abandoned() => {
            // The servers close their connections first, which frees the file descriptors that the clean-up needs.
            tokio::time::sleep(Duration::from_millis(200)).await;
            tokio::join!(unregister(), suite.end());
            return Ok(ERROR);
        }
    };
    match why_no_cluster {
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
