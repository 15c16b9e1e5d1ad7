//! Stands in front of each API server that envtest starts.
//!
//! The proxy takes the port, the certificate and the client CA that envtest chose, and the real server moves to another
//! port. A proxy cannot pass a client's certificate on. So it names the client in request headers, and the server is
//! told to trust those, as it does for an aggregator.

use std::fs;
use std::net::{IpAddr, Ipv4Addr, SocketAddr};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use base64::prelude::{BASE64_STANDARD, Engine as _};
use hyper::Request;
use hyper::body::Incoming;
use hyper::header::{HeaderName, HeaderValue};
use kube::Config;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::{TcpListener, TcpStream};
use tokio_rustls::rustls::ServerConfig;
use tokio_rustls::rustls::pki_types::pem::PemObject;
use tokio_rustls::rustls::pki_types::{CertificateDer, PrivateKeyDer};

use super::https::{self, ClientCertificate, SelfSigned, Server};
use super::stand_in::Greeting;
use super::watcher::{Session, Webhook};
use super::{proxy, upstream};
use crate::args::Host;
use crate::cluster::connect::Api;

const USER: HeaderName = HeaderName::from_static("x-write-guard-user");
const GROUP: HeaderName = HeaderName::from_static("x-write-guard-group");

/// Accepts a connection from each [`super::stand_in`] process, until the run ends.
pub async fn serve(listener: TcpListener, key: String, run_folder: PathBuf, session: Session) {
    loop {
        let stream = https::accept(&listener, &session.tally).await;
        let (key, run_folder, session) = (key.clone(), run_folder.clone(), session.clone());
        tokio::spawn(async move {
            if let Err(error) = serve_stand_in(stream, &key, &run_folder, &session).await {
                session.tally.fail(format!("envtest: {error:#}"));
            }
        });
    }
}

/// Sends a stand-in the flags for the real server, and then proxies that server until it ends.
async fn serve_stand_in(mut stream: TcpStream, key: &str, run_folder: &Path, session: &Session) -> Result<()> {
    let (mut reader, mut writer) = stream.split();
    // Anybody on this machine can connect, but only the user can read the key.
    let mut shown = vec![0; key.len()];
    if reader.read_exact(&mut shown).await.is_err() || shown != key.as_bytes() {
        return Ok(());
    }
    let mut lines = BufReader::new(reader).lines();
    let Some(line) = lines.next_line().await? else { return Ok(()) };
    let flags = match serde_json::from_str(&line)? {
        Greeting::Starting { folder, arguments } => Flags { folder, arguments },
        Greeting::Failed(cause) => bail!(cause),
    };
    let front_proxy = FrontProxy::new(&flags, run_folder)?;
    writer.write_all(format!("{}\n", serde_json::to_string(&front_proxy.server_flags)?).as_bytes()).await?;
    tokio::select! {
        _server_ended = lines.next_line() => Ok(()),
        failure = front_proxy.open(session) => failure,
    }
}

/// kube-apiserver's command line.
struct Flags {
    folder: PathBuf,
    arguments: Vec<String>,
}

impl Flags {
    /// Returns the value of the last `--name=value` or `--name value`, unless it is empty.
    fn get<'f>(&'f self, name: &str) -> Option<&'f str> {
        let value_at = |(index, argument): (usize, &'f String)| match argument.strip_prefix("--")?.strip_prefix(name)? {
            "" => Some(self.arguments.get(index + 1).map_or("", String::as_str)),
            rest => rest.strip_prefix('='),
        };
        self.arguments.iter().enumerate().rev().find_map(value_at).filter(|value| !value.is_empty())
    }

    fn file(&self, name: &str) -> Option<PathBuf> {
        self.get(name).map(|path| self.folder.join(path))
    }

    /// The TLS settings that the server would have had.
    fn server_config(&self) -> Result<ServerConfig> {
        let own = |flag, default| {
            let file = self.file(flag).or_else(|| Some(self.file("cert-dir")?.join(default)));
            file.with_context(|| format!("kube-apiserver is given neither --{flag} nor --cert-dir"))
        };
        let chain = certificates(&own("tls-cert-file", "apiserver.crt")?)?;
        let key = own("tls-private-key-file", "apiserver.key")?;
        let key = PrivateKeyDer::from_pem_file(&key).with_context(|| format!("cannot read {}", key.display()))?;
        https::server_config(chain, key, self.file("client-ca-file").map(|file| certificates(&file)).transpose()?)
    }
}

fn certificates(file: &Path) -> Result<Vec<CertificateDer<'static>>> {
    CertificateDer::pem_file_iter(file)
        .and_then(Iterator::collect)
        .with_context(|| format!("cannot read {}", file.display()))
}

/// The proxy in front of one API server.
struct FrontProxy {
    address: SocketAddr,
    /// The address that the real server is moved to.
    server_address: SocketAddr,
    tls: ServerConfig,
    /// Flags to append to the real server's. A repeated flag overrides the earlier one, or adds to it if it is a list.
    server_flags: Vec<String>,
    /// The connection to the server for clients without a certificate, who send a token or nothing.
    plain: Config,
    /// The connection with the proxy's certificate, which makes the server trust the `USER` and `GROUP` headers.
    trusted: Config,
}

impl FrontProxy {
    fn new(flags: &Flags, run_folder: &Path) -> Result<Self> {
        let port = flags.get("secure-port").unwrap_or("6443").parse().context("--secure-port is no port")?;
        let host: IpAddr =
            flags.get("bind-address").unwrap_or("127.0.0.1").parse().context("--bind-address is no address")?;
        let server_address = std::net::TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?.local_addr()?;

        // A suite may have an aggregator of its own, whose names and CA must go on working.
        let allowed_name = flags.get("requestheader-allowed-names").and_then(|names| names.split(',').next());
        let identity = SelfSigned::new("localhost", allowed_name.unwrap_or("write-guard"))?;
        let aggregators = flags.file("requestheader-client-ca-file").map(fs::read_to_string).transpose()?;
        let save = |name: &str, text: String| {
            let file = run_folder.join(format!("{}-{name}", server_address.port()));
            fs::write(&file, text).map(|()| file.display().to_string())
        };
        let server_flags = vec![
            format!("--bind-address={}", server_address.ip()),
            format!("--secure-port={}", server_address.port()),
            format!("--tls-cert-file={}", save("tls.crt", identity.certificate())?),
            format!("--tls-private-key-file={}", save("tls.key", identity.key())?),
            format!(
                "--requestheader-client-ca-file={}",
                save("ca.crt", identity.certificate() + &aggregators.unwrap_or_default())?
            ),
            format!("--requestheader-username-headers={USER}"),
            format!("--requestheader-group-headers={GROUP}"),
        ];
        let plain = https::local_config(server_address, &identity.bundle())?;
        let mut trusted = plain.clone();
        trusted.auth_info.client_certificate_data = Some(identity.bundle());
        trusted.auth_info.client_key_data = Some(BASE64_STANDARD.encode(identity.key()).into());
        Ok(Self {
            address: SocketAddr::new(host, port),
            server_address,
            tls: flags.server_config()?,
            server_flags,
            plain,
            trusted,
        })
    }

    /// Registers the webhook, and then opens the port. envtest waits for the port, so no write comes before the
    /// webhook.
    async fn open(self, session: &Session) -> Result<()> {
        let mut admin = self.trusted.clone();
        admin.headers =
            vec![(USER, HeaderValue::from_static("write-guard")), (GROUP, HeaderValue::from_static("system:masters"))];
        let health = Api::new(admin.clone(), Duration::from_secs(5))?;
        while health.get("/healthz").await.is_err() {
            tokio::time::sleep(Duration::from_millis(50)).await;
        }
        let webhook = Webhook::start(admin, Host::loopback(), session, true).await?;
        if let Err(error) = webhook.register().await {
            session.tally.fail(format!("envtest: {error:#}"));
        }
        let listener =
            TcpListener::bind(self.address).await.with_context(|| format!("cannot listen on {}", self.address))?;
        let plain = upstream::client(&self.plain)?;
        let trusted = upstream::client(&self.trusted)?;
        let watcher = Arc::clone(&webhook.watcher);
        let tally = Arc::clone(&session.tally);
        let server_address = self.server_address;
        let _proxy = Server::start(listener, self.tls, Arc::clone(&tally), move |mut request| {
            let upstream = if name_client(&mut request).is_some() { trusted.clone() } else { plain.clone() };
            let (watcher, tally) = (Arc::clone(&watcher), Arc::clone(&tally));
            async move {
                match proxy::forward(&watcher, &upstream, request).await {
                    Ok(response) => response,
                    Err(failure) => {
                        // Once the suite has stopped its server, a request would fail without the proxy too.
                        let refusal = TcpStream::connect(server_address).await.err();
                        let is_stopped =
                            refusal.is_some_and(|error| error.kind() == std::io::ErrorKind::ConnectionRefused);
                        proxy::bad_gateway(&failure, (!is_stopped).then_some(&*tally))
                    }
                }
            }
        });
        std::future::pending().await
    }
}

/// Copies the user and the groups from the client's certificate into the headers. Returns `None` without a usable
/// certificate.
fn name_client(request: &mut Request<Incoming>) -> Option<()> {
    let ClientCertificate(der) = request.extensions_mut().remove()?;
    let (_, certificate) = x509_parser::parse_x509_certificate(&der).ok()?;
    let subject = certificate.subject();
    let headers = request.headers_mut();
    headers.insert(USER, HeaderValue::from_bytes(subject.iter_common_name().next()?.as_slice()).ok()?);
    headers.remove(GROUP);
    for group in subject.iter_organization() {
        headers.append(GROUP, HeaderValue::from_bytes(group.as_slice()).ok()?);
    }
    Some(())
}
