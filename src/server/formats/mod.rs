//! The formats of strings, exactly as the server's Go libraries read them.

mod named;
mod names;
mod numbers;
pub(crate) mod re2;
mod schema;
mod times;
mod url;

pub(crate) use named::{Format, named};
pub(crate) use numbers::is_quantity;
pub(crate) use schema::in_schema;
pub(crate) use times::{parse_date, parse_date_time, parse_go_duration, parse_loose_duration, parse_rfc3339};
pub(crate) use url::Url;
// For the built-in kinds, which only the command validates.
#[cfg(not(target_arch = "wasm32"))]
pub(crate) use {
    named::{DNS_1035_LABEL, DNS_LABEL, DNS_SUBDOMAIN, LABEL_VALUE, QUALIFIED_NAME, format},
    names::{completed, is_dns_1035_label, is_dns_label, is_dns_subdomain, is_qualified_name},
    schema::{ADDRESS, CIDR},
};
