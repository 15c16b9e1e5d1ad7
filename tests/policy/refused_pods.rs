//! What one request proves of `refused-pods`: a name that leaves no room.

use crate::support::{Case, cases};

fn named(target: &str, length: usize, spec: &str) -> Case {
    Case::create(target, &format!("spec: {{{spec}}}")).edit(&format!("/object/metadata/name: {}", "a".repeat(length)))
}

fn generated(length: usize) -> Case {
    named("apps/StatefulSet", 1, "")
        .edit(&format!("/name: '', /object/metadata: {{generateName: {}}}", "a".repeat(length)))
}

fn indexed(length: usize, completions: usize) -> Case {
    let spec = format!("jobTemplate: {{spec: {{completionMode: Indexed, completions: {completions}}}}}");
    named("batch/CronJob", length, &spec)
}

cases! { "refused-pods":
    a_stateful_set_with_room_for_any_hash: named("apps/StatefulSet", 52, "") => [];
    a_stateful_set_with_room_for_some_hashes: named("apps/StatefulSet", 53, "") => ["/metadata/name"];
    a_stateful_set_with_no_room: named("apps/StatefulSet", 63, "") => ["/metadata/name"];
    a_name_that_the_server_refuses_itself: named("apps/StatefulSet", 64, "") => [];
    another_groups_stateful_set: named("apps.kruise.io/StatefulSet", 63, "") => [];
    an_update: Case::update("apps/StatefulSet", "spec: {}", &format!("/metadata/name: {}", "a".repeat(63))) => [];
    a_prefix_with_room: generated(47) => [];
    a_prefix_without_room: generated(48) => ["/metadata/generateName"];
    a_daemon_set_with_room: named("apps/DaemonSet", 242, "") => [];
    a_daemon_set_without_room: named("apps/DaemonSet", 243, "") => ["/metadata/name"];
    a_deployment_before_its_name_was_cut: named("apps/Deployment", 253, "").settings("kubernetesVersion: '1.33'") => ["/metadata/name"];
    a_deployment_whose_name_is_cut: named("apps/Deployment", 253, "").settings("kubernetesVersion: '1.34'") => [];
    a_cron_job_with_indexes_of_one_digit: indexed(52, 10) => [];
    a_cron_job_with_indexes_of_two_digits: indexed(52, 11) => ["/metadata/name"];
    an_indexed_cron_job_with_a_dot: indexed(1, 1).edit("/object/metadata/name: a.b") => ["/metadata/name"];
}

#[test]
fn no_preset_denies_it() {
    let case = named("apps/StatefulSet", 63, "").settings("preset: enforce");
    assert_eq!(case.findings(), ["refused-pods /metadata/name warn"]);
}
