//! `locked-field`.

use crate::support::{Case, cases};

const SET: &str = "metadata: {labels: {tenant: a}}, spec: {replicas: 3, size: 1Gi, zones: [a, b], template: {spec: {containers: [{name: x, image: '1'}, {name: z, image: '2'}]}}}";
const WIDGET: &str = "spec: {size: 2, ports: [{id: a, number: 1}, {id: b, number: 2}]}, status: {phase: Up}";

fn lock(case: Case, mode: &str, path: &str) -> Case {
    case.settings(&format!("locks: [{{match: {{kinds: [StatefulSet, Widget]}}, paths: ['{path}'], mode: {mode}}}]"))
}

fn set(mode: &str, path: &str, edits: &str) -> Case {
    lock(Case::update("apps/StatefulSet", SET, edits), mode, path)
}

fn scale(target: &str, path: &str) -> Case {
    lock(Case::update(target, "spec: {replicas: 3}", "/spec/replicas: null"), "grow-only", path)
}

fn swapped_ports() -> Case {
    lock(
        Case::update("example.com/Widget", WIDGET, "/spec/ports: [{id: b, number: 2}, {id: a, number: 1}]"),
        "fixed",
        "spec.ports[*].number",
    )
}

cases! { "locked-field":
    fixed_forbids_changing: set("fixed", "metadata.labels.tenant", "/metadata/labels/tenant: b") => ["/metadata/labels/tenant"];
    fixed_forbids_setting: set("fixed", "metadata.labels[\"x/*\"]", "/metadata/labels/x~1y: ''") => ["/metadata/labels/x~1y"];
    fixed_forbids_removing_the_parent: set("fixed", "metadata.labels.tenant", "/metadata/labels: null") => ["/metadata/labels/tenant"];
    once_set_allows_setting: set("once-set", "spec.owner", "/spec/owner: a") => [];
    once_set_forbids_removing: set("once-set", "spec.replicas", "/spec/replicas: null") => ["/spec/replicas"];
    grow_only_compares_quantities: set("grow-only", "spec.size", "/spec/size: 2000Mi") => [];
    grow_only_forbids_less: set("grow-only", "spec.size", "/spec/size: 1G") => ["/spec/size"];
    grow_only_forbids_what_is_no_amount: set("grow-only", "spec.size", "/spec/size: large") => ["/spec/size"];
    append_only_allows_appending: set("append-only", "spec.zones", "/spec/zones/-: c") => [];
    append_only_forbids_removing: set("append-only", "spec.zones", "/spec/zones/0: null") => ["/spec/zones/0"];
    append_only_allows_new_keys_alone: set("append-only", "metadata.labels", "/metadata/labels: {tenant: b, more: c}") => ["/metadata/labels/tenant"];
    items_pair_by_merge_key: set("fixed", "spec.template.spec.containers[*].image", "/spec/template/spec/containers: [{name: z, image: '2'}, {name: x, image: '1'}]") => [];
    other_items_pair_by_index: set("fixed", "spec.zones[*]", "/spec/zones: [a, c]") => ["/spec/zones/1"];
    custom_items_pair_by_their_keys: swapped_ports() => [];
    without_the_crd_they_cannot_be_checked: swapped_ports().lookup_fails("forbidden") => ["/spec/ports/0/number", "/spec/ports/1/number", "/spec/ports"];
    the_servers_own_metadata_is_free: set("fixed", "metadata", "/metadata/managedFields: [{manager: a}], /metadata/generation: 2") => [];
    another_kind_is_free: lock(Case::update("apps/Deployment", SET, "/spec/replicas: 1"), "fixed", "spec.replicas") => [];
    a_create_is_free: lock(Case::create("apps/StatefulSet", SET), "fixed", "spec.replicas") => [];
    status_stores_labels: lock(Case::update("apps/StatefulSet/status", SET, "/metadata/labels/tenant: b"), "fixed", "metadata.labels") => ["/metadata/labels/tenant"];
    status_discards_spec: lock(Case::update("apps/StatefulSet/status", SET, "/spec: null"), "fixed", "spec.replicas") => [];
    a_custom_status_discards_labels: lock(Case::update("example.com/Widget/status", WIDGET, "/metadata/labels/a: b"), "fixed", "metadata.labels") => [];
    a_custom_status_is_locked: lock(Case::update("example.com/Widget/status", WIDGET, "/status/phase: Down"), "fixed", "status.phase") => ["/status/phase"];
    scaling_to_zero: scale("apps/StatefulSet/scale", "spec.replicas") => ["/spec/replicas"];
    scaling_a_custom_resource: scale("example.com/Widget/scale", "spec.size") => ["/spec/size"];
    scaling_beside_another_lock: scale("example.com/Widget/scale", "spec.colour") => [];
    scaling_without_the_crd_cannot_be_checked: scale("example.com/Widget/scale", "spec.size").lookup_fails("timeout") => ["/spec/replicas"];
    a_lock_on_a_built_in_kind_needs_no_crd: Case::update("example.com/Widget/scale", "spec: {replicas: 3}", "/spec/replicas: 1")
        .settings("locks: [{match: {kinds: [Pod]}, paths: [spec]}]").lookup_fails("timeout") => [];
    an_unreadable_update_is_refused: set("fixed", "spec.replicas", "").edit("/oldObject: 1") => [""];
}

#[test]
fn a_lock_denies_under_every_preset() {
    for preset in ["advise", "enforce", "none"] {
        let mut case = set("fixed", "spec.replicas", "/spec/replicas: 1");
        case.settings["preset"] = preset.into();
        assert_eq!((case.run().accepted, case.run().code), (false, Some(403)), "{preset}");
    }
}
