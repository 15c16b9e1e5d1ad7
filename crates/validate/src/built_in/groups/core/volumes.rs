//! The volumes of a pod that Kubernetes itself provides.

use std::collections::HashSet;

use write_guard_server::formats::{Format, format, is_dns_subdomain};
use write_guard_server::shape::GoStruct as Go;

use super::plugins;
use crate::built_in::metadata;
use crate::built_in::need::Need::{All, Among, Amount, Declared, In, Mode, Set, Within};
use crate::built_in::need::{FieldTable, Need, SET_LABEL};
use crate::built_in::site::Site;
use crate::built_in::syntax::names::SIGNER;
use crate::built_in::syntax::paths::{IN_VOLUME, WITHOUT_PARENT};

/// The name of a bundle starts with that of its signer, if it has one, with colons for the slash.
static BUNDLE: Format =
    format("", |name| is_dns_subdomain(name.rsplit(':').next().unwrap_or(name)), "the name of a ClusterTrustBundle");

const CERTIFICATE_FILES: [&str; 3] = ["certificateChainPath", "credentialBundlePath", "keyPath"];
const FILE: Need = All(&[Set, In(&IN_VOLUME)]);

#[rustfmt::skip]
pub(crate) const FIELDS: FieldTable = &[
    (Go::CoreV1ClusterTrustBundleProjection, &[("name", In(&BUNDLE)), ("path", FILE), ("signerName", In(&SIGNER))]),
    (Go::CoreV1ConfigMapProjection, &[("name", Set)]),
    (Go::CoreV1ConfigMapVolumeSource, &[("defaultMode", Mode), ("name", Set)]),
    (Go::CoreV1DownwardAPIVolumeFile, &[("mode", Mode), ("path", FILE)]),
    (Go::CoreV1DownwardAPIVolumeSource, &[("defaultMode", Mode)]),
    (Go::CoreV1EmptyDirVolumeSource, &[("sizeLimit", Amount(0))]),
    (Go::CoreV1EphemeralVolumeSource, &[("volumeClaimTemplate", Set)]),
    (Go::CoreV1HostPathVolumeSource, &[("path", All(&[Set, In(&WITHOUT_PARENT)])), ("type", Declared)]),
    (Go::CoreV1ImageVolumeSource, &[("pullPolicy", Declared)]),
    (Go::CoreV1KeyToPath, &[("key", Set), ("mode", Mode), ("path", FILE)]),
    (Go::CoreV1PersistentVolumeClaimVolumeSource, &[("claimName", Set)]),
    (Go::CoreV1PodCertificateProjection, &[
        ("certificateChainPath", In(&IN_VOLUME)),
        ("credentialBundlePath", In(&IN_VOLUME)),
        ("keyPath", In(&IN_VOLUME)),
        ("keyType", All(&[Set, Among(&["ECDSAP256", "ECDSAP384", "ECDSAP521", "ED25519", "RSA3072", "RSA4096"])])),
        ("maxExpirationSeconds", Within(3600, 91 * 24 * 3600)),
        ("signerName", All(&[Set, In(&SIGNER)])),
    ]),
    (Go::CoreV1ProjectedVolumeSource, &[("defaultMode", Mode)]),
    (Go::CoreV1SecretProjection, &[("name", Set)]),
    (Go::CoreV1SecretVolumeSource, &[("defaultMode", Mode), ("secretName", Set)]),
    (Go::CoreV1ServiceAccountTokenProjection, &[("expirationSeconds", Within(600, 1 << 32)), ("path", FILE)]),
    (Go::CoreV1Volume, &[("name", SET_LABEL)]),
];

pub(crate) fn check_relations(site: &mut Site<'_, '_>) {
    match site.shape.go_struct() {
        Go::CoreV1ClusterTrustBundleProjection => _ = site.require_one_of(&["name", "signerName"]),
        Go::CoreV1DownwardAPIVolumeFile => _ = site.require_one_of(&["fieldRef", "resourceFieldRef"]),
        Go::CoreV1PersistentVolumeClaimTemplate => {
            site.within("metadata", &mut |metadata| only_labels_and_annotations(metadata))
        }
        Go::CoreV1PodCertificateProjection => _ = site.require_one_of(&CERTIFICATE_FILES),
        Go::CoreV1ProjectedVolumeSource => projected_files(site),
        Go::CoreV1Volume => plugins::check_session_name(site, site.text("name")),
        _ => {}
    }
}

/// Checks the metadata of a template from which a controller makes an object, and gives it a name of its own.
pub(crate) fn only_labels_and_annotations(metadata: &mut Site<'_, '_>) {
    metadata::of_labels_and_annotations(metadata);
    for key in [
        "creationTimestamp",
        "finalizers",
        "generateName",
        "generation",
        "name",
        "namespace",
        "ownerReferences",
        "resourceVersion",
        "uid",
    ] {
        metadata.forbid(key, "in this template, which takes only labels and annotations", &[]);
    }
}

fn projected_files<'a>(site: &mut Site<'_, 'a>) {
    let mut paths = HashSet::new();
    let mut claim = |path: &mut Site<'_, 'a>| {
        if !path.lacks("") && !paths.insert(path.text("")) {
            path.repeats("path");
        }
    };
    // The sources behind a feature gate come last, so that a repeat counts only where the gate is on.
    site.each("sources", |source| {
        for list in ["secret.items", "configMap.items", "downwardAPI.items"] {
            source.each(list, |file| file.within("path", &mut claim));
        }
    });
    site.each("sources", |source| {
        source.within("clusterTrustBundle.path", &mut claim);
        source.within("podCertificate", &mut |certificate| {
            CERTIFICATE_FILES.into_iter().for_each(|key| certificate.within(key, &mut claim))
        });
    });
}
