//! Each function of Kubernetes' CEL library, in a transition rule.

use serde_json::json;

use crate::custom_resources::{widget, with_value};
use crate::support::{set, test_data};

fn findings(rule: &str) -> Vec<String> {
    let mut case = widget("", "");
    set(&mut case.request, "/oldObject/spec/value", "w".into());
    set(&mut case.request, "/object/spec/value", "x".into());
    let rules = json!([{"rule": format!("self != oldSelf && ({rule})")}]);
    with_value(case, json!({"type": "string", "x-kubernetes-validations": rules})).findings()
}

fn expressions(group: &str) -> Vec<String> {
    serde_json::from_value(test_data("cel-library.yaml")[group].take()).unwrap()
}

const REFUSED: [&str; 1] = ["immutable-field /spec/value warn"];

#[test]
fn what_holds_passes_and_its_opposite_is_refused() {
    let is_wrong = |rule: &String| !findings(rule).is_empty() || findings(&format!("!({rule})")) != REFUSED;
    let rules = ["hold", "hold since 1.35"].into_iter().flat_map(expressions);
    assert_eq!(rules.filter(is_wrong).collect::<Vec<_>>(), [""; 0]);
}

#[test]
fn an_error_that_the_server_has_too_is_a_refusal() {
    let is_wrong = |value: &String| findings(&format!("size([{value}]) == 1")) != REFUSED;
    assert_eq!(expressions("fail").into_iter().filter(is_wrong).collect::<Vec<_>>(), [""; 0]);
}

#[test]
fn what_cannot_be_evaluated_is_not_checked_even_beside_an_error() {
    for rule in ["novel(self)", "quantity('1e99').sign() > 0 || int(self) > 0"] {
        assert_eq!(findings(rule), ["not-checked /spec/value warn"], "{rule}");
    }
}

/// Kubernetes 1.37 has it, and no such server was at hand.
#[test]
fn includes_takes_a_list_or_a_single_value() {
    assert_eq!(findings("[self].includes('x') && self.includes('x') && ![1].includes(2)"), [""; 0]);
}
