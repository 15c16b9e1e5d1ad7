//! Services and the rest of networking.

use write_guard_value::json::Json;

use super::build::{MAIN, SPEC_AND_METADATA, STATUS_STORES_METADATA, endpoint, field, fixed, gated, kind, unstored};
use crate::kinds::kind::{Cause, Endpoint, Kind, When};
use crate::kinds::transitions::{NEVER_REPLACED, rule};
use crate::versions::Versions;
use crate::write::Write;

fn both(write: &Write<'_>, holds: fn(Json<'_>) -> bool) -> bool {
    holds(write.old.get("spec")) && holds(write.new.get("spec"))
}

const HAS_ADDRESS: When = When {
    text: "unless the type is or becomes ExternalName",
    holds: |write| both(write, |spec| spec.get("type").text() != "ExternalName"),
};
const NOT_HEADLESS: When = When {
    text: "unless the Service is headless or an ExternalName",
    holds: |write| (HAS_ADDRESS.holds)(write) && both(write, |spec| spec.get("clusterIP").text() != "None"),
};

pub(super) const KINDS: &[Kind] = &[
    Kind {
        endpoints: STATUS_STORES_METADATA,
        fields: &[
            field("spec.clusterIP", NEVER_REPLACED).only(HAS_ADDRESS),
            field("spec.clusterIPs[*]", NEVER_REPLACED).only(HAS_ADDRESS),
            field("spec.ipFamilies[0]", NEVER_REPLACED).only(NOT_HEADLESS),
            field("spec.healthCheckNodePort", NEVER_REPLACED).when(
                "while a LoadBalancer has externalTrafficPolicy Local",
                |write| {
                    both(write, |spec| {
                        spec.get("type").text() == "LoadBalancer" && spec.get("externalTrafficPolicy").text() == "Local"
                    })
                },
            ),
            fixed("spec.loadBalancerClass").when("while the type is LoadBalancer", |write| {
                both(write, |spec| spec.get("type").text() == "LoadBalancer")
            }),
        ],
        remedy: "Keep the stored value, or delete the Service and create it again; its addresses will change.",
        unstored: &[
            unstored("spec.internalTrafficPolicy", Cause::Always("an ExternalName Service has no use for it"))
                .when("if the type is ExternalName", |write| write.new.at("spec.type").text() == "ExternalName"),
            unstored("spec.sessionAffinityConfig", Cause::OnArrival("it needs sessionAffinity: ClientIP"))
                .when("unless sessionAffinity is ClientIP", |write| {
                    write.new.at("spec.sessionAffinity").text() != "ClientIP"
                }),
        ],
        ..kind("", "Service")
    },
    Kind {
        fields: &[fixed("addressType")],
        unstored: &[
            unstored(
                "endpoints[*].deprecatedTopology",
                Cause::Always("the field is retired; zone and nodeName replace it"),
            ),
            gated("endpoints[*].hints.forNodes", "PreferSameTrafficDistribution", 33),
        ],
        ..kind("discovery.k8s.io", "EndpointSlice")
    },
    Kind { endpoints: STATUS_STORES_METADATA, ..kind("networking.k8s.io", "Ingress") },
    Kind { fields: &[fixed("spec.controller")], ..kind("networking.k8s.io", "IngressClass") },
    Kind { fields: &[fixed("spec.parentRef")], ..kind("networking.k8s.io", "IPAddress") },
    Kind {
        endpoints: &[Endpoint { versions: Versions::since(36), ..MAIN }, endpoint("status", SPEC_AND_METADATA)],
        fields: &[
            fixed("spec.cidrs").until(32),
            field(
                "spec.cidrs",
                rule("can only gain a second range", |site| {
                    site.refuse_if(site.old.items().len() != 1 || !site.new.items().starts_with(site.old.items()))
                }),
            ),
        ],
        remedy: "Keep the stored ranges, and add another ServiceCIDR.",
        ..kind("networking.k8s.io", "ServiceCIDR")
    },
];
