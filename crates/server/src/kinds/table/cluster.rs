//! Nodes, certificates and the API server's own configuration.

use write_guard_value::json::Json;
use write_guard_value::pairing::pair_items;
use write_guard_value::path::Path;

use super::build::{STATUS_STORES_METADATA, endpoint, field, fixed, gated, kind, unstored, with_status};
use crate::kinds::kind::{Cause, Endpoint, Field, Kind, Selection, Site, Unstored};
use crate::kinds::transitions::{SET_ONCE, is_true, rule};
use crate::write::Write;

pub(super) const KINDS: &[Kind] = &[
    Kind {
        endpoints: STATUS_STORES_METADATA,
        creates_with_status: true,
        fields: &[
            field("spec.podCIDR", SET_ONCE),
            field("spec.podCIDRs", SET_ONCE),
            field("spec.providerID", SET_ONCE),
            fixed("spec.externalID"),
        ],
        remedy: "Keep the stored value, or drain and delete the node, and restart its kubelet to register it again.",
        unstored: &[
            unstored("spec.configSource", Cause::Retired),
            unstored("status.config", Cause::Retired),
            gated("status.declaredFeatures", "NodeDeclaredFeatures", 35),
            gated("spec.podPreemptionPolicy", "InPlacePodVerticalScalingSchedulerPreemption", 37),
        ],
        sets_itself: |write| {
            let follows_capacity = write.new.at("status.allocatable") == write.new.at("status.capacity");
            Vec::from_iter(follows_capacity.then_some("status.allocatable"))
        },
        ..kind("", "Node")
    },
    Kind {
        endpoints: STATUS_STORES_METADATA,
        fields: DEFINITION,
        remedy: "Keep the stored value, or define a new resource; deleting a CRD deletes all its objects.",
        sets_itself: |write| {
            let storage =
                write.new.at("spec.versions").items().iter().filter(|version| version.get("storage").is_true());
            let stored = write.new.at("status.storedVersions").items().iter().copied();
            Vec::from_iter(stored.eq(storage.map(|version| version.get("name"))).then_some("status.storedVersions"))
        },
        ..kind("apiextensions.k8s.io", "CustomResourceDefinition")
    },
    Kind {
        endpoints: &[
            endpoint("", &["spec", "status"]),
            Endpoint { discards_some: Some(EDITED_VERDICT), ..endpoint("status", &["spec"]) },
            Endpoint {
                except: &["status.conditions"],
                alone_accepts: |write| {
                    ["Approved", "Denied"]
                        .iter()
                        .any(|verdict| is_true(write.new, verdict) && !is_true(write.old, verdict))
                },
                ..endpoint("approval", &["spec", "status"])
            },
        ],
        fields: &[
            field("status.certificate", SET_ONCE),
            field(
                "status.conditions",
                rule("cannot lose Approved, Denied or Failed; only /approval adds the first two", verdicts),
            )
            .remedy("Keep the stored conditions, and approve or deny through the approval subresource."),
        ],
        remedy: "Keep the stored value, or file a new request.",
        unstored: &[
            of_requester("spec.username", |write, sent| sent != write.request.at("userInfo.username")),
            of_requester("spec.uid", |write, sent| sent != write.request.at("userInfo.uid")),
            of_requester("spec.groups", |write, sent| sent != write.request.at("userInfo.groups")),
            of_requester("spec.extra", |write, sent| sent != write.request.at("userInfo.extra")),
        ],
        ..kind("certificates.k8s.io", "CertificateSigningRequest")
    },
    Kind {
        fields: &[fixed("spec.signerName")],
        remedy: "Keep the stored value, or create a bundle under the new signer's name.",
        ..kind("certificates.k8s.io", "ClusterTrustBundle")
    },
    Kind {
        fields: &[
            fixed("spec"),
            fixed("status").when("once it is issued, denied or failed", |write| {
                ["Issued", "Denied", "Failed"].iter().any(|outcome| is_true(write.old, outcome))
            }),
        ],
        ..with_status("certificates.k8s.io", "PodCertificateRequest")
    },
    Kind { fields: &[fixed("handler")], ..kind("node.k8s.io", "RuntimeClass") },
    Kind {
        fields: &[fixed("spec"), field("status.resourceVersion", SET_ONCE)],
        ..with_status("storagemigration.k8s.io", "StorageVersionMigration")
    },
    with_status("flowcontrol.apiserver.k8s.io", "FlowSchema"),
    with_status("flowcontrol.apiserver.k8s.io", "PriorityLevelConfiguration"),
    with_status("admissionregistration.k8s.io", "ValidatingAdmissionPolicy"),
    Kind {
        // The server marks a local service available as it is created.
        sets_itself: |write| {
            let is_new_and_local = !write.old.is_set() && !write.new.at("spec.service").is_set();
            Vec::from_iter((is_new_and_local && is_true(write.new, "Available")).then_some("status"))
        },
        ..with_status("apiregistration.k8s.io", "APIService")
    },
    with_status("internal.apiserver.k8s.io", "StorageVersion"),
];

const fn of_requester(
    path: &'static str,
    differs_from_requester: for<'a> fn(&Write<'a>, Json<'a>) -> bool,
) -> Unstored {
    unstored(path, Cause::Always("the server puts in whoever creates the request"))
        .values("unless it is the requester's own", differs_from_requester)
}

fn is_established(write: &Write<'_>) -> bool {
    is_true(write.old, "Established")
}

const DEFINITION: &[Field] = &[
    fixed("spec.group"),
    fixed("spec.names.plural"),
    fixed("spec.names.kind").when("once the CRD is established", is_established),
    fixed("spec.scope").when("once the CRD is established", is_established),
    field(
        "spec.versions",
        rule("cannot lose a version that is in status.storedVersions", |site| {
            let stored = site.write.old.at("status.storedVersions").items();
            for (step, old, new) in pair_items(site.old, site.new, &["name"]) {
                if !new.is_set() && stored.contains(&old.get("name")) {
                    site.refuse_at(step, old.get("name"), new);
                }
            }
        }),
    )
    .remedy("Keep the version until its objects are migrated and it is out of status.storedVersions."),
];

const EDITED_VERDICT: Selection = Selection {
    path: "status.conditions",
    text: "edits to an Approved or Denied condition",
    includes: |write, path| {
        let condition = path.0.split_at_checked(3).filter(|(_, inside)| !inside.is_empty());
        condition.is_some_and(|(at, _)| {
            matches!(Path(at.to_vec()).find(write.new).get("type").text(), "Approved" | "Denied")
        })
    },
};

fn verdicts(site: &mut Site<'_, '_>) {
    let is_approval = site.write.subresource == "approval";
    let is = |condition: Json<'_>, types: &[&str]| types.contains(&condition.get("type").text());
    site.refuse_items(&["type"], |old, new| {
        !new.is_set() && is(old, &["Approved", "Denied", "Failed"])
            || !old.is_set() && !is_approval && is(new, &["Approved", "Denied"])
    });
}
