//! The formats that CEL's `format` library knows by name.

use super::names::{completed, is_dns_1035_label, is_dns_label, is_dns_subdomain, is_label_value, is_qualified_name};
use super::numbers::{is_base64, is_uuid};
use super::times::{is_date_time, parse_date};
use super::url::Url;

/// A string format, with its test and its description.
pub struct Format {
    /// The name in CEL or in a schema. It is empty for a format that only built-in kinds use.
    pub name: &'static str,
    /// Whether a text is in this format.
    pub holds: fn(&str) -> bool,
    /// The description, worded to follow "must be".
    pub words: &'static str,
}

/// Builds a [`Format`] on one line, for tables.
pub const fn format(name: &'static str, holds: fn(&str) -> bool, words: &'static str) -> Format {
    Format { name, holds, words }
}

/// An RFC 1123 label, such as a namespace's name.
pub static DNS_LABEL: Format =
    format("dns1123Label", is_dns_label, "at most 63 lower-case letters, digits and inner dashes");
/// An RFC 1035 label, which must start with a letter.
pub static DNS_1035_LABEL: Format = format(
    "dns1035Label",
    is_dns_1035_label,
    "at most 63 lower-case letters, digits and inner dashes, starting with a letter",
);
/// An RFC 1123 subdomain, as most objects' names are.
pub static DNS_SUBDOMAIN: Format =
    format("dns1123Subdomain", is_dns_subdomain, "at most 253 lower-case letters, digits, and inner dashes and dots");
/// A name with an optional DNS prefix, such as a label's key.
pub static QUALIFIED_NAME: Format = format(
    "qualifiedName",
    is_qualified_name,
    "at most 63 letters, digits and inner '-', '_' or '.', after an optional prefix such as example.com/",
);
/// A label's value.
pub static LABEL_VALUE: Format =
    format("labelValue", is_label_value, "empty, or at most 63 letters, digits and inner '-', '_' or '.'");

/// The formats that exist both in CEL and in a schema's `format`.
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

/// Looks up a format of CEL's `format` library.
pub(crate) fn named(name: &str) -> Option<&'static Format> {
    let names = [&DNS_LABEL, &DNS_1035_LABEL, &DNS_SUBDOMAIN, &QUALIFIED_NAME, &LABEL_VALUE];
    names.into_iter().chain(&PREFIXES).chain(&SHARED).find(|format| format.name == name)
}
