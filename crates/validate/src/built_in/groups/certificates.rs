//! Validation of the `certificates.k8s.io` API group.

use write_guard_server::shape::GoStruct as Go;

use crate::built_in::need::Need::{All, Distinct, In, Set, Within};
use crate::built_in::need::{CHOSEN, FieldTable};
use crate::built_in::site::Site;
use crate::built_in::syntax::names::SIGNER;
use crate::built_in::types::decode_base64;

#[rustfmt::skip]
pub(super) const FIELDS: FieldTable = &[
    (Go::CertificatesV1CertificateSigningRequestSpec, &[
        ("expirationSeconds", Within(600, i64::MAX)),
        ("request", Set),
        ("signerName", All(&[Set, In(&SIGNER)])),
        ("usages", All(&[CHOSEN, Distinct])),
    ]),
];

pub(super) fn check_relations(site: &mut Site<'_, '_>) {
    if site.shape.go_struct() != Go::CertificatesV1CertificateSigningRequestSpec {
        return;
    }
    let request = decode_base64(site.text("request")).filter(|bytes| !bytes.is_empty());
    if request.is_some_and(|bytes| !String::from_utf8_lossy(&bytes).contains("-----BEGIN CERTIFICATE REQUEST-----")) {
        site.must_be("request", "a PEM block of the type CERTIFICATE REQUEST, in base64", &[])
            .advising("Encode the whole file that openssl req writes.");
    }
    if site.is_create() && site.text("signerName") == "kubernetes.io/legacy-unknown" {
        site.refuse("signerName", "this signer takes no new requests")
            .advising("Use another, such as kubernetes.io/kube-apiserver-client.");
    }
}
