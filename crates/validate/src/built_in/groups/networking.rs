//! Validation of the `networking.k8s.io` API group.

use write_guard_server::formats::{DNS_1035_LABEL, Format, format, is_dns_subdomain};
use write_guard_server::shape::GoStruct as Go;
use write_guard_server::versions::Versions;

use super::core::services::one_of_each_family;
use crate::built_in::need::Need::{All, Among, AtMost, Declared, In, Longest, Only, Port, Set};
use crate::built_in::need::{FieldTable, LABEL, Need, RANGE, SEGMENT, SET_LABEL, SET_SEGMENT, SUBDOMAIN};
use crate::built_in::site::Site;
use crate::built_in::syntax::addresses::{self, CANONICAL_RANGE};
use crate::built_in::syntax::names::{DOMAIN_AND_PATH, PORT_NAME};
use crate::built_in::syntax::paths::ABSOLUTE;

static HOST: Format = format(
    "",
    |host| host.len() <= 253 && is_dns_subdomain(host.strip_prefix("*.").unwrap_or(host)),
    "a DNS name in lower case, which may start with '*.', without a scheme or a port",
);
static PLAIN_PATH: Format = format(
    "",
    |path| {
        !["//", "/./", "/../", "%2f", "%2F"].iter().any(|part| path.contains(part))
            && !path.ends_with("/.")
            && !path.ends_with("/..")
    },
    "a path without '//', '%2F', '.' and '..'",
);

const REFERENCE: [(&str, Need); 3] = [("apiGroup", SUBDOMAIN), ("kind", SET_SEGMENT), ("name", SET_SEGMENT)];

#[rustfmt::skip]
pub(super) const FIELDS: FieldTable = &[
    (Go::NetworkingV1HTTPIngressPath, &[
        ("path", In(&ABSOLUTE)),
        ("pathType", All(&[Set, Among(&["Exact", "ImplementationSpecific", "Prefix"])])),
    ]),
    (Go::NetworkingV1HTTPIngressRuleValue, &[("paths", Set)]),
    (Go::NetworkingV1IPAddressSpec, &[("parentRef", Set)]),
    (Go::NetworkingV1IPBlock, &[("cidr", All(&[Set, RANGE])), ("except", RANGE)]),
    (Go::NetworkingV1IngressClassParametersReference, &REFERENCE),
    (Go::NetworkingV1IngressClassSpec, &[("controller", All(&[Set, In(&DOMAIN_AND_PATH), Longest(250)]))]),
    (Go::NetworkingV1IngressRule, &[("host", In(&HOST))]),
    (Go::NetworkingV1IngressServiceBackend, &[("name", All(&[SET_LABEL, Only(Versions::until(35), &In(&DNS_1035_LABEL))]))]),
    (Go::NetworkingV1IngressSpec, &[("ingressClassName", SUBDOMAIN)]),
    (Go::NetworkingV1IngressTLS, &[("hosts", In(&HOST)), ("secretName", SUBDOMAIN)]),
    (Go::NetworkingV1NetworkPolicyPort, &[("endPort", Port), ("port", Port), ("protocol", Declared)]),
    (Go::NetworkingV1NetworkPolicySpec, &[("policyTypes", All(&[AtMost(2), Declared]))]),
    (Go::NetworkingV1ParentReference, &[("group", SUBDOMAIN), ("name", SET_SEGMENT), ("namespace", SEGMENT), ("resource", SET_SEGMENT)]),
    (Go::NetworkingV1ServiceBackendPort, &[("name", In(&PORT_NAME)), ("number", Port)]),
    (Go::NetworkingV1ServiceCIDRSpec, &[("cidrs", All(&[Set, In(&CANONICAL_RANGE)]))]),
];

pub(super) fn check_relations(site: &mut Site<'_, '_>) {
    match site.shape.go_struct() {
        Go::NetworkingV1HTTPIngressPath if matches!(site.text("pathType"), "Exact" | "Prefix") => {
            site.require("path", "with this pathType", &["pathType"]).advising("Set it, to / for all paths.");
            site.need("path", In(&PLAIN_PATH));
        }
        Go::NetworkingV1IPBlock => exceptions(site),
        Go::NetworkingV1Ingress if site.is_create() => ingress_class(site),
        Go::NetworkingV1IngressBackend => {
            site.require_one_of(&["resource", "service"]);
            site.within("resource", &mut |resource| {
                REFERENCE.into_iter().for_each(|(key, need)| resource.need(key, need))
            });
        }
        Go::NetworkingV1IngressClassParametersReference => {
            site.need("scope", Among(&["Cluster", "Namespace"]));
            site.need("namespace", LABEL);
            if site.text("scope") == "Namespace" {
                site.require("namespace", "where scope is Namespace", &["scope"]);
            }
        }
        Go::NetworkingV1IngressRule if addresses::address(site.text("host")).is_some() => {
            site.must_be("host", "a DNS name, and not an IP address", &[])
                .advising("Remove it: a rule without a host matches any.");
        }
        Go::NetworkingV1IngressSpec => _ = site.require_one_of(&["defaultBackend", "rules"]),
        Go::NetworkingV1NetworkPolicyPeer => _ = site.require_one_of(&["ipBlock", "namespaceSelector", "podSelector"]),
        Go::NetworkingV1NetworkPolicyPort if site.has("endPort") => match site.int("port") {
            Some(first) if site.int("endPort").is_some_and(|last| last < first) => {
                site.must_be("endPort", format_args!("at least port, {first}"), &["port"]).advising("Swap the two.");
            }
            Some(_) => {}
            None => _ = site.forbid("endPort", "unless port is a number", &["port"]),
        },
        Go::NetworkingV1ServiceBackendPort => _ = site.require_one_of(&["name", "number"]),
        Go::NetworkingV1ServiceCIDRSpec => one_of_each_family(site, "cidrs"),
        _ => {}
    }
}

fn exceptions(site: &mut Site<'_, '_>) {
    let Some(whole) = addresses::range(site.text("cidr")) else { return };
    site.each("except", |exception| {
        if addresses::range(exception.text("")).is_some_and(|part| part == whole || !whole.contains(&part)) {
            exception
                .must_be("", format_args!("a smaller range inside the cidr, {whole}"), &[])
                .advising("Remove it, or widen the cidr.");
        }
    });
}

fn ingress_class(site: &mut Site<'_, '_>) {
    let class = site.get("spec.ingressClassName");
    site.each_member("metadata.annotations", |key, annotation| {
        if key == "kubernetes.io/ingress.class" && class.is_set() && annotation.value != class {
            annotation
                .must_be("", "the same as spec.ingressClassName", &["^^^spec.ingressClassName"])
                .advising("Remove the annotation.");
        }
    });
}
