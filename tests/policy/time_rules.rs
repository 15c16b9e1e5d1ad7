//! `stalled-controller`, `early-delete` and `empty-write`. The clock reads 2030-01-01T00:00:00Z.

use crate::support::{Case, cases};

const LAGGING: &str = r#"metadata: {uid: u, generation: 3, managedFields: [
    {manager: dev, time: "2029-12-31T23:00:00Z", fieldsV1: {"f:spec": {}}},
    {manager: labeller, time: "2029-12-31T23:59:59Z", fieldsV1: {"f:metadata": {"f:labels": {}}}},
    {manager: controller, subresource: status, time: "2029-12-31T23:59:59Z", fieldsV1: {"f:status": {"f:observedGeneration": {}}}}]},
    status: {observedGeneration: 2}"#;
const SCALED: &str =
    r#"/oldObject/metadata/managedFields/-: {manager: hpa, subresource: scale, fieldsV1: {"f:spec": {}}}"#;

pub fn lagging(target: &str) -> Case {
    Case::update(target, LAGGING, "")
}

pub fn young_pod() -> Case {
    Case::recorded("ordinary/pod-delete")
        .edit("/oldObject/metadata/creationTimestamp: '2029-12-31T23:59:58Z'")
        .settings("rules: {early-delete: warn}")
}

cases! { "stalled-controller":
    a_lag_of_an_hour: lagging("apps/Deployment") => ["/status/observedGeneration"];
    a_custom_resource: lagging("example.com/Widget") => ["/status/observedGeneration"];
    under_the_scanner: lagging("example.com/Widget").audited("oldObject") => ["/status/observedGeneration"];
    within_the_allowance: lagging("apps/Deployment").settings("stalledAfter: 2h") => [];
    catching_up: lagging("apps/Deployment/status").edit("/object/status/observedGeneration: 3") => [];
    a_scale_has_no_time_and_counts_as_new: lagging("apps/Deployment").edit(SCALED) => [];
    unless_the_lag_is_three: lagging("apps/Deployment").edit(SCALED).edit("/oldObject/metadata/generation: 5") => ["/status/observedGeneration"];
    a_suspended_resource_rests: lagging("example.com/Widget").edit("/oldObject/spec/suspend: true") => [];
    without_the_subresource_it_always_lags: lagging("example.com/Widget").edit("/oldObject/metadata/managedFields/2/subresource: null") => [];
    a_pod_has_no_such_controller: lagging("/Pod") => [];
}

/// A custom resource whose status has only these conditions.
fn with_conditions(status: &str) -> Case {
    lagging("example.com/Widget").edit(&format!("/oldObject/status: {status}, /object/status: {status}"))
}

cases! { "stalled-controller":
    a_condition_lags: with_conditions("{conditions: [{observedGeneration: 1}, {observedGeneration: 2}]}") => ["/status/conditions/1/observedGeneration"];
    at_any_depth: with_conditions("{parents: [{conditions: [{observedGeneration: 2}]}]}") => ["/status/parents/0/conditions/0/observedGeneration"];
    one_current_condition_is_enough: with_conditions("{observedGeneration: 1, conditions: [{observedGeneration: 1}, {observedGeneration: 3}]}") => [];
    the_generation_of_something_else_does_not_count: with_conditions("{child: {observedGeneration: 1}}") => [];
    a_condition_catches_up: with_conditions("{conditions: [{observedGeneration: 1}]}").edit("/subResource: status, /object/status/conditions/0/observedGeneration: 2") => [];
    conditions_without_the_subresource_always_lag: with_conditions("{conditions: [{observedGeneration: 2}]}")
        .edit("'/oldObject/metadata/managedFields/0/fieldsV1/f:status/f:conditions': {}") => [];
}

cases! { "early-delete":
    a_young_pod: young_pod() => [""];
    it_is_off_by_default: young_pod().settings("") => [];
    an_older_pod: young_pod().settings("rules: {early-delete: warn}, minPodAge: 2s") => [];
    a_pod_without_a_controller: young_pod().edit("/oldObject/metadata/ownerReferences: null") => [];
    by_a_node: young_pod().edit("/userInfo/username: 'system:node:a'") => [];
    by_a_built_in_controller: young_pod().edit("/userInfo/username: 'system:serviceaccount:kube-system:replicaset-controller'") => [];
}

cases! { "empty-write":
    a_pruned_patch: Case::recorded("widget-pruned-patch").settings("rules: {empty-write: warn}") => [""];
    a_real_change: Case::recorded("widget-resize").settings("rules: {empty-write: warn}") => [];
}
