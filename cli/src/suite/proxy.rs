//! Passes the suite's requests on unchanged, and reads the server's answers to its writes.

use std::sync::Arc;

use http_body_util::BodyExt;
use hyper::body::Incoming;
use hyper::header::{HOST, TRANSFER_ENCODING, USER_AGENT, WARNING};
use hyper::http::request::Parts;
use hyper::upgrade::OnUpgrade;
use hyper::{Request, Response, StatusCode};
use hyper_util::rt::TokioIo;
use kube::Client;
use kube::client::Body;
use serde::Deserialize;
use serde_json::json;

use super::https::json_response;
use super::pending::Target;
use super::pruned::StoredWrite;
use super::tally::Tally;
use super::watcher::Watcher;
use crate::cluster::connect::Failure;

/// Passes a request on to the server. An error means that the proxy itself failed, and is meant for [`bad_gateway`].
pub async fn forward(
    watcher: &Arc<Watcher>,
    upstream: &Client,
    mut request: Request<Incoming>,
) -> Result<Response<Body>, Failure> {
    let client_side = hyper::upgrade::on(&mut request);
    let (mut head, body) = request.into_parts();
    // A client that gives up halfway has sent no request, and reads no answer.
    let Ok(body) = body.collect().await.map(|body| body.to_bytes()) else { return Ok(Response::new(Body::empty())) };
    head.headers.remove(HOST);
    head.headers.remove(TRANSFER_ENCODING);

    let pending = write_target(&head, &body).map(|target| watcher.begin(target));
    let hides_pruning = parameter(&head, "fieldValidation").is_some_and(|value| value == "Ignore");
    let mut response = upstream.send(Request::from_parts(head, body.clone().into())).await?;

    match (response.status(), pending) {
        (StatusCode::SWITCHING_PROTOCOLS, _) => {
            drop(tokio::spawn(splice(client_side, hyper::upgrade::on(&mut response))))
        }
        (StatusCode::CONFLICT, Some(pending)) => watcher.conflicted(&pending),
        (status, Some(pending)) if status.is_success() => {
            let warnings = response.headers().get_all(WARNING).iter();
            let warnings = warnings.map(|warning| String::from_utf8_lossy(warning.as_bytes()).into_owned()).collect();
            watcher.stored(&pending, &StoredWrite { body, warnings, hides_pruning });
        }
        _ => {}
    }
    Ok(response)
}

/// Builds the 502 that tells a client that the proxy has failed. With a `tally` it also records an error for the run,
/// because the suite got an answer that the server did not give, and its write may not have been checked.
pub fn bad_gateway(failure: &Failure, tally: Option<&Tally>) -> Response<Body> {
    let message = format!("write-guard run could not pass a request on to the API server: {failure}");
    tally.inspect(|tally| tally.fail(message.clone()));
    let mut response = json_response(
        &json!({"apiVersion": "v1", "kind": "Status", "status": "Failure", "code": 502, "message": message}),
    );
    *response.status_mut() = StatusCode::BAD_GATEWAY;
    response
}

/// Copies bytes both ways on an upgraded connection, as `exec`, `attach` and `port-forward` need.
async fn splice(client: OnUpgrade, server: OnUpgrade) -> anyhow::Result<()> {
    let (client, server) = tokio::try_join!(client, server)?;
    tokio::io::copy_bidirectional(&mut TokioIo::new(client), &mut TokioIo::new(server)).await?;
    Ok(())
}

/// Returns the target of a request, if it is a write and not a dry run.
fn write_target(head: &Parts, body: &[u8]) -> Option<Target> {
    #[derive(Deserialize)]
    struct Object {
        metadata: Metadata,
    }
    #[derive(Deserialize)]
    struct Metadata {
        name: String,
    }
    let mut target = Target::of_url(&head.method, head.uri.path()).filter(|_| parameter(head, "dryRun").is_none())?;
    if target.name.is_empty()
        && let Ok(object) = serde_json::from_slice::<Object>(body)
    {
        target.name = object.metadata.name;
    }
    Some(Target { manager: manager(head), ..target })
}

/// Derives the field manager as the server does: from the `fieldManager` parameter, or else from the user agent up to
/// its first slash.
fn manager(head: &Parts) -> String {
    parameter(head, "fieldManager").unwrap_or_else(|| {
        let agent =
            head.headers.get(USER_AGENT).map(|agent| String::from_utf8_lossy(agent.as_bytes())).unwrap_or_default();
        let name = agent.split('/').next().filter(|name| !name.is_empty()).unwrap_or("unknown");
        name[..name.floor_char_boundary(128)].into()
    })
}

fn parameter(head: &Parts, name: &str) -> Option<String> {
    let mut parameters = form_urlencoded::parse(head.uri.query()?.as_bytes());
    parameters.find(|(key, value)| key == name && !value.is_empty()).map(|(_, value)| value.into_owned())
}
