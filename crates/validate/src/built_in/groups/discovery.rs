//! Validation of the `discovery.k8s.io` API group.

use write_guard_server::formats::LABEL_VALUE;
use write_guard_server::shape::GoStruct as Go;
use write_guard_server::versions::Versions;

use crate::built_in::need::Need::{All, Among, AtMost, Declared, DistinctBy, EmptyOr, In, Only, Set};
use crate::built_in::need::{FieldTable, LABEL, Need, QUALIFIED, REMOTE_ADDRESS, SET_SUBDOMAIN, SUBDOMAIN};
use crate::built_in::site::Site;
use crate::built_in::syntax::addresses::{CANONICAL_ADDRESS, IPV4, IPV6};
use crate::built_in::syntax::names::DOMAIN;

const HINTS: Need = All(&[AtMost(8), DistinctBy("name")]);
const OF_IPV4: Need = All(&[In(&IPV4), REMOTE_ADDRESS]);
const OF_IPV6: Need = All(&[In(&IPV6), REMOTE_ADDRESS, Only(Versions::since(33), &In(&CANONICAL_ADDRESS))]);

#[rustfmt::skip]
pub(super) const FIELDS: FieldTable = &[
    (Go::DiscoveryV1Endpoint, &[("addresses", All(&[Set, AtMost(100)])), ("hostname", LABEL), ("nodeName", SUBDOMAIN)]),
    (Go::DiscoveryV1EndpointHints, &[("forNodes", HINTS), ("forZones", HINTS)]),
    (Go::DiscoveryV1EndpointPort, &[("appProtocol", QUALIFIED), ("name", EmptyOr(&LABEL)), ("protocol", Declared)]),
    (Go::DiscoveryV1EndpointSlice, &[
        ("addressType", All(&[Set, Among(&["FQDN", "IPv4", "IPv6"])])),
        ("endpoints", AtMost(1000)),
        ("ports", AtMost(20_000)),
    ]),
    (Go::DiscoveryV1ForNode, &[("name", SET_SUBDOMAIN)]),
    (Go::DiscoveryV1ForZone, &[("name", In(&LABEL_VALUE))]),
];

pub(super) fn check_relations(site: &mut Site<'_, '_>) {
    if site.shape.go_struct() != Go::DiscoveryV1EndpointSlice {
        return;
    }
    // Two ports with the same name are a clash, which the table of unions has.
    site.unique("ports", "empty name", |port| port.get("name").text().is_empty().then_some(()));
    let need = match site.text("addressType") {
        "FQDN" => In(&DOMAIN),
        "IPv4" => OF_IPV4,
        "IPv6" => OF_IPV6,
        _ => return,
    };
    site.each("endpoints", |endpoint| endpoint.need("addresses", need));
}
