//! What `invalid-value` says to the mistakes that keep a field's type. The e2e tests hold these to a real server.

use crate::schemas::entries;
use crate::support::{Folder, diff, job, object};

const MISTAKES: &str = include_str!("../../../test_data/schemas/mistakes.yaml");

/// Each entry of the report, as `list rule path`.
fn listed(manifest: &str, flags: &str) -> Vec<String> {
    let report = Folder::with(&[("a.yaml", manifest)]).report(format!("check a.yaml {flags}").trim_end());
    entries(&report).iter().map(|entry| entry.split(": ").next().unwrap().to_owned()).collect()
}

#[test]
fn each_everyday_mistake_gets_one_finding_with_a_remedy() {
    let report = Folder::with(&[("a.yaml", MISTAKES)]).report("check a.yaml --kubernetes-version 1.34");
    let entries = entries(&report);
    assert_eq!(entries.len(), MISTAKES.matches("\n  - ").count());
    insta::assert_snapshot!(entries.join("\n"));
}

#[test]
fn what_only_some_releases_refuse_is_a_note() {
    let range =
        object("networking.k8s.io/v1", "NetworkPolicy", "spec: {ingress: [{from: [{ipBlock: {cidr: 10.0.0.1/8}}]}]}");
    let entry = |list| [format!("{list} invalid-value /spec/ingress/0/from/0/ipBlock/cidr")];
    assert_eq!(listed(&range, ""), entry("notes"));
    assert_eq!(listed(&range, "--kubernetes-version 1.36"), entry("findings"));
    assert_eq!(listed(&range, "--kubernetes-version 1.35"), [""; 0]);
}

#[test]
fn a_field_behind_a_gate_is_validated_only_where_the_gate_is_on() {
    let policy = job("resizePolicy: [{resourceName: gpu, restartPolicy: NotRequired}]");
    let is_invalid =
        |release| listed(&policy, &format!("--kubernetes-version {release}")).concat().contains("invalid-value");
    assert_eq!([is_invalid("1.32"), is_invalid("1.33")], [false, true]);
}

#[test]
fn a_node_port_outside_the_default_range_is_a_note() {
    let service =
        |port| object("v1", "Service", &format!("spec: {{type: NodePort, ports: [{{port: 80, nodePort: {port}}}]}}"));
    assert_eq!(listed(&service(8080), ""), ["notes invalid-value /spec/ports/0/nodePort"]);
    assert_eq!(listed(&service(80_800), ""), ["findings invalid-value /spec/ports/0/nodePort"]);
}

#[test]
fn a_stored_object_may_have_what_the_server_has_put_there() {
    let exported = |metadata: &str| {
        format!(
            "apiVersion: batch/v1\nkind: Job\nmetadata: {{name: a, {metadata}}}\nspec:
              selector: {{matchLabels: {{batch.kubernetes.io/controller-uid: '1'}}}}
              template:
                metadata: {{labels: {{batch.kubernetes.io/controller-uid: '1'}}}}
                spec: {{restartPolicy: Never, containers: [{{name: a, image: a}}]}}"
        )
    };
    assert_eq!(listed(&exported("uid: '1'"), ""), [""; 0]);
    assert_eq!(listed(&exported(""), "").len(), 2);
}

#[test]
fn a_cron_job_that_has_a_zone_in_its_schedule_may_keep_one() {
    let template = "jobTemplate: {spec: {template: {spec: {restartPolicy: Never, containers: [{name: a, image: a}]}}}}";
    let at = |schedule| object("batch/v1", "CronJob", &format!("spec: {{schedule: '{schedule}', {template}}}"));
    assert_eq!(diff(&at("TZ=UTC 0 3 * * *"), &at("TZ=UTC 0 4 * * *")), [""; 0]);
    assert_eq!(diff(&at("0 3 * * *"), &at("TZ=UTC 0 4 * * *")), ["invalid-value /spec/schedule"]);
}

#[test]
fn a_remedy_shows_nothing_of_a_private_value() {
    let variable = job("env: [{name: A, valueFrom: {secretKeyRef: {name: Hunter_2, key: a}}}]");
    let report = Folder::with(&[("a.yaml", &variable)]).report("check a.yaml");
    assert_eq!(entries(&report).len(), 1);
    assert!(!report.to_string().to_lowercase().contains("hunter"), "{report}");
}
