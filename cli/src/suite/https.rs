//! The HTTPS server that the webhook and the proxies are built on.

use std::convert::Infallible;
use std::io::ErrorKind;
use std::net::SocketAddr;
use std::sync::Arc;

use anyhow::Result;
use base64::prelude::{BASE64_STANDARD, BASE64_URL_SAFE_NO_PAD, Engine as _};
use hyper::body::{Bytes, Incoming};
use hyper::header::{CONTENT_TYPE, HeaderValue};
use hyper::server::conn::http1;
use hyper::{Request, Response};
use hyper_util::rt::TokioIo;
use kube::client::Body;
use serde_json::Value;
use tokio::net::{TcpListener, TcpStream};
use tokio::task::JoinSet;
use tokio_rustls::TlsAcceptor;
use tokio_rustls::rustls::pki_types::pem::PemObject;
use tokio_rustls::rustls::pki_types::{CertificateDer, PrivateKeyDer};
use tokio_rustls::rustls::server::WebPkiClientVerifier;
use tokio_rustls::rustls::{RootCertStore, ServerConfig};

use super::tally::Tally;

/// The server sends up to 4,096 characters of warnings, each in a header of its own.
pub const MOST_HEADERS: usize = 4_500;

/// A self-signed certificate that lasts for one run.
pub struct SelfSigned(rcgen::CertifiedKey<rcgen::KeyPair>);

impl SelfSigned {
    /// Makes a certificate that is valid for 127.0.0.1 and for `host`.
    pub fn new(host: &str, common_name: &str) -> Result<Self> {
        let mut params = rcgen::CertificateParams::new(["127.0.0.1".to_owned(), host.to_owned()])?;
        params.distinguished_name.push(rcgen::DnType::CommonName, common_name);
        let signing_key = rcgen::KeyPair::generate()?;
        Ok(Self(rcgen::CertifiedKey { cert: params.self_signed(&signing_key)?, signing_key }))
    }

    pub fn certificate(&self) -> String {
        self.0.cert.pem()
    }

    pub fn key(&self) -> String {
        self.0.signing_key.serialize_pem()
    }

    /// The certificate as `caBundle` and kubeconfigs hold it.
    pub fn bundle(&self) -> String {
        BASE64_STANDARD.encode(self.certificate())
    }

    pub fn server_config(&self) -> Result<ServerConfig> {
        let key = PrivateKeyDer::Pkcs8(self.0.signing_key.serialize_der().into());
        server_config(vec![self.0.cert.der().clone()], key, None)
    }
}

/// Builds a server's TLS settings. With `client_authorities`, a client may present a certificate that one of them
/// signed.
pub fn server_config(
    chain: Vec<CertificateDer<'static>>,
    key: PrivateKeyDer<'static>,
    client_authorities: Option<Vec<CertificateDer<'static>>>,
) -> Result<ServerConfig> {
    // It lacks post-quantum algorithms, but the other provider takes minutes to compile.
    #[allow(deprecated)]
    let provider = Arc::new(tokio_rustls::rustls::crypto::ring::default_provider());
    let verifier = match client_authorities {
        Some(authorities) => {
            let mut roots = RootCertStore::empty();
            roots.add_parsable_certificates(authorities);
            WebPkiClientVerifier::builder_with_provider(roots.into(), Arc::clone(&provider))
                .allow_unauthenticated()
                .build()?
        }
        None => WebPkiClientVerifier::no_client_auth(),
    };
    let builder = ServerConfig::builder_with_provider(provider).with_safe_default_protocol_versions()?;
    Ok(builder.with_client_cert_verifier(verifier).with_single_cert(chain, key)?)
}

/// A client's settings for a server on this machine whose certificate is `bundle`.
pub fn local_config(address: SocketAddr, bundle: &str) -> Result<kube::Config> {
    let mut config = kube::Config::new(format!("https://{address}").parse()?);
    config.root_cert = Some(vec![CertificateDer::from_pem_slice(&BASE64_STANDARD.decode(bundle)?)?.to_vec()]);
    config.default_retry = false;
    Ok(config)
}

/// Generates a random token.
pub fn secret() -> Result<String> {
    let mut bytes = [0; 24];
    getrandom::fill(&mut bytes)?;
    Ok(BASE64_URL_SAFE_NO_PAD.encode(bytes))
}

pub fn json_response(body: &Value) -> Response<Body> {
    let mut response = Response::new(Body::from(body.to_string().into_bytes()));
    response.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
    response
}

/// The verified certificate that a client presented. It is stored in the request's extensions.
#[derive(Clone)]
pub struct ClientCertificate(pub CertificateDer<'static>);

/// Answers requests until it is dropped or the run is abandoned, which closes every connection.
pub struct Server {
    _accepting: JoinSet<()>,
}

impl Server {
    pub fn start<H, F, B>(listener: TcpListener, tls: ServerConfig, tally: Arc<Tally>, handle: H) -> Self
    where
        H: Fn(Request<Incoming>) -> F + Clone + Send + 'static,
        F: Future<Output = Response<B>> + Send + 'static,
        B: hyper::body::Body<Data = Bytes, Error = kube::Error> + Send + 'static,
    {
        let acceptor = TlsAcceptor::from(Arc::new(tls));
        let mut accepting = JoinSet::new();
        accepting.spawn(async move {
            let mut connections = JoinSet::new();
            loop {
                let stream = tokio::select! {
                    stream = accept(&listener, &tally) => stream,
                    () = tally.abandoned() => return,
                };
                connections.spawn(serve_connection(stream, acceptor.clone(), handle.clone()));
                while connections.try_join_next().is_some() {}
            }
        });
        Self { _accepting: accepting }
    }
}

/// Accepts the next connection. If that fails, as when file descriptors run out, the run is abandoned, because the
/// suite would otherwise wait for ever.
pub async fn accept(listener: &TcpListener, tally: &Tally) -> TcpStream {
    loop {
        match listener.accept().await {
            Ok((stream, _)) => return stream,
            Err(error) if matches!(error.kind(), ErrorKind::ConnectionAborted | ErrorKind::ConnectionReset) => {}
            Err(error) => {
                tally.abandon(format!(
                    "the run was ended, as it cannot take another connection: {error}. Raise ulimit -Hn"
                ));
                return std::future::pending().await;
            }
        }
    }
}

async fn serve_connection<H, F, B>(stream: TcpStream, acceptor: TlsAcceptor, handle: H) -> Result<()>
where
    H: Fn(Request<Incoming>) -> F + Send + 'static,
    F: Future<Output = Response<B>> + Send + 'static,
    B: hyper::body::Body<Data = Bytes, Error = kube::Error> + Send + 'static,
{
    stream.set_nodelay(true)?;
    let stream = acceptor.accept(stream).await?;
    let (_, connection) = stream.get_ref();
    let certificate = connection.peer_certificates().and_then(<[_]>::first).cloned().map(ClientCertificate);
    let service = hyper::service::service_fn(move |mut request| {
        if let Some(certificate) = &certificate {
            request.extensions_mut().insert(certificate.clone());
        }
        let response = handle(request);
        async { Ok::<_, Infallible>(response.await) }
    });
    Ok(http1::Builder::new()
        .max_headers(MOST_HEADERS)
        .serve_connection(TokioIo::new(stream), service)
        .with_upgrades()
        .await?)
}
