//! `erased-value` and `empty-write`.

use serde_json::json;

use crate::support::{Case, cases, widget_crd};

const CONTROLLER: &str = "/userInfo/username: 'system:serviceaccount:shop:operator', /options/fieldManager: operator";

/// The operator and a backup tool each own a finalizer, a status field and a condition. A person owns a label.
const SHARED: &str = r#"
  metadata: {labels: {team: db}, finalizers: [example.com/operator, example.com/backup], managedFields: [
    {manager: person, operation: Update, fieldsV1: {'f:metadata': {'f:labels': {'.': {}, 'f:team': {}}}}},
    {manager: operator, operation: Update, fieldsV1: {'f:metadata': {'f:finalizers': {'.': {}, 'v:"example.com/operator"': {}}}}},
    {manager: backup, operation: Update, fieldsV1: {'f:metadata': {'f:finalizers': {'v:"example.com/backup"': {}}}}},
    {manager: operator, operation: Update, subresource: status, fieldsV1: {'f:status': {'f:phase': {}, 'f:conditions': {
      '.': {}, 'k:{"type":"Ready"}': {'.': {}, 'f:type': {}, 'f:status': {}}}}}},
    {manager: backup, operation: Apply, subresource: status, fieldsV1: {'f:status': {'f:size': {}, 'f:note': {}, 'f:conditions': {
      'k:{"type":"Ready"}': {'f:reason': {}}, 'k:{"type":"Saved"}': {'.': {}, 'f:type': {}, 'f:status': {}}}}}}]},
  status: {phase: Running, size: 0, note: '', conditions: [{type: Ready, status: 'True', reason: Fine}, {type: Saved, status: 'True'}]}"#;

const SERVICE: &str = "spec: {clusterIP: 10.0.0.1, externalIPs: [192.0.2.1]},
  metadata: {managedFields: [{manager: person, operation: Update, fieldsV1: {'f:spec': {'f:clusterIP': {}, 'f:externalIPs': {}}}}]}";

const OWN_FINALIZER: &str = "/metadata/finalizers: [example.com/operator]";

fn main(edits: &str) -> Case {
    Case::update("example.com/Widget", SHARED, edits).edit(CONTROLLER)
}

fn status(edits: &str) -> Case {
    Case::update("example.com/Widget/status", SHARED, edits).edit(CONTROLLER)
}

fn without_subresource(case: Case) -> Case {
    let mut crd = widget_crd();
    crd["spec"]["versions"][0]["subresources"] = json!({});
    case.crd(crd)
}

/// The backup tool holds the list of conditions and nothing in it, as it does a list that the CRD leaves atomic.
fn bare_claim(case: Case) -> Case {
    case.edit("'/oldObject/metadata/managedFields/4/fieldsV1/f:status/f:conditions': {}")
}

fn atomic(case: Case) -> Case {
    bare_claim(case).edit("'/oldObject/metadata/managedFields/3/fieldsV1/f:status/f:conditions': null")
}

const NOW: &str = "2030-01-01T00:00:00Z";

fn written(entry: usize, time: &str) -> String {
    format!("/object/metadata/managedFields/{entry}/time: '{time}'")
}

cases! { "erased-value":
    a_stale_list_of_finalizers: main(OWN_FINALIZER) => ["/metadata/finalizers"];
    no_finalizers_at_all: main("/metadata/finalizers: null") => ["/metadata/finalizers"];
    its_own_finalizer: main("/metadata/finalizers: [example.com/backup]") => [];
    a_finalizer_during_deletion: main(OWN_FINALIZER).edit("/oldObject/metadata/deletionTimestamp: '2030-01-01T00:00:00Z'") => [];
    a_status_field_that_the_client_does_not_know: status("/status/size: null") => ["/status/size"];
    a_changed_value: status("/status/size: 3") => [];
    an_empty_string: status("/status/note: null") => [];
    its_own_status_field: status("/status/phase: null") => [];
    anothers_condition: status("/status/conditions/1: null") => ["/status/conditions/1"];
    anothers_field_in_a_condition_that_moved:
        status("/status/conditions: [{type: Saved, status: 'True'}, {type: Ready, status: 'True'}]") => ["/status/conditions/1/reason"];
    its_own_condition_that_another_added_to: status("/status/conditions/0: null") => [];
    a_whole_struct_is_named_once: status("").edit("/oldObject/status/size: {used: 1, free: 2}, /object/status/size: null")
        .edit("'/oldObject/metadata/managedFields/4/fieldsV1/f:status/f:size': {'.': {}, 'f:used': {}, 'f:free': {}}") => ["/status/size"];
    the_whole_status: status("/status: null") => ["/status/conditions/1", "/status/size"];
    a_condition_of_an_atomic_list: atomic(status("/status/conditions/1: null")) => ["/status/conditions/1"];
    a_changed_condition_of_an_atomic_list: atomic(status("/status/conditions/1/status: 'False'")) => [];
    its_own_condition_in_a_list_that_another_made: bare_claim(status("/status/conditions/0: null")) => [];
    a_put_that_omits_status: main("/status: null") => [];
    the_same_without_the_subresource: without_subresource(main("/status/size: null")) => ["/status/size"];
    a_built_in_put_that_omits_status: Case::update("apps/Deployment", SHARED, "/status: null").edit(CONTROLLER) => [];
    a_built_in_status: Case::update("/Pod/status", SHARED, "/status/conditions/1: null").edit(CONTROLLER) => ["/status/conditions/1"];
    metadata_on_status_is_not_repeated: Case::update("/Pod/status", SHARED, OWN_FINALIZER).edit(CONTROLLER) => [];
    a_stale_put_that_the_server_will_refuse: main(OWN_FINALIZER).edit("/object/metadata/resourceVersion: '6'") => [];
    a_person: main(OWN_FINALIZER).edit("/userInfo/username: dev") => [];
    a_controller_of_kubernetes: main(OWN_FINALIZER).edit("/userInfo/username: 'system:serviceaccount:kube-system:gc'") => [];
    an_unknown_writer: main(OWN_FINALIZER).edit("/options: null") => [];
    a_writer_that_shows_in_managed_fields: main(OWN_FINALIZER).edit("/options: null").edit(&written(1, NOW)) => ["/metadata/finalizers"];
    an_old_entry_from_a_stale_copy_is_no_writer: main(OWN_FINALIZER).edit("/options: null").edit(&written(0, "2029-01-01T00:00:00Z"))
        .edit(&written(4, NOW).replace("/object", "/oldObject")) => [];
    a_label_by_default: main("/metadata/labels: null") => [];
    a_label_and_a_person_when_the_user_sets_the_rule:
        main("/metadata/labels: null").edit("/userInfo/username: dev").settings("rules: {erased-value: warn}") => ["/metadata/labels/team"];
    an_address_that_the_server_puts_back: Case::update("/Service", SERVICE, "/spec/clusterIP: null, /spec/externalIPs: null")
        .edit(CONTROLLER).settings("rules: {erased-value: warn}") => ["/spec/externalIPs"];
    only_the_paths_that_an_override_names: main("/metadata/labels: null, /metadata/finalizers: null").edit("/userInfo/username: dev")
        .settings("overrides: [{match: {paths: [metadata.labels]}, rules: {erased-value: warn}}]") => ["/metadata/labels/team"];
}

#[test]
fn an_erasure_names_the_item_its_owner_and_the_writer_and_is_denied_by_no_preset() {
    let response = status("/status/conditions/1: null").settings("preset: enforce").run();
    assert!(response.accepted);
    assert_eq!(
        response.warnings,
        [
            "erased-value: Widget a: this update by operator would remove status.conditions[1] (type \"Saved\"), owned by \
          backup. Patch from the stored list, with its resourceVersion."
        ]
    );
}

fn watched(old: &str, edits: &str) -> Case {
    Case::update("example.com/Widget/status", old, edits).settings("rules: {empty-write: warn}")
}

cases! { "empty-write":
    a_first_status_that_was_pruned_to_nothing: watched("spec: {size: 1}", "/status: {}") => [""];
    a_first_status_with_content: watched("spec: {size: 1}", "/status: {size: 1}") => [];
    a_status_that_is_emptied: watched("status: {size: 1}", "/status: {}") => [];
}

/// An eviction adds the entry, and the disruption controller takes it away once the pod is gone.
fn disrupted(kind: &str) -> Case {
    let budget =
        "status: {disruptedPods: {a: '2030-01-01T00:00:00Z'}}, metadata: {managedFields: [{manager: kube-apiserver,
        operation: Update, subresource: status, fieldsV1: {'f:status': {'f:disruptedPods': {'.': {}, 'f:a': {}}}}}]}";
    Case::update(&format!("{kind}/status"), budget, "/status/disruptedPods: null").edit(CONTROLLER)
}

cases! { "erased-value":
    an_entry_that_is_left_for_another_to_take_away: disrupted("policy/PodDisruptionBudget") => [];
    the_same_name_in_another_kind: disrupted("example.com/Widget") => ["/status/disruptedPods"];
    that_entry_when_the_user_sets_the_rule:
        disrupted("policy/PodDisruptionBudget").settings("rules: {erased-value: warn}") => ["/status/disruptedPods"];
}

/// A person owns all of a Widget's spec, which the operator's update replaces with this.
fn spec_becomes(old: &str, new: &str) -> Case {
    let owned = "{manager: person, operation: Update, fieldsV1: {'f:spec': {'.': {}, 'f:size': {}, 'f:colour': {}, 'f:paused': {}}}}";
    let stored = format!("metadata: {{managedFields: [{owned}]}}, spec: {old}");
    Case::update("example.com/Widget", &stored, &format!("/spec: {new}")).edit(CONTROLLER)
}

const SPEC: &str = "{size: 3, colour: red, tier: standard}";

cases! { "erased-value":
    a_put_without_the_spec: spec_becomes(SPEC, "null") => ["/spec"];
    or_with_an_empty_one: spec_becomes(SPEC, "{}") => ["/spec"];
    or_with_a_typed_clients_zeros: spec_becomes(SPEC, "{size: 0, colour: ''}") => ["/spec"];
    or_with_only_defaults: spec_becomes(SPEC, "{size: 1, tier: standard}") => ["/spec"];
    one_field_of_the_spec_may_go: spec_becomes(SPEC, "{size: 3, tier: standard}") => [];
    and_another_change_with_it: spec_becomes(SPEC, "{size: 2, tier: standard}") => [];
    a_lone_switch_may_be_turned_off: spec_becomes("{paused: true}", "{}") => [];
    a_writer_may_wipe_its_own_spec: spec_becomes(SPEC, "null").edit("/options/fieldManager: person") => [];
    a_person_may_wipe_any: spec_becomes(SPEC, "null").edit("/userInfo/username: dev") => [];
    the_status_endpoint_stores_no_spec: spec_becomes(SPEC, "null").edit("/subResource: status") => [];
}
