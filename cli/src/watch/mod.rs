//! Judges the history of a live cluster. It only lists and watches.

mod follow;
mod gaps;
mod selection;
mod session;
mod stored;

use std::io::Write as _;
use std::pin::pin;
use std::time::Duration;

use anyhow::{Context, Result};
use futures_util::{StreamExt, stream};
use tokio::sync::mpsc::channel;
use tokio::time::{Instant, MissedTickBehavior, interval, sleep};
use write_guard_policy::settings::Settings;
use write_guard_value::text::printable;
use write_guard_value::url::without_passwords;

use self::session::Session;
use crate::args::WatchArgs;
use crate::cluster::connect::{self, Api, Failure};
use crate::cluster::watchable;
use crate::output::{Outcome, count};
use crate::recurring::now;

const TIMEOUT: Duration = Duration::from_secs(10);
const TICK: Duration = Duration::from_millis(100);
/// A connection that has gone dead is as silent as a quiet cluster, so the server is asked for its version this often.
const PROBE: Duration = Duration::from_secs(5);
/// Discovery finds the kinds that no CRD announces, and all new kinds if the user may not watch CRDs.
const DISCOVERY: Duration = Duration::from_secs(30);
const THE_CLUSTER: &str = "the cluster";

/// Watches until the time is up or a signal comes.
pub fn cluster(args: &WatchArgs, settings: &Settings<'static>) -> Result<Outcome> {
    // The connections have a thread to themselves, so that judging does not blur the times at which changes arrive.
    let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build()?;
    let outcome = runtime.block_on(watch(args, settings));
    runtime.shutdown_background();
    outcome
}

async fn watch(args: &WatchArgs, settings: &Settings<'static>) -> Result<Outcome> {
    let config = connect::config(&args.access.read()?, None).await?;
    let url = connect::url_of(&config);
    let connect = async {
        let api = Api::new(config.clone(), TIMEOUT)?;
        api.release().await?;
        Ok::<_, Failure>((watchable(&api).await?, connect::watching_client(config)?, api))
    };
    let ((served, undiscovered), client, api) =
        connect.await.with_context(|| format!("cannot read the cluster {url}"))?;
    selection::check_kinds(args, &served)?;
    if let Some(namespace) = &args.namespace {
        selection::check_namespace(&api, namespace).await?;
    }
    let mut signal = pin!(signal()?);
    let (sender, mut messages) = channel(64);
    let mut session = Session::new(args, settings, client, sender);
    served.into_iter().for_each(|resource| session.add(resource));
    // A group that does not answer cannot hold the kinds that were named, since all of those were found.
    session.gaps.undiscovered = if args.kinds.is_empty() { undiscovered } else { Vec::new() };

    let every = |pause| stream::repeat(()).then(move |()| sleep(pause));
    let mut probes = pin!(every(PROBE).then(|()| api.release()));
    let mut discoveries = pin!(every(DISCOVERY).then(|()| watchable(&api)));
    let mut ticks = interval(TICK);
    ticks.set_missed_tick_behavior(MissedTickBehavior::Delay);
    let (began, mut in_step_since) = (Instant::now(), None);
    loop {
        tokio::select! {
            Some(message) = messages.recv() => session.receive(message),
            Some(probe) = probes.next() => note_probe(&mut session, probe.err()),
            Some(found) = discoveries.next() => found.into_iter().flat_map(|(served, _)| served).for_each(|resource| session.add(resource)),
            () = &mut signal => break,
            _ = ticks.tick() => {
                if in_step_since.is_none() && session.is_in_step() {
                    in_step_since = Some(Instant::now());
                    greet(args, &session, &url);
                }
                session.advance();
                // A list that never ends must not keep the command from ending.
                let since = in_step_since.unwrap_or(began + 6 * TIMEOUT);
                if args.duration.is_some_and(|duration| since.elapsed() >= duration) {
                    break;
                }
            }
        }
    }
    note_probe(&mut session, api.release().await.err());
    for _ in 0..messages.len() {
        messages.try_recv().into_iter().for_each(|message| session.receive(message));
    }
    Ok(session.finish(settings))
}

fn note_probe(session: &mut Session<'_>, failure: Option<Failure>) {
    match failure {
        Some(failure) => session.gaps.open(THE_CLUSTER.into(), failure.to_string(), now()),
        None => session.gaps.close(THE_CLUSTER.into(), 0, now()),
    }
}

fn greet(args: &WatchArgs, session: &Session<'_>, url: &str) {
    let (objects, kinds) = (count(session.objects, "object"), count(session.kinds(), "kind"));
    let namespace = args.namespace.as_ref().map(|name| format!("the namespace {name} of ")).unwrap_or_default();
    let end = if args.duration.is_some() { "" } else { " Ctrl-C ends it with a report." };
    let line = without_passwords(format!("Watching {objects} of {kinds} in {namespace}{url}.{end}"));
    let _ = writeln!(std::io::stderr(), "{}", printable(&line));
}

/// Begins to listen for the signals that end a watch.
#[cfg(unix)]
fn signal() -> Result<impl Future<Output = ()>> {
    use tokio::signal::unix::{SignalKind, signal};
    let [interrupt, terminate, hangup] =
        [SignalKind::interrupt(), SignalKind::terminate(), SignalKind::hangup()].map(signal);
    let (mut interrupt, mut terminate, mut hangup) = (interrupt?, terminate?, hangup?);
    Ok(async move {
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
            _ = hangup.recv() => {}
        }
    })
}

#[cfg(not(unix))]
fn signal() -> Result<impl Future<Output = ()>> {
    Ok(async { drop(tokio::signal::ctrl_c().await) })
}
