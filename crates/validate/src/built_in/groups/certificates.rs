//! Validation of the `certificates.k8s.io` API group.

use write_guard_server::shape::GoStruct;

use crate::built_in::need::FieldTable;
use crate::built_in::need::Need::{Declared, Set};

#[rustfmt::skip]
pub(super) const FIELDS: FieldTable = &[
    (GoStruct::CertificatesV1CertificateSigningRequestSpec, &[
        ("request", Set),
        ("signerName", Set),
        ("usages", Set), ("usages", Declared),
    ]),
];
