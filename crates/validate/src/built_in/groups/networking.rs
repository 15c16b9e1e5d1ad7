//! Validation of the `networking.k8s.io` API group.

use write_guard_server::formats::CIDR;
use write_guard_server::shape::GoStruct;

use crate::built_in::need::Need::{Among, Declared, In, Port, Set};
use crate::built_in::need::{FieldTable, HOST, LABEL, PORT_NAME, SUBDOMAIN};
use crate::built_in::site::Site;

#[rustfmt::skip]
pub(super) const FIELDS: FieldTable = &[
    (GoStruct::NetworkingV1HTTPIngressPath, &[
        ("pathType", Set), ("pathType", Among(&["Exact", "ImplementationSpecific", "Prefix"])),
    ]),
    (GoStruct::NetworkingV1HTTPIngressRuleValue, &[("paths", Set)]),
    (GoStruct::NetworkingV1IPBlock, &[("cidr", Set), ("cidr", In(&CIDR))]),
    (GoStruct::NetworkingV1IngressClassSpec, &[("controller", Set)]),
    (GoStruct::NetworkingV1IngressRule, &[("host", In(&HOST))]),
    (GoStruct::NetworkingV1IngressServiceBackend, &[("name", Set), ("name", LABEL)]),
    (GoStruct::NetworkingV1IngressSpec, &[("ingressClassName", SUBDOMAIN)]),
    (GoStruct::NetworkingV1IngressTLS, &[("hosts", In(&HOST)), ("secretName", SUBDOMAIN)]),
    (GoStruct::NetworkingV1NetworkPolicyPort, &[("port", Port), ("protocol", Declared)]),
    (GoStruct::NetworkingV1NetworkPolicySpec, &[("policyTypes", Declared)]),
    (GoStruct::NetworkingV1ServiceBackendPort, &[("name", In(&PORT_NAME)), ("number", Port)]),
];

pub(super) fn check_relations(site: &mut Site<'_, '_>) {
    match site.shape.go_struct() {
        GoStruct::NetworkingV1HTTPIngressPath => ingress_path(site),
        GoStruct::NetworkingV1IngressBackend => site.require_one_of(&["resource", "service"]),
        GoStruct::NetworkingV1IngressSpec => site.require_one_of(&["defaultBackend", "rules"]),
        GoStruct::NetworkingV1NetworkPolicyPeer => {
            site.require_one_of(&["ipBlock", "namespaceSelector", "podSelector"])
        }
        GoStruct::NetworkingV1ServiceBackendPort => site.require_one_of(&["name", "number"]),
        _ => {}
    }
}

fn ingress_path(site: &mut Site<'_, '_>) {
    if matches!(site.text("pathType"), "Exact" | "Prefix") && !site.text("path").starts_with('/') {
        site.must_be("path", "an absolute path", &[]);
    }
}
