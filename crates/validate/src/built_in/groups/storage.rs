//! Validation of the `storage.k8s.io` API group.

use std::collections::BTreeSet;

use write_guard_server::formats::{Format, format};
use write_guard_server::shape::GoStruct as Go;
use write_guard_value::json::Json;

use crate::built_in::need::Need::{
    All, Among, Amount, AtMost, Declared, Distinct, DistinctBy, EmptyOr, In, KeysIn, Longest, Set, Within,
};
use crate::built_in::need::{COUNT, FieldTable, Need, QUALIFIED, SET_SUBDOMAIN, SUBDOMAIN};
use crate::built_in::site::Site;
use crate::built_in::syntax::names::{DRIVER, QUALIFIED_IN_ANY_CASE};

static PARAMETER: Format = format("", |key| !key.is_empty(), "at least one character");

const PARAMETERS: Need = All(&[AtMost(512), KeysIn(&PARAMETER)]);
const SET_DRIVER: Need = All(&[Set, In(&DRIVER)]);

#[rustfmt::skip]
pub(super) const FIELDS: FieldTable = &[
    (Go::StorageV1CSIDriverSpec, &[
        ("fsGroupPolicy", Among(&["File", "None", "ReadWriteOnceWithFSType"])),
        ("nodeAllocatableUpdatePeriodSeconds", Within(10, i64::MAX)),
        ("tokenRequests", DistinctBy("audience")),
        ("volumeLifecycleModes", Among(&["Ephemeral", "Persistent"])),
    ]),
    (Go::StorageV1CSINodeDriver, &[
        ("name", SET_DRIVER),
        ("nodeID", All(&[Set, Longest(256)])),
        ("topologyKeys", All(&[QUALIFIED, Distinct])),
    ]),
    (Go::StorageV1CSIStorageCapacity, &[("capacity", Amount(0)), ("storageClassName", SET_SUBDOMAIN)]),
    (Go::StorageV1StorageClass, &[
        ("parameters", PARAMETERS),
        ("provisioner", All(&[Set, In(&QUALIFIED_IN_ANY_CASE)])),
        ("reclaimPolicy", EmptyOr(&Among(&["Delete", "Retain"]))),
        ("volumeBindingMode", Declared),
    ]),
    (Go::StorageV1TokenRequest, &[("expirationSeconds", Within(600, 1 << 32))]),
    (Go::StorageV1VolumeAttachmentSource, &[("persistentVolumeName", SUBDOMAIN)]),
    (Go::StorageV1VolumeAttachmentSpec, &[("attacher", SET_DRIVER), ("nodeName", SET_SUBDOMAIN)]),
    (Go::StorageV1VolumeAttributesClass, &[
        ("driverName", All(&[Set, In(&QUALIFIED_IN_ANY_CASE)])),
        ("parameters", All(&[Set, PARAMETERS])),
    ]),
    (Go::StorageV1VolumeNodeResources, &[("count", COUNT)]),
];

pub(super) fn check_relations(site: &mut Site<'_, '_>) {
    match site.shape.go_struct() {
        Go::StorageV1StorageClass => {
            parameter_size(site);
            site.unique("allowedTopologies", "keys and values", |term| Some(topology(term)));
        }
        Go::StorageV1VolumeAttachmentSource => _ = site.require_one_of(&["inlineVolumeSpec", "persistentVolumeName"]),
        Go::StorageV1VolumeAttributesClass => parameter_size(site),
        _ => {}
    }
}

fn parameter_size(site: &mut Site<'_, '_>) {
    let sizes = site.get("parameters").members().iter().map(|(key, value)| key.len() + value.text().len());
    if sizes.sum::<usize>() > 256 << 10 {
        site.refuse("parameters", "its keys and values must be at most 256 KiB together")
            .advising("Move the largest into a Secret.");
    }
}

/// Two terms are the same whatever the order of their keys and values.
fn topology(term: Json<'_>) -> BTreeSet<(&str, &str)> {
    let requirements = term.get("matchLabelExpressions").items().iter();
    requirements
        .flat_map(|one| one.get("values").items().iter().map(|value| (one.get("key").text(), value.text())))
        .collect()
}
