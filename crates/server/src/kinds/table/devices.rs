//! Dynamic resource allocation.

use super::build::{field, fixed, gated, kind, with_status};
use crate::kinds::kind::{Kind, Unstored};
use crate::kinds::transitions::{NEVER_REPLACED, NO_NEW_ITEMS};

pub(super) const KINDS: &[Kind] = &[
    Kind {
        fields: &[
            fixed("spec"),
            field("status.allocation", NEVER_REPLACED).remedy("Clear the allocation first, then set the new one."),
            field("status.reservedFor", NO_NEW_ITEMS)
                .when("once the claim is being deleted", |write| write.old.at("metadata.deletionTimestamp").is_set())
                .remedy("The claim is being deleted: use another."),
        ],
        remedy: "Keep the stored value, or create a claim under a new name.",
        unstored: &[
            device_capacity("spec.devices.requests[*].exactly.capacity"),
            device_capacity("spec.devices.requests[*].firstAvailable[*].capacity"),
            gated("spec.devices.requests[*].exactly.derivedAttributes", "DRADerivedAttributes", 37),
            gated("spec.devices.requests[*].firstAvailable[*].derivedAttributes", "DRADerivedAttributes", 37),
            device_capacity("status.allocation.devices.results[*].shareID"),
            device_capacity("status.allocation.devices.results[*].consumedCapacity"),
            device_capacity("status.devices[*].shareID"),
            device_binding("status.allocation.devices.results[*].binding*Conditions"),
            device_binding("status.allocation.allocationTimestamp"),
            gated("status.allocation.devices.results[*].skipNodeOperations", "DRAOptionalNodeOperations", 37),
        ],
        ..with_status("resource.k8s.io", "ResourceClaim")
    },
    Kind {
        fields: &[fixed("spec")],
        unstored: &[
            device_capacity("spec.spec.devices.requests[*].exactly.capacity"),
            device_capacity("spec.spec.devices.requests[*].firstAvailable[*].capacity"),
            gated("spec.spec.devices.requests[*].exactly.derivedAttributes", "DRADerivedAttributes", 37),
            gated("spec.spec.devices.requests[*].firstAvailable[*].derivedAttributes", "DRADerivedAttributes", 37),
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
            gated("spec.devices[*].nodeName", "DRAPartitionableDevices", 35),
            gated("spec.devices[*].nodeSelector", "DRAPartitionableDevices", 35),
            gated("spec.devices[*].allNodes", "DRAPartitionableDevices", 35),
            gated("spec.partitionTypeAttribute", "DRAPartitionableDevicesType", 37),
            gated("spec.skipNodeOperations", "DRAOptionalNodeOperations", 37),
            gated("spec.devices[*].consumesCounters[*].compatibilityGroups", "DRADeviceCompatibilityGroups", 37),
            gated("spec.devices[*].nodeAllocatableResource*", "DRANodeAllocatableResources", 37),
            // The lists: bools, ints, strings and versions.
            gated("spec.devices[*].attributes[*].*s", "DRAListTypeAttributes", 37),
        ],
        ..kind("resource.k8s.io", "ResourceSlice")
    },
    Kind {
        unstored: &[gated("spec.extendedResourceName", "DRAExtendedResource", 35)],
        ..kind("resource.k8s.io", "DeviceClass")
    },
    with_status("resource.k8s.io", "DeviceTaintRule"),
    Kind { fields: &[fixed("spec")], ..with_status("resource.k8s.io", "ResourcePoolStatusRequest") },
];

const fn device_capacity(path: &'static str) -> Unstored {
    gated(path, "DRAConsumableCapacity", 35)
}

const fn device_binding(path: &'static str) -> Unstored {
    gated(path, "DRADeviceBindingConditions", 35)
}
