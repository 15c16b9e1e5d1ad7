//! Volumes, claims and their drivers.

use write_guard_value::json::Json;
use write_guard_value::quantity::Quantity;

use super::build::{STATUS_STORES_METADATA, field, fixed, free, gated, kind, unstored, with_status};
use crate::kinds::kind::{Cause, Field, Kind, Remedy, Site, Unstored, When};
use crate::kinds::transitions::{NEVER_REMOVED, SET_ONCE, rule};
use crate::write::Write;

const ATTRIBUTES_CLASS: Unstored = gated("spec.volumeAttributesClassName", "VolumeAttributesClass", 33);
const NEW_CLASS: &str = "Keep the stored value, or create a class under a new name.";

pub(super) const KINDS: &[Kind] = &[
    Kind {
        endpoints: STATUS_STORES_METADATA,
        fields: CLAIM,
        remedy: "Keep the stored value, or create a new claim and copy the data; deleting this one may delete its volume.",
        unstored: &[
            ATTRIBUTES_CLASS,
            gated("status.currentVolumeAttributesClassName", "VolumeAttributesClass", 33),
            gated("status.modifyVolumeStatus", "VolumeAttributesClass", 33),
            gated("status.healthStatus", "CSIVolumeHealth", 37),
            gated("spec.dataSourceRef", "CrossNamespaceVolumeDataSource", 37)
                .when("if it names a namespace", |write| !write.new.at("spec.dataSourceRef.namespace").is_zero()),
            unstored("spec.dataSource", Cause::Always("only dataSourceRef takes other sources")).when(
                "unless it is a claim or a snapshot",
                |write| {
                    let source = write.new.at("spec.dataSource");
                    let is_usual = matches!(
                        (source.get("apiGroup").text(), source.get("kind").text()),
                        ("", "PersistentVolumeClaim") | ("snapshot.storage.k8s.io", "VolumeSnapshot")
                    );
                    !is_usual
                        && !write.new.at("spec.dataSourceRef").is_set()
                        && !write.old.at("spec.dataSource").is_set()
                },
            ),
        ],
        ..kind("", "PersistentVolumeClaim")
    },
    Kind {
        endpoints: STATUS_STORES_METADATA,
        fields: VOLUME,
        remedy: "Keep it, or set the reclaim policy to Retain, delete the volume and create it again.",
        special_remedies: &[Remedy {
            // A bound volume stays in deletion for as long as its claim exists.
            when: "while it has a claim",
            applies: |write, path| path.is_under("spec") && write.old.at("spec.claimRef").is_set(),
            text: "Keep it, or set the reclaim policy to Retain, delete the claim and the volume, and create both again.",
        }],
        unstored: &[ATTRIBUTES_CLASS],
        ..kind("", "PersistentVolume")
    },
    Kind {
        fields: &[fixed("provisioner"), fixed("parameters"), fixed("reclaimPolicy"), fixed("volumeBindingMode")],
        remedy: "Keep the stored value, or delete the class and create it again; existing volumes stay as they are.",
        ..kind("storage.k8s.io", "StorageClass")
    },
    Kind {
        fields: &[fixed("driverName"), fixed("parameters")],
        remedy: NEW_CLASS,
        ..kind("storage.k8s.io", "VolumeAttributesClass")
    },
    Kind {
        fields: &[fixed("spec.attachRequired"), fixed("spec.volumeLifecycleModes")],
        unstored: &[
            gated("spec.nodeAllocatableUpdatePeriodSeconds", "MutableCSINodeAllocatableCount", 34),
            gated("spec.preventPodSchedulingIfMissing", "VolumeLimitScaling", 36),
        ],
        ..kind("storage.k8s.io", "CSIDriver")
    },
    Kind {
        fields: &[
            field(
                "spec.drivers",
                rule("can gain and lose items, but not change them", |site| {
                    site.refuse_items(&["name"], |old, new| old.is_set() && new.is_set());
                }),
            ),
            free("spec.drivers[*].allocatable").since(35),
        ],
        remedy: "Keep the stored value, or remove the driver's entry and add it again.",
        ..with_status("storage.k8s.io", "CSINode")
    },
    Kind {
        fields: &[fixed("nodeTopology"), fixed("storageClassName")],
        ..kind("storage.k8s.io", "CSIStorageCapacity")
    },
    Kind {
        fields: &[fixed("spec")],
        remedy: "Keep the stored value, or create another attachment; deleting this one detaches the volume.",
        unstored: &[gated("status.*tachError.errorCode", "MutableCSINodeAllocatableCount", 34)],
        ..with_status("storage.k8s.io", "VolumeAttachment")
    },
];

const BOUND: When =
    When { text: "while the claim is bound", holds: |write| write.old.at("status.phase").text() == "Bound" };

fn class_annotation(claim: Json<'_>) -> Json<'_> {
    claim.at("metadata.annotations").get("volume.beta.kubernetes.io/storage-class")
}

fn gains_class(write: &Write<'_>) -> bool {
    let annotated = class_annotation(write.old);
    let class = write.new.at("spec.storageClassName");
    !write.old.at("spec.storageClassName").is_set() && class.is_set() && (!annotated.is_set() || annotated == class)
}

/// The server copies either data source field into the other.
fn omits_twin(write: &Write<'_>, omitted: &str, twin: &str) -> bool {
    !write.new.at(omitted).is_set() && write.new.at(twin).is_set()
}

const CLAIM: &[Field] = &[
    fixed(r#"metadata.annotations["volume.beta.kubernetes.io/storage-class"]"#)
        .via("")
        .when("unless storageClassName takes over its value", |write| {
            !gains_class(write) || class_annotation(write.new).is_set()
        }),
    fixed("spec"),
    field("spec.volumeName", SET_ONCE)
        .remedy("Keep the stored value; patch or apply the claim rather than replace it."),
    free("spec.storageClassName").when("from unset", gains_class),
    free("spec.dataSource")
        .when("to unset, beside dataSourceRef", |write| omits_twin(write, "spec.dataSource", "spec.dataSourceRef")),
    free("spec.dataSourceRef")
        .when("to unset, beside dataSource", |write| omits_twin(write, "spec.dataSourceRef", "spec.dataSource")),
    field(
        "spec.resources.requests.storage",
        rule("can grow, and shrink only to more than status.capacity", |site| {
            let capacity = Quantity::of(site.write.old.at("status.capacity.storage")).unwrap_or_default();
            site.refuse_if(site.decreases() && Quantity::of(site.new).unwrap_or_default() <= capacity);
        }),
    )
    .only(BOUND)
    .remedy("A volume cannot shrink: keep the size, or copy the data to a new claim."),
    field(
        "spec.volumeAttributesClassName",
        rule("cannot be cleared once a class is in effect", |site| {
            site.refuse_if(site.new.is_zero() && site.write.old.at("status.currentVolumeAttributesClassName").is_set());
        }),
    )
    .only(BOUND)
    .since(34)
    .remedy("Keep the stored class, or name another."),
];

const MUTABLE_AFFINITY: Option<&str> = Some("MutablePVNodeAffinity");

const VOLUME: &[Field] = &[
    fixed("spec.awsElasticBlockStore"),
    fixed("spec.azureDisk"),
    fixed("spec.azureFile"),
    fixed("spec.cephfs"),
    fixed("spec.cinder"),
    fixed("spec.csi"),
    field("spec.csi.controllerExpandSecretRef", SET_ONCE),
    fixed("spec.fc"),
    fixed("spec.flexVolume"),
    fixed("spec.flocker"),
    fixed("spec.gcePersistentDisk"),
    fixed("spec.glusterfs"),
    fixed("spec.hostPath"),
    fixed("spec.iscsi"),
    fixed("spec.local"),
    fixed("spec.nfs"),
    fixed("spec.photonPersistentDisk"),
    fixed("spec.portworxVolume"),
    fixed("spec.quobyte"),
    fixed("spec.rbd"),
    fixed("spec.scaleIO"),
    fixed("spec.storageos"),
    fixed("spec.vsphereVolume"),
    fixed("spec.volumeMode"),
    Field { lifted_by: MUTABLE_AFFINITY, ..field("spec.nodeAffinity", SET_ONCE) },
    Field {
        lifted_by: MUTABLE_AFFINITY,
        ..field(
            "spec.nodeAffinity.required.nodeSelectorTerms[*].matchExpressions[*].key",
            rule("can only go from a beta label to its successor", beta_label),
        )
    },
    fixed("spec.volumeAttributesClassName").until(33),
    field("spec.volumeAttributesClassName", NEVER_REMOVED),
];

fn beta_label(site: &mut Site<'_, '_>) {
    const SUCCESSORS: [(&str, &str); 5] = [
        ("failure-domain.beta.kubernetes.io/zone", "topology.kubernetes.io/zone"),
        ("failure-domain.beta.kubernetes.io/region", "topology.kubernetes.io/region"),
        ("beta.kubernetes.io/os", "kubernetes.io/os"),
        ("beta.kubernetes.io/arch", "kubernetes.io/arch"),
        ("beta.kubernetes.io/instance-type", "node.kubernetes.io/instance-type"),
    ];
    site.refuse_if(site.old.is_set() && site.new.is_set() && !SUCCESSORS.contains(&(site.old.text(), site.new.text())));
}
