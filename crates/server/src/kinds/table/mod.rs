//! The table of built-in kinds, assuming default feature gates. To check a kind against a new Kubernetes release, read
//! its `Validate*Update` functions for `fields`, and its strategies' `PrepareFor*` for `endpoints` and `unstored`.

mod build;
mod cluster;
mod config;
mod devices;
mod job;
mod network;
mod pod;
mod pod_spec;
mod scheduling;
mod storage;
mod workloads;

use super::kind::{Endpoint, Field, Kind};
use super::transitions::{NEVER_REPLACED, NO_NEW_ITEMS, rule};
use build::{MAIN, endpoint, field, kind};

pub(super) use pod_spec::UNSTORED as POD_SPEC_UNSTORED;

/// Every kind that refuses a transition or discards a value.
pub fn kinds() -> impl Iterator<Item = &'static Kind> {
    [
        pod::KINDS,
        workloads::KINDS,
        job::KINDS,
        network::KINDS,
        config::KINDS,
        storage::KINDS,
        cluster::KINDS,
        devices::KINDS,
        scheduling::KINDS,
    ]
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
        "lifecycle",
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

/// Metadata that well-known components maintain through `/status`, whoever set it first.
pub const STATUS_MAINTAINED_KEYS: &[&str] = &[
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

/// The restrictions on the metadata of every object, including custom resources.
pub const METADATA: &[Field] = &[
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

/// A custom resource whose version has the status subresource.
pub const CUSTOM_WITH_STATUS: Kind =
    Kind { endpoints: &[MAIN, Endpoint { except: &["status"], ..endpoint("status", &["*"]) }], ..kind("", "") };
