//! Validation of the `admissionregistration.k8s.io` API group.

use write_guard_server::shape::GoStruct;

use crate::built_in::need::Need::{Declared, Set, Within};
use crate::built_in::need::{FieldTable, LABEL, QUALIFIED, SUBDOMAIN};

#[rustfmt::skip]
pub(super) const FIELDS: FieldTable = &[
    (GoStruct::AdmissionregistrationV1MatchCondition, &[("expression", Set), ("name", Set), ("name", QUALIFIED)]),
    (GoStruct::AdmissionregistrationV1MutatingWebhook, &[
        ("admissionReviewVersions", Set), ("admissionReviewVersions", LABEL),
        ("failurePolicy", Declared),
        ("matchPolicy", Declared),
        ("name", Set), ("name", SUBDOMAIN),
        ("reinvocationPolicy", Declared),
        ("sideEffects", Set), ("sideEffects", Declared),
        ("timeoutSeconds", Within(1, 30)),
    ]),
    (GoStruct::AdmissionregistrationV1RuleWithOperations, &[
        ("apiGroups", Set),
        ("apiVersions", Set),
        ("operations", Set), ("operations", Declared),
        ("resources", Set),
    ]),
    (GoStruct::AdmissionregistrationV1ValidatingAdmissionPolicyBindingSpec, &[
        ("policyName", Set), ("policyName", SUBDOMAIN),
        ("validationActions", Set), ("validationActions", Declared),
    ]),
    (GoStruct::AdmissionregistrationV1ValidatingAdmissionPolicySpec, &[
        ("failurePolicy", Declared),
        ("matchConstraints", Set),
    ]),
    (GoStruct::AdmissionregistrationV1ValidatingWebhook, &[
        ("admissionReviewVersions", Set), ("admissionReviewVersions", LABEL),
        ("failurePolicy", Declared),
        ("matchPolicy", Declared),
        ("name", Set), ("name", SUBDOMAIN),
        ("sideEffects", Set), ("sideEffects", Declared),
        ("timeoutSeconds", Within(1, 30)),
    ]),
    (GoStruct::AdmissionregistrationV1Validation, &[("expression", Set)]),
    (GoStruct::AdmissionregistrationV1Variable, &[("expression", Set), ("name", Set)]),
];
