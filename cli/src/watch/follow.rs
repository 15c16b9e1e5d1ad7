//! Follows one resource with kube's watcher, and says so whenever it is out of step.

use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use futures_util::StreamExt;
use kube::runtime::watcher::{self, Event, watcher};
use kube::{Api, Client};
use tokio::sync::mpsc::Sender;
use tokio::time::{sleep, timeout};
use write_guard_server::kinds::is_builtin_group;
use write_guard_value::time::Nanos;

use super::stored::Stored;
use crate::cluster::connect::Failure;
use crate::cluster::resource::{Resource, escaped};
use crate::recurring::now;

/// Every resource has one page in memory at the start, and an object may have a mebibyte.
const PAGE_SIZE: u32 = 100;
const FIRST_PAUSE: Duration = Duration::from_millis(100);
const LONGEST_PAUSE: Duration = Duration::from_secs(5);
/// The watcher is silent when it has resumed, so this long without another error is taken for that.
const SILENCE: Duration = Duration::from_secs(1);
/// How many refusals in a row may only mean that the server is still setting up a kind's storage.
const WARM_UP_TRIES: u32 = 6;

/// One version of an object.
pub struct Object {
    pub namespace: String,
    pub name: String,
    /// Its `resourceVersion`, or zero if that is no number.
    pub version: u64,
    pub text: String,
}

pub enum Update {
    ListBegan,
    Listed(Object),
    ListEnded,
    Changed(Object),
    Removed(Object),
    /// The resource is not being followed, for this cause.
    Interrupted(String),
    /// The watch goes on from where it was.
    Resumed,
    /// The user lacks the permission for this verb. It is the last update.
    Forbidden(&'static str),
    /// The resource is no longer served. It is the last update.
    Unserved,
}

pub struct Message {
    pub resource: Arc<Resource>,
    pub time: Nanos,
    pub update: Update,
}

/// Sends the updates of a resource in a namespace, which is empty for all, until nobody receives them.
pub async fn follow(client: Client, resource: Arc<Resource>, namespace: String, sender: Sender<Message>) {
    let last = if resource.full_name() == "secrets" {
        updates::<true>(client, &resource, &namespace, &sender).await
    } else {
        updates::<false>(client, &resource, &namespace, &sender).await
    };
    if let Some(update) = last {
        let _ = sender.send(Message { resource, time: now(), update }).await;
    }
}

/// Returns the last update, which it has not sent.
async fn updates<const METADATA_ONLY: bool>(
    client: Client,
    resource: &Arc<Resource>,
    namespace: &str,
    sender: &Sender<Message>,
) -> Option<Update> {
    let api: Api<Stored<METADATA_ONLY>> = if resource.is_namespaced && !namespace.is_empty() {
        Api::namespaced_with(client, &escaped(namespace), &resource.for_kube())
    } else {
        Api::all_with(client, &resource.for_kube())
    };
    let send = async |update| sender.send(Message { resource: Arc::clone(resource), time: now(), update }).await.ok();
    let start = || watcher(api.clone(), watcher::Config::default().page_size(PAGE_SIZE));
    let mut events = pin!(start());
    let (mut failures, mut is_listing, mut has_listed) = (0, true, false);
    loop {
        let event =
            if failures == 0 || is_listing { Ok(events.next().await) } else { timeout(SILENCE, events.next()).await };
        let Ok(event) = event else {
            failures = 0;
            send(Update::Resumed).await?;
            continue;
        };
        let error = match event? {
            Ok(event) => {
                if matches!(event, Event::Apply(_) | Event::Delete(_)) && std::mem::take(&mut failures) > 0 {
                    send(Update::Resumed).await?;
                }
                is_listing = matches!(event, Event::Init | Event::InitApply(_));
                has_listed |= matches!(event, Event::InitDone);
                send(update_of(event)).await?;
                continue;
            }
            Err(error) => error,
        };
        failures += 1;
        let (code, cause) = explain(error);
        let is_warming_up = failures <= WARM_UP_TRIES && (code == Some(429) || code == Some(404) && !has_listed);
        match code {
            _ if is_warming_up => {}
            Some(403) => return Some(Update::Forbidden(if is_listing { "list" } else { "watch" })),
            Some(404) if !is_builtin_group(&resource.group) => return Some(Update::Unserved),
            _ => send(Update::Interrupted(cause)).await?,
        }
        // The watcher would ask again for a version that the server has lost, as after a restore.
        if matches!(code, Some(410 | 504)) {
            events.set(start());
        }
        sleep(LONGEST_PAUSE.min(FIRST_PAUSE * (1 << (failures - 1).min(8)))).await;
    }
}

fn update_of<const METADATA_ONLY: bool>(event: Event<Stored<METADATA_ONLY>>) -> Update {
    let object = |Stored { metadata, text }| Object {
        namespace: metadata.namespace.unwrap_or_default(),
        name: metadata.name.unwrap_or_default(),
        version: metadata.resource_version.and_then(|version| version.parse().ok()).unwrap_or_default(),
        text,
    };
    match event {
        Event::Init => Update::ListBegan,
        Event::InitApply(stored) => Update::Listed(object(stored)),
        Event::InitDone => Update::ListEnded,
        Event::Apply(stored) => Update::Changed(object(stored)),
        Event::Delete(stored) => Update::Removed(object(stored)),
    }
}

/// Returns the server's status code, if it has answered, and the cause in words.
fn explain(error: watcher::Error) -> (Option<u16>, String) {
    use watcher::Error::{InitialListFailed, NoResourceVersion, WatchError, WatchFailed, WatchStartFailed};
    let status = match error {
        WatchError(status) => status,
        InitialListFailed(error) | WatchStartFailed(error) | WatchFailed(error) => match error {
            kube::Error::Api(status) => status,
            other => return (None, Failure::from(other).to_string()),
        },
        NoResourceVersion => return (None, "the answer has no resourceVersion".into()),
    };
    let cause = match status.code {
        410 => "the server no longer had the version to go on from".into(),
        code => format!("the server answered {code}: {}", write_guard_value::text::shorten(&status.message, 200)),
    };
    (Some(status.code), cause)
}
