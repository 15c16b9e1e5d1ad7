//! Validation of the `discovery.k8s.io` API group.

use write_guard_server::shape::GoStruct;

use crate::built_in::need::Need::{Among, Declared, Set};
use crate::built_in::need::{FieldTable, LABEL, SUBDOMAIN};

#[rustfmt::skip]
pub(super) const FIELDS: FieldTable = &[
    (GoStruct::DiscoveryV1Endpoint, &[("addresses", Set), ("hostname", LABEL), ("nodeName", SUBDOMAIN)]),
    (GoStruct::DiscoveryV1EndpointPort, &[("name", LABEL), ("protocol", Declared)]),
    (GoStruct::DiscoveryV1EndpointSlice, &[("addressType", Set), ("addressType", Among(&["FQDN", "IPv4", "IPv6"]))]),
];
