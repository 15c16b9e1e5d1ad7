//! Holds the table of built-in kinds against k8s-openapi's schemas.

use k8s_openapi::{Resource, api, apiextensions_apiserver, kube_aggregator};
use serde_json::Value;
use write_guard_policy::builtin;
use write_guard_policy::glob;
use write_guard_policy::pattern::{Pattern, Token};

macro_rules! schemas {
    ($($kind:ty),+ $(,)?) => {
        vec![$((<$kind>::GROUP, <$kind>::KIND, schemars::schema_for!($kind).to_value(), is_cluster_scoped::<$kind>())),+]
    };
}

fn is_cluster_scoped<K: Resource<Scope: 'static>>() -> bool {
    std::any::TypeId::of::<K::Scope>() == std::any::TypeId::of::<k8s_openapi::ClusterResourceScope>()
}

#[rustfmt::skip]
fn schemas() -> Vec<(&'static str, &'static str, Value, bool)> {
    use api::{apps::v1 as apps, core::v1 as core, networking::v1 as net, resource::v1 as resource, storage::v1 as storage};
    schemas![
        core::ConfigMap, core::Namespace, core::Node, core::PersistentVolume, core::PersistentVolumeClaim, core::Pod,
        core::PodTemplate, core::ReplicationController, core::ResourceQuota, core::Secret, core::Service,
        apps::ControllerRevision, apps::DaemonSet, apps::Deployment, apps::ReplicaSet, apps::StatefulSet,
        net::IPAddress, net::Ingress, net::IngressClass, net::ServiceCIDR,
        resource::DeviceClass, resource::ResourceClaim, resource::ResourceClaimTemplate, resource::ResourceSlice,
        storage::CSIDriver, storage::CSINode, storage::CSIStorageCapacity, storage::StorageClass, storage::VolumeAttachment,
        storage::VolumeAttributesClass,
        api::admissionregistration::v1::ValidatingAdmissionPolicy, api::apiserverinternal::v1alpha1::StorageVersion,
        api::autoscaling::v2::HorizontalPodAutoscaler, api::batch::v1::CronJob, api::batch::v1::Job,
        api::certificates::v1::CertificateSigningRequest, api::certificates::v1beta1::ClusterTrustBundle,
        api::certificates::v1beta1::PodCertificateRequest, api::coordination::v1::Lease, api::coordination::v1beta1::LeaseCandidate,
        api::discovery::v1::EndpointSlice, api::events::v1::Event, api::flowcontrol::v1::FlowSchema,
        api::flowcontrol::v1::PriorityLevelConfiguration, api::node::v1::RuntimeClass, api::policy::v1::PodDisruptionBudget,
        api::rbac::v1::ClusterRoleBinding, api::rbac::v1::RoleBinding, api::resource::v1beta2::DeviceTaintRule,
        api::scheduling::v1::PriorityClass, api::scheduling::v1alpha2::PodGroup, api::scheduling::v1alpha2::Workload,
        api::storagemigration::v1beta1::StorageVersionMigration,
        apiextensions_apiserver::pkg::apis::apiextensions::v1::CustomResourceDefinition,
        kube_aggregator::pkg::apis::apiregistration::v1::APIService,
    ]
}

/// The schemas that a pattern leads to.
fn follow<'s>(root: &'s Value, node: &'s Value, tokens: &[Token<'_>]) -> Vec<&'s Value> {
    if let Some(target) = node["$ref"].as_str().or(node["allOf"][0]["$ref"].as_str()) {
        return follow(root, root.pointer(&target[1..]).unwrap(), tokens);
    }
    let Some((token, rest)) = tokens.split_first() else { return vec![node] };
    let named = node["properties"]
        .as_object()
        .into_iter()
        .flatten()
        .filter(|(name, _)| matches!(token, Token::Key(key) if glob::matches(key, name)));
    let unnamed = node.get("additionalProperties").or(node.get("items").filter(|_| !matches!(token, Token::Key(_))));
    named.map(|member| member.1).chain(unnamed).flat_map(|child| follow(root, child, rest)).collect()
}

fn leaves(prefix: &str, value: &Value) -> Vec<String> {
    let members = value.as_object().into_iter().flatten();
    let inner: Vec<_> = members.flat_map(|(key, value)| leaves(&format!("{prefix}.{key}"), value)).collect();
    if inner.is_empty() { vec![prefix.trim_start_matches('.').into()] } else { inner }
}

#[test]
fn every_path_and_default_of_the_table_is_in_its_kinds_schema() {
    let (schemas, mut unknown) = (schemas(), Vec::new());
    for kind in builtin::kinds() {
        let (.., schema, is_cluster_scoped) =
            schemas.iter().find(|entry| (entry.0, entry.1) == (kind.group, kind.name)).expect(kind.name);
        assert_eq!(builtin::is_cluster_scoped(kind.group, kind.name), *is_cluster_scoped, "{}", kind.name);
        let defaults = kind
            .default_values()
            .into_iter()
            .flat_map(|(at, values)| leaves(&at, &serde_json::from_str(values).expect(values)));
        for path in kind.paths().into_iter().chain(defaults) {
            if follow(schema, schema, &Pattern::parse(&path).expect(&path).0).is_empty() {
                unknown.push(format!("{}: {path}", kind.name));
            }
        }
    }
    assert_eq!(unknown, [""; 0]);
}

#[test]
fn every_kind_with_a_status_has_its_endpoints() {
    for (group, name, schema, _) in schemas() {
        let has_endpoint = builtin::find(group, name).unwrap().describe().contains("Through /status");
        assert_eq!(has_endpoint, schema["properties"].get("status").is_some(), "{name}");
    }
}
