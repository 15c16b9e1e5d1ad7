//! The flags of `run`.

use std::ffi::OsString;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use super::cluster::Access;
use super::report::ReportArgs;

#[derive(clap::Args)]
pub struct RunArgs {
    /// The test suite, with its arguments
    #[arg(required = true, trailing_var_arg = true, value_name = "COMMAND")]
    pub command: Vec<OsString>,
    #[command(flatten)]
    pub report: ReportArgs,
    /// How the API server reaches this machine, if not on loopback (kind, minikube)
    #[arg(long, value_name = "HOST", value_parser = Host::parse)]
    pub advertise: Option<Host>,
    /// Watch only the API servers that envtest starts, and leave the kubeconfig's cluster alone
    #[arg(long, conflicts_with_all = ["advertise", "kubeconfig", "context"])]
    pub envtest: bool,
    #[command(flatten)]
    pub access: Access,
}

/// The name or address by which the API server reaches this machine.
#[derive(Clone)]
pub struct Host(String);

impl Host {
    pub fn loopback() -> Self {
        Self("127.0.0.1".into())
    }

    pub fn parse(text: &str) -> Result<Self, &'static str> {
        let host = text.trim_matches(['[', ']']);
        let is_name = !host.is_empty() && host.chars().all(|c| c.is_ascii_alphanumeric() || ".-".contains(c));
        if is_name || host.parse::<IpAddr>().is_ok() {
            Ok(Self(host.to_ascii_lowercase()))
        } else {
            Err("give a host name or an IP address, without a scheme or a port")
        }
    }

    pub fn name(&self) -> &str {
        &self.0
    }

    /// The address to listen on. A host other than loopback may lead to any interface, so it takes all of them.
    pub fn listen_address(&self) -> IpAddr {
        match self.0.parse::<IpAddr>() {
            Ok(address) if address.is_loopback() => address,
            Ok(IpAddr::V6(_)) => Ipv6Addr::UNSPECIFIED.into(),
            _ if self.0 == "localhost" => Ipv4Addr::LOCALHOST.into(),
            _ => Ipv4Addr::UNSPECIFIED.into(),
        }
    }

    /// The address at which a process on this machine reaches a run that advertises this host.
    pub fn local_address(&self) -> IpAddr {
        match self.listen_address() {
            IpAddr::V6(_) => Ipv6Addr::LOCALHOST.into(),
            address if address.is_unspecified() => Ipv4Addr::LOCALHOST.into(),
            address => address,
        }
    }
}
