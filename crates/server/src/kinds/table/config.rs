//! ConfigMaps, Secrets, namespaces, quotas, service accounts, role bindings, events and leases.

use super::build::{STATUS_STORES_METADATA, endpoint, field, fixed, gated, kind, unstored};
use crate::kinds::kind::{Cause, Endpoint, Field, Kind, Unstored, When};
use crate::kinds::transitions::SAME_ITEMS;

const IMMUTABLE: When = When { text: "once immutable is true", holds: |write| write.old.get("immutable").is_true() };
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

/// An event's field that is fixed only in events.k8s.io. The core group serves the same events without this check.
const fn event(path: &'static str) -> Field {
    fixed(path).when("in events.k8s.io", |write| write.request.at("requestKind.group").as_text() != Some(""))
}

pub(super) const KINDS: &[Kind] = &[
    Kind {
        fields: &[
            fixed("data").only(IMMUTABLE),
            fixed("binaryData").only(IMMUTABLE),
            fixed("immutable").only(IMMUTABLE),
        ],
        remedy: NEW_NAME,
        ..kind("", "ConfigMap")
    },
    Kind {
        fields: &[fixed("type"), fixed("data").only(IMMUTABLE), fixed("immutable").only(IMMUTABLE)],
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
