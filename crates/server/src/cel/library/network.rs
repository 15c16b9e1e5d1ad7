//! CEL functions for IP addresses, CIDRs and URLs.

use std::collections::HashMap;
use std::net::IpAddr;

use cel::common::types::{CelMap, CelMapKey};
use ipnet::IpNet;

use super::declare::Form::{Global, Method};
use super::declare::{Args, Declaration, Returned, function};
use crate::cel::budget;
use crate::cel::error::{Result, fails, mistyped};
use crate::cel::scalar::Scalar;
use crate::formats::Url;

pub(super) const FUNCTIONS: &[Declaration] = &[
    ("isIP", Global(1), function!(|a| parse_address(a.text(0)?).is_some())),
    ("ip", Global(1), function!(|a| Scalar::Address(a.parsed(0, parse_address)?))),
    ("ip.isCanonical", Global(1), function!(|a| a.parsed(0, parse_address)?.to_string() == a.text(0)?)),
    ("family", Method(0), function!(|a| if address(&a, 0)?.is_ipv4() { 4 } else { 6 })),
    ("isUnspecified", Method(0), function!(|a| address(&a, 0)?.is_unspecified())),
    ("isLoopback", Method(0), function!(|a| address(&a, 0)?.is_loopback())),
    ("isLinkLocalMulticast", Method(0), function!(|a| is_link_local_multicast(address(&a, 0)?))),
    ("isLinkLocalUnicast", Method(0), function!(|a| is_link_local_unicast(address(&a, 0)?))),
    ("isGlobalUnicast", Method(0), function!(|a| is_global_unicast(address(&a, 0)?))),
    ("isCIDR", Global(1), function!(|a| parse_network(a.text(0)?).is_some())),
    ("cidr", Global(1), function!(|a| Scalar::Network(a.parsed(0, parse_network)?))),
    ("ip", Method(0), function!(|a| Scalar::Address(network(&a, 0)?.addr()))),
    ("masked", Method(0), function!(|a| Scalar::Network(network(&a, 0)?.trunc()))),
    ("prefixLength", Method(0), function!(|a| i64::from(network(&a, 0)?.prefix_len()))),
    ("containsIP", Method(1), function!(|a| network(&a, 0)?.contains(&address(&a, 1)?))),
    ("containsCIDR", Method(1), function!(|a| network(&a, 0)?.contains(&network(&a, 1)?))),
    ("isURL", Global(1), function!(|a| Url::is_request_uri(charged(a.text(0)?)?))),
    ("url", Global(1), function!(|a| Scalar::Url(Url::parse(charged(a.text(0)?)?).ok_or_else(fails)?.into()))),
    ("getScheme", Method(0), function!(|a| url(&a)?.scheme.clone())),
    ("getHost", Method(0), function!(|a| url(&a)?.host.clone())),
    ("getHostname", Method(0), function!(|a| url(&a)?.hostname().to_owned())),
    ("getPort", Method(0), function!(|a| url(&a)?.port().to_owned())),
    ("getEscapedPath", Method(0), function!(|a| url(&a)?.escaped_path.clone())),
    ("getQuery", Method(0), function!(|a| query(url(&a)?)?)),
];

/// Parses an IP address. Kubernetes refuses an IPv4 address that is mapped into IPv6.
fn parse_address(text: &str) -> Option<IpAddr> {
    text.parse().ok().filter(|address: &IpAddr| address.to_canonical() == *address)
}

fn parse_network(text: &str) -> Option<IpNet> {
    let (host, length) = text.split_once('/')?;
    IpNet::new(parse_address(host)?, length.parse().ok().filter(|bits: &u8| bits.to_string() == length)?).ok()
}

fn address(args: &Args<'_, '_>, index: usize) -> Result<IpAddr> {
    match args.get(index)?.downcast_ref() {
        Some(Scalar::Address(address)) => Ok(*address),
        _ => args.parsed(index, parse_address),
    }
}

fn network(args: &Args<'_, '_>, index: usize) -> Result<IpNet> {
    match args.get(index)?.downcast_ref() {
        Some(Scalar::Network(network)) => Ok(*network),
        _ => args.parsed(index, parse_network),
    }
}

fn is_link_local_multicast(address: IpAddr) -> bool {
    match address {
        IpAddr::V4(address) => matches!(address.octets(), [224, 0, 0, _]),
        IpAddr::V6(address) => matches!(address.octets(), [0xff, scope, ..] if scope & 0x0f == 2),
    }
}

fn is_link_local_unicast(address: IpAddr) -> bool {
    match address {
        IpAddr::V4(address) => address.is_link_local(),
        IpAddr::V6(address) => address.is_unicast_link_local(),
    }
}

/// As in Go, private addresses count as global.
fn is_global_unicast(address: IpAddr) -> bool {
    let is_broadcast = matches!(address, IpAddr::V4(address) if address.is_broadcast());
    let is_special = address.is_unspecified() || address.is_loopback() || address.is_multicast() || is_broadcast;
    !is_special && !is_link_local_unicast(address)
}

/// Charges for parsing a URL, which takes several passes over the text.
fn charged(text: &str) -> Result<&str> {
    budget::charge(text.len() / 4).map(|()| text)
}

fn url<'a>(args: &'a Args<'_, '_>) -> Result<&'a Url> {
    if let Scalar::Url(url) = args.scalar(0)? { Ok(url) } else { Err(mistyped()) }
}

fn query<'v>(url: &Url) -> Result<CelMap<'v>> {
    budget::charge(url.byte_length())?;
    let mut values: HashMap<String, Vec<String>> = HashMap::new();
    url.query_pairs().for_each(|(key, value)| values.entry(key).or_default().push(value));
    Ok(values.into_iter().map(|(key, values)| (CelMapKey::from(key), values.boxed())).collect::<HashMap<_, _>>().into())
}
