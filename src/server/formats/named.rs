//! The formats that have a name in CEL, each with its words.

use super::names::{completed, is_dns_1035_label, is_dns_label, is_dns_subdomain, is_label_value, is_qualified_name};
use super::numbers::{is_base64, is_uuid};
use super::times::{is_date_time, parse_date};
use super::url::Url;

/// A format, with the words that follow "must be".
pub(crate) struct Format {
    pub name: &'static str,
    pub holds: fn(&str) -> bool,
    pub words: &'static str,
}

pub(crate) const fn format(name: &'static str, holds: fn(&str) -> bool, words: &'static str) -> Format {
    Format { name, holds, words }
}

pub(crate) static DNS_LABEL: Format =
    format("dns1123Label", is_dns_label, "at most 63 lower-case letters, digits and inner dashes");
pub(crate) static DNS_1035_LABEL: Format = format(
    "dns1035Label",
    is_dns_1035_label,
    "at most 63 lower-case letters, digits and inner dashes, starting with a letter",
);
pub(crate) static DNS_SUBDOMAIN: Format =
    format("dns1123Subdomain", is_dns_subdomain, "at most 253 lower-case letters, digits, and inner dashes and dots");
pub(crate) static QUALIFIED_NAME: Format = format(
    "qualifiedName",
    is_qualified_name,
    "at most 63 letters, digits and inner '-', '_' or '.', after an optional prefix such as example.com/",
);
pub(crate) static LABEL_VALUE: Format =
    format("labelValue", is_label_value, "empty, or at most 63 letters, digits and inner '-', '_' or '.'");

/// Those that both CEL and a schema's `format` have.
pub(super) static SHARED: [Format; 5] = [
    format("uri", Url::is_request_uri, "an absolute URI or path"),
    format("uuid", |text| is_uuid(text, None), "a UUID"),
    format("byte", is_base64, "base64"),
    format("date", |text| parse_date(text).is_some(), "a date such as 2030-01-31"),
    format("datetime", is_date_time, "a time such as 2030-01-31T12:00:00Z"),
];

static PREFIXES: [Format; 3] = [
    format("dns1123LabelPrefix", |text| is_dns_label(&completed(text)), "the start of a DNS label"),
    format("dns1123SubdomainPrefix", |text| is_dns_subdomain(&completed(text)), "the start of a DNS name"),
    format("dns1035LabelPrefix", |text| is_dns_1035_label(&completed(text)), "the start of a DNS label, from a letter"),
];

/// A format of CEL's `format` library.
pub(crate) fn named(name: &str) -> Option<&'static Format> {
    let names = [&DNS_LABEL, &DNS_1035_LABEL, &DNS_SUBDOMAIN, &QUALIFIED_NAME, &LABEL_VALUE];
    names.into_iter().chain(&PREFIXES).chain(&SHARED).find(|format| format.name == name)
}
