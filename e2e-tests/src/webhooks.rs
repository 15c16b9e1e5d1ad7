//! Puts ClusterAdmissionPolicies behind a cluster as Kubewarden does: in policy-server if that is on PATH, and else
//! in the embedded engine.

use std::collections::HashMap;
use std::net::SocketAddr;
use std::process::Command;
use std::sync::Arc;

use anyhow::{Result, bail};
use axum::extract::Path;
use axum::routing::post;
use axum::{Json, Router};
use base64::prelude::{BASE64_STANDARD, Engine as _};
use serde_json::{Map, Value, json};
use tokio::net::{TcpListener, TcpStream};
use tokio::runtime::Runtime;
use tokio_rustls::rustls::ServerConfig;
use tokio_rustls::rustls::pki_types::PrivateKeyDer;
use tokio_rustls::{TlsAcceptor, server::TlsStream};

use crate::cluster::{CRDS, Client, Cluster, JSON, Workspace};
use crate::engine::{Crds, Engine, no_lookups};
use crate::process::{Server, free_port, is_on_path};

/// Answers `/validate/<name>` on loopback until it is dropped.
pub struct Webhooks {
    pub port: u16,
    policy_server: Option<Server>,
    _embedded: Option<Runtime>,
}

fn name(policy: &Value) -> String {
    policy["metadata"]["name"].as_str().unwrap_or_default().into()
}

impl Webhooks {
    /// Serves the policies with the built module, and registers each.
    pub fn for_policies(cluster: &Cluster, policies: &[Value]) -> Result<Self> {
        let webhooks = if is_on_path("policy-server") {
            let modules: Vec<_> =
                policies.iter().map(|policy| (name(policy), crate::module(), policy["spec"].clone())).collect();
            Self::policy_server(&cluster.workspace, &modules, Some(cluster.kubeconfig("policy-server")?))?
        } else {
            let engine = Engine::load(&crate::module())?;
            for policy in policies {
                if let Some(error) = engine.settings_error(&policy["spec"]["settings"])? {
                    bail!("{}: {error}", name(policy));
                }
            }
            let (specs, client): (HashMap<_, _>, _) = (
                policies.iter().map(|policy| (name(policy), policy["spec"].clone())).collect(),
                cluster.admin.as_user("policy-server"),
            );
            Self::embedded(&cluster.workspace, move |name, request| admit(&engine, &specs[name], request, &client))?
        };
        policies.iter().try_for_each(|policy| webhooks.register(cluster, &name(policy), &policy["spec"]))?;
        Ok(webhooks)
    }

    /// Each policy is a name, a module and a ClusterAdmissionPolicy's spec.
    pub fn policy_server(
        workspace: &Workspace,
        policies: &[(String, std::path::PathBuf, Value)],
        kubeconfig: Option<std::path::PathBuf>,
    ) -> Result<Self> {
        Self::policy_server_logging(workspace, policies, kubeconfig, "--log-fmt=json --log-level=warn")
    }

    /// With these flags for its log, which is policy-server.log in the workspace.
    pub fn policy_server_logging(
        workspace: &Workspace,
        policies: &[(String, std::path::PathBuf, Value)],
        kubeconfig: Option<std::path::PathBuf>,
        logging: &str,
    ) -> Result<Self> {
        let entry = |(name, module, spec): &(String, std::path::PathBuf, Value)| {
            let entry = json!({
                "module": format!("file://{}", module.display()), "settings": spec["settings"], "policyMode": spec["mode"],
                "allowedToMutate": spec["mutating"], "hostCapabilities": ["kubernetes/*"],
                "contextAwareResources": spec.get("contextAwareResources").unwrap_or(&json!([])),
            });
            (name.clone(), entry)
        };
        workspace.write("policies.yml", Value::from(policies.iter().map(entry).collect::<Map<_, _>>()).to_string())?;
        let (port, probe) = (free_port()?, free_port()?);
        let flags = format!(
            "--addr=127.0.0.1 --port={port} --readiness-probe-port={probe} --cert-file=tls.crt --key-file=tls.key --policies=policies.yml \
             {logging} --ignore-kubernetes-connection-failure"
        );
        let mut command = Command::new("policy-server");
        command.args(flags.split(' ')).arg("--sigstore-trust-config").arg(workspace.trust_root()?);
        // Never the user's own cluster.
        command
            .env("KUBECONFIG", kubeconfig.unwrap_or(workspace.path().join("none")))
            .env_remove("KUBERNETES_SERVICE_HOST");
        let mut server = Server::start(&mut command, workspace.path())?;
        server.wait_until(|| workspace.agent.get(format!("https://127.0.0.1:{port}/")).call().is_ok())?;
        Ok(Self { port, policy_server: Some(server), _embedded: None })
    }

    /// `respond` gets a webhook's name and a request, and gives the AdmissionResponse.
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
        Ok(Self { port, policy_server: None, _embedded: Some(runtime) })
    }

    /// Makes the webhook configuration that Kubewarden's controller makes of a policy's spec.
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

    /// policy-server's log, if that is the engine.
    pub fn log(&self) -> Option<String> {
        self.policy_server.as_ref().map(Server::log)
    }
}

/// What policy-server makes of the module's response.
fn admit(engine: &Engine, spec: &Value, request: &Value, client: &Client) -> Value {
    let client = client.clone();
    let from_cluster: Crds =
        Arc::new(move |name| match client.send("GET", &format!("{CRDS}/{name}"), JSON, &Value::Null) {
            Ok(reply) if reply.code == 200 => Ok(reply.body),
            Ok(reply) if reply.code == 404 => Err(format!("Cannot find {name}")),
            other => Err(format!("{other:?}")),
        });
    let crds = if spec["contextAwareResources"].is_array() { from_cluster } else { no_lookups() };
    let verdict = engine.validate(request, &spec["settings"], crds).map(|answer| answer.response);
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
