//! What one request proves of `bad-owner` and `stuck-finalizer`. The clock reads 2030-01-01T00:00:00Z.

use crate::support::{Case, cases};

fn owners(api_version: &str, kind: &str) -> String {
    format!("metadata: {{ownerReferences: [{{apiVersion: {api_version}, kind: {kind}, name: web, uid: u}}]}}")
}

fn owned(target: &str, api_version: &str, kind: &str) -> Case {
    Case::create(target, &owners(api_version, kind))
}

cases! { "bad-owner":
    a_group_that_is_left_out: owned("/ConfigMap", "v1", "Deployment") => ["/metadata/ownerReferences"];
    a_custom_kind_in_the_core_group: owned("/ConfigMap", "v1", "Widget") => ["/metadata/ownerReferences"];
    a_version_that_is_left_out: owned("/ConfigMap", "apps", "Deployment") => ["/metadata/ownerReferences"];
    a_retired_version: owned("/ConfigMap", "batch/v1beta1", "CronJob") => ["/metadata/ownerReferences"];
    a_namespaced_owner_of_a_node: owned("/Node", "v1", "Pod").edit("/namespace: null") => ["/metadata/ownerReferences"];
    a_namespaced_owner_of_a_namespace: owned("/Namespace", "v1", "Pod") => ["/metadata/ownerReferences"];
    a_namespaced_owner_of_a_custom_kind: owned("example.com/Widget", "v1", "Pod").edit("/namespace: null") => ["/metadata/ownerReferences"];
    a_sound_reference: owned("/Pod", "apps/v1", "ReplicaSet") => [];
    a_kind_in_lower_case: owned("/Pod", "apps/v1", "replicaset") => [];
    a_cluster_scoped_owner: owned("/Node", "v1", "Namespace").edit("/namespace: null") => [];
    a_custom_owner_is_not_known: owned("/Node", "example.com/v9", "Widget").edit("/namespace: null") => [];
    a_later_release_may_add_a_kind: owned("/Pod", "scheduling.k8s.io/v1", "Future") => [];
    a_manifest_without_a_namespace: owned("/ConfigMap", "v1", "Pod").edit("/namespace: null") => [];
    a_reference_that_is_stored_already: Case::update("/ConfigMap", &owners("v1", "Deployment"), "/data: {a: b}") => [];
    a_stored_one_at_an_audit: audited(&owners("v1", "Deployment")) => ["/metadata/ownerReferences"];
}

fn audited(object: &str) -> Case {
    Case::update("/ConfigMap", object, "/metadata/uid: u").audited("object")
}

fn deleting(since: &str, more: &str) -> String {
    format!("metadata: {{deletionTimestamp: '2029-12-31T{since}:00Z', {more}}}")
}

cases! { "stuck-finalizer":
    an_hour_at_an_audit: audited(&deleting("23:00", "finalizers: [a/b]")) => ["/metadata/finalizers"];
    nine_minutes: audited(&deleting("23:51", "finalizers: [a/b]")) => [];
    a_recent_change: audited(&deleting("23:00", "finalizers: [a/b], managedFields: [{time: '2029-12-31T23:55:00Z'}]")) => [];
    no_finalizer: audited(&deleting("23:00", "")) => [];
    a_live_write_may_be_the_progress: Case::update("/ConfigMap", &deleting("23:00", "finalizers: [a/b]"), "/data: {a: b}") => [];
}

#[test]
fn enforce_only_warns_and_the_warning_names_the_right_version() {
    let response = owned("/ConfigMap", "v1", "Deployment").settings("preset: enforce").run();
    assert!(response.accepted);
    assert!(response.warnings[0].ends_with("will never be collected. Set the reference's apiVersion to apps/v1."));
}
