//! What must hold for any input. Seeded, so that a failure repeats.

use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::{Config, RngSeed};
use serde_json::{Value, json};
use write_guard_server::privacy::LAST_APPLIED;

use crate::custom_resources::{widget, with_value};
use crate::support::{Case, set, test_data, widget_crd, yaml};

const SECRET: &str = "hunter2";

fn odd_text() -> impl Strategy<Value = String> {
    let words = [
        "",
        "name",
        "spec",
        "status",
        "type",
        "0",
        "1Gi",
        "UPDATE",
        "scale",
        "f:metadata",
        "oldSelf",
        "*",
        "object",
        "map",
    ];
    prop_oneof![4 => select(words.to_vec()).prop_map(String::from), 2 => "[\\x00-\\x1f\\x7f-\\xa0a/~\"é€😀\u{2028}\u{202e}]{0,12}", 1 => "[é\\na]{200,400}"]
}

fn any_json() -> impl Strategy<Value = Value> {
    let extremes = vec![
        json!(null),
        json!(true),
        json!(0),
        json!(i64::MIN),
        json!(i64::MAX),
        json!(u64::MAX),
        json!(-1e300),
        json!(0.5),
    ];
    prop_oneof![select(extremes), odd_text().prop_map(Value::from)].prop_recursive(3, 12, 3, |inner| {
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..3).prop_map(Value::from),
            prop::collection::vec((odd_text(), inner), 0..3).prop_map(Value::from_iter),
        ]
    })
}

fn pointers(value: &Value, prefix: &str, all: &mut Vec<String>) {
    all.push(prefix.into());
    let members =
        value.as_object().into_iter().flatten().map(|(key, value)| (key.replace('~', "~0").replace('/', "~1"), value));
    let items = value.as_array().into_iter().flatten().enumerate().map(|(index, item)| (index.to_string(), item));
    members.chain(items).for_each(|(step, inner)| pointers(inner, &format!("{prefix}/{step}"), all));
}

/// Replacements for some members, wherever they are.
fn damage() -> impl Strategy<Value = Vec<(Index, Value)>> {
    prop::collection::vec((any::<Index>(), any_json()), 1..4)
}

fn damaged(mut value: Value, damage: Vec<(Index, Value)>) -> Value {
    for (place, replacement) in damage {
        let mut all = Vec::new();
        pointers(&value, "", &mut all);
        *value.pointer_mut(place.get::<String>(&all)).unwrap() = replacement;
    }
    value
}

fn any_case() -> impl Strategy<Value = Case> {
    let names = [
        "statefulset-claim-label",
        "pod-stale-status",
        "node-status-on-main",
        "crd-bare-status",
        "widget-applied-typo",
        "widget-status-on-main",
        "widget-tier-change",
        "widget-unobserved",
        "ordinary/pod-create",
        "ordinary/pod-status",
        "ordinary/pod-delete",
        "ordinary/deployment-image",
    ];
    let cases = names.map(Case::recorded);
    (0..names.len()).prop_map(move |index| cases[index].clone())
}

/// Everything that leaves the module, the repaired object aside.
fn output(case: &Case) -> String {
    let mut response = case.run();
    response.mutated_object = None;
    json!([response, response.log]).to_string()
}

fn assert_well_formed(case: &Case) {
    let response = case.run();
    assert!(response.warnings.iter().map(String::len).sum::<usize>() <= 4096);
    for line in response
        .warnings
        .iter()
        .chain(&response.message)
        .chain(response.log.iter().flat_map(|line| [&line.message, &line.name, &line.paths]))
    {
        assert!(!line.contains(char::is_control), "{line:?}");
    }
    assert!(response.warnings.iter().all(|warning| warning.len() <= 256), "{:?}", response.warnings);
    assert_eq!(response.accepted, response.code.is_none());
}

const FULL_SETTINGS: &str = "{preset: enforce, rules: {empty-write: warn, early-delete: deny}, kubernetesVersion: '1.34', stalledAfter: 1s,
    overrides: [{match: {users: ['*'], paths: [spec]}, rules: {dropped-write: warn}}],
    locks: [{paths: ['spec.*[*].name', metadata.labels], mode: append-only, message: m}, {paths: ['spec[*]'], mode: grow-only}]}";

proptest! {
    #![proptest_config(Config { cases: 600, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn any_request_is_answered_and_by_default_accepted(mut case in any_case(), damage in damage()) {
        case.request = damaged(case.request, damage);
        assert_well_formed(&case);
        prop_assert!(case.run().accepted);
        case.settings = yaml(FULL_SETTINGS);
        assert_well_formed(&case);
    }

    #[test]
    fn any_kind_takes_any_object(kind in select(write_guard_server::kinds::kinds().map(|kind| (kind.group, kind.name, kind.paths())).collect::<Vec<_>>()),
        subresource in select(vec!["", "status", "resize", "approval"]), places in prop::collection::vec((any::<Index>(), any_json(), any_json()), 1..6)) {
        let mut case = Case::update(&format!("{}/{}/{subresource}", kind.0, kind.1), "", "");
        for (place, old, new) in places {
            let keys: Vec<_> = place.get::<String>(&kind.2).split('[').next().unwrap().split('.').collect();
            for (side, value) in [("oldObject", old), ("object", new)] {
                case.request[side][keys[0]] = keys[1..].iter().rfold(value, |inner, key| json!({*key: inner}));
            }
        }
        assert_well_formed(&case);
        prop_assert!(case.run().accepted);
    }

    #[test]
    fn any_settings_are_answered(mut case in any_case(), damage in damage()) {
        let mut settings = yaml(FULL_SETTINGS);
        settings["crds"] = json!([{"spec": {"group": "example.com", "names": {"kind": "Widget"}, "versions": [{"name": "v1"}]}}]);
        case.settings = damaged(settings, damage);
        if let Err(message) = write_guard_policy::validate_settings(case.settings.to_string().as_bytes()) {
            prop_assert!(!message.contains(char::is_control));
        }
        assert_well_formed(&case);
    }

    #[test]
    fn any_crd_is_answered_and_by_default_accepted(damage in damage()) {
        let case = widget("", "/spec/tier: x, /spec/ports/0/number: 9, /spec/typo: 1, /status/phase: Down").crd(damaged(widget_crd(), damage));
        assert_well_formed(&case);
        prop_assert!(case.run().accepted);
    }

    #[test]
    fn any_value_under_any_rule_is_answered(row in select(test_data("transition-rules.yaml").as_array().unwrap().clone()), old in any_json(), new in any_json()) {
        let (mut schema, mut case) = (row["schema"].clone(), widget("", ""));
        schema["x-kubernetes-validations"] = json!([{"rule": row["rule"]}]);
        (case.request["oldObject"]["spec"]["value"], case.request["object"]["spec"]["value"]) = (old, new);
        assert_well_formed(&with_value(case, schema));
    }

    #[test]
    fn a_repair_is_idempotent_and_touches_only_metadata(damage in damage()) {
        let mut case = Case::recorded("pod-stale-status");
        case.request["object"]["metadata"] = damaged(case.request["object"]["metadata"].take(), damage);
        if let Some(mut repaired) = case.repaired() {
            let mut again = case.clone();
            again.request["object"] = repaired.clone();
            prop_assert_eq!(again.repaired(), None);
            repaired["metadata"] = case.request["object"]["metadata"].clone();
            prop_assert_eq!(&repaired, &case.request["object"]);
        }
    }

    #[test]
    fn an_unchanged_object_breaks_no_lock(spec in any_json(), mode in select(vec!["fixed", "once-set", "grow-only", "append-only"]),
        path in select(vec!["spec", "spec[*]", "spec.*[*].name", "spec[0]", "*"]), target in select(vec!["/Pod", "example.com/Widget/status"])) {
        let mut case = Case::update(target, "", "").settings(&format!("locks: [{{paths: ['{path}'], mode: {mode}}}]")).lookup_fails("forbidden");
        (case.request["oldObject"]["spec"], case.request["object"]["spec"]) = (spec.clone(), spec);
        prop_assert_eq!(case.findings(), [""; 0]);
    }

    #[test]
    fn private_values_stay_out_of_every_output(key in select(vec!["data", "stringData", "binaryData", "env"]), other in any_json(),
        part in select(vec!["spec/value", "status/value", "spec/template"]), depth in 0..3usize, is_new in any::<bool>(),
        target in select(vec!["/Pod", "/Pod/status", "batch/Job", "example.com/Widget", "example.com/Widget/status"])) {
        let private = (0..depth).fold(json!(SECRET), |inner, level| if level == 0 { json!({"value": inner}) } else { json!([inner]) });
        let rule = json!({"rule": "self == oldSelf", "messageExpression": "'%s %s'.format([self, oldSelf])"});
        let schema = json!({"x-kubernetes-preserve-unknown-fields": true, "x-kubernetes-validations": [rule, {"rule": format!("int(self.{key}) == int(oldSelf.{key})")}]});
        let mut case = with_value(Case::update(target, "", ""), schema).settings("preset: enforce, locks: [{paths: ['*']}]");
        for (side, value) in if is_new { [("object", private), ("oldObject", other)] } else { [("oldObject", private), ("object", other)] } {
            set(&mut case.request, &format!("/{side}/{part}"), json!({key: value}));
            let copy = case.request[side].to_string();
            case.request[side]["metadata"]["annotations"] = json!({LAST_APPLIED: copy, "example.com/copy": json!({key: value}).to_string()});
        }
        prop_assert!(!case.findings().is_empty());
        prop_assert!(!output(&case).contains(SECRET), "{}", output(&case));
    }
}

#[test]
fn no_value_of_a_secret_is_shown() {
    let case =
        Case::update("/Secret", "immutable: true", &format!("/data/a: {SECRET}, /metadata/annotations/a: {SECRET}"))
            .settings("locks: [{paths: [metadata]}]");
    assert_eq!(case.findings().len(), 2);
    assert!(!output(&case).contains(SECRET));
}
