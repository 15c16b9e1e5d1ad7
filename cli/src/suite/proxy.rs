//! Passes the suite's requests on unchanged, and reads the server's answers to its writes.

use std::sync::Arc;
use std::time::Duration;

use http_body_util::BodyExt;
use http_body_util::combinators::UnsyncBoxBody;
use hyper::body::{Bytes, Incoming};
use hyper::header::{CONTENT_ENCODING, HOST, TRANSFER_ENCODING, USER_AGENT, WARNING};
use hyper::http::request::Parts;
use hyper::upgrade::OnUpgrade;
use hyper::{Method, Request, Response, StatusCode};
use hyper_util::rt::TokioIo;
use kube::Client;
use kube::client::Body;
use serde::Deserialize;
use serde_json::json;
use write_guard_history::Writer;

use super::exchange::{Answer, Sent, Target, verb_of};
use super::feed::Feed;
use super::https::json_response;
use super::mutex::locked;
use super::pending::PendingWrite;
use super::pruned::StoredWrite;
use super::reading::Reading;
use super::tally::Tally;
use super::watcher::Watcher;
use crate::cluster::connect::Failure;
use crate::recurring::now;

pub type Reply = Response<UnsyncBoxBody<Bytes, kube::Error>>;

/// Passes a request on to the server. An error means that the proxy itself failed, and is meant for [`bad_gateway`].
pub async fn forward(
    watcher: &Arc<Watcher>,
    upstream: &Client,
    mut request: Request<Incoming>,
) -> Result<Reply, Failure> {
    let client_side = hyper::upgrade::on(&mut request);
    let (mut head, body) = request.into_parts();
    // A client that gives up halfway has sent no request, and reads no answer.
    let Ok(body) = body.collect().await.map(|body| body.to_bytes()) else {
        return Ok(reply(Response::new(Body::empty())));
    };
    head.headers.remove(HOST);
    head.headers.remove(TRANSFER_ENCODING);

    let pending = write_in(&head, &body).map(|sent| watcher.begin(sent));
    let reading = read_in(&head, &watcher.feed);
    let hides_pruning = parameter(&head, "fieldValidation").is_some_and(|value| value == "Ignore");
    let mut unanswered = Unanswered(pending.clone());
    let response = upstream.send(Request::from_parts(head, body.into())).await;
    unanswered.0 = None;
    let mut response = response?;

    if response.status() == StatusCode::SWITCHING_PROTOCOLS {
        tokio::spawn(splice(client_side, hyper::upgrade::on(&mut response)));
    } else if let Some(pending) = pending {
        response = answered(watcher, &pending, response, hides_pruning).await?;
    } else if let Some(watch) = reading.and_then(|reading| reading.answered(response.status())) {
        // The body holds on to the watch, and so drops it when either side hangs up.
        let hold = move |frame| {
            let _ = &watch;
            frame
        };
        return Ok(response.map(|body| body.map_frame(hold).boxed_unsync()));
    }
    Ok(reply(response))
}

/// Keeps a write pending for a moment after its client has hung up, as a stopping controller does. The server may still
/// call the webhook, and the write would then seem to have gone past the proxy.
struct Unanswered(Option<Arc<PendingWrite>>);

impl Drop for Unanswered {
    fn drop(&mut self) {
        if let Some(pending) = self.0.take() {
            tokio::spawn(async move {
                tokio::time::sleep(Duration::from_millis(500)).await;
                drop(pending);
            });
        }
    }
}

fn reply(response: Response<Body>) -> Reply {
    response.map(BodyExt::boxed_unsync)
}

/// Reads the answer to a write, and returns it unchanged.
async fn answered(
    watcher: &Watcher,
    pending: &PendingWrite,
    response: Response<Body>,
    hides_pruning: bool,
) -> Result<Response<Body>, Failure> {
    let (head, body) = response.into_parts();
    let body = body.collect_bytes().await?;
    if head.status == StatusCode::CONFLICT {
        watcher.conflicted(pending);
    } else if head.status.is_success() {
        let warnings = head.headers.get_all(WARNING).iter();
        let warnings = warnings.map(|warning| String::from_utf8_lossy(warning.as_bytes()).into_owned()).collect();
        watcher.stored(pending, &StoredWrite { body: pending.sent.body.clone(), warnings, hides_pruning });
    }
    let is_compressed = head.headers.contains_key(CONTENT_ENCODING);
    *locked(&pending.answer) =
        Some(Answer { code: head.status.as_u16(), body: body.clone(), is_compressed, ended: now() });
    Ok(Response::from_parts(head, body.into()))
}

/// Builds the 502 that tells a client that the proxy has failed. With a `tally` it also records an error for the run,
/// because the suite got an answer that the server did not give, and its write may not have been checked.
pub fn bad_gateway(failure: &Failure, tally: Option<&Tally>) -> Reply {
    let message = format!("write-guard run could not pass a request on to the API server: {failure}");
    tally.inspect(|tally| tally.fail(message.clone()));
    let mut response = json_response(
        &json!({"apiVersion": "v1", "kind": "Status", "status": "Failure", "code": 502, "message": message}),
    );
    *response.status_mut() = StatusCode::BAD_GATEWAY;
    reply(response)
}

/// Copies bytes both ways on an upgraded connection, as `exec`, `attach` and `port-forward` need.
async fn splice(client: OnUpgrade, server: OnUpgrade) -> anyhow::Result<()> {
    let (client, server) = tokio::try_join!(client, server)?;
    tokio::io::copy_bidirectional(&mut TokioIo::new(client), &mut TokioIo::new(server)).await?;
    Ok(())
}

/// Describes a request, if it is a write and not a dry run.
fn write_in(head: &Parts, body: &Bytes) -> Option<Sent> {
    #[derive(Deserialize)]
    struct Object {
        metadata: Metadata,
    }
    #[derive(Deserialize)]
    struct Metadata {
        name: String,
    }
    let verb = verb_of(&head.method)?;
    let mut target = Target::of_url(&head.method, head.uri.path()).filter(|_| parameter(head, "dryRun").is_none())?;
    if target.name.is_empty()
        && let Ok(object) = serde_json::from_slice::<Object>(body)
    {
        target.name = object.metadata.name;
    }
    let writer = writer(head);
    target.manager.clone_from(&writer.manager);
    Some(Sent { target, verb, url: head.uri.path().into(), writer, body: body.clone(), began: now() })
}

/// Describes a request, if it is a get, a list or a watch.
fn read_in(head: &Parts, feed: &Feed) -> Option<Reading> {
    let target = Target::of_url(&head.method, head.uri.path()).filter(|_| head.method == Method::GET)?;
    let is_watch = parameter(head, "watch").is_some_and(|value| value != "0" && !value.eq_ignore_ascii_case("false"));
    Some(Reading { target, reader: writer(head), is_watch, feed: feed.clone() })
}

fn writer(head: &Parts) -> Writer {
    let agent = head.headers.get(USER_AGENT).map(|agent| String::from_utf8_lossy(agent.as_bytes())).unwrap_or_default();
    Writer::new(parameter(head, "fieldManager").as_deref(), &agent, "", Vec::new())
}

fn parameter(head: &Parts, name: &str) -> Option<String> {
    let mut parameters = form_urlencoded::parse(head.uri.query()?.as_bytes());
    parameters.find(|(key, value)| key == name && !value.is_empty()).map(|(_, value)| value.into_owned())
}
