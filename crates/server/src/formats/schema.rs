//! The formats that a CRD's schema may name. The server ignores any other.

use std::net::{IpAddr, Ipv6Addr};

use super::named::{Format, SHARED, format};
use super::names::{is_dns_label, is_dns_subdomain};
use super::numbers::is_uuid;
use super::times::parse_loose_duration;
use crate::versions::Versions;

/// An IP range in CIDR notation.
pub static CIDR: Format = format("cidr", is_cidr, "a range such as 192.0.2.0/24");
/// An IPv4 or IPv6 address. Only built-in kinds use this format.
pub static ADDRESS: Format = format("", |text| parse_address(text).is_some(), "an IP address");

static FORMATS: [Format; 17] = [
    format("bsonobjectid", |text| text.len() == 24 && is_hex(text), "24 hexadecimal digits"),
    format("email", may_be_email, "an e-mail address"),
    format("hostname", is_hostname, "a host name"),
    format("ipv4", |text| text.contains('.') && parse_address(text).is_some(), "an IPv4 address"),
    format("ipv6", |text| text.parse::<Ipv6Addr>().is_ok(), "an IPv6 address"),
    format("mac", is_mac, "a MAC address"),
    format("uuid3", |text| is_uuid(text, Some('3')), "a UUID of version 3"),
    format("uuid4", |text| is_uuid(text, Some('4')), "a UUID of version 4"),
    format("uuid5", |text| is_uuid(text, Some('5')), "a UUID of version 5"),
    format("isbn", |text| is_isbn10(text) || is_isbn13(text), "an ISBN"),
    format("isbn10", is_isbn10, "an ISBN of ten digits"),
    format("isbn13", is_isbn13, "an ISBN of thirteen digits"),
    format("creditcard", may_be_card_number, "a card number"),
    format("ssn", is_social_security_number, "a number such as 123-45-6789"),
    format("hexcolor", is_hex_colour, "a colour such as #00ff00"),
    format("duration", |text| parse_loose_duration(text).is_some(), "a duration such as 1h30m"),
    format("rgbcolor", is_rgb_colour, "a colour such as rgb(0, 255, 0)"),
];
static NAMES: [Format; 2] =
    [format("k8sshortname", is_dns_label, "a DNS label"), format("k8slongname", is_dns_subdomain, "a DNS subdomain")];

/// Looks up a schema's `format`, and returns it with the releases that enforce it.
pub(crate) fn in_schema(name: &str) -> Option<(&'static Format, Versions)> {
    let is_named = |format: &&Format| format.name.bytes().eq(name.bytes().filter(|c| *c != b'-'));
    let old = SHARED.iter().chain(&FORMATS).chain([&CIDR]).find(is_named).map(|format| (format, Versions::ALL));
    // The server enforces a format only from the release after the one that introduced it.
    old.or_else(|| NAMES.iter().find(is_named).map(|format| (format, Versions::since(35))))
}

fn is_hex(text: &str) -> bool {
    text.bytes().all(|c| c.is_ascii_hexdigit())
}

fn is_number(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|c| c.is_ascii_digit())
}

/// Go accepts all of RFC 5322. This checks only plain addresses, and accepts any with a more complex syntax.
fn may_be_email(text: &str) -> bool {
    let is_atom = |atom: &str| !atom.is_empty() && !atom.contains([' ', '@', ',']);
    let is_dotted = |part: &str| part.split('.').all(is_atom);
    let is_sound = |(user, host): (&str, &str)| is_dotted(user) && is_dotted(host.trim_start());
    text.contains(['<', '"', '(', ':', '[']) && text.contains('@') || text.trim().split_once('@').is_some_and(is_sound)
}

/// Follows the server's pattern, in which symbols count as letters, and a name without a dot may have a dash only as
/// its second character.
fn is_hostname(text: &str) -> bool {
    let is_letter = |c: char| c.is_ascii_alphanumeric() || !c.is_ascii() || "$+<=>^`|~".contains(c);
    let is_label = |label: &str| {
        label.starts_with(is_letter) && label.ends_with(is_letter) && label.chars().all(|c| is_letter(c) || c == '-')
    };
    let is_well_formed = match text.rsplit_once('.') {
        Some((labels, last)) => {
            let is_word = last.len() >= 2 && last.chars().all(|c| c.is_ascii_alphabetic() || !c.is_ascii());
            is_word && labels.split('.').all(is_label)
        }
        None => !text.is_empty() && text.chars().enumerate().all(|(at, c)| is_letter(c) || (at, c) == (1, '-')),
    };
    is_well_formed && text.len() <= 255 && text.split('.').all(|label| label.len() <= 63)
}

/// Parses an IP address. Unlike Rust's parser, the server's allows leading zeros.
pub fn parse_address(text: &str) -> Option<IpAddr> {
    let (start, last) = text.split_at_checked(text.rfind(':').map_or(0, |at| at + 1))?;
    let plain = |part: &str| part.parse::<u8>().ok().filter(|_| is_number(part)).map(|number| number.to_string());
    let dotted = last.split('.').map(plain).collect::<Option<Vec<_>>>().filter(|parts| parts.len() == 4);
    dotted.map_or_else(|| text.parse(), |parts| format!("{start}{}", parts.join(".")).parse()).ok()
}

fn is_cidr(text: &str) -> bool {
    let Some((host, length)) = text.split_once('/').filter(|(_, length)| is_number(length)) else { return false };
    let most = parse_address(host).map(|address| if address.is_ipv4() { 32 } else { 128 });
    most.zip(length.parse::<u8>().ok()).is_some_and(|(most, length)| length <= most)
}

fn is_mac(text: &str) -> bool {
    let is_in_groups = |(separator, digits): (char, usize)| {
        let groups = text.split(separator);
        [12, 16, 40].contains(&(groups.clone().count() * digits))
            && groups.into_iter().all(|group| group.len() == digits && is_hex(group))
    };
    // Newer versions of Go also take it without separators.
    [(':', 2), ('-', 2), ('.', 4), (' ', 12), (' ', 16), (' ', 40)].into_iter().any(is_in_groups)
}

/// Returns the digits of an ISBN, where `X` is ten. Dashes and spaces are skipped, and any other character gives
/// `None`.
fn digits(text: &str) -> Option<Vec<u32>> {
    let kept = text.chars().filter(|c| *c != '-' && !c.is_ascii_whitespace());
    kept.map(|c| if c == 'X' { Some(10) } else { c.to_digit(10) }).collect()
}

fn is_isbn10(text: &str) -> bool {
    let weighted = |digits: &[u32]| digits.iter().zip(1..).map(|(digit, weight)| digit * weight).sum::<u32>();
    digits(text).is_some_and(|digits| digits.len() == 10 && weighted(&digits).is_multiple_of(11))
}

fn is_isbn13(text: &str) -> bool {
    let weights = || [1, 3].into_iter().cycle();
    let weighted = |digits: &[u32]| digits.iter().zip(weights()).map(|(digit, weight)| digit * weight).sum::<u32>();
    digits(text).is_some_and(|digits| digits.len() == 13 && weighted(&digits).is_multiple_of(10))
}

/// Checks only the length and the check digit. The server also requires a known issuer.
fn may_be_card_number(text: &str) -> bool {
    let digits = text.chars().rev().filter_map(|c| c.to_digit(10));
    let luhn = |(at, digit): (usize, u32)| if at % 2 == 1 { digit * 2 / 10 + digit * 2 % 10 } else { digit };
    (13..=16).contains(&digits.clone().count()) && digits.enumerate().map(luhn).sum::<u32>().is_multiple_of(10)
}

fn is_social_security_number(text: &str) -> bool {
    text.split(['-', ' ']).map(|group| is_number(group).then_some(group.len())).eq([3, 2, 4].map(Some))
}

fn is_hex_colour(text: &str) -> bool {
    let digits = text.strip_prefix('#').unwrap_or(text);
    matches!(digits.len(), 3 | 6) && is_hex(digits)
}

fn is_rgb_colour(text: &str) -> bool {
    let is_channel = |part: &str| part.trim().parse::<u8>().is_ok();
    let channels = text.strip_prefix("rgb(").and_then(|rest| rest.strip_suffix(')'));
    channels.is_some_and(|channels| channels.split(',').map(is_channel).eq([true; 3]))
}
