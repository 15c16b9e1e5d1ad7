//! Pods, pod templates, and the fields of a pod's spec that tie its containers together.

use std::collections::{HashMap, HashSet};

use write_guard_server::formats::{Format, format, is_dns_subdomain};
use write_guard_server::shape::GoStruct as Go;
use write_guard_server::versions::Versions;
use write_guard_value::json::Json;

use super::surroundings::{Surroundings, each_container};
use super::{containers, resources};
use crate::built_in::need::Need::{All, AtMost, Declared, In, Labels, Longest, Only, Set, Within};
use crate::built_in::need::{ADDRESS, COUNT, FieldTable, LABEL, SET_LABEL, SET_QUALIFIED, SUBDOMAIN};
use crate::built_in::site::Site;
use crate::built_in::syntax::names::is_label_with_underscores;
use crate::built_in::{metadata, pod_template};

static SEARCH_DOMAIN: Format = format("", is_search_domain, "a DNS name in lower case, or a dot");
static PLAIN_SEARCH_DOMAIN: Format = format(
    "",
    |name| is_dns_subdomain(name.strip_suffix('.').unwrap_or(name)),
    "a DNS name in lower case, without underscores",
);

#[rustfmt::skip]
pub(crate) const FIELDS: FieldTable = &[
    (Go::CoreV1HostAlias, &[("hostnames", SUBDOMAIN), ("ip", All(&[Set, ADDRESS]))]),
    (Go::CoreV1PodDNSConfig, &[
        ("nameservers", All(&[AtMost(3), ADDRESS])),
        ("searches", All(&[AtMost(32), In(&SEARCH_DOMAIN), Only(Versions::until(32), &In(&PLAIN_SEARCH_DOMAIN))])),
    ]),
    (Go::CoreV1PodDNSConfigOption, &[("name", Set)]),
    (Go::CoreV1PodReadinessGate, &[("conditionType", SET_QUALIFIED)]),
    (Go::CoreV1PodResourceClaim, &[
        ("name", SET_LABEL),
        ("resourceClaimName", SUBDOMAIN),
        ("resourceClaimTemplateName", SUBDOMAIN),
    ]),
    (Go::CoreV1PodSchedulingGate, &[("name", SET_QUALIFIED)]),
    (Go::CoreV1PodSpec, &[
        ("activeDeadlineSeconds", Within(1, i32::MAX as i64)),
        ("containers", Set),
        ("dnsPolicy", Declared),
        ("hostname", LABEL),
        ("hostnameOverride", All(&[SUBDOMAIN, Longest(64)])),
        ("nodeName", SUBDOMAIN),
        ("nodeSelector", Labels),
        ("preemptionPolicy", Declared),
        ("priorityClassName", SUBDOMAIN),
        ("restartPolicy", Declared),
        ("runtimeClassName", SUBDOMAIN),
        ("serviceAccountName", SUBDOMAIN),
        ("subdomain", LABEL),
    ]),
    (Go::CoreV1ReplicationControllerSpec, &[("minReadySeconds", COUNT), ("replicas", COUNT), ("template", Set)]),
];

fn is_search_domain(name: &str) -> bool {
    let is_label = |label: &str| is_label_with_underscores(label.strip_prefix('_').unwrap_or(label));
    let bare = name.strip_suffix('.').unwrap_or(name);
    name == "." || bare.len() <= 253 && bare.split('.').all(is_label)
}

pub(crate) fn check_relations(site: &mut Site<'_, '_>) {
    match site.shape.go_struct() {
        Go::CoreV1Pod => pod(site),
        Go::CoreV1PodDNSConfig => {
            let lengths = site.get("searches").items().iter().map(|name| name.text().len() + 1);
            if lengths.sum::<usize>() > 2048 + 1 {
                site.must_be("searches", "at most 2048 characters together", &[]).advising("Remove some of them.");
            }
        }
        Go::CoreV1PodResourceClaim => _ = site.require_one_of(&["resourceClaimName", "resourceClaimTemplateName"]),
        Go::CoreV1PodSpec => spec(site),
        Go::CoreV1PodTemplateSpec => site.within("metadata", &mut metadata::of_labels_and_annotations),
        Go::CoreV1ReplicationControllerSpec if site.has("template") => {
            if site.lacks("template.metadata.labels") {
                site.require("selector", "if the template has no labels", &[]);
            }
            site.need("selector", Labels);
            pod_template::check_labels(site, site.get("selector"), Json::Null);
            pod_template::check_long_running(site);
        }
        _ => {}
    }
}

fn spec(site: &mut Site<'_, '_>) {
    let pod = Surroundings::of(site);
    site.each("initContainers", |container| containers::in_pod(container, &pod, true));
    site.each("containers", |container| containers::in_pod(container, &pod, false));
    host_ports(site);
    resources::of_pod(site);
    if site.text("dnsPolicy") == "None" {
        site.require("dnsConfig.nameservers", "where dnsPolicy is None", &["dnsPolicy"])
            .advising("List a name server, or use another dnsPolicy.");
    }
    if site.lacks("serviceAccountName") {
        site.need("serviceAccount", SUBDOMAIN);
    }
    for other in ["hostNetwork", "setHostnameAsFQDN"] {
        if site.is_true(other) {
            site.forbid("hostnameOverride", format_args!("with {other}"), &[other]);
        }
    }
    if site.is_create() || site.root.go_struct != Go::CoreV1Pod {
        site.forbid("ephemeralContainers", "in a template or a new pod", &[])
            .advising("Remove it. kubectl debug adds one to a pod that runs.");
    }
}

fn host_ports(site: &mut Site<'_, '_>) {
    let (is_on_host, is_pod) = (site.is_true("hostNetwork"), site.root.go_struct == Go::CoreV1Pod);
    // Two ports of one container with the same `hostPort` are a clash, which the table of unions has.
    let mut taken = HashMap::new();
    let mut number = 0;
    site.each("containers", |container| {
        number += 1;
        container.each("ports", |port| {
            let (inside, outside) = (port.int("containerPort"), port.int("hostPort").filter(|port| *port != 0));
            if let (true, Some(inside), Some(outside)) = (is_on_host, inside, outside)
                && inside != outside
            {
                port.must_be(
                    "hostPort",
                    "the containerPort where hostNetwork is true",
                    &["containerPort", "^^^^hostNetwork"],
                )
                .near(Json::Int(inside));
            }
            // A pod on the host's network gets each of its ports as a host port, and a template does not.
            let Some(used) = outside.or(inside.filter(|_| is_on_host && is_pod)) else { return };
            let protocol = port.text_or("protocol", "TCP");
            let own = (number, outside.is_some());
            if taken.insert((protocol, port.text("hostIP"), used), own).is_some_and(|other| other != own || !own.1) {
                port.repeats("port on the host");
            }
        });
    });
}

/// What a pod must meet and a template need not.
fn pod(site: &mut Site<'_, '_>) {
    let name = site.text("metadata.name");
    site.within("spec", &mut |spec| {
        each_container(spec, |container| {
            let image = container.text("image");
            if image != image.trim() {
                container.must_be("image", "without blanks around it", &[]).near(Json::Text(image.trim()));
            }
        });
        if spec.is_create() && spec.has("schedulingGates") {
            spec.forbid("nodeName", "while the pod has schedulingGates", &[]);
        }
        let ephemeral = spec.get("volumes").items().iter().filter(|volume| volume.get("ephemeral").is_set());
        let made: HashSet<_> = ephemeral.map(|volume| format!("{name}-{}", volume.get("name").text())).collect();
        spec.each("volumes", |volume| {
            if made.contains(volume.text("persistentVolumeClaim.claimName")) {
                volume
                    .refuse("persistentVolumeClaim.claimName", "it must not be the claim of an ephemeral volume")
                    .advising("Mount that volume itself.");
            }
            if volume.has("ephemeral") && name.len() + 1 + volume.text("name").len() > 253 {
                volume
                    .must_be("name", "at most 252 characters together with the pod's name", &[])
                    .advising("Shorten one of them.");
            }
            volume.within("image", &mut |image| image.need("reference", Set));
        });
    });
}
