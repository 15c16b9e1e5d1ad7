//! Sends requests that are within the size limits but built to cost as much as they can. The module must answer each
//! in about a quarter of a second, without a denial or a trap. Kubewarden checks its time limit once a second.

use std::sync::LazyLock;

use e2e_tests::findings;
use e2e_tests::meter::{Meter, Work};
use e2e_tests::workloads::work;
use serde_json::{Value, json};

static METER: LazyLock<Meter> = LazyLock::new(|| Meter::load(&e2e_tests::module()).unwrap());

const MOST_INSTRUCTIONS: u64 = 3_000_000_000;

/// Builds an update request. `target` has the form `group/Kind` or `group/Kind/subresource`.
fn update(target: &str, old: Value, new: Value) -> Value {
    let [group, kind, subresource] = [0, 1, 2].map(|part| target.split('/').nth(part).unwrap_or_default());
    json!({"uid": "1", "operation": "UPDATE", "name": "a", "userInfo": {"username": "system:serviceaccount:shop:a"},
        "kind": {"group": group, "version": "v1", "kind": kind}, "subResource": subresource,
        "resource": {"group": group, "version": "v1", "resource": format!("{}s", kind.to_lowercase())},
        "oldObject": old, "object": new})
}

/// Builds an update from `object(1)`, which is stored, to `object(2)`, which is sent.
fn change(target: &str, object: impl Fn(usize) -> Value) -> Value {
    update(target, object(1), object(2))
}

fn map(count: usize, member: impl Fn(usize) -> (String, Value)) -> Value {
    (0..count).map(member).collect()
}

fn numbered(count: usize, value: impl Into<Value> + Clone) -> Value {
    map(count, |index| (format!("k{index}"), value.clone().into()))
}

fn list(count: usize, item: impl Fn(usize) -> Value) -> Value {
    (0..count).map(item).collect()
}

fn nested(levels: usize, key: &str, inner: Value) -> Value {
    (0..levels).fold(inner, |inner, _| Value::from_iter([(key, inner)]))
}

fn open() -> Value {
    json!({"type": "object", "x-kubernetes-preserve-unknown-fields": true})
}

fn record(properties: Value) -> Value {
    // `json!` would copy the properties, which takes many seconds when a large schema is nested level by level.
    Value::from_iter([("type", "object".into()), ("properties", properties)])
}

fn widgets(spec: Value, status: Value) -> Value {
    let version = json!({"name": "v1", "served": true, "storage": true, "subresources": {"status": {}},
        "schema": {"openAPIV3Schema": record(json!({"spec": spec, "status": status}))}});
    json!({"apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition", "metadata": {"name": "widgets.example.com"},
        "spec": {"group": "example.com", "scope": "Namespaced", "names": {"kind": "Widget", "plural": "widgets"}, "versions": [version]}})
}

fn plain(request: Value) -> Work {
    work(&request, &json!({}), None)
}

fn custom(object: impl Fn(usize) -> Value, spec: Value, status: Value) -> Work {
    work(&change("example.com/Widget", object), &json!({}), Some(&widgets(spec, status)))
}

fn manager(index: usize, subresource: &str, fields: Value) -> Value {
    json!({"manager": format!("m{index}"), "operation": "Update", "subresource": subresource, "fieldsV1": fields})
}

/// Runs the module, asserts that it stays within its budget, and returns the rules that fired.
fn rules_fired(work: Work) -> Vec<String> {
    assert!(work.payload.len() <= 8 << 20 && work.crd.as_ref().is_none_or(|crd| crd.len() <= 8 << 20));
    let reading = METER.call("validate", &work).unwrap();
    let mut rules: Vec<_> =
        findings(&reading.response).iter().map(|finding| finding.split(' ').next().unwrap().to_owned()).collect();
    rules.sort();
    rules.dedup();
    println!("{} instructions, {} MiB, {rules:?}", reading.instructions, reading.memory >> 20);
    assert!(reading.instructions < MOST_INSTRUCTIONS);
    assert_eq!(reading.response["accepted"], !rules.contains(&"locked-field".into()));
    rules
}

/// Defines a test for each row. The rule after `=>` must fire, or else the one after `or`.
macro_rules! worst_cases {
    ($($name:ident: $work:expr => $rule:literal $(or $other:literal)?;)+) => {$(
        #[test]
        fn $name() {
            let rules = rules_fired($work);
            assert!(rules.iter().any(|rule| rule == $rule $(|| rule == $other)?), "{rules:?}");
        }
    )+};
}

const CRD: &str = "apiextensions.k8s.io/CustomResourceDefinition";

worst_cases! {
    a_nodes_large_status: plain(change("/Node", |n| {
        json!({"status": {"allocatable": numbered(30_000, n.to_string()), "capacity": numbered(30_000, n.to_string())}})
    })) => "dropped-write";

    a_large_map_with_a_default: custom(|n| json!({"status": {"m": numbered(20_000 * (n - 1), json!({"a": 2}))}}), open(), record(json!({
        "m": {"type": "object", "additionalProperties": record(json!({"a": {"type": "integer"}})), "default": numbered(1_000, json!({"a": 1}))}
    }))) => "dropped-write";

    defaults_within_defaults: custom(|n| json!({"status": {"a": [{"a": [], "n": n}]}}), open(), record(json!({"a": (0..6).fold(json!({"type": "integer"}), |inner, _| {
        json!({"type": "array", "items": record(json!({"a": inner, "n": {"type": "integer"}})), "default": list(120, |_| json!({}))})
    })}))) => "dropped-write";

    defaults_within_defaults_under_a_rule: custom(|n| json!({"spec": {"n": n}}), json!({"type": "object", "x-kubernetes-validations": [{"rule": "self == oldSelf"}],
        "properties": {"n": {"type": "integer"}, "a": (0..6).fold(json!({"type": "integer"}), |inner, _| {
            json!({"type": "array", "items": record(json!({"a": inner})), "default": list(120, |_| json!({}))})
        })}}), open()) => "immutable-field" or "not-checked";

    millions_of_changed_items: custom(|n| json!({"status": {"x": list(2_000_000, |_| n.into())}}), open(), open()) => "dropped-write" or "not-checked";

    a_million_empty_lists: custom(|n| json!({"status": {"x": list(1_300_000 + n, |_| json!([])), "n": n}}), open(), open()) => "dropped-write" or "not-checked";

    many_items_that_are_all_new: custom(|n| json!({"status": {"x": list(400_000 + n, |index| (2 * index + n).into())}}), open(), open())
        => "dropped-write" or "not-checked";

    many_fractions: custom(|n| json!({"status": {"x": list(400_000, |_| (n as f64 * 1.5e-300).into())}}), open(), open()) => "dropped-write" or "not-checked";

    many_escaped_keys: custom(|n| json!({"status": map(250_000, |index| (format!("\n{index}"), n.into()))}), open(), open()) => "dropped-write" or "not-checked";

    deep_nesting_times_many_leaves: custom(|n| json!({"status": nested(120, "a", numbered(300_000, n))}), open(), open()) => "dropped-write" or "not-checked";

    deep_lists_times_many_leaves: plain(change("/Pod", |n| {
        json!({"spec": {"x": (0..120).fold(list(900_000, |index| (usize::from(index > 899_000) * n).into()), |inner, _| Value::Array(vec![inner, n.into()]))}})
    })) => "immutable-field" or "not-checked";

    long_keys_times_many_leaves: custom(|n| json!({"status": nested(10, &"k".repeat(200_000), numbered(100_000, n))}), open(), open())
        => "dropped-write" or "not-checked";

    long_odd_keys_in_every_finding: plain(change("/Pod", |n| json!({"spec": nested(120, &"\u{202e}".repeat(10_000), numbered(300, n))})))
        => "immutable-field" or "not-checked";

    long_keys_that_begin_alike: plain(change("/Pod", |n| {
        json!({"spec": {"nodeSelector": map(4_000, |index| (format!("{}{index}", "k".repeat(1_000)), n.to_string().into()))}})
    })) => "immutable-field" or "not-checked";

    many_quantities: plain(change("/Pod", |n| json!({"spec": {"overhead": numbered(80_000, format!("{n}.000000000000000000000000001Ki"))}})))
        => "immutable-field" or "not-checked";

    many_items_times_many_rules: custom(|n| json!({"spec": {"x": list(30_000, |index| json!({"id": index, "n": n}))}}), record(json!({"x": {
        "type": "array", "x-kubernetes-list-type": "map", "x-kubernetes-list-map-keys": ["id"],
        "items": {"type": "object", "properties": {"id": {"type": "integer"}, "n": {"type": "integer"}, "q": {"type": "integer"}},
            "x-kubernetes-validations": list(3_000, |index| json!({"rule": if index == 0 { "self.n == oldSelf.n".into() } else { format!("self.q + {index} > oldSelf.q") }}))}
    }})), open()) => "immutable-field" or "not-checked";

    many_items_times_many_properties: custom(|n| json!({"spec": {"x": list(30_000, |index| json!({format!("k{index}x"): n}))}}),
        record(json!({"x": {"type": "array", "items": record(numbered(30_000, json!({"type": "integer", "default": 1}))),
            "x-kubernetes-validations": [{"rule": "self == oldSelf"}]}})), open()) => "pruned-field" or "not-checked";

    many_items_times_many_list_keys: custom(|n| json!({"spec": {"x": list(20_000 + n, |_| json!({"n": n}))}}), record(json!({"x": {
        "type": "array", "x-kubernetes-list-type": "map", "x-kubernetes-list-map-keys": list(20_000, |index| format!("k{index}").into()),
        "items": {"type": "object", "properties": {"n": {"type": "integer"}}, "x-kubernetes-validations": [{"rule": "self == oldSelf"}]}
    }})), open()) => "immutable-field" or "not-checked";

    many_pruned_fields_times_many_managers: custom(|n| json!({"spec": numbered(100_000, n),
        "metadata": {"managedFields": list(40, |index| manager(index, "", json!({"f:spec": numbered(3_000, json!({}))})))}}), record(json!({"a": {}})), open())
        => "pruned-field" or "not-checked";

    repeated_finalizers_times_many_managers: plain(update("/Pod/status", json!({"metadata": {"finalizers": list(200_000, |_| "x/a".into()),
        "managedFields": list(20_000, |index| manager(index, if index < 19_999 { "status" } else { "" }, json!({"f:metadata": {"f:finalizers": {"v:\"x/a\"": {}}}})))}}),
        json!({"metadata": {}}))) => "status-overwrites-metadata";

    very_many_labels_to_repair: plain(update("/Pod/status", json!({"metadata": {"labels": numbered(250_000, ""),
        "managedFields": [manager(0, "", json!({"f:metadata": {"f:labels": map(250_000, |index| (format!("f:k{index}"), json!({})))}}))]}}),
        json!({"metadata": {}}))) => "status-overwrites-metadata" or "not-checked";

    many_erased_items_times_many_managers: plain(change("/Node/status", |n| json!({
        "metadata": {"managedFields": list(5_000 + n, |index| manager(index, "status", json!({"f:status": {"f:conditions": {format!("k:{{\"type\":\"{index}\"}}"): {}}}})))},
        "status": {"conditions": list(100_000 * (2 - n) + 1, |index| json!({"type": index.to_string()}))}, "spec": {"podCIDR": n.to_string()}})))
        => "dropped-write" or "not-checked";

    many_items_times_many_keys_in_a_claim: plain(change("/Node/status", |n| json!({
        "metadata": {"managedFields": list(n, |index| manager(index, "status", json!({"f:status": {"f:x": {format!("k:{}", numbered(20_000, 1)): {}}}})))},
        "status": {"x": list(50_000 + n, |index| json!({"k1": index}))}}))) => "erased-value" or "not-checked";

    many_clashes_times_many_managers: plain(change("apps/Deployment", |n| json!({
        "metadata": {"managedFields": list(2_000, |index| manager(index, "", json!({"f:spec": {"f:template": {"f:spec": {"f:volumes":
            map(50, |volume| (format!("k:{{\"name\":\"{volume}\"}}"), json!({})))}}}})))},
        "spec": {"template": {"spec": {"volumes": list(20_000, |index| json!({"name": index.to_string(), "emptyDir": {}, "secret": (n == 2).then(|| json!({}))}))}}}})))
        => "clashing-fields" or "not-checked";

    many_tolerations: plain(change("/Pod", |n| json!({"spec": {"tolerations": list(200_000, |index| json!({"key": (2 * index + n).to_string()}))}})))
        => "immutable-field" or "not-checked";

    many_containers_to_resize: plain(change("/Pod/resize", |n| json!({"spec": {"containers": list(50_000, |index| {
        json!({"name": index.to_string(), "resources": {"limits": {"x": n.to_string()}}})
    })}}))) => "immutable-field" or "not-checked";

    a_crd_that_loses_many_deep_fields: plain(change(CRD, |n| {
        widgets((0..55).fold(record(numbered(100_000 * (2 - n) + 1, json!({"type": "string"}))), |inner, _| record(nested(1, "a", inner))), open())
    })) => "lossy-crd" or "not-checked";

    a_crd_with_many_versions: plain(change(CRD, |n| json!({"status": {"storedVersions": list(40_000, |index| format!("v{index}").into())},
        "spec": {"versions": list(40_000, |index| json!({"name": format!("v{}", index + 40_000 * (n - 1)), "served": true}))}}))) => "immutable-field" or "not-checked";

    many_findings_times_many_overrides: work(&change("/Pod", |n| json!({"spec": {"nodeSelector": numbered(100_000, n.to_string())}})),
        &json!({"overrides": list(20_000, |index| json!({"match": {"paths": [format!("spec.*.x{index}*")]}, "rules": {"immutable-field": "off"}}))}), None)
        => "immutable-field" or "not-checked";

    many_locks_on_a_large_change: work(&change("/Pod", |n| json!({"spec": {"nodeSelector": numbered(100_000, n.to_string())}})),
        &json!({"locks": list(100_000, |_| json!({"paths": ["spec.*.*x"]}))}), None) => "locked-field";

    many_locks_with_conditions: locked(|n| json!({"spec": {"x": list(40_000, |_| n.into())}}),
        list(5_000, |_| json!({"paths": ["spec"], "when": "object.spec.x.exists(i, string(i).matches('a+b'))"}))) => "locked-field";

    many_exceptions_on_a_large_change: locked(|n| json!({"spec": {"x": list(100_000, |index| json!({"name": index.to_string(), "n": n}))}}),
        json!([{"paths": ["spec"], "except": [{"paths": list(5_000, |index| format!("spec.x[\"{index}*\"].n").into())}]}])) => "locked-field";

    many_changes_times_many_transitions: locked(|n| json!({"spec": numbered(100_000, n)}),
        json!([{"paths": ["spec.*"], "transitions": numbered(100_000, json!([1]))}])) => "locked-field";

    many_wildcards_in_a_locks_path: locked(|n| json!({"spec": {"nodeName": n.to_string()}}),
        list(20_000, |_| json!({"match": {"kinds": ["Pod"]}, "paths": ["*.*.*.*.*.*.*.*.*.*.*.*.*.x", "spec.nodeName"]}))) => "locked-field";

    many_locks_that_each_need_a_hint: locked(|n| json!({"spec": {"nodeName": n.to_string()}}),
        list(20_000, |_| json!({"match": {"kinds": ["Pod"]}, "paths": ["spec.nowhereAtAll"]}))) => "not-checked";

    many_deep_conditions: custom(|n| json!({"metadata": {"generation": 9}, "spec": {"n": n},
        "status": nested(110, "a", json!({"conditions": list(120_000, |index| json!({"observedGeneration": -1 - index as i64}))}))}), open(), open()) => "not-checked";
}

fn locked(pod: impl Fn(usize) -> Value, locks: Value) -> Work {
    work(&change("/Pod", pod), &json!({"preset": "none", "locks": locks}), None)
}

#[test]
fn another_rules_work_does_not_make_a_lock_refuse() {
    let request = change("/Pod", |n| json!({"spec": nested(120, "a", numbered(300_000, n))}));
    assert_eq!(rules_fired(work(&request, &json!({"locks": [{"paths": ["metadata.labels"]}]}), None)), ["not-checked"]);
}
