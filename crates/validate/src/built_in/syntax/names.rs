//! Names and keys.

use write_guard_server::formats::{Format, format, is_dns_label, is_dns_subdomain, is_qualified_name};

pub(crate) static PATH_SEGMENT: Format =
    format("", |name| !matches!(name, "." | "..") && !name.contains(['/', '%']), "free of '/' and '%'");
/// A qualified name whose prefix may have capitals, such as an annotation's key.
pub(crate) static QUALIFIED_IN_ANY_CASE: Format = format(
    "",
    |key| is_qualified_name(key) || is_qualified_name(&key.to_lowercase()),
    "at most 63 letters, digits and inner '-', '_' or '.', after an optional prefix such as example.com/",
);
pub(crate) static CONFIG_KEY: Format =
    format("", is_config_key, "at most 253 letters, digits, '-', '_' or '.', and not start with '..'");
pub(crate) static PORT_NAME: Format =
    format("", is_port_name, "at most 15 lower-case letters, digits and single inner dashes, with a letter among them");
pub(crate) static VARIABLE: Format = format(
    "",
    |name| !name.is_empty() && name.bytes().all(|c| (b' '..=b'~').contains(&c) && c != b'='),
    "printable ASCII without '='",
);
pub(crate) static HEADER: Format = format(
    "",
    |name| !name.is_empty() && name.bytes().all(|c| c.is_ascii_alphanumeric() || c == b'-'),
    "letters, digits and dashes",
);
pub(crate) static DRIVER: Format = format(
    "",
    |name| name.len() <= 63 && is_dns_subdomain(&name.to_lowercase()),
    "at most 63 letters, digits, and inner dashes and dots",
);
pub(crate) static DOMAIN: Format =
    format("", |name| is_domain(name.strip_suffix('.').unwrap_or(name)), "a DNS name in lower case, with a dot in it");
pub(crate) static DOMAIN_AND_PATH: Format =
    format("", is_domain_and_path, "a domain in lower case, a slash and a name, such as example.com/name");
pub(crate) static SIGNER: Format =
    format("", is_signer, "a domain, a slash and a name in lower case, such as example.com/name");
pub(crate) static API_VERSION: Format = format(
    "",
    |text| text.matches('/').count() <= 1 && !text.is_empty() && !text.ends_with('/'),
    "a version such as v1, or a group and a version such as apps/v1",
);
/// Most built-in kinds refuse a finalizer without a prefix. Custom resources only get a warning.
pub(crate) static FINALIZER: Format = format(
    "",
    |name| {
        name.contains('/') && is_qualified_name(name) || matches!(name, "kubernetes" | "orphan" | "foregroundDeletion")
    },
    "a name with a prefix, such as example.com/cleanup",
);

fn is_config_key(key: &str) -> bool {
    let is_plain = key.bytes().all(|c| c.is_ascii_alphanumeric() || b"-_.".contains(&c));
    is_plain && (1..=253).contains(&key.len()) && key != "." && !key.starts_with("..")
}

fn is_port_name(name: &str) -> bool {
    name.len() <= 15 && is_dns_label(name) && !name.contains("--") && name.contains(|c: char| c.is_ascii_lowercase())
}

pub(crate) fn is_identifier(name: &str) -> bool {
    name.starts_with(|c: char| !c.is_ascii_digit()) && name.bytes().all(|c| c.is_ascii_alphanumeric() || c == b'_')
}

/// Whether the text has lower-case letters and digits, with dashes and underscores only between them.
pub(crate) fn is_label_with_underscores(text: &str) -> bool {
    let is_edge = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit();
    text.starts_with(is_edge) && text.ends_with(is_edge) && text.chars().all(|c| is_edge(c) || c == '-' || c == '_')
}

fn is_domain(name: &str) -> bool {
    name.len() <= 253 && name.contains('.') && name.split('.').all(is_dns_label)
}

fn is_domain_and_path(text: &str) -> bool {
    let is_in_path = |c: u8| c.is_ascii_alphanumeric() || b"/-._~%!$&'()*+,;=:".contains(&c);
    text.split_once('/')
        .is_some_and(|(domain, path)| is_dns_subdomain(domain) && !path.is_empty() && path.bytes().all(is_in_path))
}

fn is_signer(text: &str) -> bool {
    text.len() <= 571
        && text.split_once('/').is_some_and(|(domain, path)| is_domain(domain) && path.split('.').all(is_dns_subdomain))
}

/// A name like the one that the server makes of a `generateName`: the start of the prefix, and five characters.
pub(crate) fn generated_from(prefix: &str) -> String {
    format!("{prefix:.58}xxxxx")
}
