//! `locked-field`.

use crate::support::{Case, SPEC_SCHEMA, cases, edited, widget_crd};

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

fn widget(old: &str, new: &str, mode: &str, path: &str) -> Case {
    let case = Case::update("example.com/Widget", &format!("spec: {{value: {old}}}"), &format!("/spec/value: {new}"));
    lock(case, mode, path).edit("/object/metadata/resourceVersion: '07'")
}

fn finalizers(new: &str) -> Case {
    let case = Case::update(
        "apps/StatefulSet",
        "metadata: {finalizers: [x/keep, x/other]}",
        &format!("/metadata/finalizers: {new}"),
    );
    lock(case, "fixed", r#"metadata.finalizers["x/keep"]"#)
}

fn scale_to_zero(old: &str, mode: &str) -> Case {
    lock(Case::update("example.com/Widget/scale", old, "/spec: {}"), mode, "spec.size")
}

fn autoscaler(version: &str, subresource: &str, edits: &str, path: &str) -> Case {
    let case =
        Case::update(&format!("autoscaling/HorizontalPodAutoscaler/{subresource}"), "spec: {maxReplicas: 2}", edits);
    case.edit(&format!("/kind/version: {version}")).settings(&format!("locks: [{{paths: ['{path}']}}]"))
}

fn binding(metadata: &str, lock: &str) -> Case {
    let case = Case::create("/Binding/binding", &format!("metadata: {metadata}, target: {{name: node}}"));
    case.settings(&format!("kubernetesVersion: '1.34', locks: [{{match: {{kinds: [Pod]}}, {lock}}}]"))
}

const METRICS: &str = "/metadata/annotations/autoscaling.alpha.kubernetes.io~1metrics: x";

cases! { "locked-field":
    a_version_is_a_number: set("fixed", "spec.replicas", "/spec/replicas: 1, /metadata/resourceVersion: '007'") => ["/spec/replicas"];
    a_version_that_is_no_number_is_no_conflict: set("fixed", "spec.replicas", "/spec/replicas: 1, /metadata/resourceVersion: '+6'") => ["/spec/replicas"];
    a_stale_copy_gets_its_conflict: set("fixed", "spec.replicas", "/spec/replicas: 1, /metadata/resourceVersion: '06'") => [];
    a_finalizer_by_name: finalizers("[x/other]") => ["/metadata/finalizers"];
    the_last_finalizer_by_name: finalizers("null") => ["/metadata/finalizers"];
    another_finalizer_is_free: finalizers("[x/new, x/keep]") => [];
    a_container_by_name: set("fixed", r#"spec.template.spec.containers["z"].image"#, "/spec/template/spec/containers: [{name: z, image: '3'}]")
        => ["/spec/template/spec/containers/0/image"];
    an_empty_member_is_a_choice: widget("{gold: {}}", "{basic: {}}", "fixed", "spec.value") => ["/spec/value/basic", "/spec/value/gold"];
    an_empty_member_cannot_be_taken_back: widget("{gold: {}}", "{}", "grow-only", "spec.value") => ["/spec/value/gold"];
    a_custom_text_is_no_quantity: widget("{limits: {a: '1.10'}}", "{limits: {a: '1.1'}}", "fixed", "spec.value") => ["/spec/value/limits/a"];
    a_map_replaced_by_a_list: widget("{a: {x: 1}}", "[1]", "fixed", "spec.value[*].x") => ["/spec/value/a/x"];
    tiny_numbers_are_not_rounded: widget("9e-10", "1e-12", "grow-only", "spec.value") => ["/spec/value"];
    nor_are_tiny_texts: widget("'-1e-12'", "'-0.9n'", "grow-only", "spec.value") => ["/spec/value"];
    huge_numbers_may_grow: widget("1e200", "1.5e200", "grow-only", "spec.value") => [];
    scaling_from_unset_to_zero: scale_to_zero("spec: {replicas: -2147483648}", "fixed") => ["/spec/size"];
    that_sets_it_once: scale_to_zero("spec: {replicas: -2147483648}", "once-set") => [];
    a_validating_policy_cannot_tell_it_from_zero: scale_to_zero("spec: {}", "fixed").crd(with_size("")) => ["/spec/size"];
    unless_it_is_required: scale_to_zero("spec: {}", "fixed").crd(with_size("@/required: [size]")) => [];
    or_has_a_default: scale_to_zero("spec: {}", "fixed") => [];
    a_mutating_one_can: scale_to_zero("metadata: {managedFields: [{manager: a}]}", "fixed") => [];
    metrics_through_the_old_field: autoscaler("v1", "", "/spec/targetCPUUtilizationPercentage: 9", "spec.metrics") => ["/spec/targetCPUUtilizationPercentage"];
    metrics_through_an_annotation: autoscaler("v1", "", METRICS, "spec") => ["/metadata/annotations/autoscaling.alpha.kubernetes.io~1metrics"];
    status_stores_no_metrics: autoscaler("v1", "status", METRICS, "spec") => [];
    behavior_is_not_metrics: autoscaler("v1", "", METRICS, "spec.behavior") => [];
    the_old_field_through_metrics: autoscaler("v2", "", "/spec/metrics: [{type: Pods}]", "spec.targetCPUUtilizationPercentage") => ["/spec/metrics"];
    an_annotation_through_a_binding: binding("{annotations: {a: b, c: d}}", "paths: [metadata.annotations.a], mode: once-set") => ["/metadata/annotations/a"];
    a_plain_binding_is_free: binding("{labels: {a: b}}", "paths: [metadata, spec]") => [];
    a_lock_on_the_node_stops_a_binding: binding("{}", "paths: [spec.nodeName]") => ["/spec/nodeName"];
    a_lock_by_name: Case::update("apps/StatefulSet", SET, "/spec/replicas: 1").settings("locks: [{match: {names: ['a*']}, paths: [spec]}]") => ["/spec/replicas"];
    another_name_is_free: Case::update("apps/StatefulSet", SET, "/spec/replicas: 1").settings("locks: [{match: {names: [b]}, paths: [spec]}]") => [];
    a_key_as_it_is_printed: set("fixed", r#"metadata.annotations["a\"b"]"#, r#"'/metadata/annotations/a"b': c"#) => ["/metadata/annotations/a\"b"];
}

fn with_size(edits: &str) -> serde_json::Value {
    edited(widget_crd(), &format!("{SPEC_SCHEMA}/properties/size/default: null, {}", edits.replace('@', SPEC_SCHEMA)))
}

#[test]
fn a_lock_sees_the_last_digit_of_a_float() {
    let mut seed = 1u64;
    for _ in 0..500 {
        seed = seed.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        let stored = (seed >> 11) as f64 / 1e13;
        let mut case = widget("0", "0", "fixed", "spec.value");
        case.request["oldObject"]["spec"]["value"] = stored.into();
        case.request["object"]["spec"]["value"] = stored.next_up().into();
        assert_eq!(case.paths("locked-field"), ["/spec/value"], "{stored}");
    }
}

#[test]
fn a_denial_holds_no_private_item_and_no_password_of_a_url() {
    let in_env = Case::update("example.com/Widget", "spec: {env: [A=hunter2, B=1]}", "/spec/env/0: null");
    for case in [
        lock(in_env, "fixed", r#"spec.env["A=*"]"#),
        widget("'postgres://app:hunter2@db/a'", "'postgres://app:hunter3@db/a'", "fixed", "spec.value"),
        widget("{'amqp://app:hunter2@queue': a}", "{}", "append-only", "spec.value"),
        widget(
            &format!("{{'amqp://app:hunter2{}@queue': {{a: b}}}}", "x".repeat(400)),
            "{}",
            "append-only",
            "spec.value",
        ),
    ] {
        let response = case.run();
        let printed = format!("{response:?}");
        assert!(!response.accepted && !printed.contains("hunter"), "{printed}");
    }
}
