//! String formats, checked exactly as the API server's Go libraries check them.

mod named;
mod names;
mod numbers;
pub(crate) mod re2;
mod schema;
mod times;
mod url;

pub(crate) use named::named;
pub use named::{DNS_1035_LABEL, DNS_LABEL, DNS_SUBDOMAIN, Format, LABEL_VALUE, QUALIFIED_NAME, format};
pub use names::{completed, is_dns_1035_label, is_dns_label, is_dns_subdomain, is_qualified_name};
pub use numbers::is_quantity;
pub(crate) use schema::in_schema;
pub use schema::{ADDRESS, CIDR, parse_address};
pub(crate) use times::{parse_date, parse_date_time, parse_loose_duration};
pub use times::{parse_go_duration, parse_rfc3339};
pub use url::Url;
