//! Watches one API server: answers its webhook calls, and hears from the proxy how each write ended.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow, bail};
use http_body_util::BodyExt;
use hyper::body::{Bytes, Incoming};
use hyper::{Request, Response, StatusCode};
use kube::client::Body;
use kube::discovery;
use serde_json::{Value, json};
use tokio::net::TcpListener;
use tokio::runtime::Handle;
use tokio::task::block_in_place;
use write_guard_policy::lookup::{LookupError, Parent, Parts, Surroundings};
use write_guard_policy::settings::Settings;
use write_guard_server::origin::Origin;
use write_guard_server::write::{Operation, Write};
use write_guard_server::{kinds, ownership};
use write_guard_value::json::{Arena, Json};
use write_guard_value::time::Nanos;

use super::crds::{Crds, Revision};
use super::exchange::{Admitted, Sent, Target};
use super::feed::{Feed, Feeds, Item};
use super::history::request_of;
use super::https::{SelfSigned, Server, json_response};
use super::judge::{Admission, Judge, Route};
use super::mutex::locked;
use super::pending::{PendingWrite, PendingWrites};
use super::pruned::StoredWrite;
use super::registration::{Registration, Scope};
use super::tally::Tally;
use crate::args::Host;
use crate::cluster::connect::Api;
use crate::cluster::resource::{Resource, escaped};
use crate::recurring::now;

const REQUEST_TIMEOUT: Duration = Duration::from_secs(15);
/// How long the server may take to begin calling a new webhook.
const FIRST_CALL: Duration = Duration::from_secs(8);

/// What all of a run's servers share.
#[derive(Clone)]
pub struct Session {
    pub settings: Arc<Settings<'static>>,
    pub tally: Arc<Tally>,
    pub feeds: Feeds,
}

/// A [`Watcher`] together with the HTTPS server on which it receives webhook calls.
pub struct Webhook {
    pub watcher: Arc<Watcher>,
    identity: SelfSigned,
    port: u16,
    namespace: String,
    _server: Server,
}

impl Webhook {
    pub async fn start(config: kube::Config, host: Host, session: &Session, is_envtest: bool) -> Result<Self> {
        let namespace = config.default_namespace.clone();
        let api = Api::new(config, REQUEST_TIMEOUT).context("cannot be used")?;
        let (_, supported) = api.release().await.context("cannot be reached")?;
        let listener = TcpListener::bind((host.listen_address(), 0)).await.context("cannot listen for its calls")?;
        let identity = SelfSigned::new(host.name(), "write-guard")?;
        let port = listener.local_addr()?.port();
        let watcher = Arc::new(Watcher {
            judge: Judge::new(&session.settings, supported),
            registration: Registration::new(api.clone(), host)?,
            api,
            crds: Crds::default(),
            pending_writes: PendingWrites::default(),
            tally: Arc::clone(&session.tally),
            feed: session.feeds.open(is_envtest),
            is_probed: AtomicBool::new(false),
            is_called: AtomicBool::new(false),
            is_unregistering: AtomicBool::new(false),
        });
        let answering = Arc::clone(&watcher);
        let answer = move |request| Arc::clone(&answering).answer(request);
        let server = Server::start(listener, identity.server_config()?, Arc::clone(&session.tally), answer);
        Ok(Self { watcher, identity, port, namespace, _server: server })
    }

    /// Registers the webhook, and waits until the server has called it. After an error nothing is left registered.
    pub async fn register(&self) -> Result<()> {
        let registration = &self.watcher.registration;
        let steps = async {
            // The narrow probe comes first. A tunnel can make a remote cluster look local, and such a cluster, which
            // cannot call back, must never get the webhook that matches everything.
            for scope in [Scope::Probe, Scope::Everything] {
                registration.create(scope, self.port, &self.identity).await?;
                self.wait_for_first_call(scope).await?;
            }
            registration.remove(Scope::Probe).await?;
            // Only now is it certain that the address in other runs' webhooks means this machine.
            registration.sweep().await;
            Ok(())
        };
        let registered = steps.await;
        match registered {
            Ok(()) => self.watcher.tally.add_server(),
            // Even a create that has timed out may have been stored.
            Err(_) => drop(tokio::join!(registration.remove(Scope::Probe), self.unregister())),
        }
        registered
    }

    pub async fn unregister(&self) -> Result<()> {
        self.watcher.is_unregistering.store(true, Ordering::Relaxed);
        self.watcher.registration.remove(Scope::Everything).await
    }

    /// Sends probes until the server calls the webhook. Both probes pass admission and store nothing. There are two
    /// because a server may exempt access reviews from webhooks, and the user may lack the permission for the dry run.
    async fn wait_for_first_call(&self, scope: Scope) -> Result<()> {
        let api = &self.watcher.api;
        let deadline = Instant::now() + FIRST_CALL;
        let labels = self.watcher.registration.probe_labels();
        // The server refuses a review with labels, but only after admission.
        let review = json!({"metadata": {"labels": labels}, "spec": {"nonResourceAttributes": {"path": "/version", "verb": "get"}}});
        let config_maps = format!("/api/v1/namespaces/{}/configmaps?dryRun=All", self.namespace);
        let config_map = json!({"metadata": {"generateName": "write-guard-", "labels": labels}});
        while !self.watcher.call_flag(scope).load(Ordering::Relaxed) {
            if Instant::now() > deadline {
                bail!(
                    "it does not call the webhook at {}. If it runs in a container or a virtual machine (kind, minikube), \
                     say how it reaches this machine with --advertise HOST",
                    self.watcher.registration.address(self.port)
                );
            }
            let _ = tokio::join!(
                api.post("/apis/authorization.k8s.io/v1/selfsubjectaccessreviews", &review),
                api.post(&config_maps, &config_map),
                tokio::time::sleep(Duration::from_millis(10)),
            );
        }
        Ok(())
    }
}

impl Drop for Webhook {
    fn drop(&mut self) {
        self.watcher.feed.close();
    }
}

/// Joins what the webhook and the proxy see of one API server's writes, and adds the findings to the tally.
pub struct Watcher {
    api: Api,
    registration: Registration,
    judge: Judge,
    crds: Crds,
    pending_writes: PendingWrites,
    tally: Arc<Tally>,
    pub feed: Feed,
    /// Whether the server has called the webhook of [`Scope::Probe`].
    is_probed: AtomicBool,
    /// Whether the server has called the webhook of [`Scope::Everything`].
    is_called: AtomicBool,
    is_unregistering: AtomicBool,
}

impl Watcher {
    fn call_flag(&self, scope: Scope) -> &AtomicBool {
        if scope == Scope::Probe { &self.is_probed } else { &self.is_called }
    }

    async fn answer(self: Arc<Self>, request: Request<Incoming>) -> Response<Body> {
        let refusal = |status| {
            let mut response = Response::new(Body::empty());
            *response.status_mut() = status;
            response
        };
        let Some(scope) = self.registration.scope_of(request.uri().path()) else {
            return refusal(StatusCode::NOT_FOUND);
        };
        let Ok(body) = request.into_body().collect().await else { return refusal(StatusCode::BAD_REQUEST) };
        match block_in_place(|| self.respond(scope, &body.to_bytes())) {
            Ok(answer) => json_response(&answer),
            Err(error) => {
                self.tally.fail(format!("a write was not judged: {error}"));
                refusal(StatusCode::BAD_REQUEST)
            }
        }
    }

    /// Answers an AdmissionReview, which is always allowed, or another run that asks whether a write is this run's.
    fn respond(&self, scope: Scope, body: &Bytes) -> Result<Value> {
        let arena = Arena::default();
        let message = arena.read(str::from_utf8(body)?).map_err(|_| anyhow!("its AdmissionReview cannot be read"))?;
        if message.get("isYours").is_set() {
            let target = serde_json::from_value(message.get("isYours").to_value())?;
            return Ok((!self.pending_writes.matching(&target).is_empty()).into());
        }
        self.call_flag(scope).store(true, Ordering::Relaxed);
        let request = message.get("request");
        self.admit(&arena, &Write::from_request(request, Origin::TestSuite), body);
        let response = json!({"uid": request.get("uid").text(), "allowed": true});
        Ok(json!({"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "response": response}))
    }

    fn admit<'a>(&self, arena: &'a Arena, write: &Write<'a>, review: &Bytes) {
        // A new object may be a copy, with others' entries in its `managedFields`.
        let manager = ownership::writer(write).filter(|_| write.operation == Operation::Update);
        let target = Target {
            manager: manager.unwrap_or_default().into(),
            group: write.group.into(),
            resource: write.resource.into(),
            subresource: write.subresource.into(),
            namespace: write.namespace.into(),
            name: write.name.into(),
            is_delete: write.operation == Operation::Delete,
        };
        if kinds::is_review_group(write.group) || write.request.get("dryRun") == Json::Bool(true) {
            return;
        }
        if (write.group, write.resource, write.subresource) == ("apiextensions.k8s.io", "customresourcedefinitions", "")
            && let Ok(revision) = serde_json::from_value::<Revision>(revision_of(write.old))
        {
            self.crds.mark_outdated(revision);
        }
        // The server's own writes never pass the proxy, but may well meet one that does, on the same CRD or Namespace.
        let pending_writes =
            if write.user() == "system:apiserver" { Vec::new() } else { self.pending_writes.matching(&target) };
        let route = match pending_writes.as_slice() {
            [] if is_control_plane(write.user()) => Route::ControlPlane,
            [] if Handle::current().block_on(self.registration.belongs_to_other_run(&target)) => return,
            [] => Route::Direct,
            [first, others @ ..] => {
                let manager = &first.sent.target.manager;
                Route::Proxy(others.iter().all(|other| other.sent.target.manager == *manager).then_some(manager))
            }
        };
        let verdict = self.judge.admitted(arena, write, route, self);
        for pending in &pending_writes {
            let (is_ambiguous, reported) = (pending_writes.len() > 1, verdict.rules());
            locked(&pending.admitted).push(Admitted { review: review.clone(), is_ambiguous, reported });
        }
        match pending_writes.as_slice() {
            [] => {
                let (is_by_kubernetes, reported) = (route == Route::ControlPlane, verdict.rules());
                self.feed.send(Item::Direct { review: review.clone(), is_by_kubernetes, time: now(), reported });
                let (verb, url) = request_of(write);
                self.tally.add(verdict.with_request(verb.method(), &url));
            }
            // A request without a name may delete a whole collection, with one webhook call for each object.
            [pending] if !pending.sent.target.name.is_empty() => *locked(&pending.verdict) = Some(verdict),
            [pending, ..] => self.tally.add(verdict.with_request(pending.sent.verb.method(), &pending.sent.url)),
        }
    }

    /// Records that the proxy is about to pass a write on.
    pub fn begin(&self, sent: Sent) -> Arc<PendingWrite> {
        self.pending_writes.begin(sent, Arc::clone(&self.tally), self.feed.clone())
    }

    /// Discards the findings of a write that got a 409. The writer is expected to read again and retry, so nothing was
    /// lost.
    pub fn conflicted(&self, pending: &PendingWrite) {
        if let Some(verdict) = locked(&pending.verdict).as_mut() {
            verdict.findings.clear();
        }
    }

    /// Adds what the server's answer shows about a write that succeeded.
    pub fn stored(&self, pending: &PendingWrite, stored: &StoredWrite) {
        let may_be_pruned = !stored.warnings.is_empty() || stored.hides_pruning;
        let admitted = locked(&pending.admitted).last().map(|call| call.review.clone());
        let target = &pending.sent.target;
        // The server calls no webhook for the admission configuration kinds, or for the deletion of an empty
        // collection.
        let is_due = target.group != "admissionregistration.k8s.io" && !target.is_delete;
        let is_missed = admitted.is_none() && is_due && !self.is_unregistering.load(Ordering::Relaxed);
        let admission = match admitted {
            Some(review) => Admission::Seen(review),
            None if is_missed => Admission::Missed,
            None => Admission::NotDue,
        };
        if may_be_pruned || is_missed {
            let more = block_in_place(|| self.judge.answered(target, admission, stored, self));
            locked(&pending.verdict).get_or_insert_default().merge(more);
        }
    }
}

impl Surroundings for Watcher {
    fn now(&self) -> Option<Nanos> {
        Some(now())
    }

    fn crd(&self, name: &str, _parts: Parts, _changed: &[&str]) -> Result<Option<Vec<u8>>, LookupError> {
        let crd = Handle::current().block_on(self.crds.get(&self.api, name)).map_err(|failure| {
            let remedy = if failure.is(StatusCode::FORBIDDEN) {
                "Let the kubeconfig's user get customresourcedefinitions."
            } else {
                "Run the suite again."
            };
            LookupError::new(format!("its CRD cannot be read: {failure}"), remedy)
        })?;
        Ok(crd.map(Vec::from))
    }

    fn parent(&self, parent: &Parent<'_>) -> Result<Vec<u8>, String> {
        let Parent { group, version, kind, resource, namespace, name } = *parent;
        let requests =
            Resource::new([group, version, kind, resource], discovery::Scope::Namespaced).requests(namespace);
        let stored = Handle::current().block_on(self.api.get(&format!("{}/{}", requests.url_path, escaped(name))));
        stored.map(Vec::from).map_err(|failure| format!("the stored object cannot be read: {failure}"))
    }
}

fn is_control_plane(user: &str) -> bool {
    ["system:apiserver", "system:kube-", "system:node:", "system:serviceaccount:kube-system:"]
        .iter()
        .any(|prefix| user.starts_with(prefix))
}

fn revision_of(crd: Json<'_>) -> Value {
    json!({"uid": crd.at("metadata.uid").to_value(), "generation": crd.at("metadata.generation").to_value()})
}
