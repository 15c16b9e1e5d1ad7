//! IP addresses and ranges.

use std::net::IpAddr;

use ipnet::IpNet;
use write_guard_server::formats::{Format, format, parse_address};
use write_guard_server::versions::Versions;

/// The releases that refuse the spellings which programs read in different ways.
pub(crate) const STRICT: Versions = Versions::since(36);

pub(crate) static STRICT_ADDRESS: Format =
    format("", |text| strict(text).is_some(), "an IP address without leading zeros, and not IPv4 in IPv6 form");
pub(crate) static STRICT_RANGE: Format = format(
    "",
    |text| {
        range(text).is_some_and(|range| {
            text.split_once('/').is_some_and(|(start, bits)| {
                strict(start) == Some(range.network()) && bits == range.prefix_len().to_string()
            })
        })
    },
    "a range that starts at its first address, without leading zeros",
);
pub(crate) static CANONICAL_ADDRESS: Format = format(
    "",
    |text| strict(text).is_some_and(|address| address.to_string() == text),
    "an IP address in its shortest form, in lower case",
);
pub(crate) static CANONICAL_RANGE: Format = format(
    "",
    |text| (STRICT_RANGE.holds)(text) && range(text).is_some_and(|range| range.to_string() == text),
    "a range such as 192.0.2.0/24, which starts at its first address and is in its shortest form",
);
pub(crate) static REMOTE: Format = format(
    "",
    |text| address(text).is_some_and(is_remote),
    "an address that other machines can reach: not unspecified, loopback or link-local",
);
pub(crate) static IPV4: Format =
    format("", |text| address(text).is_some_and(|address| address.is_ipv4()), "an IPv4 address");
pub(crate) static IPV6: Format =
    format("", |text| address(text).is_some_and(|address| address.is_ipv6()), "an IPv6 address");

/// Reads an address in any spelling that some release takes. Go counts IPv4 in IPv6 form as IPv4.
pub(crate) fn address(text: &str) -> Option<IpAddr> {
    parse_address(text).map(|address| address.to_canonical())
}

/// Reads a range in any spelling that some release takes, and clears the bits past its length.
pub(crate) fn range(text: &str) -> Option<IpNet> {
    let (start, bits) = text.split_once('/').filter(|(_, bits)| !bits.starts_with('+'))?;
    IpNet::new(parse_address(start)?, bits.parse().ok()?).ok().map(|range| range.trunc())
}

fn strict(text: &str) -> Option<IpAddr> {
    text.parse::<IpAddr>().ok().filter(|address| address.to_canonical() == *address)
}

fn is_remote(address: IpAddr) -> bool {
    let is_link_local = match address {
        IpAddr::V4(address) => address.is_link_local() || matches!(address.octets(), [224, 0, 0, _]),
        IpAddr::V6(address) => {
            address.is_unicast_link_local() || matches!(address.octets(), [0xff, scope, ..] if scope & 0x0f == 2)
        }
    };
    !address.is_unspecified() && !address.is_loopback() && !is_link_local
}
