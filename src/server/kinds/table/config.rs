//! Configuration, access and records inside a namespace.

use super::build::{STATUS_STORES_METADATA, endpoint, field, fixed, gated, kind, unstored};
use crate::server::kinds::entry::{Cause, Endpoint, Field, Kind, Unstored, When};
use crate::server::kinds::transitions::SAME_ITEMS;

const SEALED: When = When { text: "once immutable is true", holds: |write| write.old.get("immutable").is_true() };
const NEW_NAME: &str = "Keep the stored value, or create it under a new name and point its users there.";

const fn binding(name: &'static str) -> Kind {
    Kind {
        fields: const { &[fixed("roleRef")] },
        remedy: "Keep the stored role, or delete the binding and create it again, as kubectl auth reconcile does.",
        ..kind("rbac.authorization.k8s.io", name)
    }
}

const fn beside_name(path: &'static str) -> Unstored {
    unstored(path, Cause::Always("only the name counts, and means a Secret of the same namespace"))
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
        ..kind("", "Secret")
    },
    Kind {
        endpoints: &[
            endpoint("", &["status", "spec.finalizers"]),
            endpoint("status", &["spec"]),
            Endpoint { name: "finalize", ..super::build::MAIN },
        ],
        unstored: &[unstored(
            r#"metadata.labels["kubernetes.io/metadata.name"]"#,
            Cause::OnArrival("the server sets it to the name"),
        )
        .values("unless it is the name", |write, label| label != write.new.at("metadata.name"))],
        ..kind("", "Namespace")
    },
    Kind {
        endpoints: STATUS_STORES_METADATA,
        fields: &[field("spec.scopes", SAME_ITEMS)],
        ..kind("", "ResourceQuota")
    },
    Kind {
        unstored: &[
            beside_name("secrets[*].apiVersion"),
            beside_name("secrets[*].fieldPath"),
            beside_name("secrets[*].kind"),
            beside_name("secrets[*].namespace"),
            beside_name("secrets[*].resourceVersion"),
            beside_name("secrets[*].uid"),
        ],
        ..kind("", "ServiceAccount")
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
            gated("spec.strategy", "CoordinatedLeaderElection", 37),
            gated("spec.preferredHolder", "CoordinatedLeaderElection", 37),
        ],
        ..kind("coordination.k8s.io", "Lease")
    },
    Kind { fields: &[fixed("spec.leaseName")], ..kind("coordination.k8s.io", "LeaseCandidate") },
];
