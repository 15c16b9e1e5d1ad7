//! Validation of the core API group.

use write_guard_server::formats::{ADDRESS, LABEL_VALUE};
use write_guard_server::shape::GoStruct;
use write_guard_server::validation::{Cause, Violation};
use write_guard_value::json::Json;
use write_guard_value::path::Step;
use write_guard_value::quantity::Quantity;

use crate::built_in::need::Need::{Declared, In, KeysIn, Labels, Port, Set, Within};
use crate::built_in::need::{
    CONFIG_KEY, COUNT, FieldTable, ID, LABEL, MODE, PORT_NAME, POSITIVE, QUALIFIED, SUBDOMAIN,
};
use crate::built_in::site::{Site, is_empty};
use crate::built_in::{metadata, pod_template, selector, size};

#[rustfmt::skip]
pub(super) const FIELDS: FieldTable = &[
    (GoStruct::CoreV1AWSElasticBlockStoreVolumeSource, &[("volumeID", Set)]),
    (GoStruct::CoreV1AppArmorProfile, &[("type", Set), ("type", Declared)]),
    (GoStruct::CoreV1AzureDiskVolumeSource, &[
        ("cachingMode", Declared),
        ("diskName", Set),
        ("diskURI", Set),
        ("kind", Declared),
    ]),
    (GoStruct::CoreV1AzureFileVolumeSource, &[("secretName", Set), ("shareName", Set)]),
    (GoStruct::CoreV1CSIPersistentVolumeSource, &[("driver", Set), ("volumeHandle", Set)]),
    (GoStruct::CoreV1CSIVolumeSource, &[("driver", Set)]),
    (GoStruct::CoreV1ConfigMap, &[("binaryData", KeysIn(&CONFIG_KEY)), ("data", KeysIn(&CONFIG_KEY))]),
    (GoStruct::CoreV1ConfigMapEnvSource, &[("name", Set)]),
    (GoStruct::CoreV1ConfigMapKeySelector, &[
        ("key", Set), ("key", In(&CONFIG_KEY)),
        ("name", Set), ("name", SUBDOMAIN),
    ]),
    (GoStruct::CoreV1ConfigMapProjection, &[("name", Set)]),
    (GoStruct::CoreV1ConfigMapVolumeSource, &[("defaultMode", MODE), ("name", Set)]),
    (GoStruct::CoreV1Container, &[
        ("image", Set),
        ("imagePullPolicy", Declared),
        ("name", Set), ("name", LABEL),
        ("terminationMessagePolicy", Declared),
    ]),
    (GoStruct::CoreV1ContainerPort, &[
        ("containerPort", Set), ("containerPort", Port),
        ("hostPort", Port),
        ("name", In(&PORT_NAME)),
        ("protocol", Declared),
    ]),
    (GoStruct::CoreV1DownwardAPIVolumeFile, &[("mode", MODE), ("path", Set)]),
    (GoStruct::CoreV1DownwardAPIVolumeSource, &[("defaultMode", MODE)]),
    (GoStruct::CoreV1EndpointAddress, &[("hostname", LABEL), ("ip", Set), ("ip", In(&ADDRESS))]),
    (GoStruct::CoreV1EndpointPort, &[("name", LABEL), ("port", Set), ("port", Port), ("protocol", Declared)]),
    (GoStruct::CoreV1EnvVar, &[("name", Set)]),
    (GoStruct::CoreV1EphemeralVolumeSource, &[("volumeClaimTemplate", Set)]),
    (GoStruct::CoreV1GCEPersistentDiskVolumeSource, &[("pdName", Set)]),
    (GoStruct::CoreV1GRPCAction, &[("port", Set), ("port", Port)]),
    (GoStruct::CoreV1HTTPGetAction, &[("port", Set), ("port", Port), ("scheme", Declared)]),
    (GoStruct::CoreV1HostAlias, &[("hostnames", SUBDOMAIN), ("ip", Set), ("ip", In(&ADDRESS))]),
    (GoStruct::CoreV1HostPathVolumeSource, &[("path", Set), ("type", Declared)]),
    (GoStruct::CoreV1KeyToPath, &[("key", Set), ("mode", MODE), ("path", Set)]),
    (GoStruct::CoreV1LimitRangeItem, &[("type", Set)]),
    (GoStruct::CoreV1LocalVolumeSource, &[("path", Set)]),
    (GoStruct::CoreV1NFSVolumeSource, &[("path", Set), ("server", Set)]),
    (GoStruct::CoreV1NodeSelector, &[("nodeSelectorTerms", Set)]),
    (GoStruct::CoreV1NodeSelectorRequirement, &[
        ("key", Set), ("key", QUALIFIED),
        ("operator", Set), ("operator", Declared),
    ]),
    (GoStruct::CoreV1ObjectFieldSelector, &[("fieldPath", Set)]),
    (GoStruct::CoreV1PersistentVolumeClaimSpec, &[
        ("accessModes", Set), ("accessModes", Declared),
        ("storageClassName", SUBDOMAIN),
        ("volumeMode", Declared),
    ]),
    (GoStruct::CoreV1PersistentVolumeClaimVolumeSource, &[("claimName", Set)]),
    (GoStruct::CoreV1PersistentVolumeSpec, &[
        ("accessModes", Set), ("accessModes", Declared),
        ("capacity", Set),
        ("persistentVolumeReclaimPolicy", Declared),
        ("storageClassName", SUBDOMAIN),
        ("volumeMode", Declared),
    ]),
    (GoStruct::CoreV1PodAffinityTerm, &[("namespaces", LABEL), ("topologyKey", Set), ("topologyKey", QUALIFIED)]),
    (GoStruct::CoreV1PodReadinessGate, &[("conditionType", Set), ("conditionType", QUALIFIED)]),
    (GoStruct::CoreV1PodSecurityContext, &[
        ("fsGroup", ID),
        ("fsGroupChangePolicy", Declared),
        ("runAsGroup", ID),
        ("runAsUser", ID),
    ]),
    (GoStruct::CoreV1PodSpec, &[
        ("activeDeadlineSeconds", POSITIVE),
        ("containers", Set),
        ("dnsPolicy", Declared),
        ("hostname", LABEL),
        ("nodeName", SUBDOMAIN),
        ("nodeSelector", Labels),
        ("preemptionPolicy", Declared),
        ("priorityClassName", SUBDOMAIN),
        ("restartPolicy", Declared),
        ("runtimeClassName", SUBDOMAIN),
        ("serviceAccountName", SUBDOMAIN),
        ("subdomain", LABEL),
    ]),
    (GoStruct::CoreV1PreferredSchedulingTerm, &[("weight", Set), ("weight", Within(1, 100))]),
    (GoStruct::CoreV1Probe, &[
        ("failureThreshold", COUNT),
        ("initialDelaySeconds", COUNT),
        ("periodSeconds", COUNT),
        ("successThreshold", COUNT),
        ("timeoutSeconds", COUNT),
    ]),
    (GoStruct::CoreV1ProjectedVolumeSource, &[("defaultMode", MODE)]),
    (GoStruct::CoreV1ReplicationControllerSpec, &[("minReadySeconds", COUNT), ("replicas", COUNT), ("template", Set)]),
    (GoStruct::CoreV1ResourceQuotaSpec, &[("scopes", Declared)]),
    (GoStruct::CoreV1ScopedResourceSelectorRequirement, &[
        ("operator", Set), ("operator", Declared),
        ("scopeName", Set), ("scopeName", Declared),
    ]),
    (GoStruct::CoreV1SeccompProfile, &[("type", Set), ("type", Declared)]),
    (GoStruct::CoreV1Secret, &[("data", KeysIn(&CONFIG_KEY)), ("stringData", KeysIn(&CONFIG_KEY))]),
    (GoStruct::CoreV1SecretEnvSource, &[("name", Set)]),
    (GoStruct::CoreV1SecretKeySelector, &[("key", Set), ("key", In(&CONFIG_KEY)), ("name", Set), ("name", SUBDOMAIN)]),
    (GoStruct::CoreV1SecretProjection, &[("name", Set)]),
    (GoStruct::CoreV1SecretVolumeSource, &[("defaultMode", MODE), ("secretName", Set)]),
    (GoStruct::CoreV1SecurityContext, &[("runAsGroup", ID), ("runAsUser", ID)]),
    (GoStruct::CoreV1ServicePort, &[
        ("appProtocol", QUALIFIED),
        ("name", LABEL),
        ("port", Set), ("port", Port),
        ("protocol", Declared),
        ("targetPort", Port),
    ]),
    (GoStruct::CoreV1ServiceSpec, &[
        ("externalTrafficPolicy", Declared),
        ("ipFamilies", Declared),
        ("ipFamilyPolicy", Declared),
        ("selector", Labels),
        ("sessionAffinity", Declared),
        ("type", Declared),
    ]),
    (GoStruct::CoreV1Sysctl, &[("name", Set)]),
    (GoStruct::CoreV1TCPSocketAction, &[("port", Set), ("port", Port)]),
    (GoStruct::CoreV1Taint, &[
        ("effect", Set), ("effect", Declared),
        ("key", Set), ("key", QUALIFIED),
        ("value", In(&LABEL_VALUE)),
    ]),
    (GoStruct::CoreV1Toleration, &[("effect", Declared), ("key", QUALIFIED), ("operator", Declared)]),
    (GoStruct::CoreV1TopologySpreadConstraint, &[
        ("maxSkew", Set), ("maxSkew", POSITIVE),
        ("nodeAffinityPolicy", Declared),
        ("nodeTaintsPolicy", Declared),
        ("topologyKey", Set),
        ("whenUnsatisfiable", Set), ("whenUnsatisfiable", Declared),
    ]),
    (GoStruct::CoreV1Volume, &[("name", Set), ("name", LABEL)]),
    (GoStruct::CoreV1VolumeDevice, &[("devicePath", Set), ("name", Set)]),
    (GoStruct::CoreV1VolumeMount, &[("mountPath", Set), ("mountPropagation", Declared), ("name", Set)]),
    (GoStruct::CoreV1WeightedPodAffinityTerm, &[("weight", Set), ("weight", Within(1, 100))]),
];

pub(super) fn check_relations(site: &mut Site<'_, '_>) {
    match site.shape.go_struct() {
        GoStruct::CoreV1ConfigMap => site.found.extend(size::of_config_map(site.value)),
        GoStruct::CoreV1Container => resources(site),
        GoStruct::CoreV1EnvFromSource => site.require_one_of(&["configMapRef", "secretRef"]),
        GoStruct::CoreV1EnvVarSource => {
            site.require_one_of(&["configMapKeyRef", "fieldRef", "fileKeyRef", "resourceFieldRef", "secretKeyRef"]);
        }
        GoStruct::CoreV1NodeSelectorRequirement => selector::check_requirement(site),
        GoStruct::CoreV1PersistentVolumeClaimSpec
            if site.value.at("resources.requests").member("storage").is_none() =>
        {
            site.found.push(Violation::missing(&site.path_to("resources.requests.storage")));
        }
        GoStruct::CoreV1PersistentVolumeClaimTemplate | GoStruct::CoreV1PodTemplateSpec => {
            metadata::of_labels_and_annotations(&site.path_to("metadata"), site.value.get("metadata"), site.found);
        }
        GoStruct::CoreV1Pod if site.value.at("spec.containers").is_set() => {
            site.found.extend(pod_template::unknown_mounts_in(
                &site.path_to("spec"),
                site.value.get("spec"),
                Json::Null,
            ));
        }
        GoStruct::CoreV1Probe => site.require_one_of(&["exec", "grpc", "httpGet", "tcpSocket"]),
        GoStruct::CoreV1ReplicationControllerSpec if site.value.get("template").is_set() => {
            pod_template::check_labels(site, site.value.get("selector"), Json::Null);
            pod_template::check_restart_policy(site, &["Always", ""]);
            site.found.extend(pod_template::unknown_mounts(site));
        }
        GoStruct::CoreV1Secret => {
            site.found.extend(size::of_secret(site.value));
            secret_keys(site);
        }
        GoStruct::CoreV1ServiceSpec => service_ports(site),
        GoStruct::CoreV1Toleration => toleration(site),
        _ => {}
    }
}

fn resources(site: &mut Site<'_, '_>) {
    let resources = site.value.get("resources");
    // The server rounds up to thousandths before it compares.
    let amount = |value| {
        Quantity::of(value).map(|Quantity(billionths)| billionths.signum() * ((billionths.abs() + 999_999) / 1_000_000))
    };
    for list in ["limits", "requests"] {
        for &(name, value) in resources.get(list).members() {
            let demand = match (amount(value), amount(resources.get("limits").get(name))) {
                (Some(..0), _) => "at least 0",
                (Some(request), Some(limit)) if request > limit => "at most its limit",
                _ => continue,
            };
            let at = |list| site.path.join(&[Step::Key("resources"), Step::Key(list), Step::Key(name)]);
            site.found.push(Violation::must_be(&at(list), value, demand).reading([at("limits")]));
        }
    }
}

fn secret_keys(site: &mut Site<'_, '_>) {
    let required: &[&str] = match site.text("type") {
        "kubernetes.io/tls" => &["tls.crt", "tls.key"],
        "kubernetes.io/dockerconfigjson" => &[".dockerconfigjson"],
        _ => &[],
    };
    let is_absent = |key: &&&str| ["data", "stringData"].iter().all(|map| site.value.get(map).member(key).is_none());
    if let Some(key) = required.iter().find(is_absent) {
        let path = site.path.join(&[Step::Key("data"), Step::Key(key)]);
        site.found.push(Violation::new(Cause::Missing, &path, Json::Null, "the Secret's type requires it"));
    }
}

fn service_ports(site: &mut Site<'_, '_>) {
    let spec = site.value;
    let is_headless = [spec.get("clusterIP"), spec.get("clusterIPs").item(0)].contains(&Json::Text("None"));
    if site.lacks("ports") && !is_headless && site.text("type") != "ExternalName" {
        let reads = ["type", "clusterIP"].map(|key| site.path_to(key));
        site.found.push(Violation::missing(&site.path_to("ports")).reading(reads));
    }
    let ports = spec.get("ports").items();
    for (index, port) in ports.iter().enumerate() {
        if ports.len() > 1 && is_empty(port.get("name")) {
            let name = site.path.join(&[Step::Key("ports"), Step::Index(index), Step::Key("name")]);
            site.found.push(Violation::new(
                Cause::Missing,
                &name,
                Json::Null,
                "it is required where there are several ports",
            ));
        }
    }
}

fn toleration(site: &mut Site<'_, '_>) {
    let is_exists = site.text("operator") == "Exists";
    if !is_exists && site.lacks("key") {
        site.must_be("operator", "Exists where there is no key", &["key"]);
    } else if is_exists && !site.lacks("value") {
        site.must_be("value", "empty with the operator Exists", &["operator"]);
    }
}
