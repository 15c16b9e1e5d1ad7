//! A `fixed` lock refuses exactly the writes that change what is stored under its path.

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed};
use serde_json::{Map, Value, json};

use crate::custom_resources::with_value;
use crate::support::Case;

/// Names that mean something in built-in kinds, and nothing in a custom one.
const KEYS: [&str; 5] = ["limits", "capacity", "selector", "serviceAccount", "serviceAccountName"];

/// Few enough values that two of them are often equal or nearly so.
fn custom_value() -> impl Strategy<Value = Value> {
    let leaves = vec![json!(0), json!(1), json!(false), json!(""), json!("1.10"), json!("1.1"), json!({}), json!([])];
    select(leaves).prop_recursive(3, 10, 3, |inner| {
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..3).prop_map(Value::from),
            prop::collection::vec((select(KEYS.to_vec()), inner), 0..3).prop_map(Value::from_iter),
        ]
    })
}

/// `old` with one part replaced or removed.
fn changed(old: &Value, way: &[usize], replacement: Option<Value>) -> Option<Value> {
    let mut new = old.clone();
    match (way.split_first(), &mut new) {
        (Some((step, rest)), Value::Object(members)) => {
            let key = KEYS[step % KEYS.len()];
            let inner = changed(&members.remove(key).unwrap_or(json!({})), rest, replacement);
            members.extend(inner.map(|inner| (key.to_owned(), inner)));
        }
        (Some((step, rest)), Value::Array(items)) if !items.is_empty() => {
            let at = step % items.len();
            items.splice(at..=at, changed(&items[at], rest, replacement));
        }
        _ => return replacement,
    }
    Some(new)
}

/// Each match of the steps, by its JSON Pointer. An item's place is told apart from a member's.
fn matches(value: &Value, steps: &[&str], at: String, found: &mut Map<String, Value>) {
    let Some((step, rest)) = steps.split_first() else { return drop(found.insert(at, value.clone())) };
    for (key, member) in value.as_object().into_iter().flatten() {
        if *step == "[*]" || step[1..] == *key {
            matches(member, rest, format!("{at}/{key}"), found);
        }
    }
    for (index, item) in value.as_array().into_iter().flatten().enumerate() {
        if *step == "[*]" || *step == format!("[{index}]") {
            matches(item, rest, format!("{at}/#{index}"), found);
        }
    }
}

/// Spellings of a pod's fields. Those in one inner list are stored alike.
fn pod_fields() -> Vec<(&'static str, Vec<Vec<Value>>)> {
    vec![
        ("hostNetwork", vec![vec![Value::Null, json!(false)], vec![json!(true)]]),
        ("hostUsers", vec![vec![Value::Null], vec![json!(false)], vec![json!(true)]]),
        ("priority", vec![vec![Value::Null], vec![json!(0)], vec![json!(1)]]),
        ("hostname", vec![vec![Value::Null, json!("")], vec![json!("1.10")], vec![json!("1.1")]]),
        (
            "dnsConfig",
            vec![vec![Value::Null], vec![json!({}), json!({"searches": []})], vec![json!({"searches": [""]})]],
        ),
        (
            "nodeSelector",
            vec![
                vec![Value::Null, json!({})],
                vec![json!({"limits": ""})],
                vec![json!({"capacity": "1k"})],
                vec![json!({"capacity": "1000"})],
            ],
        ),
        (
            "overhead",
            vec![
                vec![Value::Null, json!({})],
                vec![json!({"cpu": "0"})],
                vec![json!({"cpu": "1"}), json!({"cpu": "1000m"})],
            ],
        ),
        ("resources", vec![vec![Value::Null], vec![json!({}), json!({"limits": {}})]]),
    ]
}

fn is_refused(mut case: Case, path: &str) -> bool {
    case.settings = json!({"preset": "none", "rules": {"not-checked": "warn"}, "locks": [{"paths": [path]}]});
    assert!(case.findings().iter().all(|finding| finding.starts_with("locked-field")));
    !case.run().accepted
}

proptest! {
    #![proptest_config(Config { cases: 1_500, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn in_a_custom_resource_every_difference_is_stored(
        old in custom_value(), way in prop::collection::vec(0..10usize, 0..4), replacement in prop::option::of(custom_value()),
        steps in prop::collection::vec(select(vec!["[*]", "[*]", "[0]", "[1]", ".limits", ".selector", ".serviceAccount"]), 0..3),
        version in select(vec!["7", "07", "0", "00", ""]),
    ) {
        let new = changed(&old, &way, replacement);
        let mut case = with_value(Case::update("example.com/Widget", "spec: {}", ""), json!({"x-kubernetes-preserve-unknown-fields": true}));
        case.request["object"]["metadata"]["resourceVersion"] = version.into();
        let [mut before, mut after] = [Map::new(), Map::new()];
        for (side, value, found) in [("oldObject", Some(old), &mut before), ("object", new, &mut after)] {
            if let Some(value) = value {
                matches(&value, &steps, String::new(), found);
                case.request[side]["spec"]["value"] = value;
            }
        }
        prop_assert_eq!(is_refused(case, &format!("spec.value{}", steps.concat())), before != after);
    }

    #[test]
    fn in_a_built_in_kind_the_go_type_decides(
        picks in prop::collection::vec(prop_oneof![4 => (0..12usize, 0..2usize).prop_map(|(a, b)| [(a, 0), (a, b)]), 1 => any::<[(usize, usize); 2]>()], 8),
        locked in 0..10usize,
    ) {
        let (mut case, fields, mut differs) = (Case::update("/PodTemplate", "template: {spec: {}}", ""), pod_fields(), false);
        let name = fields.get(locked).map_or("*", |field| field.0);
        for ((field, stored_as), pick) in fields.iter().zip(picks) {
            let pick = pick.map(|(stored, spelling)| (stored % stored_as.len(), spelling));
            for (side, (stored, spelling)) in ["oldObject", "object"].into_iter().zip(pick) {
                case.request[side]["template"]["spec"][field] = stored_as[stored][spelling % stored_as[stored].len()].clone();
            }
            differs |= pick[0].0 != pick[1].0 && (name == "*" || name == *field);
        }
        prop_assert_eq!(is_refused(case, &format!("template.spec.{name}")), differs);
    }
}
