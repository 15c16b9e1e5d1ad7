//! Tests the limits on size, depth and work in the built module, whose stack is smaller than a native program's. Speed
//! is counted in instructions, so that a busy machine does not change the result.

use std::sync::LazyLock;

use e2e_tests::meter::{Meter, Work};
use e2e_tests::workloads::{transition, work};
use e2e_tests::{findings, recorded};
use serde_json::{Value, json};

static METER: LazyLock<Meter> = LazyLock::new(|| Meter::load(&e2e_tests::module()).unwrap());

/// This many instructions take well under 0.2 seconds. Kubewarden checks its time limit once a second.
const MOST_INSTRUCTIONS: u64 = 600_000_000;

fn rules_fired(work: &Work) -> Vec<String> {
    let reading = METER.call("validate", work).unwrap();
    assert!(
        reading.instructions < MOST_INSTRUCTIONS && reading.memory <= 32 << 20,
        "{} instructions, {} bytes",
        reading.instructions,
        reading.memory
    );
    let mut rules: Vec<_> =
        findings(&reading.response).iter().map(|finding| finding.split(' ').next().unwrap().to_owned()).collect();
    assert_eq!(reading.response["accepted"], !rules.contains(&"locked-field".into()));
    rules.dedup();
    rules
}

/// Builds a pod update whose `spec.x` is this JSON text.
fn pod_with(text: &str, settings: Value) -> Work {
    let mut request = recorded("ordinary/pod-status");
    request["subResource"] = Value::Null;
    request["object"]["status"] = Value::Null;
    request["object"]["spec"]["x"] = "HERE".into();
    let work = work(&request, &settings, None);
    Work { payload: String::from_utf8(work.payload).unwrap().replace("\"HERE\"", text).into(), ..Work::default() }
}

fn nested(levels: usize) -> String {
    format!("{}1{}", r#"{"a":"#.repeat(levels), "}".repeat(levels))
}

#[test]
fn a_request_past_a_limit_is_not_checked_and_refused_only_under_a_lock() {
    // Closing brackets in a string must not hide the depth that follows.
    let disguised = format!("{}1{}", r#"{"}}}":"#.repeat(5_000), "}".repeat(5_000));
    for text in [format!("\"{}\"", "x".repeat(8 << 20)), nested(125), nested(200_000), disguised, "1e999".into()] {
        let lock = |kind| json!({"locks": [{"match": {"kinds": [kind]}, "paths": ["metadata.labels"]}]});
        assert_eq!(rules_fired(&pod_with(&text, json!({}))), ["not-checked"]);
        assert_eq!(rules_fired(&pod_with(&text, lock("Service"))), ["not-checked"]);
        assert_eq!(rules_fired(&pod_with(&text, lock("Pod"))), ["locked-field", "not-checked"]);
    }
}

#[test]
fn the_deepest_request_within_the_limit_is_checked() {
    assert_eq!(
        rules_fired(&pod_with(&nested(124), json!({"locks": [{"paths": ["spec"]}]}))),
        ["locked-field", "immutable-field"]
    );
    let [old, new] = [1, 2].map(|leaf| (0..120).fold(json!(leaf), |inner, _| json!({"a": inner})));
    assert_eq!(
        rules_fired(&transition("self == oldSelf", json!({"x-kubernetes-preserve-unknown-fields": true}), old, new)),
        ["immutable-field"]
    );
}

#[test]
fn a_rule_that_nests_or_works_too_much_is_not_checked() {
    let doubling = format!("[self[0]]{}.size() > size(oldSelf)", ".map(x, x + x + x + x + x + x + x + x)".repeat(12));
    let rules = [
        format!("{}self == oldSelf{}", "(".repeat(10_000), ")".repeat(10_000)),
        format!("{}self{} == oldSelf", "[".repeat(400), "]".repeat(400)),
        format!("{}(self == oldSelf)", "!(".repeat(400)) + &")".repeat(400),
        format!("self{} == oldSelf", " + self".repeat(900)),
        format!("self{} == oldSelf", ".a".repeat(20_000)),
        format!("oldSelf.exists_one(x, has(x{}))", ".a".repeat(2_030)),
        format!("oldSelf.map(x, 1{}, x)", "+1".repeat(2_030)),
        format!("oldSelf{}", ".map(x,x)".repeat(450)),
        format!("oldSelf{}", "?1:1".repeat(1_020)),
        format!("oldSelf || {}1", "-!".repeat(2_030)),
        format!("oldSelf || {}{}1{}", "(".repeat(45), "-!".repeat(204), ")".repeat(45)),
        format!("oldSelf == {}1{}", "{1:".repeat(1_000), "}".repeat(1_000)),
        format!("{}self == oldSelf", "true ? false : ".repeat(2_000)),
        "self.all(a, self.all(b, oldSelf.all(c, a + b != c)))".into(),
        "self.map(a, self.map(b, oldSelf)).size() > 0".into(),
        "self.all(a, a in oldSelf || true)".into(),
        "self.join(oldSelf.join('')).replace('', self.join('')) != ''".into(),
        "self.all(a, !oldSelf.join('').matches('(a{30}){30}'))".into(),
        format!("{}oldSelf != []{}", "[1,2,3,4,5,6,7,8,9].all(x, ".repeat(9), ")".repeat(9)),
        doubling,
    ];
    let list = |prefix: &str| (0..2_000).map(|index| format!("{prefix}-{index}")).collect::<Value>();
    for rule in rules {
        let work = transition(&rule, json!({"type": "array", "items": {"type": "string"}}), list("old"), list("new"));
        assert_eq!(rules_fired(&work), ["not-checked"], "{rule:.80}");

        // As a lock's condition it is refused with the settings, or else it has no result and the lock applies.
        let when = rule.replace("oldSelf", "oldObject.spec.value").replace("self", "object.spec.value");
        let settings = json!({"preset": "none", "locks": [{"paths": ["spec"], "when": when}]});
        let check = Work { payload: settings.to_string().into(), ..Work::default() };
        METER.call("validate_settings", &check).unwrap();
        let request = serde_json::from_slice::<Value>(&work.payload).unwrap()["request"].take();
        assert_eq!(rules_fired(&e2e_tests::workloads::work(&request, &settings, None)), ["locked-field"], "{rule:.80}");
    }
}

#[test]
fn a_rule_at_any_depth_has_a_result_or_none_but_never_a_trap() {
    let fired = |levels: usize| {
        let rule = format!("{}self{} == oldSelf", "string(".repeat(levels), ")".repeat(levels));
        let bound = format!("{}self == oldSelf{}", "[1].all(i, v, ".repeat(levels), ")".repeat(levels));
        [rule, bound]
            .map(|rule| rules_fired(&transition(&rule, json!({"type": "string"}), "a".into(), "b".into())).concat())
    };
    let all: Vec<_> = (1..60).flat_map(fired).collect();
    assert_eq!([&all[0], &all[1], &all[all.len() - 1]], ["immutable-field", "immutable-field", "not-checked"]);
    assert!(all.iter().all(|rule| rule == "immutable-field" || rule == "not-checked"));
}
