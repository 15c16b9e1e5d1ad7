//! Watches the cluster of the user's kubeconfig, and gives the suite a kubeconfig that leads through the proxy.

use std::collections::HashMap;
use std::net::Ipv4Addr;
use std::sync::Arc;

use anyhow::{Context, Result, bail};
use hyper::Request;
use hyper::body::Incoming;
use hyper::header::AUTHORIZATION;
use jiff::Timestamp;
use kube::config::{AuthInfo, Kubeconfig};
use kube::{Client, Config};
use serde_json::{Value, json};
use tokio::net::TcpListener;
use tokio::sync::Mutex;

use super::https::{self, SelfSigned, Server};
use super::watcher::{Session, Webhook};
use super::{proxy, upstream};
use crate::args::{Host, RunArgs};
use crate::cluster::connect::{self, Failure};

/// A cluster with the webhook registered and the proxy running.
pub struct Watched {
    pub webhook: Webhook,
    /// The kubeconfig to give to the suite. It holds none of the user's credentials.
    pub kubeconfig: Value,
    _proxy: Server,
}

pub async fn watch(args: &RunArgs, session: &Session) -> Result<Watched> {
    let kubeconfig = args.access.read()?;
    let config = connect::config(&kubeconfig, None).await?;
    let url = connect::url_of(&config);
    let is_local = connect::is_loopback(config.cluster_url.host().unwrap_or_default()) && config.proxy_url.is_none();
    if !is_local && args.advertise.is_none() {
        bail!(
            "the API server {url} is not on this machine, and a test must not hook into a real cluster by accident. \
             If it is a test cluster, say how it reaches this machine with --advertise HOST"
        );
    }

    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await.context("cannot listen on loopback")?;
    let identity = SelfSigned::new("localhost", "write-guard")?;
    let cluster = json!({"server": format!("https://{}", listener.local_addr()?), "certificate-authority-data": identity.bundle()});
    let (credentials, for_suite) = Credentials::new(&kubeconfig, &config, cluster).await?;
    let credentials = Arc::new(credentials);
    let tls = identity.server_config()?;

    let host = args.advertise.clone().unwrap_or_else(Host::loopback);
    let webhook =
        Webhook::start(config, host, session, false).await.with_context(|| format!("the API server {url}"))?;
    webhook.register().await.with_context(|| format!("the API server {url}"))?;
    let watcher = Arc::clone(&webhook.watcher);
    let tally = Arc::clone(&session.tally);
    let proxy = Server::start(listener, tls, Arc::clone(&tally), move |mut request| {
        let (credentials, watcher, tally) = (Arc::clone(&credentials), Arc::clone(&watcher), Arc::clone(&tally));
        async move {
            let answer = match credentials.user_for(&mut request).client().await {
                Ok(client) => proxy::forward(&watcher, &client, request).await,
                Err(failure) => Err(failure),
            };
            answer.unwrap_or_else(|failure| proxy::bad_gateway(&failure, Some(&tally)))
        }
    });
    Ok(Watched { webhook, kubeconfig: for_suite, _proxy: proxy })
}

/// Maps each token in the suite's kubeconfig to the user whose real credentials the proxy then sends.
struct Credentials {
    by_authorization: HashMap<Vec<u8>, User>,
    /// Used for any other request, which keeps its own credentials, such as a service account's token.
    anonymous: User,
}

impl Credentials {
    /// Also returns the suite's kubeconfig. It has every context of the watched cluster, under the same names, and no
    /// other.
    async fn new(kubeconfig: &Kubeconfig, current: &Config, cluster: Value) -> Result<(Self, Value)> {
        let all = kubeconfig.contexts.iter().filter_map(|named| Some((&named.name, named.context.as_ref()?)));
        let current_context = all.clone().find(|(name, _)| Some(*name) == kubeconfig.current_context.as_ref());
        let (_, current_context) = current_context.context("the kubeconfig has no current context")?;
        let cluster_name = &current_context.cluster;
        let mut by_authorization = HashMap::new();
        let mut contexts = Vec::new();
        let mut users = HashMap::new();
        for (name, context) in all.filter(|(_, context)| context.cluster == *cluster_name) {
            let user = context.user.as_ref().unwrap_or(name);
            if !users.contains_key(user) {
                let token = https::secret()?;
                let config = connect::config(kubeconfig, Some(name)).await?;
                by_authorization.insert(format!("Bearer {token}").into_bytes(), User::new(config));
                users.insert(user, json!({"name": user, "user": {"token": token}}));
            }
            let mut entry = json!({"name": name, "context": {"cluster": cluster_name, "user": user}});
            if let Some(namespace) = &context.namespace {
                entry["context"]["namespace"] = namespace.as_str().into();
            }
            contexts.push(entry);
        }
        let for_suite = json!({
            "apiVersion": "v1", "kind": "Config", "current-context": kubeconfig.current_context, "contexts": contexts,
            "clusters": [{"name": cluster_name, "cluster": cluster}], "users": users.into_values().collect::<Vec<_>>(),
        });
        let mut anonymous = current.clone();
        anonymous.auth_info = AuthInfo::default();
        Ok((Self { by_authorization, anonymous: User::new(anonymous) }, for_suite))
    }

    /// Finds the user for a request. If the request has one of the suite's tokens, that is removed from it.
    fn user_for(&self, request: &mut Request<Incoming>) -> &User {
        let shown = request.headers().get(AUTHORIZATION);
        let Some(user) = shown.and_then(|shown| self.by_authorization.get(shown.as_bytes())) else {
            return &self.anonymous;
        };
        request.headers_mut().remove(AUTHORIZATION);
        user
    }
}

struct User {
    config: Config,
    /// It is created on first use, because that may run a credential plugin.
    client: Mutex<Option<Client>>,
}

impl User {
    fn new(config: Config) -> Self {
        Self { config, client: Mutex::default() }
    }

    /// Returns the user's client. A client renews a token by itself, but has to be rebuilt when a plugin's certificate
    /// expires.
    async fn client(&self) -> Result<Client, Failure> {
        let mut client = self.client.lock().await;
        let is_fresh = |client: &&Client| client.valid_until().is_none_or(|end| Timestamp::now() < end);
        if let Some(fresh) = client.as_ref().filter(is_fresh) {
            return Ok(fresh.clone());
        }
        Ok(client.insert(tokio::task::block_in_place(|| upstream::client(&self.config))?).clone())
    }
}
