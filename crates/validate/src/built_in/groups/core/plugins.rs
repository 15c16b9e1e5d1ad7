//! The volumes that a storage system provides, in a pod or in a PersistentVolume.

use write_guard_server::formats::{Format, format};
use write_guard_server::shape::GoStruct as Go;

use crate::built_in::need::Need::{All, Declared, Filled, In, KeysIn, Longest, Set, Within};
use crate::built_in::need::{FieldTable, LABEL, Need, SET_LABEL, SET_SUBDOMAIN};
use crate::built_in::site::Site;
use crate::built_in::syntax::names::DRIVER;
use crate::built_in::syntax::paths::{ABSOLUTE, RELATIVE, WITHOUT_PARENT};

static ISCSI_NAME: Format = format("", is_iscsi_name, "an iSCSI name such as iqn.2030-01.com.example:disk");
static OPTION: Format = format("", is_own_option, "outside kubernetes.io and k8s.io");
static DATASET: Format = format("", |name| !name.contains('/'), "a name without a slash");
static REGISTRIES: Format =
    format("", |list| list.split(',').all(has_port), "host:port, or several with commas between");

const BYTE: Need = Within(0, 255);
const FLEX: &[(&str, Need)] = &[("driver", Set), ("options", KeysIn(&OPTION))];
const RBD: &[(&str, Need)] = &[("image", Set), ("monitors", Set)];
const SCALE_IO: &[(&str, Need)] = &[("gateway", Set), ("system", Set), ("volumeName", Set)];
const STORAGE_OS: &[(&str, Need)] = &[("volumeName", SET_LABEL), ("volumeNamespace", LABEL)];
const ISCSI: &[(&str, Need)] =
    &[("initiatorName", In(&ISCSI_NAME)), ("iqn", All(&[Set, In(&ISCSI_NAME)])), ("lun", BYTE), ("targetPortal", Set)];

#[rustfmt::skip]
pub(crate) const FIELDS: FieldTable = &[
    (Go::CoreV1AWSElasticBlockStoreVolumeSource, &[("partition", BYTE), ("volumeID", Set)]),
    (Go::CoreV1AzureDiskVolumeSource, &[("cachingMode", Declared), ("diskName", Set), ("diskURI", Set), ("kind", Declared)]),
    (Go::CoreV1AzureFilePersistentVolumeSource, &[("secretName", Set), ("secretNamespace", Filled), ("shareName", Set)]),
    (Go::CoreV1AzureFileVolumeSource, &[("secretName", Set), ("shareName", Set)]),
    (Go::CoreV1CSIPersistentVolumeSource, &[("driver", All(&[Set, In(&DRIVER)])), ("volumeHandle", Set)]),
    (Go::CoreV1CSIVolumeSource, &[("driver", All(&[Set, In(&DRIVER)]))]),
    (Go::CoreV1CephFSPersistentVolumeSource, &[("monitors", Set)]),
    (Go::CoreV1CephFSVolumeSource, &[("monitors", Set)]),
    (Go::CoreV1CinderPersistentVolumeSource, &[("volumeID", Set)]),
    (Go::CoreV1CinderVolumeSource, &[("volumeID", Set)]),
    (Go::CoreV1FlexPersistentVolumeSource, FLEX),
    (Go::CoreV1FlexVolumeSource, FLEX),
    (Go::CoreV1FlockerVolumeSource, &[("datasetName", In(&DATASET))]),
    (Go::CoreV1GCEPersistentDiskVolumeSource, &[("partition", BYTE), ("pdName", Set)]),
    (Go::CoreV1GitRepoVolumeSource, &[("directory", In(&RELATIVE)), ("repository", Set)]),
    (Go::CoreV1GlusterfsPersistentVolumeSource, &[("endpoints", Set), ("endpointsNamespace", LABEL), ("path", Set)]),
    (Go::CoreV1GlusterfsVolumeSource, &[("endpoints", Set), ("path", Set)]),
    (Go::CoreV1ISCSIPersistentVolumeSource, ISCSI),
    (Go::CoreV1ISCSIVolumeSource, ISCSI),
    (Go::CoreV1LocalVolumeSource, &[("path", All(&[Set, In(&WITHOUT_PARENT)]))]),
    (Go::CoreV1NFSVolumeSource, &[("path", All(&[Set, In(&ABSOLUTE)])), ("server", Set)]),
    (Go::CoreV1PhotonPersistentDiskVolumeSource, &[("pdID", Set)]),
    (Go::CoreV1PortworxVolumeSource, &[("volumeID", Set)]),
    (Go::CoreV1QuobyteVolumeSource, &[("registry", All(&[Set, In(&REGISTRIES)])), ("tenant", Longest(64)), ("volume", Set)]),
    (Go::CoreV1RBDPersistentVolumeSource, RBD),
    (Go::CoreV1RBDVolumeSource, RBD),
    (Go::CoreV1ScaleIOPersistentVolumeSource, SCALE_IO),
    (Go::CoreV1ScaleIOVolumeSource, SCALE_IO),
    (Go::CoreV1StorageOSPersistentVolumeSource, STORAGE_OS),
    (Go::CoreV1StorageOSVolumeSource, STORAGE_OS),
    (Go::CoreV1VsphereVirtualDiskVolumeSource, &[("volumePath", Set)]),
];

fn is_iscsi_name(name: &str) -> bool {
    let has_digits = |count: usize| name.len() == 4 + count && name.bytes().skip(4).all(|c| c.is_ascii_alphanumeric());
    // The server lets anything come between the first three letters and the name proper.
    let is_qualified = |(start, _): (usize, &str)| {
        let Some((date, rest)) = name.get(start + 4..).and_then(|rest| rest.split_at_checked(8)) else { return false };
        let is_date = date.bytes().map(|c| if c.is_ascii_digit() { b'0' } else { c }).eq(*b"0000-00.");
        is_date
            && rest.split_once(':').is_some_and(|(domain, disk)| {
                !domain.is_empty()
                    && domain.bytes().all(|c| c.is_ascii_alphanumeric() || b"-.".contains(&c))
                    && !disk.is_empty()
                    && !disk.contains(|c: char| c.is_ascii_whitespace() || ",;*&$|".contains(c))
            })
    };
    match name.get(..3) {
        Some("iqn") => name.match_indices("iqn.").take(8).any(is_qualified),
        Some("eui") => has_digits(16),
        Some("naa") => has_digits(32),
        _ => false,
    }
}

fn is_own_option(key: &str) -> bool {
    let prefix = format!(".{}", key.split('/').next().unwrap_or(key).to_lowercase());
    !prefix.ends_with(".kubernetes.io") && !prefix.ends_with(".k8s.io")
}

fn has_port(address: &str) -> bool {
    address
        .rsplit_once(':')
        .is_some_and(|(host, _)| !host.contains(':') || host.starts_with('[') && host.ends_with(']'))
}

pub(crate) fn check_relations(site: &mut Site<'_, '_>) {
    match site.shape.go_struct() {
        Go::CoreV1AzureDiskVolumeSource if !site.lacks("diskURI") => {
            let start = if site.text("kind") == "Managed" { "/subscriptions/" } else { "https://" };
            if !site.text("diskURI").starts_with(start) {
                site.refuse("diskURI", format!("it must start with {start} for this kind of disk"))
                    .reading(&["kind"])
                    .advising("Use /subscriptions/... with kind Managed, and https://... with any other.");
            }
        }
        Go::CoreV1CSIPersistentVolumeSource => {
            for key in [
                "controllerExpandSecretRef",
                "controllerPublishSecretRef",
                "nodeExpandSecretRef",
                "nodePublishSecretRef",
            ] {
                reference(site, key, &[("name", SET_SUBDOMAIN), ("namespace", SET_LABEL)]);
            }
        }
        Go::CoreV1CSIVolumeSource => reference(site, "nodePublishSecretRef", &[("name", SET_SUBDOMAIN)]),
        Go::CoreV1CinderPersistentVolumeSource | Go::CoreV1StorageOSPersistentVolumeSource => {
            reference(site, "secretRef", &[("name", Set), ("namespace", Set)]);
        }
        Go::CoreV1CinderVolumeSource | Go::CoreV1StorageOSVolumeSource => {
            reference(site, "secretRef", &[("name", Set)])
        }
        Go::CoreV1FCVolumeSource if site.has("targetWWNs") => site.need("lun", All(&[Set, BYTE])),
        Go::CoreV1FCVolumeSource => _ = site.require_one_of(&["targetWWNs", "wwids"]),
        Go::CoreV1FlockerVolumeSource => _ = site.require_one_of(&["datasetName", "datasetUUID"]),
        iscsi @ (Go::CoreV1ISCSIPersistentVolumeSource | Go::CoreV1ISCSIVolumeSource) => {
            if site.is_true("chapAuthDiscovery") || site.is_true("chapAuthSession") {
                site.require("secretRef", "for CHAP", &[]);
            }
            if iscsi == Go::CoreV1ISCSIPersistentVolumeSource {
                reference(site, "secretRef", &[("name", Set)]);
            }
        }
        _ => {}
    }
}

fn reference(site: &mut Site<'_, '_>, key: &'static str, needs: &[(&'static str, Need)]) {
    site.within(key, &mut |reference| needs.iter().for_each(|&(key, need)| reference.need(key, need)));
}

/// With an initiator of its own, an iSCSI volume gets an interface that is named after the volume and the portal.
pub(super) fn check_session_name(volume: &mut Site<'_, '_>, name: &str) {
    if volume.has("iscsi.initiatorName") && name.len() + volume.text("iscsi.targetPortal").len() > 63 {
        volume
            .must_be("iscsi.targetPortal", "at most 63 characters together with the volume's name", &[])
            .advising("Shorten the volume's name.");
    }
}
