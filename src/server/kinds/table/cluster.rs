//! Nodes, certificates, devices, scheduling and the API server's own configuration.

use super::build::{STATUS_ALONE, STATUS_STORES_METADATA, defaults, endpoint, field, fixed, gated, kind, unstored};
use crate::server::kinds::entry::{Cause, Defaults, Endpoint, Field, Kind, Selection, Site, Unstored};
use crate::server::kinds::transitions::{NEVER_REPLACED, NO_NEW_ITEMS, SET_ONCE, is_true, rule};
use crate::server::write::Write;
use crate::value::json::Json;
use crate::value::path::Path;

const fn with_status(group: &'static str, name: &'static str) -> Kind {
    Kind { endpoints: STATUS_ALONE, ..kind(group, name) }
}

pub(super) const KINDS: &[Kind] = &[
    Kind {
        endpoints: STATUS_STORES_METADATA,
        creates_with_status: true,
        fields: &[
            field("spec.podCIDR", SET_ONCE),
            field("spec.podCIDRs", SET_ONCE),
            field("spec.providerID", SET_ONCE),
            fixed("spec.externalID"),
        ],
        remedy: "Keep the stored value, or drain and delete the node and let it register again.",
        unstored: &[
            unstored("spec.configSource", Cause::Retired),
            unstored("status.config", Cause::Retired),
            gated("status.declaredFeatures", "NodeDeclaredFeatures", 35),
        ],
        sets_itself: |write| {
            let follows_capacity = write.new.at("status.allocatable") == write.new.at("status.capacity");
            Vec::from_iter(follows_capacity.then_some("status.allocatable"))
        },
        ..kind("", "Node")
    },
    Kind {
        endpoints: STATUS_STORES_METADATA,
        fields: DEFINITION,
        remedy: "Keep the stored value, or define a new resource; deleting a CRD deletes all its objects.",
        defaults: &[defaults("", r#"{"spec":{"conversion":{"strategy":"None"}}}"#)],
        sets_itself: |write| {
            let storage =
                write.new.at("spec.versions").items().iter().filter(|version| version.get("storage").is_true());
            let stored = write.new.at("status.storedVersions").items().iter().copied();
            Vec::from_iter(stored.eq(storage.map(|version| version.get("name"))).then_some("status.storedVersions"))
        },
        ..kind("apiextensions.k8s.io", "CustomResourceDefinition")
    },
    Kind {
        endpoints: &[
            endpoint("", &["spec", "status"]),
            Endpoint { discards_some: Some(EDITED_VERDICT), ..endpoint("status", &["spec"]) },
            Endpoint { except: &["status.conditions"], ..endpoint("approval", &["spec", "status"]) },
        ],
        fields: &[
            field("status.certificate", SET_ONCE),
            field(
                "status.conditions",
                rule("cannot lose Approved, Denied or Failed; only /approval adds the first two", verdicts),
            ),
        ],
        remedy: "Keep the stored value, or file a new request.",
        ..kind("certificates.k8s.io", "CertificateSigningRequest")
    },
    Kind { fields: &[fixed("spec.signerName")], ..kind("certificates.k8s.io", "ClusterTrustBundle") },
    Kind {
        fields: &[
            fixed("spec"),
            fixed("status").when("once it is issued, denied or failed", |write| {
                ["Issued", "Denied", "Failed"].iter().any(|outcome| is_true(write.old, outcome))
            }),
        ],
        ..with_status("certificates.k8s.io", "PodCertificateRequest")
    },
    Kind {
        fields: &[
            fixed("spec"),
            field("status.allocation", NEVER_REPLACED).remedy("Clear the allocation first, then set the new one."),
            field("status.reservedFor", NO_NEW_ITEMS)
                .when("once the claim is being deleted", |write| write.old.at("metadata.deletionTimestamp").is_set())
                .remedy("The claim is being deleted: use another."),
        ],
        unstored: &[
            device_capacity("spec.devices.requests[*].exactly.capacity"),
            device_capacity("spec.devices.requests[*].firstAvailable[*].capacity"),
            device_capacity("status.allocation.devices.results[*].shareID"),
            device_capacity("status.allocation.devices.results[*].consumedCapacity"),
            device_binding("status.allocation.devices.results[*].binding*Conditions"),
        ],
        defaults: &[
            device_count("spec.devices.requests[*].exactly"),
            device_count("spec.devices.requests[*].firstAvailable[*]"),
        ],
        ..with_status("resource.k8s.io", "ResourceClaim")
    },
    Kind {
        fields: &[fixed("spec")],
        unstored: &[
            device_capacity("spec.spec.devices.requests[*].exactly.capacity"),
            device_capacity("spec.spec.devices.requests[*].firstAvailable[*].capacity"),
        ],
        defaults: &[
            device_count("spec.spec.devices.requests[*].exactly"),
            device_count("spec.spec.devices.requests[*].firstAvailable[*]"),
        ],
        ..kind("resource.k8s.io", "ResourceClaimTemplate")
    },
    Kind {
        fields: &[fixed("spec.driver"), fixed("spec.nodeName"), fixed("spec.pool.name")],
        unstored: &[
            gated("spec.devices[*].taints", "DRADeviceTaints", 35),
            device_capacity("spec.devices[*].allowMultipleAllocations"),
            device_capacity("spec.devices[*].capacity[*].requestPolicy"),
            device_binding("spec.devices[*].binding*Conditions"),
            device_binding("spec.devices[*].bindsToNode"),
            gated("spec.sharedCounters", "DRAPartitionableDevices", 35),
            gated("spec.perDeviceNodeSelection", "DRAPartitionableDevices", 35),
            gated("spec.devices[*].consumesCounters", "DRAPartitionableDevices", 35),
        ],
        ..kind("resource.k8s.io", "ResourceSlice")
    },
    Kind {
        unstored: &[gated("spec.extendedResourceName", "DRAExtendedResource", 35)],
        ..kind("resource.k8s.io", "DeviceClass")
    },
    with_status("resource.k8s.io", "DeviceTaintRule"),
    Kind {
        fields: &[fixed("value"), fixed("preemptionPolicy")],
        defaults: &[defaults("", r#"{"preemptionPolicy":"PreemptLowerPriority"}"#)],
        ..kind("scheduling.k8s.io", "PriorityClass")
    },
    Kind {
        fields: &[field("spec.controllerRef", SET_ONCE), fixed("spec.podGroup*s")],
        ..kind("scheduling.k8s.io", "Workload")
    },
    Kind {
        fields: &[fixed("spec.podGroupTemplateRef"), fixed("spec.schedulingPolicy")],
        ..with_status("scheduling.k8s.io", "PodGroup")
    },
    Kind { fields: &[fixed("handler")], ..kind("node.k8s.io", "RuntimeClass") },
    Kind {
        fields: &[fixed("spec"), field("status.resourceVersion", SET_ONCE)],
        ..with_status("storagemigration.k8s.io", "StorageVersionMigration")
    },
    Kind {
        defaults: &[defaults("", r#"{"spec":{"matchingPrecedence":1000}}"#)],
        ..with_status("flowcontrol.apiserver.k8s.io", "FlowSchema")
    },
    with_status("flowcontrol.apiserver.k8s.io", "PriorityLevelConfiguration"),
    Kind {
        defaults: &[defaults("", r#"{"spec":{"failurePolicy":"Fail"}}"#)],
        ..with_status("admissionregistration.k8s.io", "ValidatingAdmissionPolicy")
    },
    Kind {
        // The server marks a local service available as it is created.
        sets_itself: |write| {
            let is_new_and_local = !write.old.is_set() && !write.new.at("spec.service").is_set();
            Vec::from_iter((is_new_and_local && is_true(write.new, "Available")).then_some("status"))
        },
        ..with_status("apiregistration.k8s.io", "APIService")
    },
    with_status("internal.apiserver.k8s.io", "StorageVersion"),
];

const fn device_capacity(path: &'static str) -> Unstored {
    gated(path, "DRAConsumableCapacity", 35)
}

const fn device_binding(path: &'static str) -> Unstored {
    gated(path, "DRADeviceBindingConditions", 35)
}

const fn device_count(at: &'static str) -> Defaults {
    defaults(at, r#"{"allocationMode":"ExactCount","count":1}"#)
}

fn is_established(write: &Write<'_>) -> bool {
    is_true(write.old, "Established")
}

const DEFINITION: &[Field] = &[
    fixed("spec.group"),
    fixed("spec.names.plural"),
    fixed("spec.names.kind").when("once the CRD is established", is_established),
    fixed("spec.scope").when("once the CRD is established", is_established),
    field(
        "spec.versions",
        rule("cannot lose a version that is in status.storedVersions", |site| {
            let stored = site.write.old.at("status.storedVersions").items();
            for (step, old, new) in crate::value::pairing::pair_items(site.old, site.new, &["name"]) {
                if !new.is_set() && stored.contains(&old.get("name")) {
                    site.refuse_at(step, old.get("name"), new);
                }
            }
        }),
    )
    .remedy("Keep the version until its objects are migrated and it is out of status.storedVersions."),
];

const EDITED_VERDICT: Selection = Selection {
    path: "status.conditions",
    text: "edits to an Approved or Denied condition",
    includes: |write, path| {
        let condition = path.0.split_at_checked(3).filter(|(_, inside)| !inside.is_empty());
        condition.is_some_and(|(at, _)| {
            matches!(Path(at.to_vec()).find(write.new).get("type").text(), "Approved" | "Denied")
        })
    },
};

fn verdicts(site: &mut Site<'_, '_>) {
    let is_approval = site.write.subresource == "approval";
    let is = |condition: Json<'_>, types: &[&str]| types.contains(&condition.get("type").text());
    site.refuse_items(&["type"], |old, new| {
        !new.is_set() && is(old, &["Approved", "Denied", "Failed"])
            || !old.is_set() && !is_approval && is(new, &["Approved", "Denied"])
    });
}
