//! Starts a real etcd and kube-apiserver on loopback, with RBAC, and sends requests to them.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Result, ensure};
use base64::prelude::{BASE64_STANDARD, Engine as _};
use serde_json::{Value, json};
use tempfile::{NamedTempFile, TempDir};
use ureq::tls::{Certificate, RootCerts, TlsConfig};

use crate::process::{Server, free_port, output_of, wait_until};

pub const JSON: &str = "application/json";
pub const MERGE: &str = "application/merge-patch+json";
pub const APPLY: &str = "application/apply-patch+yaml";
pub const CRDS: &str = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions";

/// The server's token file. Each line gives a token, its user, the user's id and the user's groups.
const USERS: &str = "admin,admin,1,system:masters\nnode-agent,node-agent,2,system:masters\n\
    policy-server,system:serviceaccount:kubewarden:policy-server,3,system:serviceaccounts\n\
    dana,dana,4,system:masters\ndev,dev,5,\"system:masters,ops\"\n";

/// Returns the TLS provider that is built on ring. rustls prefers another for its post-quantum algorithms, but loopback
/// does not need them, and that provider takes minutes to compile.
#[allow(deprecated)]
pub fn crypto() -> tokio_rustls::rustls::crypto::CryptoProvider {
    tokio_rustls::rustls::crypto::ring::default_provider()
}

/// A temporary folder for a test's servers, with the certificate for 127.0.0.1 that all of them present.
pub struct Workspace {
    folder: TempDir,
    pub agent: ureq::Agent,
    pub certificate: rcgen::CertifiedKey<rcgen::KeyPair>,
}

impl Workspace {
    pub fn new() -> Result<Self> {
        let _ = crypto().install_default();
        let folder = TempDir::new()?;
        let certificate = rcgen::generate_simple_self_signed(["127.0.0.1".to_owned()])?;
        std::fs::write(folder.path().join("tls.crt"), certificate.cert.pem())?;
        std::fs::write(folder.path().join("tls.key"), certificate.signing_key.serialize_pem())?;
        Ok(Self { folder, agent: agent(Certificate::from_der(certificate.cert.der()).to_owned()), certificate })
    }

    pub fn path(&self) -> &Path {
        self.folder.path()
    }

    /// Writes a stand-in for Sigstore's trust root, so that kwctl and policy-server do not download the real one.
    pub fn trust_root(&self) -> Result<PathBuf> {
        let since = json!({"start": "2020-01-01T00:00:00Z"});
        let key = BASE64_STANDARD.encode(rcgen::PublicKeyData::subject_public_key_info(&self.certificate.signing_key));
        let log = json!([{"logId": {"keyId": "AA=="}, "publicKey": {"rawBytes": key, "validFor": since}}]);
        let chain = json!({"certificates": [{"rawBytes": BASE64_STANDARD.encode(self.certificate.cert.der())}]});
        let root =
            json!({"certificateAuthorities": [{"certChain": chain, "validFor": since}], "tlogs": log, "ctlogs": log});
        self.write("trust.json", json!({"trustedRoot": root}).to_string())
    }

    /// Writes a file in one step, because a test that shares the workspace may be reading it.
    pub fn write(&self, name: &str, text: impl AsRef<[u8]>) -> Result<PathBuf> {
        let path = self.path().join(name);
        let draft = NamedTempFile::new_in(self.path())?;
        std::fs::write(&draft, text)?;
        draft.persist(&path)?;
        Ok(path)
    }
}

/// The API server's answer to a request.
#[derive(Debug)]
pub struct Reply {
    pub code: u16,
    pub body: Value,
    pub warnings: Vec<String>,
}

/// Sends requests to an API server as one user.
#[derive(Clone)]
pub struct Client {
    agent: ureq::Agent,
    url: String,
    token: String,
    /// The server also takes this as the name of the field manager.
    user_agent: String,
    accept: &'static str,
}

fn agent(certificate: Certificate<'static>) -> ureq::Agent {
    let tls = TlsConfig::builder().root_certs(RootCerts::new_with_certs(&[certificate])).build();
    ureq::Agent::config_builder().tls_config(tls).http_status_as_error(false).proxy(None).build().into()
}

impl Client {
    /// Connects to the first cluster of a kubeconfig as its first user. The file must hold the certificate and the
    /// token.
    pub fn from_kubeconfig(path: &Path) -> Result<Self> {
        let config = crate::read_value(path)?;
        let text = |pointer| config.pointer(pointer).and_then(Value::as_str).unwrap_or_default().to_owned();
        let certificate = BASE64_STANDARD.decode(text("/clusters/0/cluster/certificate-authority-data"))?;
        let url = text("/clusters/0/cluster/server");
        let token = text("/users/0/user/token");
        Ok(Self {
            agent: agent(Certificate::from_pem(&certificate)?),
            url,
            token,
            user_agent: "suite".into(),
            accept: JSON,
        })
    }

    pub fn send(&self, method: &str, path: &str, content_type: &str, body: &Value) -> Result<Reply> {
        let request = ureq::http::Request::builder().method(method).uri(format!("{}{path}", self.url));
        let mut request = request.header("User-Agent", &self.user_agent).header("Accept", self.accept);
        if !self.token.is_empty() {
            request = request.header("Authorization", format!("Bearer {}", self.token));
        }
        let body = if body.is_null() { String::new() } else { body.to_string() };
        let mut response = self.agent.run(request.header("Content-Type", content_type).body(body)?)?;
        let warnings = response
            .headers()
            .get_all("Warning")
            .iter()
            .map(|line| String::from_utf8_lossy(line.as_bytes()).replace("\\\"", "\""))
            .collect();
        let body = serde_json::from_slice(&response.body_mut().read_to_vec()?).unwrap_or_default();
        Ok(Reply { code: response.status().as_u16(), body, warnings })
    }

    /// Sends a request that must succeed, and returns the body of the reply.
    pub fn must(&self, method: &str, path: &str, content_type: &str, body: &Value) -> Result<Value> {
        let reply = self.send(method, path, content_type, body)?;
        ensure!(reply.code < 300, "{method} {path}: {reply:?}");
        Ok(reply.body)
    }

    pub fn get(&self, path: &str) -> Result<Value> {
        self.must("GET", path, JSON, &Value::Null)
    }

    pub fn create(&self, collection: &str, object: &Value) -> Result<Value> {
        self.must("POST", collection, JSON, object)
    }

    /// Returns a client that has this token, and uses it as its user agent too. With an empty token it is anonymous.
    pub fn as_user(&self, token: &str) -> Self {
        Self { token: token.into(), ..self.with_user_agent(token) }
    }

    /// Returns a client that asks for protobuf, as Go's clients do for built-in kinds. Its replies have no body.
    pub fn with_protobuf(&self) -> Self {
        Self { accept: "application/vnd.kubernetes.protobuf", ..self.clone() }
    }

    pub fn with_user_agent(&self, user_agent: &str) -> Self {
        Self { user_agent: user_agent.into(), ..self.clone() }
    }
}

/// A control plane without controllers or nodes. It stops when this value is dropped.
pub struct Cluster {
    api: Option<Server>,
    api_command: Command,
    _etcd: Server,
    pub admin: Client,
    pub workspace: Workspace,
}

impl Cluster {
    pub fn start() -> Result<Self> {
        Self::start_with(&[])
    }

    /// Starts a control plane whose kube-apiserver has these extra flags.
    pub fn start_with(flags: &[&str]) -> Result<Self> {
        let workspace = Workspace::new()?;
        workspace.write("tokens.csv", USERS)?;
        let port = free_port()?;
        let clients = format!("http://127.0.0.1:{}", free_port()?);
        let peers = format!("http://127.0.0.1:{}", free_port()?);
        // The data is thrown away, so etcd need not wait for the disk.
        let etcd_flags = format!(
            "--data-dir=etcd --listen-client-urls={clients} --advertise-client-urls={clients} --listen-peer-urls={peers} \
             --initial-advertise-peer-urls={peers} --initial-cluster=default={peers} --unsafe-no-fsync"
        );
        let api_flags = format!(
            "--etcd-servers={clients} --bind-address=127.0.0.1 --advertise-address=127.0.0.1 --secure-port={port} \
             --endpoint-reconciler-type=none --tls-cert-file=tls.crt --tls-private-key-file=tls.key --token-auth-file=tokens.csv \
             --authorization-mode=RBAC --service-account-key-file=tls.crt --service-account-signing-key-file=tls.key \
             --service-account-issuer=https://127.0.0.1 --service-cluster-ip-range=10.96.0.0/16 --disable-admission-plugins=ServiceAccount"
        );
        let etcd = Server::start(Command::new("etcd").args(etcd_flags.split(' ')), workspace.path())?;
        let mut api_command = Command::new("kube-apiserver");
        api_command.args(api_flags.split(' ')).args(flags);
        let url = format!("https://127.0.0.1:{port}");
        let admin = Client {
            agent: workspace.agent.clone(),
            url,
            token: "admin".into(),
            user_agent: "admin".into(),
            accept: JSON,
        };
        let mut cluster = Self { api: None, api_command, _etcd: etcd, admin, workspace };
        cluster.start_api()?;
        Ok(cluster)
    }

    /// Starts kube-apiserver, or starts it again on the same port and data.
    pub fn start_api(&mut self) -> Result<()> {
        let api = self.api.insert(Server::start(&mut self.api_command, self.workspace.path())?);
        api.wait_until(|| self.admin.get("/readyz").and(self.admin.get("/api/v1/namespaces/default")).is_ok())
    }

    /// Kills kube-apiserver, and leaves etcd running.
    pub fn stop_api(&mut self) {
        self.api = None;
    }

    /// Starts kube-controller-manager with the controllers in a comma-separated list. It listens on no port.
    pub fn start_controllers(&self, names: &str) -> Result<Server> {
        let mut command = Command::new("kube-controller-manager");
        command.args(["--secure-port=0", "--leader-elect=false", "--controllers", names]);
        Server::start(command.arg("--kubeconfig").arg(self.kubeconfig("admin")?), self.workspace.path())
    }

    /// Writes a kubeconfig for the user who has this token, and returns its path.
    pub fn kubeconfig(&self, token: &str) -> Result<PathBuf> {
        let config = json!({
            "apiVersion": "v1", "kind": "Config", "current-context": "test",
            "clusters": [{"name": "test", "cluster": {"server": self.admin.url, "certificate-authority": self.workspace.path().join("tls.crt")}}],
            "users": [{"name": "test", "user": {"token": token}}],
            "contexts": [{"name": "test", "context": {"cluster": "test", "user": "test"}}],
        });
        self.workspace.write(&format!("{token}.kubeconfig"), config.to_string())
    }

    /// Prepares a call of kubectl as the administrator.
    pub fn kubectl(&self) -> Result<Command> {
        let mut command = Command::new("kubectl");
        command.env("KUBECONFIG", self.kubeconfig("admin")?).env("KUBECACHEDIR", self.workspace.path().join("cache"));
        Ok(command)
    }

    /// Applies objects with kubectl, as the administrator.
    pub fn apply(&self, objects: &[Value]) -> Result<String> {
        let list = NamedTempFile::new_in(self.workspace.path())?;
        std::fs::write(&list, json!({"apiVersion": "v1", "kind": "List", "items": objects}).to_string())?;
        output_of(self.kubectl()?.args(["apply", "-f"]).arg(list.path()))
    }

    pub fn create_namespace(&self, name: &str) -> Result<()> {
        self.admin.create("/api/v1/namespaces", &json!({"metadata": {"name": name}}))?;
        Ok(())
    }

    /// Creates a CRD, and waits until it is served.
    pub fn install_crd(&self, crd: &Value) -> Result<()> {
        self.admin.create(CRDS, crd)?;
        let [group, version, plural] = ["/spec/group", "/spec/versions/0/name", "/spec/names/plural"]
            .map(|at| crd.pointer(at).and_then(Value::as_str).unwrap_or_default());
        wait_until(|| self.admin.get(&format!("/apis/{group}/{version}/{plural}")).is_ok())
    }
}
