//! What the Go types behind the built-in kinds mean for comparing their JSON, by field name.

use crate::value::path::Path;

/// Metadata that the server keeps itself, whatever an update says.
pub const SERVER_METADATA: [&str; 8] = [
    "creationTimestamp",
    "deletionGracePeriodSeconds",
    "deletionTimestamp",
    "generation",
    "managedFields",
    "resourceVersion",
    "selfLink",
    "uid",
];

/// Maps of quantities.
const QUANTITY_MAPS: &[&str] =
    &["requests", "limits", "capacity", "allocatable", "allocatedResources", "overhead", "podFixed", "hard", "used"];
const QUANTITIES: &[&str] = &["sizeLimit", "divisor", "capacity", "maximumVolumeSize", "averageValue"];

/// Pointers to structs, for which `{}` is not the same as nothing.
const OPTIONAL_STRUCTS: &[&str] = &[
    "affinity",
    "capabilities",
    "dnsConfig",
    "downwardAPI",
    "emptyDir",
    "labelSelector",
    "lifecycle",
    "namespaceSelector",
    "nodeAffinity",
    "nodeTopology",
    "podAffinity",
    "podAntiAffinity",
    "related",
    "seLinuxOptions",
    "securityContext",
    "selector",
    "windowsOptions",
];

/// Pointers to scalars, for which `0`, `false` or `""` is not the same as nothing.
const OPTIONAL_SCALARS: &[&str] = &[
    "activeDeadlineSeconds",
    "adminAccess",
    "allocateLoadBalancerNodePorts",
    "allowPrivilegeEscalation",
    "allowVolumeExpansion",
    "attachRequired",
    "automountServiceAccountToken",
    "backoffLimit",
    "backoffLimitPerIndex",
    "completions",
    "defaultMode",
    "enableServiceLinks",
    "failedJobsHistoryLimit",
    "fsGroup",
    "hostProcess",
    "hostUsers",
    "immutable",
    "manualSelector",
    "maxFailedIndexes",
    "maxSurge",
    "maxUnavailable",
    "minReplicas",
    "mode",
    "optional",
    "parallelism",
    "partition",
    "podInfoOnMount",
    "priority",
    "privileged",
    "readOnlyRootFilesystem",
    "replicas",
    "requiresRepublish",
    "revisionHistoryLimit",
    "runAsGroup",
    "runAsNonRoot",
    "runAsUser",
    "seLinuxMount",
    "setHostnameAsFQDN",
    "shareProcessNamespace",
    "storageCapacity",
    "storageClassName",
    "successfulJobsHistoryLimit",
    "suspend",
    "terminationGracePeriodSeconds",
    "tolerationSeconds",
    "ttlSecondsAfterFinished",
];

/// Maps of users' keys, and raw JSON: everything in them is kept as written.
const VERBATIM: &[&str] = &[
    "annotations",
    "binaryData",
    "data",
    "labels",
    "matchLabels",
    "nodeSelector",
    "openAPIV3Schema",
    "parameters",
    "stringData",
    "volumeAttributes",
];

/// Structs and maps that an apply replaces whole.
const ATOMIC: &[&str] = &[
    "configMapKeyRef",
    "controllerExpandSecretRef",
    "controllerPublishSecretRef",
    "dataSource",
    "fieldRef",
    "labelSelector",
    "namespaceSelector",
    "nodeExpandSecretRef",
    "nodePublishSecretRef",
    "nodeSelector",
    "nodeStageSecretRef",
    "nodeTopology",
    "regarding",
    "related",
    "required",
    "requiredDuringSchedulingIgnoredDuringExecution",
    "resourceFieldRef",
    "roleRef",
    "scopeSelector",
    "secretKeyRef",
    "selector",
];

/// Lists of scalars that merge.
const SETS: &[&str] = &["finalizers", "podCIDRs", "volumeLifecycleModes"];

/// Lists that merge item by item, with the members that identify an item.
const MERGE_KEYS: &[(&str, &[&str])] = &[
    ("claims", &["name"]),
    ("conditions", &["type"]),
    ("containers", &["name"]),
    ("drivers", &["name"]),
    ("env", &["name"]),
    ("ephemeralContainers", &["name"]),
    ("hostAliases", &["ip"]),
    ("imagePullSecrets", &["name"]),
    ("initContainers", &["name"]),
    ("matchConditions", &["name"]),
    ("ownerReferences", &["uid"]),
    ("ports", &["containerPort", "protocol"]),
    ("ports", &["port", "protocol"]),
    ("resourceClaims", &["name"]),
    ("schedulingGates", &["name"]),
    ("secrets", &["name"]),
    ("topologySpreadConstraints", &["topologyKey", "whenUnsatisfiable"]),
    ("variables", &["name"]),
    ("volumeDevices", &["devicePath"]),
    ("volumeMounts", &["mountPath"]),
    ("volumes", &["name"]),
    ("webhooks", &["name"]),
];

pub(crate) fn is_quantity(path: &Path<'_>) -> bool {
    let mut keys = path.keys().rev();
    let (name, parent) = (keys.next().unwrap_or_default(), keys.next().unwrap_or_default());
    QUANTITY_MAPS.contains(&parent) || QUANTITIES.contains(&name) && !VERBATIM.contains(&parent)
}

pub(crate) fn counts_when_empty(path: &Path<'_>) -> bool {
    path.keys().next_back().is_some_and(|name| OPTIONAL_STRUCTS.contains(&name))
}

/// For a deprecated alias, the field that the server copies into it.
pub(crate) fn mirrored_field(name: &str) -> Option<&'static str> {
    (name == "serviceAccount").then_some("serviceAccountName")
}

/// Whether the server keeps a zero value in this field. In others it is as if left out.
pub fn keeps_zero(parent: &str, name: &str) -> bool {
    OPTIONAL_SCALARS.contains(&name) || QUANTITY_MAPS.contains(&parent) || QUANTITIES.contains(&name)
}

/// Whether the server keeps all that is in this field as it was written.
pub fn is_verbatim(name: &str) -> bool {
    VERBATIM.contains(&name)
}

/// Whether an apply replaces this struct or map whole.
pub fn is_atomic(name: &str) -> bool {
    ATOMIC.contains(&name)
}

/// Whether an apply merges this list of scalars.
pub fn is_set(name: &str) -> bool {
    SETS.contains(&name)
}

/// The members that identify the items of the list `name`; none if it has no merge key.
pub fn merge_keys(name: &str, has_member: impl Fn(&str) -> bool) -> &'static [&'static str] {
    let fits = |keys: &[&str]| keys.first().is_some_and(|key| has_member(key));
    MERGE_KEYS.iter().find(|(list, keys)| *list == name && fits(keys)).map_or(&[], |entry| entry.1)
}
