//! Configuration, access and records inside a namespace.

use super::build::{STATUS_STORES_METADATA, defaults, endpoint, field, fixed, gated, kind};
use crate::server::kinds::entry::{Endpoint, Field, Kind, When};
use crate::server::kinds::transitions::SAME_ITEMS;

const SEALED: When = When { text: "once immutable is true", holds: |write| write.old.get("immutable").is_true() };
const NEW_NAME: &str = "Keep the stored value, or create it under a new name and point its users there.";

const fn binding(name: &'static str) -> Kind {
    Kind {
        fields: const { &[fixed("roleRef")] },
        remedy: "Keep the stored role, or replace the binding: kubectl auth reconcile does that.",
        defaults: const { &[defaults("roleRef", r#"{"apiGroup":"rbac.authorization.k8s.io"}"#)] },
        ..kind("rbac.authorization.k8s.io", name)
    }
}

/// The core group's view of the same events has no such checks.
const fn event(path: &'static str) -> Field {
    fixed(path).when("in events.k8s.io", |write| write.request.at("requestKind.group").as_text() != Some(""))
}

pub(super) const KINDS: &[Kind] = &[
    Kind {
        fields: &[fixed("data").only(SEALED), fixed("binaryData").only(SEALED), fixed("immutable").only(SEALED)],
        remedy: NEW_NAME,
        ..kind("", "ConfigMap")
    },
    Kind {
        fields: &[fixed("type"), fixed("data").only(SEALED), fixed("immutable").only(SEALED)],
        remedy: NEW_NAME,
        defaults: &[defaults("", r#"{"type":"Opaque"}"#)],
        ..kind("", "Secret")
    },
    Kind {
        endpoints: &[
            endpoint("", &["status", "spec.finalizers"]),
            endpoint("status", &["spec"]),
            Endpoint { name: "finalize", ..super::build::MAIN },
        ],
        defaults: &[defaults("", r#"{"status":{"phase":"Active"}}"#)],
        ..kind("", "Namespace")
    },
    Kind {
        endpoints: STATUS_STORES_METADATA,
        fields: &[field("spec.scopes", SAME_ITEMS)],
        ..kind("", "ResourceQuota")
    },
    binding("RoleBinding"),
    binding("ClusterRoleBinding"),
    Kind {
        fields: &[
            event("action"),
            event("deprecatedCount"),
            event("deprecatedFirstTimestamp"),
            event("deprecatedLastTimestamp"),
            event("deprecatedSource"),
            event("eventTime"),
            event("note"),
            event("reason"),
            event("regarding"),
            event("related"),
            event("reportingController"),
            event("reportingInstance"),
            event("type"),
        ],
        remedy: "Update only the series, or record a new event.",
        ..kind("events.k8s.io", "Event")
    },
    Kind {
        unstored: &[
            gated("spec.strategy", "CoordinatedLeaderElection", 36),
            gated("spec.preferredHolder", "CoordinatedLeaderElection", 36),
        ],
        ..kind("coordination.k8s.io", "Lease")
    },
    Kind { fields: &[fixed("spec.leaseName")], ..kind("coordination.k8s.io", "LeaseCandidate") },
];
