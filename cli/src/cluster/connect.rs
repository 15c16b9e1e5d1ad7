//! Connects to the cluster that a kubeconfig names, and puts the errors into plain words.

use std::time::Duration;

use anyhow::{Result, anyhow};
use http_body_util::BodyExt;
use hyper::body::Bytes;
use hyper::header::{ACCEPT, CONTENT_TYPE, HeaderValue, USER_AGENT};
use hyper::{Method, Request, Response, StatusCode, Uri};
use kube::client::{AuthError, ClientBuilder, DynBody};
use kube::config::{KubeConfigOptions, Kubeconfig, KubeconfigError};
use kube::{Client, Config};
use serde_json::Value;
use tower::BoxError;
use tower::util::AndThenLayer;
use write_guard_server::versions::Versions;

use crate::args::Access;

pub const CRDS: &str = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions";
const AGENT: HeaderValue = HeaderValue::from_static(concat!("write-guard/", env!("CARGO_PKG_VERSION")));

impl Access {
    /// Reads the kubeconfig, and makes the chosen context its current one.
    pub fn read(&self) -> Result<Kubeconfig> {
        let read = match &self.kubeconfig {
            Some(file) => Kubeconfig::read_from(file),
            None => Kubeconfig::read(),
        };
        let mut kubeconfig = read.map_err(unusable)?;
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

/// Returns the settings of a context, or with `None` those of the current one.
pub async fn config(kubeconfig: &Kubeconfig, context: Option<&str>) -> Result<Config> {
    let options = KubeConfigOptions { context: context.map(Into::into), ..KubeConfigOptions::default() };
    let mut config = Config::from_custom_kubeconfig(kubeconfig.clone(), &options).await.map_err(unusable)?;
    let is_in_kubeconfig = |url: &Uri| {
        let clusters = kubeconfig.clusters.iter().filter_map(|named| named.cluster.as_ref());
        clusters.filter_map(|cluster| cluster.proxy_url.as_deref()).any(|named| url == named)
    };
    // As in kubectl, a proxy from HTTPS_PROXY is not used to reach this machine, but one from the kubeconfig is.
    if is_loopback(config.cluster_url.host().unwrap_or_default()) {
        config.proxy_url = config.proxy_url.filter(is_in_kubeconfig);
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

/// Why a request failed.
#[derive(Debug, thiserror::Error)]
pub enum Failure {
    /// The API server has refused the request.
    #[error("{message}")]
    Answer { code: StatusCode, message: String },
    /// The refusal has no `Status` in its body, so it may come from a gateway.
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
        match error {
            kube::Error::Service(error) => match error.downcast::<Self>() {
                Ok(refusal) => *refusal,
                Err(error) => Self::Connection(anyhow::Error::from_boxed(error).root_cause().to_string()),
            },
            kube::Error::SerdeError(error) => malformed(&error),
            kube::Error::FromUtf8(_) => Self::Connection("the answer is not what an API server sends".into()),
            kube::Error::Auth(error) => Self::Connection(without_credentials(error)),
            other => Self::Connection(anyhow::Error::new(other).root_cause().to_string()),
        }
    }
}

impl From<kube::core::request::Error> for Failure {
    fn from(error: kube::core::request::Error) -> Self {
        kube::Error::BuildRequest(error).into()
    }
}

/// kube's own messages about a credential plugin quote its environment or its output, which may hold a credential.
fn without_credentials(error: AuthError) -> String {
    match error {
        AuthError::AuthExecRun { out, .. } => {
            let stderr = String::from_utf8_lossy(&out.stderr);
            format!("the kubeconfig's credential plugin failed ({}) {stderr}", out.status).trim_end().into()
        }
        AuthError::AuthExecParse(_) => "the kubeconfig's credential plugin gave no ExecCredential".into(),
        other => other.to_string(),
    }
}

/// Turns a refusal into a [`Failure`] before kube sees it. kube reports every refusal as a `Status`, so a gateway's 404
/// would look like the server's word that an object is absent.
async fn fail_on_refusal(response: Response<Box<DynBody>>) -> Result<Response<Box<DynBody>>, BoxError> {
    let code = response.status();
    if code.is_success() {
        return Ok(response);
    }
    let body = response.into_body().collect().await?.to_bytes();
    let status: Value = serde_json::from_slice(&body).unwrap_or_default();
    if status["kind"] != "Status" && code != StatusCode::UNAUTHORIZED {
        return Err(Failure::Foreign(code).into());
    }
    let message = status["message"].as_str().map_or_else(|| code.to_string(), Into::into);
    Err(Failure::Answer { code, message }.into())
}

/// A client for kube's watcher. That needs refusals as kube words them, and must choose its own `Accept` header to ask
/// for metadata alone.
pub fn watching_client(mut config: Config) -> Result<Client, Failure> {
    config.headers.push((USER_AGENT, AGENT));
    // A retry in silence would look like a quiet cluster.
    config.default_retry = false;
    Ok(Client::try_from(config)?)
}

/// A client of one API server, with a time limit for each request.
#[derive(Clone)]
pub struct Api {
    client: Client,
    timeout: Duration,
}

impl Api {
    pub fn new(mut config: Config, timeout: Duration) -> Result<Self, Failure> {
        config.headers.push((USER_AGENT, AGENT));
        config.headers.push((ACCEPT, HeaderValue::from_static("application/json")));
        let client = ClientBuilder::try_from(config)?.with_layer(&AndThenLayer::new(fail_on_refusal)).build();
        Ok(Self { client, timeout })
    }

    /// Makes one request with kube's client, within the time limit.
    pub async fn call<T>(&self, request: impl AsyncFnOnce(&Client) -> kube::Result<T>) -> Result<T, Failure> {
        self.within_timeout(request(&self.client)).await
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

    /// Returns the server's release as text, such as `1.34`, and also parsed if it is a supported one.
    pub async fn release(&self) -> Result<(String, Option<Versions>), Failure> {
        let version = self.get_value("/version").await?;
        if !version["major"].is_string() {
            return Err(unexpected("/version"));
        }
        // Some vendors add a `+`.
        let number = |key: &str| version[key].as_str().unwrap_or_default().trim_end_matches('+');
        let release = format!("{}.{}", number("major"), number("minor"));
        let supported = Versions::parse(&release);
        Ok((release, supported))
    }

    async fn send(&self, method: Method, path: &str, body: Vec<u8>) -> Result<Bytes, Failure> {
        let request = Request::builder().method(method).uri(path).header(CONTENT_TYPE, "application/json");
        let request = request.body(body).map_err(kube::Error::HttpError)?;
        let text = self.within_timeout(self.client.request_text(request)).await?;
        Ok(text.into())
    }

    async fn within_timeout<T>(&self, request: impl Future<Output = kube::Result<T>>) -> Result<T, Failure> {
        match tokio::time::timeout(self.timeout, request).await {
            Ok(answer) => Ok(answer?),
            Err(_) => Err(Failure::Timeout(self.timeout)),
        }
    }
}

/// The failure for an answer that reports success, but is not what was asked for.
pub fn unexpected(path: &str) -> Failure {
    Failure::Connection(format!("the answer for {path} is not what an API server sends"))
}

pub fn parse<'b, T: serde::Deserialize<'b>>(body: &'b [u8]) -> Result<T, Failure> {
    serde_json::from_slice(body).map_err(|error| malformed(&error))
}

/// Gives only the place of the mistake, since the parser's own message may quote a private value.
fn malformed(error: &serde_json::Error) -> Failure {
    let (line, column) = (error.line(), error.column());
    Failure::Connection(format!("the answer is not what an API server sends (line {line}, column {column})"))
}
