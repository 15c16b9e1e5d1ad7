//! Validation of the `storage.k8s.io` API group.

use write_guard_server::shape::GoStruct;

use crate::built_in::need::Need::{Declared, Set};
use crate::built_in::need::{FieldTable, SUBDOMAIN};

#[rustfmt::skip]
pub(super) const FIELDS: FieldTable = &[
    (GoStruct::StorageV1CSINodeDriver, &[("name", Set), ("nodeID", Set)]),
    (GoStruct::StorageV1CSIStorageCapacity, &[("storageClassName", Set), ("storageClassName", SUBDOMAIN)]),
    (GoStruct::StorageV1StorageClass, &[
        ("provisioner", Set),
        ("reclaimPolicy", Declared),
        ("volumeBindingMode", Declared),
    ]),
    (GoStruct::StorageV1VolumeAttachmentSpec, &[("attacher", Set), ("nodeName", Set), ("nodeName", SUBDOMAIN)]),
];
