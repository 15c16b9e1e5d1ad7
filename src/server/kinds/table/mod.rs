//! The facts, for default feature gates. To compare a kind with a new Kubernetes release, read its
//! `Validate*Update` functions (`fields`), its strategies' `PrepareFor*` (`endpoints`, `unstored`) and its
//! `SetDefaults_*` (`defaults`).

mod cluster;
mod config;
mod job;
mod network;
mod pod;
mod pod_spec;
mod storage;
mod workloads;

use super::transitions::{FIXED, FREE, NEVER_REPLACED, NO_NEW_ITEMS, rule};
use super::{Cause, Defaults, Endpoint, Field, Kind, Transition, Unstored, Versions, When};
use crate::server::write::Write;

pub(super) use pod_spec::{DEFAULTS as POD_SPEC_DEFAULTS, UNSTORED as POD_SPEC_UNSTORED};

/// Every kind that refuses a transition or discards a value.
pub fn kinds() -> impl Iterator<Item = &'static Kind> {
    [pod::KINDS, workloads::KINDS, job::KINDS, network::KINDS, config::KINDS, storage::KINDS, cluster::KINDS]
        .into_iter()
        .flatten()
}

/// Whether kube-apiserver itself serves this API group, so that there is no CRD to look for.
pub fn is_builtin_group(group: &str) -> bool {
    const WITH_SUFFIX: &[&str] = &[
        "admissionregistration",
        "apiextensions",
        "apiregistration",
        "authentication",
        "authorization",
        "certificates",
        "coordination",
        "discovery",
        "events",
        "flowcontrol.apiserver",
        "internal.apiserver",
        "networking",
        "node",
        "rbac.authorization",
        "resource",
        "scheduling",
        "storage",
        "storagemigration",
    ];
    matches!(group, "" | "apps" | "autoscaling" | "batch" | "extensions" | "policy")
        || group.strip_suffix(".k8s.io").is_some_and(|name| WITH_SUFFIX.contains(&name))
}

/// Whether this is a built-in kind that lives in no namespace.
pub fn is_cluster_scoped(group: &str, kind: &str) -> bool {
    const KINDS: &[&str] = &[
        "APIService",
        "CSIDriver",
        "CSINode",
        "CertificateSigningRequest",
        "ClusterRole",
        "ClusterRoleBinding",
        "ClusterTrustBundle",
        "CustomResourceDefinition",
        "DeviceClass",
        "DeviceTaintRule",
        "FlowSchema",
        "IPAddress",
        "IngressClass",
        "MutatingAdmissionPolicy",
        "MutatingAdmissionPolicyBinding",
        "MutatingWebhookConfiguration",
        "Namespace",
        "Node",
        "PersistentVolume",
        "PriorityClass",
        "PriorityLevelConfiguration",
        "ResourceSlice",
        "RuntimeClass",
        "ServiceCIDR",
        "StorageClass",
        "StorageVersion",
        "StorageVersionMigration",
        "ValidatingAdmissionPolicy",
        "ValidatingAdmissionPolicyBinding",
        "ValidatingWebhookConfiguration",
        "VolumeAttachment",
        "VolumeAttributesClass",
    ];
    is_builtin_group(group) && KINDS.contains(&kind)
}

/// Metadata that well-known components maintain through `/status`, whoever set it first.
pub(crate) const STATUS_MAINTAINED_KEYS: &[&str] = &[
    "deployment.kubernetes.io/revision",
    "service.kubernetes.io/load-balancer-cleanup",
    // The kubelet.
    "kubernetes.io/hostname",
    "kubernetes.io/os",
    "kubernetes.io/arch",
    "beta.kubernetes.io/os",
    "beta.kubernetes.io/arch",
    "beta.kubernetes.io/instance-type",
    "node.kubernetes.io/instance-type",
    "node.kubernetes.io/windows-build",
    "topology.kubernetes.io/zone",
    "topology.kubernetes.io/region",
    "failure-domain.beta.kubernetes.io/zone",
    "failure-domain.beta.kubernetes.io/region",
    "alpha.kubernetes.io/provided-node-ip",
    "csi.volume.kubernetes.io/nodeid",
    "volumes.kubernetes.io/controller-managed-attach-detach",
    "volumes.kubernetes.io/keep-terminated-pod-volumes",
    // autoscaling/v1 carries part of an autoscaler's status in these.
    "autoscaling.alpha.kubernetes.io/conditions",
    "autoscaling.alpha.kubernetes.io/current-metrics",
    "volume.alpha.kubernetes.io/pre-resize-capacity",
    "volume.kubernetes.io/storage-resizer",
    "volume.kubernetes.io/node-expansion-not-required",
    // Network plug-ins.
    "projectcalico.org/*",
    "cni.projectcalico.org/*",
    "k8s.v1.cni.cncf.io/*",
    "flannel.alpha.coreos.com/*",
    "k8s.ovn.org/*",
];

/// What holds for every object, custom resources included.
pub(crate) const METADATA: &[Field] = &[
    field("metadata.finalizers", NO_NEW_ITEMS)
        .when("once the object is being deleted", |write| write.old.at("metadata.deletionTimestamp").is_set())
        .remedy("The object is being deleted: add finalizers before that."),
    field("metadata.deletionTimestamp", rule("cannot be set by an update", |site| site.refuse_if(!site.old.is_set())))
        .via("")
        .remedy("Leave it out; send a DELETE to delete."),
    field(
        "metadata.deletionGracePeriodSeconds",
        rule("cannot be set by an update", |site| site.refuse_if(site.new.is_set())),
    )
    .via("")
    .remedy("Leave it out; give the grace period in a DELETE."),
    field("metadata.uid", NEVER_REPLACED).via("").remedy("Leave it out, or read the object again."),
];

const MAIN: Endpoint = endpoint("", &["status"]);
const SPEC_AND_METADATA: &[&str] =
    &["spec", "metadata.labels", "metadata.annotations", "metadata.finalizers", "metadata.ownerReferences"];
/// `/status` stores metadata as well as status.
const STATUS_STORES_METADATA: &[Endpoint] = &[MAIN, endpoint("status", &["spec"])];
const STATUS_ALONE: &[Endpoint] = &[MAIN, endpoint("status", SPEC_AND_METADATA)];

/// A custom resource whose version has the status subresource.
pub(crate) const CUSTOM_WITH_STATUS: Kind =
    Kind { endpoints: &[MAIN, Endpoint { except: &["status"], ..endpoint("status", &["*"]) }], ..kind("", "") };

const fn kind(group: &'static str, name: &'static str) -> Kind {
    Kind {
        group,
        name,
        scales_as: None,
        endpoints: &[],
        creates_with_status: false,
        observes_generation: false,
        fields: &[],
        remedy: "Keep the stored value, or delete the object and create it again.",
        unstored: &[],
        pod_spec: None,
        defaults: &[],
        sets_itself: |_, _, _| false,
    }
}

const fn endpoint(name: &'static str, discards: &'static [&'static str]) -> Endpoint {
    Endpoint { name, discards, except: &[], discards_some: None, versions: Versions::ALL }
}

const fn field(path: &'static str, transition: Transition) -> Field {
    Field { path, transition, via: None, when: None, versions: Versions::ALL, remedy: None }
}

const fn fixed(path: &'static str) -> Field {
    field(path, FIXED)
}

const fn free(path: &'static str) -> Field {
    field(path, FREE)
}

impl Field {
    const fn via(self, endpoint: &'static str) -> Self {
        Self { via: Some(endpoint), ..self }
    }

    const fn when(self, text: &'static str, holds: fn(&Write<'_>) -> bool) -> Self {
        self.only(When { text, holds })
    }

    const fn only(self, when: When) -> Self {
        Self { when: Some(when), ..self }
    }

    const fn since(self, minor: u32) -> Self {
        Self { versions: Versions::since(minor), ..self }
    }

    const fn until(self, minor: u32) -> Self {
        Self { versions: Versions::until(minor), ..self }
    }

    const fn remedy(self, remedy: &'static str) -> Self {
        Self { remedy: Some(remedy), ..self }
    }
}

/// `last` is the newest release in which the gate is off. Releases that lack the field count as off.
const fn gated(path: &'static str, gate: &'static str, last: u32) -> Unstored {
    Unstored { versions: Versions::until(last), ..unstored(path, Cause::Gate(gate)) }
}

const fn unstored(path: &'static str, cause: Cause) -> Unstored {
    Unstored { path, cause, takes_item: false, versions: Versions::ALL, when: None }
}

impl Unstored {
    const fn when(self, text: &'static str, holds: fn(&Write<'_>) -> bool) -> Self {
        Self { when: Some(When { text, holds }), ..self }
    }
}

const fn defaults(at: &'static str, values: &'static str) -> Defaults {
    Defaults { at, for_type: None, values }
}

const fn defaults_for_type(at: &'static str, for_type: &'static str, values: &'static str) -> Defaults {
    Defaults { at, for_type: Some(for_type), values }
}
