//! Serves ClusterAdmissionPolicies to a cluster as Kubewarden does. They run in policy-server if that is on PATH, and
//! otherwise in the embedded engine.

use std::cell::Cell;
use std::collections::HashMap;
use std::net::SocketAddr;
use std::path::PathBuf;
use std::process::Command;
use std::sync::Arc;

use anyhow::{Result, bail};
use axum::extract::Path;
use axum::routing::post;
use axum::{Json, Router};
use base64::prelude::{BASE64_STANDARD, Engine as _};
use serde_json::{Value, json};
use tokio::net::{TcpListener, TcpStream};
use tokio::runtime::Runtime;
use tokio_rustls::rustls::ServerConfig;
use tokio_rustls::rustls::pki_types::PrivateKeyDer;
use tokio_rustls::{TlsAcceptor, server::TlsStream};

use crate::cluster::{CRDS, Client, Cluster, JSON, Workspace};
use crate::engine::{Engine, Lookups, no_lookups};
use crate::process::{Server, free_port, is_on_path};

/// A server that answers `/validate/<name>` on loopback until it is dropped.
pub struct Webhooks {
    pub port: u16,
    _policy_server: Option<Server>,
    _embedded: Option<Runtime>,
}

/// A module under a name, with the spec of the ClusterAdmissionPolicy that configures it.
pub struct ServedPolicy {
    pub name: String,
    pub module: PathBuf,
    pub spec: Value,
}

impl ServedPolicy {
    /// Pairs a ClusterAdmissionPolicy with the built module.
    pub fn from_manifest(manifest: &Value) -> Self {
        let name = manifest["metadata"]["name"].as_str().unwrap_or_default().into();
        Self { name, module: crate::module(), spec: manifest["spec"].clone() }
    }

    /// Returns the policy as an entry of policy-server's policies.yml.
    fn configuration(&self) -> Value {
        let spec = &self.spec;
        json!({
            "module": format!("file://{}", self.module.display()), "settings": spec["settings"], "policyMode": spec["mode"],
            "allowedToMutate": spec["mutating"], "hostCapabilities": ["kubernetes/*"],
            "contextAwareResources": spec.get("contextAwareResources").unwrap_or(&json!([])),
        })
    }
}

/// Says, once for each test, that the test runs in the embedded engine if policy-server is missing. Otherwise a passing
/// run would look like proof that the policy works in policy-server.
pub fn announce_fallback() {
    // The test runner gives each test a thread of its own, and names it after the test.
    thread_local!(static IS_ANNOUNCED: Cell<bool> = const { Cell::new(false) });
    if is_on_path("policy-server") || IS_ANNOUNCED.replace(true) {
        return;
    }
    let thread = std::thread::current();
    let test = thread.name().unwrap_or("a test");
    crate::say_aloud(&format!("NOTE: policy-server is not on PATH, so {test} uses the embedded engine."));
}

impl Webhooks {
    /// Serves these ClusterAdmissionPolicies with the built module, and registers each with the cluster.
    pub fn for_policies(cluster: &Cluster, manifests: &[Value]) -> Result<Self> {
        let policies: Vec<_> = manifests.iter().map(ServedPolicy::from_manifest).collect();
        let webhooks = if is_on_path("policy-server") {
            Self::policy_server(&cluster.workspace, &policies, Some(cluster.kubeconfig("policy-server")?))?
        } else {
            announce_fallback();
            Self::imitate_policy_server(cluster, &policies)?
        };
        for policy in &policies {
            webhooks.register(cluster, &policy.name, &policy.spec)?;
        }
        Ok(webhooks)
    }

    fn imitate_policy_server(cluster: &Cluster, policies: &[ServedPolicy]) -> Result<Self> {
        let engine = Engine::load(&crate::module())?;
        let mut specs = HashMap::new();
        for policy in policies {
            if let Some(error) = engine.settings_error(&policy.spec["settings"])? {
                bail!("{}: {error}", policy.name);
            }
            specs.insert(policy.name.clone(), policy.spec.clone());
        }
        let client = cluster.admin.as_user("policy-server");
        Self::embedded(&cluster.workspace, move |name, request| admit(&engine, &specs[name], request, &client))
    }

    /// Starts policy-server. It looks up CRDs in the cluster of `kubeconfig`, if there is one.
    pub fn policy_server(
        workspace: &Workspace,
        policies: &[ServedPolicy],
        kubeconfig: Option<PathBuf>,
    ) -> Result<Self> {
        Self::policy_server_logging(workspace, policies, kubeconfig, "--log-fmt=json --log-level=warn")
    }

    /// Starts policy-server with the flags in `logging`. Its log is the file policy-server.log in the workspace.
    pub fn policy_server_logging(
        workspace: &Workspace,
        policies: &[ServedPolicy],
        kubeconfig: Option<PathBuf>,
        logging: &str,
    ) -> Result<Self> {
        let by_name: Value = policies.iter().map(|policy| (policy.name.as_str(), policy.configuration())).collect();
        workspace.write("policies.yml", by_name.to_string())?;
        let (port, probe) = (free_port()?, free_port()?);
        let flags = format!(
            "--addr=127.0.0.1 --port={port} --readiness-probe-port={probe} --cert-file=tls.crt --key-file=tls.key --policies=policies.yml \
             {logging} --ignore-kubernetes-connection-failure"
        );
        let mut command = Command::new("policy-server");
        command.args(flags.split(' ')).arg("--sigstore-trust-config").arg(workspace.trust_root()?);
        // Without these two settings, policy-server could find the user's own cluster.
        command
            .env("KUBECONFIG", kubeconfig.unwrap_or(workspace.path().join("none")))
            .env_remove("KUBERNETES_SERVICE_HOST");
        let mut server = Server::start(&mut command, workspace.path())?;
        server.wait_until(|| workspace.agent.get(format!("https://127.0.0.1:{port}/")).call().is_ok())?;
        Ok(Self { port, _policy_server: Some(server), _embedded: None })
    }

    /// Serves webhooks from this process. `respond` gets a webhook's name and a request, and returns the response.
    pub fn embedded(
        workspace: &Workspace,
        respond: impl Fn(&str, &Value) -> Value + Send + Sync + 'static,
    ) -> Result<Self> {
        let respond = Arc::new(respond);
        let handler = |Path(name): Path<String>, Json(review): Json<Value>| async move {
            let mut response = tokio::task::block_in_place(|| respond(&name, &review["request"]));
            response["uid"] = review["request"]["uid"].clone();
            Json(json!({"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "response": response}))
        };
        let key = PrivateKeyDer::Pkcs8(workspace.certificate.signing_key.serialize_der().into());
        let config = ServerConfig::builder_with_provider(crate::cluster::crypto().into())
            .with_safe_default_protocol_versions()?
            .with_no_client_auth()
            .with_single_cert(vec![workspace.certificate.cert.der().clone()], key)?;
        let runtime = Runtime::new()?;
        let listener = runtime.block_on(TcpListener::bind("127.0.0.1:0"))?;
        let port = listener.local_addr()?.port();
        let router = Router::new().route("/validate/{name}", post(handler));
        runtime.spawn(axum::serve(TlsListener(listener, Arc::new(config).into()), router).into_future());
        Ok(Self { port, _policy_server: None, _embedded: Some(runtime) })
    }

    /// Creates the webhook configuration that Kubewarden's controller would create for a policy with this spec.
    pub fn register(&self, cluster: &Cluster, name: &str, spec: &Value) -> Result<()> {
        let mut webhook = json!({
            "name": format!("clusterwide-{name}.kubewarden.admission"), "admissionReviewVersions": ["v1"], "sideEffects": "None",
            "clientConfig": {
                "url": format!("https://127.0.0.1:{}/validate/{name}", self.port),
                "caBundle": BASE64_STANDARD.encode(cluster.workspace.certificate.cert.pem()),
            },
        });
        for key in
            ["rules", "failurePolicy", "timeoutSeconds", "matchConditions", "namespaceSelector", "objectSelector"]
        {
            webhook[key] = spec[key].clone();
        }
        let phase = if spec["mutating"] == true { "mutating" } else { "validating" };
        let collection = format!("/apis/admissionregistration.k8s.io/v1/{phase}webhookconfigurations");
        cluster.admin.create(&collection, &json!({"metadata": {"name": name}, "webhooks": [webhook]})).map(drop)
    }
}

/// Answers the look-ups that a policy's `contextAwareResources` allow, from a cluster.
pub fn lookups(spec: &Value, client: &Client) -> Lookups {
    let (allowed, client) = (spec["contextAwareResources"].as_array().cloned().unwrap_or_default(), client.clone());
    Arc::new(move |key| {
        let (api_version, kind, path) = match key.rsplitn(4, '/').collect::<Vec<_>>()[..] {
            [name, namespace, kind, api_version] => {
                let root = if api_version.contains('/') { "apis" } else { "api" };
                let plural = kind.to_lowercase() + "s";
                (api_version, kind, format!("/{root}/{api_version}/namespaces/{namespace}/{plural}/{name}"))
            }
            _ => ("apiextensions.k8s.io/v1", "CustomResourceDefinition", format!("{CRDS}/{key}")),
        };
        if !allowed.contains(&json!({"apiVersion": api_version, "kind": kind})) {
            return no_lookups()(key);
        }
        match client.send("GET", &path, JSON, &Value::Null) {
            Ok(reply) if reply.code == 200 => Ok(reply.body),
            Ok(reply) if reply.code == 404 => Err(format!("Cannot find {key}")),
            other => Err(format!("{other:?}")),
        }
    })
}

/// Runs the module on a request, and turns its verdict into an AdmissionResponse as policy-server does.
fn admit(engine: &Engine, spec: &Value, request: &Value, client: &Client) -> Value {
    let verdict = engine.validate(request, &spec["settings"], lookups(spec, client)).map(|answer| answer.response);
    let verdict = verdict.unwrap_or_else(|error| json!({"accepted": false, "code": 500, "message": error.to_string()}));
    let mut response =
        json!({"allowed": true, "warnings": verdict["warnings"], "auditAnnotations": verdict["audit_annotations"]});
    if spec["mode"] != "monitor" {
        response["allowed"] = verdict["accepted"].clone();
        response["status"] = json!({"code": verdict["code"], "message": verdict["message"]});
        if let Some(mutated) = verdict.get("mutated_object") {
            response["patchType"] = "JSONPatch".into();
            response["patch"] =
                BASE64_STANDARD.encode(json_patch::diff(&request["object"], mutated).to_string()).into();
        }
    }
    response
}

struct TlsListener(TcpListener, TlsAcceptor);

impl axum::serve::Listener for TlsListener {
    type Io = TlsStream<TcpStream>;
    type Addr = SocketAddr;

    async fn accept(&mut self) -> (Self::Io, SocketAddr) {
        loop {
            let (stream, peer) = axum::serve::Listener::accept(&mut self.0).await;
            if let Ok(stream) = self.1.accept(stream).await {
                return (stream, peer);
            }
        }
    }

    fn local_addr(&self) -> std::io::Result<SocketAddr> {
        self.0.local_addr()
    }
}
