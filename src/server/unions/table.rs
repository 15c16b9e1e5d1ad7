//! The members that exclude one another, and the keys that must not repeat, by Go type. To compare it with a new
//! Kubernetes release, search its validation for `Forbidden` and `Duplicate`.

use self::Constraint::{Apart, Excludes, OneOf, OneSource, Unique};
use self::Test::{Is, IsNot, Present, Switch};

/// What validation demands of one struct.
pub(super) enum Constraint {
    /// At most one of these members. With `true`, exactly one.
    OneOf(&'static [&'static str], bool),
    /// At most one of the struct's members that are structs, other than these.
    OneSource(&'static [&'static str]),
    /// Not both. Each is a member, or keys joined by dots, and a test of its value.
    Excludes((&'static str, Test), (&'static str, Test)),
    /// Among the items of these lists, no two that have the first of these members agree in all of them. For maps, no
    /// key is in two of them.
    Unique(&'static [&'static str], &'static [&'static str]),
    /// No item of one list has, in its member, what an item of the other has in its own. Each is a list and a member.
    Apart((&'static str, &'static str), (&'static str, &'static str)),
    /// Where the list has several items, each has this member.
    Named(&'static str, &'static str),
}

#[derive(Clone, Copy)]
pub(super) enum Test {
    Present,
    Switch(bool),
    Is(&'static [&'static str]),
    /// Set, and to none of these.
    IsNot(&'static [&'static str]),
}

/// `member` is allowed only while `tag` has one of `values`.
const fn only(member: &'static str, tag: &'static str, values: &'static [&'static str]) -> Constraint {
    Excludes((member, Present), (tag, IsNot(values)))
}

const NAME: &[&str] = &["name"];
const BALANCER: &[&str] = &["LoadBalancer"];
const EXTERNAL: (&str, Test) = ("type", Is(&["ExternalName"]));
const WINDOWS: (&str, Test) = ("os.name", Is(&["windows"]));

pub(super) fn constraints(go_type: &str) -> &'static [Constraint] {
    let (package, name) = go_type.split_once('.').unwrap_or_default();
    let group = package.split_once('/').unwrap_or_default().0;
    if group == "core" { core(name) } else { others(group, name) }
}

fn core(name: &str) -> &'static [Constraint] {
    match name {
        "AppArmorProfile" | "SeccompProfile" => const { &[only("localhostProfile", "type", &["Localhost"])] },
        "ClusterTrustBundleProjection" => {
            &[OneOf(&["name", "signerName"], true), OneOf(&["name", "labelSelector"], false)]
        }
        "ConfigMap" => &[Unique(&["data", "binaryData"], &[])],
        "Container" | "EphemeralContainer" => &[
            Unique(&["ports"], NAME),
            Unique(&["volumeMounts"], &["mountPath"]),
            Unique(&["volumeDevices"], &["devicePath"]),
            Unique(&["volumeDevices"], NAME),
            Unique(&["ports"], &["hostPort", "protocol", "hostIP"]),
            Apart(("volumeMounts", "name"), ("volumeDevices", "name")),
            Apart(("volumeMounts", "mountPath"), ("volumeDevices", "devicePath")),
            Unique(&["resizePolicy"], &["resourceName"]),
        ],
        "DownwardAPIVolumeFile" => &[OneOf(&["fieldRef", "resourceFieldRef"], true)],
        "EnvFromSource" => &[OneOf(&["configMapRef", "secretRef"], true)],
        "EnvVar" => &[OneOf(&["value", "valueFrom"], false)],
        "EnvVarSource" => {
            &[OneOf(&["configMapKeyRef", "fieldRef", "fileKeyRef", "resourceFieldRef", "secretKeyRef"], true)]
        }
        "FCVolumeSource" => &[OneOf(&["targetWWNs", "wwids"], true)],
        "FlockerVolumeSource" => &[OneOf(&["datasetName", "datasetUUID"], true)],
        "LifecycleHandler" => &[OneOf(&["exec", "httpGet", "sleep", "tcpSocket"], true)],
        "LimitRangeSpec" => &[Unique(&["limits"], &["type"])],
        "NodeSpec" => &[Unique(&["taints"], &["key", "effect"])],
        "PersistentVolumeSpec" => &[OneSource(&["claimRef", "nodeAffinity"])],
        "PodResourceClaim" => &[OneOf(&["resourceClaimName", "resourceClaimTemplateName"], true)],
        "PodSecurityContext" => &[Unique(&["sysctls"], NAME)],
        "PodSpec" => &[
            Unique(&["containers", "initContainers", "ephemeralContainers"], NAME),
            Unique(&["volumes"], NAME),
            Unique(&["resourceClaims"], NAME),
            Unique(&["schedulingGates"], NAME),
            Unique(&["topologySpreadConstraints"], &["topologyKey", "whenUnsatisfiable"]),
            Excludes(("shareProcessNamespace", Switch(true)), ("hostPID", Switch(true))),
            Excludes(("hostPID", Switch(true)), ("hostUsers", Switch(false))),
            Excludes(("hostIPC", Switch(true)), ("hostUsers", Switch(false))),
            Excludes(("hostNetwork", Switch(true)), ("hostUsers", Switch(false))),
            Excludes(("securityContext.windowsOptions", Present), ("os.name", Is(&["linux"]))),
            Excludes(("securityContext.appArmorProfile", Present), WINDOWS),
            Excludes(("securityContext.fsGroup", Present), WINDOWS),
            Excludes(("securityContext.fsGroupChangePolicy", Present), WINDOWS),
            Excludes(("securityContext.runAsGroup", Present), WINDOWS),
            Excludes(("securityContext.runAsUser", Present), WINDOWS),
            Excludes(("securityContext.seLinuxOptions", Present), WINDOWS),
            Excludes(("securityContext.seccompProfile", Present), WINDOWS),
            Excludes(("securityContext.supplementalGroups", Present), WINDOWS),
            Excludes(("securityContext.sysctls", Present), WINDOWS),
            Excludes(("shareProcessNamespace", Present), WINDOWS),
            Excludes(("hostUsers", Present), WINDOWS),
        ],
        "Probe" => &[OneOf(&["exec", "grpc", "httpGet", "tcpSocket"], true)],
        "SecurityContext" => &[Excludes(("privileged", Switch(true)), ("allowPrivilegeEscalation", Switch(false)))],
        "ServiceSpec" => {
            const {
                &[
                    Excludes(("clusterIP", Is(&["None"])), ("type", Is(&["NodePort", "LoadBalancer"]))),
                    Excludes(("clusterIP", Present), EXTERNAL),
                    Excludes(("ipFamilies", Present), EXTERNAL),
                    Excludes(("ipFamilyPolicy", Present), EXTERNAL),
                    only("allocateLoadBalancerNodePorts", "type", BALANCER),
                    only("healthCheckNodePort", "type", BALANCER),
                    only("healthCheckNodePort", "externalTrafficPolicy", &["Local"]),
                    only("loadBalancerClass", "type", BALANCER),
                    only("loadBalancerSourceRanges", "type", BALANCER),
                    Unique(&["ports"], NAME),
                    Unique(&["ports"], &["port", "protocol"]),
                    Unique(&["ports"], &["nodePort", "protocol"]),
                    Constraint::Named("ports", "name"),
                ]
            }
        }
        "Toleration" => const { &[only("value", "operator", &["Equal", "Gt", "Lt"])] },
        "TopologySpreadConstraint" => const { &[only("minDomains", "whenUnsatisfiable", &["DoNotSchedule"])] },
        "Volume" | "VolumeProjection" => &[OneSource(&[])],
        "VolumeMount" => &[
            OneOf(&["subPath", "subPathExpr"], false),
            Excludes(("recursiveReadOnly", IsNot(&["Disabled"])), ("mountPropagation", IsNot(&["None"]))),
        ],
        _ => &[],
    }
}

fn others(group: &str, name: &str) -> &'static [Constraint] {
    match (group, name) {
        ("admissionregistration" | "apiextensions", "WebhookClientConfig") => &[OneOf(&["service", "url"], true)],
        ("admissionregistration", "MutatingWebhookConfiguration" | "ValidatingWebhookConfiguration") => {
            &[Unique(&["webhooks"], NAME)]
        }
        ("admissionregistration", "MutatingWebhook" | "ValidatingWebhook") => &[Unique(&["matchConditions"], NAME)],
        ("admissionregistration", "Mutation") => {
            const {
                &[
                    only("applyConfiguration", "patchType", &["ApplyConfiguration"]),
                    only("jsonPatch", "patchType", &["JSONPatch"]),
                ]
            }
        }
        ("admissionregistration", "ParamRef") => &[OneOf(&["name", "selector"], true)],
        ("apiextensions", "CustomResourceConversion") => const { &[only("webhook", "strategy", &["Webhook"])] },
        ("apiextensions", "CustomResourceDefinitionSpec") => &[Unique(&["versions"], NAME)],
        ("apiregistration", "APIServiceSpec") => {
            &[Excludes(("caBundle", Present), ("insecureSkipTLSVerify", Switch(true)))]
        }
        // A DaemonSet's strategy is none: the server lets `rollingUpdate` stand beside `OnDelete`.
        ("apps", "DeploymentStrategy" | "StatefulSetUpdateStrategy") => {
            const { &[only("rollingUpdate", "type", &["RollingUpdate"])] }
        }
        ("autoscaling", "MetricSpec") => &[OneSource(&[])],
        ("batch", "PodFailurePolicyRule") => &[OneOf(&["onExitCodes", "onPodConditions"], true)],
        ("discovery", "EndpointSlice") => &[Unique(&["ports"], NAME)],
        ("flowcontrol", "LimitResponse") => const { &[only("queuing", "type", &["Queue"])] },
        ("flowcontrol", "PriorityLevelConfigurationSpec") => {
            const { &[only("exempt", "type", &["Exempt"]), only("limited", "type", &["Limited"])] }
        }
        ("flowcontrol", "Subject") => &[OneSource(&[])],
        ("networking", "IngressBackend") => &[OneOf(&["resource", "service"], true)],
        ("networking", "IngressClassParametersReference") => const { &[only("namespace", "scope", &["Namespace"])] },
        ("networking", "NetworkPolicyPeer") => {
            &[OneOf(&["ipBlock", "podSelector"], false), OneOf(&["ipBlock", "namespaceSelector"], false)]
        }
        ("networking", "ServiceBackendPort") => &[OneOf(&["name", "number"], true)],
        ("policy", "PodDisruptionBudgetSpec") => &[OneOf(&["maxUnavailable", "minAvailable"], false)],
        ("rbac", "PolicyRule") => &[OneOf(&["nonResourceURLs", "resources"], false)],
        ("resource", "DeviceClaim") => &[Unique(&["requests"], NAME)],
        ("resource", "DeviceConstraint") => &[OneOf(&["distinctAttribute", "matchAttribute"], false)],
        ("resource", "DeviceRequest") => &[OneOf(&["exactly", "firstAvailable"], false)],
        ("resource", "ResourceSliceSpec") => &[
            OneOf(&["allNodes", "nodeName", "nodeSelector", "perDeviceNodeSelection"], false),
            Unique(&["devices"], NAME),
        ],
        ("storage", "CSINodeSpec") => &[Unique(&["drivers"], NAME)],
        ("storage", "VolumeAttachmentSource") => &[OneOf(&["inlineVolumeSpec", "persistentVolumeName"], true)],
        _ => &[],
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use super::*;
    use crate::server::shape::{self, Shape};
    use crate::value::path::Path;

    fn collect(shape: Shape<'static>, structs: &mut BTreeMap<&'static str, Shape<'static>>) {
        let shape = if shape.go_type().is_empty() { shape.items() } else { shape };
        if !shape.go_type().is_empty() && structs.insert(shape.go_type(), shape).is_none() {
            shape.fields().for_each(|(_, field)| collect(field, structs));
        }
    }

    #[test]
    fn every_type_and_member_that_the_table_names_exists() {
        let mut structs = BTreeMap::new();
        shape::resources().for_each(|resource| collect(resource.shape(), &mut structs));
        let arms = include_str!("table.rs").lines().filter_map(|line| Some(line.split_once(" => ")?.0));
        for name in
            arms.flat_map(|arm| arm.split('"').skip(1).step_by(2)).filter(|name| name.starts_with(char::is_uppercase))
        {
            let is_it = |go_type: &&str| go_type.ends_with(&format!(".{name}")) && !constraints(go_type).is_empty();
            assert!(structs.keys().any(is_it), "{name}");
        }
        for (go_type, shape) in structs.iter().filter(|entry| entry.0.contains("/v1.") || entry.0.contains("/v2.")) {
            let exists = |shape: Shape<'static>, keys: &'static str| shape.at(&Path::of(keys)).is_built_in();
            let items_have = |list, key| exists(shape.at(&Path::of(list)).items(), key);
            for constraint in constraints(go_type) {
                let holds = match *constraint {
                    OneOf(members, _) | OneSource(members) => members.iter().all(|member| exists(*shape, member)),
                    Excludes((first, _), (second, _)) => exists(*shape, first) && exists(*shape, second),
                    Unique(lists, keys) => {
                        lists.iter().all(|list| exists(*shape, list) && keys.iter().all(|key| items_have(list, key)))
                    }
                    Apart(first, second) => items_have(first.0, first.1) && items_have(second.0, second.1),
                    Constraint::Named(list, key) => items_have(list, key),
                };
                assert!(holds, "{go_type}");
            }
        }
    }
}
