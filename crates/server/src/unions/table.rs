//! The members that exclude one another, and the keys that must be unique, by Go struct. To check this table against a
//! new Kubernetes release, search its validation code for `Forbidden` and `Duplicate`.

use self::Constraint::{Apart, AtMostOne, ExactlyOne, Excludes, OneSource, Unique};
use self::Test::{Is, IsNot, Present, Switch};
use crate::shape::GoStruct;

/// What validation demands of one struct.
pub(super) enum Constraint {
    /// Exactly one of these members must be set.
    ExactlyOne(&'static [&'static str]),
    /// At most one of these members may be set.
    AtMostOne(&'static [&'static str]),
    /// At most one member that is itself a struct may be set, not counting the ones listed.
    OneSource(&'static [&'static str]),
    /// These two tests must not both pass. Each comes with the dotted path of the member that it tests.
    Excludes((&'static str, Test), (&'static str, Test)),
    /// No two items of these lists may agree in all of these keys. An item without the first key is exempt. With no
    /// keys, the names are those of two maps, which must not share a key.
    Unique(&'static [&'static str], &'static [&'static str]),
    /// The items of two lists must not share a value. Each list comes with the member of its items that is compared.
    Apart((&'static str, &'static str), (&'static str, &'static str)),
    /// If the list has several items, each must have this member.
    Named(&'static str, &'static str),
}

#[derive(Clone, Copy)]
pub(super) enum Test {
    Present,
    Switch(bool),
    Is(&'static [&'static str]),
    /// The member is set, but to none of these values.
    IsNot(&'static [&'static str]),
}

/// `member` is allowed only while `tag` has one of `values`.
const fn only(member: &'static str, tag: &'static str, values: &'static [&'static str]) -> Constraint {
    Excludes((member, Present), (tag, IsNot(values)))
}

const NAME: &[&str] = &["name"];
const BALANCER: &[&str] = &["LoadBalancer"];
const EXTERNAL: (&str, Test) = ("type", Is(&["ExternalName"]));
const FLEX: (&str, Test) = ("flexVolume", Present);
const WINDOWS: (&str, Test) = ("os.name", Is(&["windows"]));

pub(super) fn constraints(go_struct: GoStruct) -> &'static [Constraint] {
    match go_struct {
        GoStruct::CoreV1AppArmorProfile | GoStruct::CoreV1SeccompProfile => {
            const { &[only("localhostProfile", "type", &["Localhost"])] }
        }
        GoStruct::CoreV1ClusterTrustBundleProjection => {
            &[ExactlyOne(&["name", "signerName"]), AtMostOne(&["name", "labelSelector"])]
        }
        GoStruct::CoreV1ConfigMap => &[Unique(&["data", "binaryData"], &[])],
        GoStruct::CoreV1Container | GoStruct::CoreV1EphemeralContainer => &[
            Unique(&["ports"], NAME),
            Unique(&["volumeMounts"], &["mountPath"]),
            Unique(&["volumeDevices"], &["devicePath"]),
            Unique(&["volumeDevices"], NAME),
            Unique(&["ports"], &["hostPort", "protocol", "hostIP"]),
            Apart(("volumeMounts", "name"), ("volumeDevices", "name")),
            Apart(("volumeMounts", "mountPath"), ("volumeDevices", "devicePath")),
            Unique(&["resizePolicy"], &["resourceName"]),
        ],
        GoStruct::CoreV1DownwardAPIVolumeFile => &[ExactlyOne(&["fieldRef", "resourceFieldRef"])],
        GoStruct::CoreV1EnvFromSource => &[ExactlyOne(&["configMapRef", "secretRef"])],
        GoStruct::CoreV1EnvVar => &[AtMostOne(&["value", "valueFrom"])],
        GoStruct::CoreV1EnvVarSource => {
            &[ExactlyOne(&["configMapKeyRef", "fieldRef", "fileKeyRef", "resourceFieldRef", "secretKeyRef"])]
        }
        GoStruct::CoreV1FCVolumeSource => &[ExactlyOne(&["targetWWNs", "wwids"])],
        GoStruct::CoreV1FlockerVolumeSource => &[ExactlyOne(&["datasetName", "datasetUUID"])],
        GoStruct::CoreV1LifecycleHandler => &[ExactlyOne(&["exec", "httpGet", "sleep", "tcpSocket"])],
        GoStruct::CoreV1LimitRangeSpec => &[Unique(&["limits"], &["type"])],
        GoStruct::CoreV1NodeSpec => &[Unique(&["taints"], &["key", "effect"])],
        // The server overlooks a `flexVolume` beside any source that it counts earlier.
        GoStruct::CoreV1PersistentVolumeSpec => &[
            OneSource(&["claimRef", "flexVolume", "nodeAffinity"]),
            Excludes(FLEX, ("azureDisk", Present)),
            Excludes(FLEX, ("azureFile", Present)),
            Excludes(FLEX, ("csi", Present)),
            Excludes(FLEX, ("local", Present)),
            Excludes(FLEX, ("photonPersistentDisk", Present)),
            Excludes(FLEX, ("portworxVolume", Present)),
            Excludes(FLEX, ("scaleIO", Present)),
            Excludes(FLEX, ("storageos", Present)),
            Excludes(FLEX, ("vsphereVolume", Present)),
        ],
        GoStruct::CoreV1PodResourceClaim => &[ExactlyOne(&["resourceClaimName", "resourceClaimTemplateName"])],
        GoStruct::CoreV1PodSecurityContext => &[Unique(&["sysctls"], NAME)],
        GoStruct::CoreV1PodSpec => &[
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
        GoStruct::CoreV1Probe => &[ExactlyOne(&["exec", "grpc", "httpGet", "tcpSocket"])],
        GoStruct::CoreV1SecurityContext => {
            &[Excludes(("privileged", Switch(true)), ("allowPrivilegeEscalation", Switch(false)))]
        }
        GoStruct::CoreV1ServiceSpec => {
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
        GoStruct::CoreV1Toleration => const { &[only("value", "operator", &["Equal", "Gt", "Lt"])] },
        GoStruct::CoreV1TopologySpreadConstraint => {
            const { &[only("minDomains", "whenUnsatisfiable", &["DoNotSchedule"])] }
        }
        GoStruct::CoreV1Volume | GoStruct::CoreV1VolumeProjection => &[OneSource(&[])],
        GoStruct::CoreV1VolumeMount => &[
            AtMostOne(&["subPath", "subPathExpr"]),
            Excludes(("recursiveReadOnly", IsNot(&["Disabled"])), ("mountPropagation", IsNot(&["None"]))),
        ],
        GoStruct::AdmissionregistrationV1WebhookClientConfig | GoStruct::ApiextensionsV1WebhookClientConfig => {
            &[ExactlyOne(&["service", "url"])]
        }
        GoStruct::AdmissionregistrationV1MutatingWebhookConfiguration
        | GoStruct::AdmissionregistrationV1ValidatingWebhookConfiguration => &[Unique(&["webhooks"], NAME)],
        GoStruct::AdmissionregistrationV1MutatingWebhook | GoStruct::AdmissionregistrationV1ValidatingWebhook => {
            &[Unique(&["matchConditions"], NAME)]
        }
        GoStruct::AdmissionregistrationV1Mutation
        | GoStruct::AdmissionregistrationV1alpha1Mutation
        | GoStruct::AdmissionregistrationV1beta1Mutation => {
            const {
                &[
                    only("applyConfiguration", "patchType", &["ApplyConfiguration"]),
                    only("jsonPatch", "patchType", &["JSONPatch"]),
                ]
            }
        }
        GoStruct::AdmissionregistrationV1ParamRef
        | GoStruct::AdmissionregistrationV1alpha1ParamRef
        | GoStruct::AdmissionregistrationV1beta1ParamRef => &[ExactlyOne(&["name", "selector"])],
        GoStruct::ApiextensionsV1CustomResourceConversion => const { &[only("webhook", "strategy", &["Webhook"])] },
        GoStruct::ApiextensionsV1CustomResourceDefinitionSpec => &[Unique(&["versions"], NAME)],
        GoStruct::ApiregistrationV1APIServiceSpec => {
            &[Excludes(("caBundle", Present), ("insecureSkipTLSVerify", Switch(true)))]
        }
        // A DaemonSet's strategy is not listed, because the server accepts `rollingUpdate` together with `OnDelete`.
        GoStruct::AppsV1DeploymentStrategy | GoStruct::AppsV1StatefulSetUpdateStrategy => {
            const { &[only("rollingUpdate", "type", &["RollingUpdate"])] }
        }
        GoStruct::AutoscalingV2MetricSpec => &[OneSource(&[])],
        GoStruct::BatchV1PodFailurePolicyRule => &[ExactlyOne(&["onExitCodes", "onPodConditions"])],
        GoStruct::DiscoveryV1EndpointSlice => &[Unique(&["ports"], NAME)],
        GoStruct::FlowcontrolV1LimitResponse => const { &[only("queuing", "type", &["Queue"])] },
        GoStruct::FlowcontrolV1PriorityLevelConfigurationSpec => {
            const { &[only("exempt", "type", &["Exempt"]), only("limited", "type", &["Limited"])] }
        }
        GoStruct::FlowcontrolV1Subject => &[OneSource(&[])],
        GoStruct::NetworkingV1IngressBackend => &[ExactlyOne(&["resource", "service"])],
        GoStruct::NetworkingV1IngressClassParametersReference => {
            const { &[only("namespace", "scope", &["Namespace"])] }
        }
        GoStruct::NetworkingV1NetworkPolicyPeer => {
            &[AtMostOne(&["ipBlock", "podSelector"]), AtMostOne(&["ipBlock", "namespaceSelector"])]
        }
        GoStruct::NetworkingV1ServiceBackendPort => &[ExactlyOne(&["name", "number"])],
        GoStruct::PolicyV1PodDisruptionBudgetSpec => &[AtMostOne(&["maxUnavailable", "minAvailable"])],
        GoStruct::RbacV1PolicyRule => &[AtMostOne(&["nonResourceURLs", "resources"])],
        GoStruct::ResourceV1DeviceClaim
        | GoStruct::ResourceV1alpha3DeviceClaim
        | GoStruct::ResourceV1beta1DeviceClaim
        | GoStruct::ResourceV1beta2DeviceClaim => &[Unique(&["requests"], NAME)],
        GoStruct::ResourceV1DeviceConstraint
        | GoStruct::ResourceV1alpha3DeviceConstraint
        | GoStruct::ResourceV1beta1DeviceConstraint
        | GoStruct::ResourceV1beta2DeviceConstraint => &[AtMostOne(&["distinctAttribute", "matchAttribute"])],
        GoStruct::ResourceV1DeviceRequest
        | GoStruct::ResourceV1alpha3DeviceRequest
        | GoStruct::ResourceV1beta1DeviceRequest
        | GoStruct::ResourceV1beta2DeviceRequest => &[AtMostOne(&["exactly", "firstAvailable"])],
        GoStruct::ResourceV1ResourceSliceSpec
        | GoStruct::ResourceV1alpha3ResourceSliceSpec
        | GoStruct::ResourceV1beta1ResourceSliceSpec
        | GoStruct::ResourceV1beta2ResourceSliceSpec => &[
            AtMostOne(&["allNodes", "nodeName", "nodeSelector", "perDeviceNodeSelection"]),
            Unique(&["devices"], NAME),
        ],
        GoStruct::StorageV1CSINodeSpec => &[Unique(&["drivers"], NAME)],
        GoStruct::StorageV1VolumeAttachmentSource => &[ExactlyOne(&["inlineVolumeSpec", "persistentVolumeName"])],
        _ => &[],
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use write_guard_value::path::Path;

    use super::*;
    use crate::shape::{self, Shape};

    fn collect(shape: Shape<'static>, structs: &mut BTreeMap<GoStruct, Shape<'static>>) {
        let shape = if shape.go_struct() == GoStruct::None { shape.items() } else { shape };
        if shape.go_struct() != GoStruct::None && structs.insert(shape.go_struct(), shape).is_none() {
            shape.fields().for_each(|(_, field)| collect(field, structs));
        }
    }

    fn is_stable(go_struct: GoStruct) -> bool {
        let name = format!("{go_struct:?}");
        !name.contains("alpha") && !name.contains("beta")
    }

    #[test]
    fn every_member_that_the_table_names_exists() {
        let mut structs = BTreeMap::new();
        shape::resources().for_each(|resource| collect(resource.shape(), &mut structs));
        for (go_type, shape) in structs.iter().filter(|(go_type, _)| is_stable(**go_type)) {
            let exists = |shape: Shape<'static>, keys: &'static str| shape.at(&Path::of(keys)).is_built_in();
            let items_have = |list, key| exists(shape.at(&Path::of(list)).items(), key);
            for constraint in constraints(*go_type) {
                let holds = match *constraint {
                    ExactlyOne(members) | AtMostOne(members) | OneSource(members) => {
                        members.iter().all(|member| exists(*shape, member))
                    }
                    Excludes((first, _), (second, _)) => exists(*shape, first) && exists(*shape, second),
                    Unique(lists, keys) => {
                        lists.iter().all(|list| exists(*shape, list) && keys.iter().all(|key| items_have(list, key)))
                    }
                    Apart((list, key), (other_list, other_key)) => {
                        items_have(list, key) && items_have(other_list, other_key)
                    }
                    Constraint::Named(list, key) => items_have(list, key),
                };
                assert!(holds, "{go_type:?}");
            }
        }
    }
}
