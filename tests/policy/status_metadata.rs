//! `status-overwrites-metadata` and its repair.

use serde_json::json;

use crate::support::{Case, cases, edited};

const OWNED: &str = r#"metadata: {labels: {mine: a, theirs: a, nobodys: a, node.kubernetes.io/instance-type: a}, finalizers: [x/a, x/b],
  ownerReferences: [{uid: u, name: boss}], managedFields: [
    {manager: gitops, operation: Apply, time: "2026-01-01T00:00:00Z", fieldsV1: {"f:metadata": {
      "f:labels": {"f:theirs": {}, "f:node.kubernetes.io/instance-type": {}}, "f:finalizers": {'v:"x/a"': {}},
      "f:ownerReferences": {'k:{"uid":"u"}': {}}}}},
    {manager: agent, operation: Update, subresource: status, time: "2026-01-01T00:00:00Z", fieldsV1: {"f:metadata": {"f:labels": {"f:mine": {}}}}}]}"#;

fn node(edits: &str) -> Case {
    Case::update("/Node/status", OWNED, edits)
}

fn unconditional(edits: &str) -> Case {
    node(edits).edit("/object/metadata/resourceVersion: '0'")
}

cases! { "status-overwrites-metadata":
    someone_elses_label: node("/metadata/labels/theirs: b") => ["/metadata/labels/theirs"];
    someone_elses_finalizer_and_owner: node("/metadata/finalizers: [x/b], /metadata/ownerReferences: null") => ["/metadata/finalizers", "/metadata/ownerReferences"];
    an_added_or_unowned_key_is_silent: node("/metadata/labels/new: b, /metadata/labels/nobodys: b") => [];
    within_a_second_keys_owned_through_status_are_the_writers: node("/metadata/labels/mine: b") => [];
    a_new_entry_shows_another_writer: node("/metadata/labels/mine: b, /metadata/managedFields/-: {manager: other, subresource: status}") => ["/metadata/labels/mine"];
    the_field_manager_decides: node("/metadata/labels/theirs: b, /metadata/labels/mine: b").edit("/options/fieldManager: gitops") => ["/metadata/labels/mine"];
    a_well_known_key_is_exempt: node("/metadata/labels/node.kubernetes.io~1instance-type: b") => [];
    but_not_when_unconditional: unconditional("/metadata/labels/node.kubernetes.io~1instance-type: b") => ["/metadata/labels/node.kubernetes.io~1instance-type"];
    a_deployments_status_cannot_touch_labels: Case::update("apps/Deployment/status", OWNED, "/metadata/labels/theirs: b") => [];
    an_override_exempts_a_finalizer: node("/metadata/finalizers: null")
        .settings(r#"overrides: [{match: {paths: ['metadata.finalizers["x/*"]']}, rules: {status-overwrites-metadata: "off"}}]"#) => [];
    a_kubelets_annotation_is_silent: Case::recorded("node-kubelet-annotation") => [];
}

#[test]
fn a_repair_restores_others_and_unowned_keys_and_keeps_the_writers() {
    let case = unconditional(
        "/metadata/labels: {mine: b, added: b}, /metadata/finalizers: [x/c], /metadata/managedFields/0: null, /status/phase: Up",
    );
    let repaired = case.repaired().unwrap();
    let labels =
        json!({"mine": "b", "added": "b", "theirs": "a", "nobodys": "a", "node.kubernetes.io/instance-type": "a"});
    assert_eq!(repaired["metadata"]["labels"], labels);
    assert_eq!(repaired["metadata"]["finalizers"], json!(["x/a", "x/b", "x/c"]));
    assert_eq!(repaired["status"]["phase"], "Up");
    let gitops = edited(
        case.request["oldObject"]["metadata"]["managedFields"][0].clone(),
        "'/fieldsV1/f:metadata/f:ownerReferences': null",
    );
    assert_eq!(repaired["metadata"]["managedFields"][1], gitops);
}

#[test]
fn a_repair_takes_ownership_back_from_the_writer() {
    let case = Case::recorded("pod-stale-status");
    let entries = case.repaired().unwrap()["metadata"]["managedFields"].take();
    assert_eq!(entries[0], case.request["oldObject"]["metadata"]["managedFields"][0]);
    assert_eq!(entries[1]["fieldsV1"], json!({"f:status": {"f:phase": {}}}));
}

#[test]
fn a_conditional_write_is_repaired_only_on_request() {
    let case = node("/metadata/labels/theirs: b");
    assert!(case.repaired().is_none());
    assert!(!case.clone().settings("preset: enforce").run().accepted);
    assert_eq!(
        case.settings("rules: {status-overwrites-metadata: repair}").repaired().unwrap()["metadata"]["labels"]["theirs"],
        "a"
    );
}

#[test]
fn any_spelling_of_zero_is_unconditional() {
    assert!(node("/metadata/labels/theirs: b, /metadata/resourceVersion: '00'").repaired().is_some());
}

#[test]
fn what_the_server_would_refuse_beside_the_stored_values_gives_way() {
    let large = "x".repeat(150 << 10);
    let rows = [
        (
            "ownerReferences",
            json!([{"uid": "u", "controller": true}]),
            json!([{"uid": "v", "controller": true}, {"uid": "w"}]),
            json!([{"uid": "u", "controller": true}, {"uid": "w"}]),
        ),
        ("finalizers", json!(["orphan"]), json!(["foregroundDeletion", "x/c"]), json!(["orphan", "x/c"])),
        ("annotations", json!({"a": large}), json!({"b": large, "c": "small"}), json!({"a": large, "c": "small"})),
    ];
    for (section, stored, sent, expected) in rows {
        let mut case = unconditional("/metadata/labels/theirs: b");
        case.request["oldObject"]["metadata"][section] = stored;
        case.request["object"]["metadata"][section] = sent;
        assert!(case.repaired().unwrap()["metadata"][section] == expected, "{section}");
        assert!(case.run().warnings.iter().any(|warning| warning.contains("would refuse")), "{section}");
    }
}

#[test]
fn an_object_that_would_grow_too_large_is_not_repaired() {
    let mut case = unconditional("/metadata/labels/theirs: b");
    case.request["object"]["status"] = json!({"phase": "x".repeat(1_450 << 10)});
    assert_eq!(case.findings(), ["status-overwrites-metadata /metadata/labels/theirs warn"]);
    assert!(case.repaired().is_none());
}
