//! From a kubeconfig to requests, with errors in plain words.

use std::time::Duration;

use anyhow::{Result, anyhow};
use hyper::body::Bytes;
use hyper::header::{ACCEPT, CONTENT_TYPE, USER_AGENT};
use hyper::{Method, Request, StatusCode, Uri};
use kube::client::AuthError;
use kube::config::{KubeConfigOptions, Kubeconfig, KubeconfigError};
use kube::{Client, Config};
use serde_json::Value;
use write_guard_server::versions::Versions;

use crate::args::Access;

pub const CRDS: &str = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions";

impl Access {
    /// The kubeconfig, with the chosen context as its current one.
    pub fn read(&self) -> Result<Kubeconfig> {
        let mut kubeconfig =
            self.kubeconfig.as_ref().map_or_else(Kubeconfig::read, Kubeconfig::read_from).map_err(unusable)?;
        kubeconfig.current_context = self.context.clone().or(kubeconfig.current_context);
        Ok(kubeconfig)
    }
}

fn unusable(error: KubeconfigError) -> anyhow::Error {
    let cause = match error {
        KubeconfigError::ReadConfig(error, path) => format!("{}: {error}", path.display()),
        // The parser's own message quotes the file, credentials and all.
        KubeconfigError::Parse(error) => match error.location() {
            Some(place) => format!("it is malformed at line {}", place.line()),
            None => "it is malformed".into(),
        },
        KubeconfigError::CurrentContextNotSet => "it has no current context; name one with --context".into(),
        KubeconfigError::LoadContext(name) => format!("it has no context {name:?}"),
        other => other.to_string(),
    };
    anyhow!("cannot use the kubeconfig: {cause}")
}

/// The settings of one context; `None` is the current one.
pub async fn config(kubeconfig: &Kubeconfig, context: Option<&str>) -> Result<Config> {
    let options = KubeConfigOptions { context: context.map(Into::into), ..KubeConfigOptions::default() };
    let mut config = Config::from_custom_kubeconfig(kubeconfig.clone(), &options).await.map_err(unusable)?;
    let names_proxy = |url: &Uri| {
        let clusters = kubeconfig.clusters.iter().filter_map(|named| named.cluster.as_ref());
        clusters.filter_map(|cluster| cluster.proxy_url.as_deref()).any(|named| url == named)
    };
    // As in kubectl, HTTPS_PROXY does not apply to this machine.
    if is_loopback(config.cluster_url.host().unwrap_or_default()) {
        config.proxy_url = config.proxy_url.filter(names_proxy);
    }
    Ok(config)
}

pub fn url_of(config: &Config) -> String {
    config.cluster_url.to_string().trim_end_matches('/').into()
}

/// Whether a URL's host is this machine. k3d writes it as `0.0.0.0`.
pub fn is_loopback(host: &str) -> bool {
    let address = host.trim_matches(['[', ']']).parse::<std::net::IpAddr>();
    host == "localhost" || address.is_ok_and(|address| address.is_loopback() || address.is_unspecified())
}

/// Why a request brought nothing.
#[derive(Debug, thiserror::Error)]
pub enum Failure {
    #[error("{message}")]
    Answer { code: StatusCode, message: String },
    /// A refusal without a `Status`, as gateways send.
    #[error("the answer {0} is not from an API server")]
    Foreign(StatusCode),
    #[error("no answer within {} s", .0.as_secs_f32())]
    Timeout(Duration),
    #[error("{0}")]
    Connection(String),
}

impl Failure {
    /// Whether the API server itself has given this answer.
    pub fn is(&self, wanted: StatusCode) -> bool {
        matches!(self, Self::Answer { code, .. } if *code == wanted)
    }
}

impl From<kube::Error> for Failure {
    fn from(error: kube::Error) -> Self {
        Self::Connection(match error {
            // Their own messages quote the plugin's environment or output, which may be a credential.
            kube::Error::Auth(AuthError::AuthExecRun { out, .. }) => {
                let complaint = String::from_utf8_lossy(&out.stderr);
                format!("the kubeconfig's credential plugin failed ({}) {complaint}", out.status).trim_end().into()
            }
            kube::Error::Auth(AuthError::AuthExecParse(_)) => {
                "the kubeconfig's credential plugin gave no ExecCredential".into()
            }
            kube::Error::Auth(error) => error.to_string(),
            other => anyhow::Error::new(other).root_cause().to_string(),
        })
    }
}

/// A server that speaks JSON.
#[derive(Clone)]
pub struct Api {
    client: Client,
    timeout: Duration,
}

impl Api {
    /// `timeout` holds for each request.
    pub fn new(config: Config, timeout: Duration) -> Result<Self, Failure> {
        Ok(Self { client: Client::try_from(config)?, timeout })
    }

    pub async fn get(&self, path: &str) -> Result<Bytes, Failure> {
        self.send(Method::GET, path, Vec::new()).await
    }

    pub async fn get_value(&self, path: &str) -> Result<Value, Failure> {
        parse(&self.get(path).await?)
    }

    pub async fn post(&self, path: &str, body: &Value) -> Result<Bytes, Failure> {
        self.send(Method::POST, path, body.to_string().into()).await
    }

    pub async fn delete(&self, path: &str) -> Result<Bytes, Failure> {
        self.send(Method::DELETE, path, Vec::new()).await
    }

    /// The server's release, as `1.34`, and the same if it is a supported one.
    pub async fn release(&self) -> Result<(String, Option<Versions>), Failure> {
        let version = self.get_value("/version").await?;
        // Some vendors add a `+`.
        let number = |key: &str| version[key].as_str().unwrap_or_default().trim_end_matches('+').to_owned();
        let release = format!("{}.{}", number("major"), number("minor"));
        if !version["major"].is_string() {
            return Err(unexpected("/version"));
        }
        let supported = Versions::parse(&release);
        Ok((release, supported))
    }

    async fn send(&self, method: Method, path: &str, body: Vec<u8>) -> Result<Bytes, Failure> {
        let request = (Request::builder().method(method).uri(path))
            .header(USER_AGENT, concat!("write-guard/", env!("CARGO_PKG_VERSION")))
            .header(ACCEPT, "application/json")
            .header(CONTENT_TYPE, "application/json")
            .body(body.into())
            .map_err(kube::Error::HttpError)?;
        let exchange = async {
            let response = self.client.send(request).await?;
            Ok::<_, kube::Error>((response.status(), response.into_body().collect_bytes().await?))
        };
        let (code, body) =
            tokio::time::timeout(self.timeout, exchange).await.map_err(|_| Failure::Timeout(self.timeout))??;
        if code.is_success() {
            return Ok(body);
        }
        let status: Value = serde_json::from_slice(&body).unwrap_or_default();
        if status["kind"] != "Status" && code != StatusCode::UNAUTHORIZED {
            return Err(Failure::Foreign(code));
        }
        Err(Failure::Answer { code, message: status["message"].as_str().map_or_else(|| code.to_string(), Into::into) })
    }
}

/// For an answer that succeeded, and is not what was asked for.
pub fn unexpected(path: &str) -> Failure {
    let path = path.split('?').next().unwrap_or(path);
    Failure::Connection(format!("the answer for {path} is not what an API server sends"))
}

pub fn parse<'b, T: serde::Deserialize<'b>>(body: &'b [u8]) -> Result<T, Failure> {
    serde_json::from_slice(body).map_err(|error| {
        Failure::Connection(format!(
            "the answer is not what an API server sends (line {}, column {})",
            error.line(),
            error.column()
        ))
    })
}
