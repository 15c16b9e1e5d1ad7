//! A lock's `name`, `labels`, `when`, `operations`, `transitions`, `except` and `action`.

use crate::support::{Case, cases};

const SET: &str = "metadata: {labels: {tier: db}}, spec: {replicas: 3, template: {spec: {containers: [{name: x, image: '1'}, {name: z, image: '2'}]}}}";
const SHRINK: &str = "/spec/replicas: 1";
const BY_LABEL: &str = "match: {labels: {tier: 'd*'}}, paths: [spec.replicas]";
const ON_DELETE: &str = "operations: [DELETE]";

fn locked(case: Case, lock: &str) -> Case {
    case.settings(&format!("preset: none, locks: [{{{lock}}}]"))
}

fn update(edits: &str, lock: &str) -> Case {
    locked(Case::update("apps/StatefulSet", SET, edits), lock)
}

fn create(lock: &str) -> Case {
    locked(Case::create("apps/StatefulSet", SET), lock)
}

fn delete(lock: &str) -> Case {
    update("", lock).edit("/operation: DELETE, /object: null")
}

fn scale(lock: &str) -> Case {
    locked(Case::update("apps/StatefulSet/scale", "spec: {replicas: 3}", SHRINK), lock)
}

fn binding(lock: &str) -> Case {
    locked(Case::create("/Binding/binding", "metadata: {annotations: {a: b}}, target: {name: node}"), lock)
}

fn when(condition: &str) -> String {
    format!("paths: [spec.replicas], when: {condition:?}")
}

fn widget(old: &str, new: &str, lock: &str) -> Case {
    let case = Case::update("example.com/Widget", &format!("spec: {old}"), &format!("/spec: {new}"));
    locked(case, lock)
}

cases! { "locked-field":
    a_label_selects: update(SHRINK, BY_LABEL) => ["/spec/replicas"];
    a_label_taken_off_in_the_same_write_still_does: update("/spec/replicas: 1, /metadata/labels: null", BY_LABEL) => ["/spec/replicas"];
    a_label_put_on_in_the_same_write_does_not: update(SHRINK, BY_LABEL).edit("/oldObject/metadata/labels: null") => [];
    a_star_needs_the_label: update(SHRINK, "match: {labels: {other: '*'}}, paths: [spec]") => [];
    every_label_must_hold: update(SHRINK, "match: {labels: {tier: db, other: a}}, paths: [spec]") => [];
    a_create_has_its_own_labels: create(&format!("{BY_LABEL}, operations: [CREATE]")) => ["/spec/replicas"];
    a_scale_has_its_parents_labels: scale(BY_LABEL).parent(SET) => ["/spec/replicas"];
    a_parent_without_the_label_scales_freely: scale(BY_LABEL).parent("metadata: {}") => [];
    a_parent_that_cannot_be_read_is_refused: scale(BY_LABEL) => [""];
    a_scale_that_breaks_nothing_needs_no_parent: scale(&format!("{BY_LABEL}, mode: grow-only")).edit("/object/spec/replicas: 4") => [];
    nor_does_one_by_an_excepted_user: scale(&format!("{BY_LABEL}, except: [{{users: [dev]}}]")) => [];
    a_parents_label_can_except: scale("paths: [spec], except: [{labels: {tier: db}}]").parent(SET) => [];
    a_binding_has_its_pods_labels: binding("match: {labels: {tier: db}}, paths: [metadata]").parent(SET) => ["/metadata/annotations/a"];
    a_pod_without_the_label_binds_freely: binding("match: {labels: {tier: db}}, paths: [metadata]").parent("metadata: {}") => [];
    a_binding_that_carries_nothing_locked_needs_no_pod: binding("match: {labels: {tier: db}}, paths: [spec, metadata.labels]") => [];

    a_true_condition_applies: update(SHRINK, &when("object.spec.replicas < oldObject.spec.replicas")) => ["/spec/replicas"];
    a_false_one_does_not: update(SHRINK, &when("oldObject.metadata.labels.tier == 'web'")) => [];
    one_that_fails_applies: update(SHRINK, &when("oldObject.status.phase == 'Up'")) => ["/spec/replicas"];
    so_does_one_that_is_no_boolean: update(SHRINK, &when("object.spec.replicas")) => ["/spec/replicas"];
    a_condition_reads_the_request: update(SHRINK, &when("!('developers' in request.userInfo.groups) || request.namespace != 'shop'")) => [];
    a_condition_loops: update(SHRINK, &when("object.spec.template.spec.containers.exists(c, c.image == '3')")) => [];
    a_condition_compares_whole_objects: update(SHRINK, &when("object == oldObject")) => [];
    a_condition_indexes: update(SHRINK, &when("object['spec']['replicas'] != 1 || size(object.spec) != 2")) => [];
    a_condition_sees_a_scales_parent_changed: scale(&when("object.kind == 'S' && object.spec.replicas == 1 && oldObject.spec.replicas == 3")).parent("kind: S, spec: {replicas: 3}") => ["/spec/replicas"];
    and_is_false_of_another_parent: scale(&when("has(oldObject.spec.serviceName)")).parent(SET) => [];
    a_condition_sees_a_pod_bound: binding("paths: [metadata], when: object.spec.nodeName != 'node' || has(oldObject.spec.nodeName)").parent("spec: {}") => [];
    a_deletion_has_no_object: delete(&format!("{ON_DELETE}, when: object != null")) => [];
    a_create_has_no_old_object: create("operations: [CREATE], paths: [spec], when: oldObject != null") => [];

    a_deletion_is_free_by_default: delete("paths: [spec]") => [];
    a_deletion_can_be_locked: delete(ON_DELETE) => [""];
    that_leaves_updates_free: update(SHRINK, &format!("{ON_DELETE}, paths: [spec]")) => [];
    a_collection_is_deleted_without_names: delete(&format!("{ON_DELETE}, match: {{names: [a]}}")).edit("/name: null") => [""];
    a_deletion_without_its_object_cannot_be_checked: delete(&format!("{ON_DELETE}, {BY_LABEL}")).edit("/oldObject: null") => [""];
    a_kubelet_finishes_a_deletion: delete(ON_DELETE).edit("/userInfo/username: 'system:node:a', /oldObject/metadata/deletionTimestamp: x") => [];
    but_does_not_begin_one: delete(ON_DELETE).edit("/userInfo/username: 'system:node:a'") => [""];
    and_a_user_does_not_force_one: delete(ON_DELETE).edit("/oldObject/metadata/deletionTimestamp: x") => [""];
    a_create_may_not_set_the_path: create("operations: [CREATE], paths: ['metadata.labels[\"t*\"]'], mode: once-set") => ["/metadata/labels/tier"];
    a_create_without_it_is_free: create("operations: [CREATE], paths: [spec.serviceName]") => [];
    a_status_that_a_create_drops_is_free: create("operations: [CREATE], paths: [status]").edit("/object/status/replicas: 1") => [];
    an_eviction_creates_nothing: create("operations: [CREATE, DELETE], paths: [metadata]").edit("/subResource: eviction") => [];
    the_audit_scanner_creates_nothing: locked(create("").audited("object"), "operations: [CREATE], paths: [spec]") => [];

    a_group_is_excepted: update(SHRINK, "paths: [spec], except: [{groups: [ops]}, {groups: ['dev*']}]") => [];
    every_key_of_an_exception_must_hold: update(SHRINK, "paths: [spec], except: [{users: [dev], paths: [spec.paused]}]") => ["/spec/replicas"];
    an_exception_opens_no_other_lock: update(SHRINK, "paths: [spec], except: [{users: [dev]}]}, {paths: [spec.replicas]") => ["/spec/replicas"];
    an_excepted_path_does_not_allow_a_deletion: delete(&format!("{ON_DELETE}, except: [{{paths: [spec]}}]")) => [""];
    an_excepted_path_scales: scale("paths: [spec], except: [{paths: [spec.replicas]}]") => [];
    an_excepted_key_binds: binding("paths: [metadata], except: [{paths: [metadata.annotations.a]}]") => [];
    an_excepted_key_may_bring_its_map: widget("{}", "{t: {a: {restart: x}}}", "paths: [spec], except: [{paths: [spec.t.a.restart]}]") => [];
    or_take_it_along: widget("{t: {restart: x}}", "{}", "paths: [spec], except: [{paths: [spec.t.restart]}]") => [];
    but_an_empty_map_is_still_a_change: widget("{}", "{t: {}}", "paths: [spec], except: [{paths: [spec.t.restart]}]") => ["/spec/t"];
    an_excepted_item_may_be_added_anywhere: widget("{l: [a, b]}", "{l: [x1, a, x2, b]}", "paths: [spec], except: [{paths: ['spec.l[\"x*\"]']}]") => [];
    or_as_the_first: widget("{}", "{l: [x1]}", "paths: [spec], except: [{paths: ['spec.l[\"x*\"]']}]") => [];
    but_not_in_place_of_another: widget("{l: [a, x1]}", "{l: [x2, x1]}", "paths: [spec], except: [{paths: ['spec.l[\"x*\"]']}]") => ["/spec/l/0"];
    an_excepted_field_of_a_named_item: update("/spec/template/spec/containers: [{name: x, image: '8'}, {name: z, image: '9'}]",
        "paths: [spec], except: [{paths: ['spec.template.spec.containers[\"x\"].image']}]") => ["/spec/template/spec/containers/1/image"];
    an_excepted_field_does_not_free_its_item: widget("{l: [{n: 1}]}", "{l: [{n: 2}, {n: 3}]}", "paths: [spec], except: [{paths: ['spec.l[*].n']}]") => ["/spec/l/1"];
    an_exception_follows_into_another_version: locked(Case::update("autoscaling/HorizontalPodAutoscaler", "spec: {}", "/spec/targetCPUUtilizationPercentage: 9"),
        "paths: [spec], except: [{paths: [spec.metrics]}]") => [];

    a_condition_is_found_by_its_type: widget("{c: [{type: A, status: 'True'}, {type: B}]}", "{c: [{type: B, status: x}, {type: A, status: 'False'}]}",
        "paths: ['spec.c[\"A\"].status']") => ["/spec/c/1/status"];
    a_taint_by_its_key: locked(Case::update("/Node", "spec: {taints: [{key: a}, {key: gpu}]}", "/spec/taints: null"), "paths: ['spec.taints[\"gpu\"]']") => ["/spec/taints"];
    an_item_with_a_name_has_no_other_key: widget("{c: [{name: x, type: A}]}", "{c: []}", "paths: ['spec.c[\"A\"]']") => [];
}

fn may_go(from: &str, to: &str) -> bool {
    let table = "{Pending: [Approved, Rejected], Approved: [Shipped, null], Lost: [], 'false': [true], '1': [2]}";
    let case = widget(
        &format!("{{state: {from}}}"),
        &format!("{{state: {to}}}"),
        &format!("paths: [spec.state], transitions: {table}"),
    );
    case.paths("locked-field").is_empty()
}

#[test]
fn a_value_follows_its_transitions() {
    let allowed = [
        "Pending Approved",
        "Approved Shipped",
        "Approved null",
        "null Shipped",
        "'' Lost",
        "Lost Lost",
        "false true",
        "1 2",
    ];
    let refused = [
        "Pending Shipped",
        "Pending null",
        "Pending ''",
        "Rejected Approved",
        "Lost Pending",
        "true false",
        "2 1",
        "Pending {}",
    ];
    for (steps, expected) in [(allowed, true), (refused, false)] {
        for (from, to) in steps.map(|step| step.split_once(' ').unwrap()) {
            assert_eq!(may_go(from, to), expected, "{from} -> {to}");
        }
    }
}

#[test]
fn a_built_in_kind_leaves_out_false_and_that_is_still_a_value() {
    let lock = "paths: [spec.paused], transitions: {'true': [false], 'false': []}";
    let is_allowed = |old, edits| locked(Case::update("apps/Deployment", old, edits), lock).run().accepted;
    assert!(is_allowed("spec: {paused: true}", "/spec/paused: null"));
    assert!(!is_allowed("spec: {}", "/spec/paused: true"));
}

#[test]
fn a_denial_says_what_may_follow() {
    let response =
        widget("{state: A}", "{state: D}", "name: flow, paths: [spec.state], transitions: {A: [B, C]}").run();
    let expected = r#"locked-field: Widget a: the lock flow forbids changing spec.state ("A" -> "D"). It may only become "B" or "C"."#;
    assert_eq!(response.message.as_deref(), Some(expected));
    assert_eq!(response.log[0].locks, "flow");
    assert_eq!(
        response.audit_annotations["findings"],
        r#"[{"rule":"locked-field","path":"/spec/state","action":"deny","lock":"flow"}]"#
    );
}

#[test]
fn a_failing_condition_names_the_lock_and_no_private_value() {
    for condition in ["int(oldObject.data.a) > 1", "oldObject.data[oldObject.data.a] == ''", "oldObject.data.a + 1 > 1"]
    {
        let lock = format!("name: keys, paths: [data.a], transitions: {{hunter2: [hunter3]}}, when: {condition:?}");
        let response = locked(Case::update("/Secret", "data: {a: hunter2}", "/data/a: hunter4"), &lock).run();
        let printed = format!("{response:?}");
        assert!(printed.contains("the lock keys forbids") && printed.contains("because its `when`"), "{printed}");
        assert!(!response.accepted && !printed.contains("hunter"), "{printed}");
    }
}

#[test]
fn a_condition_that_needs_too_much_work_applies() {
    let mut case = update(SHRINK, &when("!object.spec.l.all(a, object.spec.l.all(b, a < b + 1000000))"));
    case.request["object"]["spec"]["l"] = (0..2_000).collect();
    assert!(case.run().message.unwrap().contains("more work than the cap allows"));
}

#[test]
fn a_condition_pays_only_for_what_it_reads() {
    let mut case = update(SHRINK, &when("object.spec.replicas == 7"));
    case.request["object"]["spec"]["l"] = (0..300_000).collect();
    assert!(case.run().accepted);
}

#[test]
fn an_override_wins_and_otherwise_the_milder_action_does() {
    let for_shop =
        |action| format!("overrides: [{{match: {{namespaces: [shop]}}, rules: {{locked-field: {action}}}}}]");
    for (own, other, expected) in [
        ("warn", String::new(), "warn"),
        ("warn", "rules: {locked-field: deny}".into(), "warn"),
        ("deny", "rules: {locked-field: warn}".into(), "warn"),
        ("warn", for_shop("deny"), "deny"),
        ("deny", for_shop("warn"), "warn"),
    ] {
        let case = update(SHRINK, "").settings(&format!("locks: [{{paths: [spec], action: {own}}}], {other}"));
        assert_eq!(case.findings(), [format!("locked-field /spec/replicas {expected}")], "{own}, {other}");
    }
    assert!(update(SHRINK, "paths: [spec], action: false").findings().is_empty());
}

#[test]
fn an_override_by_label_reaches_a_scale() {
    let with = |case: Case, rules: &str, action: &str| {
        let exemption = format!("overrides: [{{match: {{labels: {{tier: db}}}}, rules: {{locked-field: {action}}}}}]");
        case.settings(&format!("locks: [{{paths: [spec]}}], rules: {{{rules}}}, {exemption}")).run().accepted
    };
    assert!(with(scale("").parent(SET), "", "'off'"));
    assert!(!with(scale("").parent("metadata: {}"), "", "'off'") && !with(scale(""), "", "'off'"));
    assert!(with(scale("").parent("metadata: {}"), "locked-field: 'off'", "deny"));
    assert!(
        !with(scale("").parent(SET), "locked-field: 'off'", "deny") && !with(scale(""), "locked-field: 'off'", "deny")
    );
}

#[test]
fn a_write_that_cannot_be_read_is_refused_only_by_a_lock_that_would_deny_it() {
    let is_allowed = |lock: &str| update(SHRINK, lock).edit("/object: 1").run().accepted;
    assert!(!is_allowed("paths: [spec]"));
    for lock in [
        "paths: [spec], action: warn",
        "paths: [spec], except: [{users: [dev]}]",
        ON_DELETE,
        "match: {labels: {a: b}}, paths: [spec]",
    ] {
        assert!(is_allowed(lock), "{lock}");
    }
}

#[test]
fn unreadable_settings_refuse_a_deletion_only_if_they_lock_one() {
    assert!(!delete(&format!("{ON_DELETE}, mode: x")).run().accepted);
    assert!(delete("paths: [spec], mode: x").run().accepted);
}
