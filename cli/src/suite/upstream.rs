//! The proxy's client for the API server.

use std::error::Error;

use base64::prelude::{BASE64_STANDARD, Engine as _};
use hyper::Uri;
use hyper::header::HeaderValue;
use hyper::rt::{Read, Write};
use hyper_util::client::legacy::connect::proxy::Tunnel;
use hyper_util::client::legacy::connect::{Connection, HttpConnector};
use hyper_util::rt::TokioExecutor;
use kube::client::{Body, ConfigExt};
use kube::{Client, Config};
use percent_encoding::percent_decode_str;
use tower::{BoxError, Service, ServiceBuilder};

use super::https::MOST_HEADERS;

/// Builds a client without kube's defaults. kube's own fails on more than 100 headers, and each warning is a header. It
/// also retries and times out, which should be left to the suite's client.
pub fn client(config: &Config) -> kube::Result<Client> {
    // Only kube's own client learns when a credential plugin's certificate runs out.
    let own = config.auth_info.exec.is_some().then(|| Client::try_from(config.clone())).transpose()?;
    let mut tcp = HttpConnector::new();
    tcp.enforce_http(false);
    tcp.set_connect_timeout(config.connect_timeout);
    let client = match &config.proxy_url {
        None => client_over(tcp, config),
        Some(url) => {
            let tunnel = Tunnel::new(url.clone(), config.rustls_https_connector_with_connector(tcp)?);
            client_over(credentials_in(url).into_iter().fold(tunnel, Tunnel::with_auth), config)
        }
    };
    Ok(client?.with_valid_until(own.and_then(|own| *own.valid_until())))
}

fn credentials_in(proxy: &Uri) -> Option<HeaderValue> {
    let (credentials, _) = proxy.authority()?.as_str().rsplit_once('@')?;
    format!("Basic {}", BASE64_STANDARD.encode(Vec::from_iter(percent_decode_str(credentials)))).parse().ok()
}

fn client_over<C>(connector: C, config: &Config) -> kube::Result<Client>
where
    C: Service<Uri> + Clone + Send + Sync + 'static,
    C::Response: Connection + Read + Write + Send + Unpin + 'static,
    C::Future: Send + 'static,
    C::Error: Error + Send + Sync + 'static,
{
    let mut builder = hyper_util::client::legacy::Client::builder(TokioExecutor::new());
    let http = builder
        .http1_max_headers(MOST_HEADERS)
        .build::<_, Body>(config.rustls_https_connector_with_connector(connector)?);
    let service = ServiceBuilder::new()
        .layer(config.base_uri_layer())
        .option_layer(config.auth_layer()?)
        .layer(config.extra_headers_layer()?)
        .map_err(BoxError::from)
        .service(http);
    Ok(Client::new(service, &config.default_namespace))
}
