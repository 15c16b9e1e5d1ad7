//! Services and Endpoints.

use std::collections::HashMap;
use std::ops::RangeInclusive;

use write_guard_server::formats::{Format, format, is_dns_subdomain};
use write_guard_server::shape::GoStruct as Go;
use write_guard_server::validation::{Cause, Violation};
use write_guard_server::versions::Versions;
use write_guard_value::json::Json;
use write_guard_value::path::Step;

use crate::built_in::need::Need::{All, Among, AtMost, Declared, Distinct, In, Labels, Only, Port, Set, Within};
use crate::built_in::need::{ADDRESS, FieldTable, LABEL, QUALIFIED, RANGE, REMOTE_ADDRESS, SET_PORT, SUBDOMAIN};
use crate::built_in::site::Site;
use crate::built_in::syntax::addresses::{self, IPV4, IPV6};

static EXTERNAL_NAME: Format = format(
    "",
    |name| is_dns_subdomain(name.strip_suffix('.').unwrap_or(name)),
    "a DNS name in lower case, without a scheme or a port",
);

const KUBELET_PORT: i64 = 10_250;
/// The default of the server's flag `--service-node-port-range`.
const NODE_PORTS: RangeInclusive<i64> = 30_000..=32_767;

#[rustfmt::skip]
pub(crate) const FIELDS: FieldTable = &[
    (Go::CoreV1EndpointAddress, &[("hostname", LABEL), ("ip", All(&[Set, REMOTE_ADDRESS])), ("nodeName", SUBDOMAIN)]),
    (Go::CoreV1EndpointPort, &[("appProtocol", QUALIFIED), ("name", LABEL), ("port", SET_PORT), ("protocol", Declared)]),
    (Go::CoreV1ServicePort, &[
        ("appProtocol", QUALIFIED),
        ("name", LABEL),
        
        ("port", SET_PORT),
        ("protocol", Declared),
    ]),
    (Go::CoreV1ServiceSpec, &[
        ("externalIPs", REMOTE_ADDRESS),
        ("externalTrafficPolicy", Declared),
        
        ("ipFamilies", All(&[Among(&["IPv4", "IPv6"]), Distinct])),
        ("ipFamilyPolicy", Declared),
        ("loadBalancerClass", QUALIFIED),
        ("selector", Labels),
        ("sessionAffinity", Declared),
        ("trafficDistribution", All(&[
            Among(&["PreferClose", "PreferSameNode", "PreferSameZone"]),
            Only(Versions::until(33), &Among(&["PreferClose"])),
        ])),
        ("type", Declared),
    ]),
];

pub(crate) fn check_relations(site: &mut Site<'_, '_>) {
    match site.shape.go_struct() {
        Go::CoreV1EndpointSubset => {
            site.require_one_of(&["addresses", "notReadyAddresses"]);
            port_names(site);
        }
        Go::CoreV1Service => annotations(site),
        Go::CoreV1ServiceSpec => spec(site),
        _ => {}
    }
}

fn port_names(site: &mut Site<'_, '_>) {
    if site.get("ports").items().len() > 1 {
        site.each("ports", |port| _ = port.require("name", "where there are several ports", &[]));
    }
}

fn spec(site: &mut Site<'_, '_>) {
    let kind = site.text_or("type", "ClusterIP");
    port_names(site);
    site.each("ports", |port| {
        if !port.lacks("targetPort") {
            port.need("targetPort", Port);
        }
        if kind == "LoadBalancer" && port.int("port") == Some(KUBELET_PORT) {
            port.refuse("port", "a load balancer must not expose the kubelet's port")
                .advising("Use another port.")
                .only_in(Versions::until(32));
        }
        if kind == "ClusterIP" {
            port.forbid("nodePort", "in a Service of the type ClusterIP", &["^^type"])
                .advising("Remove it, or use the type NodePort.");
        } else if kind != "ExternalName" {
            node_port(port, "nodePort");
        }
    });
    node_port(site, "healthCheckNodePort");
    if matches!(kind, "LoadBalancer" | "NodePort") && site.is_create() {
        shared_node_ports(site);
    }
    if kind == "ExternalName" {
        site.need("externalName", All(&const { [Set, In(&EXTERNAL_NAME)] }));
        if site.lacks("clusterIP") && site.is_create() {
            site.forbid("clusterIPs", "in a Service of the type ExternalName", &["type"]);
        }
    } else {
        site.need("internalTrafficPolicy", Declared);
        cluster_addresses(site);
        if site.text("clusterIP") != "None" && site.get("clusterIPs").item(0).text() != "None" {
            site.require("ports", "", &["type", "clusterIP"])
                .advising("Add a port, or make the Service headless with clusterIP: None.");
        }
    }
    if kind == "ExternalName" || kind == "ClusterIP" && site.lacks("externalIPs") {
        site.forbid("externalTrafficPolicy", "in a Service that cannot be reached from outside", &["type"])
            .advising("Remove it, or use the type NodePort or LoadBalancer.");
    }
    if kind == "LoadBalancer" && site.lacks("externalTrafficPolicy") {
        site.forbid("healthCheckNodePort", "unless externalTrafficPolicy is Local", &[]);
    }
    if site.text("sessionAffinity") == "ClientIP" {
        site.within("sessionAffinityConfig.clientIP", &mut |config| config.need("timeoutSeconds", Within(1, 86_400)));
    }
    site.each("loadBalancerSourceRanges", |range| source_range(range, range.text("")));
}

fn node_port(site: &mut Site<'_, '_>, key: &'static str) {
    let Some(port) = site.int(key).filter(|port| *port != 0 && !NODE_PORTS.contains(port)) else { return };
    // A stored Service with such a port shows that its server has another range.
    let stored =
        site.root.stored.at("spec.ports").items().iter().take(100).filter_map(|port| port.get("nodePort").int());
    let (cause, remedy) = match port {
        1..=65_535 if stored.into_iter().any(|port| !NODE_PORTS.contains(&port)) => return,
        1..=65_535 => (
            Cause::ByDefault,
            "Use a port in that range, or leave it out, unless the server's --service-node-port-range allows it.",
        ),
        _ => (Cause::Value, "Use a port in that range, or leave it out."),
    };
    let demand = format!("it must be from {} to {}", NODE_PORTS.start(), NODE_PORTS.end());
    site.report(Violation::new(cause, &site.path_to(key), site.get(key), demand)).advising(remedy);
}

/// A new Service gets one node port for two protocols only if their `port` is the same too. With one protocol it is a
/// clash, which the table of unions has.
fn shared_node_ports(site: &mut Site<'_, '_>) {
    let mut users = HashMap::new();
    site.each("ports", |port| {
        let Some((number, own)) = port.int("nodePort").filter(|number| *number != 0).zip(port.int("port")) else {
            return;
        };
        let protocol = port.text_or("protocol", "TCP");
        let (first, first_protocol) = *users.entry(number).or_insert((own, protocol));
        if first != own && first_protocol != protocol {
            port.refuse("nodePort", format!("port {first} has it already"))
                .advising("Use another node port, or the same port.");
        }
    });
}

/// The server ignores blanks around a source range.
fn source_range<'a>(site: &mut Site<'_, 'a>, range: &'a str) {
    Site { path: site.path, shape: site.shape, value: Json::Text(range.trim()), root: site.root, found: site.found }
        .must_meet(RANGE);
}

fn cluster_addresses(site: &mut Site<'_, '_>) {
    let (single, list) = (site.text("clusterIP"), site.get("clusterIPs"));
    // On an update the server brings the list into line with `clusterIP`.
    if !list.items().is_empty() && single != list.item(0).text() && site.is_create() {
        site.must_be("clusterIP", "the first of clusterIPs", &["clusterIPs"])
            .advising("Make the two agree, or remove clusterIPs.");
        return;
    }
    if single == "None" {
        site.need("clusterIPs", AtMost(1));
    } else {
        site.need("clusterIP", ADDRESS);
        site.within("clusterIPs", &mut |list| {
            list.step(Step::Index(1), list.value.item(1), |second| second.must_meet(ADDRESS))
        });
        one_of_each_family(site, "clusterIPs");
        let addresses = [site.get("clusterIP"), list.item(1)];
        let mut addresses = addresses.iter().map(|address| address.text());
        site.each("ipFamilies", |family| {
            let address = addresses.next().filter(|address| addresses::address(address).is_some());
            let own = address.map(|address| if (IPV4.holds)(address) { "IPv4" } else { "IPv6" });
            if let Some(own) = own.filter(|own| *own != family.text("")) {
                family.must_be("", "the family of the cluster IP in the same place", &[]).near(Json::Text(own));
            }
        });
    }
    let has_two = ["clusterIPs", "ipFamilies"].into_iter().find(|key| site.get(key).items().len() == 2);
    let is_headless_alone = single == "None" && site.lacks("selector");
    let is_single = site.text("ipFamilyPolicy") == "SingleStack" || !site.has("ipFamilyPolicy") && !is_headless_alone;
    // On an update to a single stack, the server cuts the stored lists short.
    if let Some(key) = has_two.filter(|_| is_single && site.is_create()) {
        site.must_be("ipFamilyPolicy", format_args!("PreferDualStack or RequireDualStack with two {key}"), &[])
            .near(Json::Text("PreferDualStack"));
    }
}

/// Checks that a list of addresses or ranges has at most one of IPv4 and one of IPv6.
pub(crate) fn one_of_each_family(site: &mut Site<'_, '_>, key: &'static str) {
    let family = |item: Json<'_>| {
        Some((IPV6.holds)(item.text().split('/').next().filter(|start| addresses::address(start).is_some())?))
    };
    site.unique(key, "IP family", family);
}

fn annotations(site: &mut Site<'_, '_>) {
    let (all, spec) = (site.get("metadata.annotations"), site.get("spec"));
    site.each_member("metadata.annotations", |key, annotation| match key {
        "service.beta.kubernetes.io/load-balancer-source-ranges"
            if spec.get("loadBalancerSourceRanges").items().is_empty() =>
        {
            if spec.get("type").text() != "LoadBalancer" {
                annotation
                    .refuse("", "it is only for a Service of the type LoadBalancer")
                    .reading(&["^^^spec.type"])
                    .advising("Remove it.");
            } else if !annotation.text("").trim().is_empty() {
                annotation.text("").split(',').for_each(|range| source_range(annotation, range));
            }
        }
        "service.kubernetes.io/topology-mode" => {
            const OLD_KEY: &str = "service.kubernetes.io/topology-aware-hints";
            if all.member(OLD_KEY).is_some_and(|old| old != annotation.value) {
                let old = annotation.path_to("^").join(&[Step::Key(OLD_KEY)]);
                let violation =
                    Violation::must_be(annotation.path, annotation.value, format_args!("the same as {OLD_KEY}"));
                annotation.report(violation.reading([old])).advising("Remove that older annotation.");
            }
        }
        _ => {}
    });
}
