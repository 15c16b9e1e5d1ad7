//! Validation of the `resource.k8s.io` API group, apart from its CEL and the devices that a driver describes.

use write_guard_server::formats::{Format, LABEL_VALUE, format, is_dns_subdomain, is_qualified_name};
use write_guard_server::shape::GoStruct as Go;
use write_guard_server::versions::Versions;

use super::core::volumes::only_labels_and_annotations;
use crate::built_in::need::Need::{All, Among, AtMost, Declared, Distinct, DistinctBy, In, Longest, Only, Set};
use crate::built_in::need::{COUNT, FieldTable, Need, POSITIVE, QUALIFIED, SET_LABEL, SET_SUBDOMAIN, SUBDOMAIN};
use crate::built_in::site::{Names, Site};
use crate::built_in::syntax::names::{DRIVER, is_identifier};

static ATTRIBUTE: Format = format(
    "",
    // The server does not look into a name with several slashes.
    |name| {
        name.split_once('/').is_some_and(|(domain, name)| {
            name.contains('/') || (DRIVER.holds)(domain) && name.len() <= 32 && is_identifier(name)
        })
    },
    "a domain, a slash and a name of at most 32 letters, digits and '_', such as example.com/model",
);
static EXTENDED_RESOURCE: Format = format(
    "",
    |name| {
        is_qualified_name(name)
            && name
                .split_once('/')
                .is_some_and(|(domain, _)| is_dns_subdomain(domain) && !domain.ends_with("kubernetes.io"))
    },
    "a name with a prefix outside kubernetes.io, such as example.com/gpu",
);

static POOL: Format = format(
    "",
    |name| name.len() <= 253 && name.split('/').all(is_dns_subdomain),
    "DNS names in lower case, with slashes between",
);

const FEW: Need = AtMost(32);
const REQUEST: &[(&str, Need)] = &[
    ("allocationMode", Among(&["All", "ExactCount"])),
    ("count", POSITIVE),
    ("deviceClassName", SET_SUBDOMAIN),
    ("selectors", FEW),
];

#[rustfmt::skip]
pub(super) const FIELDS: FieldTable = &[
    (Go::ResourceV1CELDeviceSelector, &[("expression", All(&[Set, Longest(10 << 10)]))]),
    (Go::ResourceV1Device, &[("name", SET_LABEL)]),
    (Go::ResourceV1DeviceClaim, &[("config", FEW), ("constraints", FEW), ("requests", FEW)]),
    (Go::ResourceV1DeviceClaimConfiguration, &[("opaque", Set), ("requests", All(&[FEW, Distinct]))]),
    (Go::ResourceV1DeviceClassConfiguration, &[("opaque", Set)]),
    (Go::ResourceV1DeviceClassSpec, &[("config", FEW), ("extendedResourceName", In(&EXTENDED_RESOURCE)), ("selectors", FEW)]),
    (Go::ResourceV1DeviceConstraint, &[
        ("distinctAttribute", In(&ATTRIBUTE)),
        ("matchAttribute", In(&ATTRIBUTE)),
        ("requests", All(&[FEW, Distinct])),
    ]),
    (Go::ResourceV1DeviceRequest, &[("firstAvailable", All(&[AtMost(8), DistinctBy("name")])), ("name", SET_LABEL)]),
    (Go::ResourceV1DeviceSelector, &[("cel", Set)]),
    (Go::ResourceV1DeviceSubRequest, REQUEST),
    (Go::ResourceV1DeviceSubRequest, &[("name", SET_LABEL)]),
    (Go::ResourceV1DeviceToleration, &[
        ("effect", All(&[Declared, Only(Versions::until(34), &Among(&["NoExecute", "NoSchedule"]))])),
        ("key", QUALIFIED),
        ("operator", Among(&["Equal", "Exists"])),
    ]),
    (Go::ResourceV1ExactDeviceRequest, REQUEST),
    (Go::ResourceV1OpaqueDeviceConfiguration, &[("driver", All(&[Set, In(&DRIVER)]))]),
    (Go::ResourceV1ResourcePool, &[
        ("generation", COUNT),
        ("name", All(&[Set, In(&POOL)])),
        ("resourceSliceCount", All(&[Set, POSITIVE])),
    ]),
    (Go::ResourceV1ResourceSliceSpec, &[("driver", All(&[Set, In(&DRIVER)])), ("nodeName", SUBDOMAIN)]),
];

pub(super) fn check_relations(site: &mut Site<'_, '_>) {
    match site.shape.go_struct() {
        Go::ResourceV1DeviceClaim => named_requests(site),
        Go::ResourceV1DeviceConstraint => _ = site.require_one_of(&["distinctAttribute", "matchAttribute"]),
        Go::ResourceV1DeviceRequest => _ = site.require_one_of(&["exactly", "firstAvailable"]),
        Go::ResourceV1DeviceSubRequest | Go::ResourceV1ExactDeviceRequest if site.text("allocationMode") == "All" => {
            site.forbid("count", "where allocationMode is All", &[]);
        }
        Go::ResourceV1DeviceToleration if site.text("operator") == "Exists" => {
            _ = site.forbid("value", "with the operator Exists", &[])
        }
        Go::ResourceV1DeviceToleration => site.need("value", In(&LABEL_VALUE)),
        Go::ResourceV1OpaqueDeviceConfiguration if !site.get("parameters").is_map() => {
            site.must_be("parameters", "a map", &[]).advising("Give the driver's settings there, or {}.");
        }
        Go::ResourceV1ResourceSliceSpec => {
            _ = site.require_one_of(&["allNodes", "nodeName", "nodeSelector", "perDeviceNodeSelection"])
        }
        Go::ResourceV1ResourceClaimTemplateSpec => site.within("metadata", &mut only_labels_and_annotations),
        _ => {}
    }
}

/// A constraint or a configuration names a request, or one of its alternatives as `request/alternative`.
fn named_requests(site: &mut Site<'_, '_>) {
    let mut all = Vec::new();
    for request in site.get("requests").items() {
        let name = request.get("name").text();
        all.push(name.to_owned());
        all.extend(
            request.get("firstAvailable").items().iter().map(|other| format!("{name}/{}", other.get("name").text())),
        );
    }
    let names: Names<'_> = all.iter().map(String::as_str).collect();
    for list in ["config", "constraints"] {
        site.each(list, |holder| {
            holder.each("requests", |name| {
                name.must_meet(Need::Filled);
                name.require_listed("", "a request", &names, &["^^^^requests.name"]);
            });
        });
    }
}
