//! What the server demands of single fields, by Go type.
//!
//! The published schema will not do: it calls fields required, and lists enumerations, that the server never checks.
//! Each entry here is refused by every supported release, wherever its type is validated.

use super::need::Need::{self, Among, Declared, In, KeysIn, Labels, Port, Set, Within};
use super::need::{CONFIG_KEY, HOST, PORT_NAME, SCHEDULE};
use crate::server::formats::{ADDRESS, CIDR, DNS_LABEL, DNS_SUBDOMAIN, LABEL_VALUE, QUALIFIED_NAME};

type Needs = &'static [(&'static str, Need)];

const COUNT: Need = Within(0, i64::MAX);
const POSITIVE: Need = Within(1, i64::MAX);
const ID: Need = Within(0, i32::MAX as i64);
const MODE: Need = Within(0, 0o777);
const LABEL: Need = In(&DNS_LABEL);
const SUBDOMAIN: Need = In(&DNS_SUBDOMAIN);
const QUALIFIED: Need = In(&QUALIFIED_NAME);

pub(super) fn of(go_type: &str) -> Needs {
    let found = TABLE.binary_search_by_key(&go_type, |entry| entry.0);
    found.ok().and_then(|index| TABLE.get(index)).map_or(&[], |entry| entry.1)
}

/// Sorted.
#[rustfmt::skip]
static TABLE: &[(&str, Needs)] = &[
    ("admissionregistration/v1.MatchCondition", &[("expression", Set), ("name", Set), ("name", QUALIFIED)]),
    ("admissionregistration/v1.MutatingWebhook", &[
        ("admissionReviewVersions", Set), ("admissionReviewVersions", LABEL),
        ("failurePolicy", Declared), ("matchPolicy", Declared), ("name", Set),
        ("name", SUBDOMAIN), ("reinvocationPolicy", Declared), ("sideEffects", Set), ("sideEffects", Declared),
        ("timeoutSeconds", Within(1, 30)),
    ]),
    ("admissionregistration/v1.RuleWithOperations", &[
        ("apiGroups", Set), ("apiVersions", Set), ("operations", Set), ("operations", Declared), ("resources", Set),
    ]),
    ("admissionregistration/v1.ValidatingAdmissionPolicyBindingSpec", &[
        ("policyName", Set), ("policyName", SUBDOMAIN), ("validationActions", Set), ("validationActions", Declared),
    ]),
    ("admissionregistration/v1.ValidatingAdmissionPolicySpec", &[
        ("failurePolicy", Declared), ("matchConstraints", Set),
    ]),
    ("admissionregistration/v1.ValidatingWebhook", &[
        ("admissionReviewVersions", Set), ("admissionReviewVersions", LABEL),
        ("failurePolicy", Declared), ("matchPolicy", Declared), ("name", Set),
        ("name", SUBDOMAIN), ("sideEffects", Set), ("sideEffects", Declared), ("timeoutSeconds", Within(1, 30)),
    ]),
    ("admissionregistration/v1.Validation", &[("expression", Set)]),
    ("admissionregistration/v1.Variable", &[("expression", Set), ("name", Set)]),
    ("apps/v1.DaemonSetSpec", &[("minReadySeconds", COUNT), ("revisionHistoryLimit", COUNT), ("selector", Set)]),
    ("apps/v1.DaemonSetUpdateStrategy", &[("type", Declared)]),
    ("apps/v1.DeploymentSpec", &[
        ("minReadySeconds", COUNT), ("progressDeadlineSeconds", COUNT), ("replicas", COUNT),
        ("revisionHistoryLimit", COUNT), ("selector", Set),
    ]),
    ("apps/v1.DeploymentStrategy", &[("type", Declared)]),
    ("apps/v1.ReplicaSetSpec", &[("minReadySeconds", COUNT), ("replicas", COUNT), ("selector", Set)]),
    ("apps/v1.RollingUpdateStatefulSetStrategy", &[("partition", COUNT)]),
    ("apps/v1.StatefulSetPersistentVolumeClaimRetentionPolicy", &[
        ("whenDeleted", Among(&["Retain", "Delete"])), ("whenScaled", Among(&["Retain", "Delete"])),
    ]),
    ("apps/v1.StatefulSetSpec", &[
        ("minReadySeconds", COUNT), ("podManagementPolicy", Declared), ("replicas", COUNT), ("selector", Set),
    ]),
    ("apps/v1.StatefulSetUpdateStrategy", &[("type", Declared)]),
    ("autoscaling/v1.CrossVersionObjectReference", &[("kind", Set), ("name", Set)]),
    ("autoscaling/v1.HorizontalPodAutoscalerSpec", &[
        ("maxReplicas", Set), ("maxReplicas", POSITIVE), ("minReplicas", COUNT),
        ("targetCPUUtilizationPercentage", POSITIVE),
    ]),
    ("autoscaling/v2.ContainerResourceMetricSource", &[("container", Set), ("container", LABEL), ("name", Set)]),
    ("autoscaling/v2.CrossVersionObjectReference", &[("kind", Set), ("name", Set)]),
    ("autoscaling/v2.HPAScalingPolicy", &[
        ("periodSeconds", Set), ("periodSeconds", Within(1, 1800)), ("type", Set),
        ("type", Among(&["Percent", "Pods"])), ("value", Set), ("value", POSITIVE),
    ]),
    ("autoscaling/v2.HPAScalingRules", &[
        ("selectPolicy", Among(&["Disabled", "Max", "Min"])), ("stabilizationWindowSeconds", Within(0, 3600)),
    ]),
    ("autoscaling/v2.HorizontalPodAutoscalerSpec", &[
        ("maxReplicas", Set), ("maxReplicas", POSITIVE), ("minReplicas", COUNT),
    ]),
    ("autoscaling/v2.MetricIdentifier", &[("name", Set)]),
    ("autoscaling/v2.MetricSpec", &[
        ("type", Set), ("type", Among(&["ContainerResource", "External", "Object", "Pods", "Resource"])),
    ]),
    ("autoscaling/v2.MetricTarget", &[
        ("averageUtilization", POSITIVE), ("type", Set), ("type", Among(&["AverageValue", "Utilization", "Value"])),
    ]),
    ("autoscaling/v2.ResourceMetricSource", &[("name", Set)]),
    ("batch/v1.CronJobSpec", &[
        ("concurrencyPolicy", Declared), ("failedJobsHistoryLimit", COUNT), ("schedule", Set),
        ("schedule", In(&SCHEDULE)),
        ("startingDeadlineSeconds", COUNT), ("successfulJobsHistoryLimit", COUNT),
    ]),
    ("batch/v1.JobSpec", &[
        ("activeDeadlineSeconds", COUNT), ("backoffLimit", COUNT), ("completionMode", Declared),
        ("completions", COUNT), ("parallelism", COUNT), ("podReplacementPolicy", Declared),
        ("ttlSecondsAfterFinished", COUNT),
    ]),
    ("batch/v1.PodFailurePolicyOnExitCodesRequirement", &[("operator", Set), ("operator", Declared), ("values", Set)]),
    ("batch/v1.PodFailurePolicyRule", &[("action", Set), ("action", Declared)]),
    ("certificates/v1.CertificateSigningRequestSpec", &[
        ("request", Set), ("signerName", Set), ("usages", Set), ("usages", Declared),
    ]),
    ("core/v1.AWSElasticBlockStoreVolumeSource", &[("volumeID", Set)]),
    ("core/v1.AppArmorProfile", &[("type", Set), ("type", Declared)]),
    ("core/v1.AzureDiskVolumeSource", &[
        ("cachingMode", Declared), ("diskName", Set), ("diskURI", Set), ("kind", Declared),
    ]),
    ("core/v1.AzureFileVolumeSource", &[("secretName", Set), ("shareName", Set)]),
    ("core/v1.CSIPersistentVolumeSource", &[("driver", Set), ("volumeHandle", Set)]),
    ("core/v1.CSIVolumeSource", &[("driver", Set)]),
    ("core/v1.ConfigMap", &[("binaryData", KeysIn(&CONFIG_KEY)), ("data", KeysIn(&CONFIG_KEY))]),
    ("core/v1.ConfigMapEnvSource", &[("name", Set)]),
    ("core/v1.ConfigMapKeySelector", &[("key", Set), ("key", In(&CONFIG_KEY)), ("name", Set), ("name", SUBDOMAIN)]),
    ("core/v1.ConfigMapProjection", &[("name", Set)]),
    ("core/v1.ConfigMapVolumeSource", &[("defaultMode", MODE), ("name", Set)]),
    ("core/v1.Container", &[
        ("image", Set), ("imagePullPolicy", Declared), ("name", Set), ("name", LABEL),
        ("terminationMessagePolicy", Declared),
    ]),
    ("core/v1.ContainerPort", &[
        ("containerPort", Set), ("containerPort", Port), ("hostPort", Port), ("name", In(&PORT_NAME)),
        ("protocol", Declared),
    ]),
    ("core/v1.DownwardAPIVolumeFile", &[("mode", MODE), ("path", Set)]),
    ("core/v1.DownwardAPIVolumeSource", &[("defaultMode", MODE)]),
    ("core/v1.EndpointAddress", &[("hostname", LABEL), ("ip", Set), ("ip", In(&ADDRESS))]),
    ("core/v1.EndpointPort", &[("name", LABEL), ("port", Set), ("port", Port), ("protocol", Declared)]),
    ("core/v1.EnvVar", &[("name", Set)]),
    ("core/v1.EphemeralVolumeSource", &[("volumeClaimTemplate", Set)]),
    ("core/v1.GCEPersistentDiskVolumeSource", &[("pdName", Set)]),
    ("core/v1.GRPCAction", &[("port", Set), ("port", Port)]),
    ("core/v1.HTTPGetAction", &[("port", Set), ("port", Port), ("scheme", Declared)]),
    ("core/v1.HostAlias", &[("hostnames", SUBDOMAIN), ("ip", Set), ("ip", In(&ADDRESS))]),
    ("core/v1.HostPathVolumeSource", &[("path", Set), ("type", Declared)]),
    ("core/v1.KeyToPath", &[("key", Set), ("mode", MODE), ("path", Set)]),
    ("core/v1.LimitRangeItem", &[("type", Set)]),
    ("core/v1.LocalVolumeSource", &[("path", Set)]),
    ("core/v1.NFSVolumeSource", &[("path", Set), ("server", Set)]),
    ("core/v1.NodeSelector", &[("nodeSelectorTerms", Set)]),
    ("core/v1.NodeSelectorRequirement", &[("key", Set), ("key", QUALIFIED), ("operator", Set), ("operator", Declared)]),
    ("core/v1.ObjectFieldSelector", &[("fieldPath", Set)]),
    ("core/v1.PersistentVolumeClaimSpec", &[
        ("accessModes", Set), ("accessModes", Declared), ("storageClassName", SUBDOMAIN), ("volumeMode", Declared),
    ]),
    ("core/v1.PersistentVolumeClaimVolumeSource", &[("claimName", Set)]),
    ("core/v1.PersistentVolumeSpec", &[
        ("accessModes", Set), ("accessModes", Declared), ("capacity", Set),
        ("persistentVolumeReclaimPolicy", Declared), ("storageClassName", SUBDOMAIN), ("volumeMode", Declared),
    ]),
    ("core/v1.PodAffinityTerm", &[("namespaces", LABEL), ("topologyKey", Set), ("topologyKey", QUALIFIED)]),
    ("core/v1.PodReadinessGate", &[("conditionType", Set), ("conditionType", QUALIFIED)]),
    ("core/v1.PodSecurityContext", &[
        ("fsGroup", ID), ("fsGroupChangePolicy", Declared), ("runAsGroup", ID), ("runAsUser", ID),
    ]),
    ("core/v1.PodSpec", &[
        ("activeDeadlineSeconds", POSITIVE), ("containers", Set), ("dnsPolicy", Declared), ("hostname", LABEL),
        ("nodeName", SUBDOMAIN), ("nodeSelector", Labels), ("preemptionPolicy", Declared),
        ("priorityClassName", SUBDOMAIN), ("restartPolicy", Declared), ("runtimeClassName", SUBDOMAIN),
        ("serviceAccountName", SUBDOMAIN), ("subdomain", LABEL),
    ]),
    ("core/v1.PreferredSchedulingTerm", &[("weight", Set), ("weight", Within(1, 100))]),
    ("core/v1.Probe", &[
        ("failureThreshold", COUNT), ("initialDelaySeconds", COUNT), ("periodSeconds", COUNT),
        ("successThreshold", COUNT), ("timeoutSeconds", COUNT),
    ]),
    ("core/v1.ProjectedVolumeSource", &[("defaultMode", MODE)]),
    ("core/v1.ReplicationControllerSpec", &[("minReadySeconds", COUNT), ("replicas", COUNT), ("template", Set)]),
    ("core/v1.ResourceQuotaSpec", &[("scopes", Declared)]),
    ("core/v1.ScopedResourceSelectorRequirement", &[
        ("operator", Set), ("operator", Declared), ("scopeName", Set), ("scopeName", Declared),
    ]),
    ("core/v1.SeccompProfile", &[("type", Set), ("type", Declared)]),
    ("core/v1.Secret", &[("data", KeysIn(&CONFIG_KEY)), ("stringData", KeysIn(&CONFIG_KEY))]),
    ("core/v1.SecretEnvSource", &[("name", Set)]),
    ("core/v1.SecretKeySelector", &[("key", Set), ("key", In(&CONFIG_KEY)), ("name", Set), ("name", SUBDOMAIN)]),
    ("core/v1.SecretProjection", &[("name", Set)]),
    ("core/v1.SecretVolumeSource", &[("defaultMode", MODE), ("secretName", Set)]),
    ("core/v1.SecurityContext", &[("runAsGroup", ID), ("runAsUser", ID)]),
    ("core/v1.ServicePort", &[
        ("appProtocol", QUALIFIED), ("name", LABEL), ("port", Set), ("port", Port), ("protocol", Declared),
        ("targetPort", Port),
    ]),
    ("core/v1.ServiceSpec", &[
        ("externalTrafficPolicy", Declared), ("ipFamilies", Declared), ("ipFamilyPolicy", Declared),
        ("selector", Labels), ("sessionAffinity", Declared), ("type", Declared),
    ]),
    ("core/v1.Sysctl", &[("name", Set)]),
    ("core/v1.TCPSocketAction", &[("port", Set), ("port", Port)]),
    ("core/v1.Taint", &[
        ("effect", Set), ("effect", Declared), ("key", Set), ("key", QUALIFIED), ("value", In(&LABEL_VALUE)),
    ]),
    ("core/v1.Toleration", &[("effect", Declared), ("key", QUALIFIED), ("operator", Declared)]),
    ("core/v1.TopologySpreadConstraint", &[
        ("maxSkew", Set), ("maxSkew", POSITIVE), ("nodeAffinityPolicy", Declared), ("nodeTaintsPolicy", Declared),
        ("topologyKey", Set), ("whenUnsatisfiable", Set), ("whenUnsatisfiable", Declared),
    ]),
    ("core/v1.Volume", &[("name", Set), ("name", LABEL)]),
    ("core/v1.VolumeDevice", &[("devicePath", Set), ("name", Set)]),
    ("core/v1.VolumeMount", &[("mountPath", Set), ("mountPropagation", Declared), ("name", Set)]),
    ("core/v1.WeightedPodAffinityTerm", &[("weight", Set), ("weight", Within(1, 100))]),
    ("discovery/v1.Endpoint", &[("addresses", Set), ("hostname", LABEL), ("nodeName", SUBDOMAIN)]),
    ("discovery/v1.EndpointPort", &[("name", LABEL), ("protocol", Declared)]),
    ("discovery/v1.EndpointSlice", &[("addressType", Set), ("addressType", Among(&["FQDN", "IPv4", "IPv6"]))]),
    ("flowcontrol/v1.PriorityLevelConfigurationReference", &[("name", Set), ("name", SUBDOMAIN)]),
    ("flowcontrol/v1.PriorityLevelConfigurationSpec", &[("type", Set), ("type", Among(&["Exempt", "Limited"]))]),
    ("meta/v1.LabelSelector", &[("matchLabels", Labels)]),
    ("meta/v1.LabelSelectorRequirement", &[
        ("key", Set), ("key", QUALIFIED), ("operator", Set),
        ("operator", Among(&["DoesNotExist", "Exists", "In", "NotIn"])),
    ]),
    ("meta/v1.ObjectMeta", &[("finalizers", QUALIFIED)]),
    ("meta/v1.OwnerReference", &[("apiVersion", Set), ("kind", Set), ("name", Set), ("uid", Set)]),
    ("networking/v1.HTTPIngressPath", &[("pathType", Set), ("pathType", Among(&["Exact", "ImplementationSpecific", "Prefix"]))]),
    ("networking/v1.HTTPIngressRuleValue", &[("paths", Set)]),
    ("networking/v1.IPBlock", &[("cidr", Set), ("cidr", In(&CIDR))]),
    ("networking/v1.IngressClassSpec", &[("controller", Set)]),
    ("networking/v1.IngressRule", &[("host", In(&HOST))]),
    ("networking/v1.IngressServiceBackend", &[("name", Set), ("name", LABEL)]),
    ("networking/v1.IngressSpec", &[("ingressClassName", SUBDOMAIN)]),
    ("networking/v1.IngressTLS", &[("hosts", In(&HOST)), ("secretName", SUBDOMAIN)]),
    ("networking/v1.NetworkPolicyPort", &[("port", Port), ("protocol", Declared)]),
    ("networking/v1.NetworkPolicySpec", &[("policyTypes", Declared)]),
    ("networking/v1.ServiceBackendPort", &[("name", In(&PORT_NAME)), ("number", Port)]),
    ("node/v1.RuntimeClass", &[("handler", Set), ("handler", LABEL)]),
    ("node/v1.Scheduling", &[("nodeSelector", Labels)]),
    ("policy/v1.PodDisruptionBudgetSpec", &[("unhealthyPodEvictionPolicy", Declared)]),
    ("rbac/v1.PolicyRule", &[("verbs", Set)]),
    ("rbac/v1.RoleRef", &[
        ("apiGroup", Among(&["rbac.authorization.k8s.io"])), ("kind", Set), ("kind", Among(&["ClusterRole", "Role"])),
        ("name", Set),
    ]),
    ("rbac/v1.Subject", &[("kind", Set), ("kind", Among(&["Group", "ServiceAccount", "User"])), ("name", Set)]),
    ("scheduling/v1.PriorityClass", &[("preemptionPolicy", Declared)]),
    ("storage/v1.CSINodeDriver", &[("name", Set), ("nodeID", Set)]),
    ("storage/v1.CSIStorageCapacity", &[("storageClassName", Set), ("storageClassName", SUBDOMAIN)]),
    ("storage/v1.StorageClass", &[("provisioner", Set), ("reclaimPolicy", Declared), ("volumeBindingMode", Declared)]),
    ("storage/v1.VolumeAttachmentSpec", &[("attacher", Set), ("nodeName", Set), ("nodeName", SUBDOMAIN)]),
];

#[cfg(test)]
mod tests {
    use std::collections::HashMap;

    use super::*;
    use crate::server::shape::{Shape, resources};

    #[test]
    fn the_table_is_sorted_and_names_real_fields_and_enumerations() {
        let (mut types, mut pending) =
            (HashMap::new(), resources().map(|kind| kind.shape()).collect::<Vec<Shape<'_>>>());
        while let Some(shape) = pending.pop() {
            if shape.go_type().is_empty() || types.insert(shape.go_type(), shape).is_none() {
                let parts = shape.fields().map(|field| field.1).chain([shape.items()]);
                pending.extend(parts.filter(|part| part.is_built_in()));
            }
        }
        let is_sound = |go_type: &str, (name, need): &(&str, Need)| {
            let Some(field) = types.get(go_type).and_then(|shape| shape.member(name)) else { return false };
            !matches!(need, Declared)
                || !field.allowed_values().is_empty()
                || !field.items().allowed_values().is_empty()
        };
        let entries = TABLE.iter().flat_map(|(go_type, needs)| needs.iter().map(move |need| (*go_type, need)));
        let unsound: Vec<_> = entries
            .filter(|(go_type, need)| !is_sound(go_type, need))
            .map(|(go_type, need)| (go_type, need.0))
            .collect();
        assert_eq!(unsound, []);
        assert!(TABLE.is_sorted_by_key(|entry| entry.0));
    }
}
