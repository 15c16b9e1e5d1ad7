//! What holds of any stream.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use serde_json::{Value, json};
use write_guard_history::{Source, Verb};

use crate::support::{NOTHING, STATUS, Server, WIDGET, rounds, target};

fn config() -> Config {
    Config { cases: 64, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

/// Any JSON, with keys that the rules look at.
fn any_json() -> impl Strategy<Value = Value> {
    const KEYS: &str = "metadata|spec|status|name|type|uid|kind|items|finalizers|ownerReferences|deletionTimestamp|\
        resourceVersion|managedFields|fieldsV1|manager|details|causes|field|message|observedGeneration|generation";
    let leaf =
        prop_oneof![Just(Value::Null), any::<i64>().prop_map(Value::from), "[ab1é.\\[\\] ]{0,9}".prop_map(Value::from)];
    leaf.prop_recursive(4, 24, 4, |inner| {
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..4).prop_map(Value::from),
            prop::collection::btree_map(KEYS, inner, 0..4).prop_map(Value::from_iter),
        ]
    })
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn no_answer_makes_a_rule_panic(steps in prop::collection::vec((any_json(), any_json(), 0..4usize, 0..4usize), 1..6)) {
        for source in [Source::Suite, Source::AuditLog, Source::Watch] {
            let mut server = Server::new(source);
            for (body, object, verb, code) in steps.iter().cycle().take(12 * steps.len()) {
                let answer = json!({"kind": "Widget", "metadata": object, "spec": body, "details": object});
                let verb = [Verb::Create, Verb::Update, Verb::Patch, Verb::Delete][*verb];
                server.send("a", verb, WIDGET, body, ([200, 201, 409, 422][*code], &answer), Some(object.clone()));
                server.history.changed(target(WIDGET).0, &answer.to_string(), server.now);
                server.history.listed(target(WIDGET).0, &object.to_string(), server.now);
            }
            prop_assert!(server.history.finish(server.now).dropped.is_empty());
        }
    }

    /// The state is a sum that each write moves. It must come back to where it was whenever the object does.
    #[test]
    fn any_cycle_of_statuses_is_a_loop(cycle in prop::collection::vec(any_json(), 1..4)) {
        let round = |server: &mut Server, number: usize| {
            let copy = server.objects[WIDGET].clone();
            let mut object = json!({"metadata": copy["metadata"], "kind": "Widget", "spec": copy["spec"]});
            object["status"] = json!({"value": cycle[number % cycle.len()], "step": number % cycle.len()});
            server.put("operator", STATUS, object, "{}");
        };
        let found = rounds(40, round).found();
        prop_assert!(found.len() == 1 && found[0].starts_with("write-loop"), "{found:?}");
    }

    #[test]
    fn writes_that_each_bring_a_new_value_are_never_reported(steps in prop::collection::vec((0..2usize, 0..2u8), 100)) {
        let round = |server: &mut Server, number: usize| {
            let (who, size) = steps[number];
            server.patch(["one", "other"][who], WIDGET, &format!("{{spec: {{size: {size}, step: {number}}}}}"));
        };
        prop_assert_eq!(rounds(steps.len(), round).found(), NOTHING);
    }
}

#[test]
fn past_a_limit_the_ending_says_what_was_dropped() {
    let mut server = Server::new(Source::AuditLog);
    let large = json!({"kind": "Widget", "metadata": {"uid": "a"}, "spec": "x".repeat(1 << 20)}).to_string();
    (0..60).for_each(|name| server.history.changed(target(&format!("widgets/shop/{name}")).0, &large, server.now));
    let dropped = server.history.finish(server.now).dropped;
    assert!(dropped.len() == 1 && dropped[0].0.contains("13 records"), "{dropped:?}");
}
